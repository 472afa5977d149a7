"""Parse a line of shell, and work out what it runs. Nothing here starts a process."""
