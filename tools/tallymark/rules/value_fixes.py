"""Decide whether `fix` may write a new value by itself, only when it is given the row's id, or not at all."""

from collections.abc import Callable
from dataclasses import replace

from tallymark.model.errors import CheckError
from tallymark.model.facts import CommandOutcome, CommandOutput, Facts
from tallymark.model.findings import Edit, Finding
from tallymark.model.ids import ID_PATTERN, IdKey, qualify_id
from tallymark.model.record import Record
from tallymark.model.rows import Claim, Pin
from tallymark.rules.fix_hints import suggest_fix
from tallymark.util import values
from tallymark.util.regexes import lazy_regex
from tallymark.util.secret_detectors import mask_secrets
from tallymark.util.text import shorten

_MAX_VALUE_LENGTH = 2000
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
    if isinstance(row, Claim) and row.is_block:
        purpose = "to write the command's output there"
    if output and output.has_stale_head and finding.rule == "claim":
        purpose = "if it still differs once you commit: the command reads HEAD, which lacks your changes"
    finding_with_fix = suggest_fix(record, finding, edits, purpose)
    if finding_with_fix.edits and isinstance(row, Claim) and (suspect := _find_suspect_claim(record, facts, row)):
        ids = " ".join(dict.fromkeys(qualify_id(each.id, each.key) for each in (suspect, row)))
        hint = f"the command may print this because its files are missing; run `tallymark fix {ids}` {purpose}"
        return replace(finding, hint=hint)
    return finding_with_fix


def mask_and_truncate(value: str) -> str:
    """Return a command's output in a form that is safe for the `expected` or `actual` of a finding."""
    return mask_secrets(value)[:_MAX_VALUE_LENGTH]


def find_bound(claim: Claim, outcome: CommandOutcome) -> values.NumericBound | None:
    """Return the bound in a claim's VALUE. `12.5 ± 0.3` is none if the command itself prints a value of that form."""
    bound = values.parse_bound(claim.value)
    printed = values.parse_bound(outcome.text) if bound and isinstance(outcome, CommandOutput) else None
    return None if bound and printed and bound.comparator == printed.comparator == "±" else bound


def _find_output(facts: Facts, row: Claim | Pin) -> CommandOutput | None:
    """Return the output that the new value comes from. A pin or a bound has none."""
    if isinstance(row, Pin):
        return None
    outcome = facts.command_outcomes[row.command]
    return outcome if isinstance(outcome, CommandOutput) and not find_bound(row, outcome) else None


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
        for key in _find_operand_keys(record, candidate) - seen_keys:
            seen_keys.add(key)
            operand = record.marker_targets.get(key)
            if isinstance(operand, Claim):
                stack.append(operand)
    return None


def _find_operand_keys(record: Record, claim: Claim) -> set[IdKey]:
    """Return the ids that the claim's `calc` query uses. Any other command has none."""
    arguments = claim.command.query_args
    if arguments[:1] != ("calc",):
        return set()
    expression = " ".join(arguments[1:])
    return {record.find_key(match[0], claim.key.folder) for match in _OPERAND_ID.finditer(expression)}


def _has_lost_its_number(claim: Claim, facts: Facts) -> bool:
    """Tell whether the claim's VALUE is a number, and its command prints text or has dropped to 0.

    A count of entries may drop to 0. For a block, it tells whether the command prints nothing.
    """
    output = facts.command_outcomes.get(claim.command)
    if claim.is_block and isinstance(output, CommandOutput):
        return not output.text
    stated_number = values.parse_scientific(claim.value)
    if not isinstance(output, CommandOutput) or stated_number is None:
        return False
    printed_number = values.parse_scientific(output.text)
    is_entry_count = claim.command.query_args[:2] == ("count", "entries")
    return printed_number is None or (printed_number == 0 and stated_number != 0 and not is_entry_count)
