"""Hooks that Claude Code calls, and their installation."""
