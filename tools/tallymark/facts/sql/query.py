"""Answer an SQL query about result files, as one value or as a Markdown table."""

import sqlite3
from collections.abc import Sequence

from tallymark.facts.sql.database import ResultFiles, load_database
from tallymark.facts.sql.guards import GuardedQuery, QueryResult, require_reading_statement
from tallymark.facts.sql.spellings import spell_result
from tallymark.facts.sql.stray_cells import require_no_effect_of_text, require_no_effect_of_totals
from tallymark.facts.sql.tables import create_table
from tallymark.fixes.markdown_literals import escape_table_cell
from tallymark.model.errors import CheckError
from tallymark.syntax.table_cells import join_cells
from tallymark.util.regexes import lazy_regex

# Matches the `<` that opens `<unk>` or `<!--`, which Markdown would take for HTML.
_TAG_START = lazy_regex("<(?=[A-Za-z/!?])")


def answer_sql_query(query: str, files: ResultFiles, timeout: float) -> str:
    """Return one cell bare, and any larger result as a Markdown table. Raise CheckError if there is no row."""
    require_reading_statement(query)
    database = load_database(files)
    connection = database.connection
    guarded_query = GuardedQuery(database, query, timeout)
    connection.execute("begin")
    try:
        number_columns = [column for table in database.tables for column in create_table(connection, table, query)]
        guarded_query.require_known_names()
        result = guarded_query.run()
        require_no_effect_of_text(connection, guarded_query, result, number_columns)
        for table in database.tables:
            require_no_effect_of_totals(connection, guarded_query, result, table)
        _require_answer(result)
        rows = spell_result(connection, guarded_query, result, number_columns)
    except sqlite3.Error as error:
        raise CheckError(f"the query cannot be run: {error}", "simplify it, or rename the file or column") from error
    finally:
        if not guarded_query.is_abandoned:
            connection.rollback()
    if len(rows) == len(result.columns) == 1:
        return rows[0][0]
    return "\n".join(map(_format_row, [result.columns, ["---"] * len(result.columns), *rows]))


def _require_answer(result: QueryResult) -> None:
    if not result.rows:
        raise CheckError("the query gives no row", "check its conditions; to claim that there is none, use count(*)")
    if result.rows == [(None,)]:
        raise CheckError("the query gives NULL, which is no value", "check its conditions, and the cells that it reads")


def _format_row(cells: Sequence[str]) -> str:
    escaped_cells = (_TAG_START.sub("&lt;", escape_table_cell(cell)).replace("\n", "<br>") for cell in cells)
    return join_cells(escaped_cells)
