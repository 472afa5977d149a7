"""Reading a record: `list`, `show` and `recall`."""
