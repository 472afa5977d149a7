"""Refuse an answer that depends on cells which are no data: text among numbers, or a spreadsheet's row of totals."""

import math
import sqlite3
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from itertools import count

from tallymark.facts.sql.comparisons import find_compared_texts, replace_compared_texts
from tallymark.facts.sql.database import SourceTable
from tallymark.facts.sql.guards import GuardedQuery, QueryResult
from tallymark.facts.sql.tables import NumberColumn
from tallymark.model.errors import CheckError
from tallymark.util.regexes import lazy_regex
from tallymark.util.text import shorten

# Matches `Total`, `Grand total:` or `Summe`.
_TOTAL_LABEL = lazy_regex(r"(?i)\s*(?:grand )?(?:totals?|totale|sum|summe|gesamt)\W*")
# Matches what ranks or combines rows: `order by` or `avg(`.
_RANKING_OR_AGGREGATE = lazy_regex(r"(?i)\border\s+by\b|\b(?:avg|count|max|median|min|stdev|sum|total)\s*\(")
_FIRST_STAND_IN = -987_654_321_012.5  # A number that no result file is likely to have.


def require_no_effect_of_text(
    connection: sqlite3.Connection, query: GuardedQuery, result: QueryResult, columns: Sequence[NumberColumn]
) -> None:
    """Raise CheckError if the result depends on text among numbers, which SQLite sorts above them and adds as 0.

    The query is run again with NULL in place of such text. A text that it tests for becomes a very low number instead,
    in the cells and in the query, so that the test still works.
    """
    text_cells = {column: cells for column in columns if (cells := _list_text_cells(connection, column))}
    if not text_cells:
        return
    ignored_values: set[object] = {text for cells in text_cells.values() for _, text in cells}
    stand_ins = count(_FIRST_STAND_IN, -1)
    statement = query.text
    with _undo_changes(connection, query):
        for column in text_cells:
            compared_texts = find_compared_texts(statement, column.column.name) & ignored_values
            numbers = dict(zip(compared_texts, stand_ins, strict=False))
            statement = replace_compared_texts(statement, column.column.name, numbers)
            ignored_values.update(numbers.values())
            update = f"update {column.table.sql_name} set {column.sql_name} = ? where _rowid_ = ?"
            connection.executemany(update, ((numbers.get(text), row) for row, text in text_cells[column]))
        other_rows = query.run_variant(statement).rows
    if _blank_values(result.rows, ignored_values) != _blank_values(other_rows, ignored_values):
        column, ((row, text), *_) = next(iter(text_cells.items()))
        name = column.column.name
        message = f"row {row} of {column.table.path} has `{shorten(text, 60)}` among the numbers of `{name}`"
        hint = f"empty such cells, leave their rows out with WHERE, or write cast({name} as text) to read text"
        raise CheckError(f"{message}, and such text changes the answer", hint)


def _list_text_cells(connection: sqlite3.Connection, column: NumberColumn) -> list[tuple[int, str]]:
    """Return the row's number and the text of each cell of a column that is text."""
    select = f"select _rowid_, {column.sql_name} from {column.table.sql_name} where {column.sql_name} >= ''"
    return [] if column.is_plain else connection.execute(select).fetchall()


def _blank_values(rows: Sequence[Sequence[object]], values: set[object]) -> list[list[object]]:
    return [[None if cell in values else cell for cell in row] for row in rows]


def require_no_effect_of_totals(
    connection: sqlite3.Connection, query: GuardedQuery, result: QueryResult, table: SourceTable
) -> None:
    """Raise CheckError if a query ranks or combines a table's row of totals with the others, and does not name it."""
    label = _find_label_of_totals(connection, table)
    if not label or f"'{label}'" in query.text or not _RANKING_OR_AGGREGATE.search(query.text):
        return
    with _undo_changes(connection, query):
        connection.execute(f"delete from {table.sql_name} where _rowid_ = (select max(_rowid_) from {table.sql_name})")
        other_rows = query.run().rows
    if other_rows != result.rows:
        message = f"the last row of {table.path}, `{label}`, is the sum of the others, and the query takes it for data"
        raise CheckError(message, f"delete that row, or leave it out with a condition such as != '{label}'")


def _find_label_of_totals(connection: sqlite3.Connection, table: SourceTable) -> str | None:
    """Return the label of the last row, if that is a word such as `Total` and the row has the sum of a column."""
    last_row = connection.execute(f"select * from {table.text_table} order by _rowid_ desc limit 1").fetchone()
    label = next((cell.strip() for cell in last_row or () if cell and _TOTAL_LABEL.fullmatch(cell)), None)
    for column in table.columns if label else ():
        number = f"cast(replace({column.text_column}, ',', '{'.' if ',' in table.decimal_marks else ''}') as real)"
        # With `max`, SQLite takes the other selected values from the row that has the maximum.
        select = f"select {number}, total({number}), max(_rowid_) from {table.text_table}"
        last_number, sum_with_last, _ = connection.execute(select).fetchone()
        if last_number and math.isclose(2 * last_number, sum_with_last, rel_tol=0.001):
            return label
    return None


@contextmanager
def _undo_changes(connection: sqlite3.Connection, query: GuardedQuery) -> Iterator[None]:
    connection.execute("savepoint unchanged")
    try:
        yield
    finally:
        if not query.is_abandoned and connection.in_transaction:
            connection.execute("rollback to unchanged")
