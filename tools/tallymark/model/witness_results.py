"""What `witness` and `history` have to say beside their findings."""

from typing import Literal, NamedTuple

from tallymark.model.findings import Finding

Result = Literal["witnessed", "vacuous", "unwitnessed"]
Ending = Literal["fixed", "accepted", "removed", "unchecked"] | None


class Trial(NamedTuple):
    """A row or a rule, the fault that was tried on it, and what was seen then."""

    check: str
    result: Result
    fault: str
    seen: str


class Stretch(NamedTuple):
    """A span of commits in which something was false. `ended` says how, and is None while it lasts."""

    rule: str
    id: str | None
    first: str
    fixed: str | None
    commits: int
    days: int
    date: str
    ended: Ending
    path: str | None
    message: str


class Event(NamedTuple):
    """What happened in one commit, and no later check can see."""

    kind: Literal["deleted", "reworded", "resealed", "disclosed"]
    id: str | None
    commit: str
    date: str
    path: str
    line: int | None
    message: str


class History(NamedTuple):
    """`days` has each commit that was replayed, the oldest first, with its date.

    `findings` are the spans that are still open, and what could not be replayed.
    """

    tip: str
    days: dict[str, str]
    checked: dict[str, int]
    stretches: list[Stretch]
    events: list[Event]
    findings: list[Finding]
