"""Fix the references that are still wrong after renumbering, once both sides are in one record."""

import posixpath
from collections.abc import Iterator, Sequence

from tallymark.facts.renumbering.references import Renumberer
from tallymark.fixes.markdown_literals import to_single_line
from tallymark.fixes.relations import build_back_pointer_edits
from tallymark.model.document import Heading
from tallymark.model.entries import Item
from tallymark.model.findings import Edit
from tallymark.model.ids import parse_id
from tallymark.model.record import LinkReference, Record, RelationEnd


def restore_back_pointers(renumberer: Renumberer, record: Record) -> Iterator[Edit]:
    """Yield edits that add the moving side's back pointers that the merge has lost.

    If both sides wrote the same back pointer word for word, git keeps only one copy, but two entries now need one.
    """
    moving = renumberer.sides.moving_record
    rewriter = renumberer.rewriter
    existing_pairs = {end.newer_and_older for end in record.relation_ends if not end.is_forward}
    for end in (end for end in moving.relation_ends if end.is_back_pointer):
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
