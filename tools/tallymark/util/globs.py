"""Globs over a repository's paths, in which only `**` crosses folders."""

import fnmatch
import posixpath
import re
from collections.abc import Iterable

_ESCAPED_BRACKET = "[[]"


class Glob:
    """A compiled glob. A pattern with no wildcard matches that path and everything below it."""

    def __init__(self, pattern: str) -> None:
        segments = [segment for segment in pattern.split("/") if segment not in ("", ".")]
        normalized = "/".join(segments)
        written_prefix = re.split(r"[*?]|(?<!\[)\[(?!\[\])", normalized, maxsplit=1)[0]
        self._literal_prefix = written_prefix.replace(_ESCAPED_BRACKET, "[")
        self._is_literal = written_prefix == normalized
        if pattern.endswith("/"):
            segments.append("**")
        # `**.md` means `**/*.md`, and `docs/**` means `docs/**/*`.
        if segments and segments[-1].startswith("**"):
            last_segment = segments.pop()
            segments += ["**", last_segment.removeprefix("*")]
        # None stands for `**`.
        self._segment_regexes = [None if name == "**" else re.compile(fnmatch.translate(name)) for name in segments]

    @property
    def fixed_folder(self) -> str:
        """The path under which all its matches lie, or `.` if that is the root."""
        return (self._literal_prefix if self._is_literal else self._literal_prefix.rpartition("/")[0]) or "."

    def names(self, path: str) -> bool:
        """Tell whether the glob matches a path itself, and not only because it names a folder above it."""
        return path == self._literal_prefix if self._is_literal else self.matches(path)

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


def join_to_folder(folder: str, path: str) -> str:
    """Return a path that starts in a folder as one from the root. One with a leading `/` starts at the root already."""
    if not folder:
        return path
    joined = posixpath.normpath(posixpath.join(folder, path)).lstrip("/")
    return f"{joined}/" if path.endswith("/") else joined


def join_glob_to_folder(folder: str, pattern: str) -> str:
    """Do as `join_to_folder` for a glob. A bracket in the folder's name, as in `app/[id]`, stays a bracket."""
    return join_to_folder(folder.replace("[", _ESCAPED_BRACKET), pattern)
