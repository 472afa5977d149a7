"""Entries that are rows of a table: `| D012 | Title |`, `| 2026-03-01 | Title |`."""

import re
from collections import defaultdict
from collections.abc import Iterator

from tallymark.model.document import Cell, Document, Heading, Span, TableRow
from tallymark.model.ids import parse_id
from tallymark.parse.forms.labels import (
    DetectedEntry,
    EntryLabel,
    make_dated_id,
    parse_entry_label,
    parse_misspelled_label,
)
from tallymark.parse.inlines import render_one_line
from tallymark.parse.tables import ID_COLUMN_ALIASES, ClassifiedTable, classify_tables
from tallymark.syntax.labels import RELATION_VERB
from tallymark.util.regexes import lazy_regex

TITLE_COLUMNS = ("title", "topic", "summary", "decision", "entry", "name", "error", "finding", "description")
_ASIDE = lazy_regex(rf" *(?:[*_]*\(|\*\*)(?:[Pp]art\w+ )?{RELATION_VERB.pattern}.*")


def find_row_entries(document: Document) -> Iterator[list[DetectedEntry]]:
    """One list for each kind of label. A table that repeats earlier ids, under other columns, is an index."""
    groups: defaultdict[str, list[DetectedEntry]] = defaultdict(list)
    columns: dict[object, tuple[str, ...]] = {}
    for known in classify_tables(document):
        found = [] if known.kinds else [one for row in known.table.rows if (one := _opening(known, row))]
        own = sum(columns.setdefault(parse_id(one.label.id), known.columns) == known.columns for one in found)
        if len(found) * 2 > len(known.table.rows) and own * 2 > len(found):
            for one in found:
                groups[one.label.kind].append(one)
    yield from groups.values()


def _opening(known: ClassifiedTable, row: TableRow) -> DetectedEntry | None:
    cells = known.get_cells_by_column(row)
    if not row.cells:
        return None
    first = cells.get("id") or row.cells[0]
    text = render_one_line(first.raw).strip("~")
    label = parse_entry_label(text) or (parse_misspelled_label(text) if re.match("[A-Za-z]+[-–]?0", text) else None)
    if (
        not label
        or label.title
        or (label.kind == "number" and not ("id" in cells or known.columns[0] in ID_COLUMN_ALIASES))
    ):
        return None
    cell = _title_cell(known, row, first)
    title = render_one_line(_ASIDE.sub("", cell.raw.replace("\\|", "|")))
    id = make_dated_id(label.id, title) if label.kind == "date" else label.id
    heading = Heading(*first.span, 0, f"{label.id_spelling} {title}", "", False, None)
    source = known.document.source
    span = Span(source.find_line_start(row.span.start), source.find_line_end(row.span.start) + 1)
    return DetectedEntry(
        EntryLabel(label.kind, id, label.id_spelling, "", title), "row", heading, span, row.span.end, row.span.end
    )


def _title_cell(known: ClassifiedTable, row: TableRow, first: Cell) -> Cell:
    cells = {column: cell for column, cell in known.get_cells_by_column(row).items() if cell is not first}
    worded = (cell for cell in cells.values() if " " in cell.raw and not parse_entry_label(cell.raw))
    return next((cells[name] for name in TITLE_COLUMNS if name in cells), None) or next(worded, row.cells[-1])
