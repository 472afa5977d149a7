"""The edits that make a stale record true again, worked out from the record alone."""
