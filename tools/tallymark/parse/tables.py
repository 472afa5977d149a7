"""Recognize the tables of record files by their column names, and find mistakes in their columns and rows."""

from collections.abc import Iterable, Iterator, Mapping
from typing import NamedTuple

from tallymark.model.document import Cell, Document, Heading, Table, TableRow
from tallymark.model.findings import Finding, FindingStatus
from tallymark.model.record import FormatProblem
from tallymark.parse.inlines import render_one_line
from tallymark.syntax.verdicts import VERDICT_FIELDS
from tallymark.util.regexes import lazy_regex
from tallymark.util.text import find_closest_match, format_count, format_list, normalize_name


class TableKind(NamedTuple):
    """A kind of table that is checked. A table is of this kind if it has all the required columns."""

    name: str
    required_columns: tuple[str, ...]
    optional_columns: tuple[str, ...]
    rules: tuple[str, ...]  # The rules that are blocked if such a table cannot be read.


DERIVED_TABLE = TableKind(
    name="DERIVED",
    required_columns=("id", "value", "command"),
    optional_columns=("needs", "at", "cross check", "witness"),
    rules=("claim", "marker"),
)
INVARIANTS_TABLE = TableKind(
    name="INVARIANTS",
    required_columns=("id", "command", "expect"),
    optional_columns=("needs", "witness"),
    rules=("invariant",),
)
ASSERTED_TABLE = TableKind(
    name="ASSERTED",
    required_columns=("id", "claim", "date", "source"),
    optional_columns=VERDICT_FIELDS,
    rules=("evidence",),
)
PINS_TABLE = TableKind(
    name="PINS",
    required_columns=("id", "source", "version", "where"),
    optional_columns=("match", "commit", "sha256", "read"),
    rules=("pin", "marker"),
)
CITATIONS_TABLE = TableKind(
    name="Citations",
    required_columns=("hash", "repository"),
    optional_columns=("cited in", "subject"),
    rules=("citation",),
)
SEALED_TABLE = TableKind(
    name="SEALED",
    required_columns=("id", "section", "sha256"),
    optional_columns=("until",),
    rules=("seal",),
)
TABLE_KINDS = (DERIVED_TABLE, INVARIANTS_TABLE, ASSERTED_TABLE, PINS_TABLE, CITATIONS_TABLE, SEALED_TABLE)
# A heading with the name of one of these is taken to promise such a table. `## Citations` may hold anything.
STRICT_TABLE_KINDS = (DERIVED_TABLE, INVARIANTS_TABLE, PINS_TABLE, SEALED_TABLE)

# Other names for the id column, when it is the first column of a log or an index.
ID_COLUMN_ALIASES = ("#", "no", "no.", "nr", "nr.", "number", "adr", "entry", "decision")

# With this, `crosscheck` is read as `cross check`, and `sha 256` as `sha256`.
_COLUMN_BY_SPACELESS_NAME = {
    name.replace(" ", ""): name for kind in TABLE_KINDS for name in (*kind.optional_columns, "sha256", "refuted if")
}
# Matches `Index`, `2. Status index` or `Index of decisions (by date)`, but not `Why the index was slow`.
_INDEX_HEADING = lazy_regex(r"(?i)[\W\d]*(?:(?:\w+ )?index|index (?:of|by) [\w ]+)(?: ?[(:–—].*)?")
# Matches `<!-- a remark -->`.
_HTML_COMMENT = lazy_regex("<!--[^>]*-->")
# Matches a code span with several words, such as "`wc -l`".
_COMMAND_CELL = lazy_regex("`[^` ]+ [^`]+`")
_WORD = lazy_regex("[A-Za-z]+")


class ClassifiedTable(NamedTuple):
    """A table with its normalized column names, and the kinds whose required columns it has, which may be none."""

    document: Document
    table: Table
    columns: tuple[str, ...]
    kinds: tuple[TableKind, ...]

    def get_cells_by_column(self, row: TableRow) -> Mapping[str, Cell]:
        """Return a row's cells by column name. A short row lacks the last columns, and extra cells are dropped."""
        return dict(zip(self.columns, row.cells, strict=False))

    def is_ragged(self, row: TableRow) -> bool:
        """Tell whether a row's cells cannot be matched with the columns.

        As on GitHub, the cells that a row lacks at its end are empty, and an extra cell is dropped. That is harmless
        if the extra cell is only a comment.
        """
        if len(row.cells) < len(self.columns):
            is_plain_text = "|" not in self.document.source.text[row.span.start : row.span.end]
            return is_plain_text or self._has_shifted_command(row)
        extra_cells = row.cells[len(self.columns) :]
        return not all(_HTML_COMMENT.fullmatch(cell.raw) for cell in extra_cells)

    def _has_shifted_command(self, row: TableRow) -> bool:
        """Tell whether a short row lacks an earlier cell, so that its WITNESS would be run as its COMMAND."""
        if "command" not in self.columns[2 : len(row.cells)]:
            return False
        position = self.columns.index("command")
        value, command = (cell.raw for cell in row.cells[position - 2 : position])
        return bool(_COMMAND_CELL.fullmatch(command)) and not _WORD.search(value)

    def make_problem(
        self, offset: int, message: str, hint: str, id: str | None = None, status: FindingStatus = "fail"
    ) -> FormatProblem:
        """Return a problem that blocks the rules of this table's kinds, or those of all kinds if it has none."""
        place = self.document.source.to_place(offset)
        finding = Finding(rule="format", status=status, message=message, place=place, id=id, hint=hint)
        kinds = self.kinds or TABLE_KINDS
        return FormatProblem(finding, blocked_rules=tuple(rule for kind in kinds for rule in kind.rules))


def normalize_column_name(markdown: str) -> str:
    """Return the name by which a column is looked up: `**Cross-check**` becomes `cross check`."""
    name = normalize_name(render_one_line(markdown))
    return _COLUMN_BY_SPACELESS_NAME.get(name.replace(" ", ""), name)


def find_table_kinds(columns: tuple[str, ...]) -> tuple[TableKind, ...]:
    """Return the kinds whose required columns are all among these normalized names."""
    return tuple(kind for kind in TABLE_KINDS if set(kind.required_columns) <= set(columns))


def classify_tables(document: Document) -> Iterator[ClassifiedTable]:
    """Yield every table of a document, with its column names and kinds."""
    for table in document.tables:
        columns = tuple(normalize_column_name(cell.raw) for cell in table.head.cells)
        if "id" not in columns and columns[0] in ID_COLUMN_ALIASES and is_index_table(document, table):
            columns = ("id", *columns[1:])
        yield ClassifiedTable(document, table, columns, find_table_kinds(columns))


def get_table_text(document: Document, table: Table) -> str:
    """Return a table's Markdown source."""
    return document.source.text[table.span.start : table.span.end]


def is_index_table(document: Document, table: Table) -> bool:
    """Tell whether a table is under a heading such as `## Index` or `## Status index`, at any depth."""
    headings = find_enclosing_headings(document, table.span.start)
    return any(_INDEX_HEADING.fullmatch(heading.text) for heading in headings)


def find_enclosing_headings(document: Document, offset: int) -> Iterator[Heading]:
    """Yield the headings of the sections that contain an offset, nearest first."""
    heading = document.find_heading_before(offset)
    while heading:
        yield heading
        if heading.parent_index is None:
            return
        heading = document.headings[heading.parent_index]


def find_column_problems(table: ClassifiedTable) -> Iterator[FormatProblem]:
    """Yield a problem for each missing, repeated or misspelled column that would keep rows from being checked."""
    if not table.kinds:
        if problem := _find_missing_columns_problem(table):
            yield problem
        return
    known_columns = {column for kind in table.kinds for column in kind.required_columns + kind.optional_columns}
    if repeated := sorted(column for column in known_columns if table.columns.count(column) > 1):
        message = f"this table has the column {_format_columns(repeated)} twice"
        yield table.make_problem(table.table.span.start, message, "rename or remove one")
    unused_columns = known_columns - set(table.columns)
    for column, cell in zip(table.columns, table.table.head.cells, strict=True):
        if column in known_columns:
            continue
        if intended := find_closest_match(column, unused_columns, min_similarity=0.85):
            message = f"the column {render_one_line(cell.raw)} is not read; did you mean {_format_columns([intended])}?"
            yield table.make_problem(cell.start, message, "rename it if you did", status="note")


def _find_missing_columns_problem(table: ClassifiedTable) -> FormatProblem | None:
    """Return a problem if a table of no kind seems meant to be of one, going by its headings and columns."""
    start = table.table.span.start
    headings = list(find_enclosing_headings(table.document, start))
    for kind in TABLE_KINDS:
        missing = [column for column in kind.required_columns if column not in table.columns]
        present_count = len(kind.required_columns) - len(missing)
        heading = next((heading for heading in headings if _is_heading_for_kind(heading, kind)), None)
        if heading:
            # `## Pins` may be about a connector, and a subsection may hold a table of another sort.
            is_intended = present_count >= 2 or (heading is headings[0] and kind.name.upper() in heading.text)
        else:
            is_intended = present_count >= 2 and _has_similar_columns(table, missing)
        if is_intended:
            message = f"this {kind.name} table has no column {_format_columns(missing)}, so none of its rows is checked"
            hint = f"it needs the columns {_format_columns(kind.required_columns)}"
            is_certain = heading is not None and (kind in STRICT_TABLE_KINDS or present_count >= 3)
            return table.make_problem(start, message, hint, status="fail" if is_certain else "note")
    return None


def _has_similar_columns(table: ClassifiedTable, names: Iterable[str]) -> bool:
    """Tell whether the table has a column that looks like a misspelling of each of the names."""
    return all(find_closest_match(name, table.columns, min_similarity=0.8) for name in names)


def _is_heading_for_kind(heading: Heading, kind: TableKind) -> bool:
    """Tell whether a heading is a kind's name, as `Derived` is, or starts with it in capitals: `2. DERIVED (new)`."""
    name = kind.name.upper()
    if heading.text.upper() == name:
        return True
    first_word = _WORD.search(heading.text)
    return first_word is not None and first_word[0] == name


def _format_columns(columns: Iterable[str]) -> str:
    return format_list(column.upper().replace("CROSS CHECK", "CROSS-CHECK") for column in columns)


def make_ragged_row_problem(table: ClassifiedTable, row: TableRow, id: str | None) -> FormatProblem:
    """Return the problem for a row with the wrong number of cells. It is only a note in a table that is not checked."""
    cell_count = len(row.cells)
    column_count = len(table.columns)
    message = f"this row has {format_count(cell_count, 'cell')}"
    message += f" and its table has {format_count(column_count, 'column')}"
    if cell_count > column_count:
        hint = r"write a | inside a cell as \|, also between backticks"
    elif cell_count > 1:
        hint = "give it a cell for each column"
    else:
        hint = "leave a blank line after the table"
    if not table.kinds:
        return table.make_problem(row.span.start, message, hint, id, status="note")
    return table.make_problem(row.span.start, f"{message}, so it is not checked", hint, id)
