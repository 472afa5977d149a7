"""What a check has to say, and the verdict that follows from it."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

FindingStatus = Literal["fail", "pending", "skip", "note"]
ReportVerdict = Literal["holds", "fails", "pending"]

STATUSES_BY_SEVERITY: tuple[FindingStatus, ...] = ("fail", "pending", "skip", "note")
EXIT_CODES: Mapping[ReportVerdict, int] = {"holds": 0, "fails": 1, "pending": 2}
# The documented keys of `Report.checked`, which every report has in this order. A rule may count further kinds.
COUNTED_KINDS = (
    "entries",
    "claims",
    "invariants",
    "assertions",
    "markers",
    "citations",
    "repositories",
    "relations",
    "pins",
    "links",
    "verdicts",
    "seals",
    "receipts",
    "reviews",
)


class Place(NamedTuple):
    """A path from the repository's root, with a line and a column that count characters from 1."""

    path: str
    line: int | None = None
    column: int | None = None

    def __str__(self) -> str:
        return ":".join(str(part) for part in self if part is not None)


class Edit(NamedTuple):
    """New text for a part of a document. Offsets count in its text, which has no BOM and only LF line ends."""

    path: str
    start: int
    end: int
    text: str


@dataclass(frozen=True)
class Finding:
    """One thing that is false, unconfirmed, left out or worth knowing.

    `expected` is what the record says, `actual` is what was found, and `source` is the line at `place`.
    `edits` are what `fix` would write. `about` tells it from others of its rule, id and path, for `accept`.
    """

    rule: str
    status: FindingStatus
    message: str
    place: Place | None = None
    id: str | None = None
    hint: str | None = None
    expected: str | None = None
    actual: str | None = None
    related: tuple[Place, ...] = ()
    source: str | None = None
    edits: tuple[Edit, ...] = field(default=(), repr=False, compare=False)
    about: str | None = None
    is_accepted: bool = field(default=False, repr=False, compare=False)

    @property
    def subject(self) -> str:
        return f"{self.rule} {self.id}" if self.id else self.rule

    @property
    def path(self) -> str | None:
        return self.place.path if self.place else None

    @property
    def line(self) -> int | None:
        return self.place.line if self.place else None

    @property
    def column(self) -> int | None:
        return self.place.column if self.place else None


def sort_findings(findings: Iterable[Finding]) -> tuple[Finding, ...]:
    """The most severe first, and then by place."""
    return tuple(
        sorted(
            findings,
            key=lambda one: (STATUSES_BY_SEVERITY.index(one.status), one.path or "", one.line or 0, one.column or 0),
        )
    )


@dataclass(frozen=True)
class Report:
    """The result of one run: every finding, the commit, and how many things of each kind were checked.

    `base` is the commit that the record was compared with, and `url` the address that `verify` cloned. `details` are
    the further keys that a command has in JSON. As text, its `table` stands before the findings, and its `summary`
    in place of the counts. `all_clear` is what is said where nothing fails.
    """

    findings: tuple[Finding, ...]
    commit: str | None = None
    checked: Mapping[str, int] = field(default_factory=lambda: dict.fromkeys(COUNTED_KINDS, 0))
    base: str | None = None
    url: str | None = None
    details: Mapping[str, object] = field(default_factory=dict)
    table: str = ""
    summary: str = ""
    success_message: str = "nothing is false"

    @property
    def verdict(self) -> ReportVerdict:
        statuses = {finding.status for finding in self.findings}
        if "fail" in statuses:
            return "fails"
        return "pending" if "pending" in statuses else "holds"

    @property
    def exit(self) -> int:
        return EXIT_CODES[self.verdict]


def combine_reports(reports: Sequence[Report]) -> Report:
    """Several records' reports as one, with the worst of their verdicts."""
    if len(reports) == 1:
        return reports[0]
    findings = tuple(finding for report in reports for finding in report.findings)
    checked = dict.fromkeys(COUNTED_KINDS, 0)
    for report in reports:
        for kind, count in report.checked.items():
            checked[kind] = checked.get(kind, 0) + count
    return Report(findings, checked=checked)
