"""Turn the findings of consecutive commits into failure spans: runs of commits in which the same thing failed."""

from collections.abc import Container, Sequence
from dataclasses import dataclass
from datetime import datetime

from tallymark.model.document import is_markdown
from tallymark.model.findings import Finding
from tallymark.model.ids import parse_id, qualify_id
from tallymark.model.record import Record
from tallymark.model.witness_results import FailureResolution, FailureSpan

_FailureKey = tuple[object, ...]


@dataclass
class _TrackedFailure:
    """The state of one failure span while the commits are replayed."""

    first_commit: str
    start_time: datetime
    first_finding: Finding
    latest_finding: Finding
    qualified_id: str | None  # The finding's id, with the folder if it is a package's.
    has_item_at_start: bool  # Whether the finding's id named an entry or a row in the first commit.
    commit_count: int = 0
    closed_span: FailureSpan | None = None  # None while the failure lasts.

    def to_failure_span(
        self, end_time: datetime, closing_commit: str | None = None, resolution: FailureResolution = None
    ) -> FailureSpan:
        """Return the span up to `end_time`, described by its first finding."""
        return FailureSpan(
            rule=self.first_finding.rule,
            id=self.qualified_id,
            first_commit=self.first_commit,
            closing_commit=closing_commit,
            commit_count=self.commit_count,
            days=max(0, (end_time - self.start_time).days),
            start_date=str(self.start_time.date()),
            resolution=resolution,
            path=self.first_finding.path,
            message=self.first_finding.message,
        )


class FailureSpanTracker:
    """Opens and closes failure spans as it is given the findings of each commit, the oldest commit first."""

    def __init__(self) -> None:
        self._open_failures: dict[_FailureKey, _TrackedFailure] = {}
        self._all_failures: list[_TrackedFailure] = []

    def add_commit(self, commit: str, time: datetime, findings: Sequence[Finding], record: Record | None) -> None:
        """Update the spans with the findings of the next commit. `record` is None if it could not be checked."""
        # The findings are reversed so that the first of several with the same key is kept.
        failing = {
            _get_failure_key(finding, record): finding for finding in reversed(findings) if finding.status == "fail"
        }
        unconfirmed = {
            _get_failure_key(finding, record): finding for finding in findings if finding.status in ("pending", "skip")
        }
        if record is not None:
            for key, failure in list(self._open_failures.items()):
                if key not in failing and _can_close(failure, record, failing):
                    resolution = _classify_resolution(failure, record, unconfirmed.get(key))
                    failure.closed_span = failure.to_failure_span(time, commit, resolution)
                    del self._open_failures[key]
        self._open_spans(commit, time, failing, record)
        for failure in self._open_failures.values():
            failure.commit_count += 1

    def _open_spans(
        self, commit: str, time: datetime, failing: dict[_FailureKey, Finding], record: Record | None
    ) -> None:
        """Open a span for each new failure, and update the latest finding of the others."""
        for key, finding in reversed(failing.items()):  # This restores the order of the findings.
            if key in self._open_failures:
                self._open_failures[key].latest_finding = finding
                continue
            failure = _TrackedFailure(
                first_commit=commit,
                start_time=time,
                first_finding=finding,
                latest_finding=finding,
                qualified_id=_qualify_finding_id(record, finding),
                has_item_at_start=_has_item(record, finding),
            )
            self._open_failures[key] = failure
            self._all_failures.append(failure)

    def list_spans(self, now: datetime) -> list[FailureSpan]:
        """Return all spans in the order in which they began. Open spans are measured up to `now`."""
        return [failure.closed_span or failure.to_failure_span(now) for failure in self._all_failures]

    def list_open_failures(self) -> list[tuple[Finding, str]]:
        """Return the latest finding and the first commit of each span that is still open."""
        return [(failure.latest_finding, failure.first_commit) for failure in self._open_failures.values()]


def _get_failure_key(finding: Finding, record: Record | None) -> _FailureKey:
    """Return the key that identifies a failure across commits.

    The message is left out, so a row that goes from one wrong value to another stays in the same span.
    """
    if finding.id:
        return finding.rule, record.find_key(finding.id, finding.path) if record else parse_id(finding.id)
    return finding.rule, finding.path, finding.about


def _can_close(failure: _TrackedFailure, record: Record, failing: Container[_FailureKey]) -> bool:
    """Tell whether enough of the record was read to conclude that a failure which is no longer reported has ended.

    A record that is only partly readable closes no span except that of another read error. Nor is a span closed
    while its own row cannot be read.
    """
    finding = failure.first_finding
    if record.first_blocking_finding and finding.rule not in ("error", "format"):
        return False
    return finding.rule == "format" or ("format", record.find_key(finding.id, finding.path)) not in failing


def _classify_resolution(failure: _TrackedFailure, record: Record, unconfirmed: Finding | None) -> FailureResolution:
    """Return how a failure ended. `unconfirmed` is the pending or skipped finding that replaced it, if any."""
    if unconfirmed and (unconfirmed.rule, unconfirmed.status) != ("evidence", "pending"):
        return "accepted" if unconfirmed.is_accepted else "unchecked"
    return "removed" if _is_subject_removed(failure, record) else "fixed"


def _is_subject_removed(failure: _TrackedFailure, record: Record) -> bool:
    """Tell whether the entry, row, marker or file that failed is no longer in the record."""
    finding = failure.latest_finding
    if failure.has_item_at_start and not _has_item(record, finding):
        return True
    if finding.rule == "marker":
        return record.find_key(finding.id, finding.path) not in map(record.find_marker_key, record.markers)
    if finding.stale_span:  # The record lists only the Markdown files.
        return is_markdown(finding.path or "") and finding.path not in record.documents
    return finding.rule == "link" and finding.path not in record.documents


def _qualify_finding_id(record: Record | None, finding: Finding) -> str | None:
    return qualify_id(finding.id, record.find_key(finding.id, finding.path)) if record and finding.id else finding.id


def _has_item(record: Record | None, finding: Finding) -> bool:
    """Tell whether the record has an entry or a row with the finding's id."""
    return record is not None and record.find_key(finding.id, finding.path) in record.items_by_key
