"""All that the page shows. Its text is masked, and is still to be escaped."""

from collections.abc import Sequence
from datetime import date
from typing import NamedTuple

from tallymark.model.cards import Card
from tallymark.model.errors import Refusal
from tallymark.model.findings import STATUSES, Finding, Place, Report
from tallymark.model.witness_results import History


class Checked(NamedTuple):
    """A claim, an invariant, a citation or a pin: what it says, how that is tested, and what was seen.

    `about` and `says` are Markdown as it was typed. `markers` are the findings of prose that is bound to it.
    """

    id: str
    place: Place
    about: str
    says: str
    tests: tuple[str, ...]
    seen: str
    findings: tuple[Finding, ...]
    markers: tuple[Finding, ...] = ()

    @property
    def status(self) -> str:
        return worst(self.findings) or "holds"


def worst(findings: Sequence[Finding]) -> str | None:
    """The gravest status that is more than a note."""
    return next((status for status in STATUSES[:-1] if any(found.status == status for found in findings)), None)


class Listed(NamedTuple):
    """An entry or a row, with the findings that stand in it. `title` is Markdown as it was typed.

    `standing` is its card's, or else a status such as `deprecated` where that alone says that it is not in force.
    """

    card: Card
    series: str
    title: str
    standing: str
    findings: tuple[Finding, ...]


class Overview(NamedTuple):
    """`rows` are those that no table here has, or that are part of a correction."""

    name: str
    day: date
    report: Report
    has_uncommitted: bool = False
    claims: tuple[Checked, ...] = ()
    invariants: tuple[Checked, ...] = ()
    citations: tuple[Checked, ...] = ()
    pins: tuple[Checked, ...] = ()
    entries: tuple[Listed, ...] = ()
    rows: tuple[Listed, ...] = ()
    history: History | Refusal | None = None
