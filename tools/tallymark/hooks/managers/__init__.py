"""Tools that own a repository's git hooks, and the step in their settings that runs tallymark."""
