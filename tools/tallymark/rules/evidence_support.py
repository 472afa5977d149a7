"""Find the verdicts that are still in force, and check that their evidence names something that can support them."""

from bisect import bisect_left
from collections.abc import Iterable, Iterator
from functools import cached_property
from typing import NamedTuple

from tallymark.model.document import Span, find_span_at
from tallymark.model.entries import Entry
from tallymark.model.facts import Facts
from tallymark.model.findings import Finding, FindingStatus, Place
from tallymark.model.ids import ID_PATTERN, IdKey, parse_id
from tallymark.model.paths import RECEIPTS_DIR
from tallymark.model.receipts import ReceiptCitation, RunAction, UndoAction, format_receipt_citation
from tallymark.model.record import HashMention, Record
from tallymark.model.rows import LocatedText, Verdict
from tallymark.model.statuses import STRIKETHROUGH
from tallymark.syntax.supersession import find_superseded_ids
from tallymark.syntax.verdicts import VERIFIED_STATUSES, is_withdrawn, parse_verdict_word
from tallymark.util.regexes import lazy_regex

# Matches an id such as "DRV-01", or any word such as "job-count", since a row may have a free-form id.
ID_OR_WORD = lazy_regex(rf"(?<![^\W_]){ID_PATTERN}|\w[\w-]*")

_EVIDENCE_KINDS = "a DERIVED or INVARIANTS row, a commit, a receipt or a link"
_WEAK_RECEIPT_HINT = "cite a `tallymark receipt run --read-back COMMAND --expect TEXT` that held; else lower its status"


def find_active_verdicts(record: Record) -> list[Verdict]:
    """Return the verdicts that have something to check, and are not superseded, retracted or withdrawn."""
    verdicts = [
        verdict for verdict in record.verdicts if find_certain_status(verdict) or verdict.bases or verdict.expiries
    ]
    if not verdicts:
        return []
    superseded_keys = find_superseded_ids(record)
    return [verdict for verdict in verdicts if verdict.key not in superseded_keys and not _has_void_status(verdict)]


def _has_void_status(verdict: Verdict) -> bool:
    """Tell whether the verdict's first status says that it no longer applies."""
    if not verdict.statuses:
        return False
    text = verdict.statuses[0].text
    return is_withdrawn(text) or parse_verdict_word(text) in ("retracted", "rejected", "refuted")


def find_certain_status(verdict: Verdict) -> LocatedText | None:
    """Return the verdict's first status that claims certainty, such as `verified`, or None if it has none."""
    return next((status for status in verdict.statuses if parse_verdict_word(status.text) in VERIFIED_STATUSES), None)


class _ReceiptWeakness(NamedTuple):
    """The reason why a receipt cannot support a verdict."""

    reason: str  # Follows the receipt's name in a message, as in "was withdrawn".
    is_failed_run: bool = False


class EvidenceChecker:
    """Checks that the evidence of a verdict names a checked row, a commit, a receipt or a link.

    Whether that row, commit or link itself holds is left to its own rule.
    """

    def __init__(self, record: Record, facts: Facts) -> None:
        self._record = record
        self._facts = facts

    @cached_property
    def _checked_row_keys(self) -> set[IdKey]:
        record = self._record
        return {parse_id(row.id) for rows in (record.claims, record.invariants, record.pins) for row in rows}

    @cached_property
    def _commit_places(self) -> list[Place]:
        citations = self._facts.citation_set.citations
        return _sort_places(mention for citation in citations for mention in citation.mentions)

    @cached_property
    def _ignored_hash_places(self) -> list[Place]:
        return _sort_places(self._facts.citation_set.ignored_hashes)

    @cached_property
    def _sorted_receipt_citations(self) -> list[ReceiptCitation]:
        return sorted(self._record.receipt_citations, key=lambda citation: citation.place)

    def check_verdict(self, verdict: Verdict) -> Iterator[Finding]:
        """Report a verdict that claims certainty without evidence that can support it.

        If its evidence names only weak receipts, the findings belong to the `receipt` rule.
        """
        status = find_certain_status(verdict)
        if not status:
            return
        status_word = parse_verdict_word(status.text)
        text = self._record.documents[verdict.place.path].source.text
        spans = [part for span in verdict.evidence_spans for part in _remove_strikethrough(text, span)]
        citations = [citation for span in spans for citation in self._find_receipt_citations(verdict, span)]
        weaknesses = {}
        for citation in citations:
            if weakness := self._find_weakness(citation):
                weaknesses[citation] = weakness
        has_sound_receipt = len(weaknesses) < len(citations)
        is_supported = has_sound_receipt or any(self._has_other_evidence(verdict, span) for span in spans)
        for citation, weakness in weaknesses.items():
            problem = f"{format_receipt_citation(citation.digits)} {weakness.reason}"
            if not is_supported:
                yield Finding(
                    rule="receipt",
                    status="fail",
                    message=f"it is {status_word}, but {problem}",
                    place=citation.place,
                    id=verdict.id,
                    hint=_WEAK_RECEIPT_HINT,
                    about="Evidence",
                )
            elif weakness.is_failed_run:
                message = f"it is {status_word} on its other evidence, since {problem}"
                yield Finding(rule="receipt", status="note", message=message, place=citation.place, id=verdict.id)
        if not is_supported and not citations:
            yield self._report_missing_evidence(verdict, status_word)

    def _find_receipt_citations(self, verdict: Verdict, span: Span) -> list[ReceiptCitation]:
        """Return the receipts that are cited in a span of the verdict's file."""
        start, end = self._to_places(verdict, span)
        citations = self._sorted_receipt_citations
        start_index = bisect_left(citations, start, key=lambda citation: citation.place)
        end_index = bisect_left(citations, end, key=lambda citation: citation.place)
        return citations[start_index:end_index]

    def _find_weakness(self, citation: ReceiptCitation) -> _ReceiptWeakness | None:
        """Return the reason why the cited receipt cannot support a verdict, or None if there is none.

        A receipt that is missing or does not verify also gives None, because the `receipt` rule reports it as such.
        """
        if self._facts.receipts.find_withdrawal(citation.digits):
            return _ReceiptWeakness("was withdrawn")
        receipt = self._facts.receipts.find_receipt(citation.digits)
        if receipt is None or receipt.action is None:
            return None
        action = receipt.action
        if isinstance(action, RunAction):
            if failure := next(action.list_failures(), None):
                return _ReceiptWeakness(f"failed: {failure}", is_failed_run=True)
            if action.read_backs:
                return None
        reason = "has no read-back, so it is only `writer` evidence"
        if not isinstance(action, RunAction | UndoAction):
            reason = f"is a {action}, and {reason}"
        return _ReceiptWeakness(reason)

    def _report_missing_evidence(self, verdict: Verdict, status_word: str) -> Finding:
        is_entry = isinstance(self._record.items_by_key.get(verdict.key), Entry)
        field_name = "Evidence" if is_entry else "SOURCE"
        if verdict.evidence_spans:
            place, _ = self._to_places(verdict, verdict.evidence_spans[0])
            message = f"it is {status_word}, but its {field_name} names nothing that a reader can check"
        else:
            place = verdict.place
            message = f"it is {status_word}, and has no Evidence"
        status: FindingStatus = "fail"
        hint = f"name {_EVIDENCE_KINDS} in its {field_name}"
        if any(self._has_place_in_span(self._ignored_hash_places, verdict, span) for span in verdict.evidence_spans):
            message += ", since the hash there is no commit of this history"
            if self._facts.is_shallow:
                status = "pending"
                hint = "this clone is shallow; run `git fetch --unshallow`"
        return Finding(
            rule="evidence", status=status, message=message, place=place, id=verdict.id, hint=hint, about="Evidence"
        )

    def _has_other_evidence(self, verdict: Verdict, span: Span) -> bool:
        """Tell whether a span of the verdict's file names a checked row, a link or a commit."""
        prose = self._record.documents[verdict.place.path].prose
        names = ID_OR_WORD.findall(prose, span.start, span.end)
        return (
            any(parse_id(name) in self._checked_row_keys for name in names)
            or self._has_supporting_link(verdict, span)
            or self._has_place_in_span(self._commit_places, verdict, span)
        )

    def _has_supporting_link(self, verdict: Verdict, span: Span) -> bool:
        """Tell whether the span has a link, outside code, to anything but a receipt or the verdict itself."""
        document = self._record.documents[verdict.place.path]
        item = self._record.items_by_key.get(verdict.key)
        self_targets = ["", "#"]
        if isinstance(item, Entry):
            self_targets.append(f"#{item.heading.anchor}")
        for link in document.find_links_in(span):
            # A receipt counts for what it records, so a link to its file is not evidence by itself.
            if find_span_at(document.code_spans, link.span.start) or RECEIPTS_DIR in link.target:
                continue
            if link.target.removeprefix(document.path) not in self_targets:
                return True
        return False

    def _has_place_in_span(self, sorted_places: list[Place], verdict: Verdict, span: Span) -> bool:
        start, end = self._to_places(verdict, span)
        return bisect_left(sorted_places, start) < bisect_left(sorted_places, end)

    def _to_places(self, verdict: Verdict, span: Span) -> tuple[Place, Place]:
        """Return the places at which a span of the verdict's file starts and ends."""
        source = self._record.documents[verdict.place.path].source
        return source.to_place(span.start), source.to_place(span.end)


def _remove_strikethrough(text: str, span: Span) -> Iterator[Span]:
    """Yield the parts of the span that are not struck through."""
    start = span.start
    for match in STRIKETHROUGH.finditer(text, span.start, span.end):
        yield Span(start, match.start())
        start = match.end()
    yield Span(start, span.end)


def _sort_places(mentions: Iterable[HashMention]) -> list[Place]:
    return sorted(mention.place for mention in mentions)
