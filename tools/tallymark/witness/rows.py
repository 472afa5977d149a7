"""Show that claims and invariants can fail, with their WITNESS cells or with faults that damage the whole tree."""

from collections.abc import Callable, Iterator, Mapping, Sequence

from tallymark.git.scratch_checkout import ScratchCheckout
from tallymark.model.findings import Finding
from tallymark.model.rows import Invariant
from tallymark.parse.selection import LEDGER_FILE
from tallymark.witness.cells import witness_row_with_cell
from tallymark.witness.reactions import (
    CommandRow,
    FaultReaction,
    OutcomesByCommand,
    ReactionKind,
    classify_row_reactions,
    has_constant_exit_code,
    is_absence_check,
)
from tallymark.witness.results import ResultWithFindings, build_note, build_row_result
from tallymark.witness.scratch_clone import ScratchCloneRunner

# In both mappings, the key is the fault's description and the order is that in which the faults are tried.
TreeFaults = Mapping[str, Callable[[ScratchCheckout], None]]
ReactionsByFault = dict[str, list[FaultReaction]]  # Each list has one reaction for each of a row's commands.

DEFAULT_TREE_FAULTS: TreeFaults = {
    "the files emptied": ScratchCheckout.truncate_all_files,
    "the files removed": ScratchCheckout.remove_all_files,
    "the history removed": ScratchCheckout.drop_history,
}
_WEAK_PROOF_MESSAGES: Mapping[ReactionKind, str] = {
    "moved": "its value moves, but no fault took it past its bound",
    "broken_unchanged": "only a call that failed turned it red, and its own exit code stayed",
}
_FIX_FIRST_HINT = "fix it first; `tallymark --rev HEAD` shows it as a clone has it, with no untracked file or submodule"
_ADD_WITNESS_HINT = "give it a WITNESS cell, with a command that makes it false"


def add_first_entry(scratch: ScratchCheckout) -> None:
    """Append an entry to the ledger and commit it. No other fault can move a new record's count of zero entries."""
    ledger = scratch.folder / LEDGER_FILE
    if ledger.is_file() and not ledger.is_symlink():
        ledger.write_bytes(ledger.read_bytes() + b"\n\n### E1. Planted\n")
        scratch.commit_changes()


def witness_rows(
    runner: ScratchCloneRunner, rows: Sequence[CommandRow], faults: TreeFaults
) -> Iterator[ResultWithFindings]:
    """Yield a result for each row, not necessarily in the rows' order. `faults` are for rows without a WITNESS."""
    with runner.create_clone() as scratch:
        baseline = runner.run_rows(scratch, rows, is_baseline=True)
    rows_without_witness = []
    for row in rows:
        if error_result := _check_baseline(row, baseline):
            yield error_result
        elif row.witness:
            yield witness_row_with_cell(runner, row, row.witness, baseline)
        else:
            rows_without_witness.append(row)
    for row, reactions_by_fault in _run_tree_faults(runner, rows_without_witness, faults, baseline).items():
        yield _evaluate_tree_faults(row, reactions_by_fault, is_absence=is_absence_check(row, baseline))


def _check_baseline(row: CommandRow, baseline: OutcomesByCommand) -> ResultWithFindings | None:
    """Return an `unwitnessed` result if the row does not hold before any fault is planted."""
    for reaction in classify_row_reactions(row, baseline):
        if reaction.kind == "not_run":
            return build_row_result(row, "unwitnessed", reaction.message)
        if reaction.kind != "green":
            message = f"it is red in a clean clone, before any fault: {reaction.message}"
            return build_row_result(row, "unwitnessed", message, hint=_FIX_FIRST_HINT)
    return None


def _run_tree_faults(
    runner: ScratchCloneRunner, rows: Sequence[CommandRow], faults: TreeFaults, baseline: OutcomesByCommand
) -> dict[CommandRow, ReactionsByFault]:
    """Run the rows under each fault in turn. A row is left out of later faults once all of its commands have moved."""
    reactions_by_row: dict[CommandRow, ReactionsByFault] = {row: {} for row in rows}
    for description, plant_fault in faults.items():
        unproved_rows = [row for row, reactions in reactions_by_row.items() if not _has_fully_moved(row, reactions)]
        if not unproved_rows:
            break
        with runner.create_clone() as scratch:
            plant_fault(scratch)
            outcomes = runner.run_rows(scratch, unproved_rows)
        for row in unproved_rows:
            reactions_by_row[row][description] = classify_row_reactions(row, outcomes, baseline)
    return reactions_by_row


def _has_fully_moved(row: CommandRow, reactions_by_fault: ReactionsByFault) -> bool:
    """Tell whether each of the row's commands has turned red or changed its value under some fault."""
    return all(_has_reacted(reactions_by_fault, index, ("red", "moved")) for index in range(len(row.commands)))


def _has_reacted(reactions_by_fault: ReactionsByFault, command_index: int, kinds: Sequence[ReactionKind]) -> bool:
    """Tell whether some fault caused one of these kinds of reaction in the command."""
    return any(reactions[command_index].kind in kinds for reactions in reactions_by_fault.values())


def _find_reaction(
    reactions_by_fault: ReactionsByFault, kinds: Sequence[ReactionKind]
) -> tuple[str, FaultReaction] | None:
    """Return the first fault and reaction of the earliest of `kinds` that occurred at all."""
    for kind in kinds:
        for fault, reactions in reactions_by_fault.items():
            for reaction in reactions:
                if reaction.kind == kind:
                    return fault, reaction
    return None


def _evaluate_tree_faults(
    row: CommandRow, reactions_by_fault: ReactionsByFault, is_absence: bool
) -> ResultWithFindings:
    """Return the row's result from the strongest proof that it can fail, with notes if that proof is weak."""
    proof = _find_reaction(reactions_by_fault, _list_proving_kinds(row, is_absence))
    if proof is None:
        return _build_unproved_result(row, reactions_by_fault, is_absence)
    fault, reaction = proof
    witnessed = build_row_result(row, "witnessed", reaction.message, fault=fault)
    if message := _WEAK_PROOF_MESSAGES.get(reaction.kind):
        witnessed.findings.append(build_note(message, id=row.id, place=row.command.place, hint=_ADD_WITNESS_HINT))
    if len(row.commands) > 1:
        witnessed.findings.extend(_report_unmoved_commands(row, reactions_by_fault))
    return witnessed


def _list_proving_kinds(row: CommandRow, is_absence: bool) -> list[ReactionKind]:
    """Return the kinds of reaction which prove that the row can fail, the strongest first.

    A call that fails without its file shows that the file is read, but not that a zero could ever become a one.
    """
    if is_absence or has_constant_exit_code(row):
        return ["red", "moved"]
    if isinstance(row, Invariant):
        return ["red", "moved", "broken", "broken_unchanged"]
    return ["red", "moved", "broken"]


def _build_unproved_result(
    row: CommandRow, reactions_by_fault: ReactionsByFault, is_absence: bool
) -> ResultWithFindings:
    """Return the result for a row that no fault turned red. It is vacuous unless the faults could not test it."""
    if not has_constant_exit_code(row):
        if is_absence:
            message = "it asserts a zero or an absence, which an empty tree cannot test"
            return build_row_result(row, "unwitnessed", message, hint=_ADD_WITNESS_HINT)
        if not_run := _find_reaction(reactions_by_fault, ["not_run"]):
            _, reaction = not_run
            message = f"it is never red, and under a fault {reaction.message}"
            return build_row_result(row, "unwitnessed", message, hint=_ADD_WITNESS_HINT)
    message = "it cannot fail: it gives the same with the files emptied, the files removed and the history removed"
    hint = f"make it look at what it is about; if it does, {_ADD_WITNESS_HINT}"
    return build_row_result(row, "vacuous", message, hint=hint)


def _report_unmoved_commands(row: CommandRow, reactions_by_fault: ReactionsByFault) -> Iterator[Finding]:
    """Yield a note for a COMMAND or a CROSS-CHECK that reacted to no fault."""
    for index, command in enumerate(row.commands):
        if not _has_reacted(reactions_by_fault, index, ("red", "moved", "broken")):
            column = "COMMAND" if index == 0 else "CROSS-CHECK"
            message = f"its {column} never moves, so only one of its two commands tests anything"
            yield build_note(message, id=row.id, place=command.place, hint="make it look at what it is about")
