"""Globs over a repository's paths, in which only `**` crosses folders."""

import fnmatch
import re
from collections.abc import Iterable


class Glob:
    """A name with no wildcard also stands for all that is below it."""

    def __init__(self, pattern: str) -> None:
        names = [name for name in pattern.split("/") if name not in ("", ".")]
        self._prefix = re.split(r"[*?\[]", "/".join(names), maxsplit=1)[0]
        self._literal = self._prefix == "/".join(names)
        if pattern.endswith("/"):
            names.append("**")
        # `**.md` is `**/*.md`, and `docs/**` is `docs/**/*`.
        if names and names[-1].startswith("**"):
            names[-1:] = ["**", names[-1][1:]]
        self._steps = [None if name == "**" else re.compile(fnmatch.translate(name)) for name in names]

    def matches(self, path: str) -> bool:
        if not path.startswith(self._prefix):
            return False
        if self._literal:
            return not self._prefix or path[len(self._prefix) :][:1] in ("", "/")
        names = path.split("/")
        reached = [0]
        for step in self._steps:
            if step is None:
                reached = list(range(reached[0], len(names)))
            else:
                reached = [at + 1 for at in reached if at < len(names) and step.match(names[at])]
            if not reached:
                return False
        return reached[-1] == len(names)


def filter_by_globs(patterns: Iterable[str], paths: Iterable[str]) -> list[str]:
    globs = [Glob(pattern) for pattern in patterns]
    return [path for path in paths if any(glob.matches(path) for glob in globs)]
