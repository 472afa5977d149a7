"""Whether `fix` may write a new value by itself, only when it is given the row's id, or not at all."""

import re
from collections.abc import Callable
from dataclasses import replace

from tallymark.model.errors import Refusal
from tallymark.model.facts import Facts, Output
from tallymark.model.findings import Edit, Finding
from tallymark.model.ids import ID, key_of
from tallymark.model.record import Record
from tallymark.model.rows import Claim, Pin
from tallymark.rules.fix_hints import offering
from tallymark.util import values
from tallymark.util.text import shortened


def offer_value(
    record: Record, facts: Facts, finding: Finding, row: Claim | Pin, make_edits: Callable[[], list[Edit]]
) -> Finding:
    """Return the finding of a stale value with its edits, or with a hint that says why `fix` leaves it."""
    output = _find_output(facts, row)
    if output and output.unmasked:
        return replace(finding, hint="the command prints a secret, which `fix` never writes; make it print less")
    try:
        edits = make_edits()
    except Refusal as doubt:
        return replace(finding, hint=f"`fix` leaves this, because {doubt.message}; if it is stale, edit it by hand")
    purpose = f"if {shortened(finding.actual or '')} is right"
    if output and output.behind and finding.rule == "claim":
        purpose = "if it still differs once you commit: the command reads HEAD, which lacks your changes"
    offered = offering(record, finding, edits, purpose)
    if offered.edits and isinstance(row, Claim) and (suspect := _find_suspect(record, facts, row)):
        ids = " ".join(dict.fromkeys([suspect.id, row.id]))
        hint = f"the command may print this because its files are missing; run `tallymark fix {ids}` {purpose}"
        return replace(finding, hint=hint)
    return offered


def _find_output(facts: Facts, row: Claim | Pin) -> Output | None:
    """Return the output that the new value comes from. A pin or a bound has none."""
    if isinstance(row, Pin) or values.bound(row.value):
        return None
    outcome = facts.outcomes[row.command]
    return outcome if isinstance(outcome, Output) else None


def _find_suspect(record: Record, facts: Facts, claim: Claim) -> Claim | None:
    """Return the claim, or one that its `calc` uses, whose number became 0 or text and was not named to `fix`."""
    waiting, seen = [claim], {claim.key}
    while waiting:
        row = waiting.pop()
        if row.key not in facts.confirmed and _has_lost_its_number(row, facts):
            return row
        expression = " ".join(row.command.query[1:]) if row.command.query[:1] == ("calc",) else ""
        for key in {key_of(match[0]) for match in re.finditer(ID, expression)} - seen:
            seen.add(key)
            if isinstance(operand := record.bindable.get(key), Claim):
                waiting.append(operand)
    return None


def _has_lost_its_number(claim: Claim, facts: Facts) -> bool:
    output, stated = facts.outcomes.get(claim.command), values.number(claim.value)
    if not isinstance(output, Output) or stated is None:
        return False
    number = values.number(output.text)
    counts_entries = claim.command.query[:2] == ("count", "entries")
    return number is None or (number == 0 and stated != 0 and not counts_entries)
