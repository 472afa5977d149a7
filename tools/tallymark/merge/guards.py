"""Checks that stop `reconcile` before it would lose, repeat or wrongly renumber an entry. Each raises CheckError."""

from collections import Counter
from collections.abc import Collection, Container

from tallymark.diff.entry_identity import EntryMatcher, find_dropped_entries
from tallymark.facts.renumbering.new_ids import find_moving_items
from tallymark.facts.renumbering.sides import MergeSides
from tallymark.merge.unmerged import MergeVersions
from tallymark.model.entries import Entry
from tallymark.model.errors import CheckError
from tallymark.model.findings import Place
from tallymark.model.ids import IdKey
from tallymark.model.record import Record
from tallymark.session.snapshots import SnapshotStore
from tallymark.util.text import shorten


def reject_dropped_entries(sides: MergeSides, versions: MergeVersions) -> None:
    """Raise if one side added an entry that is on neither side of the working tree's conflicts."""
    for side, other in ((sides.kept_record, sides.moving_record), (sides.moving_record, sides.kept_record)):
        missing_from_ours = find_dropped_entries(side, other, sides.fork_record, versions.ours.record)
        missing_from_theirs = find_dropped_entries(side, other, sides.fork_record, versions.theirs.record)
        for entry in missing_from_ours:
            if entry in missing_from_theirs:
                message = f"one side added `{shorten(entry.heading.text)}`, and the merge has dropped it"
                hint = "join the two again without taking one side whole; if it is meant to go, use `tallymark fix`"
                raise CheckError(message, hint, Place(entry.place.path))


def reject_shared_filenames(sides: MergeSides, conflicted_paths: Container[str]) -> None:
    """Raise if both sides added different entries as files of the same name."""
    for item in find_moving_items(sides.moving_record, sides):
        path = item.place.path
        if isinstance(item, Entry) and item.form == "file" and path in conflicted_paths:
            hint = "join the two by hand and `git add` it, or give one another title"
            raise CheckError(f"both sides added {path}, with other words", hint, Place(path))


def reject_renumbering_published_entries(
    snapshots: SnapshotStore, sides: MergeSides, old_keys: Collection[IdKey]
) -> None:
    """Raise if an entry that would be renumbered is already on the default branch."""
    tips = snapshots.session.default_branches.tips
    if not tips:
        return
    published = snapshots.load_commit(tips[0]).outline
    published_by_moving = EntryMatcher(sides.moving_record, published).shared_entries
    published_by_kept = EntryMatcher(sides.kept_record, published).shared_entries
    # If both sides have been published with the same id, the later one has to be renumbered all the same.
    if any(key in published_by_kept for key in old_keys):
        return
    for item in find_moving_items(sides.moving_record, sides):
        if item.key in old_keys and published_by_moving.get(item.key) is item:
            message = f"{item.id} would have to be renumbered, and it is on the default branch"
            raise CheckError(message, "abort this, and merge the default branch or rebase onto it instead")


def require_every_entry(versions: MergeVersions, joined: Record) -> None:
    """Raise if the joined record lacks or repeats an entry of either side.

    Edits made around the conflict markers can cause that, and so can an unclosed tag.
    """
    base_counts = _count_entries(versions.base.record)
    our_counts = _count_entries(versions.ours.record)
    their_counts = _count_entries(versions.theirs.record)
    joined_counts = _count_entries(joined)
    for key in our_counts | their_counts:
        max_count = max(our_counts[key], their_counts[key])
        if key not in base_counts:
            max_count = max(max_count, 2)  # Each side may have added an entry with this id.
        is_deleted = key in base_counts and not (our_counts[key] and their_counts[key])
        if joined_counts[key] > max_count:
            verb = "repeat"
        elif not joined_counts[key] and not is_deleted:
            verb = "lose"
        else:
            continue
        record = next(version.record for version in versions if key in version.record.entries_by_key)
        message = f"joining the sides would {verb} {record.entries_by_key[key][0].id}"
        raise CheckError(message, "abort and start again, and run reconcile before any edit of yours")


def _count_entries(record: Record) -> Counter[IdKey]:
    return Counter(entry.key for entry in record.entries)
