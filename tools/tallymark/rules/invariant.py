"""`invariant`: an INVARIANTS row's command exits with its EXPECT."""

from collections.abc import Iterator, Mapping, Sequence

from tallymark.model.errors import Refusal
from tallymark.model.facts import Facts
from tallymark.model.findings import Finding, Report
from tallymark.model.record import Record
from tallymark.model.rows import Invariant
from tallymark.rules.claim import warned
from tallymark.util.secret_detectors import masked
from tallymark.util.text import shortened


def check(record: Record, facts: Facts) -> Iterator[Finding]:
    for invariant in record.invariants:
        outcome = facts.outcomes[invariant.command]
        if isinstance(outcome, Refusal):
            yield outcome.finding("invariant", invariant.command.place, invariant.id)
        elif not invariant.command.checks and outcome.exit != invariant.expect:
            yield _broken(invariant, outcome.exit, outcome.text)
        else:
            yield from warned("invariant", invariant.id, invariant.command.place, outcome)


def delegating(record: Record, facts: Facts) -> list[Invariant]:
    """The invariants that only call checks of this very run."""
    rows = (invariant for invariant in record.invariants if invariant.command.checks)
    return [invariant for invariant in rows if not isinstance(facts.outcomes[invariant.command], Refusal)]


def check_delegated(invariant: Invariant, results: Mapping[str, Sequence[Finding]]) -> Iterator[Finding]:
    """Where 0 is expected, the checks' own findings say all there is to say."""
    findings = tuple(finding for name in invariant.command.checks for finding in results[name])
    if invariant.expect not in (0, code := Report(findings).exit):
        yield _broken(invariant, code, "")


def _broken(invariant: Invariant, code: int, printed: str) -> Finding:
    message = f"the table expects exit {invariant.expect}, the command exits {code}"
    if printed:
        message += " after printing: " + shortened(masked(printed).rpartition("\n")[2])
    hint = "run the command at the repository's root, and mend what it finds"
    if code == 2 and printed.rpartition("\n")[2].startswith("pending: "):
        hint = "a checker that a command starts leaves shell rows pending; call one check, with --only RULE"
    place, expected = invariant.command.place, str(invariant.expect)
    return Finding("invariant", "fail", message, place, invariant.id, hint, expected, str(code))
