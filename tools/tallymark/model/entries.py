"""What can have an id: an entry with its fields, and a row."""

from collections.abc import Callable, Mapping
from typing import Literal, NamedTuple

from tallymark.model.document import Document, Heading, Span
from tallymark.model.findings import Place
from tallymark.model.ids import Key
from tallymark.util.values import first_word

FieldForm = Literal["bold", "plain", "yaml", "section", "cell"]
Form = Literal["heading", "lead-in", "row", "file"]


class Field(NamedTuple):
    """A field of an entry's header: its folded name, and one value, or one for each item of a YAML list.

    `label` is where the name is written, which for a cell may be the head of its column.
    """

    name: str
    label: Span
    values: tuple[str, ...]
    spans: tuple[Span, ...]
    form: FieldForm
    render: Callable[[str], str]

    @property
    def shown(self) -> tuple[str, ...]:
        """The values as a reader sees them, with their line ends. Few are ever asked for."""
        return tuple(map(self.render, self.values))


class Value(NamedTuple):
    """One value of a field, as a reader sees it."""

    name: str
    shown: str
    place: Place


class Entry(NamedTuple):
    """`heading` is what opens it, also where that is a bold lead-in or a cell, and `spelled` is its id or date there.

    `header` is where a field can be added. `indexed` are its cells in an Index table. `form` is for writers.
    """

    id: str
    key: Key
    place: Place
    span: Span
    fields: tuple[Field, ...]
    retracted: bool
    title: str
    heading: Heading
    header: int
    spelled: str
    form: Form
    indexed: tuple[Value, ...] = ()

    def field(self, name: str) -> Field | None:
        return next((field for field in self.fields if field.name == name), None)

    def shown(self, name: str) -> list[str]:
        """The values of the field with this folded name: its own, or else those in an Index table."""
        own = [text for field in self.fields if field.name == name for text in field.shown]
        return own or [cell.shown for cell in self.indexed if cell.name == name]

    def values(self, document: Document) -> list[Value]:
        """Those of its own fields, and of its line in an Index table."""
        own = (
            Value(field.name, text, document.source.place(span.start + (document.prose[span.start] == " ")))
            for field in self.fields
            for text, span in zip(field.shown, field.spans, strict=True)
        )
        return [*own, *self.indexed]

    @property
    def status(self) -> str:
        """Its first word, in lower case."""
        return first_word(field.shown[0]).lower() if (field := self.field("status")) else ""


class Row(NamedTuple):
    """A table row with an id. `cells` go by their columns' folded names, and `checked` is for a known table.

    An index line is `in_index` where its table stands under a heading such as `## Index`.
    """

    id: str
    key: Key
    place: Place
    span: Span
    cells: Mapping[str, Span]
    checked: bool
    is_index_line: bool
    in_index: bool = False


Holder = Entry | Row
