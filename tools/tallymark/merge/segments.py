"""A version of a file in the pieces that are merged: lines, and new entries whole."""

import posixpath
import re
from collections.abc import Container, Hashable, Iterator
from typing import Literal, NamedTuple
from urllib.parse import unquote

from tallymark.edit.style import find_content_end
from tallymark.model.document import Span, find_span_at
from tallymark.model.ids import IdKey, parse_id
from tallymark.model.record import Record
from tallymark.syntax.markers import find_marked_span
from tallymark.util import values
from tallymark.util.regexes import lazy_regex

SegmentKind = Literal["text", "blank", "added", "entry"]

_BETWEEN_ENTRIES = lazy_regex(r" *(?:[-*_] *){3,}|\s*")


class MergeSegment(NamedTuple):
    """`shape` is its text without the counts that can be regenerated. `added` is a new row or end of a relation.

    `name` is what two sides may not both add in different words. `under` is the last older entry above a line, which
    keeps a diff from taking one entry's `**Severity:** low` for another's.
    """

    raw: bytes
    normalized_text: str
    kind: SegmentKind = "text"
    identity: Hashable = None
    preceding_entry_key: IdKey | None = None


def split_into_segments(
    record: Record, base: Record, path: str, raw: list[bytes], contested: Container[IdKey], newest_first: bool
) -> list[MergeSegment]:
    """The values of `contested` claims are words like any others."""
    source, shapes = record.documents[path].source, _shapes(record, path, contested)
    added = dict([*_additions(record, base, path), *_entry_lines(record, base, path)])
    entries = {
        (entry.place.line or 1) - 1: entry
        for entry in record.entries_by_path.get(path, ())
        if entry.form in ("heading", "lead-in")
    }
    found: list[MergeSegment] = []
    index, under = 0, None
    while index < len(raw):
        entry, end = entries.get(index), index + 1
        if entry and entry.key not in base.items_by_key:
            end = source.to_place(find_content_end(record, entry)).line or 1
            found.append(MergeSegment(b"".join(raw[index:end]), "\n".join(shapes[index:end]), "entry", entry.key))
        else:
            under = entry.key if entry else under
            kind: SegmentKind = (
                "added" if index in added else "blank" if _BETWEEN_ENTRIES.fullmatch(source.lines[index]) else "text"
            )
            found.append(MergeSegment(raw[index], shapes[index], kind, added.get(index), under))
        index = end
    return _with_gaps(found, newest_first)


def _with_gaps(found: list[MergeSegment], newest_first: bool) -> list[MergeSegment]:
    """A new entry came with the blank lines before it, or with those after it where the newest is first."""
    joined: list[MergeSegment] = []
    for piece in found if newest_first else reversed(found):
        if piece.kind == "blank" and joined and (entry := joined[-1]).kind == "entry":
            joined[-1] = entry._replace(raw=entry.raw + piece.raw if newest_first else piece.raw + entry.raw)
        else:
            joined.append(piece)
    return joined if newest_first else joined[::-1]


def _shapes(record: Record, path: str, contested: Container[IdKey]) -> list[str]:
    document = record.documents[path]
    counts = [claim for claim in record.claims if claim.key not in contested and not values.parse_bound(claim.value)]
    cells = [
        *(claim.place for claim in counts),
        *(row.cited_in.place for row in record.citation_rows if row.cited_in.text),
    ]
    spans = [find_span_at(document.blocks, record.to_offset(place)) for place in cells if place.path == path]
    spans += (
        find_marked_span(record, marker)
        for marker in record.markers
        if marker.place.path == path and parse_id(marker.id) not in contested
    )
    parts, done = list[str](), 0
    for start, end in sorted(span for span in spans if span):
        parts += document.source.text[done:start], "\0"
        done = max(done, end)
    lines = "".join([*parts, document.source.text[done:]]).split("\n")
    # A formatter pads a whole table anew when one cell grows.
    return [re.sub(r" +|(?<=---)-+", "", line) if line.startswith("|") else line for line in lines]


def _additions(record: Record, base: Record, path: str) -> Iterator[tuple[int, Hashable]]:
    source = record.documents[path].source
    rows = {(row.key, row.is_index_line) for row in base.rows}
    for row in record.rows:
        if row.place.path == path and (row.key, row.is_index_line) not in rows:
            yield (row.place.line or 1) - 1, row.key
    hashes = {row.hash for row in base.citation_rows}
    for cited in record.citation_rows:
        if cited.place.path == path and cited.hash not in hashes:
            yield (cited.place.line or 1) - 1, cited.hash
    pairs = {(end.newer_and_older, end.is_forward, end.relation) for end in base.relation_ends if end.kind == "stated"}
    spans = [
        end.span
        for end in record.relation_ends
        if end.place.path == path
        and end.kind == "stated"
        and (end.newer_and_older, end.is_forward, end.relation) not in pairs
    ]
    for entry in record.entries:
        if entry.place.path == path and entry.is_retracted:
            fields = (field for field in entry.fields if field.values == ("retracted",) and field.name == "status")
            spans += (Span(field.label_span.start, field.spans[0].end) for field in fields)
    for start, end in spans:
        if not re.search(r"[^\W_]|\|", source.text[source.find_line_start(start) : start]):
            yield from (
                (line - 1, None)
                for line in range(source.to_place(start).line or 1, (source.to_place(end).line or 1) + 1)
            )


def _entry_lines(record: Record, base: Record, path: str) -> Iterator[tuple[int, Hashable]]:
    """The new entries that are rows, and the lines of a list or a table that newly link to an entry's file."""
    source = record.documents[path].source
    for entry in record.entries_by_path.get(path, ()):
        if entry.form == "row" and entry.key not in base.items_by_key:
            yield (entry.place.line or 1) - 1, entry.key
    files = {posixpath.basename(one.place.path): one.key for one in record.entries if one.form == "file"}
    linked = {link.target for link in base.documents[path].links} if path in base.documents else set()
    for link in record.documents[path].links if path not in record.entry_files else ():
        line, key = (
            (source.to_place(link.span.start).line or 1) - 1,
            files.get(posixpath.basename(unquote(link.target))),
        )
        if key and link.target not in linked and re.match(r" *[-*+|]", source.lines[line]):
            yield line, key
