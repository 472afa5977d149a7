"""Attach edits to a finding and suggest `tallymark fix`, but only if `fix` is allowed to write them."""

from collections.abc import Iterable
from dataclasses import replace

from tallymark.model.document import find_span_at
from tallymark.model.findings import Edit, Finding
from tallymark.model.record import Record
from tallymark.util.secret_detectors import find_leaks


def suggest_fix(record: Record, finding: Finding, edits: Iterable[Edit], purpose: str) -> Finding:
    """Return the finding with the edits, and a hint to run `fix` that ends with `purpose`, such as "to take it out".

    The edits are left off if the record has a blocking finding, or if they would write a secret or change sealed text.
    Only its own claim may change a generated block.
    """
    edits = tuple(edits)
    if not edits or record.first_blocking_finding or any(find_leaks(edit.text) for edit in edits):
        return finding
    for edit in edits:
        if seal := record.find_seal_at(edit.path, edit.start):
            hint = f"the text that would have to change is sealed by {seal.id}; `accept` this finding"
            return replace(finding, hint=hint)
        document = record.documents.get(edit.path)
        is_about_block = finding.rule == "claim"
        if document and not is_about_block and find_span_at(document.generated_spans, edit.start):
            return replace(finding, hint="this text is a command's output; change what the command reads")
    return replace(finding, edits=edits, hint=f"run `tallymark fix` {purpose}")
