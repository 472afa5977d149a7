"""Decide which side of a merge or a rebase keeps its ids, and which is renumbered."""

from collections.abc import Iterator
from functools import partial
from typing import NamedTuple

from tallymark.diff.entry_identity import EntryMatcher
from tallymark.facts.merge_parents import has_pull_merge_subject
from tallymark.facts.renumbering.operations import find_remembered_operation
from tallymark.git import merges, recent_merges
from tallymark.git.history import DEFAULT_BRANCH_NAMES
from tallymark.git.repository import Repository
from tallymark.model.ids import IdKey
from tallymark.model.record import Record
from tallymark.session.snapshots import Snapshot, SnapshotStore

_MAX_COMMITS_SEARCHED = 50


class MergeSides(NamedTuple):
    """The two sides of a merge: the kept side keeps its ids, and the moving side is renumbered."""

    kept_snapshot: Snapshot
    fork_record: Record  # The kept side's record itself, if the fork is not known.
    moving_record: Record
    keys_before_fork: frozenset[IdKey]
    is_ours_renumbered: bool = False  # True for a merge in which HEAD is the moving side.
    is_just_merged: bool = False  # True if nothing has been committed since the merge.
    merge: merges.MergeOperation | None = None  # None if git has no trace of the merge, as after a squash.

    @property
    def kept_record(self) -> Record:
        return self.kept_snapshot.record

    @property
    def is_committed(self) -> bool:
        """Whether the merge or the rebase has ended, so that people may have written new lines since."""
        return self.merge is not None and self.merge.result_commit is not None


class _SideRank(NamedTuple):
    """The reasons for a side to keep its ids, strongest first. The side whose rank compares higher keeps them."""

    is_pulled_default_branch: bool
    has_new_published_entries: bool
    is_on_default_branch: bool
    was_default_branch_tip: bool
    is_on_local_default_branch: bool
    is_pushed: bool
    is_ours: bool


def find_possible_sides(
    snapshots: SnapshotStore, *, base: Record, theirs: Record, is_conflicted: bool
) -> Iterator[MergeSides]:
    """Yield the pairs of sides that the working tree may have been merged from, the likeliest first.

    `base` and `theirs` are the working tree's record with each conflict taken from that version.
    """
    repository = snapshots.repository
    head = repository.head
    if not head:
        return
    if merge := merges.find_merge_in_progress(repository):
        if sides := load_sides(snapshots, merge):
            yield sides
        return
    if is_conflicted:
        yield _infer_sides(snapshots.load_commit(head), base=base, theirs=theirs)
        return
    yield from _find_sides_of_recent_merges(snapshots, theirs)
    for commit in _list_fork_candidates(snapshots, head):
        kept = snapshots.load_commit(commit)
        if not has_duplicate_ids(kept.record):
            yield _infer_sides(kept, base=base, theirs=theirs)
        elif has_duplicate_ids(theirs) and (sides := find_sides_of_first_duplicate(snapshots, kept)):
            yield sides


def has_duplicate_ids(record: Record) -> bool:
    """Tell whether two entries have one id."""
    return len(record.entries_by_key) < len(record.entries)


def _infer_sides(kept: Snapshot, *, base: Record, theirs: Record) -> MergeSides:
    """Return the sides after a squash, a cherry-pick or a stash, when only the kept side's commit is known."""
    return MergeSides(
        kept_snapshot=kept,
        fork_record=kept.record,
        moving_record=theirs,
        keys_before_fork=frozenset(kept.record.items_by_key.keys() & base.items_by_key.keys()),
    )


def _find_sides_of_recent_merges(snapshots: SnapshotStore, record: Record) -> Iterator[MergeSides]:
    """Yield the sides of recent merges and rebases. A published one counts only if the record has duplicate ids."""
    for merge in recent_merges.list_recent_merges(snapshots.repository, str(snapshots.repository.head)):
        is_relevant = has_duplicate_ids(record) or not _is_on_default_branch(snapshots, str(merge.result_commit))
        if is_relevant and (sides := load_sides(snapshots, merge)):
            yield sides
    remembered = find_remembered_operation(snapshots.subject, snapshots.session.default_branches.tips)
    if remembered and (sides := load_sides(snapshots, remembered)):
        yield sides


def _is_on_default_branch(snapshots: SnapshotStore, commit: str) -> bool:
    return any(snapshots.repository.is_ancestor(commit, tip) for tip in snapshots.session.default_branches.tips)


def _list_fork_candidates(snapshots: SnapshotStore, head: str) -> list[str]:
    """Return the commits at which HEAD left each default branch, remote or local, and then HEAD itself."""
    repository = snapshots.repository
    tips = list(snapshots.session.default_branches.tips)
    if local_tip := _find_local_default_tip(repository):
        tips.append(local_tip)
    merge_bases = (repository.find_merge_base(head, tip) for tip in tips)
    return list(dict.fromkeys([*filter(None, merge_bases), head]))


def _find_local_default_tip(repository: Repository) -> str | None:
    names = [*(branch.name for branch in repository.default_branches.values()), *DEFAULT_BRANCH_NAMES]
    for name in names:
        if commit := repository.resolve_commit(f"refs/heads/{name}"):
            return commit
    return None


def find_sides_of_first_duplicate(snapshots: SnapshotStore, snapshot: Snapshot) -> MergeSides | None:
    """Find the commit that brought duplicate ids into the snapshot. It is the moving side, and its parent is kept."""
    repository = snapshots.repository
    entry_files = snapshot.record.entry_files
    for commit in repository.list_commits_changing(str(snapshot.commit), entry_files, _MAX_COMMITS_SEARCHED):
        parents = repository.read_parents(commit)
        if not parents or not repository.resolve_commit(parents[0]):
            continue
        parent = snapshots.load_commit(parents[0])
        if not has_duplicate_ids(parent.outline):
            return MergeSides(
                kept_snapshot=parent,
                fork_record=parent.record,
                moving_record=snapshots.load_commit(commit).record,
                keys_before_fork=frozenset(parent.record.items_by_key),
            )
    return None


def load_sides(snapshots: SnapshotStore, merge: merges.MergeOperation) -> MergeSides | None:
    """Return the sides of a merge or a rebase, or None if a commit is missing or the two have no common ancestor."""
    sides = pair_sides(snapshots, kept_commit=merge.ours, moving_commit=merge.theirs)
    if not sides:
        return None
    rank = partial(_rank_side, snapshots, merge, sides.fork_record)
    if not merge.is_rebase and rank(merge.theirs) > rank(merge.ours):
        ours = snapshots.load_commit(merge.ours).record
        theirs = snapshots.load_commit(merge.theirs)
        sides = sides._replace(kept_snapshot=theirs, moving_record=ours, is_ours_renumbered=True)
    is_just_merged = merge.result_commit in (None, snapshots.repository.head) and not merge.is_remembered
    return sides._replace(is_just_merged=is_just_merged, merge=merge)


def pair_sides(snapshots: SnapshotStore, *, kept_commit: str, moving_commit: str) -> MergeSides | None:
    """Return two commits as the sides of a merge, or None if one is missing or they have no common ancestor."""
    repository = snapshots.repository
    if not repository.resolve_commit(kept_commit) or not repository.resolve_commit(moving_commit):
        return None
    fork_commit = repository.find_merge_base(kept_commit, moving_commit)
    if not fork_commit:
        return None
    fork = snapshots.load_commit(fork_commit).record
    return MergeSides(
        kept_snapshot=snapshots.load_commit(kept_commit),
        fork_record=fork,
        moving_record=snapshots.load_commit(moving_commit).record,
        keys_before_fork=frozenset(fork.items_by_key),
    )


def _rank_side(snapshots: SnapshotStore, merge: merges.MergeOperation, fork: Record, commit: str) -> _SideRank:
    """Rank one side of a merge by how close it is to the default branch."""
    repository = snapshots.repository
    is_ours = commit == merge.ours
    is_on_default_branch = _is_on_default_branch(snapshots, commit)
    is_pulled_default_branch = (
        is_on_default_branch
        and not is_ours
        and merge.result_commit is not None
        and has_pull_merge_subject(snapshots.subject, merge.result_commit)
    )
    return _SideRank(
        is_pulled_default_branch=is_pulled_default_branch,
        has_new_published_entries=_has_new_published_entries(snapshots, snapshots.load_commit(commit).record, fork),
        is_on_default_branch=is_on_default_branch,
        was_default_branch_tip=is_on_default_branch and recent_merges.is_in_default_branch_reflog(repository, commit),
        is_on_local_default_branch=_is_on_local_default_branch(repository, commit, is_ours=is_ours),
        is_pushed=repository.is_pushed(commit),
        is_ours=is_ours,
    )


def _has_new_published_entries(snapshots: SnapshotStore, record: Record, fork: Record) -> bool:
    """Tell whether the default branch has an entry that the record has added since the fork."""
    tips = snapshots.session.default_branches.tips
    if not tips:
        return False
    published = snapshots.load_commit(tips[0]).outline
    published_keys = EntryMatcher(record, published).shared_entries.keys()
    return bool(published_keys - EntryMatcher(fork, published).shared_entries.keys())


def _is_on_local_default_branch(repository: Repository, commit: str, *, is_ours: bool) -> bool:
    """Tell whether a side belongs to the local default branch. If HEAD is at that branch's tip, only ours does."""
    local_tip = _find_local_default_tip(repository)
    if not local_tip:
        return False
    if local_tip == repository.head and repository.read_current_branch() is not None:
        return is_ours
    return repository.is_ancestor(commit, local_tip)
