"""Which verdicts stand, and whether their evidence names something that can support them."""

from bisect import bisect_left
from collections.abc import Iterable, Iterator
from functools import cached_property

from tallymark.model.document import Span, find_span_at
from tallymark.model.entries import Entry
from tallymark.model.facts import Facts
from tallymark.model.findings import Finding, FindingStatus, Place
from tallymark.model.ids import ID_PATTERN, IdKey, parse_id
from tallymark.model.paths import RECEIPTS_DIR
from tallymark.model.receipts import ReceiptCitation, RunAction, UndoAction, format_receipt_citation
from tallymark.model.record import HashMention, Record
from tallymark.model.rows import LocatedText, Verdict
from tallymark.syntax.verdicts import STRIKETHROUGH, VERIFIED_STATUSES, is_withdrawn, parse_verdict_word
from tallymark.util.regexes import lazy_regex

_NAMEABLE = "a DERIVED or INVARIANTS row, a commit, a receipt or a link"
_A_GOOD_RECEIPT = "cite a `tallymark receipt run --read-back COMMAND --expect TEXT` that held; else lower its status"
_NAMES = lazy_regex(rf"(?<![^\W_]){ID_PATTERN}|\w[\w-]*")


def find_active_verdicts(record: Record) -> list[Verdict]:
    """The verdicts that nothing has replaced."""
    said = [one for one in record.verdicts if find_certain_status(one) or one.bases or one.expiries]
    gone = find_superseded_ids(record) if said else set()
    return [one for one in said if one.key not in gone and not _says_it_is_gone(one)]


def find_superseded_ids(record: Record) -> set[IdKey]:
    """What is retracted or superseded. A successor that is itself retracted replaces nothing."""
    ends = [end for end in record.relation_ends if end.kind == "stated" and end.other_id]
    gone = {entry.key for entry in record.entries if entry.is_retracted}
    gone |= {
        end.newer_and_older[1]
        for end in ends
        if end.relation == "retracts" and _is_between_two(record, end.newer_and_older)
    }
    successions = (
        end.newer_and_older
        for end in ends
        if end.reciprocal_relation == "supersedes" and _is_between_two(record, end.newer_and_older)
    )
    return gone | {older for newer, older in successions if newer not in gone}


def _is_between_two(record: Record, pair: tuple[IdKey, IdKey]) -> bool:
    return pair[0] != pair[1] and pair[0] in record.items_by_key


def _says_it_is_gone(warrant: Verdict) -> bool:
    return any(
        is_withdrawn(text) or parse_verdict_word(text) in ("retracted", "rejected", "refuted")
        for text, _ in warrant.statuses[:1]
    )


def find_certain_status(warrant: Verdict) -> LocatedText | None:
    return next((status for status in warrant.statuses if parse_verdict_word(status.text) in VERIFIED_STATUSES), None)


class EvidenceChecker:
    """What a verdict's evidence names. Whether each of those holds is for its own rule to say."""

    def __init__(self, record: Record, facts: Facts) -> None:
        self._record, self._facts = record, facts

    @cached_property
    def _checks(self) -> set[IdKey]:
        record = self._record
        return {parse_id(row.id) for rows in (record.claims, record.invariants, record.pins) for row in rows}

    @cached_property
    def _commits(self) -> list[Place]:
        return _places(hash for citation in self._facts.citation_set.citations for hash in citation.mentions)

    @cached_property
    def _unknown_hashes(self) -> list[Place]:
        return _places(self._facts.citation_set.ignored_hashes)

    @cached_property
    def _receipts(self) -> list[ReceiptCitation]:
        return sorted(self._record.receipt_citations, key=lambda citation: citation.place)

    def check_verdict(self, warrant: Verdict) -> Iterator[Finding]:
        """Where only receipts are named, what is wrong is a finding of their rule."""
        if not (status := find_certain_status(warrant)):
            return
        claimed, source = parse_verdict_word(status.text), self._record.documents[warrant.place.path].source
        parts = [part for span in warrant.evidence_spans for part in _unstruck(source.text, span)]
        receipts = [one for part in parts for one in self._receipts_in(*map(source.to_place, part))]
        weak = {one: why for one in receipts if (why := self._weakness(one))}
        is_backed = len(weak) < len(receipts) or any(self._names_one(warrant, part) for part in parts)
        for one, (reason, has_failed) in weak.items():
            if not is_backed:
                message, hint = f"it is {claimed}, but {format_receipt_citation(one.digits)} {reason}", _A_GOOD_RECEIPT
                yield Finding(
                    rule="receipt",
                    status="fail",
                    message=message,
                    place=one.place,
                    id=warrant.id,
                    hint=hint,
                    about="Evidence",
                )
            elif has_failed:
                message = f"it is {claimed} on its other evidence, since {format_receipt_citation(one.digits)} {reason}"
                yield Finding(rule="receipt", status="note", message=message, place=one.place, id=warrant.id)
        if not is_backed and not receipts:
            yield self._unbacked(warrant, claimed)

    def _receipts_in(self, first: Place, last: Place) -> list[ReceiptCitation]:
        start, end = (bisect_left(self._receipts, at, key=lambda citation: citation.place) for at in (first, last))
        return self._receipts[start:end]

    def _weakness(self, citation: ReceiptCitation) -> tuple[str, bool] | None:
        """Why it supports no verdict, and whether it failed. One that does not verify is reported as that."""
        if self._facts.receipts.find_withdrawal(citation.digits):
            return "was withdrawn", False
        receipt = self._facts.receipts.find_receipt(citation.digits)
        act = receipt and receipt.action
        if isinstance(act, RunAction) and (fault := next(act.list_failures(), None)):
            return f"failed: {fault}", True
        if act is None or (isinstance(act, RunAction) and act.read_backs):
            return None
        kind = "has no read-back" if isinstance(act, RunAction | UndoAction) else f"is a {act}, and has no read-back"
        return f"{kind}, so it is only `writer` evidence", False

    def _unbacked(self, warrant: Verdict, claimed: str) -> Finding:
        source = self._record.documents[warrant.place.path].source
        field = "Evidence" if isinstance(self._record.items_by_key.get(warrant.key), Entry) else "SOURCE"
        place = source.to_place(warrant.evidence_spans[0].start) if warrant.evidence_spans else warrant.place
        status: FindingStatus = "fail"
        message, hint = f"it is {claimed}, and has no Evidence", f"name {_NAMEABLE} in its {field}"
        if warrant.evidence_spans:
            message = f"it is {claimed}, but its {field} names nothing that a reader can check"
        if any(self._has(self._unknown_hashes, warrant, span) for span in warrant.evidence_spans):
            message += ", since the hash there is no commit of this history"
            if self._facts.is_shallow:
                status, hint = "pending", "this clone is shallow; run `git fetch --unshallow`"
        return Finding(
            rule="evidence", status=status, message=message, place=place, id=warrant.id, hint=hint, about="Evidence"
        )

    def _has(self, places: list[Place], warrant: Verdict, span: Span) -> bool:
        first, last = map(self._record.documents[warrant.place.path].source.to_place, span)
        return bisect_left(places, first) < bisect_left(places, last)

    def _names_one(self, warrant: Verdict, span: Span) -> bool:
        document = self._record.documents[warrant.place.path]
        holder = self._record.items_by_key.get(warrant.key)
        own = f"#{holder.heading.anchor}" if isinstance(holder, Entry) else None
        links = (
            link for link in document.find_links_in(span) if not find_span_at(document.code_spans, link.span.start)
        )
        targets = (
            link.target for link in links if RECEIPTS_DIR not in link.target
        )  # A receipt is judged by what it says.
        return (
            any(parse_id(name) in self._checks for name in _NAMES.findall(document.prose, *span))
            or any(target.removeprefix(document.path) not in ("", "#", own) for target in targets)
            or self._has(self._commits, warrant, span)
        )


def _unstruck(text: str, span: Span) -> Iterator[Span]:
    edges = [span.start, *(at for struck in STRIKETHROUGH.finditer(text, *span) for at in struck.span()), span.end]
    return map(Span, edges[::2], edges[1::2])


def _places(hashes: Iterable[HashMention]) -> list[Place]:
    return sorted(hash.place for hash in hashes)
