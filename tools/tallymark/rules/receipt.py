"""`receipt`: each receipt is as a trusted key signed it, none is missing, and each shows what it is cited for."""

from collections import defaultdict
from collections.abc import Iterator

from tallymark.model.facts import Facts
from tallymark.model.findings import Finding, Place, Status
from tallymark.model.ids import key_of
from tallymark.model.paths import RECEIPTS
from tallymark.model.receipts import SHORTEST, Frozen, ReceiptCitation, Receipts, Run, cited, path_of
from tallymark.model.record import Record
from tallymark.rules.evidence_support import Backing, certain, replaced, standing
from tallymark.rules.reviews import reviews


def check(record: Record, facts: Facts) -> Iterator[Finding]:
    yield from integrity(facts.receipts)
    if record.receipt_citations:
        gone, backing = replaced(record), Backing(record, facts)
        for citation in record.receipt_citations:
            is_gone = citation.holder is not None and key_of(citation.holder) in gone
            yield from _resolved(citation, facts.receipts, "note" if is_gone else "fail")
        yield from (one for warrant in standing(record) for one in backing.faults(warrant) if one.rule == "receipt")
        yield from _undone(record, facts.receipts)
    yield from reviews(record, facts.receipts)


def integrity(receipts: Receipts) -> Iterator[Finding]:
    """All that can be said without the record."""
    yield from (fault.finding("receipt") for fault in receipts.faults)
    present, children = {*receipts.ids, *receipts.withdrawals}, defaultdict[str, list[Place]](list)
    for receipt in receipts.in_order:
        place = Place(path_of(receipt.id))
        if receipt.act is None:
            message = "this receipt is of a kind that this version of tallymark does not know"
            yield Finding("receipt", "pending", message, place, hint="upgrade tallymark")
        if withdrawal := receipts.withdrawals.get(receipt.id):
            message = f"{cited(withdrawal.id)} withdraws this receipt, but it is still here"
            yield Finding("receipt", "fail", message, place, hint="delete it", about="withdrawn")
        for parent in set(receipt.header.parents) - present:
            children[parent].append(place)
    for parent, (first, *others) in children.items():
        message = f"the receipt before this one, {cited(parent)}, is missing"
        hint = f"put it back; `git log --all -- '{RECEIPTS}/{parent[:SHORTEST]}*'` shows the commit that has it"
        yield Finding("receipt", "fail", message, first, hint=hint, related=tuple(others), about=parent[:SHORTEST])


def _resolved(citation: ReceiptCitation, receipts: Receipts, status: Status) -> Iterator[Finding]:
    digits, found = citation.digits, receipts.starting(citation.digits)
    if len(digits) < SHORTEST:
        hint = f"write {cited(found[0])}" if len(found) == 1 else "`tallymark receipt list` shows the receipts"
        why = f"has fewer than {SHORTEST} digits"
    elif withdrawal := receipts.find_withdrawal(digits):
        why, hint, status = f"was withdrawn by {cited(withdrawal.id)}", "cite other evidence", "note"
    elif not found:
        why, hint = "does not exist", f"cite one that `tallymark receipt list` shows, and commit {RECEIPTS} with it"
    elif found[1:]:
        why, hint = "fits more than one receipt", "give more of its digits"
    elif found[0] not in receipts.sound:
        why, hint = "does not verify", "`tallymark receipt verify` says why"
    else:
        return
    message = f"receipt:{digits[:64]} {why}"
    yield Finding("receipt", status, message, citation.place, citation.holder, hint, about=digits[:SHORTEST])


def _undone(record: Record, receipts: Receipts) -> Iterator[Finding]:
    """A verdict that also cites the undoing knows of it."""
    verified = {warrant.key for warrant in standing(record) if certain(warrant)}
    named = [(one, receipts.named(one.digits)) for one in record.receipt_citations]
    known = {(one.holder, receipt.id) for one, receipt in named if receipt}
    for one, receipt in named:
        if receipt and isinstance(receipt.act, Run) and one.holder and key_of(one.holder) in verified:
            for undo in receipts.answers.get(receipt.id, ()):
                if (one.holder, undo.id) not in known:
                    message = f"what {cited(receipt.id)} did was undone by {cited(undo.id)}"
                    yield Finding("receipt", "note", message, one.place, one.holder, "make sure that it still holds")


def check_frozen(record: Record, facts: Facts) -> Iterator[Finding]:
    """No later receipt names the newest ones, so only the base shows that they are gone."""
    if facts.receipts.ids or facts.receipts.signers:
        yield from (doubt.finding("receipt") for doubt in facts.base.doubts)
    lost = _lost(facts.frozen, facts.receipts)
    if frozen := facts.frozen:
        commit = frozen.commit[:7]
        for id in sorted(lost):
            message = f"the published commit {commit} has this receipt, and it is gone"
            hint = f"put it back with `git checkout {commit} -- {RECEIPTS}`; if it leaked, then use `receipt withdraw`"
            yield Finding("receipt", "fail", message, Place(path_of(id)), hint=hint, about="deleted")
        yield from _new_keys(frozen, facts.receipts)
    if later := _lost(facts.frozen_next, facts.receipts) - lost:
        message = f"once this is pushed, a reader will compare it with its parent, and miss {cited(min(later))}"
        yield Finding("receipt", "pending", message, hint="put it back, or squash this into the commit that adds it")


def _lost(frozen: Frozen | None, receipts: Receipts) -> frozenset[str]:
    return frozen.ids.difference(receipts.ids, receipts.withdrawals) if frozen and frozen.kept else frozenset()


def _new_keys(frozen: Frozen, receipts: Receipts) -> Iterator[Finding]:
    earlier = {signer._replace(place=Place("")) for signer in frozen.signers}
    keys = {signer.fingerprint for signer in frozen.signers}
    for signer in (one for one in receipts.signers if one._replace(place=Place("")) not in earlier):
        change = "has another name or time" if signer.fingerprint in keys else "was added"
        message = f"since {frozen.commit[:7]}, the key {signer.fingerprint} of {signer.name} {change}"
        yield Finding("receipt", "note", message, signer.place, hint="whoever holds it can sign any receipt")
