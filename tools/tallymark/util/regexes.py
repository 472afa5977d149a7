"""Regexes that are compiled on first use, because compiling all of them takes longer than a small check."""

import re
from typing import cast

# The four other letters that match an ASCII letter when case is ignored. The last is the Kelvin sign.
_ASCII_BY_VARIANT_LETTER = str.maketrans("ıİſ\u212a", "iisk")


class LazyPattern:
    """A stand-in for `re.Pattern` that compiles its pattern when a method is first used."""

    def __init__(self, pattern: str, flags: int) -> None:
        self.pattern = pattern
        self._flags = flags

    def __getattr__(self, name: str) -> object:
        """Return an attribute of the compiled pattern, and store it so that later uses do not come here."""
        attribute = getattr(re.compile(self.pattern, self._flags), name)
        vars(self)[name] = attribute
        return attribute


def lazy_regex(pattern: str, flags: int = 0) -> re.Pattern[str]:
    """Return a regex that is compiled on first use.

    It is not really an `re.Pattern`, so call its methods and do not pass it to functions such as `re.sub`.
    """
    return cast("re.Pattern[str]", LazyPattern(pattern, flags))


def to_ascii_lowercase(text: str) -> str:
    """Lower the case of a text that matched an ASCII word case-insensitively, so that it equals that word.

    `str.lower` is not enough: `(?i)revises` also matches `revıses`, with a dotless i.
    """
    return text.translate(_ASCII_BY_VARIANT_LETTER).lower()
