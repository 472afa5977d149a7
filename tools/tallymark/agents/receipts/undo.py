"""`receipt undo`: the watched paths as they were before a run, proved by their digests."""

from collections.abc import Sequence
from pathlib import Path

from tallymark.agents.receipts.path_states import Listing, differing, listing, summed_up
from tallymark.agents.receipts.store import Notary, Store, named
from tallymark.agents.receipts.undo_backup import UndoBackup
from tallymark.agents.receipts.undo_copies import Copy, Saved, portable
from tallymark.agents.receipts.watched_paths import left_out
from tallymark.model.errors import Refusal
from tallymark.model.receipts import Effect, Receipt, Run, Undo, cited
from tallymark.util.text import listed

# It marks an undoing that was cut off, which the next one may finish.
_BEGUN = "begun"


def undo(store: Store, typed: str, backup: UndoBackup) -> Receipt:
    receipts = store.receipts()
    receipt = named(receipts, typed)
    name, run = cited(receipt.id), receipt.act
    if not isinstance(run, Run) or not run.undoable:
        raise Refusal(f"{name} is no run with --undoable, so there is no copy to restore")
    if done := receipts.answers.get(receipt.id):
        raise Refusal(f"{name} has been undone already, by {cited(done[0].id)}")
    notary, copy = Notary(store), Copy.of(store, receipt.id)
    if not copy.folder.is_dir():
        raise Refusal(f"this clone has no copy for {name}", "undo it in the working tree where it ran")
    saved = copy.contents()
    states = [(one.before, one.after) for one in run.changes]
    if saved is None or [(summed_up(one.before), summed_up(one.after)) for one in saved] != states:
        raise Refusal(f"the copy for {name} is not what was saved, so nothing was restored", f"it is in {copy.folder}")
    _restore(store, saved, copy, backup, require_unchanged=True)
    changes = tuple(Effect(one.path, one.after, one.before, one.via) for one in run.changes)
    undone = notary.sign(Undo(receipt.id, changes))
    copy.discard()
    return undone


def restore_unsigned_copy(store: Store, name: str, backup: UndoBackup) -> list[str]:
    """Restore the copy of a run that got no receipt, and return its paths. What they hold now is moved aside."""
    copy = Copy.of(store, name)
    saved = copy.contents() if Path(name).name == name else None
    if saved is None:
        raise Refusal(f"this working tree has no whole copy `{name}`", f"the copies are in {Copy.of(store, '').folder}")
    _restore(store, saved, copy, backup, require_unchanged=False)
    copy.discard()
    return [one.path for one in saved]


def _restore(store: Store, saved: Sequence[Saved], copy: Copy, backup: UndoBackup, *, require_unchanged: bool) -> None:
    skipped = left_out(store)
    try:
        for one in saved:
            if portable((store.root / one.path).parent.resolve(), store.root) != one.within:
                message = f"a symlink on the way to {one.path} leads elsewhere than before the run"
                raise Refusal(message, "point it back")
        if require_unchanged:
            _require_unchanged(saved, [listing(store.root / one.path, skipped) for one in saved], copy)
        (copy.folder / _BEGUN).touch()
        for one in saved:
            copy.restore(store.root / one.path, one.before, listing(store.root / one.path, skipped), backup)
        wrong = [one.path for one in saved if listing(store.root / one.path, skipped) != one.before]
    except OSError as error:
        hint = f"fix that, and run the command again; the copy is kept in {copy.folder}"
        raise Refusal(f"{error.filename or 'a file'} cannot be restored: {error.strerror}", hint) from error
    if wrong:
        raise Refusal(f"after restoring, {listed(wrong)} is not as it was", "see what else writes there, and try again")


def _require_unchanged(saved: Sequence[Saved], present: Sequence[Listing], copy: Copy) -> None:
    hint = "undo the later change first, which may be a read-back's; nothing was restored"
    changed, was_begun = list[str](), (copy.folder / _BEGUN).exists()
    for one, now in zip(saved, present, strict=True):
        names = differing(now, one.after)
        names = [name for name in names if not was_begun or now.get(name) not in (None, one.before.get(name))]
        changed += (f"{one.path}/{name}".rstrip("/").removeprefix("./") for name in names)
    if changed:
        raise Refusal(f"{listed(changed)} {'have' if changed[1:] else 'has'} changed since the run", hint)
