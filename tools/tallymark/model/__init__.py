"""Frozen records and the small pure functions on them. Standard library only."""
