"""What a renumbering leaves to fix, or to look at, once both sides are in one record."""

import posixpath
from collections.abc import Iterator, Sequence

from tallymark.fixes.markdown_literals import to_single_line
from tallymark.fixes.relations import build_back_pointer_edits
from tallymark.merge.references import ID_OR_RANGE_PATTERN, Renumberer
from tallymark.model.document import Heading
from tallymark.model.entries import Item
from tallymark.model.findings import Edit, Place
from tallymark.model.ids import parse_id
from tallymark.model.record import Record
from tallymark.model.rows import CitationRow
from tallymark.parse.files import decode_text
from tallymark.session.snapshots import Snapshot


def restore_back_pointers(renumbered: Renumberer, record: Record) -> Iterator[Edit]:
    """Where both sides wrote one back pointer word for word, git has kept it once."""
    moving, there = (
        renumbered.sides.moving_record,
        {end.newer_and_older for end in record.relation_ends if not end.is_forward},
    )
    for end in moving.relation_ends:
        new, holder = (
            renumbered.new_ids.get(parse_id(end.other_id)),
            record.items_by_key.get(parse_id(renumbered.get_new_id(end.item_id))),
        )
        if (
            new
            and parse_id(new) in record.items_by_key
            and holder
            and end.kind == "stated"
            and not end.is_forward
            and (parse_id(new), holder.key) not in there
        ):
            said = moving.documents[end.place.path].source.text[moving.to_offset(end.place) : end.span.end]
            if because := said.partition(":")[2].lstrip("*_ "):
                yield from build_back_pointer_edits(
                    record,
                    holder,
                    end.relation,
                    record.items_by_key[parse_id(new)],
                    ID_OR_RANGE_PATTERN.sub(renumbered.renumber_match, to_single_line(because)),
                )


def fix_shifted_anchors(renumbered: Renumberer, record: Record) -> Iterator[Edit]:
    """`#cause` becomes `#cause-1` once the other side's entry, with a heading of that name, stands above."""
    moving, anchors = renumbered.sides.moving_record, dict[tuple[str, str], str]()
    for entry in renumbered.get_moving_items(moving):
        if twin := record.items_by_key.get(parse_id(renumbered.get_new_id(entry.id))):
            pairs = zip(_headings_in(moving, entry)[1:], _headings_in(record, twin)[1:], strict=False)
            anchors |= {(entry.place.path, old.anchor): new.anchor for old, new in pairs if old.text == new.text}
    for target, place, _ in record.links if anchors else ():
        address, _, anchor = target.partition("#")
        path = posixpath.normpath(posixpath.join(posixpath.dirname(place.path), address)).lstrip("/")
        new = anchors.get((path if address else place.path, anchor), anchor)
        if new == anchor:
            continue
        source, index = record.documents[place.path].source, (place.line or 1) - 1
        at = source.text.find(f"#{anchor}", record.to_offset(place), source.find_line_end(record.to_offset(place))) + 1
        is_unchanged = source.lines[index] in renumbered.map_new_lines_to_old(place.path)
        if at and is_unchanged and index in renumbered.find_new_lines(record, place.path, renumbered.sides.kept_record):
            yield Edit(place.path, at, at + len(anchor), new)


def find_ambiguous_mentions(renumbered: Renumberer, joined: Snapshot) -> Iterator[Place]:
    """The places that have an old id where it may be the moving side's.

    That is in code, in a line that both sides wrote or neither did, in a file's name and in a file that is no
    document.
    """
    record = joined.record
    yield from _in_other_files(renumbered, joined)
    holders: list[Item | CitationRow] = [*record.entries, *record.rows, *record.citation_rows]
    settled = {
        holder.place[:2] for holder in holders if isinstance(holder, CitationRow) or holder.key in renumbered.new_ids
    }
    settled |= {end.place[:2] for end in record.relation_ends if end.kind == "stated" and not end.is_forward}
    for path in renumbered.find_affected_paths(record):
        results, lines = renumbered.map_new_lines_to_old(path), record.documents[path].source.lines
        fresh, present = set(renumbered.find_new_lines(record, path, renumbered.sides.kept_record)), set(lines)
        missed = {old for new, old in results.items() if new not in present}
        for index, line in enumerate(lines):
            is_open = line in missed or (index in fresh and results.get(line, line) == line)
            if is_open and (path, index + 1) not in settled and renumbered.old_id_pattern.search(line):
                yield Place(path, index + 1)


def _in_other_files(renumbered: Renumberer, joined: Snapshot) -> Iterator[Place]:
    tree, kept = joined.tree, renumbered.sides.kept_snapshot.tree
    changed = [path for path, blob in tree.files.items() if blob != kept.files.get(path) and tree.is_regular_file(path)]
    yield from (
        Place(path)
        for path in changed
        if renumbered.old_id_pattern.search(path) and path in renumbered.sides.moving_record.documents
    )
    for path, data in tree.read_all(path for path in changed if path not in joined.record.documents):
        if (
            isinstance(data, bytes)
            and b"\0" not in data
            and renumbered.old_id_pattern.search(text := decode_text(data))
        ):
            theirs = set(decode_text(kept.read(path)).split("\n")) if kept.is_regular_file(path) else set()
            for number, line in enumerate(text.split("\n"), 1):
                if line not in theirs and renumbered.old_id_pattern.search(line):
                    yield Place(path, number)


def _headings_in(record: Record, holder: Item) -> Sequence[Heading]:
    return record.documents[holder.place.path].find_headings_in(holder.span)
