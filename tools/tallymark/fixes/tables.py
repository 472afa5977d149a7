"""Build new tables, and the edits that add rows to a table or update its cells."""

import re
from collections.abc import Iterable, Mapping, Sequence

from tallymark.fixes.markdown_literals import escape_markdown, escape_table_cell
from tallymark.model.document import Document, Span, TableRow, find_span_at
from tallymark.model.findings import Edit, Place
from tallymark.model.ids import ID_PATTERN, IdKey, parse_id
from tallymark.model.record import HashMention, Record, RecordTable
from tallymark.model.rows import CitationRow
from tallymark.syntax.table_cells import join_cells
from tallymark.util.regexes import lazy_regex
from tallymark.util.text import normalize_name

# What is left of `E1, E2 and E3` when the ids are removed: `,  and `
_LIST_SEPARATORS = lazy_regex(r"(?:[-–,;/ ]|and)*")


def insert_table_row(document: Document, example_row: TableRow, cells: Sequence[str], offset: int) -> Edit:
    """Return the edit that adds a row on a new line at `offset`, with the indent and outer pipes of `example_row`."""
    source = document.source
    example_start = example_row.span.start
    indent = re.sub("[^>\t]", " ", source.text[source.find_line_start(example_start) : example_start])
    line = " | ".join(map(escape_table_cell, cells))
    # An empty first or last cell would be lost without the outer pipes.
    if source.text[example_start] == "|" or not (cells[0] and cells[-1]):
        line = f"| {line} |".replace("|  |", "| |")
    return Edit(document.path, offset, offset, f"\n{indent}{line}")


def extend_short_row(record: Record, place: Place, column: str, markdown: str) -> Edit | None:
    """Return the edit that gives the row at a place a cell that it lacks at its end, with any empty ones before it.

    Return None if the row has a cell in that column, or its table has no such column.
    """
    document = record.documents[place.path]
    offset = record.to_offset(place)
    table = document.find_tables_in(Span(0, offset))[-1]
    row = next(row for row in table.rows if offset <= row.span.end)
    columns = [normalize_name(cell.raw.strip("*_`")) for cell in table.head.cells]
    if column not in columns[len(row.cells) :]:
        return None
    empty_cells = " |" * (columns.index(column, len(row.cells)) - len(row.cells))
    text = f"{empty_cells} {escape_table_cell(markdown)}"
    is_closed = not row.cells or row.cells[-1].span.end < row.span.end
    return Edit(place.path, row.span.end, row.span.end, f"{text} |" if is_closed else f" |{text}")


def append_citation_row(record: Record, table: RecordTable, hash: str, cells: dict[str, str]) -> Edit:
    """Return the edit that adds a row to the end of the Citations table.

    A cell is put in backticks if the cell above it has them. Where there is no cell above, only the hash is.
    """
    rows = table.table.rows
    cells_above = dict(zip(table.columns, rows[-1].cells, strict=False)) if rows else {}
    text_by_column = {"hash": hash, **cells}
    new_row = {}
    for column in table.columns:
        text = text_by_column.get(column, "")
        is_code = cells_above[column].raw.startswith("`") if column in cells_above else column == "hash"
        if text and is_code and "`" not in text:
            new_row[column] = f"`{text}`"
        else:
            new_row[column] = escape_markdown(text)
    return append_table_rows(record, table, [new_row])[0]


def find_citing_ids(mentions: Iterable[HashMention]) -> dict[IdKey, str]:
    """Return the ids of the entries and rows that have these mentions, by key and in order."""
    ids = [mention.item_id for mention in mentions if mention.item_id]
    return dict(sorted((parse_id(id), id) for id in ids))


def update_cited_in_cell(record: Record, row: CitationRow, ids: Sequence[str]) -> list[Edit]:
    """Return the edits that make a CITED IN cell list these ids.

    Ids can be added to any cell. They are removed only from a bare list, never from a cell with links or remarks.
    """
    path = row.place.path
    document = record.documents[path]
    start = record.to_offset(row.cited_in.place)
    cell = find_span_at(document.blocks, start)
    end = cell.end if cell else start
    listed_keys = set(map(parse_id, row.citing_ids))
    if listed_keys <= set(map(parse_id, ids)):
        return [Edit(path, end, end, "".join(f", {id}" for id in ids if parse_id(id) not in listed_keys))]
    text_without_ids = re.sub(ID_PATTERN, "", document.source.text[start:end])
    if _LIST_SEPARATORS.fullmatch(text_without_ids):
        return [Edit(path, start, end, ", ".join(ids))]
    return []


def append_table_rows(record: Record, table: RecordTable, rows: Iterable[Mapping[str, str]]) -> list[Edit]:
    """Return the edits that add rows to the end of a table. Each row maps column names to Markdown."""
    document = record.documents[table.path]
    last_row = table.table.rows[-1] if table.table.rows else table.table.head
    offset = document.source.find_line_end(table.table.span.end)
    edits = []
    for row in rows:
        cells = [row.get(column, "") for column in table.columns]
        edits.append(insert_table_row(document, last_row, cells, offset))
    return edits


def format_markdown_table(rows: Sequence[Mapping[str, str]]) -> str:
    """Return a table of these rows, headed by the first row's keys in upper case. All must have the same key order."""
    head = [column.upper() for column in rows[0]]
    lines = [head, ["---"] * len(head), *(row.values() for row in rows)]
    return "".join(join_cells(map(escape_table_cell, cells)) + "\n" for cells in lines)
