"""From each commit's findings to the spans in which something was false."""

from collections.abc import Iterable
from dataclasses import dataclass
from datetime import datetime

from tallymark.model.findings import Finding
from tallymark.model.ids import key_of
from tallymark.model.record import Record
from tallymark.model.witness_results import Ending, Stretch


@dataclass
class _Open:
    first: str
    since: datetime
    opening: Finding
    latest: Finding
    had_row: bool
    commits: int = 0
    closed: Stretch | None = None

    def stretch(self, until: datetime, fixed: str | None = None, ended: Ending = None) -> Stretch:
        found, days, day = self.opening, max(0, (until - self.since).days), str(self.since.date())
        return Stretch(
            found.rule, found.id, self.first, fixed, self.commits, days, day, ended, found.path, found.message
        )


def _subject(finding: Finding) -> object:
    """A row that goes from one wrong value to another has been false all along."""
    return (finding.rule, key_of(finding.id)) if finding.id else (finding.rule, finding.path, finding.about)


class Spans:
    def __init__(self) -> None:
        self._open, self._all = dict[object, _Open](), list[_Open]()

    def take(self, commit: str, when: datetime, findings: Iterable[Finding], record: Record | None) -> None:
        """A commit that cannot be read whole closes no span, apart from that of another such fault."""
        findings, is_whole = list(findings), record is not None and not record.damage
        false = {_subject(found): found for found in reversed(findings) if found.status == "fail"}
        others = {_subject(found): found for found in findings if found.status in ("pending", "skip")}
        for key, span in list(self._open.items()):
            can_tell = is_whole or (record is not None and span.opening.rule in ("error", "format"))
            is_unread = span.opening.rule != "format" and ("format", key_of(span.opening.id or "")) in false
            if key not in false and can_tell and record and not is_unread:
                span.closed = self._open.pop(key).stretch(when, commit, _ending(span, others.get(key), record))
        for key, found in reversed(false.items()):
            if key not in self._open:
                self._open[key] = _Open(commit, when, found, found, _has(record, found))
                self._all.append(self._open[key])
            self._open[key].latest = found
        for span in self._open.values():
            span.commits += 1

    def stretches(self, now: datetime) -> list[Stretch]:
        return [span.closed or span.stretch(now) for span in self._all]

    def still_false(self) -> list[tuple[Finding, str]]:
        """Each as it was last seen, with its first commit."""
        return [(span.latest, span.first) for span in self._open.values()]


def _has(record: Record | None, finding: Finding) -> bool:
    return record is not None and key_of(finding.id or "") in record.defined


def _ending(span: _Open, now: Finding | None, record: Record) -> Ending:
    if now and (now.rule, now.status) != ("evidence", "pending"):
        return "accepted" if now.accepted else "unchecked"
    found, key = span.latest, key_of(span.latest.id or "")
    is_gone = (
        (span.had_row and not _has(record, found))
        or (found.rule == "marker" and all(key_of(marker.id) != key for marker in record.markers))
        or (found.rule == "link" and found.path not in record.documents)
    )
    return "removed" if is_gone else "fixed"
