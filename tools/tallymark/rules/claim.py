"""`claim`: a DERIVED row's command prints its VALUE, and its CROSS-CHECK prints the same."""

from collections import defaultdict
from collections.abc import Iterator
from functools import partial

from tallymark.fixes.values import in_cell
from tallymark.model.errors import Refusal
from tallymark.model.facts import Facts, Outcome, Output
from tallymark.model.findings import Finding, Place
from tallymark.model.ids import Key, key_of
from tallymark.model.record import Record
from tallymark.model.rows import Claim
from tallymark.rules.value_fixes import offer_value
from tallymark.util import values
from tallymark.util.secret_detectors import masked
from tallymark.util.text import shortened


def check(record: Record, facts: Facts) -> Iterator[Finding]:
    markers: defaultdict[Key, list[Place]] = defaultdict(list)
    for marker in record.markers:
        markers[key_of(marker.id)].append(marker.place)
    for claim in record.claims:
        output = usable(facts.outcomes[claim.command])
        if isinstance(output, Refusal):
            yield output.finding("claim", claim.command.place, claim.id)
            continue
        if not holds(claim, output):
            finding = _stale(claim, output, tuple(markers[claim.key]))
            if is_trusted(claim, facts) and not values.bound(claim.value):
                finding = offer_value(record, facts, finding, claim, partial(in_cell, record, claim, output.text))
            yield finding
        yield from warned("claim", claim.id, claim.command.place, output)
        if claim.cross_check:
            yield from _cross_check(claim, claim.cross_check.place, output, usable(facts.outcomes[claim.cross_check]))


def usable(outcome: Outcome) -> Outcome:
    """A value is not taken from a command that ended badly, however quietly."""
    if isinstance(outcome, Output) and not outcome.answered:
        hint = "mend the command; if that exit code is its way to answer, end it with `|| true`"
        return Refusal(f"the command printed {_shown(outcome.text)}, but exited {outcome.exit}", hint)
    return outcome


def is_trusted(claim: Claim, facts: Facts) -> bool:
    """Whether its value may be written down unseen: nothing failed or warned, and a CROSS-CHECK agrees."""
    outcomes = [usable(facts.outcomes[command]) for command in claim.commands]
    outputs = [outcome for outcome in outcomes if isinstance(outcome, Output) and not outcome.warning]
    return len(outputs) == len(outcomes) and len({values.normal(output.real_text) for output in outputs}) == 1


def warned(rule: str, id: str, place: Place, output: Output) -> Iterator[Finding]:
    """A call inside a script may have failed unseen, so what was said on stderr is never dropped."""
    if output.warning:
        message = f"no call was seen to fail, but the command said on stderr: {output.warning}"
        yield Finding(rule, "note", message, place, id, "make sure that this is only a warning")


def holds(claim: Claim, output: Output) -> bool:
    if values.normal(output.real_text) in (values.normal(claim.value), values.normal(claim.written)):
        return True
    bound, number = values.bound(claim.value), values.number(output.real_text)
    return bound is not None and number is not None and bound.admits(number)


def excerpted(value: str) -> str:
    return masked(value)[:2000]


def _shown(value: str) -> str:
    return shortened(value) or "nothing"


def _stale(claim: Claim, output: Output, markers: tuple[Place, ...]) -> Finding:
    message = f"the table says {_shown(claim.value)}, the command gives {_shown(output.text)}"
    if "\n" in output.text or not output.text:
        hint = "make the command print the value, on one line"
    elif values.bound(claim.value) and values.number(output.text) is None:
        hint = "a bound needs a command that prints just a number"
    elif values.bound(claim.value):
        hint = "mend what crossed the bound, or move the bound"
    else:
        hint = f"if {_shown(output.text)} is right, write it in the VALUE cell"
    return Finding(
        "claim",
        "fail",
        message,
        claim.place,
        claim.id,
        hint,
        claim.value,
        excerpted(output.text),
        markers,
        about=claim.value,
    )


def _cross_check(claim: Claim, place: Place, first: Output, second: Outcome) -> Iterator[Finding]:
    if isinstance(second, Refusal):
        yield Finding("claim", second.status, f"CROSS-CHECK: {second.message}", place, claim.id, second.hint)
        return
    yield from warned("claim", claim.id, place, second)
    if values.normal(first.real_text) != values.normal(second.real_text):
        message = f"the command gives {_shown(first.text)}, its CROSS-CHECK gives {_shown(second.text)}"
        hint = "one of the two counts the wrong thing; run both by hand"
        yield Finding("claim", "fail", message, place, claim.id, hint, excerpted(first.text), excerpted(second.text))
