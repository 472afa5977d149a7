"""Read CSV, TSV, JSON and JSON Lines files as tables."""
