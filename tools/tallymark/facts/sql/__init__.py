"""The `sql` query, which reads result files as SQLite tables."""
