"""Two versions of a record, side by side."""
