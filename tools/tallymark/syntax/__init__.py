"""Patterns and pure functions for how a record is written, shared by the parser, the rules and the editors."""
