"""The subcommands. Each module defines one command's arguments, what it prints and its exit code."""
