"""Find which parent of a merge was published. It is usually the first, but after `git pull` it is the second."""

import re
from collections.abc import Iterable
from contextlib import suppress

from tallymark.diff.entry_identity import EntryMatcher, find_dropped_entries
from tallymark.facts.record_changes import has_record_changes_between
from tallymark.git.history import read_commit_subjects
from tallymark.git.repository import Repository
from tallymark.git.walk import Commit, list_commits
from tallymark.model.entries import Entry
from tallymark.model.errors import CheckError
from tallymark.session.snapshots import Snapshot
from tallymark.util.regexes import lazy_regex

# `Merge branch 'main'` or `Merge remote-tracking branch 'origin/main'`, once `{names}` is filled in with `main`.
_PULL_SUBJECT_PATTERN = r"Merge (?:branch '(?:{names})'|remote-tracking branch '[^' ]+/(?:{names})')"
# The subjects of git and the forges: `Merge branch 'topic'`, `Merge pull request #7` or `Merged in topic`.
_STANDARD_SUBJECT = lazy_regex(
    r"Merge (?:branch|remote-tracking branch|pull request|tag|commit|[0-9a-f]{40})\b|Merged (?:in|PR) "
)


def select_merges_of_unknown_direction(repository: Repository, commits: Iterable[Commit]) -> set[str]:
    """Return the merges whose subject does not tell which parent was published, as after a pull with a conflict."""
    merges = [commit.hash for commit in commits if len(commit.parents) > 1]
    subjects = read_commit_subjects(repository.git, merges) if merges else {}
    return {merge for merge, subject in subjects.items() if not _STANDARD_SUBJECT.match(subject)}


def has_pull_merge_subject(snapshot: Snapshot, merge: str, branch_name: str | None = None) -> bool:
    """Tell whether a commit has the subject that git gives to a merge of the default branch."""
    repository = snapshot.repository
    names = [branch_name] if branch_name else [branch.name for branch in repository.default_branches.values()]
    return _is_pull_subject(read_commit_subjects(repository.git, [merge])[merge], names)


def _is_pull_subject(subject: str, branch_names: Iterable[str]) -> bool:
    pattern = _PULL_SUBJECT_PATTERN.format(names="|".join(map(re.escape, branch_names)))
    return re.match(pattern, subject) is not None


def list_published_commits(
    repository: Repository, branch_name: str, tip: str, after: str | None = None
) -> list[Commit]:
    """List the commits that the default branch has pointed to, the oldest first, each with its published parent first.

    That is the first parent, or the second for a merge whose subject says that it pulled the branch. The commit
    `after` and its ancestors are left out.
    """
    exclusions = ("--ignore-missing", f"^{after}") if after else ()
    commits = {commit.hash: commit for commit in list_commits(repository, *exclusions, tip)}
    merges = [commit.hash for commit in commits.values() if len(commit.parents) > 1]
    subjects = read_commit_subjects(repository.git, merges) if merges else {}
    published = []
    commit = commits.get(tip)
    while commit:
        if commit.hash in subjects and _is_pull_subject(subjects[commit.hash], [branch_name]):
            first, second, *others = commit.parents
            commit = commit._replace(parents=(second, first, *others))
        published.append(commit)
        commit = commits.get(commit.parents[0]) if commit.parents else None
    return published[::-1]


def _find_fork_point(snapshot: Snapshot, parents: list[str]) -> str | None:
    """Return the merge base of the first two parents, if both are in this clone and their records differ."""
    repository = snapshot.repository
    if len(parents) < 2:
        return None
    first, second = parents[:2]
    if not repository.resolve_commit(first) or not repository.resolve_commit(second):
        return None
    if not has_record_changes_between(snapshot, first, second):
        return None
    return repository.find_merge_base(first, second)


def find_published_parent(snapshot: Snapshot, commit: str, branch_name: str | None = None) -> str | None:
    """Return the parent that was on the default branch before this commit, or None for a root commit.

    That is the first parent, unless the commit is a merge whose subject says that it pulled the second, or which
    renumbered entries of the first to make room for those of the second.
    """
    parents = snapshot.repository.read_parents(commit)
    if not _find_fork_point(snapshot, parents):
        return next(iter(parents), None)
    first, second = parents[:2]
    if has_pull_merge_subject(snapshot, commit, branch_name):
        return second
    with suppress(CheckError):
        first_record = snapshot.snapshots.load_commit(first).outline
        second_record = snapshot.snapshots.load_commit(second).outline
        renumbered_keys = EntryMatcher(first_record, snapshot.record).renumbered_entries.keys()
        kept_keys = EntryMatcher(second_record, snapshot.record).shared_entries.keys()
        if renumbered_keys & kept_keys:
            return second
    return first


def find_entries_dropped_by_merge(snapshot: Snapshot, commit: str, base: str) -> tuple[Entry, ...]:
    """Return the entries that a merge with the base has lost from its other parent."""
    parents = snapshot.repository.read_parents(commit)
    if base not in parents:
        return ()
    fork = _find_fork_point(snapshot, parents)
    if not fork:
        return ()
    other_parent = parents[1] if parents[0] == base else parents[0]
    other_record = snapshot.snapshots.load_commit(other_parent).outline
    base_record = snapshot.snapshots.load_commit(base).outline
    fork_record = snapshot.snapshots.load_commit(fork).outline
    return tuple(find_dropped_entries(other_record, base_record, fork_record, snapshot.record))
