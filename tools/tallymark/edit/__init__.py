"""The code that changes a user's files. Each file is written whole or not at all."""
