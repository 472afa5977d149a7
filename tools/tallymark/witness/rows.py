"""Seeing each claim and invariant go red: on its own WITNESS, or on a tree that has lost what it looks at."""

from collections.abc import Callable, Iterator, Mapping, Sequence

from tallymark.git.scratch_checkout import ScratchCheckout
from tallymark.model.errors import CheckError
from tallymark.model.findings import Finding, Place
from tallymark.model.rows import Claim, Invariant, WitnessCommand
from tallymark.model.witness_results import WitnessResult, WitnessStatus
from tallymark.parse.selection import LEDGER_FILE
from tallymark.witness.reactions import (
    CommandRow,
    FaultReaction,
    OutcomesByCommand,
    classify_row_reactions,
    has_constant_exit_code,
    is_absence_check,
    measure_value_changes,
)
from tallymark.witness.scratch_clone import ScratchCloneRunner

ResultWithFindings = tuple[WitnessResult, list[Finding]]
ReactionsByFault = Sequence[tuple[str, list[FaultReaction]]]
TreeFaults = Mapping[str, Callable[[ScratchCheckout], None]]

DEFAULT_TREE_FAULTS: TreeFaults = {
    "the files emptied": ScratchCheckout.truncate_all_files,
    "the files removed": ScratchCheckout.remove_all_files,
    "the history removed": ScratchCheckout.drop_history,
}
_WEAK_PROOFS = {
    "moved": "its value moves, but no fault took it past its bound",
    "shaken": "only a call that failed turned it red, and its own exit code stayed",
}
_MEND_IT = "fix it first; `tallymark --rev HEAD` shows it as a clone has it, with no untracked file or submodule"
_MEND_EITHER = "fix the row's command, or the WITNESS; a file that it creates needs `git add`"
_GIVE_ONE = "give it a WITNESS cell, with a command that makes it false"


def add_first_entry(scratch: ScratchCheckout) -> None:
    """A new record counts no entries, and that is the one fault for such a zero."""
    if (ledger := scratch.folder / LEDGER_FILE).is_file() and not ledger.is_symlink():
        ledger.write_bytes(ledger.read_bytes() + b"\n\n### E1. Planted\n")
        scratch.commit_changes()


def build_row_result(
    row: CommandRow, result: WitnessStatus, fault: str, seen: str, hint: str | None = None, place: Place | None = None
) -> ResultWithFindings:
    trial, place = WitnessResult(row.id, result, fault, seen), place or row.command.place
    if result == "witnessed":
        return trial, []
    return trial, [
        Finding(
            rule="witness",
            status="fail" if result == "vacuous" else "pending",
            message=seen,
            place=place,
            id=row.id,
            hint=hint,
        )
    ]


def witness_rows(
    lab: ScratchCloneRunner, rows: Sequence[CommandRow], faults: TreeFaults
) -> Iterator[ResultWithFindings]:
    with lab.create_clone() as scratch:
        before = lab.run_rows(scratch, rows, is_baseline=True)
    waiting: dict[CommandRow, list[tuple[str, list[FaultReaction]]]] = {}
    for row in rows:
        if unfit := next((one for one in classify_row_reactions(row, before) if one.kind != "green"), None):
            is_unrun = unfit.kind == "unrun"
            seen = unfit.message if is_unrun else f"it is red in a clean clone, before any fault: {unfit.message}"
            yield build_row_result(row, "unwitnessed", "", seen, None if is_unrun else _MEND_IT)
        elif row.witness:
            yield _by_its_witness(lab, row, row.witness, before)
        else:
            waiting[row] = []
    for fault, plant in faults.items():
        if unproved := [row for row, seen in waiting.items() if not _all_moved(row, seen)]:
            with lab.create_clone() as scratch:
                plant(scratch)
                now = lab.run_rows(scratch, unproved)
            for row in unproved:
                waiting[row].append((fault, classify_row_reactions(row, now, before)))
    yield from (_by_faults(row, seen, is_absence_check(row, before)) for row, seen in waiting.items())


def _has_moved(seen: ReactionsByFault, index: int, *more: str) -> bool:
    return any(found[index].kind in ("red", "moved", *more) for _, found in seen)


def _all_moved(row: CommandRow, seen: ReactionsByFault) -> bool:
    return all(_has_moved(seen, index) for index in range(len(row.commands)))


def _unmoved(row: CommandRow, seen: ReactionsByFault, is_absence: bool) -> ResultWithFindings:
    unrun = next((one for _, found in seen for one in found if one.kind == "unrun"), None)
    if is_absence and not has_constant_exit_code(row):
        message = "it asserts a zero or an absence, which an empty tree cannot test"
        return build_row_result(row, "unwitnessed", "", message, _GIVE_ONE)
    if unrun and not has_constant_exit_code(row):
        return build_row_result(
            row, "unwitnessed", "", f"it is never red, and under a fault {unrun.message}", _GIVE_ONE
        )
    message = "it cannot fail: it gives the same with the files emptied, the files removed and the history removed"
    return build_row_result(row, "vacuous", "", message, f"make it look at what it is about; if it does, {_GIVE_ONE}")


def _by_faults(row: CommandRow, seen: ReactionsByFault, is_absence: bool) -> ResultWithFindings:
    """That a call fails without its file shows that the file is read, but not that a zero would ever be a one."""
    kinds = ["red", "moved"]
    if not is_absence and not has_constant_exit_code(row):
        kinds += ["broken", "shaken"] if isinstance(row, Invariant) else ["broken"]
    if not (proofs := [(fault, one) for kind in kinds for fault, found in seen for one in found if one.kind == kind]):
        return _unmoved(row, seen, is_absence)
    fault, proof = proofs[0]
    trial, notes = build_row_result(row, "witnessed", fault, proof.message)
    if proof.kind in _WEAK_PROOFS:
        message = _WEAK_PROOFS[proof.kind]
        notes.append(
            Finding(rule="witness", status="note", message=message, place=row.command.place, id=row.id, hint=_GIVE_ONE)
        )
    for index, command in enumerate(row.commands):
        if row.commands[1:] and not _has_moved(seen, index, "broken"):
            message = f"its {'CROSS-CHECK' if index else 'COMMAND'} never moves, so the row has one route and not two"
            notes.append(
                Finding(
                    rule="witness",
                    status="note",
                    message=message,
                    place=command.place,
                    id=row.id,
                    hint="make it look at what it is about",
                )
            )
    return trial, notes


def apply_witness_cell(
    lab: ScratchCloneRunner, scratch: ScratchCheckout, row: CommandRow, witness: WitnessCommand | CheckError
) -> ResultWithFindings | None:
    """Run the WITNESS. Gives what that settles, if it could not be run."""
    if isinstance(witness, WitnessCommand) and witness.step and isinstance(row, Invariant):
        witness = CheckError("an invariant has no value to move", f"take out the `{witness.step:+}:`", witness.place)
    if isinstance(witness, CheckError):
        return build_row_result(row, "vacuous", "its WITNESS", witness.message, witness.hint, witness.place)
    outcome = lab.run_witness_command(scratch, witness.command, f"the WITNESS of {row.id}")
    if isinstance(outcome, CheckError):
        result: WitnessStatus = "vacuous" if outcome.status == "fail" else "unwitnessed"
        return build_row_result(
            row, result, witness.command, f"its WITNESS did not run: {outcome.message}", outcome.hint, witness.place
        )
    return None


def _by_its_witness(
    lab: ScratchCloneRunner, row: CommandRow, witness: WitnessCommand | CheckError, before: OutcomesByCommand
) -> ResultWithFindings:
    """A command that reads HEAD sees the fault only once it is committed."""
    with lab.create_clone() as scratch:
        if settled := apply_witness_cell(lab, scratch, row, witness):
            return settled
        assert isinstance(witness, WitnessCommand)
        tried = _judged(row, witness, before, lab.run_rows(scratch, [row]))
        if tried[0].status != "witnessed" and scratch.commit_changes():
            tried = _judged(row, witness, before, lab.run_rows(scratch, [row]))
        return tried


def _judged(
    row: CommandRow, witness: WitnessCommand, before: OutcomesByCommand, now: OutcomesByCommand
) -> ResultWithFindings:
    if witness.step and isinstance(row, Claim):
        return _stepped(row, witness, witness.step, before, now)
    found = classify_row_reactions(row, now, before)
    kinds = ("red",) if has_constant_exit_code(row) else ("red", "broken", "shaken")
    if red := next((one for one in found if one.kind in kinds), None):
        trial, notes = build_row_result(row, "witnessed", witness.command, red.message)
        if red.kind != "red":
            message, hint = "its WITNESS only makes a call fail", "let it make the claim false instead"
            notes.append(
                Finding(rule="witness", status="note", message=message, place=witness.place, id=row.id, hint=hint)
            )
        return trial, notes
    result: WitnessStatus = "unwitnessed" if found[0].kind == "unrun" else "vacuous"
    message = f"its WITNESS did not turn it red: {found[0].message}"
    return build_row_result(row, result, witness.command, message, _MEND_EITHER, witness.place)


def _stepped(
    row: Claim, witness: WitnessCommand, wanted: int, before: OutcomesByCommand, now: OutcomesByCommand
) -> ResultWithFindings:
    steps, fault = measure_value_changes(row, before, now), f"{wanted:+}: {witness.command}"
    for what, (old, new, step) in zip(("it", "the CROSS-CHECK"), steps, strict=False):
        if step != wanted:
            message = f"its WITNESS must move the value by {wanted:+}, and {what} went from {old} to {new}"
            too_far = "the command counts one thing more than once, or the WITNESS adds more"
            hint = too_far if step and step / wanted > 1 else _MEND_EITHER
            return build_row_result(row, "vacuous", fault, message, hint, witness.place)
    return build_row_result(row, "witnessed", fault, f"went from {steps[0][0]} to {steps[0][1]}")
