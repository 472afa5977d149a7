"""The findings that a check reports, and the report that gives their verdict."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from tallymark.model.ids import IdKey

# `pending` means not confirmed yet, `skip` means not checked, and `note` is only for information.
FindingStatus = Literal["fail", "pending", "skip", "note"]
ReportVerdict = Literal["holds", "fails", "pending"]
# The first and the last of some consecutive ids.
IdRange = tuple[IdKey, IdKey]

# The most severe is first.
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
    "statements",
)


class Place(NamedTuple):
    """A position in a file. The path is from the repository's root, and lines and columns count from 1."""

    path: str
    line: int | None = None
    column: int | None = None  # In characters.

    def __str__(self) -> str:
        return ":".join(str(part) for part in self if part is not None)


class Edit(NamedTuple):
    """A replacement for a span of a document. Offsets count in its text, which has no BOM and only LF line ends."""

    path: str
    start: int
    end: int
    text: str


class StaleSpan(NamedTuple):
    """The commits between which a statement became false, as full hashes."""

    true_at: str
    false_since: str | None  # None if the change is not committed.


@dataclass(frozen=True)
class Finding:
    """One thing that a check found to be false, unconfirmed, unchecked or worth knowing."""

    rule: str
    status: FindingStatus
    message: str
    place: Place | None = None
    id: str | None = None  # The id of the entry or row that it concerns.
    hint: str | None = None  # What to do about it.
    expected: str | None = None  # What the record says.
    actual: str | None = None  # What was found.
    related: tuple[Place, ...] = ()  # Other places that are involved.
    source: str | None = None  # The text of the line at `place`.
    edits: tuple[Edit, ...] = field(default=(), repr=False, compare=False)  # What `fix` would write.
    about: str | None = None  # Tells it apart from other findings with the same rule, id and path, for `accept`.
    is_accepted: bool = field(default=False, repr=False, compare=False)  # Whether `accept` made it a skip.
    detail: str | None = None  # A further line for the reader, such as since when it is false.
    stale_span: StaleSpan | None = None  # Only for a stale statement.
    # What else may be reported for the same cause: the id that no entry has, and the target of the link concerned.
    missing_id: str | None = field(default=None, repr=False, compare=False)
    link_target: str | None = field(default=None, repr=False, compare=False)
    missing_range: IdRange | None = field(default=None, repr=False, compare=False)  # The ids that `numbering` misses.

    @property
    def subject(self) -> str:
        """Its rule and its id, such as `claim DRV-01`."""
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
    """Sort findings with the most severe first, and then by place."""

    def get_sort_key(finding: Finding) -> tuple[int, str, int, int]:
        severity_rank = STATUSES_BY_SEVERITY.index(finding.status)
        return severity_rank, finding.path or "", finding.line or 0, finding.column or 0

    return tuple(sorted(findings, key=get_sort_key))


@dataclass(frozen=True)
class Report:
    """The result of one run: every finding, the commit, and how many things of each kind were checked."""

    findings: tuple[Finding, ...]
    commit: str | None = None
    checked: Mapping[str, int] = field(default_factory=lambda: dict.fromkeys(COUNTED_KINDS, 0))
    base: str | None = None  # The commit that the record was compared with.
    url: str | None = None  # The address that `verify` cloned.
    details: Mapping[str, object] = field(default_factory=dict)  # Further keys that a command adds to its JSON.
    table: str = ""  # Printed before the findings in text output.
    summary: str = ""  # Printed in place of the counts in text output.
    success_message: str = "nothing is false"  # Printed if nothing fails.
    command: str = "check"  # What made it. Code scanning keeps the results of each command apart.

    @property
    def verdict(self) -> ReportVerdict:
        """`fails` if any finding fails, or else `pending` if any is pending, or else `holds`."""
        statuses = {finding.status for finding in self.findings}
        if "fail" in statuses:
            return "fails"
        return "pending" if "pending" in statuses else "holds"

    @property
    def exit(self) -> int:
        """The exit code for the verdict."""
        return EXIT_CODES[self.verdict]


def combine_reports(reports: Sequence[Report]) -> Report:
    """Merge the reports of several records into one, with all their findings and the sums of their counts."""
    if len(reports) == 1:
        return reports[0]
    findings = tuple(finding for report in reports for finding in report.findings)
    checked = dict.fromkeys(COUNTED_KINDS, 0)
    for report in reports:
        for kind, count in report.checked.items():
            checked[kind] = checked.get(kind, 0) + count
    return Report(findings, checked=checked)
