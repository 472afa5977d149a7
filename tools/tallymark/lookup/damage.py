"""Find the parts of a record that could not be read, and that may therefore hold what was asked for."""

from collections.abc import Callable, Iterator

from tallymark.model.errors import CheckError
from tallymark.model.findings import Finding
from tallymark.model.record import Record


def find_damage(record: Record, *, has_answer: bool) -> CheckError | None:
    """Return the first reason why a lookup may have missed something, or None.

    Lesser faults, such as a ragged row or an entry that is not Markdown, count only if nothing was found.
    """
    finding = next(_iter_hiding_failures(record), None)
    if finding:
        return _to_error(finding, "an entry or a correction may be missing here")
    finding = None if has_answer else next(_iter_lesser_faults(record), None)
    return _to_error(finding, "a match may have been missed") if finding else None


def require_countable(record: Record, is_counted: Callable[[str | None], bool]) -> None:
    """Raise CheckError if a failure hides part of a file that is counted. `is_counted` is given its path."""
    for finding in _iter_hiding_failures(record):
        if is_counted(finding.path):
            raise _to_error(finding, "the count cannot be trusted")


def _to_error(finding: Finding, consequence: str) -> CheckError:
    return CheckError(f"{finding.place}: {finding.message}; {consequence}", finding.hint)


def _iter_hiding_failures(record: Record) -> Iterator[Finding]:
    """Yield the failures that hide entries, or the fields that give their status and their corrections."""
    for finding, blocked_rules in record.problems:
        if finding.status == "fail" and ("*" in blocked_rules or "supersede" in blocked_rules):
            yield finding


def _iter_lesser_faults(record: Record) -> Iterator[Finding]:
    for finding, blocked_rules in record.problems:
        is_entry_in_other_format = finding.status == "skip" and finding.id is not None
        is_unknown_layout = "entries" in blocked_rules and any(_has_text(record, path) for path in record.entry_files)
        if finding.status == "fail" or is_entry_in_other_format or is_unknown_layout:
            yield finding


def _has_text(record: Record, path: str) -> bool:
    """Tell whether a ledger has more than headings. A new one, beside rows in other files, also has an introduction."""
    document = record.documents[path]
    has_introduction = bool(record.rows and document.headings)
    headings = document.headings[1:] if has_introduction else document.headings
    if has_introduction and not headings:
        return False
    start = headings[0].start if has_introduction else 0
    return sum(block.end > start for block in document.blocks) > len(headings)
