"""`receipt undo`, which restores the watched paths to their state before a run and checks them by their digests."""

from collections.abc import Collection, Sequence
from pathlib import Path

from tallymark.agents.receipts.path_states import find_changed_paths, read_path_states, summarize_states
from tallymark.agents.receipts.store import ReceiptStore, ReceiptWriter, resolve_receipt_id
from tallymark.agents.receipts.undo_backup import UndoBackup
from tallymark.agents.receipts.undo_copies import SavedPath, UndoCopy, format_relative_path, get_copies_folder
from tallymark.agents.receipts.watched_paths import list_excluded_paths
from tallymark.model.errors import CheckError
from tallymark.model.receipts import Receipt, RunAction, UndoAction, format_receipt_citation
from tallymark.util.text import format_list

# This file is put in the undo copy when restoring starts, so that the next undo can finish one that was cut off.
_STARTED_MARKER = "begun"


def undo_run(store: ReceiptStore, typed_id: str, backup: UndoBackup) -> Receipt:
    """Restore the paths that a run changed, and return the receipt of the undo."""
    receipts = store.load_receipts()
    receipt = resolve_receipt_id(receipts, typed_id)
    citation = format_receipt_citation(receipt.id)
    run = receipt.action
    if not isinstance(run, RunAction) or not run.is_undoable:
        raise CheckError(f"{citation} is no run with --undoable, so there is no copy to restore")
    if earlier_undos := receipts.follow_ups.get(receipt.id):
        raise CheckError(f"{citation} has been undone already, by {format_receipt_citation(earlier_undos[0].id)}")
    writer = ReceiptWriter(store)
    undo_copy = UndoCopy.from_id(store, receipt.id)
    if not undo_copy.folder.is_dir():
        raise CheckError(f"this clone has no copy for {citation}", "undo it in the working tree where it ran")
    saved_paths = undo_copy.read_manifest()
    if saved_paths is None or not _is_manifest_of_run(saved_paths, run):
        message = f"the copy for {citation} is not what was saved, so nothing was restored"
        raise CheckError(message, f"it is in {undo_copy.folder}")
    _restore_paths(store, saved_paths, undo_copy, backup, require_unchanged=True)
    reversed_changes = tuple(change._replace(before=change.after, after=change.before) for change in run.changes)
    undo_receipt = writer.sign_and_write(UndoAction(receipt.id, reversed_changes))
    undo_copy.discard()
    return undo_receipt


def restore_unsigned_copy(store: ReceiptStore, name: str, backup: UndoBackup) -> list[str]:
    """Restore the copy of a run that got no receipt, and return its paths. Their current contents are moved aside."""
    undo_copy = UndoCopy.from_id(store, name)
    is_bare_name = Path(name).name == name
    saved_paths = undo_copy.read_manifest() if is_bare_name else None
    if saved_paths is None:
        hint = f"the copies are in {get_copies_folder(store)}"
        raise CheckError(f"this working tree has no whole copy `{name}`", hint)
    _restore_paths(store, saved_paths, undo_copy, backup, require_unchanged=False)
    undo_copy.discard()
    return [saved.path for saved in saved_paths]


def _is_manifest_of_run(saved_paths: Sequence[SavedPath], run: RunAction) -> bool:
    """Tell whether the states in a manifest, which is not signed, are those in the run's receipt."""
    saved_states = [(summarize_states(saved.before), summarize_states(saved.after)) for saved in saved_paths]
    return saved_states == [(change.before, change.after) for change in run.changes]


def _restore_paths(
    store: ReceiptStore,
    saved_paths: Sequence[SavedPath],
    undo_copy: UndoCopy,
    backup: UndoBackup,
    *,
    require_unchanged: bool,
) -> None:
    """Restore each path from the copy, and then check that it is in the state that it had before the run."""
    root = store.root
    excluded_paths = list_excluded_paths(store)
    try:
        _reject_redirected_parents(root, saved_paths)
        if require_unchanged:
            _reject_later_changes(root, saved_paths, undo_copy, excluded_paths)
        (undo_copy.folder / _STARTED_MARKER).touch()
        for saved in saved_paths:
            path = root / saved.path
            current_states = read_path_states(path, excluded_paths)
            undo_copy.restore_path(path, wanted=saved.before, current=current_states, backup=backup)
        wrong_paths = [
            saved.path for saved in saved_paths if read_path_states(root / saved.path, excluded_paths) != saved.before
        ]
    except OSError as error:
        hint = f"fix that, and run the command again; the copy is kept in {undo_copy.folder}"
        raise CheckError(f"{error.filename or 'a file'} cannot be restored: {error.strerror}", hint) from error
    if wrong_paths:
        hint = "see what else writes there, and try again"
        raise CheckError(f"after restoring, {format_list(wrong_paths)} is not as it was", hint)


def _reject_redirected_parents(root: Path, saved_paths: Sequence[SavedPath]) -> None:
    """Raise CheckError if the folder of a path resolves to another place than it did before the run."""
    for saved in saved_paths:
        real_parent = (root / saved.path).parent.resolve()
        if format_relative_path(real_parent, root) != saved.real_parent:
            message = f"a symlink on the way to {saved.path} leads elsewhere than before the run"
            raise CheckError(message, "point it back")


def _reject_later_changes(
    root: Path, saved_paths: Sequence[SavedPath], undo_copy: UndoCopy, excluded_paths: Collection[Path]
) -> None:
    """Raise CheckError if anything at the paths has changed since the run.

    If an earlier undo was cut off, a file that is missing or is restored already does not count as changed.
    """
    was_started = (undo_copy.folder / _STARTED_MARKER).exists()
    changed_paths = []
    for saved in saved_paths:
        current_states = read_path_states(root / saved.path, excluded_paths)
        for name in find_changed_paths(current_states, saved.after):
            if was_started and current_states.get(name) in (None, saved.before.get(name)):
                continue
            changed_paths.append(f"{saved.path}/{name}".rstrip("/").removeprefix("./"))
    if changed_paths:
        verb = "have" if len(changed_paths) > 1 else "has"
        hint = "undo the later change first, which may be a read-back's; nothing was restored"
        raise CheckError(f"{format_list(changed_paths)} {verb} changed since the run", hint)
