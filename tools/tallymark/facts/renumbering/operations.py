"""List the finished rebases, cherry-picks and merges in which entries may have been renumbered."""

from collections.abc import Sequence

from tallymark.git import merges, recent_merges
from tallymark.session.snapshots import Snapshot


def list_unlanded_operations(snapshot: Snapshot, landed_tips: Sequence[str]) -> list[merges.MergeOperation]:
    """Return those that led to the snapshot, are on no default branch yet, and joined two changes to the record."""
    repository = snapshot.repository
    operations = recent_merges.list_recent_merges(repository, str(snapshot.commit), excluded_tips=landed_tips)
    if remembered := find_remembered_operation(snapshot, landed_tips):
        operations.append(remembered)
    paths = [*snapshot.record.record_files, *snapshot.record.entry_sources]
    return [
        operation for operation in operations if recent_merges.have_both_sides_changed(repository, operation, paths)
    ]


def find_remembered_operation(snapshot: Snapshot, landed_tips: Sequence[str]) -> merges.MergeOperation | None:
    """Return the last rebase or cherry-pick that `reconcile` renumbered in, while its entries have yet to land.

    The reflog does not tell what was cherry-picked, and a squash cuts a rebase off from the commits after it. So the
    entries themselves must show that the snapshot came from it.
    """
    operation = recent_merges.read_remembered_operation(snapshot.repository, str(snapshot.commit))
    if not operation:
        return None
    from tallymark.facts.renumbering.new_ids import find_applied_ids
    from tallymark.facts.renumbering.sides import load_sides

    snapshots = snapshot.snapshots
    sides = load_sides(snapshots, operation)
    if not sides or not find_applied_ids(sides, snapshot.record):
        return None
    has_landed = any(find_applied_ids(sides, snapshots.load_commit(tip).outline) for tip in landed_tips)
    return None if has_landed else operation
