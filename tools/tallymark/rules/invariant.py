"""The `invariant` rule checks that each INVARIANTS row's command exits with the code in its EXPECT cell."""

from collections.abc import Iterator, Mapping, Sequence

from tallymark.model.errors import CheckError
from tallymark.model.facts import FactKind, Facts
from tallymark.model.faults import Fault
from tallymark.model.findings import EXIT_CODES, Finding, Report
from tallymark.model.record import Record
from tallymark.model.rows import Invariant
from tallymark.model.rule_definitions import Check, Rule, never
from tallymark.rules.claim import report_output_notes
from tallymark.rules.row_faults import build_row_fault
from tallymark.util.secret_detectors import mask_secrets
from tallymark.util.text import shorten


def check(record: Record, facts: Facts) -> Iterator[Finding]:
    """Report each invariant whose command could not run or exited with the wrong code.

    The exit code of an invariant that only calls checks is left to `check_delegated`.
    """
    for invariant in record.invariants:
        outcome = facts.command_outcomes[invariant.command]
        if isinstance(outcome, CheckError):
            yield outcome.to_finding("invariant", invariant.command.place, invariant.id)
        elif not invariant.command.delegated_checks and outcome.exit_code != invariant.expected_exit_code:
            yield _report_wrong_exit_code(invariant, outcome.exit_code, outcome.text)
        else:
            yield from report_output_notes("invariant", invariant.id, invariant.command.place, outcome)


def find_delegating_invariants(record: Record, facts: Facts) -> list[Invariant]:
    """Return the invariants that only call checks, and can be answered from the findings of this run."""
    return [
        invariant
        for invariant in record.invariants
        if invariant.command.delegated_checks and not isinstance(facts.command_outcomes[invariant.command], CheckError)
    ]


def check_delegated(invariant: Invariant, findings_by_check: Mapping[str, Sequence[Finding]]) -> Iterator[Finding]:
    """Report an invariant whose checks give another exit code than it expects.

    Nothing is reported if it expects 0, because the checks' own findings already say what is wrong.
    """
    findings = tuple(finding for name in invariant.command.delegated_checks for finding in findings_by_check[name])
    exit_code = Report(findings).exit
    if invariant.expected_exit_code not in (0, exit_code):
        yield _report_wrong_exit_code(invariant, exit_code, output="")


def _report_wrong_exit_code(invariant: Invariant, exit_code: int, output: str) -> Finding:
    message = f"the table expects exit {invariant.expected_exit_code}, the command exits {exit_code}"
    if output:
        message += f" after printing: {shorten(_get_last_line(mask_secrets(output)))}"
    if exit_code == EXIT_CODES["pending"] and _get_last_line(output).startswith("pending: "):
        hint = "a checker that a command starts leaves shell rows pending; call one check, with --only RULE"
    else:
        start = f"in {invariant.key.folder}" if invariant.key.folder else "at the repository's root"
        hint = f"run the command {start}, and fix what it finds"
    return Finding(
        rule="invariant",
        status="fail",
        message=message,
        place=invariant.command.place,
        id=invariant.id,
        hint=hint,
        expected=str(invariant.expected_exit_code),
        actual=str(exit_code),
    )


def _get_last_line(text: str) -> str:
    return text.rpartition("\n")[2]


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
