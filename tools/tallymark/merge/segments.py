"""Split a version of a file into the units that are merged: single lines, and each block or new entry whole."""

import posixpath
from collections.abc import Container, Hashable, Iterator
from typing import Literal, NamedTuple
from urllib.parse import unquote

from tallymark.edit.style import find_content_end
from tallymark.model.document import Span, find_span_at
from tallymark.model.findings import Place
from tallymark.model.ids import IdKey
from tallymark.model.record import Record
from tallymark.syntax.markers import find_marked_span
from tallymark.util import values
from tallymark.util.regexes import lazy_regex

# "added" is the line of a new row, relation or link to an entry. "entry" is all the lines of a new entry.
SegmentKind = Literal["text", "blank", "added", "entry"]

# "---", "* * *" or an empty line
_BLANK_OR_RULE = lazy_regex(r" *(?:[-*_] *){3,}|\s*")
# The spaces, and the dashes after the third, in "| ------ |"
_TABLE_PADDING = lazy_regex(r" +|(?<=---)-+")
# "a", "1" or "|"
_WORD_OR_CELL = lazy_regex(r"[^\W_]|\|")
# "  -" or "|" at the start of a line
_LIST_ITEM_OR_ROW = lazy_regex(r" *[-*+|]")


class MergeSegment(NamedTuple):
    """One line of a file, or all the lines of a new entry."""

    raw: bytes
    normalized_text: str  # Without table padding and the counts that can be regenerated.
    kind: SegmentKind = "text"
    identity: Hashable = None  # The id or hash of what was added. Both sides may not add it with different text.
    # The last older entry above the line. It keeps a diff from taking one entry's `**Severity:** low` for another's.
    preceding_entry_key: IdKey | None = None


def split_into_segments(
    record: Record,
    path: str,
    raw_lines: list[bytes],
    *,
    base: Record,
    contested_claims: Container[IdKey],
    newest_first: bool,
) -> list[MergeSegment]:
    """Split a file into segments. An entry or a row is new if `base` lacks it.

    The values of `contested_claims` are treated like any other text, and not as counts that can be regenerated.
    """
    source = record.documents[path].source
    normalized_lines = _normalize_lines(record, path, contested_claims)
    added_lines = _find_added_lines(record, base, path)
    entries_by_index = {
        _to_line_index(entry.place): entry
        for entry in record.entries_by_path.get(path, ())
        if entry.form in ("heading", "lead-in")
    }
    block_ends = _find_regenerated_blocks(record, path, contested_claims)
    segments = []
    preceding_entry_key = None
    index = 0
    while index < len(raw_lines):
        entry = entries_by_index.get(index)
        if entry and entry.key not in base.items_by_key:
            end = _to_line_index(source.to_place(find_content_end(record, entry))) + 1
            raw = b"".join(raw_lines[index:end])
            segments.append(MergeSegment(raw, "\n".join(normalized_lines[index:end]), kind="entry", identity=entry.key))
            index = end
            continue
        if block_end := block_ends.get(index):
            raw = b"".join(raw_lines[index:block_end])
            segments.append(MergeSegment(raw, normalized_lines[index], preceding_entry_key=preceding_entry_key))
            index = block_end
            continue
        if entry:
            preceding_entry_key = entry.key
        kind: SegmentKind = "text"
        if index in added_lines:
            kind = "added"
        elif _BLANK_OR_RULE.fullmatch(source.lines[index]):
            kind = "blank"
        segment = MergeSegment(
            raw=raw_lines[index],
            normalized_text=normalized_lines[index],
            kind=kind,
            identity=added_lines.get(index),
            preceding_entry_key=preceding_entry_key,
        )
        segments.append(segment)
        index += 1
    return _attach_blank_lines(segments, newest_first)


def _to_line_index(place: Place) -> int:
    return (place.line or 1) - 1


def _find_regenerated_blocks(record: Record, path: str, contested_claims: Container[IdKey]) -> dict[int, int]:
    """Map the line index of each block's first marker to that of its last. Only the markers of such a block count."""
    source = record.documents[path].source
    blocks = (block for claim in record.claims if claim.key not in contested_claims for block in claim.blocks)
    return {
        _to_line_index(block.place): _to_line_index(source.to_place(block.body.end))
        for block in blocks
        if block.place.path == path
    }


def _attach_blank_lines(segments: list[MergeSegment], newest_first: bool) -> list[MergeSegment]:
    """Join each new entry with the blank lines before it, or with those after it if the newest entry is first."""
    joined: list[MergeSegment] = []
    for segment in segments if newest_first else reversed(segments):
        if segment.kind == "blank" and joined and joined[-1].kind == "entry":
            entry = joined[-1]
            raw = entry.raw + segment.raw if newest_first else segment.raw + entry.raw
            joined[-1] = entry._replace(raw=raw)
        else:
            joined.append(segment)
    return joined if newest_first else joined[::-1]


def _normalize_lines(record: Record, path: str, contested_claims: Container[IdKey]) -> list[str]:
    """Return the file's lines with a placeholder for each value that can be regenerated, and without table padding."""
    text = record.documents[path].source.text
    parts = []
    position = 0
    for start, end in _find_regenerated_spans(record, path, contested_claims):
        parts += [text[position:start], "\0"]
        position = max(position, end)
    lines = "".join([*parts, text[position:]]).split("\n")
    # A formatter pads a whole table again when one cell grows.
    return [_TABLE_PADDING.sub("", line) if line.startswith("|") else line for line in lines]


def _find_regenerated_spans(record: Record, path: str, contested_claims: Container[IdKey]) -> list[Span]:
    """Return the sorted spans of the file's claim values, CITED IN cells and marked values."""
    cell_places = [
        claim.place
        for claim in record.claims
        if claim.key not in contested_claims and not values.parse_bound(claim.value)
    ]
    cell_places += (row.cited_in.place for row in record.citation_rows if row.cited_in.text)
    blocks = record.documents[path].blocks
    spans = [find_span_at(blocks, record.to_offset(place)) for place in cell_places if place.path == path]
    for marker in record.markers:
        if marker.place.path == path and record.find_marker_key(marker) not in contested_claims:
            spans.append(find_marked_span(record, marker))
    return sorted(span for span in spans if span)


def _find_added_lines(record: Record, base: Record, path: str) -> dict[int, Hashable]:
    """Map the index of each line of kind "added" to the identity of what it adds, or to None if that has none."""
    added: dict[int, Hashable] = dict(_find_new_rows(record, base, path))
    source = record.documents[path].source
    for start, end in (*_find_new_relations(record, base, path), *_find_retracted_statuses(record, path)):
        is_first_on_line = not _WORD_OR_CELL.search(source.text[source.find_line_start(start) : start])
        if is_first_on_line:
            first_index = _to_line_index(source.to_place(start))
            last_index = _to_line_index(source.to_place(end))
            added.update(dict.fromkeys(range(first_index, last_index + 1)))
    for entry in record.entries_by_path.get(path, ()):
        if entry.form == "row" and entry.key not in base.items_by_key:
            added[_to_line_index(entry.place)] = entry.key
    added.update(_find_new_entry_links(record, base, path))
    return added


def _find_new_rows(record: Record, base: Record, path: str) -> Iterator[tuple[int, Hashable]]:
    """Yield the line index of each new table row, with its id or, for a citation, its hash."""
    base_rows = {(row.key, row.is_index_line) for row in base.rows}
    for row in record.rows:
        if row.place.path == path and (row.key, row.is_index_line) not in base_rows:
            yield _to_line_index(row.place), row.key
    base_hashes = {citation.hash for citation in base.citation_rows}
    for citation in record.citation_rows:
        if citation.place.path == path and citation.hash not in base_hashes:
            yield _to_line_index(citation.place), citation.hash


def _find_new_relations(record: Record, base: Record, path: str) -> list[Span]:
    base_relations = {
        (end.newer_and_older, end.is_forward, end.relation) for end in base.relation_ends if end.kind == "stated"
    }
    return [
        end.span
        for end in record.relation_ends
        if end.place.path == path
        and end.kind == "stated"
        and (end.newer_and_older, end.is_forward, end.relation) not in base_relations
    ]


def _find_retracted_statuses(record: Record, path: str) -> Iterator[Span]:
    """Yield the span of each `Status: retracted` field in the file."""
    for entry in record.entries_by_path.get(path, ()):
        if not entry.is_retracted:
            continue
        for field in entry.fields:
            if field.name == "status" and field.values == ("retracted",):
                yield Span(field.label_span.start, field.spans[0].end)


def _find_new_entry_links(record: Record, base: Record, path: str) -> Iterator[tuple[int, IdKey]]:
    """Yield the index of each line of a list or a table that newly links to an entry's file, with the entry's id."""
    if path in record.entry_files:
        return
    document = record.documents[path]
    keys_by_filename = {
        posixpath.basename(entry.place.path): entry.key for entry in record.entries if entry.form == "file"
    }
    base_targets = {link.target for link in base.documents[path].links} if path in base.documents else set()
    for link in document.links:
        index = _to_line_index(document.source.to_place(link.span.start))
        key = keys_by_filename.get(posixpath.basename(unquote(link.target)))
        if key and link.target not in base_targets and _LIST_ITEM_OR_ROW.match(document.source.lines[index]):
            yield index, key
