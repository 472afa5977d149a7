"""Which entries a merge renumbers, and which lines name them. `reconcile`, `check` and `history` share this."""
