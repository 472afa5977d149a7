"""Find lines that were meant as rows of a checked table, but that Markdown does not read as part of a table."""

from collections.abc import Iterator

from tallymark.model.document import Document, find_span_at
from tallymark.model.findings import Finding
from tallymark.model.ids import ID_PATTERN, parse_id
from tallymark.model.record import FormatProblem
from tallymark.parse.inlines import render_one_line
from tallymark.parse.tables import (
    STRICT_TABLE_KINDS,
    ClassifiedTable,
    find_enclosing_headings,
    find_table_kinds,
    normalize_column_name,
)
from tallymark.syntax.table_cells import UNESCAPED_PIPE
from tallymark.util.regexes import lazy_regex
from tallymark.util.text_search import match_lines_containing

_STRICT_TABLE_NAMES = tuple(kind.name for kind in STRICT_TABLE_KINDS)
# Matches "\n| a | b |" or "\nC-1 | 5", or "\na | b" if the next line is like `--- | ---`. Group 1 is the row.
_ROW_LIKE_LINE = lazy_regex(
    rf"\n[ \t>]*+((?:\||(?:ID|{ID_PATTERN}) *\|)[^\n]*+|[^\n|]*+\|[^\n]*+(?=\n *+:?-[-:| ]*+\n))"
)


def find_stray_rows(
    document: Document, tables: list[ClassifiedTable], checked_series: set[str]
) -> Iterator[FormatProblem]:
    """Yield a failure for each run of lines that look like rows to check, but are in none of the document's tables.

    `checked_series` are the series of the ids that such rows have.
    """
    table_spans = [table.table.span for table in tables]
    tables_above = 0
    reported_end = -1
    # The added line end lets the pattern match the first line. It shifts each match by one.
    for match in match_lines_containing("|", _ROW_LIKE_LINE, "\n" + document.source.text):
        offset = match.start(1) - 1
        while tables_above < len(tables) and table_spans[tables_above].start <= offset:
            tables_above += 1
        if find_span_at(table_spans, offset) or document.is_hidden(offset) or find_span_at(document.code_spans, offset):
            continue
        if match.start() != reported_end:  # Otherwise the line continues a run that has been reported.
            cells = tuple(render_one_line(cell) for cell in UNESCAPED_PIPE.split(match[1].strip().strip("|")))
            previous_table = tables[tables_above - 1] if tables_above else None
            problem = _diagnose_line(document, offset, cells, previous_table, checked_series)
            if problem is None:
                continue
            yield problem
        reported_end = match.end()


def _diagnose_line(
    document: Document,
    offset: int,
    cells: tuple[str, ...],
    previous_table: ClassifiedTable | None,
    checked_series: set[str],
) -> FormatProblem | None:
    """Return the problem with a line that looks like a row, or None if nothing shows that it should be checked."""
    is_text = find_span_at(document.blocks, offset) is not None  # It is not, for example, in indented code.
    id = next((cell for cell in cells if parse_id(cell).is_numbered), None)
    has_checked_id = id is not None and parse_id(id).series in checked_series
    if previous_table and _is_checked_table_in_same_section(previous_table, offset):
        is_detached_row = has_checked_id or len(cells) == len(previous_table.columns)
    else:
        is_detached_row = has_checked_id and is_text

    if is_text and find_table_kinds(tuple(map(normalize_column_name, cells))):
        message = "Markdown takes these lines for text, not for a table, so none of their rows is checked"
        hint = f"put a line of {len(cells)} `---` cells under the column names, and a blank line above them"
    elif is_detached_row:
        message = "this row stands outside its table, so it is not checked"
        hint = "move it into the table, with no blank line, comment or indent before it"
    elif any(heading.text in _STRICT_TABLE_NAMES for heading in find_enclosing_headings(document, offset)):
        message = "Markdown does not take these lines for a table, so nothing in them is checked"
        hint = "start the table, with no indent, by a line of column names and a line with as many `---` cells"
    else:
        return None
    place = document.source.to_place(offset)
    return FormatProblem(Finding(rule="format", status="fail", message=message, place=place, id=id, hint=hint))


def _is_checked_table_in_same_section(table: ClassifiedTable, offset: int) -> bool:
    if not table.kinds:
        return False
    return table.document.find_heading_before(offset) == table.document.find_heading_before(table.table.span.start)
