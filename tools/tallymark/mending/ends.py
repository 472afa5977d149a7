"""One end of a relation, written into an entry or a row."""

import posixpath
import re
from urllib.parse import quote

from tallymark.mending.fields import NOT_PROSE, FieldStyle, added_field, line_under, written
from tallymark.mending.literal import in_a_cell, literal, unrelating
from tallymark.model.findings import Edit
from tallymark.model.ids import ADR
from tallymark.model.record import Entry, Field, Holder, Record, Row
from tallymark.model.syntax import BACKWARD, Relation

_IN_FORCE = re.compile(
    r"(?i)(?:[^\x00-\x7f\w]+ ?)?[*_`]*(?P<word>accepted|approved|adopted|active|decided|proposed)\b[*_`]*"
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


def back_pointer(record: Record, older: Holder, relation: Relation, newer: Holder, because: str) -> list[Edit]:
    """`because` is one line of Markdown. A status that says it is in force gives way."""
    path, because = older.place.path, unrelating(because + ("." if because[-1:].isalnum() else ""))
    name = f"{BACKWARD[relation].capitalize()} {reference(newer, path)}"
    if isinstance(older, Row):
        return _in_row(older, name, because)
    status, text = older.field("status"), record.documents[path].source.text
    live = status and relation == "supersedes" and _IN_FORCE.match(text, *written(record, older, status))
    is_all = bool(status and live and not text[live.end() : written(record, older, status).end].strip(". "))
    sentence = f"{name}: {because}" if because else name
    if status and live and is_all and status.form != "yaml" and (older.form != "heading" or status.form == "section"):
        sentence = sentence if live["word"][0].isupper() else sentence[0].lower() + sentence[1:]
        return [Edit(path, *written(record, older, status), in_a_cell(sentence) if status.form == "cell" else sentence)]
    if status and _has_paragraphs(status):
        start, end = status.spans[0]
        at = record.documents[path].source.line_start(start)
        return [
            Edit(path, at, at, f"{sentence}\n\n") if relation != "amends" else Edit(path, end, end, f"\n\n{sentence}")
        ]
    edits = [line_under(record, older, older.header, name, because)]
    if status and live:
        word = "Superseded" if live["word"][0].isupper() else "superseded"
        word += (
            f" by {name_of(newer)}" if status.form == "yaml" and is_all else "" if is_all else f"; was {live['word']}"
        )
        edits = [
            Edit(path, *live.span("word"), word),
            *(edits if because or status.form != "yaml" or not is_all else ()),
        ]
    return edits


def _has_paragraphs(status: Field) -> bool:
    """Whether it is a section, other than `## Status: accepted`."""
    return status.form == "section" and status.spans[0].start > status.label.end + 1


def forward_end(record: Record, newer: Holder, relation: Relation, older: Holder) -> list[Edit]:
    name, path = relation.capitalize(), newer.place.path
    if isinstance(newer, Row):
        return _in_row(newer, name, reference(older, path))
    if (status := newer.field("status")) and _has_paragraphs(status):
        return [Edit(path, status.spans[0].end, status.spans[0].end, f"\n\n{name} {reference(older, path)}")]
    if (field := newer.field(relation)) and field.shown[0].lower().strip(". ") in ("none", "n/a", "-", "—", "nothing"):
        said = name_of(older) if field.form == "yaml" else reference(older, path)
        return [Edit(path, *written(record, newer, field), in_a_cell(said) if field.form == "cell" else said)]
    return [added_field(record, newer, name, reference(older, path))]


def _in_row(row: Row, name: str, value: str) -> list[Edit]:
    """At the start of the row's longest cell of prose."""
    cells = [span for column, span in row.cells.items() if column not in NOT_PROSE]
    if not cells:
        return []
    start, end = max(cells, key=lambda span: span.end - span.start)
    sentence = FieldStyle().statement(name, value + "." * (value[-1:] not in ".!?"))
    return [Edit(row.place.path, start, start, in_a_cell(sentence) + " " * (end > start))]
