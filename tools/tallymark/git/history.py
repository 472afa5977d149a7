"""Look up commits by a prefix of their hash, and list the branches and tags of a remote.

Git's own lookup would also find blobs, dangling commits and a branch that is named like the hash, none of which
a reader's clone has. So a prefix is looked up in the list of the commits that some refs reach.
"""

from bisect import bisect_left
from collections.abc import Collection, Iterable, Mapping
from functools import cached_property

from tallymark.git.client import Git
from tallymark.model.statements import CommitSummary

DEFAULT_BRANCH_NAMES = ("main", "master")


class CommitIndex:
    """A searchable list of the commits that `git rev-list` gives for some revisions.

    `tips` are further revisions. They are passed on stdin, since there may be thousands.
    """

    def __init__(self, git: Git, *revisions: str, tips: Collection[str] = ()) -> None:
        self._hashes: list[str] = []
        if revisions or tips:
            self._hashes = sorted(git.run_lines("rev-list", "--stdin", *revisions, "--", stdin=tips))

    def find_by_prefix(self, prefix: str) -> tuple[str, ...]:
        """Return the full hash of each commit that starts with the prefix."""
        start = bisect_left(self._hashes, prefix)
        end = bisect_left(self._hashes, prefix + "g", start)  # "g" sorts after every hexadecimal digit.
        return tuple(self._hashes[start:end])


def read_commit_subjects(git: Git, commits: Iterable[str], *, include_ancestors: bool = False) -> dict[str, str]:
    """Return the subject line of each commit, by its full hash."""
    walk = () if include_ancestors else ("--no-walk",)
    lines = git.run_lines("rev-list", "--encoding=UTF-8", "--format=%H %s", *walk, "--stdin", "--", stdin=commits)
    fields = (line.partition(" ") for line in lines[1::2])  # Git puts a line `commit HASH` before each of ours.
    return {commit: subject for commit, _, subject in fields}


def read_commit_summaries(git: Git, commits: Collection[str]) -> dict[str, CommitSummary]:
    """Return the date and the subject line of each commit, by its full hash."""
    options = ("--encoding=UTF-8", "--format=%H %cs %s", "--no-walk", "--stdin", "--")
    lines = git.run_lines("rev-list", *options, stdin=commits)[1::2] if commits else []
    summaries = (CommitSummary(*line.split(" ", 2)) for line in lines)
    return {summary.hash: summary for summary in summaries}


def read_ref_targets(git: Git) -> dict[str, str]:
    """Return the commit that HEAD and each ref point to, by the ref's full name."""
    # `--dereference` adds a line `NAME^{}` after each annotated tag.
    lines = git.run_lines("show-ref", "--head", "--dereference", ok_codes=(0, 1, 128))
    fields = (line.split(" ", 1) for line in lines)
    return {name.removesuffix("^{}"): target for target, name in fields}


def select_branches_and_tags(targets: Mapping[str, str]) -> dict[str, str]:
    """Return those of a remote's refs that a clone gets."""
    return {name: target for name, target in targets.items() if name.startswith(("refs/heads/", "refs/tags/"))}


class RemoteRefs:
    """A remote's branches and tags, under the names that they have there. `git` runs where their commits are stored."""

    def __init__(self, git: Git, targets: Mapping[str, str]) -> None:
        self.git = git
        self._targets = targets
        self._tips = set(select_branches_and_tags(targets).values())

    @cached_property
    def commits(self) -> CommitIndex:
        """The commits that any branch or tag reaches."""
        return CommitIndex(self.git, tips=self._tips)

    @cached_property
    def default_tip(self) -> str | None:
        """The commit of the default branch, or None if there is no such branch."""
        names = ("HEAD", *(f"refs/heads/{name}" for name in DEFAULT_BRANCH_NAMES))
        return next((self._targets[name] for name in names if name in self._targets), None)

    @cached_property
    def topic_branch_commits(self) -> CommitIndex:
        """The commits that neither the default branch nor a tag reaches. There are none without a default branch."""
        if not self.default_tip:
            return CommitIndex(self.git)
        exclusions = [f"^{target}" for target in (self.default_tip, *self.tags.values()) if target]
        return CommitIndex(self.git, tips=[*self._tips, *exclusions])

    @cached_property
    def branches(self) -> dict[str, str]:
        """The commit of each branch."""
        return self._select_refs("refs/heads/")

    @cached_property
    def tags(self) -> dict[str, str]:
        """The commit of each tag."""
        return self._select_refs("refs/tags/")

    def _select_refs(self, prefix: str) -> dict[str, str]:
        return {name.removeprefix(prefix): target for name, target in self._targets.items() if name.startswith(prefix)}

    def read_subjects(self) -> dict[str, str]:
        """Return the subject line of each commit that a branch or a tag reaches."""
        if not self._tips:
            return {}
        return read_commit_subjects(self.git, self._tips, include_ancestors=True)
