"""Decide whether `fix` may write a new value by itself, only when it is given the row's id, or not at all."""

from collections.abc import Callable
from dataclasses import replace

from tallymark.model.errors import CheckError
from tallymark.model.facts import CommandOutput, Facts
from tallymark.model.findings import Edit, Finding
from tallymark.model.ids import ID_PATTERN, IdKey, parse_id
from tallymark.model.record import Record
from tallymark.model.rows import Claim, Pin
from tallymark.rules.fix_hints import suggest_fix
from tallymark.util import values
from tallymark.util.regexes import lazy_regex
from tallymark.util.text import shorten

# Matches "DRV-01" in "DRV-01 + 2".
_OPERAND_ID = lazy_regex(ID_PATTERN)


def suggest_value_fix(
    record: Record, facts: Facts, finding: Finding, row: Claim | Pin, make_edits: Callable[[], list[Edit]]
) -> Finding:
    """Return the finding of a stale value with its edits, or with a hint that says why `fix` leaves it."""
    output = _find_output(facts, row)
    if output and output.unmasked_text:
        return replace(finding, hint="the command prints a secret, which `fix` never writes; make it print less")
    try:
        edits = make_edits()
    except CheckError as error:
        return replace(finding, hint=f"`fix` leaves this, because {error.message}; if it is stale, edit it by hand")
    purpose = f"if {shorten(finding.actual or '')} is right"
    if output and output.has_stale_head and finding.rule == "claim":
        purpose = "if it still differs once you commit: the command reads HEAD, which lacks your changes"
    finding_with_fix = suggest_fix(record, finding, edits, purpose)
    if finding_with_fix.edits and isinstance(row, Claim) and (suspect := _find_suspect_claim(record, facts, row)):
        ids = " ".join(dict.fromkeys([suspect.id, row.id]))
        hint = f"the command may print this because its files are missing; run `tallymark fix {ids}` {purpose}"
        return replace(finding, hint=hint)
    return finding_with_fix


def _find_output(facts: Facts, row: Claim | Pin) -> CommandOutput | None:
    """Return the output that the new value comes from. A pin or a bound has none."""
    if isinstance(row, Pin) or values.parse_bound(row.value):
        return None
    outcome = facts.command_outcomes[row.command]
    return outcome if isinstance(outcome, CommandOutput) else None


def _find_suspect_claim(record: Record, facts: Facts, claim: Claim) -> Claim | None:
    """Return a claim whose number became 0 or text, and whose id the user did not give to `fix`.

    The search covers this claim and the claims that its `calc` query uses, directly or indirectly.
    """
    stack = [claim]
    seen_keys = {claim.key}
    while stack:
        candidate = stack.pop()
        if candidate.key not in facts.confirmed_keys and _has_lost_its_number(candidate, facts):
            return candidate
        for key in _find_operand_keys(candidate) - seen_keys:
            seen_keys.add(key)
            operand = record.marker_targets.get(key)
            if isinstance(operand, Claim):
                stack.append(operand)
    return None


def _find_operand_keys(claim: Claim) -> set[IdKey]:
    """Return the ids that the claim's `calc` query uses. Any other command has none."""
    arguments = claim.command.query_args
    if arguments[:1] != ("calc",):
        return set()
    expression = " ".join(arguments[1:])
    return {parse_id(match[0]) for match in _OPERAND_ID.finditer(expression)}


def _has_lost_its_number(claim: Claim, facts: Facts) -> bool:
    """Tell whether the claim's VALUE is a number, and its command prints text or has dropped to 0.

    A count of entries may drop to 0.
    """
    output = facts.command_outcomes.get(claim.command)
    stated_number = values.parse_number(claim.value)
    if not isinstance(output, CommandOutput) or stated_number is None:
        return False
    printed_number = values.parse_number(output.text)
    is_entry_count = claim.command.query_args[:2] == ("count", "entries")
    return printed_number is None or (printed_number == 0 and stated_number != 0 and not is_entry_count)
