"""`reconcile`: joining two branches of a record."""
