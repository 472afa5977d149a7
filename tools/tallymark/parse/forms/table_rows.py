"""Entries that are rows of a table: `| D012 | Title |`, `| 2026-03-01 | Title |`."""

import re
from collections import defaultdict
from collections.abc import Iterator

from tallymark.model.document import Cell, Document, Heading, Span, TableRow
from tallymark.model.ids import key_of
from tallymark.parse.forms.labels import Label, Opening, dated_id, label_of, respelled
from tallymark.parse.inlines import plain
from tallymark.parse.tables import ID_COLUMNS, Known, known_tables
from tallymark.syntax.labels import VERB
from tallymark.util.regexes import regex

TITLES = ("title", "topic", "summary", "decision", "entry", "name", "error", "finding", "description")
_ASIDE = regex(rf" *(?:[*_]*\(|\*\*)(?:[Pp]art\w+ )?{VERB.pattern}.*")


def table_rows(document: Document) -> Iterator[list[Opening]]:
    """One list for each kind of label. A table that repeats earlier ids, under other columns, is an index."""
    groups: defaultdict[str, list[Opening]] = defaultdict(list)
    columns: dict[object, tuple[str, ...]] = {}
    for known in known_tables(document):
        found = [] if known.kinds else [one for row in known.table.rows if (one := _opening(known, row))]
        own = sum(columns.setdefault(key_of(one.label.id), known.columns) == known.columns for one in found)
        if len(found) * 2 > len(known.table.rows) and own * 2 > len(found):
            for one in found:
                groups[one.label.kind].append(one)
    yield from groups.values()


def _opening(known: Known, row: TableRow) -> Opening | None:
    cells = known.cells(row)
    if not row.cells:
        return None
    first = cells.get("id") or row.cells[0]
    text = plain(first.raw).strip("~")
    label = label_of(text) or (respelled(text) if re.match("[A-Za-z]+[-–]?0", text) else None)
    if not label or label.title or (label.kind == "number" and not ("id" in cells or known.columns[0] in ID_COLUMNS)):
        return None
    cell = _title_cell(known, row, first)
    title = plain(_ASIDE.sub("", cell.raw.replace("\\|", "|")))
    id = dated_id(label.id, title) if label.kind == "date" else label.id
    heading = Heading(*first.span, 0, f"{label.spelled} {title}", "", False, None)
    source = known.document.source
    span = Span(source.line_start(row.span.start), source.line_end(row.span.start) + 1)
    return Opening(Label(label.kind, id, label.spelled, "", title), "row", heading, span, row.span.end, row.span.end)


def _title_cell(known: Known, row: TableRow, first: Cell) -> Cell:
    cells = {column: cell for column, cell in known.cells(row).items() if cell is not first}
    worded = (cell for cell in cells.values() if " " in cell.raw and not label_of(cell.raw))
    return next((cells[name] for name in TITLES if name in cells), None) or next(worded, row.cells[-1])
