"""Readers of the versions and scripts that manifests declare. `readers` and `scripts` have the entry points."""
