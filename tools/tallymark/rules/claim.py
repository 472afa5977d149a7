"""`claim`: a DERIVED row's command prints its VALUE, and its CROSS-CHECK prints the same."""

from collections import defaultdict
from collections.abc import Iterator
from functools import partial

from tallymark.fixes.values import update_value_cell
from tallymark.model.errors import CheckError
from tallymark.model.facts import CommandOutcome, CommandOutput, FactKind, Facts
from tallymark.model.faults import Fault
from tallymark.model.findings import Finding, Place
from tallymark.model.ids import IdKey, parse_id
from tallymark.model.record import Record
from tallymark.model.rows import Claim
from tallymark.model.rule_definitions import Check, Rule, never
from tallymark.rules.row_faults import build_row_fault
from tallymark.rules.value_fixes import suggest_value_fix
from tallymark.util import values
from tallymark.util.secret_detectors import mask_secrets
from tallymark.util.text import shorten


def check(record: Record, facts: Facts) -> Iterator[Finding]:
    markers: defaultdict[IdKey, list[Place]] = defaultdict(list)
    for marker in record.markers:
        markers[parse_id(marker.id)].append(marker.place)
    for claim in record.claims:
        output = reject_bad_exit(facts.command_outcomes[claim.command])
        if isinstance(output, CheckError):
            yield output.to_finding("claim", claim.command.place, claim.id)
            continue
        if not is_claim_satisfied(claim, output):
            finding = _stale(claim, output, tuple(markers[claim.key]))
            if is_output_reliable(claim, facts) and not values.parse_bound(claim.value):
                finding = suggest_value_fix(
                    record, facts, finding, claim, partial(update_value_cell, record, claim, output.text)
                )
            yield finding
        yield from report_stderr_warning("claim", claim.id, claim.command.place, output)
        if claim.cross_check:
            yield from _cross_check(
                claim, claim.cross_check.place, output, reject_bad_exit(facts.command_outcomes[claim.cross_check])
            )


def reject_bad_exit(outcome: CommandOutcome) -> CommandOutcome:
    """A value is not taken from a command that ended badly, however quietly."""
    if isinstance(outcome, CommandOutput) and not outcome.is_answer:
        hint = "fix the command; if that exit code is its way to answer, end it with `|| true`"
        return CheckError(f"the command printed {_shown(outcome.text)}, but exited {outcome.exit_code}", hint)
    return outcome


def is_output_reliable(claim: Claim, facts: Facts) -> bool:
    """Whether its value may be written down unseen: nothing failed or warned, and a CROSS-CHECK agrees."""
    outcomes = [reject_bad_exit(facts.command_outcomes[command]) for command in claim.commands]
    outputs = [outcome for outcome in outcomes if isinstance(outcome, CommandOutput) and not outcome.warning]
    return len(outputs) == len(outcomes) and len({values.normalize_value(output.raw_text) for output in outputs}) == 1


def report_stderr_warning(rule: str, id: str, place: Place, output: CommandOutput) -> Iterator[Finding]:
    """A call inside a script may have failed unseen, so what was said on stderr is never dropped."""
    if output.warning:
        message = f"no call was seen to fail, but the command said on stderr: {output.warning}"
        yield Finding(
            rule=rule, status="note", message=message, place=place, id=id, hint="make sure that this is only a warning"
        )


def is_claim_satisfied(claim: Claim, output: CommandOutput) -> bool:
    if values.normalize_value(output.raw_text) in (
        values.normalize_value(claim.value),
        values.normalize_value(claim.written_value),
    ):
        return True
    bound, number = values.parse_bound(claim.value), values.parse_number(output.raw_text)
    return bound is not None and number is not None and bound.is_satisfied_by(number)


def mask_and_truncate(value: str) -> str:
    return mask_secrets(value)[:2000]


def _shown(value: str) -> str:
    return shorten(value) or "nothing"


def _stale(claim: Claim, output: CommandOutput, markers: tuple[Place, ...]) -> Finding:
    message = f"the table says {_shown(claim.value)}, the command gives {_shown(output.text)}"
    if "\n" in output.text or not output.text:
        hint = "make the command print the value, on one line"
    elif values.parse_bound(claim.value) and values.parse_number(output.text) is None:
        hint = "a bound needs a command that prints just a number"
    elif values.parse_bound(claim.value):
        hint = "fix what crossed the bound, or move the bound"
    else:
        hint = f"if {_shown(output.text)} is right, write it in the VALUE cell"
    return Finding(
        rule="claim",
        status="fail",
        message=message,
        place=claim.place,
        id=claim.id,
        hint=hint,
        expected=claim.value,
        actual=mask_and_truncate(output.text),
        related=markers,
        about=claim.value,
    )


def _cross_check(claim: Claim, place: Place, first: CommandOutput, second: CommandOutcome) -> Iterator[Finding]:
    if isinstance(second, CheckError):
        yield Finding(
            rule="claim",
            status=second.status,
            message=f"CROSS-CHECK: {second.message}",
            place=place,
            id=claim.id,
            hint=second.hint,
        )
        return
    yield from report_stderr_warning("claim", claim.id, place, second)
    if values.normalize_value(first.raw_text) != values.normalize_value(second.raw_text):
        message = f"the command gives {_shown(first.text)}, its CROSS-CHECK gives {_shown(second.text)}"
        hint = "one of the two counts the wrong thing; run both by hand"
        yield Finding(
            rule="claim",
            status="fail",
            message=message,
            place=place,
            id=claim.id,
            hint=hint,
            expected=mask_and_truncate(first.text),
            actual=mask_and_truncate(second.text),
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
