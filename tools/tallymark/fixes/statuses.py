"""Find the statuses that say an entry is in force, and build the edits that mark it superseded or retracted."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from tallymark.fixes.fields import find_field_value_span, insert_field
from tallymark.fixes.front_matter import build_key_edit
from tallymark.model.document import Document, Span, find_span_at
from tallymark.model.entries import Entry, Field
from tallymark.model.findings import Edit
from tallymark.model.ids import ADR_SERIES, IdKey
from tallymark.model.record import Record
from tallymark.model.relations import BACKWARD_PHRASES, Relation
from tallymark.syntax.id_runs import read_id_run
from tallymark.syntax.labels import RELATION_VERB
from tallymark.syntax.link_targets import resolve_target
from tallymark.syntax.past_documents import is_past_document
from tallymark.syntax.status_words import find_status_column
from tallymark.syntax.verdicts import parse_verdict_word
from tallymark.util.regexes import lazy_regex
from tallymark.util.text import normalize_name
from tallymark.util.values import get_first_word

# `accepted` or `✅ **Approved**`
_ACTIVE_STATUS_PATTERN = (
    r"(?:[^\x00-\x7f\w]+ ?)?[*_`]*(?P<word>(?i:accepted|approved|adopted|active|implemented|decided|proposed))\b[*_`]*"
)
_ACTIVE_STATUS = lazy_regex(_ACTIVE_STATUS_PATTERN)
# Any spaces before a word: the space of ` accepted`
_SPACES_BEFORE_WORD = lazy_regex(r" *(?=\w)")
# A list item, up to the first letter or digit of its text: `- **[` or `1. `
_LIST_ITEM = lazy_regex(r"(?m)^[ \t>]*+(?:[-*+]|[0-9]{1,9}[.)])[ \t](?P<text>[^\w\n]*+(?P<name>).*)")
# A status that is set off from the rest of an item: that of `(Accepted)`, `— *accepted*` or `[Accepted 2026-03-01]`
_STATUS_IN_ITEM = lazy_regex(
    rf"(?:(?<=[-–—·:,()\[\]])|(?<=[*.+] )) *+{_ACTIVE_STATUS_PATTERN}"
    r"(?= *+(?:$|[-–—·,.;:(\[)]|\](?![(\[])|(?:on )?[0-9]))"
)
# The date that follows a status: ` on 2026` or ` 2026`
_DATE_AFTER_STATUS = lazy_regex(r"[*_`]* (?:on )?[0-9]")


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
    """Yield the edits that update the entry's status in each table row and list item that stands for it."""
    new_status = BACKWARD_PHRASES[relation].removesuffix(" by")
    matches = {(path, match.start("word")): match for path, match in _find_index_statuses(record, entry) if match}
    for (path, start), match in matches.items():
        word = match["word"]
        text = new_status.capitalize() if word[0].isupper() else new_status
        if _DATE_AFTER_STATUS.match(match.string, match.end("word")):
            text += f"; was {word}"
        if not record.find_seal_at(path, start):
            yield Edit(path, start, match.end("word"), text)


def _find_index_statuses(record: Record, entry: Entry) -> Iterator[tuple[str, re.Match[str] | None]]:
    """Yield the path of each line that stands for the entry, and the match of a status that says it is in force."""
    for value in entry.index_values:
        if value.name == "status":
            text = record.documents[value.place.path].source.text
            yield value.place.path, _ACTIVE_STATUS.match(text, record.to_offset(value.place))
    for path, document in record.documents.items():
        entries = record.entries_by_path.get(path, ())
        if (entries and entries[0].form == "file") or is_past_document(path):
            continue
        entry_spans = sorted(other.span for other in entries)
        for match in (*_match_row_statuses(document, entry), *_match_item_statuses(document, entry)):
            if not find_span_at(entry_spans, match.start("word")):
                yield path, match


def _match_row_statuses(document: Document, entry: Entry) -> Iterator[re.Match[str]]:
    """Match the status in each row for the entry. With no Status column, only the entry's own word counts."""
    own_word = get_first_word(" ".join(entry.render_field("status"))).lower()
    for table in document.tables:
        column = find_status_column(tuple(normalize_name(cell.raw.strip("*_` ")) for cell in table.head.cells))
        for row in table.rows:
            if not row.cells or not _is_line_of(entry, document, row.span, row.cells[0].start):
                continue
            for cell in row.cells if column is None else row.cells[column : column + 1]:
                match = _ACTIVE_STATUS.match(document.source.text, cell.start, cell.span.end)
                if match and (column is not None or (match[0] == cell.raw and match["word"].lower() == own_word)):
                    yield match


def _match_item_statuses(document: Document, entry: Entry) -> Iterator[re.Match[str]]:
    """Match the first status in each list item for the entry, unless it is in the title or in a link's target."""
    text = document.source.text
    for item in _LIST_ITEM.finditer(text):
        span = Span(*item.span("text"))
        if document.is_hidden(span.start - 2) or not _is_line_of(entry, document, span, item.start("name")):
            continue
        title_start = text.find(entry.title, *span)
        title = range(title_start, title_start + len(entry.title)) if title_start >= 0 else ()
        for match in _STATUS_IN_ITEM.finditer(text, *span):
            if match.start("word") not in title and not document.is_hidden(match.start("word")):
                yield match
                break


def _is_line_of(entry: Entry, document: Document, line: Span, name_start: int) -> bool:
    """Tell whether a line opens with the entry's id. If it opens with no id, its first link must lead to the entry."""
    text = document.source.text
    ids = read_id_run(text, name_start, line.end)
    link = next(document.find_links_in(line), None)
    if ids and (ids[0].series == entry.key.series or text.startswith("00", name_start)):
        is_same_id = IdKey(ids[0].series or ADR_SERIES, ids[0].number, ids[0].letter) == entry.key
        if len(ids) > 1 or not is_same_id:
            return False
        if not link:
            return bool(ids[0].series) or entry.title in text[line.start : line.end]
    if not link or RELATION_VERB.search(text, line.start, link.span.start):
        return False
    path, anchor = resolve_target(document.path, link.target)
    return path == entry.place.path and (entry.form == "file" or anchor == entry.heading.anchor)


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
