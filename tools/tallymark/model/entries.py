"""What can have an id: an entry with its fields, and a row."""

from collections.abc import Callable, Mapping
from typing import Literal, NamedTuple

from tallymark.model.document import Document, Heading, Span
from tallymark.model.findings import Place
from tallymark.model.ids import IdKey
from tallymark.util.values import get_first_word

FieldForm = Literal["bold", "plain", "yaml", "section", "cell"]
EntryForm = Literal["heading", "lead-in", "row", "file"]


class Field(NamedTuple):
    """A field of an entry's header: its folded name, and one value, or one for each item of a YAML list.

    `label` is where the name is written, which for a cell may be the head of its column.
    """

    name: str
    label_span: Span
    values: tuple[str, ...]
    spans: tuple[Span, ...]
    form: FieldForm
    render: Callable[[str], str]

    @property
    def rendered_values(self) -> tuple[str, ...]:
        """The values as a reader sees them, with their line ends. Few are ever asked for."""
        return tuple(map(self.render, self.values))


class FieldValue(NamedTuple):
    """One value of a field, as a reader sees it."""

    name: str
    text: str
    place: Place


class Entry(NamedTuple):
    """`heading` is what opens it, also where that is a bold lead-in or a cell, and `spelled` is its id or date there.

    `header` is where a field can be added. `indexed` are its cells in an Index table. `form` is for writers.
    """

    id: str
    key: IdKey
    place: Place
    span: Span
    fields: tuple[Field, ...]
    is_retracted: bool
    title: str
    heading: Heading
    header_offset: int
    written_id: str
    form: EntryForm
    index_values: tuple[FieldValue, ...] = ()

    def get_field(self, name: str) -> Field | None:
        return next((field for field in self.fields if field.name == name), None)

    def render_field(self, name: str) -> list[str]:
        """The values of the field with this folded name: its own, or else those in an Index table."""
        own = [text for field in self.fields if field.name == name for text in field.rendered_values]
        return own or [cell.text for cell in self.index_values if cell.name == name]

    def list_values(self, document: Document) -> list[FieldValue]:
        """Those of its own fields, and of its line in an Index table."""
        own = (
            FieldValue(field.name, text, document.source.to_place(span.start + (document.prose[span.start] == " ")))
            for field in self.fields
            for text, span in zip(field.rendered_values, field.spans, strict=True)
        )
        return [*own, *self.index_values]

    @property
    def status(self) -> str:
        """Its first word, in lower case."""
        return get_first_word(field.rendered_values[0]).lower() if (field := self.get_field("status")) else ""


class Row(NamedTuple):
    """A table row with an id. `cells` go by their columns' folded names, and `checked` is for a known table.

    An index line is `in_index` where its table stands under a heading such as `## Index`.
    """

    id: str
    key: IdKey
    place: Place
    span: Span
    cells: Mapping[str, Span]
    is_in_known_table: bool
    is_index_line: bool
    is_in_index_table: bool = False


Item = Entry | Row
