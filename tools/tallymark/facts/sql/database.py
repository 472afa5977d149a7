"""Load result files into SQLite as text. The tables that a query sees are made from that text."""

import posixpath
import sqlite3
import statistics
from collections.abc import Callable, Sequence
from functools import lru_cache, partial
from itertools import chain, islice
from typing import Any, NamedTuple

from tallymark.model import limits
from tallymark.model.errors import CheckError
from tallymark.model.result_tables import ResultTable
from tallymark.parse.result_files.readers import read_result_table
from tallymark.syntax.number_cells import DecimalMark, find_decimal_mark

_ROWS_FOR_DECIMAL_MARKS = 200
# The path and the contents of each file.
ResultFiles = tuple[tuple[str, bytes], ...]


class SourceColumn(NamedTuple):
    """A column of a result file."""

    name: str  # As a query names it.
    text_column: str  # Its name in the table of text.


class SourceTable(NamedTuple):
    """A result file whose text is in the database."""

    path: str
    name: str  # As a query names it.
    text_table: str  # The table that has its cells as text, with the same rowids.
    columns: tuple[SourceColumn, ...]
    delimiter: str | None
    decimal_marks: frozenset[DecimalMark]  # Those that its first rows show.

    @property
    def sql_name(self) -> str:
        """The full name, in quotes, of the table that a query sees."""
        return f"main.{quote_name(self.name)}"


class ResultDatabase(NamedTuple):
    """A database in memory, with the text of some result files in the schema `files`."""

    connection: sqlite3.Connection
    tables: tuple[SourceTable, ...]
    byte_count: int  # The size of the files.


def quote_name(name: str) -> str:
    """Return the name of a table or a column as an SQL identifier."""
    return '"{}"'.format(name.replace('"', '""'))


@lru_cache(maxsize=2)  # Many claims ask about one file.
def load_database(files: ResultFiles) -> ResultDatabase:
    """Return a database with these files. Callers share it, and must roll back what they change."""
    connection = sqlite3.connect(":memory:", isolation_level=None, check_same_thread=False)
    connection.execute("attach ':memory:' as files")
    connection.create_aggregate("median", 1, partial(_Aggregate, statistics.median))  # type: ignore[arg-type]
    connection.create_aggregate("stdev", 1, partial(_Aggregate, statistics.stdev))  # type: ignore[arg-type]
    connection.execute("begin")
    tables: dict[str, SourceTable] = {}
    for number, (path, data) in enumerate(files):
        name = posixpath.splitext(posixpath.basename(path))[0]
        if other := tables.get(name.lower()):
            raise CheckError(f"{other.path} and {path} would both be the table `{name}`", "rename one, or leave it out")
        tables[name.lower()] = _load_table(connection, path, name, f"files.t{number}", read_result_table(path, data))
    connection.execute("commit")
    return ResultDatabase(connection, tuple(tables.values()), byte_count=sum(len(data) for _, data in files))


def _load_table(
    connection: sqlite3.Connection, path: str, name: str, text_table: str, table: ResultTable
) -> SourceTable:
    if len(table.columns) > limits.MAX_SQL_COLUMNS:
        raise CheckError(f"{path} has more than the limit of {limits.MAX_SQL_COLUMNS} columns", "split it")
    text_columns = [f"c{number}" for number in range(len(table.columns))]
    connection.execute(f"create table {text_table} ({', '.join(f'{column} text' for column in text_columns)})")
    try:
        _insert_rows(connection, text_table, table)
    except UnicodeEncodeError:
        raise CheckError(f"{path} has an escape that is half of a character", "fix the file") from None
    columns: dict[str, SourceColumn] = {}
    for number, (column_name, column) in enumerate(zip(table.columns, text_columns, strict=True), 1):
        if not column_name and not connection.execute(f"select 1 from {text_table} where {column} != ''").fetchone():
            continue  # A spreadsheet saves the empty columns around a table.
        column_name = column_name or f"column{number}"
        if column_name.lower() in columns:
            raise CheckError(f"{path} has two columns named `{column_name}`", "give each column a name of its own")
        columns[column_name.lower()] = SourceColumn(column_name, column)
    first_rows = connection.execute(f"select * from {text_table} limit {_ROWS_FOR_DECIMAL_MARKS}")
    marks = (find_decimal_mark(cell) for row in first_rows for cell in row if cell)
    return SourceTable(path, name, text_table, tuple(columns.values()), table.delimiter, frozenset(filter(None, marks)))


def _insert_rows(connection: sqlite3.Connection, text_table: str, table: ResultTable) -> None:
    """Insert many rows with each statement, which takes half as long as one at a time."""
    width = len(table.columns)
    row_placeholders = f"({','.join('?' * width)})"
    cells = chain.from_iterable(table.rows)
    while batch := list(islice(cells, limits.MAX_SQL_COLUMNS // width * width)):
        connection.execute(
            f"insert into {text_table} values {','.join([row_placeholders] * (len(batch) // width))}", batch
        )


class _Aggregate:
    """An aggregate function of SQL that applies a function to the numbers of a group."""

    def __init__(self, compute: Callable[[Sequence[float]], float]) -> None:
        self._compute = compute
        self._numbers: list[float] = []

    def step(self, value: Any) -> None:
        if value is not None:
            self._numbers.append(float(value))

    def finalize(self) -> float | None:
        try:
            return self._compute(self._numbers)
        except statistics.StatisticsError:  # There are too few numbers.
            return None
