"""Regexes that are compiled on first use, because compiling all of them takes longer than a small check."""

import re
from typing import cast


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
