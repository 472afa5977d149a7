"""`marker`: the value in front of `<!--=ID-->` is that of the claim or the pin."""

import re
from collections.abc import Iterator
from functools import partial

from tallymark.fixes.values import before_marker
from tallymark.model.errors import Refusal
from tallymark.model.facts import Facts, Output
from tallymark.model.findings import Finding
from tallymark.model.ids import key_of
from tallymark.model.record import Marker, Record
from tallymark.model.rows import Claim, Pin
from tallymark.rules.claim import excerpted, is_trusted, usable
from tallymark.rules.value_fixes import offer_value
from tallymark.syntax.markers import ends_with_value
from tallymark.util import values
from tallymark.util.numerals import last_number
from tallymark.util.text import MOST_GUESSES, did_you_mean, shortened


def check(record: Record, facts: Facts) -> Iterator[Finding]:
    unknown = 0
    for marker in record.markers:
        row = record.bindable.get(key_of(marker.id))
        if row is None:
            what = "is no claim or pin that can be checked" if key_of(marker.id) in record.defined else "does not exist"
            guess = (
                did_you_mean(marker.id, (row.id for row in record.bindable.values()))
                if (unknown := unknown + 1) <= MOST_GUESSES
                else ""
            )
            message = f"the marker names {marker.id}, which {what}{guess}" if marker.id else "the marker has no id"
            yield Finding("marker", "fail", message, marker.place, marker.id, "name a row of a DERIVED or PINS table")
        elif not re.search(r"[^\W_]", marker.before):
            hint = f"put it straight after the value, on the same line, as in `12<!--={marker.id}-->`"
            yield Finding("marker", "fail", "the marker has no value before it", marker.place, marker.id, hint)
        else:
            yield from _compare(record, facts, marker, row)


def _is_settled(row: Claim | Pin, facts: Facts) -> bool:
    """Whether the prose may follow the row: its value is stated, or it comes from a command that can be trusted."""
    if isinstance(row, Pin) or values.bound(row.value):
        return True
    outcome = facts.outcomes[row.command]
    return outcome.status != "fail" if isinstance(outcome, Refusal) else is_trusted(row, facts)


def _value(row: Claim | Pin, facts: Facts) -> Output:
    if isinstance(row, Pin):
        return Output(row.value)
    if bound := values.bound(row.value):
        return Output(bound.limit)
    output = usable(facts.outcomes[row.command])
    return output if isinstance(output, Output) else Output(row.value)


def _compare(record: Record, facts: Facts, marker: Marker, row: Claim | Pin) -> Iterator[Finding]:
    value = _value(row, facts)
    if ends_with_value(marker.before, value.real_text, isinstance(row, Pin)):
        return
    actual = value.text
    numeral = last_number(marker.before) if isinstance(row, Claim) and values.number(actual) is not None else None
    said = numeral.written if numeral else " ".join(marker.before.split()[-max(1, len(actual.split())) :])
    message = f"the text says {said}, {row.id} {'pins' if isinstance(row, Pin) else 'gives'} {shortened(actual)}"
    hint = f"if that is right, the text straight before the marker must be {shortened(actual)}"
    related = (row.version.place if isinstance(row, Pin) else row.place,)
    finding = Finding(
        "marker", "fail", message, marker.place, marker.id, hint, said, excerpted(actual), related, about=said
    )
    if _is_settled(row, facts):
        finding = offer_value(record, facts, finding, row, partial(before_marker, record, marker, actual))
    yield finding
