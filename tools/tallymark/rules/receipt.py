"""`receipt`: each receipt is as a trusted key signed it, none is missing, and each shows what it is cited for."""

from collections import defaultdict
from collections.abc import Iterator

from tallymark.model.facts import FactKind, Facts
from tallymark.model.faults import AppendText, Fault, NoFault, PrependText
from tallymark.model.findings import Finding, FindingStatus, Place
from tallymark.model.ids import parse_id
from tallymark.model.paths import RECEIPTS_DIR
from tallymark.model.receipts import (
    MIN_RECEIPT_DIGITS,
    PublishedReceipts,
    ReceiptCitation,
    ReceiptIndex,
    RunAction,
    format_receipt_citation,
    to_receipt_path,
)
from tallymark.model.record import Record
from tallymark.model.rule_definitions import Check, Rule, never
from tallymark.rules.evidence_support import (
    EvidenceChecker,
    find_active_verdicts,
    find_certain_status,
    find_superseded_ids,
)
from tallymark.rules.reviews import check_reviews, find_agent_reviews


def check(record: Record, facts: Facts) -> Iterator[Finding]:
    yield from check_receipt_integrity(facts.receipts)
    if record.receipt_citations:
        gone, backing = find_superseded_ids(record), EvidenceChecker(record, facts)
        for citation in record.receipt_citations:
            is_gone = citation.item_id is not None and parse_id(citation.item_id) in gone
            yield from _resolved(citation, facts.receipts, "note" if is_gone else "fail")
        yield from (
            one
            for warrant in find_active_verdicts(record)
            for one in backing.check_verdict(warrant)
            if one.rule == "receipt"
        )
        yield from _undone(record, facts.receipts)
    yield from check_reviews(record, facts.receipts)


def check_receipt_integrity(receipts: ReceiptIndex) -> Iterator[Finding]:
    """All that can be said without the record."""
    yield from (fault.to_finding("receipt") for fault in receipts.errors)
    present, children = {*receipts.ids, *receipts.withdrawals}, defaultdict[str, list[Place]](list)
    for receipt in receipts.sorted_by_time:
        place = Place(to_receipt_path(receipt.id))
        if receipt.action is None:
            message = "this receipt is of a kind that this version of tallymark does not know"
            yield Finding(rule="receipt", status="pending", message=message, place=place, hint="upgrade tallymark")
        if withdrawal := receipts.withdrawals.get(receipt.id):
            message = f"{format_receipt_citation(withdrawal.id)} withdraws this receipt, but it is still here"
            yield Finding(
                rule="receipt", status="fail", message=message, place=place, hint="delete it", about="withdrawn"
            )
        for parent in set(receipt.header.parents) - present:
            children[parent].append(place)
    for parent, (first, *others) in children.items():
        message = f"the receipt before this one, {format_receipt_citation(parent)}, is missing"
        hint = (
            f"put it back; `git log --all -- '{RECEIPTS_DIR}/"
            f"{parent[:MIN_RECEIPT_DIGITS]}*'` shows the commit that has it"
        )
        yield Finding(
            rule="receipt",
            status="fail",
            message=message,
            place=first,
            hint=hint,
            related=tuple(others),
            about=parent[:MIN_RECEIPT_DIGITS],
        )


def _resolved(citation: ReceiptCitation, receipts: ReceiptIndex, status: FindingStatus) -> Iterator[Finding]:
    digits, found = citation.digits, receipts.find_ids_by_prefix(citation.digits)
    if len(digits) < MIN_RECEIPT_DIGITS:
        hint = (
            f"write {format_receipt_citation(found[0])}"
            if len(found) == 1
            else "`tallymark receipt list` shows the receipts"
        )
        why = f"has fewer than {MIN_RECEIPT_DIGITS} digits"
    elif withdrawal := receipts.find_withdrawal(digits):
        why, hint, status = f"was withdrawn by {format_receipt_citation(withdrawal.id)}", "cite other evidence", "note"
    elif not found:
        why, hint = "does not exist", f"cite one that `tallymark receipt list` shows, and commit {RECEIPTS_DIR} with it"
    elif found[1:]:
        why, hint = "fits more than one receipt", "give more of its digits"
    elif found[0] not in receipts.verified:
        why, hint = "does not verify", "`tallymark receipt verify` says why"
    else:
        return
    message = f"receipt:{digits[:64]} {why}"
    yield Finding(
        rule="receipt",
        status=status,
        message=message,
        place=citation.place,
        id=citation.item_id,
        hint=hint,
        about=digits[:MIN_RECEIPT_DIGITS],
    )


def _undone(record: Record, receipts: ReceiptIndex) -> Iterator[Finding]:
    """A verdict that also cites the undoing knows of it."""
    verified = {warrant.key for warrant in find_active_verdicts(record) if find_certain_status(warrant)}
    named = [(one, receipts.find_receipt(one.digits)) for one in record.receipt_citations]
    known = {(one.item_id, receipt.id) for one, receipt in named if receipt}
    for one, receipt in named:
        if receipt and isinstance(receipt.action, RunAction) and one.item_id and parse_id(one.item_id) in verified:
            for undo in receipts.follow_ups.get(receipt.id, ()):
                if (one.item_id, undo.id) not in known:
                    message = (
                        f"what {format_receipt_citation(receipt.id)} did was undone by "
                        f"{format_receipt_citation(undo.id)}"
                    )
                    yield Finding(
                        rule="receipt",
                        status="note",
                        message=message,
                        place=one.place,
                        id=one.item_id,
                        hint="make sure that it still holds",
                    )


def check_frozen(record: Record, facts: Facts) -> Iterator[Finding]:
    """No later receipt names the newest ones, so only the base shows that they are gone."""
    if facts.receipts.ids or facts.receipts.signers:
        yield from (doubt.to_finding("receipt") for doubt in facts.base.comparison_errors)
    lost = _lost(facts.frozen_receipts, facts.receipts)
    if frozen := facts.frozen_receipts:
        commit = frozen.commit[:7]
        for id in sorted(lost):
            message = f"the published commit {commit} has this receipt, and it is gone"
            hint = (
                f"put it back with `git checkout {commit} -- {RECEIPTS_DIR}`; if it leaked, then use `receipt withdraw`"
            )
            yield Finding(
                rule="receipt",
                status="fail",
                message=message,
                place=Place(to_receipt_path(id)),
                hint=hint,
                about="deleted",
            )
        yield from _new_keys(frozen, facts.receipts)
    if later := _lost(facts.frozen_receipts_after_push, facts.receipts) - lost:
        message = (
            f"once this is pushed, a reader will compare it with its parent, and miss "
            f"{format_receipt_citation(min(later))}"
        )
        yield Finding(
            rule="receipt",
            status="pending",
            message=message,
            hint="put it back, or squash this into the commit that adds it",
        )


def _lost(frozen: PublishedReceipts | None, receipts: ReceiptIndex) -> frozenset[str]:
    return (
        frozen.ids.difference(receipts.ids, receipts.withdrawals) if frozen and frozen.is_append_only else frozenset()
    )


def _new_keys(frozen: PublishedReceipts, receipts: ReceiptIndex) -> Iterator[Finding]:
    earlier = {signer._replace(place=Place("")) for signer in frozen.signers}
    keys = {signer.fingerprint for signer in frozen.signers}
    for signer in (one for one in receipts.signers if one._replace(place=Place("")) not in earlier):
        change = "has another name or time" if signer.fingerprint in keys else "was added"
        message = f"since {frozen.commit[:7]}, the key {signer.fingerprint} of {signer.name} {change}"
        yield Finding(
            rule="receipt",
            status="note",
            message=message,
            place=signer.place,
            hint="whoever holds it can sign any receipt",
        )


def _build_faults(record: Record) -> Iterator[Fault]:
    yield Fault("an invented receipt", AppendText(f"See receipt:{'badc0de1' * 2}."))
    if record.receipt_files:
        yield Fault("a byte added to a receipt", PrependText(" ", record.receipt_files[0]))


def _count_checked(record: Record, facts: Facts) -> dict[str, int]:
    return {"receipts": len(facts.receipts.ids), "reviews": len(find_agent_reviews(record, facts.receipts))}


RULE = Rule(
    checks=[
        Check(
            name="receipt",
            run=check,
            faults=_build_faults,
            needs=(FactKind.RECEIPTS,),
            needs_if={FactKind.CITATIONS: lambda record: bool(record.receipt_citations and record.verdicts)},
            is_in_use=lambda record: bool(record.receipt_files or record.receipt_citations),
        ),
        Check(
            name="frozen-receipts",
            run=check_frozen,
            faults=NoFault("none is written yet for a deleted receipt"),
            needs=(FactKind.RECEIPTS, FactKind.FROZEN_RECEIPTS),
            should_run_on_draft=never,
            is_replayed=False,
        ),
    ],
    count_checked=_count_checked,
    should_report_unjudged=False,
)
