"""The `claim` rule checks that each DERIVED row's command prints its VALUE, and its CROSS-CHECK prints the same."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import partial

from tallymark.fixes.values import update_value_cell
from tallymark.model.errors import CheckError
from tallymark.model.facts import CommandOutcome, CommandOutput, FactKind, Facts
from tallymark.model.faults import Fault
from tallymark.model.findings import Finding, Place
from tallymark.model.ids import IdKey
from tallymark.model.record import Record
from tallymark.model.rows import BLOCK_VALUE, Claim, RowCommand
from tallymark.model.rule_definitions import Check, Rule, never
from tallymark.rules.blocks import check_blocks, report_missing_block
from tallymark.rules.row_faults import build_row_fault
from tallymark.rules.value_fixes import find_bound, mask_and_truncate, suggest_value_fix
from tallymark.syntax.block_text import find_block_difference
from tallymark.util import values
from tallymark.util.text import shorten


def check(record: Record, facts: Facts) -> Iterator[Finding]:
    """Report each claim whose command failed, gave another value, or disagrees with its CROSS-CHECK."""
    marker_places: defaultdict[IdKey, list[Place]] = defaultdict(list)
    for marker in record.markers:
        marker_places[record.find_marker_key(marker)].append(marker.place)
    for claim in record.claims:
        if claim.is_block and not claim.blocks:
            yield report_missing_block(claim)
        output = reject_bad_exit(facts.command_outcomes[claim.command])
        if isinstance(output, CheckError):
            yield output.to_finding("claim", claim.command.place, claim.id)
            continue
        if claim.is_block:
            yield from check_blocks(record, facts, claim, output, is_output_reliable(claim, facts))
        elif not is_claim_satisfied(claim, output):
            finding = _report_stale_value(claim, output, tuple(marker_places[claim.key]))
            if is_output_reliable(claim, facts) and not find_bound(claim, output):
                make_edits = partial(update_value_cell, record, claim, output.text)
                finding = suggest_value_fix(record, facts, finding, row=claim, make_edits=make_edits)
            yield finding
        yield from report_output_notes("claim", claim.id, claim.command.place, output)
        if claim.cross_check:
            yield from _compare_with_cross_check(claim, output, claim.cross_check, facts)


def reject_bad_exit(outcome: CommandOutcome) -> CommandOutcome:
    """Return the outcome, or an error if the command exited with a code that means failure.

    No value is taken from such a command, even if it printed no error message.
    """
    if isinstance(outcome, CommandOutput) and not outcome.is_answer:
        hint = "fix the command; if that exit code is its way to answer, end it with `|| true`"
        return CheckError(f"the command printed {_format_value(outcome.text)}, but exited {outcome.exit_code}", hint)
    return outcome


def is_output_reliable(claim: Claim, facts: Facts) -> bool:
    """Tell whether the claim's output may be written to the record without review.

    It may if none of the claim's commands failed or warned, and its CROSS-CHECK, if it has one, agrees.
    """
    outcomes = [reject_bad_exit(facts.command_outcomes[command]) for command in claim.commands]
    clean_outputs = [outcome for outcome in outcomes if isinstance(outcome, CommandOutput) and not outcome.warning]
    return len(clean_outputs) == len(outcomes) and do_outputs_agree(claim, clean_outputs)


def do_outputs_agree(claim: Claim, outputs: Sequence[CommandOutput]) -> bool:
    """Tell whether a claim's commands give the same value. Two measurements agree if both are within a tolerance."""
    bound = values.parse_bound(claim.value)
    if bound and bound.comparator == "±" and all(is_claim_satisfied(claim, output) for output in outputs):
        return True
    return all(values.is_same_value(outputs[0].raw_text, output.raw_text) for output in outputs[1:])


def report_output_notes(rule: str, id: str, place: Place, output: CommandOutput) -> Iterator[Finding]:
    """Yield the notes on a command, and one for its stderr, which may be the only sign that a script's call failed."""
    for note in output.notes:
        yield Finding(rule=rule, status="note", message=note.message, place=place, id=id, hint=note.hint)
    if output.warning:
        yield Finding(
            rule=rule,
            status="note",
            message=f"no call was seen to fail, but the command said on stderr: {output.warning}",
            place=place,
            id=id,
            hint="make sure that this is only a warning",
        )


def is_claim_satisfied(claim: Claim, output: CommandOutput) -> bool:
    """Tell whether the output is the claim's VALUE as rendered or as typed, is within its bound, or is its blocks."""
    if claim.is_block:
        return bool(claim.blocks) and not any(find_block_difference(block, output.raw_text) for block in claim.blocks)
    if any(values.is_same_value(output.raw_text, stated) for stated in (claim.value, claim.written_value)):
        return True
    bound = values.parse_bound(claim.value)
    number = values.parse_scientific(output.raw_text)
    return bound is not None and number is not None and bound.is_satisfied_by(number)


def _format_value(value: str) -> str:
    return shorten(value) or "nothing"


def _report_stale_value(claim: Claim, output: CommandOutput, marker_places: tuple[Place, ...]) -> Finding:
    if "\n" in output.text:
        hint = f"make the command print the value, on one line; for a table or a text, write {BLOCK_VALUE} as the VALUE"
    elif not output.text:
        hint = "make the command print the value, on one line"
    elif find_bound(claim, output) and values.parse_scientific(output.text) is None:
        hint = "a bound needs a command that prints just a number"
    elif find_bound(claim, output):
        hint = "fix what crossed the bound, or move the bound"
    else:
        hint = f"if {_format_value(output.text)} is right, write it in the VALUE cell"
    return Finding(
        rule="claim",
        status="fail",
        message=f"the table says {_format_value(claim.value)}, the command gives {_format_value(output.text)}",
        place=claim.place,
        id=claim.id,
        hint=hint,
        expected=claim.value,
        actual=mask_and_truncate(output.text),
        related=marker_places,
        about=claim.value,
    )


def _compare_with_cross_check(
    claim: Claim, output: CommandOutput, cross_check: RowCommand, facts: Facts
) -> Iterator[Finding]:
    """Report a CROSS-CHECK that failed, warned, or printed something other than the claim's `output`."""
    cross_output = reject_bad_exit(facts.command_outcomes[cross_check])
    if isinstance(cross_output, CheckError):
        yield Finding(
            rule="claim",
            status=cross_output.status,
            message=f"CROSS-CHECK: {cross_output.message}",
            place=cross_check.place,
            id=claim.id,
            hint=cross_output.hint,
        )
        return
    yield from report_output_notes("claim", claim.id, cross_check.place, cross_output)
    if not do_outputs_agree(claim, [output, cross_output]):
        value = _format_value(output.text)
        cross_value = _format_value(cross_output.text)
        yield Finding(
            rule="claim",
            status="fail",
            message=f"the command gives {value}, its CROSS-CHECK gives {cross_value}",
            place=cross_check.place,
            id=claim.id,
            hint="one of the two counts the wrong thing; run both by hand",
            expected=mask_and_truncate(output.text),
            actual=mask_and_truncate(cross_output.text),
        )


def _build_faults(record: Record) -> Iterator[Fault]:
    yield build_row_fault("a stale value", {"value": "2", "command": "`tallymark calc 1`"})


RULE = Rule(
    checks=[
        Check(
            name="claim",
            run=check,
            faults=_build_faults,
            needs=(FactKind.CLAIM_OUTCOMES,),
            is_in_use=lambda record: bool(record.claims),
            should_run_on_draft=never,  # A writer refreshes the values instead.
        ),
    ],
    count_checked=lambda record, facts: {"claims": len(record.claims)},
    is_fixed_by_writers=True,
)
