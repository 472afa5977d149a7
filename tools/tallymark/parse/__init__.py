"""From files to a record, with exact positions. The one importer of mistune and of PyYAML."""
