"""A field written into an entry, in the style of those that it has."""

import re
from collections.abc import Sequence
from itertools import takewhile
from typing import NamedTuple

from tallymark.fixes.markdown_literals import escape_table_cell
from tallymark.model.document import Document, Span
from tallymark.model.entries import Entry, Field
from tallymark.model.findings import Edit
from tallymark.model.record import Record
from tallymark.model.relations import BACKWARD_PHRASES
from tallymark.syntax.labels import FIELD_LABEL
from tallymark.util.regexes import lazy_regex

_FIELD_LINE = lazy_regex(rf"(?P<bullet> {{0,3}}[-*+] +| {{0,3}})(?=[A-Z*_]){FIELD_LABEL.pattern}")
# What a check reads, or where a sentence has no place.
NON_PROSE_FIELDS = {
    "id",
    "value",
    "command",
    "cross check",
    "witness",
    "expect",
    "needs",
    "at",
    "date",
    "source",
    "version",
}
NON_PROSE_FIELDS |= {"where", "match", "commit", "sha256", "read", "status", "basis", "expires", "outcome", "level"}


class FieldStyle(NamedTuple):
    """`bullet` is for fields that are a list. `closing` is what follows the name."""

    bullet: str = ""
    bold_marker: str = "**"
    label_suffix: str = ":**"

    @staticmethod
    def from_line(document: Document, line: int) -> "FieldStyle | None":
        """That of the field on the line which starts there."""
        if not (match := _FIELD_LINE.match(document.source.text, line)):
            return None
        bullet, bold = match["bullet"].lstrip(), (match["bold"] or "")[:2]
        return FieldStyle(bullet, bold, f"{bold}:" if match["outside"] else f"{'.' if match['stopped'] else ':'}{bold}")

    def format_field(self, name: str, value: str) -> str:
        return f"{self.bullet}{self.bold_marker}{name}{self.label_suffix} {value}".rstrip()

    def format_statement(self, name: str, value: str) -> str:
        """A name that is a sentence by itself needs no value."""
        closing = self.label_suffix.replace(".", ":") if value else f".{self.bold_marker}"
        return self._replace(label_suffix=closing).format_field(name, value)


def _style_at(document: Document, entry: Entry, line: int) -> FieldStyle | None:
    labels = (field.label_span.start for field in entry.fields if field.form in ("bold", "plain"))
    return (
        FieldStyle.from_line(document, line)
        if any(document.source.find_line_start(at) == line for at in labels)
        else None
    )


def insert_field_below(record: Record, entry: Entry, offset: int, name: str, value: str) -> Edit:
    """A field under the line that has the offset, in the style of the field that follows."""
    document = record.documents[entry.place.path]
    text, at = document.source.text, document.source.find_line_end(offset)
    if entry.form == "row":
        return _in_longest_cell(entry, FieldStyle().format_statement(name, value))
    if entry.form == "lead-in":
        indent = re.sub("[^>]", " ", text[entry.span.start : entry.heading.start].rstrip("*_~"))
        return Edit(document.path, at, at, f"\n{indent}{FieldStyle().format_statement(name, value)}")
    if entry.form == "file" and offset == entry.heading.start == 0:
        return Edit(document.path, 0, 0, f"{FieldStyle().format_statement(name, value)}\n\n")
    rest = text[at : entry.span.end]
    if not rest.strip():
        return Edit(document.path, at, at, f"\n{FieldStyle().format_statement(name, value)}")
    following = at + rest.rfind("\n", 0, len(rest) - len(rest.lstrip())) + 1
    style = _style_at(document, entry, following)
    # Text that is no field would run on from the value, so a blank line stands between.
    runs_on = not style or (entry.form == "file" and not style.bullet)
    return Edit(
        document.path,
        following,
        following,
        (style or FieldStyle()).format_statement(name, value) + "\n" * (1 + runs_on),
    )


def find_opening_fields(record: Record, entry: Entry) -> list[Field]:
    """The labelled lines that stand together under the heading."""
    text, found, end = record.documents[entry.place.path].prose, list[Field](), entry.header_offset
    for field in (field for field in entry.fields if field.form in ("bold", "plain")):
        if re.search(r"[^\W_]", text[end : field.label_span.start]):
            break
        found.append(field)
        end = field.spans[0].end
    return found


def find_field_separator(document: Document, lines: Sequence[Field]) -> str | None:
    """What stands between the first two of these lines."""
    starts = sorted({document.source.find_line_start(field.label_span.start) for field in lines})
    joint = re.search(r"(?:  |\\)?\n\n?\Z", document.source.text[starts[0] : starts[1]]) if starts[1:] else None
    return joint[0] if joint else None


def detect_field_style(document: Document, field: Field) -> FieldStyle:
    return FieldStyle.from_line(document, document.source.find_line_start(field.label_span.start)) or FieldStyle()


def choose_field_separator(document: Document, lines: Sequence[Field]) -> str:
    """Without a list, Markdown needs a blank line or a hard break."""
    return find_field_separator(document, lines) or ("\n" if detect_field_style(document, lines[0]).bullet else "\n\n")


def append_field(record: Record, entry: Entry, lines: Sequence[Field], name: str, value: str) -> Edit:
    document = record.documents[entry.place.path]
    style = detect_field_style(document, lines[-1])
    at = document.source.find_line_end(lines[-1].spans[0].end)
    return Edit(document.path, at, at, choose_field_separator(document, lines) + style.format_statement(name, value))


def insert_field(record: Record, entry: Entry, name: str, value: str) -> Edit:
    """It goes under the pointers that open the entry."""
    pointers = takewhile(
        lambda field: field.name.startswith(tuple(BACKWARD_PHRASES.values())),
        (field for field in entry.fields if field.form in ("bold", "plain")),
    )
    return insert_field_below(
        record, entry, max((field.spans[-1].end for field in pointers), default=entry.header_offset), name, value
    )


def _in_longest_cell(entry: Entry, sentence: str) -> Edit:
    """At the end of a row's longest cell of prose, so that its title stays what it was."""
    prose = [field for field in entry.fields if field.name not in NON_PROSE_FIELDS] or entry.fields
    fields = [
        field for field in prose if field.values[0] and not field.rendered_values[0].startswith(entry.title)
    ] or prose
    end = max(
        (field.spans[0] for field in fields), key=lambda span: span.end - span.start, default=Span(*entry.heading[:2])
    ).end
    return Edit(entry.place.path, end, end, f" {escape_table_cell(sentence)}")


def find_field_value_span(record: Record, entry: Entry, field: Field) -> Span:
    """The field's first value, or a section's first paragraph, without the spaces and quotes around it."""
    text, (start, end) = record.documents[entry.place.path].source.text, field.spans[0]
    value = text[start:end].partition("\n\n")[0]
    start += len(value) - len(value.lstrip(" \u00a0\"'"))
    return Span(start, start + len(value.strip(" \u00a0\"'")))
