"""Build the edits that bring an outdated record up to date. Nothing here reads or writes a file."""
