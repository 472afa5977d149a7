"""`invariant`: an INVARIANTS row's command exits with its EXPECT."""

from collections.abc import Iterator, Mapping, Sequence

from tallymark.model.errors import CheckError
from tallymark.model.facts import FactKind, Facts
from tallymark.model.faults import Fault
from tallymark.model.findings import Finding, Report
from tallymark.model.record import Record
from tallymark.model.rows import Invariant
from tallymark.model.rule_definitions import Check, Rule, never
from tallymark.rules.claim import report_stderr_warning
from tallymark.rules.row_faults import build_row_fault
from tallymark.util.secret_detectors import mask_secrets
from tallymark.util.text import shorten


def check(record: Record, facts: Facts) -> Iterator[Finding]:
    for invariant in record.invariants:
        outcome = facts.command_outcomes[invariant.command]
        if isinstance(outcome, CheckError):
            yield outcome.to_finding("invariant", invariant.command.place, invariant.id)
        elif not invariant.command.delegated_checks and outcome.exit_code != invariant.expected_exit_code:
            yield _broken(invariant, outcome.exit_code, outcome.text)
        else:
            yield from report_stderr_warning("invariant", invariant.id, invariant.command.place, outcome)


def find_delegating_invariants(record: Record, facts: Facts) -> list[Invariant]:
    """The invariants that only call checks of this very run."""
    rows = (invariant for invariant in record.invariants if invariant.command.delegated_checks)
    return [invariant for invariant in rows if not isinstance(facts.command_outcomes[invariant.command], CheckError)]


def check_delegated(invariant: Invariant, results: Mapping[str, Sequence[Finding]]) -> Iterator[Finding]:
    """Where 0 is expected, the checks' own findings say all there is to say."""
    findings = tuple(finding for name in invariant.command.delegated_checks for finding in results[name])
    if invariant.expected_exit_code not in (0, code := Report(findings).exit):
        yield _broken(invariant, code, "")


def _broken(invariant: Invariant, code: int, printed: str) -> Finding:
    message = f"the table expects exit {invariant.expected_exit_code}, the command exits {code}"
    if printed:
        message += " after printing: " + shorten(mask_secrets(printed).rpartition("\n")[2])
    hint = "run the command at the repository's root, and fix what it finds"
    if code == 2 and printed.rpartition("\n")[2].startswith("pending: "):
        hint = "a checker that a command starts leaves shell rows pending; call one check, with --only RULE"
    place, expected = invariant.command.place, str(invariant.expected_exit_code)
    return Finding(
        rule="invariant",
        status="fail",
        message=message,
        place=place,
        id=invariant.id,
        hint=hint,
        expected=expected,
        actual=str(code),
    )


def _build_faults(record: Record) -> Iterator[Fault]:
    yield build_row_fault("a wrong exit code", {"command": "`tallymark calc 1`", "expect": "1"})


RULE = Rule(
    checks=[
        Check(
            name="invariant",
            run=check,
            faults=_build_faults,
            needs=(FactKind.INVARIANT_OUTCOMES,),
            is_in_use=lambda record: bool(record.invariants),
            should_run_on_draft=never,
        ),
    ],
    count_checked=lambda record, facts: {"invariants": len(record.invariants)},
)
