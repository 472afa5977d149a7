"""`marker`: the value in front of `<!--=ID-->` is that of the claim or the pin."""

import re
from collections.abc import Iterator
from functools import partial

from tallymark.fixes.values import update_marked_value
from tallymark.model.errors import CheckError
from tallymark.model.facts import CommandOutput, FactKind, Facts
from tallymark.model.faults import AppendText, Fault
from tallymark.model.findings import Finding
from tallymark.model.ids import parse_id
from tallymark.model.record import Marker, Record
from tallymark.model.rows import Claim, Pin
from tallymark.model.rule_definitions import Check, Rule, never
from tallymark.rules.claim import is_output_reliable, mask_and_truncate, reject_bad_exit
from tallymark.rules.value_fixes import suggest_value_fix
from tallymark.syntax.markers import ends_with_value
from tallymark.util import values
from tallymark.util.numerals import parse_trailing_number
from tallymark.util.text import MAX_GUESSES, format_did_you_mean, shorten


def check(record: Record, facts: Facts) -> Iterator[Finding]:
    unknown = 0
    for marker in record.markers:
        row = record.marker_targets.get(parse_id(marker.id))
        if row is None:
            what = (
                "is no claim or pin that can be checked"
                if parse_id(marker.id) in record.items_by_key
                else "does not exist"
            )
            guess = (
                format_did_you_mean(marker.id, (row.id for row in record.marker_targets.values()))
                if (unknown := unknown + 1) <= MAX_GUESSES
                else ""
            )
            message = f"the marker names {marker.id}, which {what}{guess}" if marker.id else "the marker has no id"
            yield Finding(
                rule="marker",
                status="fail",
                message=message,
                place=marker.place,
                id=marker.id,
                hint="name a row of a DERIVED or PINS table",
            )
        elif not re.search(r"[^\W_]", marker.text_before):
            hint = f"put it straight after the value, on the same line, as in `12<!--={marker.id}-->`"
            yield Finding(
                rule="marker",
                status="fail",
                message="the marker has no value before it",
                place=marker.place,
                id=marker.id,
                hint=hint,
            )
        else:
            yield from _compare(record, facts, marker, row)


def _is_settled(row: Claim | Pin, facts: Facts) -> bool:
    """Whether the prose may follow the row: its value is stated, or it comes from a command that can be trusted."""
    if isinstance(row, Pin) or values.parse_bound(row.value):
        return True
    outcome = facts.command_outcomes[row.command]
    return outcome.status != "fail" if isinstance(outcome, CheckError) else is_output_reliable(row, facts)


def _value(row: Claim | Pin, facts: Facts) -> CommandOutput:
    if isinstance(row, Pin):
        return CommandOutput(row.value)
    if bound := values.parse_bound(row.value):
        return CommandOutput(bound.limit)
    output = reject_bad_exit(facts.command_outcomes[row.command])
    return output if isinstance(output, CommandOutput) else CommandOutput(row.value)


def _compare(record: Record, facts: Facts, marker: Marker, row: Claim | Pin) -> Iterator[Finding]:
    value = _value(row, facts)
    if ends_with_value(marker.text_before, value.raw_text, isinstance(row, Pin)):
        return
    actual = value.text
    numeral = (
        parse_trailing_number(marker.text_before)
        if isinstance(row, Claim) and values.parse_number(actual) is not None
        else None
    )
    said = numeral.text if numeral else " ".join(marker.text_before.split()[-max(1, len(actual.split())) :])
    message = f"the text says {said}, {row.id} {'pins' if isinstance(row, Pin) else 'gives'} {shorten(actual)}"
    hint = f"if that is right, the text straight before the marker must be {shorten(actual)}"
    related = (row.version.place if isinstance(row, Pin) else row.place,)
    finding = Finding(
        rule="marker",
        status="fail",
        message=message,
        place=marker.place,
        id=marker.id,
        hint=hint,
        expected=said,
        actual=mask_and_truncate(actual),
        related=related,
        about=said,
    )
    if _is_settled(row, facts):
        finding = suggest_value_fix(record, facts, finding, row, partial(update_marked_value, record, marker, actual))
    yield finding


def _build_faults(record: Record) -> Iterator[Fault]:
    if rows := record.claims or record.pins:
        row_id = rows[0].id
        yield Fault(f"a wrong value before a marker of {row_id}", AppendText(f"It is 987654321<!--={row_id}-->."))


RULE = Rule(
    checks=[
        Check(
            name="marker",
            run=check,
            faults=_build_faults,
            needs=(FactKind.MARKED_CLAIM_OUTCOMES,),
            is_in_use=lambda record: bool(record.markers and record.marker_targets),
            should_run_on_draft=never,  # A writer refreshes the marked values instead.
        ),
    ],
    count_checked=lambda record, facts: {"markers": len(record.markers)},
    is_fixed_by_writers=True,
)
