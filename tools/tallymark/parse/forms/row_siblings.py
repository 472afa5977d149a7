"""Find the rows that stand among a file's entries and have no id or date like theirs: `| TBD | Title |`."""

from collections.abc import Iterator, Sequence

from tallymark.model.document import Document, TableRow
from tallymark.parse.forms.labels import DetectedEntry, LabelKind, make_title_label
from tallymark.parse.forms.section_names import is_aside_name, is_placeholder
from tallymark.parse.forms.table_rows import detect_row_entry, get_id_cell, make_row_entry, read_row_title
from tallymark.parse.inlines import render_one_line
from tallymark.parse.tables import ClassifiedTable, classify_tables


def find_unread_rows(document: Document, entries: Sequence[DetectedEntry]) -> Iterator[DetectedEntry]:
    """Yield the rows with no label in the tables that have entries, and in other tables with the same columns."""
    starts = {entry.heading.start for entry in entries if entry.form == "row"}
    kinds = {entry.label.kind for entry in entries}
    tables = list(classify_tables(document))
    entry_tables = {table.table.span for table in tables if _has_entry(table, starts)}
    entry_columns = {table.columns for table in tables if table.table.span in entry_tables}
    for table in tables:
        heading = document.find_heading_before(table.table.span.start)
        is_like_entry_table = table.columns in entry_columns and not (heading and is_aside_name(heading.text))
        if table.table.span in entry_tables or is_like_entry_table:
            others = (row for row in table.table.rows if row.cells and get_id_cell(table, row).start not in starts)
            rows = (row for row in others if not _has_label_like(table, row, kinds))
            yield from filter(None, (_read_row(table, row) for row in rows))


def _has_entry(table: ClassifiedTable, starts: set[int]) -> bool:
    return any(get_id_cell(table, row).start in starts for row in table.table.rows if row.cells)


def _has_label_like(table: ClassifiedTable, row: TableRow, kinds: set[LabelKind]) -> bool:
    """Tell whether a row has the entries' kind of label. If it is no entry, it only repeats one."""
    entry = detect_row_entry(table, row)
    return entry is not None and entry.label.kind in kinds


def _read_row(table: ClassifiedTable, row: TableRow) -> DetectedEntry | None:
    """Return the entry that a row would be, or None if it is blank, a template, a subheading or the head again."""
    title = read_row_title(table, row)
    id_text = render_one_line(get_id_cell(table, row).raw)
    is_head = [cell.raw for cell in row.cells] == [cell.raw for cell in table.table.head.cells]
    if is_head or title == id_text or not any(map(str.isalpha, title)) or is_placeholder(f"{id_text} {title}".strip()):
        return None
    return make_row_entry(table, row, make_title_label(title))
