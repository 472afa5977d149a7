"""Give each cell of a query's result its text: as the file has it if it was selected, and else as it was computed."""

import sqlite3
from collections import defaultdict
from collections.abc import Mapping, Sequence
from decimal import Decimal
from typing import Any

from tallymark.facts.sql.database import quote_name
from tallymark.facts.sql.guards import GuardedQuery, QueryResult
from tallymark.facts.sql.tables import NumberColumn
from tallymark.model.errors import CheckError
from tallymark.syntax.number_cells import normalize_number_cell
from tallymark.util.regexes import lazy_regex

# Versions of SQLite add in different ways, so the last digits of a sum or a mean depend on the machine.
_SIGNIFICANT_DIGITS = 12
_SMALLEST_PLAIN_EXPONENT = -7
_LARGEST_PLAIN_EXPONENT = 20

# Matches `union`.
_COMPOUND_OPERATOR = lazy_regex(r"(?i)\b(?:union|intersect|except)\b")
# Matches a selected `max(f1)` or `min(r."top 1") as best`.
_EXTREME = lazy_regex(
    r"""(?i)(?:select|,)\s*+(?P<call>(?:min|max)\(\s*+(?:\w++\.)?["`\[]?(?P<column>[^"`\]]+?)["`\]]?\s*+\))"""
    r"""(?:\s++as\s++["`\[]?(?P<alias>\w[\w ]*?(?=["`\]])|\w++))?"""
)

# The ways in which one column spells each of some numbers, in the order of the file.
_Spellings = Mapping[Any, Sequence[str]]


def spell_result(
    connection: sqlite3.Connection, query: GuardedQuery, result: QueryResult, number_columns: Sequence[NumberColumn]
) -> list[list[str]]:
    """Return the text of each cell of a result."""
    if _COMPOUND_OPERATOR.search(query.text):  # One selected column may come from several.
        text_rows = [[_spell_cell(value, {}) for value in row] for row in result.rows]
        return _take_written_cells(text_rows, result, _run_with_columns_as_text(connection, query, number_columns))
    sources = _find_source_columns(connection, query.text, number_columns)
    spellings_by_column = [
        _read_spellings(connection, source, {row[index] for row in result.rows}) if source else {}
        for index, source in enumerate(sources)
    ]
    text_rows = [list(map(_spell_cell, row, spellings_by_column)) for row in result.rows]
    if all(len(texts) == 1 for spellings in spellings_by_column for texts in spellings.values()):
        return text_rows
    written_rows = _run_with_columns_as_text(connection, query, [source for source in sources if source])
    return _take_written_cells(text_rows, result, written_rows)


def _take_written_cells(
    text_rows: list[list[str]], result: QueryResult, written_rows: Sequence[tuple[Any, ...]]
) -> list[list[str]]:
    """Return the rows with each cell of `written_rows` in place of its own, where that is text for the same number."""
    if len(written_rows) != len(result.rows):
        return text_rows

    def choose(text: str, value: Any, written: Any) -> str:
        is_same = isinstance(written, str) and not _compare_as_numbers(written, "" if value is None else str(value))
        return str(written) if is_same else text

    return [list(map(choose, *rows)) for rows in zip(text_rows, result.rows, written_rows, strict=True)]


def _find_source_columns(
    connection: sqlite3.Connection, query: str, number_columns: Sequence[NumberColumn]
) -> list[NumberColumn | None]:
    """Return, for each column that a query selects, the column of numbers that it is, or None.

    The query must have run under its guards, so that it is known to be one statement that only reads.
    """
    connection.execute(f"create temp view selected_columns as {query}")
    selected = connection.execute("select name, lower(type) from pragma_table_info('selected_columns')").fetchall()
    by_type = {column.declared_type: column for column in number_columns}
    return [by_type.get(kind) or _find_source_of_extreme(name, query, number_columns) for name, kind in selected]


def _find_source_of_extreme(name: str, query: str, number_columns: Sequence[NumberColumn]) -> NumberColumn | None:
    """Return the column of which a selected one is just the `min` or the `max`, or None."""
    extremes = (match for match in _EXTREME.finditer(query) if name == (match["alias"] or match["call"]))
    column_names = {match["column"].lower() for match in extremes}
    columns = [column for column in number_columns if column.column.name.lower() in column_names]
    return columns[0] if len(columns) == 1 else None


def _read_spellings(connection: sqlite3.Connection, source: NumberColumn, numbers: set[Any]) -> _Spellings:
    connection.execute("create temp table wanted_numbers (number)")
    connection.executemany("insert into wanted_numbers values (?)", ([number] for number in numbers - {None}))
    cell = f"numbers.{source.sql_name}"
    select = (
        f"select distinct {cell}, trim(texts.{source.column.text_column})"
        f" from {source.table.sql_name} as numbers cross join {source.table.text_table} as texts"
        f" where texts._rowid_ = numbers._rowid_ and ({cell} in wanted_numbers or (? and {cell} is null))"
    )
    spellings = defaultdict(list)
    for number, text in connection.execute(select, [None in numbers]).fetchall():
        spellings[number].append(text or "")
    connection.execute("drop table wanted_numbers")
    return spellings


def _spell_cell(value: Any, spellings: _Spellings) -> str:
    if value in spellings:
        return spellings[value][0]
    if isinstance(value, float):
        return _format_computed_number(value)
    if isinstance(value, bytes):
        return value.hex()
    return "" if value is None else str(value)


def _format_computed_number(value: float) -> str:
    """Format a number with at least one decimal, and with an exponent only if it is very small or very large."""
    number = Decimal(repr(value) if value.is_integer() else f"{value:.{_SIGNIFICANT_DIGITS}g}")
    if not number.is_finite() or not _SMALLEST_PLAIN_EXPONENT <= number.adjusted() <= _LARGEST_PLAIN_EXPONENT:
        return f"{value:.{_SIGNIFICANT_DIGITS}g}"
    text = f"{number:f}"
    return text if "." in text else f"{text}.0"


def _run_with_columns_as_text(
    connection: sqlite3.Connection, query: GuardedQuery, sources: Sequence[NumberColumn]
) -> list[tuple[Any, ...]]:
    """Return the query's rows if these columns hold their text, ordered as numbers, or none if it then fails.

    This tells which row a number came from, where one column has both `0.9` and `0.90`.
    """
    connection.create_collation("as_numbers", _compare_as_numbers)
    for table in {source.table for source in sources}:
        text_columns = {source.column for source in sources if source.table == table}
        expressions = (
            f"cast(trim(texts.{column.text_column}) as text) collate as_numbers as {quote_name(column.name)}"
            if column in text_columns
            else f"numbers.{quote_name(column.name)}"
            for column in table.columns
        )
        connection.execute(  # A temporary view hides the table of its name.
            f"create temp view {quote_name(table.name)} as select {', '.join(expressions)}"
            f" from {table.sql_name} as numbers join {table.text_table} as texts"
            " on texts._rowid_ = numbers._rowid_"
        )
    try:
        return query.run().rows
    except CheckError:
        if query.is_abandoned:
            raise
        return []


def _compare_as_numbers(first: str, second: str) -> int:
    first_key = _make_sort_key(first)
    second_key = _make_sort_key(second)
    return (first_key > second_key) - (first_key < second_key)


def _make_sort_key(cell: str) -> tuple[int, float, str]:
    """Return a key by which missing numbers sort first and other text last, as in SQLite."""
    value = normalize_number_cell(cell)
    if value is None:
        return 0, 0, ""
    try:
        return 1, float(value), ""
    except ValueError:
        return 2, 0, cell
