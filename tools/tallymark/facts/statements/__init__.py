"""Decide which statements are true now, and search the history for those that are not."""
