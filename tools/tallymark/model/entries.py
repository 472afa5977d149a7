"""Entries with their fields, and table rows. Both have an id, and both are called items."""

from collections.abc import Callable, Mapping
from typing import Literal, NamedTuple

from tallymark.model.document import Document, Heading, Span
from tallymark.model.findings import Place
from tallymark.model.ids import IdKey
from tallymark.model.statuses import find_unaccepted_status
from tallymark.util.values import get_first_word

# How a field is written: `**Name:** value`, `Name: value`, a YAML key, a subheading with its text, or a table cell.
FieldForm = Literal["bold", "plain", "yaml", "section", "cell"]
# What an entry is: a section under a heading, a paragraph that opens in bold, a table row, or a whole file.
EntryForm = Literal["heading", "lead-in", "row", "file"]

_DRAFT_STATUSES = ("proposed", "draft")


class Field(NamedTuple):
    """A named value of an entry, such as `**Status:** open`."""

    name: str  # Normalized, such as `caught by`.
    label_span: Span  # Where the name is written. For a cell, that may be the head of its column.
    values: tuple[str, ...]  # In Markdown. There is one, or one for each item of a YAML list.
    spans: tuple[Span, ...]  # Where each value is written.
    form: FieldForm
    render: Callable[[str], str]  # Turns a value into plain text. The parser supplies it.

    @property
    def rendered_values(self) -> tuple[str, ...]:
        """The values as plain text, with their line breaks. They are rendered on demand, since few are ever needed."""
        return tuple(map(self.render, self.values))


class FieldValue(NamedTuple):
    """One value of a field, rendered as plain text."""

    name: str  # The field's normalized name.
    text: str
    place: Place


class Entry(NamedTuple):
    """One error, finding or decision in a ledger, such as the section `### E12. The count was wrong`."""

    id: str
    key: IdKey
    place: Place  # The start of its heading.
    span: Span  # All of its text, with the heading.
    fields: tuple[Field, ...]
    is_retracted: bool  # Whether its own title or status says that it is retracted.
    title: str  # As plain text, without the id.
    heading: Heading  # What opens it. For a bold lead-in, a row or a file with no title, this is made up, with level 0.
    header_offset: int  # Where a field can be added.
    written_id: str  # Its id or date as the heading spells it. Empty if the heading has neither.
    form: EntryForm  # How it is laid out, which the commands that edit it must follow.
    index_values: tuple[FieldValue, ...] = ()  # The cells of its line in an Index table.

    def get_field(self, name: str) -> Field | None:
        """Return its first field with this normalized name, or None."""
        return next((field for field in self.fields if field.name == name), None)

    def render_field(self, name: str) -> list[str]:
        """Return the rendered values of the fields with this normalized name, or else those in an Index table."""
        texts = [text for field in self.fields if field.name == name for text in field.rendered_values]
        return texts or [cell.text for cell in self.index_values if cell.name == name]

    def list_values(self, document: Document) -> list[FieldValue]:
        """Return the values of all its fields, followed by those of its line in an Index table."""
        values = []
        for field in self.fields:
            for text, span in zip(field.rendered_values, field.spans, strict=True):
                start = span.start + 1 if document.prose[span.start] == " " else span.start
                values.append(FieldValue(field.name, text, document.source.to_place(start)))
        return [*values, *self.index_values]

    @property
    def status(self) -> str:
        """The first word of its Status field in lower case, or an empty string if it has none."""
        field = self.get_field("status")
        return get_first_word(field.rendered_values[0]).lower() if field else ""

    @property
    def is_draft(self) -> bool:
        """Whether its Status field, or else its title, says that it is only proposed or a draft."""
        field = self.get_field("status")
        statuses = list(field.rendered_values) if field else []
        return find_unaccepted_status(statuses, self.title, is_decision=False) in _DRAFT_STATUSES


class Row(NamedTuple):
    """A table row that has an id and is not itself an entry. `rows.py` has the parsed contents of checked rows."""

    id: str
    key: IdKey
    place: Place  # That of its ID cell.
    span: Span
    cells: Mapping[str, Span]  # By the normalized name of each cell's column.
    is_in_known_table: bool  # Whether its table is of a kind that is checked, such as DERIVED.
    is_index_line: bool  # Whether its id is in a series of entries, so that it lists an entry and defines no id.
    is_in_index_table: bool = False  # Whether it is an index line under a heading such as `## Index`.

    def is_run_at(self, offset: int) -> bool:
        """Tell whether an offset is in a cell that says what a checked row runs, or at which commit."""
        spans = (self.cells.get(column) for column in ("command", "cross check", "at"))
        return self.is_in_known_table and any(span and span.start <= offset < span.end for span in spans)


Item = Entry | Row
