"""Make the tables that a query sees, in which a column of numbers holds numbers."""

import re
import sqlite3
from collections.abc import Iterable
from typing import NamedTuple

from tallymark.facts.sql.comparisons import find_compared_texts
from tallymark.facts.sql.database import SourceColumn, SourceTable, quote_name
from tallymark.model.errors import CheckError
from tallymark.syntax import number_cells
from tallymark.syntax.number_cells import DecimalMark
from tallymark.util.regexes import lazy_regex

_SAMPLE_SIZE = 400
# Matches a `*` that stands for all columns, which that of `count(*)` does not, a natural join, or a comment, which may
# hide either.
_ALL_COLUMNS = lazy_regex(r"(?i)(?:select|distinct|all|[,./])\s*\*|natural|--|/\*")
# Matches `3.10`.
_DECIMAL = lazy_regex(r"[0-9]+\.[0-9]+")
# Matches a whole number that may be too long for SQLite, and so is an id: `12345678901234567890`.
_LONG_DIGITS = lazy_regex("[0-9]{19,}")


class NumberColumn(NamedTuple):
    """A column that the query sees as numbers."""

    table: SourceTable
    column: SourceColumn
    declared_type: str  # No other column has it, so it tells which column a selected cell came from.
    is_plain: bool = True  # Whether all of its cells are numbers in plain digits.

    @property
    def sql_name(self) -> str:
        """Its name in quotes."""
        return quote_name(self.column.name)


def create_table(connection: sqlite3.Connection, table: SourceTable, query: str) -> list[NumberColumn]:
    """Create the table under its own name, and return its columns of numbers. Those that the query omits stay empty."""
    number_columns = []
    definitions = []
    expressions = []
    for column in table.columns:
        if not _may_read_column(query, column):
            declared_type, expression = "text", "null"
        elif _holds_numbers(connection, table, column, query):
            _replace_decimal_commas(connection, table, column)
            declared_type, expression = _choose_number_type(connection, table, column), column.text_column
            number_columns.append(NumberColumn(table, column, declared_type))
        else:
            is_boolean = any(map(number_cells.is_number_word, find_compared_texts(query, column.name)))
            declared_type, expression = "text collate nocase" if is_boolean else "text", f"trim({column.text_column})"
        definitions.append(f"{quote_name(column.name)} {declared_type}")
        expressions.append(expression)
    name = table.sql_name
    connection.execute(f"create table {name} ({', '.join(definitions)})")
    connection.execute(f"insert into {name} select {', '.join(expressions)} from {table.text_table} order by _rowid_")
    return [_parse_other_spellings(connection, column, query) for column in number_columns]


def _parse_other_spellings(connection: sqlite3.Connection, column: NumberColumn, query: str) -> NumberColumn:
    """Turn the cells that SQLite did not take for numbers, such as `5%` or `n/a`, into numbers or NULL.

    A text that the query tests the column for stays as it is.
    """
    kept_texts = find_compared_texts(query, column.column.name) - {""}

    def convert(text: str) -> str | float | None:
        return text.strip() if text.strip() in kept_texts else number_cells.normalize_number_cell(text)

    connection.create_function("convert_cell", 1, convert)
    cell = column.sql_name
    # Any text sorts above any number.
    cursor = connection.execute(f"update {column.table.sql_name} set {cell} = convert_cell({cell}) where {cell} >= ''")
    return column._replace(is_plain=not cursor.rowcount)


def _may_read_column(query: str, column: SourceColumn) -> bool:
    name_start = re.split(r"""["'`]""", column.name, maxsplit=1)[0]  # A query doubles a quote in a name.
    return name_start.lower() in query.lower() or _ALL_COLUMNS.search(query) is not None


def _read_sample(connection: sqlite3.Connection, table: SourceTable, column: SourceColumn) -> list[str]:
    """Return the first distinct cells of a column, apart from those that stand for a missing value."""
    select = f"select distinct {column.text_column} from {table.text_table} limit {_SAMPLE_SIZE}"
    cells = (cell.strip() for (cell,) in connection.execute(select).fetchall() if cell)
    return [cell for cell in cells if cell.lower() not in number_cells.MISSING_SPELLINGS]


def _holds_numbers(connection: sqlite3.Connection, table: SourceTable, column: SourceColumn, query: str) -> bool:
    """Tell whether at least half of a sample of a column's cells are numbers, and the query does not ask for text."""
    sample = _read_sample(connection, table, column)
    if not sample or 2 * sum(1 for cell in sample if _LONG_DIGITS.fullmatch(cell)) > len(sample):
        return False
    number_count = sum(number_cells.is_number_cell(cell) or number_cells.is_number_word(cell) for cell in sample)
    return 2 * number_count >= len(sample) and not _is_asked_for_as_text(column, query, sample)


def _is_asked_for_as_text(column: SourceColumn, query: str, sample: list[str]) -> bool:
    """Tell whether a query casts a column to text, or tests it for `'true'` or one of its cells such as `'3.10'`."""
    # Matches `cast(r."name" as text)`.
    if re.search(rf"""(?i)cast\s*\(\s*(?:\w+\.)?["`\[]?{re.escape(column.name)}["`\]]?\s+as\s+text""", query):
        return True
    texts = find_compared_texts(query, column.name)
    return any(text.lower() in ("true", "false") or (_DECIMAL.fullmatch(text) and text in sample) for text in texts)


def _choose_number_type(connection: sqlite3.Connection, table: SourceTable, column: SourceColumn) -> str:
    """Return a type of whole numbers only if no cell has a fraction, since SQLite divides those without a remainder."""
    cell = column.text_column
    has_fraction = f"{cell} glob '*[.eE]*' and (instr({cell}, '.') or {cell} glob '*[0-9][eE]*')"
    select = f"select 1 from {table.text_table} where {has_fraction} limit 1"
    kind = "real" if connection.execute(select).fetchone() else "integer"
    return f"{kind}_{table.text_table.partition('.')[2]}_{cell}"


def _replace_decimal_commas(connection: sqlite3.Connection, table: SourceTable, column: SourceColumn) -> None:
    """Give the text of a column decimal points, if it has decimal commas."""
    if _find_column_decimal_mark(connection, table, column) == ",":
        connection.create_function("replace_decimal_comma", 1, number_cells.replace_decimal_comma)
        cell = column.text_column
        connection.execute(f"update {table.text_table} set {cell} = replace_decimal_comma({cell})")


def _find_column_decimal_mark(connection: sqlite3.Connection, table: SourceTable, column: SourceColumn) -> DecimalMark:
    """Return the decimal mark of a column. Raise CheckError if neither it nor the rest of the file settles that."""
    cell = column.text_column
    select = f"select {cell} from {table.text_table} where instr({cell}, ?)"
    comma_cell = _find_cell_with_decimal_mark(text for (text,) in connection.execute(select, [","]))
    point_cell = _find_cell_with_decimal_mark(text for (text,) in connection.execute(select, ["."]))
    cells = [text for text in (comma_cell, point_cell) if text]
    marks = set(map(number_cells.find_decimal_mark, cells)) - {None}
    where = f"the column `{column.name}` of {table.path}"
    hint = "save its numbers with one decimal mark, and no separator of thousands"
    if len(marks) > 1:
        raise CheckError(f"{where} has both `{comma_cell}` and `{point_cell}`", hint)
    if marks or not cells:
        return "," if "," in marks else "."
    file_marks = table.decimal_marks
    if "," not in file_marks and (not comma_cell or file_marks or table.delimiter in (",", None)):
        return "."
    if file_marks == {","} and not point_cell:
        return ","
    raise CheckError(f"`{cells[-1]}` in {where} may have a decimal mark or a separator of thousands", hint)


def _find_cell_with_decimal_mark(cells: Iterable[str]) -> str | None:
    """Return the first cell that shows its decimal mark, or else the first that is ambiguous, or else None."""
    ambiguous_cell = None
    for cell in cells:
        if number_cells.find_decimal_mark(cell):
            return cell
        if not ambiguous_cell and number_cells.has_ambiguous_separator(cell):
            ambiguous_cell = cell
    return ambiguous_cell
