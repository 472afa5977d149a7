"""The tables of the record files, which are known by their column names."""

import re
from collections.abc import Iterable, Iterator, Mapping
from typing import NamedTuple

from tallymark.model.document import Cell, Document, Heading, Table, TableRow, span_at
from tallymark.model.findings import Finding, Status
from tallymark.model.ids import ID, key_of
from tallymark.model.record import Problem
from tallymark.parse.blocks import PIPE
from tallymark.parse.inlines import plain
from tallymark.syntax.verdicts import SAYS
from tallymark.util.regexes import regex
from tallymark.util.text import counted, folded, listed, nearest
from tallymark.util.text_search import on_lines_with


class Kind(NamedTuple):
    name: str
    required: tuple[str, ...]
    optional: tuple[str, ...]
    rules: tuple[str, ...]


DERIVED = Kind("DERIVED", ("id", "value", "command"), ("needs", "at", "cross check", "witness"), ("claim", "marker"))
INVARIANTS = Kind("INVARIANTS", ("id", "command", "expect"), ("needs", "witness"), ("invariant",))
ASSERTED = Kind("ASSERTED", ("id", "claim", "date", "source"), SAYS, ("evidence",))
PINS = Kind("PINS", ("id", "source", "version", "where"), ("match", "commit", "sha256", "read"), ("pin", "marker"))
CITATIONS = Kind("Citations", ("hash", "repository"), ("cited in", "subject"), ("citation",))
SEALED = Kind("SEALED", ("id", "section", "sha256"), ("until",), ("seal",))
KINDS = (DERIVED, INVARIANTS, ASSERTED, PINS, CITATIONS, SEALED)

# What else the first column of a log or an index may be called.
ID_COLUMNS = ("#", "no", "no.", "nr", "nr.", "number", "adr", "entry", "decision")

_INDEX = regex(r"(?i)[\W\d]*(?:(?:\w+ )?index|index (?:of|by) [\w ]+)(?: ?[(:–—].*)?")
_SPELLINGS = {name.replace(" ", ""): name for kind in KINDS for name in (*kind.optional, "sha256", "refuted if")}
_ROW_LIKE = regex(rf"\n[ \t>]*+((?:\||(?:ID|{ID}) *\|)[^\n]*+|[^\n|]*+\|[^\n]*+(?=\n *+:?-[-:| ]*+\n))")


class Known(NamedTuple):
    """A table with its folded column names, and the kinds whose required columns it has."""

    document: Document
    table: Table
    columns: tuple[str, ...]
    kinds: tuple[Kind, ...]

    def cells(self, row: TableRow) -> Mapping[str, Cell]:
        return dict(zip(self.columns, row.cells, strict=False))

    def is_ragged(self, row: TableRow) -> bool:
        """GitHub drops a cell too many, which is harmless where it is a comment."""
        extra = (cell for cell in row.cells[len(self.columns) :] if not re.fullmatch("<!--[^>]*-->", cell.raw))
        return len(row.cells) < len(self.columns) or any(extra)

    def problem(self, offset: int, message: str, hint: str, id: str | None = None, status: Status = "fail") -> Problem:
        finding = Finding("format", status, message, self.document.source.place(offset), id, hint)
        return Problem(finding, tuple(rule for kind in self.kinds or KINDS for rule in kind.rules))


def column_name(markdown: str) -> str:
    name = folded(plain(markdown))
    return _SPELLINGS.get(name.replace(" ", ""), name)


def _kinds(columns: tuple[str, ...]) -> tuple[Kind, ...]:
    return tuple(kind for kind in KINDS if set(kind.required) <= set(columns))


def known_tables(document: Document) -> Iterator[Known]:
    for table in document.tables:
        columns = tuple(column_name(cell.raw) for cell in table.head.cells)
        if "id" not in columns and columns[0] in ID_COLUMNS and is_index(document, table):
            columns = ("id", *columns[1:])
        yield Known(document, table, columns, _kinds(columns))


def is_index(document: Document, table: Table) -> bool:
    """`## Index` and `## Status index`, but not `## Why the index was slow`."""
    return any(_INDEX.fullmatch(heading.text) for heading in _enclosing(document, table.span.start))


def _upper(columns: Iterable[str]) -> str:
    return listed(column.upper().replace("CROSS CHECK", "CROSS-CHECK") for column in columns)


def head_problems(known: Known) -> Iterator[Problem]:
    """Columns whose absence or spelling would keep rows from being checked."""
    start = known.table.span.start
    if not known.kinds:
        yield from _missing_columns(known)
        return
    read = {column for kind in known.kinds for column in kind.required + kind.optional}
    if twice := sorted(column for column in read if known.columns.count(column) > 1):
        yield known.problem(start, f"this table has the column {_upper(twice)} twice", "rename or remove one")
    for column, cell in zip(known.columns, known.table.head.cells, strict=True):
        meant = column not in read and nearest(column, read - set(known.columns), closeness=0.85)
        if meant:
            message = f"the column {plain(cell.raw)} is not read; did you mean {_upper([meant])}?"
            yield known.problem(cell.start, message, "rename it if you did", status="note")


def _missing_columns(known: Known) -> Iterator[Problem]:
    above = list(_enclosing(known.document, known.table.span.start))
    for kind in KINDS:
        missing = [column for column in kind.required if column not in known.columns]
        present = len(kind.required) - len(missing)
        heading = next((heading for heading in above if _names(heading, kind)), None)
        if heading:
            # `## Pins` may be about a connector, and a subsection may hold a table of another sort.
            meant = present >= 2 or (heading is above[0] and kind.name.upper() in heading.text)
        else:
            meant = present >= 2 and all(nearest(column, known.columns, closeness=0.8) for column in missing)
        if meant:
            message = f"this {kind.name} table has no column {_upper(missing)}, so none of its rows is checked"
            hint = f"it needs the columns {_upper(kind.required)}"
            sure = heading and (kind in (DERIVED, INVARIANTS, PINS, SEALED) or present >= 3)
            yield known.problem(known.table.span.start, message, hint, status="fail" if sure else "note")
            return


def _names(heading: Heading, kind: Kind) -> bool:
    """`## Derived`, or with the word first and in capitals, `## 2. DERIVED (regenerated)`."""
    return heading.text.upper() == kind.name.upper() or re.findall("[A-Za-z]+", heading.text)[:1] == [kind.name.upper()]


def _enclosing(document: Document, offset: int) -> Iterator[Heading]:
    """The headings that the offset stands under, nearest first."""
    heading = document.heading_before(offset)
    while heading:
        yield heading
        heading = document.headings[heading.parent] if heading.parent is not None else None


def ragged_row(known: Known, row: TableRow, id: str | None) -> Problem:
    message = (
        f"this row has {counted(len(row.cells), 'cell')} and its table has {counted(len(known.columns), 'column')}"
    )
    if len(row.cells) > len(known.columns):
        hint = r"write a | inside a cell as \|, also between backticks"
    else:
        hint = "give it a cell for each column" if len(row.cells) > 1 else "leave a blank line after the table"
    if not known.kinds:
        return known.problem(row.span.start, message, hint, id, "note")
    return known.problem(row.span.start, f"{message}, so it is not checked", hint, id)


def stray_rows(document: Document, tables: list[Known], series: set[str]) -> Iterator[Problem]:
    """Lines that were meant as rows to check, and that Markdown takes for text. `series` are those of such rows."""
    spans, ahead = [known.table.span for known in tables], iter(tables)
    previous, upcoming, reported_to = None, next(ahead, None), -1
    for match in on_lines_with("|", _ROW_LIKE, "\n" + document.source.text):
        at = match.start(1) - 1
        while upcoming and upcoming.table.span.start <= at:
            previous, upcoming = upcoming, next(ahead, None)
        if span_at(spans, at) or document.is_hidden(at) or span_at(document.code, at):
            continue
        if match.start() != reported_to:  # One finding stands for a run of such lines.
            cells = tuple(plain(cell) for cell in PIPE.split(match[1].strip().strip("|")))
            if not (problem := _stray(document, at, cells, previous, series)):
                continue
            yield problem
        reported_to = match.end()


def _stray(
    document: Document, at: int, cells: tuple[str, ...], previous: Known | None, series: set[str]
) -> Problem | None:
    heading, is_text = document.heading_before(at), span_at(document.blocks, at) is not None
    id = next((cell for cell in cells if key_of(cell).numbered), None)
    follows_table = previous and previous.kinds and heading == document.heading_before(previous.table.span.start)
    if is_text and _kinds(tuple(column_name(cell) for cell in cells)):
        message = "Markdown takes these lines for text, not for a table, so none of their rows is checked"
        hint = f"put a line of {len(cells)} `---` cells under the column names, and a blank line above them"
    elif (follows_table and previous and len(cells) == len(previous.columns)) or (
        (is_text or follows_table) and id and key_of(id).series in series
    ):
        message = "this row stands outside its table, so it is not checked"
        hint = "move it into the table, with no blank line, comment or indent before it"
    elif any(
        other.text in (DERIVED.name, INVARIANTS.name, PINS.name, SEALED.name) for other in _enclosing(document, at)
    ):
        message = "Markdown does not take these lines for a table, so nothing in them is checked"
        hint = "start the table, with no indent, by a line of column names and a line with as many `---` cells"
    else:
        return None
    return Problem(Finding("format", "fail", message, document.source.place(at), id, hint))
