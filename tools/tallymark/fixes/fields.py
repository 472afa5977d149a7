"""Build the edits that add a field to an entry, in the style of its existing fields."""

import re
from collections.abc import Sequence
from itertools import takewhile
from typing import NamedTuple

from tallymark.fixes.markdown_literals import escape_table_cell
from tallymark.fixes.tables import extend_short_row
from tallymark.model.document import Document, Span
from tallymark.model.entries import Entry, Field
from tallymark.model.findings import Edit
from tallymark.model.record import Record
from tallymark.model.relations import BACKWARD_PHRASES
from tallymark.syntax.labels import FIELD_LABEL
from tallymark.util.regexes import lazy_regex

# The start of a line that has a field: `- **Status:**`
_FIELD_LINE = lazy_regex(rf"(?P<bullet> {{0,3}}[-*+] +| {{0,3}})(?=[A-Z*_]){FIELD_LABEL.pattern}")
# The line break that ends a text, with any hard break or blank line: "  \n" or "\n\n"
_TRAILING_LINE_BREAK = lazy_regex(r"(?:  |\\)?\n\n?\Z")
_SPACES_AND_QUOTES = " \u00a0\"'"

# The fields and columns to which no sentence may be added, because a check reads them or they hold a short value.
NON_PROSE_FIELDS = {
    "at",
    "basis",
    "command",
    "commit",
    "cross check",
    "date",
    "expect",
    "expires",
    "id",
    "level",
    "match",
    "needs",
    "outcome",
    "read",
    "sha256",
    "source",
    "status",
    "value",
    "version",
    "where",
    "witness",
}


class FieldStyle(NamedTuple):
    """The Markdown around the name of a field. The default style is `**Name:** value`."""

    bullet: str = ""  # The list marker and its spaces, if the fields are a list.
    bold_marker: str = "**"
    label_suffix: str = ":**"  # What follows the name: its punctuation and the closing bold marker.

    @staticmethod
    def from_line(document: Document, line_start: int) -> "FieldStyle | None":
        """Return the style of the field on the line that starts at this offset, or None if it has no field."""
        match = _FIELD_LINE.match(document.source.text, line_start)
        if not match:
            return None
        bold_marker = (match["bold"] or "")[:2]
        if match["outside"]:
            label_suffix = f"{bold_marker}:"
        elif match["stopped"]:
            label_suffix = f".{bold_marker}"
        else:
            label_suffix = f":{bold_marker}"
        return FieldStyle(match["bullet"].lstrip(), bold_marker, label_suffix)

    def format_field(self, name: str, value: str) -> str:
        """Return the line for a field in this style."""
        return f"{self.bullet}{self.bold_marker}{name}{self.label_suffix} {value}".rstrip()

    def format_statement(self, name: str, value: str) -> str:
        """Return the line for a field whose name can stand as a sentence, as in `**Amended by E2.**`.

        The name ends in a colon if there is a value, and otherwise in a full stop.
        """
        label_suffix = self.label_suffix.replace(".", ":") if value else f".{self.bold_marker}"
        return self._replace(label_suffix=label_suffix).format_field(name, value)


def list_line_fields(entry: Entry) -> list[Field]:
    """Return the fields that are written as labelled lines, such as `**Name:** value` and `Name: value`."""
    return [field for field in entry.fields if field.form in ("bold", "plain")]


def find_opening_fields(record: Record, entry: Entry) -> list[Field]:
    """Return the labelled lines directly under the entry's heading, up to the first other text."""
    prose = record.documents[entry.place.path].prose
    fields = []
    previous_end = entry.header_offset
    for field in list_line_fields(entry):
        if re.search(r"[^\W_]", prose[previous_end : field.label_span.start]):
            break
        fields.append(field)
        previous_end = field.spans[0].end
    return fields


def find_field_value_span(record: Record, entry: Entry, field: Field) -> Span:
    """Return the span of a field's first value, or a section's first paragraph, without outer spaces and quotes."""
    start, end = field.spans[0]
    value = record.documents[entry.place.path].source.text[start:end].partition("\n\n")[0]
    start += len(value) - len(value.lstrip(_SPACES_AND_QUOTES))
    return Span(start, start + len(value.strip(_SPACES_AND_QUOTES)))


def detect_field_style(document: Document, field: Field) -> FieldStyle:
    """Return the style of the line that the field is on, or the default style if it is not recognized."""
    return FieldStyle.from_line(document, document.source.find_line_start(field.label_span.start)) or FieldStyle()


def find_field_separator(document: Document, fields: Sequence[Field]) -> str | None:
    """Return the line break between the first two lines of these fields, or None if there are fewer than two."""
    starts = sorted({document.source.find_line_start(field.label_span.start) for field in fields})
    if len(starts) < 2:
        return None
    match = _TRAILING_LINE_BREAK.search(document.source.text[starts[0] : starts[1]])
    return match[0] if match else None


def choose_field_separator(document: Document, fields: Sequence[Field]) -> str:
    """Return the line break to put between these fields and a new one."""
    if separator := find_field_separator(document, fields):
        return separator
    # Outside a list, Markdown joins lines that have no blank line or hard break between them.
    return "\n" if detect_field_style(document, fields[0]).bullet else "\n\n"


def append_field(record: Record, entry: Entry, fields: Sequence[Field], name: str, value: str) -> Edit:
    """Return the edit that adds a field after the last of these fields, in its style."""
    document = record.documents[entry.place.path]
    line = detect_field_style(document, fields[-1]).format_statement(name, value)
    offset = document.source.find_line_end(fields[-1].spans[0].end)
    return Edit(document.path, offset, offset, choose_field_separator(document, fields) + line)


def insert_field(record: Record, entry: Entry, name: str, value: str) -> Edit:
    """Return the edit that adds a field at the top of an entry, below any back pointers such as `Amended by E2`."""
    backward_phrases = tuple(BACKWARD_PHRASES.values())
    back_pointers = takewhile(lambda field: field.name.startswith(backward_phrases), list_line_fields(entry))
    offset = max((field.spans[-1].end for field in back_pointers), default=entry.header_offset)
    return insert_field_below(record, entry, offset, name, value)


def insert_field_below(record: Record, entry: Entry, offset: int, name: str, value: str) -> Edit:
    """Return the edit that adds a field below the line at `offset`, in the style of the field that follows."""
    document = record.documents[entry.place.path]
    text = document.source.text
    line_end = document.source.find_line_end(offset)
    default_line = FieldStyle().format_statement(name, value)
    if entry.form == "row":
        extension = extend_short_row(record, entry.place, name.casefold(), value)
        return extension or _append_to_longest_cell(entry, default_line)
    if entry.form == "lead-in":
        indent = re.sub("[^>]", " ", text[entry.span.start : entry.heading.start].rstrip("*_~"))
        return Edit(document.path, line_end, line_end, f"\n{indent}{default_line}")
    if entry.form == "file" and offset == entry.heading.start == 0:
        return Edit(document.path, 0, 0, f"{default_line}\n\n")
    rest = text[line_end : entry.span.end]
    if not rest.strip():
        return Edit(document.path, line_end, line_end, f"\n{default_line}")
    whitespace_length = len(rest) - len(rest.lstrip())
    next_line_start = line_end + rest.rfind("\n", 0, whitespace_length) + 1
    style = _detect_line_style(document, entry, next_line_start)
    if not style:
        # Without a blank line, the text that follows would be read as a part of the value.
        return Edit(document.path, next_line_start, next_line_start, f"{default_line}\n\n")
    separator = "\n\n" if entry.form == "file" and not style.bullet else "\n"
    return Edit(document.path, next_line_start, next_line_start, style.format_statement(name, value) + separator)


def _detect_line_style(document: Document, entry: Entry, line_start: int) -> FieldStyle | None:
    """Return the style of the line that starts at this offset, if one of the entry's fields is on it."""
    for field in list_line_fields(entry):
        if document.source.find_line_start(field.label_span.start) == line_start:
            return FieldStyle.from_line(document, line_start)
    return None


def _append_to_longest_cell(entry: Entry, sentence: str) -> Edit:
    """Return the edit that adds a sentence to the end of a row's longest prose cell, so that its title is kept."""
    prose_fields = [field for field in entry.fields if field.name not in NON_PROSE_FIELDS] or entry.fields
    non_title_fields = [
        field for field in prose_fields if field.values[0] and not field.rendered_values[0].startswith(entry.title)
    ]
    cells = [field.spans[0] for field in non_title_fields or prose_fields]
    end = max(cells, key=lambda span: span.end - span.start).end if cells else entry.heading.end
    return Edit(entry.place.path, end, end, f" {escape_table_cell(sentence)}")
