"""Read all the statements of a record and its documents."""

import re
from collections import defaultdict
from collections.abc import Container, Iterable, Iterator
from functools import cached_property

from tallymark.model.document import Document, find_span_at
from tallymark.model.record import Record
from tallymark.model.rows import Claim, Invariant
from tallymark.model.statements import (
    CommandStatement,
    CountStatement,
    PathStatement,
    Statement,
    SymbolStatement,
    VersionStatement,
)
from tallymark.parse.statements.commands import find_command_statements
from tallymark.parse.statements.counts import find_count_statements
from tallymark.parse.statements.passages import Passages
from tallymark.parse.statements.paths import find_path_statements
from tallymark.parse.statements.selection import find_current_field_spans, iter_command_cells, list_prose_spans
from tallymark.parse.statements.symbols import find_symbol_statements
from tallymark.parse.statements.versions import find_version_statements
from tallymark.parse.statements.wording import WordingReader

# Matches the start of a test that a file is absent: `! test -e `, `[ ! -f ` or `! ls `.
_ABSENCE_TEST_PATTERN = r"(?:! +(?:test|\[\[?) +-[defLs]|(?:test|\[\[?) +! +-[defLs]|! +(?:ls|stat)(?: +-\w+)*) +"
# Matches the start of a command that only tests that a file is there: `test -e ` or `git ls-files --error-unmatch `.
_PRESENCE_TEST_PATTERN = r"^(?:(?:test|\[\[?) +-[defLs]|ls|stat|git ls-files --error-unmatch) +"


class StatementReader:
    """Finds the statements of each kind on demand. `folder_names` are the names of the folders that exist now."""

    def __init__(self, record: Record, documents: Iterable[Document], folder_names: Container[str]) -> None:
        self._record = record
        self._folder_names = folder_names
        self._prose = [Passages(document, list_prose_spans(record, document)) for document in documents]
        field_spans = find_current_field_spans(record)
        self._fields = [Passages(record.documents[path], sorted(spans)) for path, spans in field_spans.items()]
        self._passages_by_path = {passages.document.path: passages for passages in (*self._fields, *self._prose)}
        self._wording_readers: dict[str, WordingReader] = {}
        self._is_created: dict[tuple[str, str], bool] = {}  # By document and path.

    @cached_property
    def _paths_by_document(self) -> dict[str, list[PathStatement]]:
        paths: dict[str, list[PathStatement]] = defaultdict(list)
        for passages in (*self._prose, *self._fields):
            paths[passages.document.path] += find_path_statements(passages, self._folder_names)
        for statements in paths.values():
            statements.sort(key=lambda statement: statement.quote.span)
        return paths

    def read_paths(self) -> list[PathStatement]:
        """Return the paths in the documents, in the fields of entries and in the commands of rows."""
        paths = [statement for statements in self._paths_by_document.values() for statement in statements]
        return [*paths, *self._read_paths_in_rows()]

    def _read_paths_in_rows(self) -> Iterator[PathStatement]:
        for row, path, cell in iter_command_cells(self._record):
            for statement in find_path_statements(Passages(self._record.documents[path], [cell]), self._folder_names):
                if not _may_be_absent(row, statement.path):
                    yield statement

    def read_symbols(self) -> Iterator[SymbolStatement]:
        """Yield the symbols in the documents and in the fields of entries."""
        for passages in (*self._prose, *self._fields):
            path_starts = {statement.quote.span.start for statement in self._paths_by_document[passages.document.path]}
            yield from find_symbol_statements(passages, path_starts)

    def read_commands(self) -> Iterator[CommandStatement]:
        """Yield the commands in the documents and in the fields of entries."""
        for passages in (*self._prose, *self._fields):
            yield from find_command_statements(passages)

    def read_versions(self) -> Iterator[VersionStatement]:
        """Yield the versions in the documents. One in an entry's evidence says what was measured, and is left out."""
        for passages in self._prose:
            yield from find_version_statements(passages)

    def read_counts(self) -> Iterator[CountStatement]:
        """Yield the counts in the documents. One in an entry's evidence says what was measured, and is left out."""
        for passages in self._prose:
            yield from find_count_statements(passages, self._paths_by_document[passages.document.path])

    def is_present(self, statement: Statement) -> bool:
        """Tell whether a statement is worded as true today, and no marker already checks it."""
        document = statement.quote.document
        bound_spans = self._record.template_value_spans.get(document.path, ())
        if find_span_at(bound_spans, statement.quote.span.end - 1):
            return False
        if not self._get_wording_reader(document).is_present(statement):
            return False
        return not isinstance(statement, PathStatement) or not self._is_created_by_reader(document, statement.path)

    def _is_created_by_reader(self, document: Document, path: str) -> bool:
        """Tell whether any mention of a path in a document says that it is to be created."""
        key = (document.path, path)
        if key not in self._is_created:
            reader = self._get_wording_reader(document)
            self._is_created[key] = any(map(reader.is_created_by_reader, self._path_mentions[key]))
        return self._is_created[key]

    @cached_property
    def _path_mentions(self) -> dict[tuple[str, str], list[PathStatement]]:
        mentions = defaultdict(list)
        for document_path, statements in self._paths_by_document.items():
            for statement in statements:
                mentions[document_path, statement.path].append(statement)
        return mentions

    def _get_wording_reader(self, document: Document) -> WordingReader:
        if document.path not in self._wording_readers:
            passages = self._passages_by_path.get(document.path) or Passages(document, [])
            self._wording_readers[document.path] = WordingReader(passages)
        return self._wording_readers[document.path]


def _may_be_absent(row: Claim | Invariant, path: str) -> bool:
    """Tell whether a row needs a file that it names, and so is skipped without it, or tests that the file is gone."""
    if any(need.kind == "file" and need.name == path for need in row.prerequisites):
        return True
    test_pattern = _ABSENCE_TEST_PATTERN
    if isinstance(row, Invariant) and row.expected_exit_code != 0:
        test_pattern = f"(?:{test_pattern}|{_PRESENCE_TEST_PATTERN})"
    return any(re.search(f"{test_pattern}[\"']?{re.escape(path)}", command.text) for command in row.commands)
