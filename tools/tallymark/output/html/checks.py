"""The tables of claims, invariants, citations and pins."""

from collections.abc import Sequence
from typing import NamedTuple

from tallymark.model.findings import STATUSES
from tallymark.model.overview import Checked, Overview
from tallymark.output.html.findings import brief
from tallymark.output.html.markup import Markup, pill, section, tag
from tallymark.output.html.prose import inline

_ORDER = (*STATUSES, "holds")
_SHOWN = 12


class Kind(NamedTuple):
    title: str
    rows: Sequence[Checked]
    columns: tuple[str, str, str, str]


def kinds(page: Overview) -> list[Kind]:
    found = (
        Kind("Claims", page.claims, ("Claim", "Says", "Command", "Gives")),
        Kind("Invariants", page.invariants, ("Invariant", "Expects", "Command", "Gives")),
        Kind("Citations", page.citations, ("Commit", "Cited in", "Repository", "Found")),
        Kind("Pins", page.pins, ("Source", "Version", "Where", "Found")),
    )
    return [kind for kind in found if kind.rows]


def _row(row: Checked, columns: Sequence[str]) -> Markup:
    return tag(
        f"tr.{row.status}",
        tag(
            "th",
            tag("span.id", row.id, title=row.place),
            " ",
            tag("span.about", inline(row.about, markdown=True)),
            scope="row",
        ),
        tag("td.value", inline(row.says, markdown=True), data_label=columns[1]),
        tag("td.test", (tag("code", test) for test in row.tests), data_label=columns[2]),
        tag("td.value", row.seen, data_label=columns[3]),
        tag(
            "td.result",
            pill(row.status),
            brief(row.findings[:3]),
            (tag(f"p.why.{one.status}", f"Its marker in {one.path}: ", inline(one.message)) for one in row.markers[:3]),
        ),
    )


def _table(kind: Kind, rows: Sequence[Checked]) -> Markup:
    head = tag("thead", tag("tr", (tag("th", name, scope="col") for name in (*kind.columns, "Result"))))
    return tag("table.checks", head, tag("tbody", (_row(row, kind.columns) for row in rows)))


def table(kind: Kind) -> Markup:
    """The gravest first. Of a long table, the rest is behind a line that opens."""
    rows = sorted(kind.rows, key=lambda row: _ORDER.index(row.status))
    first, rest = (rows, []) if len(rows) <= 2 * _SHOWN else (rows[:_SHOWN], rows[_SHOWN:])
    more = f"{len(rest):,} more" + ", which all hold" * all(row.status == "holds" for row in rest)
    behind = tag("details.more", tag("summary", more), _table(kind, rest)) if rest else None
    return section(kind.title.lower(), kind.title, _table(kind, first), behind)
