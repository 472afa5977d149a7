"""Test a claim or an invariant with the command in its WITNESS cell."""

from tallymark.git.scratch_checkout import ScratchCheckout
from tallymark.model.errors import CheckError
from tallymark.model.rows import Claim, Invariant, WitnessCommand
from tallymark.model.witness_results import WitnessStatus
from tallymark.witness.reactions import (
    CommandRow,
    OutcomesByCommand,
    classify_row_reactions,
    has_constant_exit_code,
    measure_value_changes,
)
from tallymark.witness.results import ResultWithFindings, build_note, build_row_result
from tallymark.witness.scratch_clone import ScratchCloneRunner

_FIX_COMMAND_OR_WITNESS_HINT = "fix the row's command, or the WITNESS; a file that it creates needs `git add`"
_DOUBLE_COUNTING_HINT = "the command counts one thing more than once, or the WITNESS adds more"


def witness_row_with_cell(
    runner: ScratchCloneRunner, row: CommandRow, witness: WitnessCommand | CheckError, baseline: OutcomesByCommand
) -> ResultWithFindings:
    """Run the WITNESS in a fresh clone, and check that it turns the row red or moves its value by the given step."""
    with runner.create_clone() as scratch:
        if error_result := apply_witness_cell(runner, scratch, row, witness):
            return error_result
        assert isinstance(witness, WitnessCommand)
        attempt = _evaluate_witness(row, witness, runner.run_rows(scratch, [row]), baseline)
        # A command that reads HEAD sees the fault only once it is committed.
        if attempt.result.status != "witnessed" and scratch.commit_changes():
            return _evaluate_witness(row, witness, runner.run_rows(scratch, [row]), baseline)
        return attempt


def apply_witness_cell(
    runner: ScratchCloneRunner, scratch: ScratchCheckout, row: CommandRow, witness: WitnessCommand | CheckError
) -> ResultWithFindings | None:
    """Run the WITNESS in the clone. Return None if it ran, and the row's result if it is invalid or did not run."""
    if isinstance(witness, WitnessCommand) and witness.step and isinstance(row, Invariant):
        witness = CheckError("an invariant has no value to move", f"take out the `{witness.step:+}:`", witness.place)
    if isinstance(witness, CheckError):
        return build_row_result(
            row, "vacuous", witness.message, fault="its WITNESS", hint=witness.hint, place=witness.place
        )
    outcome = runner.run_witness_command(scratch, witness.command, f"the WITNESS of {row.id}", row.key.folder)
    if isinstance(outcome, CheckError):
        status: WitnessStatus = "vacuous" if outcome.status == "fail" else "unwitnessed"
        message = f"its WITNESS did not run: {outcome.message}"
        return build_row_result(row, status, message, fault=witness.command, hint=outcome.hint, place=witness.place)
    return None


def _evaluate_witness(
    row: CommandRow, witness: WitnessCommand, outcomes: OutcomesByCommand, baseline: OutcomesByCommand
) -> ResultWithFindings:
    """Return the row's result, given the outcomes of its commands after the WITNESS ran."""
    if witness.step and isinstance(row, Claim):
        return _evaluate_step(row, witness, outcomes, baseline, expected_step=witness.step)
    reactions = classify_row_reactions(row, outcomes, baseline)
    proving_kinds = ("red",) if has_constant_exit_code(row) else ("red", "broken", "broken_unchanged")
    proof = next((reaction for reaction in reactions if reaction.kind in proving_kinds), None)
    if proof is None:
        status: WitnessStatus = "unwitnessed" if reactions[0].kind == "not_run" else "vacuous"
        message = f"its WITNESS did not turn it red: {reactions[0].message}"
        return build_row_result(
            row, status, message, fault=witness.command, hint=_FIX_COMMAND_OR_WITNESS_HINT, place=witness.place
        )
    witnessed = build_row_result(row, "witnessed", proof.message, fault=witness.command)
    if proof.kind != "red":
        message = "its WITNESS only makes a call fail"
        hint = "let it make the claim false instead"
        witnessed.findings.append(build_note(message, id=row.id, place=witness.place, hint=hint))
    return witnessed


def _evaluate_step(
    claim: Claim, witness: WitnessCommand, outcomes: OutcomesByCommand, baseline: OutcomesByCommand, expected_step: int
) -> ResultWithFindings:
    """Check that the values of the COMMAND and of any CROSS-CHECK moved by exactly the expected step."""
    changes = measure_value_changes(claim, outcomes, baseline)
    fault = f"{expected_step:+}: {witness.command}"
    for label, change in zip(("it", "the CROSS-CHECK"), changes, strict=False):
        if change.difference == expected_step:
            continue
        message = (
            f"its WITNESS must move the value by {expected_step:+}, "
            f"and {label} went from {change.old_text} to {change.new_text}"
        )
        hint = _FIX_COMMAND_OR_WITNESS_HINT
        if change.difference and change.difference / expected_step > 1:
            hint = _DOUBLE_COUNTING_HINT
        return build_row_result(claim, "vacuous", message, fault=fault, hint=hint, place=witness.place)
    message = f"went from {changes[0].old_text} to {changes[0].new_text}"
    return build_row_result(claim, "witnessed", message, fault=fault)
