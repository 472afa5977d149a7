"""Fix or report the references that are still wrong after renumbering, once both sides are in one record."""

import posixpath
from collections.abc import Iterator, Sequence

from tallymark.fixes.markdown_literals import to_single_line
from tallymark.fixes.relations import build_back_pointer_edits
from tallymark.merge.references import Renumberer
from tallymark.model.document import Heading
from tallymark.model.entries import Item
from tallymark.model.findings import Edit, Place
from tallymark.model.ids import parse_id
from tallymark.model.record import LinkReference, Record, RelationEnd
from tallymark.parse.files import decode_text
from tallymark.session.snapshots import Snapshot


def restore_back_pointers(renumberer: Renumberer, record: Record) -> Iterator[Edit]:
    """Yield edits that add the moving side's back pointers that the merge has lost.

    If both sides wrote the same back pointer word for word, git keeps only one copy, but two entries now need one.
    """
    moving = renumberer.sides.moving_record
    rewriter = renumberer.rewriter
    existing_pairs = {end.newer_and_older for end in record.relation_ends if not end.is_forward}
    for end in filter(_is_back_pointer, moving.relation_ends):
        newer_id = rewriter.new_ids.get(parse_id(end.other_id))
        if not newer_id:
            continue
        newer = record.items_by_key.get(parse_id(newer_id))
        older = record.items_by_key.get(parse_id(rewriter.get_new_id(end.item_id)))
        if not newer or not older or (newer.key, older.key) in existing_pairs:
            continue
        if reason := _read_reason(moving, end):
            reason = rewriter.rewrite_text(to_single_line(reason))
            yield from build_back_pointer_edits(record, older, end.relation, newer, reason)


def _is_back_pointer(end: RelationEnd) -> bool:
    return end.kind == "stated" and not end.is_forward


def _read_reason(record: Record, back_pointer: RelationEnd) -> str:
    """Return the text after the colon in a back pointer such as `**Amended by E2:** reason`."""
    text = record.documents[back_pointer.place.path].source.text
    _, _, reason = text[record.to_offset(back_pointer.place) : back_pointer.span.end].partition(":")
    return reason.lstrip("*_ ")


def fix_shifted_anchors(renumberer: Renumberer, record: Record) -> Iterator[Edit]:
    """Yield edits to the moving side's links to subheadings whose anchors the merge has changed.

    For example, `#cause` becomes `#cause-1` once the other side's entry above it has a heading of the same name.
    """
    new_anchors = _map_subheading_anchors(renumberer, record)
    if not new_anchors:
        return
    for link in record.links:
        address, _, anchor = link.target.partition("#")
        new_anchor = new_anchors.get((_resolve_address(link, address), anchor), anchor)
        if new_anchor == anchor:
            continue
        path = link.place.path
        source = record.documents[path].source
        link_start = record.to_offset(link.place)
        hash_offset = source.text.find(f"#{anchor}", link_start, source.find_line_end(link_start))
        line_index = (link.place.line or 1) - 1
        is_unedited = source.lines[line_index] in renumberer.map_new_lines_to_old(path)
        if hash_offset < 0 or not is_unedited:
            continue
        if line_index in renumberer.find_new_lines(record, path, renumberer.sides.kept_record):
            anchor_start = hash_offset + 1
            yield Edit(path, anchor_start, anchor_start + len(anchor), new_anchor)


def _map_subheading_anchors(renumberer: Renumberer, record: Record) -> dict[tuple[str, str], str]:
    """Map the path and old anchor of each subheading in the moving side's entries to its anchor in the record."""
    moving = renumberer.sides.moving_record
    new_anchors = {}
    for item in renumberer.get_moving_items(moving):
        merged_item = record.items_by_key.get(parse_id(renumberer.rewriter.get_new_id(item.id)))
        if not merged_item:
            continue
        for old, new in zip(_list_subheadings(moving, item), _list_subheadings(record, merged_item), strict=False):
            if old.text == new.text:
                new_anchors[item.place.path, old.anchor] = new.anchor
    return new_anchors


def _list_subheadings(record: Record, item: Item) -> Sequence[Heading]:
    return record.documents[item.place.path].find_headings_in(item.span)[1:]


def _resolve_address(link: LinkReference, address: str) -> str:
    """Return the path, from the repository's root, that the part of a link's target before `#` refers to."""
    if not address:
        return link.place.path
    folder = posixpath.dirname(link.place.path)
    return posixpath.normpath(posixpath.join(folder, address)).lstrip("/")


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
        for index, line in enumerate(lines):
            is_new_but_not_renumbered = index in new_indexes and old_by_new.get(line, line) == line
            if line not in missed_lines and not is_new_but_not_renumbered:
                continue
            if (path, index + 1) not in unambiguous_lines and renumberer.rewriter.old_id_pattern.search(line):
                yield Place(path, index + 1)


def _find_unambiguous_lines(renumberer: Renumberer, record: Record) -> set[tuple[str, int | None]]:
    """Return the path and line of each citation row, each back pointer and each item that has one of the old ids."""
    items: list[Item] = [*record.entries, *record.rows]
    places = [item.place for item in items if item.key in renumberer.rewriter.new_ids]
    places += (row.place for row in record.citation_rows)
    places += (end.place for end in record.relation_ends if _is_back_pointer(end))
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
    kept_tree = renumberer.sides.kept_snapshot.tree
    kept_lines = set(decode_text(kept_tree.read(path)).split("\n")) if kept_tree.is_regular_file(path) else set()
    for number, line in enumerate(text.split("\n"), 1):
        if line not in kept_lines and old_id_pattern.search(line):
            yield Place(path, number)
