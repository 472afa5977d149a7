"""Formatting results as text, JSON, SARIF, GitHub annotations, HTML or a badge, and showing progress on stderr."""
