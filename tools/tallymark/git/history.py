"""Commits by a prefix of their hash.

Git's own lookup would also find blobs, dangling commits and a branch that is named like the hash, none of which
a reader's clone has. So a prefix is looked up in the list of the commits that some refs reach.
"""

from bisect import bisect_left
from collections.abc import Iterable

from tallymark.git.client import Git


class Commits:
    """The commits that `git rev-list` gives for some revisions."""

    def __init__(self, git: Git, *revisions: str) -> None:
        self._hashes = sorted(git.lines("rev-list", *revisions, "--")) if revisions else []

    def starting(self, prefix: str) -> tuple[str, ...]:
        first = bisect_left(self._hashes, prefix)
        return tuple(self._hashes[first : bisect_left(self._hashes, prefix + "g", first)])


def subjects(git: Git, *revisions: str, only: Iterable[str] = ()) -> dict[str, str]:
    """The subject of each commit that the revisions reach, or of `only` these commits."""
    walk = revisions or ("--no-walk", "--stdin")
    lines = git.lines("rev-list", "--encoding=UTF-8", "--format=%H %s", *walk, "--", stdin=only)
    return {commit: subject for commit, _, subject in (line.partition(" ") for line in lines[1::2])}
