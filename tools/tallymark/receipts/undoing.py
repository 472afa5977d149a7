"""`receipt undo`: the watched paths as they were before a run, proved by their digests."""

from collections.abc import Sequence

from tallymark.model.findings import Refusal
from tallymark.model.receipts import Effect, Receipt, Run, Undo, cited
from tallymark.model.wording import listed
from tallymark.receipts.copies import Copy, Saved, portable
from tallymark.receipts.states import Listing, differing, listing, summed_up
from tallymark.receipts.store import Notary, Store, named
from tallymark.receipts.watching import left_out

# It marks an undoing that was cut off, which the next one may finish.
_BEGUN = "begun"


def undo(store: Store, typed: str) -> Receipt:
    receipts = store.receipts()
    receipt = named(receipts, typed)
    name, run = cited(receipt.id), receipt.act
    if not isinstance(run, Run) or not run.undoable:
        raise Refusal(f"{name} is no run with --undoable, so there is no copy to restore")
    if done := receipts.answers.get(receipt.id):
        raise Refusal(f"{name} has been undone already, by {cited(done[0].id)}")
    notary, copy, skipped = Notary(store), Copy.of(store, receipt.id), left_out(store)
    if not copy.folder.is_dir():
        raise Refusal(f"this clone has no copy for {name}", "undo it in the working tree where it ran")
    saved = copy.contents()
    states = [(one.before, one.after) for one in run.changes]
    if saved is None or [(summed_up(one.before), summed_up(one.after)) for one in saved] != states:
        raise Refusal(f"the copy for {name} is not what was saved, so nothing was restored", f"it is in {copy.folder}")
    try:
        _require_unchanged(store, saved, [listing(store.root / one.path, skipped) for one in saved], copy)
        (copy.folder / _BEGUN).touch()
        for one in saved:
            copy.restore(store.root / one.path, one.before, listing(store.root / one.path, skipped))
        wrong = [one.path for one in saved if listing(store.root / one.path, skipped) != one.before]
    except OSError as error:
        hint = "mend that, and run the command again; the copy is kept"
        raise Refusal(f"{error.filename} cannot be restored: {error.strerror}", hint) from error
    if wrong:
        raise Refusal(f"after restoring, {listed(wrong)} is not as it was", "see what else writes there, and try again")
    changes = tuple(Effect(one.path, one.after, one.before, one.via) for one in run.changes)
    undone = notary.sign(Undo(receipt.id, changes))
    copy.discard()
    return undone


def _require_unchanged(store: Store, saved: Sequence[Saved], present: Sequence[Listing], copy: Copy) -> None:
    hint = "undo the later change first, which may be a read-back's; nothing was restored"
    changed, was_begun = list[str](), (copy.folder / _BEGUN).exists()
    for one, now in zip(saved, present, strict=True):
        if portable((store.root / one.path).parent.resolve(), store.root) != one.within:
            raise Refusal(f"a symlink on the way to {one.path} leads elsewhere than before the run", "point it back")
        names = differing(now, one.after)
        names = [name for name in names if not was_begun or now.get(name) not in (None, one.before.get(name))]
        changed += (f"{one.path}/{name}".rstrip("/").removeprefix("./") for name in names)
    if changed:
        raise Refusal(f"{listed(changed)} {'have' if changed[1:] else 'has'} changed since the run", hint)
