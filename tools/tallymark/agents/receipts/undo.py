"""`receipt undo`: the watched paths as they were before a run, proved by their digests."""

from collections.abc import Sequence
from pathlib import Path

from tallymark.agents.receipts.path_states import PathStates, find_changed_paths, read_path_states, summarize_states
from tallymark.agents.receipts.store import ReceiptStore, ReceiptWriter, resolve_receipt_id
from tallymark.agents.receipts.undo_backup import UndoBackup
from tallymark.agents.receipts.undo_copies import SavedPath, UndoCopy, format_relative_path
from tallymark.agents.receipts.watched_paths import list_excluded_paths
from tallymark.model.errors import CheckError
from tallymark.model.receipts import PathChange, Receipt, RunAction, UndoAction, format_receipt_citation
from tallymark.util.text import format_list

# It marks an undoing that was cut off, which the next one may finish.
_BEGUN = "begun"


def undo_run(store: ReceiptStore, typed: str, backup: UndoBackup) -> Receipt:
    receipts = store.load_receipts()
    receipt = resolve_receipt_id(receipts, typed)
    name, run = format_receipt_citation(receipt.id), receipt.action
    if not isinstance(run, RunAction) or not run.is_undoable:
        raise CheckError(f"{name} is no run with --undoable, so there is no copy to restore")
    if done := receipts.follow_ups.get(receipt.id):
        raise CheckError(f"{name} has been undone already, by {format_receipt_citation(done[0].id)}")
    notary, copy = ReceiptWriter(store), UndoCopy.from_id(store, receipt.id)
    if not copy.folder.is_dir():
        raise CheckError(f"this clone has no copy for {name}", "undo it in the working tree where it ran")
    saved = copy.read_manifest()
    states = [(one.before, one.after) for one in run.changes]
    if saved is None or [(summarize_states(one.before), summarize_states(one.after)) for one in saved] != states:
        raise CheckError(
            f"the copy for {name} is not what was saved, so nothing was restored", f"it is in {copy.folder}"
        )
    _restore(store, saved, copy, backup, require_unchanged=True)
    changes = tuple(PathChange(one.path, one.after, one.before, one.via_symlink) for one in run.changes)
    undone = notary.sign_and_write(UndoAction(receipt.id, changes))
    copy.discard()
    return undone


def restore_unsigned_copy(store: ReceiptStore, name: str, backup: UndoBackup) -> list[str]:
    """Restore the copy of a run that got no receipt, and return its paths. What they hold now is moved aside."""
    copy = UndoCopy.from_id(store, name)
    saved = copy.read_manifest() if Path(name).name == name else None
    if saved is None:
        raise CheckError(
            f"this working tree has no whole copy `{name}`", f"the copies are in {UndoCopy.from_id(store, '').folder}"
        )
    _restore(store, saved, copy, backup, require_unchanged=False)
    copy.discard()
    return [one.path for one in saved]


def _restore(
    store: ReceiptStore, saved: Sequence[SavedPath], copy: UndoCopy, backup: UndoBackup, *, require_unchanged: bool
) -> None:
    skipped = list_excluded_paths(store)
    try:
        for one in saved:
            if format_relative_path((store.root / one.path).parent.resolve(), store.root) != one.real_parent:
                message = f"a symlink on the way to {one.path} leads elsewhere than before the run"
                raise CheckError(message, "point it back")
        if require_unchanged:
            _require_unchanged(saved, [read_path_states(store.root / one.path, skipped) for one in saved], copy)
        (copy.folder / _BEGUN).touch()
        for one in saved:
            copy.restore_path(
                store.root / one.path, one.before, read_path_states(store.root / one.path, skipped), backup
            )
        wrong = [one.path for one in saved if read_path_states(store.root / one.path, skipped) != one.before]
    except OSError as error:
        hint = f"fix that, and run the command again; the copy is kept in {copy.folder}"
        raise CheckError(f"{error.filename or 'a file'} cannot be restored: {error.strerror}", hint) from error
    if wrong:
        raise CheckError(
            f"after restoring, {format_list(wrong)} is not as it was", "see what else writes there, and try again"
        )


def _require_unchanged(saved: Sequence[SavedPath], present: Sequence[PathStates], copy: UndoCopy) -> None:
    hint = "undo the later change first, which may be a read-back's; nothing was restored"
    changed, was_begun = list[str](), (copy.folder / _BEGUN).exists()
    for one, now in zip(saved, present, strict=True):
        names = find_changed_paths(now, one.after)
        names = [name for name in names if not was_begun or now.get(name) not in (None, one.before.get(name))]
        changed += (f"{one.path}/{name}".rstrip("/").removeprefix("./") for name in names)
    if changed:
        raise CheckError(f"{format_list(changed)} {'have' if changed[1:] else 'has'} changed since the run", hint)
