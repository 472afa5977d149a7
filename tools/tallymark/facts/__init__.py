"""What the world says: commands, queries, commits, files and pages."""
