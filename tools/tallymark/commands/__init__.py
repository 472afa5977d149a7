"""One module for each subcommand, or family of them: its arguments, what it prints and its exit code."""
