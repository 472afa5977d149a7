"""One end of a relation, written into an entry or a row."""

import posixpath
import re
from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple
from urllib.parse import quote, unquote

from tallymark.fixes.fields import (
    NON_PROSE_FIELDS,
    FieldStyle,
    append_field,
    find_field_value_span,
    find_opening_fields,
    insert_field,
    insert_field_below,
)
from tallymark.fixes.markdown_literals import escape_markdown, escape_table_cell, quote_if_relation, sanitize_inline
from tallymark.model.document import Span
from tallymark.model.entries import Entry, Field, Item, Row
from tallymark.model.findings import Edit
from tallymark.model.ids import ADR_SERIES, parse_id
from tallymark.model.record import Record, RelationEnd
from tallymark.model.relations import BACKWARD_PHRASES, Relation
from tallymark.util.regexes import lazy_regex

_IN_FORCE = lazy_regex(
    r"(?i)(?:[^\x00-\x7f\w]+ ?)?[*_`]*(?P<word>accepted|approved|adopted|active|implemented|decided|proposed)\b[*_`]*"
)


def format_item_name(holder: Item) -> str:
    """Its id, as a sentence would have it."""
    if not holder.id.isdigit() or not isinstance(holder, Entry):
        return holder.id
    return f"{ADR_SERIES}-{holder.id}" if holder.form == "file" else f"decision {holder.id}"


def format_item_reference(holder: Item, path: str) -> str:
    """Markdown that names it in the file at `path`. An entry that is a file or has no number gets a link."""
    if not isinstance(holder, Entry) or (holder.form != "file" and not (holder.key.is_dated and holder.heading.anchor)):
        return format_item_name(holder)
    target = (
        "" if holder.place.path == path else posixpath.relpath(f"/{holder.place.path}", f"/{posixpath.dirname(path)}")
    )
    text = holder.heading.text if holder.written_id or holder.key.is_dated else format_item_name(holder)
    text = holder.id if holder.form == "file" and holder.key.is_dated else text
    address = re.sub(r"[ ()<>%#?|]", lambda match: quote(match[0]), target)
    anchor = "" if holder.form == "file" else f"#{holder.heading.anchor}"
    return f"[{escape_markdown(text.replace('[', '(').replace(']', ')'))}]({address}{anchor})"


def build_missing_end_edits(record: Record, end: RelationEnd) -> list[Edit]:
    """The other end. What changed is not known, so the correction's title stands for it, unless a link has that."""
    holder, silent = record.items_by_key[parse_id(end.item_id)], record.items_by_key[parse_id(end.other_id)]
    relation = end.reciprocal_relation
    if not end.is_forward:
        return build_forward_end_edits(record, silent, relation, holder)
    title = sanitize_inline(record.get_markdown_title(holder)) if isinstance(holder, Entry) else ""
    is_linked = format_item_reference(holder, silent.place.path) != format_item_name(holder)
    return build_back_pointer_edits(record, silent, relation, holder, "" if is_linked else title or f"see {holder.id}")


def build_back_pointer_edits(record: Record, older: Item, relation: Relation, newer: Item, because: str) -> list[Edit]:
    """`because` is one line of Markdown. A status that says it is in force gives way."""
    path, because = older.place.path, quote_if_relation(because + ("." if because[-1:].isalnum() else ""))
    name = f"{BACKWARD_PHRASES[relation].capitalize()} {format_item_reference(newer, path)}"
    if isinstance(older, Row):
        return _in_row(older, name, because)
    statuses = [field for field in older.fields if field.name == "status"]
    shown = next((field for field in statuses if field.form != "yaml"), None)
    sentence, source = f"{name}: {because}" if because else name, record.documents[path].source
    live = {field: _in_force(record, older, field) for field in statuses if relation != "amends"}
    edits = {
        field: _outdated(path, field, word, newer) for field, word in live.items() if word and relation == "supersedes"
    }
    listed = list(_in_indexes(record, older, relation)) if relation != "amends" else []
    if (
        shown
        and (word := live.get(shown))
        and word.is_whole_status
        and (older.form != "heading" or shown.form == "section")
    ):
        sentence = sentence if word.text[0].isupper() else sentence[0].lower() + sentence[1:]
        edits[shown] = _replacing(record, older, shown, sentence)
        return [*edits.values(), *listed]
    if shown and _has_paragraphs(shown):
        at = shown.spans[0].end if relation == "amends" else source.find_line_start(shown.spans[0].start)
        pointer = [Edit(path, at, at, f"\n\n{sentence}" if relation == "amends" else f"{sentence}\n\n")]
    elif (field := older.get_field(BACKWARD_PHRASES[relation])) and _is_empty(field) and field.form != "yaml":
        pointer = [_replacing(record, older, field, sentence.partition(" by ")[2])]
    else:
        is_said = (
            not because
            and edits
            and any(field.form == "yaml" and word and word.is_whole_status for field, word in live.items())
        )
        pointer = [] if is_said else [insert_field_below(record, older, older.header_offset, name, because)]
    return [*pointer, *edits.values(), *listed]


def _in_indexes(record: Record, entry: Entry, relation: Relation) -> Iterator[Edit]:
    """Its status in an Index table, or in a table of the README beside it."""
    cells = [
        (record.documents[cell.place.path], record.to_offset(cell.place))
        for cell in entry.index_values
        if cell.name == "status"
    ]
    folder, name = posixpath.split(entry.place.path)
    for base in ("README.md", "index.md") if entry.form == "file" else ():
        if document := record.documents.get(posixpath.join(folder, base)):
            rows = (row for table in document.tables for row in table.rows)
            own = (
                row
                for row in rows
                if any(
                    unquote(link.target).removeprefix("./") == name
                    for link in islice(document.find_links_in(row.span), 1)
                )
            )
            cells += ((document, cell.start) for row in own for cell in row.cells if _IN_FORCE.fullmatch(cell.raw))
    for document, at in cells:
        if match := _IN_FORCE.match(document.source.text, at):
            word = BACKWARD_PHRASES[relation].removesuffix(" by")
            yield Edit(document.path, *match.span("word"), word.capitalize() if match["word"][0].isupper() else word)


class _Word(NamedTuple):
    """The word that opens a status, which may be all of it."""

    text: str
    span: Span
    is_whole_status: bool


def _in_force(record: Record, entry: Entry, status: Field) -> _Word | None:
    text, (start, end) = record.documents[entry.place.path].source.text, find_field_value_span(record, entry, status)
    match = _IN_FORCE.match(text, start, end)
    return match and _Word(match["word"], Span(*match.span("word")), not text[match.end() : end].strip(". "))


def _outdated(path: str, status: Field, word: _Word, newer: Item) -> Edit:
    rest = (
        f"; was {word.text}"
        if not word.is_whole_status
        else f" by {format_item_name(newer)}"
        if status.form == "yaml"
        else ""
    )
    return Edit(path, *word.span, ("Superseded" if word.text[0].isupper() else "superseded") + rest)


def _replacing(record: Record, entry: Entry, field: Field, text: str) -> Edit:
    start, end = find_field_value_span(record, entry, field)
    return Edit(
        entry.place.path, start, end, escape_table_cell(text) + " " * (start == end) if field.form == "cell" else text
    )


def _is_empty(field: Field) -> bool:
    """Whether it is a slot that waits for a relation."""
    said = field.rendered_values[0].lower().strip(". ")
    return said in ("none", "n/a", "-", "–", "—", "nothing") or (field.form == "cell" and not said)


def _has_paragraphs(status: Field) -> bool:
    """Whether it is a section, other than `## Status: accepted`."""
    return status.form == "section" and status.spans[0].start > status.label_span.end + 1


def build_forward_end_edits(record: Record, newer: Item, relation: Relation, older: Item) -> list[Edit]:
    name, path = relation.capitalize(), newer.place.path
    if isinstance(newer, Row):
        return _in_row(newer, name, format_item_reference(older, path))
    if (status := newer.get_field("status")) and _has_paragraphs(status):
        return [
            Edit(path, status.spans[0].end, status.spans[0].end, f"\n\n{name} {format_item_reference(older, path)}")
        ]
    if (field := newer.get_field(relation)) and _is_empty(field):
        return [
            _replacing(
                record,
                newer,
                field,
                format_item_name(older) if field.form == "yaml" else format_item_reference(older, path),
            )
        ]
    if newer.form == "file" and (lines := find_opening_fields(record, newer)):
        return [append_field(record, newer, lines, name, format_item_reference(older, path))]
    return [insert_field(record, newer, name, format_item_reference(older, path))]


def _in_row(row: Row, name: str, value: str) -> list[Edit]:
    """At the start of the row's longest cell of prose."""
    cells = [span for column, span in row.cells.items() if column not in NON_PROSE_FIELDS]
    if not cells:
        return []
    start, end = max(cells, key=lambda span: span.end - span.start)
    sentence = FieldStyle().format_statement(name, value + "." * (value[-1:] not in ".!?"))
    return [Edit(row.place.path, start, start, escape_table_cell(sentence) + " " * (end > start))]
