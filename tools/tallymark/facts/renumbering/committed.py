"""Apply a commit's renumbering to its first parent, so that the two can be compared."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from typing import NamedTuple

from tallymark.diff.repeated_ids import mask_id_numbers
from tallymark.diff.text_changes import Rewording
from tallymark.diff.words import WordingReader
from tallymark.facts.renumbering.new_ids import find_applied_ids
from tallymark.facts.renumbering.references import Renumberer
from tallymark.facts.renumbering.sides import MergeSides, find_sides_of_first_duplicate, has_duplicate_ids, pair_sides
from tallymark.git import recent_merges
from tallymark.git.overlay_tree import OverlayTree
from tallymark.model.entries import Entry
from tallymark.model.findings import Edit
from tallymark.model.ids import IdKey, parse_id
from tallymark.model.record import Record
from tallymark.parse.loader import read_record
from tallymark.session.snapshots import Snapshot


class RenumberedParent(NamedTuple):
    """The record of a commit's first parent, with the ids that the commit has given to its entries."""

    record: Record
    new_ids: Mapping[IdKey, str]

    def is_renumbering(self, rewording: Rewording, new: Record) -> bool:
        """Tell whether only renumbered ids differ, as where a person decided on one that `reconcile` had left."""
        numbers = {key.number for key in (*self.new_ids, *map(parse_id, self.new_ids.values()))}

        def read_words(record: Record, entry: Entry) -> str:
            words = WordingReader(record).read_wording(entry).frozen_words
            return mask_id_numbers(words, (key.series for key in self.new_ids), numbers.__contains__)

        old_entries = self.record.entries_by_key.get(rewording.entry.key, ())
        return read_words(new, rewording.entry) in (read_words(self.record, entry) for entry in old_entries)


def renumber_parent(snapshot: Snapshot) -> RenumberedParent | None:
    """Return the first parent's record as renumbered, if the commit reconciles a merge. Otherwise return None.

    The commit may be the merge itself, or a later one that resolves the ids which a clean merge had repeated.
    """
    repository = snapshot.repository
    parents = repository.read_parents(str(snapshot.commit))
    if not parents or not all(map(repository.resolve_commit, parents)):
        return None
    parent = snapshot.snapshots.load_commit(parents[0])
    if len(parents) > 1:
        sides = pair_sides(snapshot.snapshots, kept_commit=parents[1], moving_commit=parents[0])
        if sides and (new_ids := find_applied_ids(sides, snapshot.record)):
            renumberer = Renumberer(sides, new_ids)
            return _apply(renumberer, parent, renumberer.renumber_one_side(parent.record))
    if not has_duplicate_ids(parent.outline):
        return None
    for sides in filter(None, _find_sides_of_duplicates(parent)):
        if new_ids := find_applied_ids(sides, snapshot.record):
            renumberer = Renumberer(sides, new_ids)
            return _apply(renumberer, parent, renumberer.renumber_merged_record(parent.record, (), is_moving=True))
    return None


def _find_sides_of_duplicates(snapshot: Snapshot) -> Iterator[MergeSides | None]:
    """Yield each pair of sides whose joining may have repeated an id."""
    snapshots = snapshot.snapshots
    if merge := recent_merges.find_last_merge(snapshot.repository, str(snapshot.commit)):
        yield pair_sides(snapshots, kept_commit=merge.ours, moving_commit=merge.theirs)
        yield pair_sides(snapshots, kept_commit=merge.theirs, moving_commit=merge.ours)
    yield find_sides_of_first_duplicate(snapshots, snapshot)


def _apply(renumberer: Renumberer, parent: Snapshot, edits: Iterable[Edit]) -> RenumberedParent:
    """Read the parent's record with these edits made, and with its entries' files renamed."""
    record = parent.record
    texts = {path: document.source.text for path, document in record.documents.items()}
    edits_by_path = defaultdict(list)
    for edit in edits:
        edits_by_path[edit.path].append(edit)
    for path, file_edits in edits_by_path.items():
        for edit in sorted(file_edits, key=lambda edit: edit.start, reverse=True):
            texts[path] = texts[path][: edit.start] + edit.text + texts[path][edit.end :]
    new_paths = renumberer.rewriter.renames.map_renamed_paths(texts)
    files: dict[str, bytes | None] = dict.fromkeys(new_paths)
    files |= {new_paths.get(path, path): texts[path].encode() for path in (*edits_by_path, *new_paths)}
    renumbered = read_record(OverlayTree(parent.tree, files), parent.config, parent.parse, outline_only=True)
    return RenumberedParent(renumbered, renumberer.rewriter.new_ids)
