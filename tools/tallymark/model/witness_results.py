"""What `witness` and `history` have to say beside their findings."""

from typing import Literal, NamedTuple

from tallymark.model.findings import Finding

WitnessStatus = Literal["witnessed", "vacuous", "unwitnessed"]
FailureResolution = Literal["fixed", "accepted", "removed", "unchecked"] | None


class WitnessResult(NamedTuple):
    """A row or a rule, the fault that was tried on it, and what was seen then."""

    check: str
    status: WitnessStatus
    fault: str
    observation: str


class FailureSpan(NamedTuple):
    """A span of commits in which something was false. `ended` says how, and is None while it lasts."""

    rule: str
    id: str | None
    first_commit: str
    closing_commit: str | None
    commit_count: int
    days: int
    start_date: str
    resolution: FailureResolution
    path: str | None
    message: str


class HistoryEvent(NamedTuple):
    """What happened in one commit, and no later check can see."""

    kind: Literal["deleted", "reworded", "resealed", "disclosed"]
    id: str | None
    commit: str
    date: str
    path: str
    line: int | None
    message: str


class HistoryResult(NamedTuple):
    """`days` has each commit that was replayed, the oldest first, with its date.

    `findings` are the spans that are still open, and what could not be replayed.
    """

    tip: str
    dates_by_commit: dict[str, str]
    checked: dict[str, int]
    failure_spans: list[FailureSpan]
    events: list[HistoryEvent]
    findings: list[Finding]
