"""Looking up the entries and rows of a record, for `list`, `show`, `recall` and `report`."""
