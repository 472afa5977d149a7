"""Find which parent of a merge was published. It is usually the first, but after `git pull` it is the second."""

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

# `Merge branch 'main'` or `Merge remote-tracking branch 'origin/main'`, once `{names}` is filled in with `main`.
_PULL_SUBJECT_PATTERN = r"Merge (?:branch '(?:{names})'|remote-tracking branch '(?:refs/remotes/)?origin/(?:{names})')"


def list_watched_paths(snapshot: Snapshot) -> set[str]:
    """Return the paths where a change can affect the entries, the checks or the receipts."""
    paths = [CONFIG_PATH, TALLYMARK_DIR, *OTHER_RECORD_FILES]
    if not snapshot.config.entries and LEDGER_FILE not in snapshot.tree.files:
        paths += [LEDGER_FILE, ADR_DIR_FILE, *DEFAULT_ENTRY_PATHS]  # The entries are looked for in these places.
    paths += snapshot.record.entry_sources
    resolved_paths = filter(None, map(snapshot.tree.resolve_symlinks, paths))
    return {*paths, *resolved_paths}


def has_pull_merge_subject(snapshot: Snapshot, merge: str) -> bool:
    """Tell whether a commit has the subject that git gives to a merge of the default branch."""
    repository = snapshot.repository
    names = "|".join(re.escape(branch.name) for branch in repository.default_branches.values())
    subject = read_commit_subjects(repository.git, [merge])[merge]
    return re.match(_PULL_SUBJECT_PATTERN.format(names=names), subject) is not None


def _find_fork_point(snapshot: Snapshot, parents: list[str]) -> str | None:
    """Return the merge base of the first two parents, if both are in this clone and their records differ."""
    repository = snapshot.repository
    if len(parents) < 2:
        return None
    first, second = parents[:2]
    if not repository.resolve_commit(first) or not repository.resolve_commit(second):
        return None
    if not repository.has_changes_between(first, second, list_watched_paths(snapshot)):
        return None
    return repository.find_merge_base(first, second)


def find_published_parent(snapshot: Snapshot, commit: str) -> str | None:
    """Return the parent that was on the default branch before this commit, or None for a root commit.

    That is the first parent, unless the commit is a merge whose subject says that it pulled the second, or which
    renumbered entries of the first to make room for those of the second.
    """
    parents = snapshot.repository.read_parents(commit)
    if not _find_fork_point(snapshot, parents):
        return next(iter(parents), None)
    first, second = parents[:2]
    if has_pull_merge_subject(snapshot, commit):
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
