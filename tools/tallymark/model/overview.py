"""The contents of the HTML page. Secrets in its text are masked, but the text is not yet escaped for HTML."""

from collections.abc import Sequence
from datetime import date
from typing import NamedTuple

from tallymark.model.cards import Card
from tallymark.model.errors import CheckError
from tallymark.model.findings import STATUSES_BY_SEVERITY, Finding, Place, Report
from tallymark.model.witness_results import HistoryResult


class OverviewCheck(NamedTuple):
    """A claim, an invariant, a citation or a pin, with how it is tested and what the test found."""

    id: str  # For a citation, the start of its hash.
    place: Place
    description: str  # What it is about, in Markdown.
    expected: str  # What the record says, in Markdown. For a citation, who cites it.
    tests: tuple[str, ...]  # Its commands, or the file, page or repository that is looked at.
    actual: str  # What was found, on one line.
    findings: tuple[Finding, ...]
    marker_findings: tuple[Finding, ...] = ()  # The findings of the markers that name it.

    @property
    def status(self) -> str:
        """The most severe status among its findings, or `holds` if there are only notes or none."""
        return find_most_severe_status(self.findings) or "holds"


def find_most_severe_status(findings: Sequence[Finding]) -> str | None:
    """Return the most severe status among the findings, or None if there are only notes or none."""
    for status in STATUSES_BY_SEVERITY:
        if status != "note" and any(finding.status == status for finding in findings):
            return status
    return None


class OverviewItem(NamedTuple):
    """An entry or a row, with the findings that are located in it."""

    card: Card
    series: str
    title: str  # In Markdown.
    state: str  # The card's state, or a status such as `deprecated` if only that shows that it is not in force.
    findings: tuple[Finding, ...]


class Overview(NamedTuple):
    """Everything that the page shows about one record."""

    name: str  # The repository's name.
    day: date  # The day of the check.
    report: Report
    has_uncommitted: bool = False  # Whether the working tree had uncommitted changes.
    claims: tuple[OverviewCheck, ...] = ()
    invariants: tuple[OverviewCheck, ...] = ()
    citations: tuple[OverviewCheck, ...] = ()
    pins: tuple[OverviewCheck, ...] = ()
    entries: tuple[OverviewItem, ...] = ()
    rows: tuple[OverviewItem, ...] = ()  # The rows that are not listed above, or that are part of a relation.
    history: HistoryResult | CheckError | None = None  # An error if the replay failed, and None if there was none.
