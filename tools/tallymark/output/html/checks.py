"""The tables of claims, invariants, citations and pins."""

from collections.abc import Sequence
from typing import NamedTuple

from tallymark.model.findings import STATUSES_BY_SEVERITY
from tallymark.model.overview import Overview, OverviewCheck
from tallymark.output.html.findings import render_finding_messages
from tallymark.output.html.markup import Markup, render_section, render_status_pill, tag
from tallymark.output.html.prose import render_inline

_ORDER = (*STATUSES_BY_SEVERITY, "holds")
_SHOWN = 12


class CheckTable(NamedTuple):
    title: str
    rows: Sequence[OverviewCheck]
    columns: tuple[str, str, str, str]


def list_check_tables(page: Overview) -> list[CheckTable]:
    found = (
        CheckTable("Claims", page.claims, ("Claim", "Says", "Command", "Gives")),
        CheckTable("Invariants", page.invariants, ("Invariant", "Expects", "Command", "Gives")),
        CheckTable("Citations", page.citations, ("Commit", "Cited in", "Repository", "Found")),
        CheckTable("Pins", page.pins, ("Source", "Version", "Where", "Found")),
    )
    return [kind for kind in found if kind.rows]


def _row(row: OverviewCheck, columns: Sequence[str]) -> Markup:
    return tag(
        f"tr.{row.status}",
        tag(
            "th",
            tag("span.id", row.id, title=row.place),
            " ",
            tag("span.about", render_inline(row.description, markdown=True)),
            scope="row",
        ),
        tag("td.value", render_inline(row.expected, markdown=True), data_label=columns[1]),
        tag("td.test", (tag("code", test) for test in row.tests), data_label=columns[2]),
        tag("td.value", row.actual, data_label=columns[3]),
        tag(
            "td.result",
            render_status_pill(row.status),
            render_finding_messages(row.findings[:3]),
            (
                tag(f"p.why.{one.status}", f"Its marker in {one.path}: ", render_inline(one.message))
                for one in row.marker_findings[:3]
            ),
        ),
    )


def _table(kind: CheckTable, rows: Sequence[OverviewCheck]) -> Markup:
    head = tag("thead", tag("tr", (tag("th", name, scope="col") for name in (*kind.columns, "Result"))))
    return tag("table.checks", head, tag("tbody", (_row(row, kind.columns) for row in rows)))


def render_check_table(kind: CheckTable) -> Markup:
    """The most severe first. Of a long table, the rest is behind a line that opens."""
    rows = sorted(kind.rows, key=lambda row: _ORDER.index(row.status))
    first, rest = (rows, []) if len(rows) <= 2 * _SHOWN else (rows[:_SHOWN], rows[_SHOWN:])
    more = f"{len(rest):,} more" + ", which all hold" * all(row.status == "holds" for row in rest)
    behind = tag("details.more", tag("summary", more), _table(kind, rest)) if rest else None
    return render_section(kind.title.lower(), kind.title, _table(kind, first), behind)
