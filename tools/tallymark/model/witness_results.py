"""The results that the `witness` and `history` commands give in addition to their findings."""

from typing import Literal, NamedTuple

from tallymark.model.findings import Finding

# `witnessed` means that the check failed on the fault, `vacuous` that it did not, and `unwitnessed` that it could not
# be tested.
WitnessStatus = Literal["witnessed", "vacuous", "unwitnessed"]
# Why a failure ended: it was put right, `accept` covered it, the thing that failed was deleted, or it became pending or
# skipped. None means that it has not ended.
FailureResolution = Literal["fixed", "accepted", "removed", "unchecked"] | None


class WitnessResult(NamedTuple):
    """The result of trying a fault on a row or a rule."""

    check: str  # The row's id, or the rule's name.
    status: WitnessStatus
    fault: str  # A description of the fault.
    observation: str  # What happened when it was tried.


class FailureSpan(NamedTuple):
    """A run of commits in which the same thing failed. The path and the message are those of its first finding."""

    rule: str
    id: str | None  # The entry or row that failed.
    first_commit: str
    closing_commit: str | None  # The first commit in which it no longer failed. None if it still fails.
    commit_count: int
    days: int  # Until the closing commit, or until today.
    start_date: str  # As YYYY-MM-DD.
    resolution: FailureResolution
    path: str | None
    message: str


class HistoryEvent(NamedTuple):
    """A change in one commit that a check of a later commit cannot see, such as the deletion of an entry."""

    kind: Literal["deleted", "reworded", "resealed", "disclosed"]
    id: str | None  # The entry or seal that changed. None for a receipt or a leak.
    commit: str
    date: str  # As YYYY-MM-DD.
    path: str
    line: int | None
    message: str


class HistoryResult(NamedTuple):
    """The result of replaying the checks on a branch's commits."""

    tip: str  # The last commit.
    dates_by_commit: dict[str, str]  # Each commit that was replayed, the oldest first.
    checked: dict[str, int]  # The counts for `Report.checked`, from the last commit that could be checked.
    failure_spans: list[FailureSpan]
    events: list[HistoryEvent]
    findings: list[Finding]  # The failures that have not ended, and what could not be replayed.
