"""Build the faults that add a table of rows, which work in a record of any layout."""

from collections.abc import Mapping

from tallymark.fixes.tables import format_markdown_table
from tallymark.model.faults import FAULT_HOST_FILE, AppendText, Fault

PLANTED_ID = "PLANTED-1"


def build_row_fault(description: str, *rows: Mapping[str, str]) -> Fault:
    """Return a fault that adds a table with these rows, given as cells by column. The id defaults to PLANTED_ID."""
    table = format_markdown_table([{"id": PLANTED_ID, **row} for row in rows])
    return Fault(f"a new row: {description}", AppendText(table, FAULT_HOST_FILE))


def build_assertion_row(claim: str, **other_cells: str) -> dict[str, str]:
    """Return the cells of an ASSERTED row that has a valid date and source."""
    return {"claim": claim, "date": "2000-01-01", "source": "nobody", **other_cells}
