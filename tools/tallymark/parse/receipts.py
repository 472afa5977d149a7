"""Find the receipts that a record cites, and the reviewers that it names."""

import re
from collections.abc import Collection, Iterator, Mapping

from tallymark.model.document import Document, Span
from tallymark.model.entries import Entry, Field, Item, Row
from tallymark.model.paths import RECEIPTS_DIR
from tallymark.model.receipts import MIN_RECEIPT_DIGITS, ReceiptCitation, Review
from tallymark.model.statuses import STRIKETHROUGH
from tallymark.parse.span_index import SpanIndex
from tallymark.syntax.agent_names import split_name_words
from tallymark.util.regexes import lazy_regex
from tallymark.util.text_search import find_matches_at_stems
from tallymark.util.values import DATE_PATTERN, is_placeholder, strip_emphasis

_REVIEWER_FIELDS = ("reviewed by", "reviewer", "reviewers")
_MAX_REVIEW_LENGTH = 300

# Matches `receipt:3fa9c1d20b7e` or "Receipt: `3fa9c1".
_CITATION = lazy_regex(r"(?i)(?<![^\W_])receipt:(?P<gap>\s{0,9}`?)(?P<digits>[0-9a-f]{6,}+)(?![^\W_]|-\w)")
# Matches `(receipt` or `receipt:`, whether or not digits follow.
_RECEIPT_WORD = lazy_regex(r"(?i)\(\W*receipt\b|\breceipt:")
# Matches `Reviewed by clinic (receipt:3fa9c1d20b7e)`, which has no colon after its label. Group 1 is the value.
_REVIEW_WITHOUT_COLON = lazy_regex(r"(?i)reviewed by[*_]* (?=[^\n:]{1,200}receipt:)(.*)")
# Matches "\n- clinic\n- legal": the further items of a list, up to one that is a field, such as `- Status: open`.
_FURTHER_LIST_ITEMS = lazy_regex(r"(?:[^\n]*+\n\s*+(?:[-*+]|[0-9]+[.)]) (?![*_]{0,2}[\w ]{1,40}:[*_ ])[^\n]*+)*+")
# Matches "\n(receipt:3fa9c1d20b7e)": a receipt that was wrapped onto the next line.
_WRAPPED_RECEIPT = lazy_regex(r"(?i)\s*+\([`\s]*+receipt:[^\n]*+")
# Matches `clinic (twice, in May)` in `clinic (twice, in May), legal`: one part of a list of reviewers.
_REVIEWER_PART = lazy_regex(r"(?i)(?:\s?+\([^()]{0,999}+\)|(?!\sand\s|\s&\s|\.\s)[^,;\n])++")
# Matches what ends a reviewer's name: `(`, `receipt`, ` - `, `: ` or `on 2026-03-01`.
_END_OF_NAME = lazy_regex(rf"(?i)\(|(?<![^\W_])receipt\b|\s[-–—]\s|:\s|(?:\bon )?{DATE_PATTERN}")
# Matches the `and the ` and the ` subagent.` in `and the clinic subagent.`.
_WORDS_AROUND_NAME = lazy_regex(r"(?i)^(?:\W++|and\s|the\s)++|(?:\s(?:sub-?)?agent)?\W{0,40}$")
# Matches `<!-- a comment -->`, and the folder and the `.json` of a receipt's path, which leaves only its digits.
_EVIDENCE_NOISE = lazy_regex(rf"<!--.{{0,999}}?-->|[./]*{re.escape(RECEIPTS_DIR)}/|(?<=[0-9a-f]{{64}})\.json")


class ReceiptReader:
    """Reads receipt citations and reviews. Looser spellings count only if the repository `has_receipts`."""

    def __init__(
        self, documents: Mapping[str, Document], entries: SpanIndex[Entry], rows: SpanIndex[Row], has_receipts: bool
    ) -> None:
        self._documents = documents
        self._entries = entries
        self._rows = rows
        self._has_receipts = has_receipts

    def read_citations(self, record_files: Collection[str]) -> Iterator[ReceiptCitation]:
        """Yield the citations in all the documents. One with too few digits counts only in a record file."""
        for path, document in self._documents.items():
            for match in find_matches_at_stems(_CITATION, document.prose, [b"receipt:"]):
                if self._is_citation(match) and (len(match["digits"]) >= MIN_RECEIPT_DIGITS or path in record_files):
                    yield self._make_citation(document, match)

    def read_reviews(self, record_files: Collection[str]) -> Iterator[Review]:
        """Yield a Review for each reviewer that an entry or a row of the record files names."""
        for document in filter(None, map(self._documents.get, record_files)):
            yield from self._read_field_reviews(document)
            yield from self._read_row_reviews(document)
            if self._has_receipts:
                yield from self._read_reviews_without_colon(document)

    def _is_citation(self, match: re.Match[str]) -> bool:
        """Tell whether a match of `_CITATION` cites a receipt. After a space, `receipt: 123456` may be about a shop."""
        if not match["gap"].strip("`"):
            return True
        digits = match["digits"]
        return self._has_receipts and len(digits) >= MIN_RECEIPT_DIGITS and not digits.isdigit()

    def _make_citation(self, document: Document, match: re.Match[str]) -> ReceiptCitation:
        offset = match.start()
        item = self._entries.find_item_at(document.path, offset) or self._rows.find_item_at(document.path, offset)
        place = document.source.to_place(offset)
        return ReceiptCitation(match["digits"].lower(), place, item_id=item.id if item else None)

    def _read_field_reviews(self, document: Document) -> Iterator[Review]:
        for entry in self._entries.get_items_in(document.path):
            for field in entry.fields:
                if field.name in _REVIEWER_FIELDS:
                    for span in _find_reviewer_spans(document, entry, field):
                        yield from self._parse_reviewers(document, entry, span)

    def _read_row_reviews(self, document: Document) -> Iterator[Review]:
        """Yield the reviews in table cells. Those in an entry's index line belong to that entry."""
        entries_by_key = {entry.key: entry for entry in self._entries.get_items_in(document.path)}
        for row in self._rows.get_items_in(document.path):
            entry = entries_by_key.get(row.key)
            if entry and entry.form == "row":  # The cells of such an entry have been read as its fields.
                continue
            for column in _REVIEWER_FIELDS:
                if column in row.cells:
                    yield from self._parse_reviewers(document, entry or row, row.cells[column])

    def _read_reviews_without_colon(self, document: Document) -> Iterator[Review]:
        """Yield the reviews on the lines of entries that start with `Reviewed by` and no colon, and cite a receipt."""
        for match in find_matches_at_stems(_REVIEW_WITHOUT_COLON, document.prose, [b"reviewed by"]):
            line_start = document.source.find_line_start(match.start())
            starts_its_line = not document.prose[line_start : match.start()].strip("*_ ")
            if starts_its_line and (entry := self._entries.find_item_at(document.path, match.start())):
                yield from self._parse_reviewers(document, entry, Span(match.start(1), match.end(1)))

    def _parse_reviewers(self, document: Document, item: Item, span: Span) -> list[Review]:
        """Return a Review for each name in a list of reviewers. Text that is struck through is ignored.

        A part with a receipt and no name, as in `clinic, receipt:...`, belongs to the reviewer before it.
        """
        reviews: list[Review] = []
        evidence_words = _collect_evidence_words(document, item)
        text = STRIKETHROUGH.sub(lambda struck: " " * len(struck[0]), document.prose[span.start : span.end])
        for part in _REVIEWER_PART.finditer(text):
            part_start = span.start + part.start()
            part_end = span.start + part.end()
            citations = []
            for match in _CITATION.finditer(document.prose, part_start, part_end):
                is_struck_through = text[match.start() - span.start] == " "
                if not is_struck_through and self._is_citation(match):
                    citations.append(self._make_citation(document, match))
            mentions_receipt = _RECEIPT_WORD.search(part[0]) is not None
            review_text = part[0][:_MAX_REVIEW_LENGTH]
            name = _extract_reviewer_name(review_text)
            if name or (mentions_receipt and not reviews):
                review = Review(
                    item_id=item.id,
                    item_key=item.key,
                    reviewer=name,
                    place=document.source.to_place(part_end - len(part[0].lstrip())),
                    receipt_citations=tuple(citations),
                    mentions_receipt=mentions_receipt,
                    text=review_text,
                    evidence_words=evidence_words,
                )
                reviews.append(review)
            elif mentions_receipt:
                all_citations = (*reviews[-1].receipt_citations, *citations)
                reviews[-1] = reviews[-1]._replace(receipt_citations=all_citations, mentions_receipt=True)
        return reviews


def _extract_reviewer_name(text: str) -> str:
    """Return `clinic` for `the **clinic** agent (receipt:...)`, or "" if the text starts with no name."""
    name_with_extras = _END_OF_NAME.split(strip_emphasis(text))[0]
    return _WORDS_AROUND_NAME.sub("", name_with_extras)


def _find_reviewer_spans(document: Document, entry: Entry, field: Field) -> tuple[Span, ...]:
    """Return the spans of a field's value, extended over the rest of a list or over a receipt on the next line."""
    if field.form not in ("bold", "plain"):
        return field.spans
    text = document.source.text
    value = field.spans[0]
    starts_below_label = "\n" in text[field.label_span.end : value.start + 1]
    pattern = _FURTHER_LIST_ITEMS if starts_below_label else _WRAPPED_RECEIPT
    if continuation := pattern.match(text, value.end, entry.span.end):
        return (Span(value.start, continuation.end()),)
    return (value,)


def _collect_evidence_words(document: Document, item: Item) -> frozenset[str]:
    """Return the words of an item's evidence, without placeholders and text that is struck through."""
    evidence_words: set[str] = set()
    for text in _list_evidence_texts(document, item):
        words = split_name_words(_EVIDENCE_NOISE.sub(" ", STRIKETHROUGH.sub("", text)))
        if not is_placeholder(" ".join(words)):
            evidence_words.update(words)
    return frozenset(evidence_words)


def _list_evidence_texts(document: Document, item: Item) -> list[str]:
    if isinstance(item, Entry):
        texts = [text for field in item.fields if field.name == "evidence" for text in field.values]
        return texts + [value.text for value in item.index_values if value.name == "evidence"]
    spans = (item.cells[column] for column in ("evidence", "source") if column in item.cells)
    return [document.source.text[span.start : span.end] for span in spans]
