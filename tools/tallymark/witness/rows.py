"""Seeing each claim and invariant go red: on its own WITNESS, or on a tree that has lost what it looks at."""

from collections.abc import Callable, Iterator, Mapping, Sequence

from tallymark.git.scratch_checkout import Scratch
from tallymark.model.errors import Refusal
from tallymark.model.findings import Finding, Place
from tallymark.model.rows import Claim, Invariant, Witness
from tallymark.model.witness_results import Result, Trial
from tallymark.parse.selection import LEDGER
from tallymark.witness.reactions import Check, Outcomes, Reaction, asserts_absence, is_fixed, reactions, step_of
from tallymark.witness.scratch_clone import Lab

Tried = tuple[Trial, list[Finding]]
Seen = Sequence[tuple[str, list[Reaction]]]
Faults = Mapping[str, Callable[[Scratch], None]]

FAULTS: Faults = {
    "the files emptied": Scratch.empty_the_files,
    "the files removed": Scratch.remove_the_files,
    "the history removed": Scratch.forget_the_history,
}
_WEAK_PROOFS = {
    "moved": "its value moves, but no fault took it past its bound",
    "shaken": "only a call that failed turned it red, and its own exit code stayed",
}
_MEND_IT = "mend it first; `tallymark --rev HEAD` shows it as a clone has it, with no untracked file or submodule"
_MEND_EITHER = "mend the row's command, or the WITNESS; a file that it creates needs `git add`"
_GIVE_ONE = "give it a WITNESS cell, with a command that makes it false"


def first_entry(scratch: Scratch) -> None:
    """A new record counts no entries, and that is the one fault for such a zero."""
    if (ledger := scratch.folder / LEDGER).is_file() and not ledger.is_symlink():
        ledger.write_bytes(ledger.read_bytes() + b"\n\n### E1. Planted\n")
        scratch.commit()


def concluded(
    row: Check, result: Result, fault: str, seen: str, hint: str | None = None, place: Place | None = None
) -> Tried:
    trial, place = Trial(row.id, result, fault, seen), place or row.command.place
    if result == "witnessed":
        return trial, []
    return trial, [Finding("witness", "fail" if result == "vacuous" else "pending", seen, place, row.id, hint)]


def try_rows(lab: Lab, rows: Sequence[Check], faults: Faults) -> Iterator[Tried]:
    with lab.clone() as scratch:
        before = lab.outcomes(scratch, rows, is_sound=True)
    waiting: dict[Check, list[tuple[str, list[Reaction]]]] = {}
    for row in rows:
        if unfit := next((one for one in reactions(row, before) if one.kind != "green"), None):
            is_unrun = unfit.kind == "unrun"
            seen = unfit.seen if is_unrun else f"it is red in a clean clone, before any fault: {unfit.seen}"
            yield concluded(row, "unwitnessed", "", seen, None if is_unrun else _MEND_IT)
        elif row.witness:
            yield _by_its_witness(lab, row, row.witness, before)
        else:
            waiting[row] = []
    for fault, plant in faults.items():
        if unproved := [row for row, seen in waiting.items() if not _all_moved(row, seen)]:
            with lab.clone() as scratch:
                plant(scratch)
                now = lab.outcomes(scratch, unproved)
            for row in unproved:
                waiting[row].append((fault, reactions(row, now, before)))
    yield from (_by_faults(row, seen, asserts_absence(row, before)) for row, seen in waiting.items())


def _has_moved(seen: Seen, index: int, *more: str) -> bool:
    return any(found[index].kind in ("red", "moved", *more) for _, found in seen)


def _all_moved(row: Check, seen: Seen) -> bool:
    return all(_has_moved(seen, index) for index in range(len(row.commands)))


def _unmoved(row: Check, seen: Seen, is_absence: bool) -> Tried:
    unrun = next((one for _, found in seen for one in found if one.kind == "unrun"), None)
    if is_absence and not is_fixed(row):
        message = "it asserts a zero or an absence, which an empty tree cannot test"
        return concluded(row, "unwitnessed", "", message, _GIVE_ONE)
    if unrun and not is_fixed(row):
        return concluded(row, "unwitnessed", "", f"it is never red, and under a fault {unrun.seen}", _GIVE_ONE)
    message = "it cannot fail: it gives the same with the files emptied, the files removed and the history removed"
    return concluded(row, "vacuous", "", message, f"make it look at what it is about; if it does, {_GIVE_ONE}")


def _by_faults(row: Check, seen: Seen, is_absence: bool) -> Tried:
    """That a call fails without its file shows that the file is read, but not that a zero would ever be a one."""
    kinds = ["red", "moved"]
    if not is_absence and not is_fixed(row):
        kinds += ["broken", "shaken"] if isinstance(row, Invariant) else ["broken"]
    if not (proofs := [(fault, one) for kind in kinds for fault, found in seen for one in found if one.kind == kind]):
        return _unmoved(row, seen, is_absence)
    fault, proof = proofs[0]
    trial, notes = concluded(row, "witnessed", fault, proof.seen)
    if proof.kind in _WEAK_PROOFS:
        message = _WEAK_PROOFS[proof.kind]
        notes.append(Finding("witness", "note", message, row.command.place, row.id, _GIVE_ONE))
    for index, command in enumerate(row.commands):
        if row.commands[1:] and not _has_moved(seen, index, "broken"):
            message = f"its {'CROSS-CHECK' if index else 'COMMAND'} never moves, so the row has one route and not two"
            notes.append(Finding("witness", "note", message, command.place, row.id, "make it look at what it is about"))
    return trial, notes


def planted_by(lab: Lab, scratch: Scratch, row: Check, witness: Witness | Refusal) -> Tried | None:
    """Run the WITNESS. Gives what that settles, if it could not be run."""
    if isinstance(witness, Witness) and witness.step and isinstance(row, Invariant):
        witness = Refusal("an invariant has no value to move", f"take out the `{witness.step:+}:`", witness.place)
    if isinstance(witness, Refusal):
        return concluded(row, "vacuous", "its WITNESS", witness.message, witness.hint, witness.place)
    outcome = lab.run(scratch, witness.command, f"the WITNESS of {row.id}")
    if isinstance(outcome, Refusal):
        result: Result = "vacuous" if outcome.status == "fail" else "unwitnessed"
        return concluded(
            row, result, witness.command, f"its WITNESS did not run: {outcome.message}", outcome.hint, witness.place
        )
    return None


def _by_its_witness(lab: Lab, row: Check, witness: Witness | Refusal, before: Outcomes) -> Tried:
    """A command that reads HEAD sees the fault only once it is committed."""
    with lab.clone() as scratch:
        if settled := planted_by(lab, scratch, row, witness):
            return settled
        assert isinstance(witness, Witness)
        tried = _judged(row, witness, before, lab.outcomes(scratch, [row]))
        if tried[0].result != "witnessed" and scratch.commit():
            tried = _judged(row, witness, before, lab.outcomes(scratch, [row]))
        return tried


def _judged(row: Check, witness: Witness, before: Outcomes, now: Outcomes) -> Tried:
    if witness.step and isinstance(row, Claim):
        return _stepped(row, witness, witness.step, before, now)
    found = reactions(row, now, before)
    kinds = ("red",) if is_fixed(row) else ("red", "broken", "shaken")
    if red := next((one for one in found if one.kind in kinds), None):
        trial, notes = concluded(row, "witnessed", witness.command, red.seen)
        if red.kind != "red":
            message, hint = "its WITNESS only makes a call fail", "let it make the claim false instead"
            notes.append(Finding("witness", "note", message, witness.place, row.id, hint))
        return trial, notes
    result: Result = "unwitnessed" if found[0].kind == "unrun" else "vacuous"
    message = f"its WITNESS did not turn it red: {found[0].seen}"
    return concluded(row, result, witness.command, message, _MEND_EITHER, witness.place)


def _stepped(row: Claim, witness: Witness, wanted: int, before: Outcomes, now: Outcomes) -> Tried:
    steps, fault = step_of(row, before, now), f"{wanted:+}: {witness.command}"
    for what, (old, new, step) in zip(("it", "the CROSS-CHECK"), steps, strict=False):
        if step != wanted:
            message = f"its WITNESS must move the value by {wanted:+}, and {what} went from {old} to {new}"
            too_far = "the command counts one thing more than once, or the WITNESS adds more"
            hint = too_far if step and step / wanted > 1 else _MEND_EITHER
            return concluded(row, "vacuous", fault, message, hint, witness.place)
    return concluded(row, "witnessed", fault, f"went from {steps[0][0]} to {steps[0][1]}")
