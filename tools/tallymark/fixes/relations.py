"""One end of a relation, written into an entry or a row."""

import posixpath
import re
from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple
from urllib.parse import quote, unquote

from tallymark.fixes.fields import NOT_PROSE, FieldStyle, added_field, line_after, line_under, opening_lines, written
from tallymark.fixes.markdown_literals import in_a_cell, inline, literal, unrelating
from tallymark.model.document import Span
from tallymark.model.entries import Entry, Field, Holder, Row
from tallymark.model.findings import Edit
from tallymark.model.ids import ADR, key_of
from tallymark.model.record import Record, RelationEnd
from tallymark.model.relations import BACKWARD, Relation
from tallymark.util.regexes import regex

_IN_FORCE = regex(
    r"(?i)(?:[^\x00-\x7f\w]+ ?)?[*_`]*(?P<word>accepted|approved|adopted|active|implemented|decided|proposed)\b[*_`]*"
)


def name_of(holder: Holder) -> str:
    """Its id, as a sentence would have it."""
    if not holder.id.isdigit() or not isinstance(holder, Entry):
        return holder.id
    return f"{ADR}-{holder.id}" if holder.form == "file" else f"decision {holder.id}"


def reference(holder: Holder, path: str) -> str:
    """Markdown that names it in the file at `path`. An entry that is a file or has no number gets a link."""
    if not isinstance(holder, Entry) or (holder.form != "file" and not (holder.key.dated and holder.heading.anchor)):
        return name_of(holder)
    target = (
        "" if holder.place.path == path else posixpath.relpath(f"/{holder.place.path}", f"/{posixpath.dirname(path)}")
    )
    text = holder.heading.text if holder.spelled or holder.key.dated else name_of(holder)
    text = holder.id if holder.form == "file" and holder.key.dated else text
    address = re.sub(r"[ ()<>%#?|]", lambda match: quote(match[0]), target)
    anchor = "" if holder.form == "file" else f"#{holder.heading.anchor}"
    return f"[{literal(text.replace('[', '(').replace(']', ')'))}]({address}{anchor})"


def answer_to(record: Record, end: RelationEnd) -> list[Edit]:
    """The other end. What changed is not known, so the correction's title stands for it, unless a link has that."""
    holder, silent = record.defined[key_of(end.holder)], record.defined[key_of(end.other)]
    relation = end.answered_as
    if not end.forward:
        return forward_end(record, silent, relation, holder)
    title = inline(record.title_of(holder)) if isinstance(holder, Entry) else ""
    is_linked = reference(holder, silent.place.path) != name_of(holder)
    return back_pointer(record, silent, relation, holder, "" if is_linked else title or f"see {holder.id}")


def back_pointer(record: Record, older: Holder, relation: Relation, newer: Holder, because: str) -> list[Edit]:
    """`because` is one line of Markdown. A status that says it is in force gives way."""
    path, because = older.place.path, unrelating(because + ("." if because[-1:].isalnum() else ""))
    name = f"{BACKWARD[relation].capitalize()} {reference(newer, path)}"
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
    if shown and (word := live.get(shown)) and word.is_all and (older.form != "heading" or shown.form == "section"):
        sentence = sentence if word.text[0].isupper() else sentence[0].lower() + sentence[1:]
        edits[shown] = _replacing(record, older, shown, sentence)
        return [*edits.values(), *listed]
    if shown and _has_paragraphs(shown):
        at = shown.spans[0].end if relation == "amends" else source.line_start(shown.spans[0].start)
        pointer = [Edit(path, at, at, f"\n\n{sentence}" if relation == "amends" else f"{sentence}\n\n")]
    elif (field := older.field(BACKWARD[relation])) and _is_empty(field) and field.form != "yaml":
        pointer = [_replacing(record, older, field, sentence.partition(" by ")[2])]
    else:
        is_said = (
            not because and edits and any(field.form == "yaml" and word and word.is_all for field, word in live.items())
        )
        pointer = [] if is_said else [line_under(record, older, older.header, name, because)]
    return [*pointer, *edits.values(), *listed]


def _in_indexes(record: Record, entry: Entry, relation: Relation) -> Iterator[Edit]:
    """Its status in an Index table, or in a table of the README beside it."""
    cells = [
        (record.documents[cell.place.path], record.offset(cell.place))
        for cell in entry.indexed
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
                    unquote(link.target).removeprefix("./") == name for link in islice(document.links_in(row.span), 1)
                )
            )
            cells += ((document, cell.start) for row in own for cell in row.cells if _IN_FORCE.fullmatch(cell.raw))
    for document, at in cells:
        if match := _IN_FORCE.match(document.source.text, at):
            word = BACKWARD[relation].removesuffix(" by")
            yield Edit(document.path, *match.span("word"), word.capitalize() if match["word"][0].isupper() else word)


class _Word(NamedTuple):
    """The word that opens a status, which may be all of it."""

    text: str
    span: Span
    is_all: bool


def _in_force(record: Record, entry: Entry, status: Field) -> _Word | None:
    text, (start, end) = record.documents[entry.place.path].source.text, written(record, entry, status)
    match = _IN_FORCE.match(text, start, end)
    return match and _Word(match["word"], Span(*match.span("word")), not text[match.end() : end].strip(". "))


def _outdated(path: str, status: Field, word: _Word, newer: Holder) -> Edit:
    rest = f"; was {word.text}" if not word.is_all else f" by {name_of(newer)}" if status.form == "yaml" else ""
    return Edit(path, *word.span, ("Superseded" if word.text[0].isupper() else "superseded") + rest)


def _replacing(record: Record, entry: Entry, field: Field, text: str) -> Edit:
    start, end = written(record, entry, field)
    return Edit(entry.place.path, start, end, in_a_cell(text) + " " * (start == end) if field.form == "cell" else text)


def _is_empty(field: Field) -> bool:
    """Whether it is a slot that waits for a relation."""
    said = field.shown[0].lower().strip(". ")
    return said in ("none", "n/a", "-", "–", "—", "nothing") or (field.form == "cell" and not said)


def _has_paragraphs(status: Field) -> bool:
    """Whether it is a section, other than `## Status: accepted`."""
    return status.form == "section" and status.spans[0].start > status.label.end + 1


def forward_end(record: Record, newer: Holder, relation: Relation, older: Holder) -> list[Edit]:
    name, path = relation.capitalize(), newer.place.path
    if isinstance(newer, Row):
        return _in_row(newer, name, reference(older, path))
    if (status := newer.field("status")) and _has_paragraphs(status):
        return [Edit(path, status.spans[0].end, status.spans[0].end, f"\n\n{name} {reference(older, path)}")]
    if (field := newer.field(relation)) and _is_empty(field):
        return [_replacing(record, newer, field, name_of(older) if field.form == "yaml" else reference(older, path))]
    if newer.form == "file" and (lines := opening_lines(record, newer)):
        return [line_after(record, newer, lines, name, reference(older, path))]
    return [added_field(record, newer, name, reference(older, path))]


def _in_row(row: Row, name: str, value: str) -> list[Edit]:
    """At the start of the row's longest cell of prose."""
    cells = [span for column, span in row.cells.items() if column not in NOT_PROSE]
    if not cells:
        return []
    start, end = max(cells, key=lambda span: span.end - span.start)
    sentence = FieldStyle().statement(name, value + "." * (value[-1:] not in ".!?"))
    return [Edit(row.place.path, start, start, in_a_cell(sentence) + " " * (end > start))]
