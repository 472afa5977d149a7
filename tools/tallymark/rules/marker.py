"""`marker`: the value in front of `<!--=ID-->` is that of the claim or the pin."""

import re
from collections.abc import Iterator

from tallymark.mending.values import before_marker
from tallymark.model import values
from tallymark.model.claims import Claim, Pin
from tallymark.model.facts import Facts, Output
from tallymark.model.findings import Finding, Refusal
from tallymark.model.ids import key_of
from tallymark.model.numerals import last_number
from tallymark.model.record import Marker, Record
from tallymark.model.wording import MOST_GUESSES, did_you_mean, shortened
from tallymark.rules.claim import excerpted, is_trusted, usable
from tallymark.rules.offers import offering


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
            actual = row.version.text if isinstance(row, Pin) else _value(row, facts)
            for finding in _compare(marker, row, actual):
                edits = before_marker(record, marker, actual) if _is_settled(row, facts) else ()
                yield offering(record, finding, edits, f"if {shortened(actual)} is right")


def _is_settled(row: Claim | Pin, facts: Facts) -> bool:
    """Whether the prose may follow the row: its value is stated, or it comes from a command that can be trusted."""
    if isinstance(row, Pin) or values.bound(row.value):
        return True
    outcome = facts.outcomes[row.command]
    return outcome.status != "fail" if isinstance(outcome, Refusal) else is_trusted(row, facts)


def _value(claim: Claim, facts: Facts) -> str:
    if bound := values.bound(claim.value):
        return bound.limit
    output = usable(facts.outcomes[claim.command])
    return output.text if isinstance(output, Output) else claim.value


def _compare(marker: Marker, row: Claim | Pin, actual: str) -> Iterator[Finding]:
    numeral = last_number(marker.before) if isinstance(row, Claim) and values.number(actual) is not None else None
    if numeral.value == values.normal(actual) if numeral else _ends_with(marker.before, actual, isinstance(row, Pin)):
        return
    said = numeral.written if numeral else " ".join(marker.before.split()[-max(1, len(actual.split())) :])
    message = f"the text says {said}, {row.id} {'pins' if isinstance(row, Pin) else 'gives'} {shortened(actual)}"
    hint = f"if that is right, the text straight before the marker must be {shortened(actual)}"
    related = (row.version.place if isinstance(row, Pin) else row.place,)
    yield Finding(
        "marker", "fail", message, marker.place, marker.id, hint, said, excerpted(actual), related, about=said
    )


def _ends_with(text: str, value: str, is_version: bool) -> bool:
    """Whether the text ends with the whole value. Emphasis was taken out of the text, so it is out of the value."""
    wanted = " ".join(values.without_emphasis(values.normal(value)).split())
    prefix = "v?" if is_version or re.match(r"v?[0-9]+\.[0-9]+\.", wanted) else ""
    pattern = rf"(?i)(?<!\w)(?<!\w[.,-]){prefix}{re.escape(values.without_v(wanted) if prefix else wanted)}$"
    return bool(wanted) and re.search(pattern, values.normal(text)) is not None
