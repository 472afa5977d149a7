"""Read a CSV or TSV file as a program or a spreadsheet saves it."""

import csv
import io
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import islice
from typing import NamedTuple

from tallymark.model.errors import CheckError
from tallymark.model.result_tables import ResultTable
from tallymark.syntax.number_cells import is_number_cell
from tallymark.util.regexes import lazy_regex
from tallymark.util.text import format_count, shorten

_PREVIEW_ROWS = 100
_PREVIEW_CHARACTERS = 1_000_000
# Matches Excel's first line `sep=;`.
_SEPARATOR_LINE = lazy_regex(r'"?sep=(?P<delimiter>[^\n"])"?\n')
# Matches the comments above a table, such as "# seed: 3\n", but not the header `#,model` or `# of runs,model`.
_COMMENT_LINES = lazy_regex(r"(?:#[^,;\t\n]*+\n|# .*+\n(?=#|\n|[^\W\d].*+\n)(?!.*(?<![^,;\t\n])[-.0-9]++[,;\t\n]))*+")


class _Row(NamedTuple):
    """A row of the file, with where it stands."""

    cells: list[str]
    end_line: int
    follows_empty_row: bool

    @property
    def filled_count(self) -> int:
        return sum(1 for cell in self.cells if cell.strip())

    @property
    def filled_width(self) -> int:
        """The number of cells up to the last one that is not empty."""
        return max(index for index, cell in enumerate(self.cells, 1) if cell.strip())


def read_delimited_table(path: str, text: str) -> ResultTable:
    """Find the delimiter and the header, and return the rows below it. Empty rows are left out."""
    delimiters = "\t,;|" if path.lower().endswith(".tsv") else ",;\t|"
    if separator_line := _SEPARATOR_LINE.match(text):
        delimiters = separator_line["delimiter"]
        text = text[separator_line.end() - 1 :]  # The line end stays, so that lines keep their numbers.
    text = _COMMENT_LINES.sub(lambda match: "\n" * match[0].count("\n"), text, count=1)
    previews = {delimiter: _read_preview(text, delimiter) for delimiter in delimiters}
    delimiter = max(previews, key=lambda delimiter: _count_agreeing_rows(previews[delimiter]))
    if not previews[delimiter]:
        raise CheckError(f"{path} has no header row", "start it with a row that names the columns")
    header = _find_header(previews[delimiter])
    columns = [" ".join(cell.split()) for cell in header.cells]
    if all(is_number_cell(name) for name in columns if name):
        message = f"{path}:{header.end_line} has only numbers, so the file seems to have no header row"
        raise CheckError(message, "start it with a row that names the columns")
    return ResultTable(columns, _iter_rows(path, text, delimiter, header), delimiter)


def _read_preview(text: str, delimiter: str) -> list[_Row]:
    """Return the first rows that are not empty, as far as they can be read with this delimiter."""
    reader = csv.reader(io.StringIO(text[:_PREVIEW_CHARACTERS]), delimiter=delimiter, skipinitialspace=True)
    rows: list[_Row] = []
    follows_empty_row = False
    with suppress(csv.Error):  # Reading the whole file reports it.
        for cells in reader:
            is_empty = not "".join(cells).strip()
            if not is_empty:
                rows.append(_Row(cells, reader.line_num, follows_empty_row))
            if len(rows) == _PREVIEW_ROWS:
                break
            follows_empty_row = is_empty
    return rows


def _count_agreeing_rows(rows: Sequence[_Row]) -> int:
    """Count the rows that have the commonest number of cells, or return 0 if the delimiter splits few of the rows."""
    width_counts = Counter(len(row.cells) for row in rows)
    unsplit_count = width_counts.pop(1, 0)
    agreeing_count = max(width_counts.values(), default=0)
    return agreeing_count if agreeing_count >= 2 or agreeing_count > unsplit_count else 0


def _find_header(rows: Sequence[_Row]) -> _Row:
    """Return the row that names the columns: the first that is about as wide as the table, if titles are above it."""
    width = max(row.filled_width for row in rows)
    if width == 1:  # Only an empty row can set a title apart from one column.
        return rows[1] if len(rows) > 2 and rows[1].follows_empty_row and not rows[2].follows_empty_row else rows[0]
    wide_index = next(index for index, row in enumerate(rows) if _is_wide(row, width))
    wide_row = rows[wide_index]
    has_titles = all(row.filled_count == 1 for row in rows[:wide_index])
    has_a_name = not all(is_number_cell(cell) for cell in wide_row.cells[1:] if cell.strip())
    is_set_apart = wide_row.follows_empty_row or not any(map(is_number_cell, wide_row.cells))
    return wide_row if has_a_name and (has_titles or is_set_apart) else _find_first_split_row(rows)


def _is_wide(row: _Row, width: int) -> bool:
    """Tell whether a row reaches the last column, or fills most of the columns and cannot be a name with a value."""
    return row.filled_width == width or row.filled_count > max(2, width / 2)


def _find_first_split_row(rows: Sequence[_Row]) -> _Row:
    """Return the first row with several cells, unless it has only numbers. That is data under a short header."""
    row = next((row for row in rows if row.filled_count > 1 or not row.cells[0].strip()), rows[0])
    has_only_numbers = all(is_number_cell(cell) for cell in row.cells if cell.strip())
    return rows[0] if has_only_numbers else row


def _iter_rows(path: str, text: str, delimiter: str, header: _Row) -> Iterator[list[str]]:
    """Yield the rows below the header, apart from empty ones and repeats of the header."""
    lines = islice(io.StringIO(text), header.end_line, None)
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=True)
    header_cells = header.cells
    width = len(header_cells)
    follows_empty_row = False
    try:
        for cells in reader:
            if len(cells) == width and not follows_empty_row and any(cells) and cells != header_cells:
                yield cells
                continue
            row = _Row(cells, header.end_line + reader.line_num, follows_empty_row)
            follows_empty_row = not row.filled_count
            if row.filled_count and cells != header_cells:
                yield _fit_to_header(path, row, header)
    except csv.Error as error:
        message = f"{path}:{header.end_line + reader.line_num} cannot be read: {error}"
        raise CheckError(message, 'close each quote, and write a quote inside a quoted cell as ""') from error


def _fit_to_header(path: str, row: _Row, header: _Row) -> list[str]:
    """Return a row with as many cells as the header. Raise CheckError if more than empty cells at its end differ."""
    place = f"{path}:{row.end_line}"
    width = len(header.cells)
    if row.follows_empty_row and row.filled_count == 1 and header.filled_count > 2:
        message = f"{place} has only `{shorten(''.join(row.cells), 60)}`, and may be a note or a title and no row"
        raise CheckError(message, "delete it, or the empty row above it if it is a row of the table")
    if len(row.cells) < header.filled_width or row.filled_width > width:
        message = f"{place} has {format_count(len(row.cells), 'cell')}, and the header on line {header.end_line}"
        hint = "give each row a cell for each column, and put a cell in quotes if it has the delimiter"
        raise CheckError(f"{message} has {width}", hint)
    return [*row.cells, *[""] * width][:width]
