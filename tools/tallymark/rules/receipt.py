"""The `receipt` rule checks that receipts are validly signed, are all present, and show what they are cited for."""

from collections import defaultdict
from collections.abc import Iterator

from tallymark.model.facts import FactKind, Facts
from tallymark.model.faults import AppendText, Fault, NoFault, PrependText
from tallymark.model.findings import Finding, FindingStatus, Place
from tallymark.model.ids import parse_id
from tallymark.model.paths import RECEIPTS_DIR
from tallymark.model.receipts import (
    MIN_RECEIPT_DIGITS,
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
)
from tallymark.rules.frozen_receipts import check_frozen_receipts
from tallymark.rules.reviews import check_reviews, find_agent_reviews
from tallymark.syntax.supersession import find_superseded_ids


def check(record: Record, facts: Facts) -> Iterator[Finding]:
    """Check the receipts themselves, and then the citations, verdicts and reviews that rely on them."""
    yield from check_receipt_integrity(facts.receipts)
    if record.receipt_citations:
        superseded_keys = find_superseded_ids(record)
        for citation in record.receipt_citations:
            is_superseded = citation.item_id is not None and parse_id(citation.item_id) in superseded_keys
            yield from _check_citation(citation, facts.receipts, status="note" if is_superseded else "fail")
        yield from _check_receipts_as_evidence(record, facts)
        yield from _check_undone_runs(record, facts.receipts)
    yield from check_reviews(record, facts.receipts)


def check_receipt_integrity(receipts: ReceiptIndex) -> Iterator[Finding]:
    """Report receipts that do not verify, are of an unknown kind, were withdrawn but kept, or lack a parent.

    None of this depends on the record.
    """
    for error in receipts.errors:
        yield error.to_finding("receipt")
    known_ids = {*receipts.ids, *receipts.withdrawals}
    children_by_missing_parent: defaultdict[str, list[Place]] = defaultdict(list)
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
        for parent_id in set(receipt.header.parents) - known_ids:
            children_by_missing_parent[parent_id].append(place)
    for parent_id, child_places in children_by_missing_parent.items():
        short_id = parent_id[:MIN_RECEIPT_DIGITS]
        yield Finding(
            rule="receipt",
            status="fail",
            message=f"the receipt before this one, {format_receipt_citation(parent_id)}, is missing",
            place=child_places[0],
            hint=f"put it back; `git log --all -- '{RECEIPTS_DIR}/{short_id}*'` shows the commit that has it",
            related=tuple(child_places[1:]),
            about=short_id,
        )


def _check_citation(citation: ReceiptCitation, receipts: ReceiptIndex, status: FindingStatus) -> Iterator[Finding]:
    """Report a citation that does not name exactly one verified receipt. A withdrawn receipt is always a note."""
    digits = citation.digits
    matching_ids = receipts.find_ids_by_prefix(digits)
    if len(digits) < MIN_RECEIPT_DIGITS:
        problem = f"has fewer than {MIN_RECEIPT_DIGITS} digits"
        hint = "`tallymark receipt list` shows the receipts"
        if len(matching_ids) == 1:
            hint = f"write {format_receipt_citation(matching_ids[0])}"
    elif withdrawal := receipts.find_withdrawal(digits):
        problem = f"was withdrawn by {format_receipt_citation(withdrawal.id)}"
        hint = "cite other evidence"
        status = "note"
    elif not matching_ids:
        problem = "does not exist"
        hint = f"cite one that `tallymark receipt list` shows, and commit {RECEIPTS_DIR} with it"
    elif len(matching_ids) > 1:
        problem = "fits more than one receipt"
        hint = "give more of its digits"
    elif matching_ids[0] not in receipts.verified:
        problem = "does not verify"
        hint = "`tallymark receipt verify` says why"
    else:
        return
    yield Finding(
        rule="receipt",
        status=status,
        message=f"receipt:{digits[:64]} {problem}",
        place=citation.place,
        id=citation.item_id,
        hint=hint,
        about=digits[:MIN_RECEIPT_DIGITS],
    )


def _check_receipts_as_evidence(record: Record, facts: Facts) -> Iterator[Finding]:
    """Report the receipts that cannot support the verdicts which cite them."""
    evidence_checker = EvidenceChecker(record, facts)
    for verdict in find_active_verdicts(record):
        for finding in evidence_checker.check_verdict(verdict):
            if finding.rule == "receipt":
                yield finding


def _check_undone_runs(record: Record, receipts: ReceiptIndex) -> Iterator[Finding]:
    """Note each verified verdict that cites a run which was undone, unless it also cites the receipt of the undo."""
    verified_keys = {verdict.key for verdict in find_active_verdicts(record) if find_certain_status(verdict)}
    cited_receipts = []
    for citation in record.receipt_citations:
        receipt = receipts.find_receipt(citation.digits)
        if receipt and citation.item_id and parse_id(citation.item_id) in verified_keys:
            cited_receipts.append((citation, receipt))
    item_and_receipt_ids = {(citation.item_id, receipt.id) for citation, receipt in cited_receipts}
    for citation, receipt in cited_receipts:
        if not isinstance(receipt.action, RunAction):
            continue
        for undo in receipts.follow_ups.get(receipt.id, ()):
            if (citation.item_id, undo.id) not in item_and_receipt_ids:
                run_name = format_receipt_citation(receipt.id)
                yield Finding(
                    rule="receipt",
                    status="note",
                    message=f"what {run_name} did was undone by {format_receipt_citation(undo.id)}",
                    place=citation.place,
                    id=citation.item_id,
                    hint="make sure that it still holds",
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
            run=check_frozen_receipts,
            faults=NoFault("none is written yet for a deleted receipt"),
            needs=(FactKind.RECEIPTS, FactKind.FROZEN_RECEIPTS),
            should_run_on_draft=never,
            is_replayed=False,
        ),
    ],
    count_checked=_count_checked,
    should_report_unchecked=False,
)
