"""Offering `fix` in a finding's hint, exactly where it has something to write."""

from collections.abc import Iterable
from dataclasses import replace

from tallymark.model.findings import Edit, Finding
from tallymark.model.record import Record


def offering(record: Record, finding: Finding, edits: Iterable[Edit], purpose: str) -> Finding:
    edits = tuple(edits)
    if not edits or record.damage:
        return finding
    return replace(finding, edits=edits, hint=f"run `tallymark fix` {purpose}")
