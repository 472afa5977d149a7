"""New rows and cells for a table."""

import re
from collections.abc import Iterable, Mapping, Sequence

from tallymark.fixes.markdown_literals import escape_markdown, escape_table_cell
from tallymark.model.document import Document, Span, TableRow, find_span_at
from tallymark.model.findings import Edit
from tallymark.model.ids import ID_PATTERN, parse_id
from tallymark.model.record import Record, RecordTable
from tallymark.model.rows import CitationRow


def insert_table_row(document: Document, model: TableRow, cells: Sequence[str], at: int) -> Edit:
    """A row with the indent and the outer pipes of `model`, on a line after the offset `at`."""
    source = document.source
    indent = re.sub("[^>\t]", " ", source.text[source.find_line_start(model.span.start) : model.span.start])
    line = " | ".join(map(escape_table_cell, cells))
    if source.text[model.span.start] == "|" or not (cells[0] and cells[-1]):
        line = f"| {line} |".replace("|  |", "| |")
    return Edit(document.path, at, at, f"\n{indent}{line}")


def append_citation_row(record: Record, table: RecordTable, hash: str, cells: dict[str, str]) -> Edit:
    """A row at the end of the Citations table. A cell is in backticks where the one above it is."""
    document, rows = record.documents[table.path], table.table.rows
    last = rows[-1] if rows else table.table.head
    above = dict(zip(table.columns, last.cells if rows else (), strict=False))
    written = []
    for column in table.columns:
        text = {"hash": hash, **cells}.get(column, "")
        in_code = above[column].raw.startswith("`") if column in above else column == "hash"
        written.append(f"`{text}`" if text and in_code and "`" not in text else escape_markdown(text))
    return insert_table_row(document, last, written, document.source.find_line_end(table.table.span.end))


def update_cited_in_cell(record: Record, row: CitationRow, ids: Sequence[str]) -> list[Edit]:
    """Only a cell that is a bare list is written anew. One with links or remarks can gain ids, and lose none."""
    path, start = row.place.path, record.to_offset(row.cited_in.place)
    document = record.documents[path]
    end = (find_span_at(document.blocks, start) or Span(start, start)).end
    listed = set(map(parse_id, row.citing_ids))
    if listed <= set(map(parse_id, ids)):
        return [Edit(path, end, end, "".join(f", {id}" for id in ids if parse_id(id) not in listed))]
    is_bare = re.fullmatch(r"(?:[-–,;/ ]|and)*", re.sub(ID_PATTERN, "", document.source.text[start:end]))
    return [Edit(path, start, end, ", ".join(ids))] if is_bare else []


def append_table_rows(record: Record, table: RecordTable, rows: Iterable[Mapping[str, str]]) -> list[Edit]:
    """Rows at a table's end, each given as the Markdown of its cells by their columns."""
    document, last = record.documents[table.path], (table.table.head, *table.table.rows)[-1]
    at = document.source.find_line_end(table.table.span.end)
    return [insert_table_row(document, last, [row.get(column, "") for column in table.columns], at) for row in rows]


def format_markdown_table(rows: Sequence[Mapping[str, str]]) -> str:
    lines = [[column.upper() for column in rows[0]], ["---"] * len(rows[0]), *(row.values() for row in rows)]
    return "".join(f"| {' | '.join(map(escape_table_cell, line))} |\n" for line in lines)
