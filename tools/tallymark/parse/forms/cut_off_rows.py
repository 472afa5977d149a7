"""Find the entries that a blank line has cut off from their table, and read them as its rows all the same."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from tallymark.model.document import Cell, Document, Span, TableRow, find_span_at
from tallymark.model.entries import Entry
from tallymark.model.findings import Finding
from tallymark.model.record import FormatProblem
from tallymark.parse.forms.table_rows import detect_row_entry
from tallymark.parse.tables import ClassifiedTable, classify_tables
from tallymark.syntax.table_cells import UNESCAPED_PIPE
from tallymark.util.regexes import lazy_regex

# The next line, after any blank lines and comments, if it starts like a row: `\n\n| D4 | Title |`.
_NEXT_ROW = lazy_regex(r"(?P<gap>(?:[ \t]*+(?:<!--[^\n]*-->[ \t]*)?\n)++) {0,3}(?P<row>\|[^\n]*)")


def rejoin_cut_off_rows(document: Document, entries: Sequence[Entry]) -> tuple[Document, list[FormatProblem]]:
    """Return the document with those rows in their tables, and one failure for each table that had lost some."""
    entry_spans = [entry.span for entry in entries if entry.form == "row"]
    table_spans = [table.span for table in document.tables]
    tables = []
    problems = []
    for classified in classify_tables(document):
        table = classified.table
        has_entries = any(find_span_at(entry_spans, row.span.start) for row in table.rows)
        if has_entries and (rows := list(_find_cut_off_rows(classified, table_spans))):
            problems.append(_report_cut_off_rows(classified, rows))
            table = table._replace(span=Span(table.span.start, rows[-1].span.end), rows=(*table.rows, *rows))
        tables.append(table)
    return (replace(document, tables=tuple(tables)) if problems else document), problems


def _find_cut_off_rows(table: ClassifiedTable, table_spans: Sequence[Span]) -> Iterator[TableRow]:
    end = table.table.rows[-1].span.end
    while match := _NEXT_ROW.match(table.document.source.text, end):
        if find_span_at(table_spans, match.start("row")):
            return
        row = _split_row(match["row"].rstrip(), match.start("row"))
        is_after_gap = match["gap"].count("\n") > 1
        if is_after_gap and not detect_row_entry(table, row):
            return
        yield row
        end = match.end()


def _split_row(line: str, start: int) -> TableRow:
    cells = []
    offset = start + len("|")
    for text in UNESCAPED_PIPE.split(line[1:].removesuffix("|")):
        cells.append(Cell(offset + len(text) - len(text.lstrip()), text.strip()))
        offset += len(text) + len("|")
    return TableRow(Span(start, start + len(line)), tuple(cells))


def _report_cut_off_rows(table: ClassifiedTable, rows: Sequence[TableRow]) -> FormatProblem:
    first_entry = detect_row_entry(table, rows[0])
    subject = "this row stands" if len(rows) == 1 else f"this row and {len(rows) - 1} more after it stand"
    finding = Finding(
        rule="format",
        status="fail",
        message=f"{subject} outside the table, where Markdown shows a row as plain text",
        place=table.document.source.to_place(rows[0].span.start),
        id=first_entry.label.id if first_entry else None,
        hint="remove the blank lines and comments between the rows",
    )
    return FormatProblem(finding, blocked_rules=())
