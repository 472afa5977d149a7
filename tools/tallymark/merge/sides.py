"""Which side of a merge or a rebase keeps its numbers, and which gives way."""

from collections.abc import Iterator
from typing import NamedTuple

from tallymark.diff.entry_identity import EntryMatcher
from tallymark.facts.merge_parents import has_pull_merge_subject
from tallymark.git import merges
from tallymark.git.history import DEFAULT_BRANCH_NAMES
from tallymark.model.ids import IdKey
from tallymark.model.record import Record
from tallymark.session.snapshots import Snapshot, SnapshotStore

_LOOK_BACK = 50


class MergeSides(NamedTuple):
    """`older` are the ids from before the two parted. `ours_moves` is for a merge in which HEAD gives way.

    It `is_fresh` if nothing has been committed since the two were joined. `joining` is None where git has no
    record of that.
    """

    kept_snapshot: Snapshot
    fork_record: Record
    moving_record: Record
    keys_before_fork: frozenset[IdKey]
    is_ours_moving: bool = False
    is_just_merged: bool = False
    merge: merges.MergeOperation | None = None

    @property
    def kept_record(self) -> Record:
        return self.kept_snapshot.record


def _has_twins(record: Record) -> bool:
    return len(record.entries_by_key) < len(record.entries)


def find_possible_sides(
    snapshots: SnapshotStore, base: Record, theirs: Record, is_conflicted: bool
) -> Iterator[MergeSides]:
    """The likeliest first. `base` and `theirs` are the working tree with each conflict taken from that version."""
    repository, head = snapshots.repository, snapshots.repository.head
    if not head:
        return
    if joining := merges.find_merge_in_progress(repository):
        yield from _of(snapshots, joining)
        return
    for joining in [] if is_conflicted else merges.list_recent_merges(repository):
        if _has_twins(theirs) or not any(
            repository.is_ancestor(str(joining.result_commit), tip) for tip in snapshots.session.default_branches.tips
        ):
            yield from _of(snapshots, joining)
    # After a squash, a cherry-pick or a stash, all that is known is what the other side had.
    tips = [] if is_conflicted else [*snapshots.session.default_branches.tips, *_local_default(snapshots)]
    for commit in dict.fromkeys([*filter(None, (repository.find_merge_base(head, tip) for tip in tips)), head]):
        staying = snapshots.load_commit(commit)
        if _has_twins(staying.record) and not is_conflicted:
            yield from _first_twins(snapshots, staying) if _has_twins(theirs) else ()
        else:
            yield MergeSides(
                staying,
                staying.record,
                theirs,
                frozenset(staying.record.items_by_key.keys() & base.items_by_key.keys()),
            )


def _first_twins(snapshots: SnapshotStore, snapshot: Snapshot) -> Iterator[MergeSides]:
    """The commit that repeated an id gives way to its parent."""
    repository = snapshots.repository
    for commit in repository.list_commits_changing(str(snapshot.commit), snapshot.record.entry_files, _LOOK_BACK):
        for parent in map(
            snapshots.load_commit, filter(repository.resolve_commit, repository.read_parents(commit)[:1])
        ):
            if not _has_twins(parent.outline):
                yield MergeSides(
                    parent, parent.record, snapshots.load_commit(commit).record, frozenset(parent.record.items_by_key)
                )
                return


def _local_default(snapshots: SnapshotStore) -> list[str]:
    names = [*(branch.name for branch in snapshots.repository.default_branches.values()), *DEFAULT_BRANCH_NAMES]
    return [commit for name in names if (commit := snapshots.repository.resolve_commit(f"refs/heads/{name}"))][:1]


def _of(snapshots: SnapshotStore, joining: merges.MergeOperation) -> Iterator[MergeSides]:
    repository, kept, moving = snapshots.repository, joining.ours, joining.theirs
    if not (
        repository.resolve_commit(moving)
        and repository.resolve_commit(kept)
        and (commit := repository.find_merge_base(kept, moving))
    ):
        return
    fork = snapshots.load_commit(commit).record
    if not joining.is_rebase:
        kept, moving = sorted((kept, moving), key=lambda side: _standing(snapshots, joining, fork, side), reverse=True)
    is_fresh = joining.result_commit in (None, repository.head)
    ours_moves, older = kept != joining.ours, frozenset(fork.items_by_key)
    yield MergeSides(
        snapshots.load_commit(kept), fork, snapshots.load_commit(moving).record, older, ours_moves, is_fresh, joining
    )


def _standing(snapshots: SnapshotStore, joining: merges.MergeOperation, fork: Record, side: str) -> tuple[bool, ...]:
    """The nearer a side is to the default branch, the better its claim to a number."""
    repository, record, is_ours = snapshots.repository, snapshots.load_commit(side).record, side == joining.ours
    published, local = (
        [snapshots.load_commit(tip).outline for tip in snapshots.session.default_branches.tips[:1]],
        _local_default(snapshots),
    )
    has_landed = any(repository.is_ancestor(side, tip) for tip in snapshots.session.default_branches.tips)
    on_the_default = local == [repository.head] and repository.read_current_branch() is not None
    return (
        has_landed
        and not is_ours
        and joining.result_commit is not None
        and has_pull_merge_subject(snapshots.subject, joining.result_commit),
        any(
            EntryMatcher(record, tip).shared_entries.keys() - EntryMatcher(fork, tip).shared_entries.keys()
            for tip in published
        ),
        has_landed,
        has_landed and merges.is_in_default_branch_reflog(repository, side),
        is_ours if on_the_default else any(repository.is_ancestor(side, tip) for tip in local),
        repository.is_pushed(side),
        is_ours,
    )
