"""Find the statuses that say an entry is in force, and build the edits that mark it superseded or retracted."""

import posixpath
from collections.abc import Iterator
from typing import NamedTuple
from urllib.parse import unquote

from tallymark.fixes.fields import find_field_value_span, insert_field
from tallymark.fixes.front_matter import build_key_edit
from tallymark.model.document import Document, Span, TableRow
from tallymark.model.entries import Entry, Field
from tallymark.model.findings import Edit
from tallymark.model.record import Record
from tallymark.model.relations import BACKWARD_PHRASES, Relation
from tallymark.syntax.labels import RELATION_VERB
from tallymark.syntax.verdicts import parse_verdict_word
from tallymark.util.regexes import lazy_regex

# `accepted` or `✅ **Approved**`
_ACTIVE_STATUS = lazy_regex(
    r"(?i)(?:[^\x00-\x7f\w]+ ?)?[*_`]*(?P<word>accepted|approved|adopted|active|implemented|decided|proposed)\b[*_`]*"
)
# Any spaces before a word: the space of ` accepted`
_SPACES_BEFORE_WORD = lazy_regex(r" *(?=\w)")


class ActiveStatusWord(NamedTuple):
    """A word such as `accepted` at the start of a status."""

    text: str
    span: Span
    is_whole_status: bool


def find_active_statuses(record: Record, entry: Entry) -> dict[Field, ActiveStatusWord]:
    """Return the entry's status fields that say it is in force, each with the word that says so."""
    text = record.documents[entry.place.path].source.text
    words = {}
    for field in entry.fields:
        if field.name != "status":
            continue
        start, end = find_field_value_span(record, entry, field)
        if match := _ACTIVE_STATUS.match(text, start, end):
            remark = text[match.end() : end].strip(". ")
            words[field] = ActiveStatusWord(match["word"], Span(*match.span("word")), is_whole_status=not remark)
    return words


def build_superseded_edit(path: str, status: Field, word: ActiveStatusWord, newer_name: str | None) -> Edit:
    """Return the edit that replaces the first word of a status with `superseded`."""
    text = "Superseded" if word.text[0].isupper() else "superseded"
    if not word.is_whole_status:
        text += f"; was {word.text}"
    elif status.form == "yaml" and newer_name:
        text += f" by {newer_name}"
    return Edit(path, word.span.start, word.span.end, text)


def build_index_status_edits(record: Record, entry: Entry, relation: Relation) -> Iterator[Edit]:
    """Yield the edits that update the entry's status in an Index table, or in a table of the README beside it."""
    new_status = BACKWARD_PHRASES[relation].removesuffix(" by")
    for document, offset in _find_index_status_cells(record, entry):
        if match := _ACTIVE_STATUS.match(document.source.text, offset):
            text = new_status.capitalize() if match["word"][0].isupper() else new_status
            yield Edit(document.path, match.start("word"), match.end("word"), text)


def _find_index_status_cells(record: Record, entry: Entry) -> Iterator[tuple[Document, int]]:
    """Yield the document and the offset of each index cell that has the entry's status."""
    for value in entry.index_values:
        if value.name == "status":
            yield record.documents[value.place.path], record.to_offset(value.place)
    if entry.form != "file":
        return
    folder, filename = posixpath.split(entry.place.path)
    for index_name in ("README.md", "index.md"):
        if document := record.documents.get(posixpath.join(folder, index_name)):
            for row in _find_rows_linking_to(document, filename):
                yield from ((document, cell.start) for cell in row.cells if _ACTIVE_STATUS.fullmatch(cell.raw))


def _find_rows_linking_to(document: Document, filename: str) -> Iterator[TableRow]:
    """Yield the table rows whose first link points to this file in the document's own folder."""
    for table in document.tables:
        for row in table.rows:
            link = next(document.find_links_in(row.span), None)
            if link and unquote(link.target).removeprefix("./") == filename:
                yield row


def is_marked_retracted(entry: Entry) -> bool:
    """Tell whether an entry's title or status says that it is retracted. An index counts if it has no status."""
    if not entry.is_retracted:
        return False
    index_statuses = (value.text for value in entry.index_values if value.name == "status")
    is_retracted_in_index = "retracted" in map(parse_verdict_word, index_statuses)
    return not is_retracted_in_index or "retracted" in map(parse_verdict_word, entry.render_field("status"))


def build_retraction_edit(record: Record, entry: Entry) -> Edit:
    """Return the edit that marks an entry as retracted, which takes it out of the counts.

    Only a row is marked in its title. Changing a heading would break the links to it, so other entries get a status.
    """
    path = entry.place.path
    text = record.documents[path].source.text
    for field in entry.fields:
        if field.name != "status":
            continue
        start, end = field.spans[0]
        spaces = _SPACES_BEFORE_WORD.match(text, start, end)
        if spaces and not RELATION_VERB.match(text, spaces.end()):
            return Edit(path, spaces.end(), spaces.end(), "retracted; was ")
    if entry.form == "row":
        title_start = _find_title_start(entry)
        return Edit(path, title_start, title_start, "RETRACTED. ")
    if not entry.get_field("status") and (key_edit := build_key_edit(record, entry, "status", "retracted")):
        return key_edit
    return insert_field(record, entry, "Status", "retracted")


def _find_title_start(entry: Entry) -> int:
    """Return the offset of the cell that has a row's title, or else of the end of its id."""
    starts = (field.spans[0].start for field in entry.fields if field.rendered_values[0].startswith(entry.title))
    return next(starts, entry.heading.end)
