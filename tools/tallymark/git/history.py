"""Commits by a prefix of their hash.

Git's own lookup would also find blobs, dangling commits and a branch that is named like the hash, none of which
a reader's clone has. So a prefix is looked up in the list of the commits that some refs reach.
"""

from bisect import bisect_left
from collections.abc import Collection, Iterable, Mapping
from functools import cached_property

from tallymark.git.client import Git

DEFAULT_BRANCH_NAMES = ("main", "master")


class CommitIndex:
    """The commits that `git rev-list` gives for some revisions, and for `tips`, of which there may be thousands."""

    def __init__(self, git: Git, *revisions: str, tips: Collection[str] = ()) -> None:
        self._hashes = (
            sorted(git.run_lines("rev-list", "--stdin", *revisions, "--", stdin=tips)) if revisions or tips else []
        )

    def find_by_prefix(self, prefix: str) -> tuple[str, ...]:
        first = bisect_left(self._hashes, prefix)
        return tuple(self._hashes[first : bisect_left(self._hashes, prefix + "g", first)])


def read_commit_subjects(git: Git, commits: Iterable[str], *, include_ancestors: bool = False) -> dict[str, str]:
    walk = () if include_ancestors else ("--no-walk",)
    lines = git.run_lines("rev-list", "--encoding=UTF-8", "--format=%H %s", *walk, "--stdin", "--", stdin=commits)
    return {commit: subject for commit, _, subject in (line.partition(" ") for line in lines[1::2])}


def read_ref_targets(git: Git) -> dict[str, str]:
    """HEAD and each ref, with the commit behind it."""
    # `--dereference` adds a line `NAME^{}` after each annotated tag.
    lines = (line.split(" ", 1) for line in git.run_lines("show-ref", "--head", "--dereference", ok_codes=(0, 1, 128)))
    return {name.removesuffix("^{}"): target for target, name in lines}


class RemoteRefs:
    """A remote's branches and tags, under the names that they have there. `git` has their commits."""

    def __init__(self, git: Git, targets: Mapping[str, str]) -> None:
        self.git, self._targets = git, targets
        self._tips = {target for name, target in targets.items() if name.startswith(("refs/heads/", "refs/tags/"))}

    @cached_property
    def commits(self) -> CommitIndex:
        return CommitIndex(self.git, tips=self._tips)

    @cached_property
    def topic_branch_commits(self) -> CommitIndex:
        """The commits that neither the default branch nor a tag reaches."""
        names = ("HEAD", *(f"refs/heads/{name}" for name in DEFAULT_BRANCH_NAMES))
        default = next((self._targets[name] for name in names if name in self._targets), None)
        lasting = [f"^{target}" for target in (default, *self.tags.values()) if target]
        return CommitIndex(self.git, tips=[*self._tips, *lasting] if default else ())

    @cached_property
    def tags(self) -> dict[str, str]:
        """The commit of each tag."""
        prefix = "refs/tags/"
        return {name.removeprefix(prefix): target for name, target in self._targets.items() if name.startswith(prefix)}

    def read_subjects(self) -> dict[str, str]:
        return read_commit_subjects(self.git, self._tips, include_ancestors=True) if self._tips else {}
