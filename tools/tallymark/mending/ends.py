"""One end of a relation, written into an entry or a row."""

import re
from itertools import takewhile
from typing import NamedTuple

from tallymark.mending.literal import in_a_cell
from tallymark.model.document import Document
from tallymark.model.findings import Edit
from tallymark.model.record import BACKWARD, Entry, Record, Relation, Row

_FIELD_LINE = re.compile(
    r" {0,3}(?P<bullet>[-*+] +)?(?:(?P<bold>\*\*|__)[^*:\n]{1,80}?(?P<outside>(?P=bold))? ?:|Status:)"
)
# What a check reads, or where a sentence has no place.
_NOT_PROSE = {"id", "value", "command", "cross check", "witness", "expect", "needs", "at", "date", "source", "version"}
_NOT_PROSE |= {"where", "match", "commit", "sha256", "read", "status", "basis", "expires", "outcome", "level"}


class FieldStyle(NamedTuple):
    """`bullet` is for fields that are a list, and `outside` for a colon that stands after the bold."""

    bullet: str = ""
    bold: str = "**"
    outside: bool = False

    @staticmethod
    def at(document: Document, line: int) -> "FieldStyle | None":
        """That of the field on the line which starts there."""
        match = _FIELD_LINE.match(document.source.text, line)
        return match and FieldStyle(match["bullet"] or "", match["bold"] or "**", bool(match["outside"]))

    def line(self, name: str, value: str) -> str:
        label = f"{self.bold}{name}{self.bold}:" if self.outside else f"{self.bold}{name}:{self.bold}"
        return f"{self.bullet}{label} {value}".rstrip()


def _line_under(record: Record, entry: Entry, offset: int, name: str, value: str) -> Edit:
    """A field under the line that has the offset, in the style of the field that follows."""
    document = record.documents[entry.place.path]
    text, at = document.source.text, document.source.line_end(offset)
    rest = text[at : entry.span.end]
    following = at + rest.rfind("\n", 0, len(rest) - len(rest.lstrip())) + 1
    style = FieldStyle.at(document, following) if rest.strip() else None
    line = (style or FieldStyle()).line(name, value)
    if not rest.strip():
        return Edit(document.path, at, at, f"\n{line}")
    # Text that is no field would run on from the value, so a blank line stands between.
    return Edit(document.path, following, following, line + ("\n" if style else "\n\n"))


def back_pointer(record: Record, older: Entry | Row, relation: Relation, newer: str, because: str) -> list[Edit]:
    """`because` is one line of Markdown."""
    name, value = f"{BACKWARD[relation].capitalize()} {newer}", because + ("." if because[-1:].isalnum() else "")
    return (
        _in_row(older, name, value)
        if isinstance(older, Row)
        else [_line_under(record, older, older.header, name, value)]
    )


def forward_end(record: Record, newer: Entry | Row, relation: Relation, older: str) -> list[Edit]:
    name = relation.capitalize()
    return _in_row(newer, name, older) if isinstance(newer, Row) else [added_field(record, newer, name, older)]


def added_field(record: Record, entry: Entry, name: str, value: str) -> Edit:
    """It goes under the pointers that open the entry."""
    pointers = takewhile(
        lambda field: field.name.startswith(tuple(BACKWARD.values())),
        (field for field in entry.fields if not field.in_yaml),
    )
    return _line_under(
        record, entry, max((field.spans[-1].end for field in pointers), default=entry.header), name, value
    )


def _in_row(row: Row, name: str, value: str) -> list[Edit]:
    """At the start of the row's longest cell of prose."""
    cells = [span for column, span in row.cells.items() if column not in _NOT_PROSE]
    if not cells:
        return []
    start, end = max(cells, key=lambda span: span.end - span.start)
    sentence = FieldStyle().line(name, value if value.endswith((".", "!", "?")) else f"{value}.")
    return [Edit(row.place.path, start, start, in_a_cell(sentence) + " " * (end > start))]
