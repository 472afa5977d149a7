"""The two sides of a merge on the default branch. After `git pull`, the published one is the second."""

import re
from contextlib import suppress

from tallymark.diff.entry_identity import EntryMatcher, find_dropped_entries
from tallymark.git.history import read_commit_subjects
from tallymark.model.entries import Entry
from tallymark.model.errors import CheckError
from tallymark.model.paths import CONFIG_PATH, TALLYMARK_DIR
from tallymark.parse.record_discovery import ADR_DIR_FILE, DEFAULT_ENTRY_PATHS
from tallymark.parse.selection import LEDGER_FILE, OTHER_RECORD_FILES
from tallymark.session.snapshots import Snapshot


def list_watched_paths(snapshot: Snapshot) -> set[str]:
    """The paths whose change can change the entries, the checks or the receipts."""
    is_sought = not snapshot.config.entries and LEDGER_FILE not in snapshot.tree.files
    usual = (LEDGER_FILE, ADR_DIR_FILE, *DEFAULT_ENTRY_PATHS) if is_sought else ()
    paths = [CONFIG_PATH, TALLYMARK_DIR, *OTHER_RECORD_FILES, *usual, *snapshot.record.entry_sources]
    return {*paths, *filter(None, map(snapshot.tree.resolve_symlinks, paths))}


def has_pull_merge_subject(snapshot: Snapshot, merge: str) -> bool:
    """Whether it has the subject that git gives to a merge of the default branch."""
    repository = snapshot.repository
    names = "|".join(re.escape(branch.name) for branch in repository.default_branches.values())
    pattern = rf"Merge (?:branch '(?:{names})'|remote-tracking branch '(?:refs/remotes/)?origin/(?:{names})')"
    return re.match(pattern, read_commit_subjects(repository.git, [merge])[merge]) is not None


def _fork(snapshot: Snapshot, parents: list[str]) -> str | None:
    """Where the sides of a merge parted, if their records differ."""
    repository = snapshot.repository
    if len(parents) < 2 or not all(map(repository.resolve_commit, parents[:2])):
        return None
    return (
        repository.find_merge_base(*parents[:2])
        if repository.has_changes_between(parents[0], parents[1], list_watched_paths(snapshot))
        else None
    )


def find_published_parent(snapshot: Snapshot, commit: str) -> str | None:
    """The first, unless the merge says that it pulled the second, or has renumbered the first to make room for it."""
    parents = snapshot.repository.read_parents(commit)
    if not _fork(snapshot, parents):
        return next(iter(parents), None)
    if has_pull_merge_subject(snapshot, commit):
        return parents[1]
    with suppress(CheckError):
        first, second = (snapshot.snapshots.load_commit(parent).outline for parent in parents[:2])
        if (
            EntryMatcher(first, snapshot.record).renumbered_entries.keys()
            & EntryMatcher(second, snapshot.record).shared_entries.keys()
        ):
            return parents[1]
    return parents[0]


def find_entries_dropped_by_merge(snapshot: Snapshot, commit: str, base: str) -> tuple[Entry, ...]:
    parents = snapshot.repository.read_parents(commit)
    if base not in parents or not (fork := _fork(snapshot, parents)):
        return ()
    other = parents[parents[0] == base]
    return tuple(
        find_dropped_entries(
            snapshot.snapshots.load_commit(other).outline,
            snapshot.snapshots.load_commit(base).outline,
            snapshot.snapshots.load_commit(fork).outline,
            snapshot.record,
        )
    )
