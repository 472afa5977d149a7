"""Find entries that are rows of a table: `| D012 | Title |`, `| 2026-03-01 | Title |`."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence

from tallymark.model.document import Cell, Document, Heading, Span, TableRow
from tallymark.model.ids import IdKey, parse_id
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
from tallymark.util.values import is_placeholder

TITLE_COLUMNS = ("title", "topic", "summary", "decision", "entry", "name", "error", "finding", "description")
# A remark after a title: ` (supersedes D011)`, ` **Partly superseded by D013**`.
_RELATION_REMARK = lazy_regex(rf" *(?:[*_]*\(|\*\*)(?:[Pp]art\w+ )?{RELATION_VERB.pattern}.*")
# The start of an id with a leading zero: `d012`, `D–012`.
_PADDED_ID_START = lazy_regex("[A-Za-z]+[-–]?0")


def find_row_entries(document: Document) -> Iterator[list[DetectedEntry]]:
    """Yield the document's row entries, in one list for each kind of label.

    A table that repeats earlier ids under different columns is an index, and is skipped.
    """
    entries_by_kind: defaultdict[str, list[DetectedEntry]] = defaultdict(list)
    first_columns: dict[IdKey, tuple[str, ...]] = {}  # The columns of the first table that has each id.
    for table in classify_tables(document):
        if table.kinds:
            continue
        entries = [entry for row in table.table.rows if (entry := detect_row_entry(table, row))]
        if _are_names_with_numbers(table, entries):
            continue
        defined_here = 0
        for entry in entries:
            if first_columns.setdefault(parse_id(entry.label.id), table.columns) == table.columns:
                defined_here += 1
        filled_count = sum(not is_placeholder(get_id_cell(table, row).raw) for row in table.table.rows if row.cells)
        if len(entries) * 2 > filled_count and defined_here * 2 > len(entries):
            for entry in entries:
                entries_by_kind[entry.label.kind].append(entry)
    yield from entries_by_kind.values()


def _are_names_with_numbers(table: ClassifiedTable, entries: Sequence[DetectedEntry]) -> bool:
    """Tell whether rows open with names such as `UTF-8` and `UTF-16`: no column says ID, and no two are in a row."""
    if "id" in table.columns or table.columns[0] in (*ID_COLUMN_ALIASES, *TITLE_COLUMNS):
        return False
    if any(entry.label.kind != "id" or _PADDED_ID_START.match(entry.label.id) for entry in entries):
        return False
    numbers = {parse_id(entry.label.id).number for entry in entries}
    return len(numbers) > 1 and all(number > 1 and number + 1 not in numbers for number in numbers)


def detect_row_entry(table: ClassifiedTable, row: TableRow) -> DetectedEntry | None:
    """Return the entry that a row is, or None if its id cell has no id or date."""
    if not row.cells:
        return None
    label = _parse_id_cell(get_id_cell(table, row))
    if not label or label.title:
        return None
    if label.kind == "number" and "id" not in table.columns and table.columns[0] not in ID_COLUMN_ALIASES:
        return None
    title = read_row_title(table, row)
    id = make_dated_id(label.id, title) if label.kind == "date" else label.id
    return make_row_entry(table, row, label._replace(id=id, separator="", title=title))


def get_id_cell(table: ClassifiedTable, row: TableRow) -> Cell:
    """Return a row's cell in the ID column, or else its first."""
    return table.get_cells_by_column(row).get("id") or row.cells[0]


def read_row_title(table: ClassifiedTable, row: TableRow) -> str:
    """Return the title that a row has as an entry, without any remark about a relation."""
    cell = _find_title_cell(table.get_cells_by_column(row), get_id_cell(table, row)) or row.cells[-1]
    return render_one_line(_RELATION_REMARK.sub("", cell.raw.replace("\\|", "|")))


def make_row_entry(table: ClassifiedTable, row: TableRow, label: EntryLabel) -> DetectedEntry:
    """Return the entry that a row is with this label."""
    id_cell = get_id_cell(table, row)
    heading = Heading(
        start=id_cell.start,
        end=id_cell.span.end,
        level=0,
        text=f"{label.id_spelling} {label.title}".lstrip(),
        anchor="",
        is_quoted=False,
        parent_index=None,
    )
    source = table.document.source
    return DetectedEntry(
        label=label,
        form="row",
        heading=heading,
        span=Span(source.find_line_start(row.span.start), source.find_line_end(row.span.start) + 1),
        body_start=row.span.end,
        header_end=row.span.end,
    )


def _parse_id_cell(cell: Cell) -> EntryLabel | None:
    text = render_one_line(cell.raw).strip("~")
    label = parse_entry_label(text)
    if not label and _PADDED_ID_START.match(text):
        return parse_misspelled_label(text)
    return label


def _find_title_cell(cells: Mapping[str, Cell], id_cell: Cell) -> Cell | None:
    """Return the cell in a title column, or else the first cell of several words that is not a label."""
    candidates = {column: cell for column, cell in cells.items() if cell is not id_cell}
    for column in TITLE_COLUMNS:
        if column in candidates:
            return candidates[column]
    return next((cell for cell in candidates.values() if " " in cell.raw and not parse_entry_label(cell.raw)), None)
