"""Run a user's SQL so that it can only read, and only within the limits on time and size."""

import sqlite3
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any, NamedTuple

from tallymark.facts.sql.database import ResultDatabase, SourceColumn, load_database, quote_name
from tallymark.model import limits
from tallymark.model.errors import CheckError
from tallymark.util.regexes import lazy_regex
from tallymark.util.text import format_did_you_mean, format_list

_READING_ACTIONS = (sqlite3.SQLITE_SELECT, sqlite3.SQLITE_READ, sqlite3.SQLITE_FUNCTION, sqlite3.SQLITE_RECURSIVE)
# These reach outside the database, or give each reader another answer.
_REFUSED_FUNCTIONS = ("load_extension", "fts3_tokenizer", "random", "randomblob", "sqlite_version", "sqlite_source_id")
# Matches the start of a statement that reads, after any comments: `select`, `with` or `values`.
_READING_STATEMENT = lazy_regex(r"(?is)(?:\s|--[^\n]*+|/\*.*?\*/)*+(?:select|with|values)\b")
# Matches `'text'` or a comment.
_STRING_OR_COMMENT_PATTERN = r"'[^']*+'|--[^\n]*+|/\*.*?\*/"
# Matches text in double quotes where people mean a string by it: `= "forest"` or `in ("a", "b")`.
_DOUBLE_QUOTED_STRING_PATTERN = (
    r"""(?:(?<![<>])=|<>|\b(?:like|glob|then|else)|\|\||printf\()\s*+"[^"]*+"|\bin\s*+\(\s*+"[^)]*+\)"""
)
# Matches either of those, or else a name in double quotes, such as `"top 1"`. One with a quote in it has no group.
_QUOTED_TEXT = lazy_regex(
    rf"""(?is){_STRING_OR_COMMENT_PATTERN}|{_DOUBLE_QUOTED_STRING_PATTERN}|"(?P<name>[^"`]*+)"(?!")|(?:"[^"]*+")++"""
)
# Matches SQLite's message `no such column: r.f2`.
_UNKNOWN_NAME = lazy_regex(r"no such (?P<kind>table|column): (?:\w+\.(?=[^.]+$))??(?P<name>.+)")
_READ_ONLY_HINT = "write one SELECT statement"
_INTERRUPT_SECONDS = 0.5


class QueryResult(NamedTuple):
    """The names of the selected columns, and the rows."""

    columns: list[str]
    rows: list[tuple[Any, ...]]


def require_reading_statement(query: str) -> None:
    """Raise CheckError unless the query starts as one that reads. This spares loading the files for any other."""
    if not _READING_STATEMENT.match(query):
        raise CheckError("the query is refused, because it is no SELECT, and a query may only read", _READ_ONLY_HINT)


class GuardedQuery:
    """One query of a user, which may be run several times on a database."""

    def __init__(self, database: ResultDatabase, query: str, timeout: float) -> None:
        self._database = database
        self.text = query
        self._timeout = timeout
        self._seconds = limits.compute_search_seconds(timeout, database.byte_count)
        self._refused_function: str | None = None
        self.is_abandoned = False  # Whether a thread is still inside the query, so that the database cannot be used.

    def require_known_names(self) -> None:
        """Raise CheckError for an unknown name in double quotes, which SQLite would silently take for a string."""
        strict_query = _QUOTED_TEXT.sub(lambda match: f"`{match['name']}`" if match["name"] else match[0], self.text)
        self.run_variant(f"explain {strict_query}")

    def run(self) -> QueryResult:
        """Return the query's result. Raise CheckError if it is refused, is wrong, or passes a limit."""
        return self.run_variant(self.text)

    def run_variant(self, statement: str) -> QueryResult:
        """Run another statement under the same guards, in a thread, since an SQL function cannot be interrupted."""
        outcomes: list[QueryResult | CheckError] = []
        thread = threading.Thread(target=lambda: outcomes.append(self._fetch_result(statement)), daemon=True)
        thread.start()
        try:
            thread.join(self._seconds)
        finally:
            is_late = thread.is_alive()
            if is_late:
                self._stop(thread)
        if is_late:
            timeout_to_exceed = max(self._timeout, limits.DEFAULT_TIMEOUT_SECONDS)
            hint = f"end any recursion and join on columns, or raise `timeout` above {timeout_to_exceed:g}"
            raise CheckError(f"the query ran past the limit of {self._seconds:g} s", hint)
        if isinstance(outcomes[0], CheckError):
            raise outcomes[0]
        return outcomes[0]

    def _stop(self, thread: threading.Thread) -> None:
        self._database.connection.interrupt()
        thread.join(_INTERRUPT_SECONDS)
        if thread.is_alive():
            self.is_abandoned = True
            load_database.cache_clear()

    def _fetch_result(self, statement: str) -> QueryResult | CheckError:
        try:
            with self._allow_only_reading() as connection:
                cursor = connection.execute(statement)
                rows = []
                size = 0
                for row in cursor:
                    rows.append(row)
                    size += sum(len(str(cell)) + len(" | ") for cell in row)
                    if size > limits.MAX_OUTPUT_BYTES:
                        limit = limits.format_mib(limits.MAX_OUTPUT_BYTES)
                        return CheckError(f"the query gives more than the limit of {limit}", "add a WHERE or a LIMIT")
                return QueryResult([column[0] for column in cursor.description], rows)
        except (sqlite3.Error, MemoryError, ValueError) as error:
            return self._explain_error(error)

    @contextmanager
    def _allow_only_reading(self) -> Iterator[sqlite3.Connection]:
        connection = self._database.connection
        with suppress(sqlite3.OperationalError):  # The first use of these asks to write the schema.
            connection.execute("select * from json_each('0'), json_tree('0')").fetchall()
        longest_value = max(limits.MAX_OUTPUT_BYTES, 2 * self._database.byte_count)
        old_longest_value = connection.setlimit(sqlite3.SQLITE_LIMIT_LENGTH, longest_value)
        connection.set_authorizer(self._authorize)
        try:
            yield connection
        finally:
            connection.set_authorizer(None)
            connection.setlimit(sqlite3.SQLITE_LIMIT_LENGTH, old_longest_value)

    def _authorize(self, action: int, _table: str | None, name: str | None, *_others: str | None) -> int:
        """Tell SQLite whether the query may do one thing. For a call of a function, `name` is the function's."""
        if action == sqlite3.SQLITE_FUNCTION and name in _REFUSED_FUNCTIONS:
            self._refused_function = name
            return sqlite3.SQLITE_DENY
        return sqlite3.SQLITE_OK if action in _READING_ACTIONS else sqlite3.SQLITE_DENY

    def _explain_error(self, error: Exception) -> CheckError:
        """Return SQLite's error with a remedy."""
        message = str(error)
        if self._refused_function:
            message = f"the query is refused, because {self._refused_function}() does not depend on the files alone"
            return CheckError(message, "take the call out")
        if "authoriz" in message or "one statement" in message:
            return CheckError("the query is refused, because it does more than read, in one statement", _READ_ONLY_HINT)
        if "too big" in message or isinstance(error, MemoryError):
            return CheckError("the query makes a value that is past the limit on size", "select less")
        tables = self._database.tables
        listings = (f"{_format_name(table.name)} has {_list_columns(table.columns)}" for table in tables)
        if unknown := _UNKNOWN_NAME.match(message):
            column_names = [column.name for table in tables for column in table.columns]
            known_names = column_names if unknown["kind"] == "column" else [table.name for table in tables]
            message += format_did_you_mean(unknown["name"], known_names)
        return CheckError(f"the query cannot be run: {message}", f"it is SQLite's SQL; the table {'; '.join(listings)}")


def _list_columns(columns: tuple[SourceColumn, ...]) -> str:
    return format_list((_format_name(column.name) for column in columns), 20)


def _format_name(name: str) -> str:
    """Return a name as a query must write it."""
    return name if name.isidentifier() else quote_name(name)
