"""The page's tables of claims, invariants, citations and pins."""

from collections.abc import Sequence
from typing import NamedTuple

from tallymark.model.findings import STATUSES_BY_SEVERITY
from tallymark.model.overview import Overview, OverviewCheck
from tallymark.output.html.findings import render_finding_messages
from tallymark.output.html.markup import Markup, render_collapsed, render_section, render_status_pill, tag
from tallymark.output.html.prose import render_inline

_STATUS_ORDER = (*STATUSES_BY_SEVERITY, "holds")
_VISIBLE_ROWS = 12  # A table with more than twice as many rows shows only this many at first.
_MAX_MESSAGES = 3  # For each row, and as many again for its markers.


class CheckHeaders(NamedTuple):
    """The column headers of a table of checks, apart from the last one, which is always `Result`."""

    subject: str
    expected: str
    test: str
    actual: str


class CheckTable(NamedTuple):
    """All checks of one kind, such as the claims."""

    title: str
    rows: Sequence[OverviewCheck]
    headers: CheckHeaders

    @property
    def anchor(self) -> str:
        """The HTML id of the table's section."""
        return self.title.lower()


def list_check_tables(overview: Overview) -> list[CheckTable]:
    """Return the tables that have any rows, in the order of the page."""
    tables = (
        CheckTable("Claims", overview.claims, CheckHeaders("Claim", "Says", "Command", "Gives")),
        CheckTable("Invariants", overview.invariants, CheckHeaders("Invariant", "Expects", "Command", "Gives")),
        CheckTable("Citations", overview.citations, CheckHeaders("Commit", "Cited in", "Repository", "Found")),
        CheckTable("Pins", overview.pins, CheckHeaders("Source", "Version", "Where", "Found")),
    )
    return [table for table in tables if table.rows]


def render_check_table(table: CheckTable) -> Markup:
    """Return the table's section, with the most severe rows first. Most of a long table is collapsed."""
    rows = sorted(table.rows, key=lambda row: _STATUS_ORDER.index(row.status))
    if len(rows) <= 2 * _VISIBLE_ROWS:
        return render_section(table.anchor, table.title, _render_table(rows, table.headers))
    hidden_rows = rows[_VISIBLE_ROWS:]
    summary = f"{len(hidden_rows):,} more"
    if all(row.status == "holds" for row in hidden_rows):
        summary += ", which all hold"
    visible = _render_table(rows[:_VISIBLE_ROWS], table.headers)
    collapsed = render_collapsed(summary, _render_table(hidden_rows, table.headers))
    return render_section(table.anchor, table.title, visible, collapsed)


def _render_table(rows: Sequence[OverviewCheck], headers: CheckHeaders) -> Markup:
    header_cells = (tag("th", header, scope="col") for header in (*headers, "Result"))
    body_rows = (_render_row(row, headers) for row in rows)
    return tag("table.checks", tag("thead", tag("tr", header_cells)), tag("tbody", body_rows))


def _render_row(row: OverviewCheck, headers: CheckHeaders) -> Markup:
    """Return a table row. On a narrow screen, page.css shows each cell's `data-label` in place of the header."""
    id_label = tag("span.id", row.id, title=row.place)
    description = tag("span.about", render_inline(row.description, is_markdown=True))
    messages = render_finding_messages(row.findings[:_MAX_MESSAGES])
    marker_messages = (
        tag(f"p.why.{finding.status}", f"Its marker in {finding.path}: ", render_inline(finding.message))
        for finding in row.marker_findings[:_MAX_MESSAGES]
    )
    return tag(
        f"tr.{row.status}",
        tag("th", id_label, " ", description, scope="row"),
        tag("td.value", render_inline(row.expected, is_markdown=True), data_label=headers.expected),
        tag("td.test", (tag("code", test) for test in row.tests), data_label=headers.test),
        tag("td.value", row.actual, data_label=headers.actual),
        tag("td.result", render_status_pill(row.status), messages, marker_messages),
    )
