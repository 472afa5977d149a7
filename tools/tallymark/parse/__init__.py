"""Parse files into a record, keeping exact positions. No other package imports mistune or PyYAML."""
