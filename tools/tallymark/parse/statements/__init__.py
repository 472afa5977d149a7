"""Find the statements in a document: the paths, symbols, commands, versions and counts that it gives."""
