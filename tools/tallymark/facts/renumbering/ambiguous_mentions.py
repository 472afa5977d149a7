"""Find the old ids that renumbering leaves as they are, since they may not mean the entry that was renumbered."""

from collections.abc import Iterator
from itertools import groupby

from tallymark.facts.renumbering.references import Renumberer
from tallymark.git.tree import Tree
from tallymark.model.entries import Item
from tallymark.model.findings import Place
from tallymark.model.record import Record
from tallymark.parse.files import decode_text
from tallymark.session.snapshots import Snapshot


def find_ambiguous_mentions(renumberer: Renumberer, joined: Snapshot) -> Iterator[Place]:
    """Yield the places that still have an old id, which may or may not mean the moving side's entry.

    These are in code, in a line that both sides wrote or neither did, in a file name, or in a file that is not a
    document.
    """
    yield from _find_mentions_outside_documents(renumberer, joined)
    record = joined.record
    unambiguous_lines = _find_unambiguous_lines(renumberer, record)
    for path in renumberer.find_affected_paths(record):
        lines = record.documents[path].source.lines
        existing_lines = set(lines)
        old_by_new = renumberer.map_new_lines_to_old(path)
        new_indexes = set(renumberer.find_new_lines(record, path, renumberer.sides.kept_record))
        missed_lines = {old for new, old in old_by_new.items() if new not in existing_lines}
        partly_renumbered_lines = {
            line for line in renumberer.find_lines_with_old_ids(path) if old_by_new[line] != line
        }
        for index, line in enumerate(lines):
            if index in new_indexes and line in partly_renumbered_lines:
                yield Place(path, index + 1)
                continue
            is_new_but_not_renumbered = index in new_indexes and old_by_new.get(line, line) == line
            if line not in missed_lines and not is_new_but_not_renumbered:
                continue
            if (path, index + 1) not in unambiguous_lines and renumberer.rewriter.old_id_pattern.search(line):
                yield Place(path, index + 1)


def find_lines_left_as_written(renumberer: Renumberer, joined: Snapshot) -> Iterator[tuple[Place, str]]:
    """Yield the ambiguous mentions that the moving side wrote, each with its line. Later lines mean today's ids."""
    sides = renumberer.sides
    if not sides.merge:
        return
    moving_commit = sides.merge.ours if sides.is_ours_renumbered else sides.merge.theirs
    moving_tree = joined.snapshots.load_commit(moving_commit).tree
    for path, places in groupby(find_ambiguous_mentions(renumberer, joined), key=lambda place: place.path):
        if path in joined.record.documents:
            written_lines = renumberer.find_lines_with_old_ids(path)
        else:
            written_lines = set(_read_lines(moving_tree, path))
        lines = _read_lines(joined.tree, path)
        for place in places:
            if place.line and lines[place.line - 1] in written_lines:
                yield place, lines[place.line - 1]


def _read_lines(tree: Tree, path: str) -> list[str]:
    return decode_text(tree.read(path)).split("\n") if tree.is_regular_file(path) else []


def _find_unambiguous_lines(renumberer: Renumberer, record: Record) -> set[tuple[str, int | None]]:
    """Return the path and line of each citation row, each back pointer and each item that has one of the old ids."""
    items: list[Item] = [*record.entries, *record.rows]
    places = [item.place for item in items if item.key in renumberer.rewriter.new_ids]
    places += (row.place for row in record.citation_rows)
    places += (end.place for end in record.relation_ends if end.is_back_pointer)
    return {(place.path, place.line) for place in places}


def _find_mentions_outside_documents(renumberer: Renumberer, joined: Snapshot) -> Iterator[Place]:
    """Yield the old ids in the names of changed documents, and in the new lines of other text files."""
    old_id_pattern = renumberer.rewriter.old_id_pattern
    tree = joined.tree
    kept_tree = renumberer.sides.kept_snapshot.tree
    changed_paths = [
        path for path, blob in tree.files.items() if blob != kept_tree.files.get(path) and tree.is_regular_file(path)
    ]
    for path in changed_paths:
        if old_id_pattern.search(path) and path in renumberer.sides.moving_record.documents:
            yield Place(path)
    for path, data in tree.read_all(path for path in changed_paths if path not in joined.record.documents):
        if isinstance(data, bytes) and b"\0" not in data:
            yield from _find_mentions_in_new_lines(renumberer, path, decode_text(data))


def _find_mentions_in_new_lines(renumberer: Renumberer, path: str, text: str) -> Iterator[Place]:
    """Yield each line of the text that has an old id, unless the kept side's version of the file has that line."""
    old_id_pattern = renumberer.rewriter.old_id_pattern
    if not old_id_pattern.search(text):
        return
    kept_lines = set(_read_lines(renumberer.sides.kept_snapshot.tree, path))
    for number, line in enumerate(text.split("\n"), 1):
        if line not in kept_lines and old_id_pattern.search(line):
            yield Place(path, number)
