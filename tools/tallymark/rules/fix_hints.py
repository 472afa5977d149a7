"""Attach edits to a finding and suggest `tallymark fix`, but only if `fix` is allowed to write them."""

from collections.abc import Iterable
from dataclasses import replace

from tallymark.model.findings import Edit, Finding
from tallymark.model.record import Record
from tallymark.util.secret_detectors import find_leaks


def suggest_fix(record: Record, finding: Finding, edits: Iterable[Edit], purpose: str) -> Finding:
    """Return the finding with the edits, and a hint to run `fix` that ends with `purpose`, such as "to take it out".

    The edits are left off if the record has a blocking finding, or if they would write a secret or change sealed text.
    """
    edits = tuple(edits)
    if not edits or record.first_blocking_finding or any(find_leaks(edit.text) for edit in edits):
        return finding
    for edit in edits:
        if seal := record.find_seal_at(edit.path, edit.start):
            hint = f"the text that would have to change is sealed by {seal.id}; `accept` this finding"
            return replace(finding, hint=hint)
    return replace(finding, edits=edits, hint=f"run `tallymark fix` {purpose}")
