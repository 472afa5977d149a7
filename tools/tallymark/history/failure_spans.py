"""From each commit's findings to the spans in which something was false."""

from collections.abc import Iterable
from dataclasses import dataclass
from datetime import datetime

from tallymark.model.findings import Finding
from tallymark.model.ids import parse_id
from tallymark.model.record import Record
from tallymark.model.witness_results import FailureResolution, FailureSpan


@dataclass
class _Open:
    first_commit: str
    start_time: datetime
    first_finding: Finding
    latest_finding: Finding
    has_item_at_start: bool
    commit_count: int = 0
    closed_span: FailureSpan | None = None

    def to_failure_span(
        self, until: datetime, fixed: str | None = None, ended: FailureResolution = None
    ) -> FailureSpan:
        found, days, day = self.first_finding, max(0, (until - self.start_time).days), str(self.start_time.date())
        return FailureSpan(
            found.rule,
            found.id,
            self.first_commit,
            fixed,
            self.commit_count,
            days,
            day,
            ended,
            found.path,
            found.message,
        )


def _subject(finding: Finding) -> object:
    """A row that goes from one wrong value to another has been false all along."""
    return (finding.rule, parse_id(finding.id)) if finding.id else (finding.rule, finding.path, finding.about)


class FailureSpanTracker:
    def __init__(self) -> None:
        self._open, self._all = dict[object, _Open](), list[_Open]()

    def add_commit(self, commit: str, when: datetime, findings: Iterable[Finding], record: Record | None) -> None:
        """A commit that cannot be read whole closes no span, apart from that of another such fault."""
        findings, is_whole = list(findings), record is not None and not record.first_blocking_finding
        false = {_subject(found): found for found in reversed(findings) if found.status == "fail"}
        others = {_subject(found): found for found in findings if found.status in ("pending", "skip")}
        for key, span in list(self._open.items()):
            can_tell = is_whole or (record is not None and span.first_finding.rule in ("error", "format"))
            is_unread = (
                span.first_finding.rule != "format" and ("format", parse_id(span.first_finding.id or "")) in false
            )
            if key not in false and can_tell and record and not is_unread:
                span.closed_span = self._open.pop(key).to_failure_span(
                    when, commit, _ending(span, others.get(key), record)
                )
        for key, found in reversed(false.items()):
            if key not in self._open:
                self._open[key] = _Open(commit, when, found, found, _has(record, found))
                self._all.append(self._open[key])
            self._open[key].latest_finding = found
        for span in self._open.values():
            span.commit_count += 1

    def list_spans(self, now: datetime) -> list[FailureSpan]:
        return [span.closed_span or span.to_failure_span(now) for span in self._all]

    def list_open_failures(self) -> list[tuple[Finding, str]]:
        """Each as it was last seen, with its first commit."""
        return [(span.latest_finding, span.first_commit) for span in self._open.values()]


def _has(record: Record | None, finding: Finding) -> bool:
    return record is not None and parse_id(finding.id or "") in record.items_by_key


def _ending(span: _Open, now: Finding | None, record: Record) -> FailureResolution:
    if now and (now.rule, now.status) != ("evidence", "pending"):
        return "accepted" if now.is_accepted else "unchecked"
    found, key = span.latest_finding, parse_id(span.latest_finding.id or "")
    is_gone = (
        (span.has_item_at_start and not _has(record, found))
        or (found.rule == "marker" and all(parse_id(marker.id) != key for marker in record.markers))
        or (found.rule == "link" and found.path not in record.documents)
    )
    return "removed" if is_gone else "fixed"
