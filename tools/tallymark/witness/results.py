"""Build witness results and the findings that are reported with them."""

from typing import NamedTuple

from tallymark.model.faults import Fault
from tallymark.model.findings import Finding, Place
from tallymark.model.ids import qualify_id
from tallymark.model.witness_results import WitnessResult, WitnessStatus
from tallymark.witness.reactions import CommandRow


class ResultWithFindings(NamedTuple):
    """One line of the witness table, and the findings that it adds to the report."""

    result: WitnessResult
    findings: list[Finding]


def attach_finding(result: WitnessResult, *, hint: str | None = None, place: Place | None = None) -> ResultWithFindings:
    """Pair a result with its finding: a failure if it is vacuous, a pending one if unwitnessed, and otherwise none."""
    if result.status == "witnessed":
        return ResultWithFindings(result, [])
    finding = Finding(
        rule="witness",
        status="fail" if result.status == "vacuous" else "pending",
        message=result.observation,
        place=place,
        id=result.check,
        hint=hint,
    )
    return ResultWithFindings(result, [finding])


def build_check_result(
    rule: str,
    fault: Fault,
    status: WitnessStatus,
    observation: str,
    *,
    hint: str | None = None,
    place: Place | None = None,
) -> ResultWithFindings:
    """Return the result for one fault of a built-in rule."""
    result = WitnessResult(check=rule, status=status, fault=fault.description, observation=observation)
    return attach_finding(result, hint=hint, place=place)


def build_row_result(
    row: CommandRow,
    status: WitnessStatus,
    observation: str,
    *,
    fault: str = "",
    hint: str | None = None,
    place: Place | None = None,
) -> ResultWithFindings:
    """Return the result for a claim or an invariant. By default, its finding points at the row's command."""
    result = WitnessResult(check=qualify_id(row.id, row.key), status=status, fault=fault, observation=observation)
    return attach_finding(result, hint=hint, place=place or row.command.place)


def build_note(message: str, *, id: str, place: Place | None, hint: str) -> Finding:
    """Return a `witness` finding that does not affect the exit code."""
    return Finding(rule="witness", status="note", message=message, place=place, id=id, hint=hint)
