"""Helpers that let a long list of words be written as one string, with whitespace between the words."""


def make_word_set(words: str) -> frozenset[str]:
    """Return the whitespace-separated words as a set."""
    return frozenset(words.split())


def make_alternation(patterns: str) -> str:
    """Return a regular expression that matches any of the whitespace-separated patterns.

    An underscore stands for a space inside a pattern, so "ran kicked_off" becomes "(?:ran|kicked off)".
    """
    alternatives = "|".join(pattern.replace("_", " ") for pattern in patterns.split())
    return f"(?:{alternatives})"
