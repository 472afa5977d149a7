"""Read the statements of a record and its documents, reusing what was found in a document that has not changed."""

import zlib
from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Any, TypeVar

from tallymark.model.document import Document, Span
from tallymark.model.record import Record
from tallymark.model.statements import STATEMENT_KINDS, Quote, Statement
from tallymark.parse.statements.selection import find_current_field_spans, list_prose_spans

if TYPE_CHECKING:
    from tallymark.parse.statements.finder import StatementFinder

_Statement = TypeVar("_Statement", bound=Statement)


class _DocumentReader:
    """Gives the statements of one document from `stored`, and adds to that what it lacks."""

    def __init__(
        self, record: Record, document: Document, prose_spans: Sequence[Span], field_spans: Sequence[Span]
    ) -> None:
        self._record = record
        self._document = document
        self._spans = (prose_spans, field_spans)
        self.stored: dict[str, Any] = {}
        self.has_changed = False

    @cached_property
    def key(self) -> str:
        """Identifies all that its statements depend on. Importing a hash function would take longer than using this."""
        text = f"{self._spans}{self._document.source.text}".encode(errors="replace")
        return f"{self._document.path} {len(text)} {zlib.crc32(text)} {zlib.adler32(text)}"

    @cached_property
    def _finder(self) -> "StatementFinder":
        from tallymark.parse.statements.finder import StatementFinder  # Compiling its patterns is slow.

        self.has_changed = True
        return StatementFinder(self._record, self._document, *self._spans)

    def get_rows(self, statement_type: type[Statement]) -> list[Any]:
        """Return the statements of one type as they are stored: two offsets, and then the other fields."""
        kind = STATEMENT_KINDS[statement_type]
        if kind not in self.stored:
            self.stored[kind] = [(*quote.span, *fields) for quote, *fields in self._finder.find_statements(kind)]
        rows: list[Any] = self.stored[kind]
        return rows

    def read(self, statement_type: Any) -> list[Any]:
        """Return the statements of one type."""
        return [
            statement_type(Quote(self._document, Span(start, end)), *map(_freeze, fields))
            for start, end, *fields in self.get_rows(statement_type)
        ]

    def is_worded_as_present(self, statement: Statement) -> bool:
        """Tell whether a statement is worded as true today."""
        key = f"{STATEMENT_KINDS[type(statement)]} {statement.quote.span.start} {statement.quote.span.end}"
        if key not in self.stored:
            self.stored[key] = self._finder.is_worded_as_present(statement)
        return bool(self.stored[key])


def _freeze(value: Any) -> Any:
    """Return a value from JSON with tuples in place of its lists."""
    return tuple(map(_freeze, value)) if isinstance(value, list) else value


class StatementReader:
    """Reads some documents and the record's entries and rows. `stored` is what `to_stored` gave in an earlier run."""

    def __init__(self, record: Record, documents: Iterable[Document], stored: Mapping[str, Any]) -> None:
        field_spans = find_current_field_spans(record)
        row_paths = (row.command.place.path for rows in (record.claims, record.invariants) for row in rows)
        searched = {document.path: document for document in documents}
        others = {path: record.documents[path] for path in (*field_spans, *row_paths)}
        self._readers = {}
        for path, document in sorted((others | searched).items()):
            prose_spans = list_prose_spans(record, document) if path in searched else []
            reader = self._readers[path] = _DocumentReader(record, document, prose_spans, field_spans.get(path, []))
            reader.stored = stored.get(reader.key, {})

    def has_any(self, statement_type: type[Statement]) -> bool:
        """Tell whether there is a statement of one type."""
        return any(reader.get_rows(statement_type) for reader in self._readers.values())

    def read(self, statement_type: type[_Statement]) -> list[_Statement]:
        """Return all the statements of one type."""
        return [statement for reader in self._readers.values() for statement in reader.read(statement_type)]

    def is_worded_as_present(self, statement: Statement) -> bool:
        """Tell whether a statement is worded as true today, and no marker already checks it."""
        return self._readers[statement.quote.document.path].is_worded_as_present(statement)

    @property
    def has_changed(self) -> bool:
        """Whether anything was found that was not stored."""
        return any(reader.has_changed for reader in self._readers.values())

    def to_stored(self) -> dict[str, Any]:
        """Return, as JSON data, what is known of these documents."""
        return {reader.key: reader.stored for reader in self._readers.values()}
