"""All that the page shows. Its text is masked, and is still to be escaped."""

from collections.abc import Sequence
from datetime import date
from typing import NamedTuple

from tallymark.model.cards import Card
from tallymark.model.errors import CheckError
from tallymark.model.findings import STATUSES_BY_SEVERITY, Finding, Place, Report
from tallymark.model.witness_results import HistoryResult


class OverviewCheck(NamedTuple):
    """A claim, an invariant, a citation or a pin: what it says, how that is tested, and what was seen.

    `about` and `says` are Markdown as it was typed. `markers` are the findings of prose that is bound to it.
    """

    id: str
    place: Place
    description: str
    expected: str
    tests: tuple[str, ...]
    actual: str
    findings: tuple[Finding, ...]
    marker_findings: tuple[Finding, ...] = ()

    @property
    def status(self) -> str:
        return find_most_severe_status(self.findings) or "holds"


def find_most_severe_status(findings: Sequence[Finding]) -> str | None:
    """The most severe status that is more than a note."""
    return next(
        (status for status in STATUSES_BY_SEVERITY[:-1] if any(found.status == status for found in findings)), None
    )


class OverviewItem(NamedTuple):
    """An entry or a row, with the findings that stand in it. `title` is Markdown as it was typed.

    `standing` is its card's, or else a status such as `deprecated` where that alone says that it is not in force.
    """

    card: Card
    series: str
    title: str
    state: str
    findings: tuple[Finding, ...]


class Overview(NamedTuple):
    """`rows` are those that no table here has, or that are part of a correction."""

    name: str
    day: date
    report: Report
    has_uncommitted: bool = False
    claims: tuple[OverviewCheck, ...] = ()
    invariants: tuple[OverviewCheck, ...] = ()
    citations: tuple[OverviewCheck, ...] = ()
    pins: tuple[OverviewCheck, ...] = ()
    entries: tuple[OverviewItem, ...] = ()
    rows: tuple[OverviewItem, ...] = ()
    history: HistoryResult | CheckError | None = None
