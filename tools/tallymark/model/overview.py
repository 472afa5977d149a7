"""All that the page shows. Its text is masked, and is still to be escaped."""

from datetime import date
from typing import NamedTuple

from tallymark.model.cards import Card
from tallymark.model.findings import STATUSES, Finding, Place, Refusal, Report
from tallymark.model.trials import History


class Checked(NamedTuple):
    """A claim, an invariant, a citation or a pin: what it says, how that is tested, and what was seen."""

    id: str
    place: Place
    about: str
    says: str
    tests: tuple[str, ...]
    seen: str
    findings: tuple[Finding, ...]

    @property
    def status(self) -> str:
        return worst(self.findings) or "holds"


def worst(findings: tuple[Finding, ...]) -> str | None:
    """The gravest status that is more than a note."""
    return next((status for status in STATUSES[:-1] if any(found.status == status for found in findings)), None)


class Listed(NamedTuple):
    """An entry, with the findings that stand in it."""

    card: Card
    series: str
    findings: tuple[Finding, ...]


class Overview(NamedTuple):
    """`rows` are those that correct something or are corrected. `is_edited` is for uncommitted changes."""

    name: str
    day: date
    report: Report
    is_edited: bool = False
    claims: tuple[Checked, ...] = ()
    invariants: tuple[Checked, ...] = ()
    citations: tuple[Checked, ...] = ()
    pins: tuple[Checked, ...] = ()
    entries: tuple[Listed, ...] = ()
    rows: tuple[Card, ...] = ()
    history: History | Refusal | None = None
