"""Compare the receipts and their signers with those of the base, for the `receipt` rule."""

from collections.abc import Iterator

from tallymark.model.facts import Facts
from tallymark.model.findings import Finding, Place
from tallymark.model.paths import RECEIPTS_DIR
from tallymark.model.receipts import PublishedReceipts, ReceiptIndex, Signer, format_receipt_citation, to_receipt_path
from tallymark.model.record import Record


def check_frozen_receipts(record: Record, facts: Facts) -> Iterator[Finding]:
    """Report the receipts that were deleted since the base, and the keys that were added or changed.

    No receipt has the newest ones as parents, so only the base can show that those are gone.
    """
    receipts = facts.receipts
    if receipts.ids or receipts.signers:
        for error in facts.base.comparison_errors:
            yield error.to_finding("receipt")
    deleted_ids = _find_deleted_ids(facts.frozen_receipts, receipts)
    if published := facts.frozen_receipts:
        for receipt_id in sorted(deleted_ids):
            yield _report_deleted_receipt(receipt_id, published)
        yield from _check_signers(published, receipts)
    # Once this commit is pushed, a reader may have another base than ours.
    deleted_ids_after_push = _find_deleted_ids(facts.frozen_receipts_after_push, receipts) - deleted_ids
    if deleted_ids_after_push:
        receipt_name = format_receipt_citation(min(deleted_ids_after_push))
        yield Finding(
            rule="receipt",
            status="fail",
            message=f"once this is pushed, a reader will compare it with its parent, and miss {receipt_name}",
            hint="put it back, or squash this into the commit that adds it",
        )


def _find_deleted_ids(published: PublishedReceipts | None, receipts: ReceiptIndex) -> frozenset[str]:
    """Return the ids of the published receipts that had to be kept, and are gone without a withdrawal."""
    if not published or not published.is_append_only:
        return frozenset()
    return published.ids.difference(receipts.ids, receipts.withdrawals)


def _report_deleted_receipt(receipt_id: str, published: PublishedReceipts) -> Finding:
    commit = published.commit[:7]
    return Finding(
        rule="receipt",
        status="fail",
        message=f"the published commit {commit} has this receipt, and it is gone",
        place=Place(to_receipt_path(receipt_id)),
        hint=f"put it back with `git checkout {commit} -- {RECEIPTS_DIR}`; if it leaked, then use `receipt withdraw`",
        about="deleted",
    )


def _check_signers(published: PublishedReceipts, receipts: ReceiptIndex) -> Iterator[Finding]:
    """Note each key that was added, or given another name or period of validity, since the published commit."""
    old_signers = set(map(_clear_place, published.signers))
    old_fingerprints = {signer.fingerprint for signer in published.signers}
    for signer in receipts.signers:
        if _clear_place(signer) in old_signers:
            continue
        change = "has another name or time" if signer.fingerprint in old_fingerprints else "was added"
        yield Finding(
            rule="receipt",
            status="note",
            message=f"since {published.commit[:7]}, the key {signer.fingerprint} of {signer.name} {change}",
            place=signer.place,
            hint="whoever holds it can sign any receipt",
        )


def _clear_place(signer: Signer) -> Signer:
    """Return the signer without its place, so that a line which only moved compares as equal."""
    return signer._replace(place=Place(""))
