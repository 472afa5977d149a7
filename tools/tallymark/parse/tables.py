"""The tables of the record files, which are known by their column names."""

import re
from collections.abc import Iterable, Iterator, Mapping
from typing import NamedTuple

from tallymark.model.document import Cell, Document, Heading, Table, TableRow, find_span_at
from tallymark.model.findings import Finding, FindingStatus
from tallymark.model.ids import ID_PATTERN, parse_id
from tallymark.model.record import FormatProblem
from tallymark.parse.blocks import UNESCAPED_PIPE
from tallymark.parse.inlines import render_one_line
from tallymark.syntax.verdicts import VERDICT_FIELDS
from tallymark.util.regexes import lazy_regex
from tallymark.util.text import find_closest_match, format_count, format_list, normalize_name
from tallymark.util.text_search import match_lines_containing


class TableKind(NamedTuple):
    name: str
    required_columns: tuple[str, ...]
    optional_columns: tuple[str, ...]
    rules: tuple[str, ...]


DERIVED_TABLE = TableKind(
    "DERIVED", ("id", "value", "command"), ("needs", "at", "cross check", "witness"), ("claim", "marker")
)
INVARIANTS_TABLE = TableKind("INVARIANTS", ("id", "command", "expect"), ("needs", "witness"), ("invariant",))
ASSERTED_TABLE = TableKind("ASSERTED", ("id", "claim", "date", "source"), VERDICT_FIELDS, ("evidence",))
PINS_TABLE = TableKind(
    "PINS", ("id", "source", "version", "where"), ("match", "commit", "sha256", "read"), ("pin", "marker")
)
CITATIONS_TABLE = TableKind("Citations", ("hash", "repository"), ("cited in", "subject"), ("citation",))
SEALED_TABLE = TableKind("SEALED", ("id", "section", "sha256"), ("until",), ("seal",))
TABLE_KINDS = (DERIVED_TABLE, INVARIANTS_TABLE, ASSERTED_TABLE, PINS_TABLE, CITATIONS_TABLE, SEALED_TABLE)

# What else the first column of a log or an index may be called.
ID_COLUMN_ALIASES = ("#", "no", "no.", "nr", "nr.", "number", "adr", "entry", "decision")

_INDEX = lazy_regex(r"(?i)[\W\d]*(?:(?:\w+ )?index|index (?:of|by) [\w ]+)(?: ?[(:–—].*)?")
_SPELLINGS = {
    name.replace(" ", ""): name for kind in TABLE_KINDS for name in (*kind.optional_columns, "sha256", "refuted if")
}
_ROW_LIKE = lazy_regex(rf"\n[ \t>]*+((?:\||(?:ID|{ID_PATTERN}) *\|)[^\n]*+|[^\n|]*+\|[^\n]*+(?=\n *+:?-[-:| ]*+\n))")


class ClassifiedTable(NamedTuple):
    """A table with its folded column names, and the kinds whose required columns it has."""

    document: Document
    table: Table
    columns: tuple[str, ...]
    kinds: tuple[TableKind, ...]

    def get_cells_by_column(self, row: TableRow) -> Mapping[str, Cell]:
        return dict(zip(self.columns, row.cells, strict=False))

    def is_ragged(self, row: TableRow) -> bool:
        """GitHub drops a cell too many, which is harmless where it is a comment."""
        extra = (cell for cell in row.cells[len(self.columns) :] if not re.fullmatch("<!--[^>]*-->", cell.raw))
        return len(row.cells) < len(self.columns) or any(extra)

    def make_problem(
        self, offset: int, message: str, hint: str, id: str | None = None, status: FindingStatus = "fail"
    ) -> FormatProblem:
        finding = Finding(
            rule="format", status=status, message=message, place=self.document.source.to_place(offset), id=id, hint=hint
        )
        return FormatProblem(finding, tuple(rule for kind in self.kinds or TABLE_KINDS for rule in kind.rules))


def normalize_column_name(markdown: str) -> str:
    name = normalize_name(render_one_line(markdown))
    return _SPELLINGS.get(name.replace(" ", ""), name)


def _kinds(columns: tuple[str, ...]) -> tuple[TableKind, ...]:
    return tuple(kind for kind in TABLE_KINDS if set(kind.required_columns) <= set(columns))


def classify_tables(document: Document) -> Iterator[ClassifiedTable]:
    for table in document.tables:
        columns = tuple(normalize_column_name(cell.raw) for cell in table.head.cells)
        if "id" not in columns and columns[0] in ID_COLUMN_ALIASES and is_index_table(document, table):
            columns = ("id", *columns[1:])
        yield ClassifiedTable(document, table, columns, _kinds(columns))


def is_index_table(document: Document, table: Table) -> bool:
    """`## Index` and `## Status index`, but not `## Why the index was slow`."""
    return any(_INDEX.fullmatch(heading.text) for heading in _enclosing(document, table.span.start))


def _upper(columns: Iterable[str]) -> str:
    return format_list(column.upper().replace("CROSS CHECK", "CROSS-CHECK") for column in columns)


def find_column_problems(known: ClassifiedTable) -> Iterator[FormatProblem]:
    """Columns whose absence or spelling would keep rows from being checked."""
    start = known.table.span.start
    if not known.kinds:
        yield from _missing_columns(known)
        return
    read = {column for kind in known.kinds for column in kind.required_columns + kind.optional_columns}
    if twice := sorted(column for column in read if known.columns.count(column) > 1):
        yield known.make_problem(start, f"this table has the column {_upper(twice)} twice", "rename or remove one")
    for column, cell in zip(known.columns, known.table.head.cells, strict=True):
        meant = column not in read and find_closest_match(column, read - set(known.columns), min_similarity=0.85)
        if meant:
            message = f"the column {render_one_line(cell.raw)} is not read; did you mean {_upper([meant])}?"
            yield known.make_problem(cell.start, message, "rename it if you did", status="note")


def _missing_columns(known: ClassifiedTable) -> Iterator[FormatProblem]:
    above = list(_enclosing(known.document, known.table.span.start))
    for kind in TABLE_KINDS:
        missing = [column for column in kind.required_columns if column not in known.columns]
        present = len(kind.required_columns) - len(missing)
        heading = next((heading for heading in above if _names(heading, kind)), None)
        if heading:
            # `## Pins` may be about a connector, and a subsection may hold a table of another sort.
            meant = present >= 2 or (heading is above[0] and kind.name.upper() in heading.text)
        else:
            meant = present >= 2 and all(
                find_closest_match(column, known.columns, min_similarity=0.8) for column in missing
            )
        if meant:
            message = f"this {kind.name} table has no column {_upper(missing)}, so none of its rows is checked"
            hint = f"it needs the columns {_upper(kind.required_columns)}"
            sure = heading and (kind in (DERIVED_TABLE, INVARIANTS_TABLE, PINS_TABLE, SEALED_TABLE) or present >= 3)
            yield known.make_problem(known.table.span.start, message, hint, status="fail" if sure else "note")
            return


def _names(heading: Heading, kind: TableKind) -> bool:
    """`## Derived`, or with the word first and in capitals, `## 2. DERIVED (regenerated)`."""
    return heading.text.upper() == kind.name.upper() or re.findall("[A-Za-z]+", heading.text)[:1] == [kind.name.upper()]


def _enclosing(document: Document, offset: int) -> Iterator[Heading]:
    """The headings that the offset stands under, nearest first."""
    heading = document.find_heading_before(offset)
    while heading:
        yield heading
        heading = document.headings[heading.parent_index] if heading.parent_index is not None else None


def make_ragged_row_problem(known: ClassifiedTable, row: TableRow, id: str | None) -> FormatProblem:
    message = (
        f"this row has {format_count(len(row.cells), 'cell')} and its table has "
        f"{format_count(len(known.columns), 'column')}"
    )
    if len(row.cells) > len(known.columns):
        hint = r"write a | inside a cell as \|, also between backticks"
    else:
        hint = "give it a cell for each column" if len(row.cells) > 1 else "leave a blank line after the table"
    if not known.kinds:
        return known.make_problem(row.span.start, message, hint, id, "note")
    return known.make_problem(row.span.start, f"{message}, so it is not checked", hint, id)


def find_stray_rows(document: Document, tables: list[ClassifiedTable], series: set[str]) -> Iterator[FormatProblem]:
    """Lines that were meant as rows to check, and that Markdown takes for text. `series` are those of such rows."""
    spans, ahead = [known.table.span for known in tables], iter(tables)
    previous, upcoming, reported_to = None, next(ahead, None), -1
    for match in match_lines_containing("|", _ROW_LIKE, "\n" + document.source.text):
        at = match.start(1) - 1
        while upcoming and upcoming.table.span.start <= at:
            previous, upcoming = upcoming, next(ahead, None)
        if find_span_at(spans, at) or document.is_hidden(at) or find_span_at(document.code_spans, at):
            continue
        if match.start() != reported_to:  # One finding stands for a run of such lines.
            cells = tuple(render_one_line(cell) for cell in UNESCAPED_PIPE.split(match[1].strip().strip("|")))
            if not (problem := _stray(document, at, cells, previous, series)):
                continue
            yield problem
        reported_to = match.end()


def _stray(
    document: Document, at: int, cells: tuple[str, ...], previous: ClassifiedTable | None, series: set[str]
) -> FormatProblem | None:
    heading, is_text = document.find_heading_before(at), find_span_at(document.blocks, at) is not None
    id = next((cell for cell in cells if parse_id(cell).is_numbered), None)
    follows_table = previous and previous.kinds and heading == document.find_heading_before(previous.table.span.start)
    if is_text and _kinds(tuple(normalize_column_name(cell) for cell in cells)):
        message = "Markdown takes these lines for text, not for a table, so none of their rows is checked"
        hint = f"put a line of {len(cells)} `---` cells under the column names, and a blank line above them"
    elif (follows_table and previous and len(cells) == len(previous.columns)) or (
        (is_text or follows_table) and id and parse_id(id).series in series
    ):
        message = "this row stands outside its table, so it is not checked"
        hint = "move it into the table, with no blank line, comment or indent before it"
    elif any(
        other.text in (DERIVED_TABLE.name, INVARIANTS_TABLE.name, PINS_TABLE.name, SEALED_TABLE.name)
        for other in _enclosing(document, at)
    ):
        message = "Markdown does not take these lines for a table, so nothing in them is checked"
        hint = "start the table, with no indent, by a line of column names and a line with as many `---` cells"
    else:
        return None
    return FormatProblem(
        Finding(rule="format", status="fail", message=message, place=document.source.to_place(at), id=id, hint=hint)
    )
