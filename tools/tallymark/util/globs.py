"""Globs over a repository's paths, in which only `**` crosses folders."""

import fnmatch
import re
from collections.abc import Iterable


class Glob:
    """A compiled glob. A pattern with no wildcard matches that path and everything below it."""

    def __init__(self, pattern: str) -> None:
        segments = [segment for segment in pattern.split("/") if segment not in ("", ".")]
        normalized = "/".join(segments)
        self._literal_prefix = re.split(r"[*?\[]", normalized, maxsplit=1)[0]
        self._is_literal = self._literal_prefix == normalized
        if pattern.endswith("/"):
            segments.append("**")
        # `**.md` means `**/*.md`, and `docs/**` means `docs/**/*`.
        if segments and segments[-1].startswith("**"):
            last_segment = segments.pop()
            segments += ["**", last_segment.removeprefix("*")]
        # None stands for `**`.
        self._segment_regexes = [None if name == "**" else re.compile(fnmatch.translate(name)) for name in segments]

    def matches(self, path: str) -> bool:
        """Tell whether the glob matches a path from the repository's root."""
        prefix = self._literal_prefix
        if not path.startswith(prefix):
            return False
        if self._is_literal:
            return not prefix or path == prefix or path[len(prefix)] == "/"
        names = path.split("/")
        depths = [0]  # Each number of leading names that the segments so far can match, in ascending order.
        for regex in self._segment_regexes:
            if regex is None:
                depths = list(range(depths[0], len(names)))
            else:
                depths = [depth + 1 for depth in depths if depth < len(names) and regex.match(names[depth])]
            if not depths:
                return False
        return depths[-1] == len(names)


def filter_by_globs(patterns: Iterable[str], paths: Iterable[str]) -> list[str]:
    """Return the paths that match any of the patterns."""
    globs = [Glob(pattern) for pattern in patterns]
    return [path for path in paths if any(glob.matches(path) for glob in globs)]
