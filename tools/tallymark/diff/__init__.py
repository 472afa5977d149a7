"""Compare two versions of a record."""
