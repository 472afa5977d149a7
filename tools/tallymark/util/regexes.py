"""Patterns that are compiled when they are first used. Compiling all of ours takes longer than a small check."""

import re
from typing import cast


class LazyPattern:
    def __init__(self, pattern: str, flags: int) -> None:
        self.pattern, self._flags = pattern, flags

    def __getattr__(self, name: str) -> object:
        """Python asks once for each method, which is then the compiled pattern's own."""
        found = vars(self)[name] = getattr(re.compile(self.pattern, self._flags), name)
        return found


def lazy_regex(pattern: str, flags: int = 0) -> re.Pattern[str]:
    """Call its methods: the functions of `re` do not take it."""
    return cast("re.Pattern[str]", LazyPattern(pattern, flags))
