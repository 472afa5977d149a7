"""Whether `fix` may write a new value by itself, only when it is given the row's id, or not at all."""

import re
from collections.abc import Callable
from dataclasses import replace

from tallymark.model.errors import CheckError
from tallymark.model.facts import CommandOutput, Facts
from tallymark.model.findings import Edit, Finding
from tallymark.model.ids import ID_PATTERN, parse_id
from tallymark.model.record import Record
from tallymark.model.rows import Claim, Pin
from tallymark.rules.fix_hints import suggest_fix
from tallymark.util import values
from tallymark.util.text import shorten


def suggest_value_fix(
    record: Record, facts: Facts, finding: Finding, row: Claim | Pin, make_edits: Callable[[], list[Edit]]
) -> Finding:
    """Return the finding of a stale value with its edits, or with a hint that says why `fix` leaves it."""
    output = _find_output(facts, row)
    if output and output.unmasked_text:
        return replace(finding, hint="the command prints a secret, which `fix` never writes; make it print less")
    try:
        edits = make_edits()
    except CheckError as doubt:
        return replace(finding, hint=f"`fix` leaves this, because {doubt.message}; if it is stale, edit it by hand")
    purpose = f"if {shorten(finding.actual or '')} is right"
    if output and output.has_stale_head and finding.rule == "claim":
        purpose = "if it still differs once you commit: the command reads HEAD, which lacks your changes"
    offered = suggest_fix(record, finding, edits, purpose)
    if offered.edits and isinstance(row, Claim) and (suspect := _find_suspect(record, facts, row)):
        ids = " ".join(dict.fromkeys([suspect.id, row.id]))
        hint = f"the command may print this because its files are missing; run `tallymark fix {ids}` {purpose}"
        return replace(finding, hint=hint)
    return offered


def _find_output(facts: Facts, row: Claim | Pin) -> CommandOutput | None:
    """Return the output that the new value comes from. A pin or a bound has none."""
    if isinstance(row, Pin) or values.parse_bound(row.value):
        return None
    outcome = facts.command_outcomes[row.command]
    return outcome if isinstance(outcome, CommandOutput) else None


def _find_suspect(record: Record, facts: Facts, claim: Claim) -> Claim | None:
    """Return the claim, or one that its `calc` uses, whose number became 0 or text and was not named to `fix`."""
    waiting, seen = [claim], {claim.key}
    while waiting:
        row = waiting.pop()
        if row.key not in facts.confirmed_keys and _has_lost_its_number(row, facts):
            return row
        expression = " ".join(row.command.query_args[1:]) if row.command.query_args[:1] == ("calc",) else ""
        for key in {parse_id(match[0]) for match in re.finditer(ID_PATTERN, expression)} - seen:
            seen.add(key)
            if isinstance(operand := record.marker_targets.get(key), Claim):
                waiting.append(operand)
    return None


def _has_lost_its_number(claim: Claim, facts: Facts) -> bool:
    output, stated = facts.command_outcomes.get(claim.command), values.parse_number(claim.value)
    if not isinstance(output, CommandOutput) or stated is None:
        return False
    number = values.parse_number(output.text)
    counts_entries = claim.command.query_args[:2] == ("count", "entries")
    return number is None or (number == 0 and stated != 0 and not counts_entries)
