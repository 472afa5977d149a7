"""Find the statements of one document, and read their wording."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cached_property

from tallymark.model.document import Document, Span, find_span_at
from tallymark.model.record import Record
from tallymark.model.rows import Claim, Invariant
from tallymark.model.statements import PathStatement, Statement, StatementKind
from tallymark.parse.statements.commands import find_command_statements
from tallymark.parse.statements.counts import find_count_statements
from tallymark.parse.statements.passages import Passages
from tallymark.parse.statements.paths import find_path_statements
from tallymark.parse.statements.selection import iter_command_cells
from tallymark.parse.statements.symbols import find_symbol_statements
from tallymark.parse.statements.versions import find_version_statements
from tallymark.parse.statements.wording import StatementWording
from tallymark.util.globs import join_to_folder
from tallymark.util.regexes import lazy_regex

# Matches the start of a test that a file is absent: `! test -e `, `[ ! -f ` or `! ls `.
_ABSENCE_TEST_PATTERN = r"(?:! +(?:test|\[\[?) +-[defLs]|(?:test|\[\[?) +! +-[defLs]|! +(?:ls|stat)(?: +-\w+)*) +"
# Matches the start of a command that only tests that a file is there: `test -e ` or `git ls-files --error-unmatch `.
_PRESENCE_TEST_PATTERN = r"^(?:(?:test|\[\[?) +-[defLs]|ls|stat|git ls-files --error-unmatch) +"
# Matches a command that only counts files or folders: `tallymark count files 'a/*'` or `git ls-files a | wc -l`.
_FILE_COUNT = lazy_regex(r"[^|]* count (?:files|folders) [^|]*|(?:git ls-files|find|ls) [^|]*\| *wc -l[^;&]*")


class StatementFinder:
    """Searches the prose of a document, and those fields of its entries that describe the present."""

    def __init__(
        self, record: Record, document: Document, prose_spans: Sequence[Span], field_spans: Sequence[Span]
    ) -> None:
        self._record = record
        self._document = document
        self._prose = Passages(document, prose_spans)
        self._prose_and_fields = Passages(document, sorted([*prose_spans, *field_spans]))
        self._wording = StatementWording(self._prose_and_fields)
        self._is_created: dict[str, bool] = {}  # By path.

    def find_statements(self, kind: StatementKind) -> list[Statement]:
        """Return the statements of one kind. A version or a count in an entry says what was measured, and is none."""
        match kind:
            case "path":
                return [*self._paths, *self._find_paths_in_rows()]
            case "symbol":
                path_starts = {statement.quote.span.start for statement in self._paths}
                return list(find_symbol_statements(self._prose_and_fields, path_starts))
            case "command":
                return list(find_command_statements(self._prose_and_fields))
            case "version":
                return list(find_version_statements(self._prose))
            case "count":
                return list(find_count_statements(self._prose, self._paths))

    def is_worded_as_present(self, statement: Statement) -> bool:
        """Tell whether a statement is worded as true today, and no marker already checks it."""
        bound_spans = self._record.template_value_spans.get(self._document.path, ())
        if find_span_at(bound_spans, statement.quote.span.end - 1) or not self._wording.is_worded_as_present(statement):
            return False
        if not isinstance(statement, PathStatement):
            return True
        if statement.path not in self._is_created:  # One mention that tells the reader to create it covers them all.
            mentions = self._mentions_by_path[statement.path]
            self._is_created[statement.path] = any(map(self._wording.is_created_by_reader, mentions))
        return not self._is_created[statement.path]

    @cached_property
    def _paths(self) -> list[PathStatement]:
        return sorted(find_path_statements(self._prose_and_fields), key=lambda statement: statement.quote.span)

    @cached_property
    def _mentions_by_path(self) -> dict[str, list[PathStatement]]:
        mentions = defaultdict(list)
        for statement in self._paths:
            mentions[statement.path].append(statement)
        return mentions

    def _find_paths_in_rows(self) -> Iterator[PathStatement]:
        for row, cell in iter_command_cells(self._record, self._document.path):
            for statement in find_path_statements(Passages(self._document, [cell])):
                if not _may_be_absent(row, statement.path):
                    yield statement


def _may_be_absent(row: Claim | Invariant, path: str) -> bool:
    """Tell whether a row needs a file that it names, and so is skipped without it, or tests that the file is gone."""
    if any(
        need.kind == "file" and need.name in (path, join_to_folder(row.key.folder, path)) for need in row.prerequisites
    ):
        return True
    if isinstance(row, Claim) and row.value == "0" and _FILE_COUNT.fullmatch(row.command.text):
        return True
    patterns = [_ABSENCE_TEST_PATTERN]
    if isinstance(row, Invariant) and row.expected_exit_code != 0:
        patterns.append(_PRESENCE_TEST_PATTERN)
    tests = (test for pattern in patterns for command in row.commands for test in re.finditer(pattern, command.text))
    return any(test.string[test.end() :].lstrip("\"'").startswith(path) for test in tests)
