"""Offering `fix` in a finding's hint, exactly where it has something that it may write."""

from collections.abc import Iterable
from dataclasses import replace

from tallymark.model.findings import Edit, Finding
from tallymark.model.record import Record
from tallymark.util.secret_detectors import find_leaks


def suggest_fix(record: Record, finding: Finding, edits: Iterable[Edit], purpose: str) -> Finding:
    edits = tuple(edits)
    if not edits or record.first_blocking_finding or any(find_leaks(edit.text) for edit in edits):
        return finding
    if seal := next(filter(None, (record.find_seal_at(edit.path, edit.start) for edit in edits)), None):
        return replace(
            finding, hint=f"the text that would have to change is sealed by {seal.id}; `accept` this finding"
        )
    return replace(finding, edits=edits, hint=f"run `tallymark fix` {purpose}")
