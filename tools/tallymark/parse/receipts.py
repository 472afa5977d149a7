"""Where a record cites receipts, and whom it names as reviewers."""

import re
from collections.abc import Collection, Iterator, Mapping

from tallymark.model.document import Document, Span
from tallymark.model.entries import Entry, Field, Row
from tallymark.model.paths import RECEIPTS_DIR
from tallymark.model.receipts import MIN_RECEIPT_DIGITS, ReceiptCitation, Review
from tallymark.parse.span_index import SpanIndex
from tallymark.syntax.agent_names import split_name_words
from tallymark.syntax.verdicts import STRIKETHROUGH
from tallymark.util.regexes import lazy_regex
from tallymark.util.text_search import find_matches_at_stems
from tallymark.util.values import DATE_PATTERN, is_placeholder, strip_emphasis

_CITATION = lazy_regex(r"(?i)(?<![^\W_])receipt:(?P<gap>\s{0,9}`?)(?P<digits>[0-9a-f]{6,}+)(?![^\W_]|-\w)")
_FIELDS = ("reviewed by", "reviewer", "reviewers")
_UNLABELLED = lazy_regex(r"(?i)reviewed by[*_]* (?=[^\n:]{1,200}receipt:)(.*)")
# The rest of a list, and a receipt that has slipped to the next line.
_MORE_ITEMS = lazy_regex(r"(?:[^\n]*+\n\s*+(?:[-*+]|[0-9]+[.)]) (?![*_]{0,2}[\w ]{1,40}:[*_ ])[^\n]*+)*+")
_WRAPPED = lazy_regex(r"(?i)\s*+\([`\s]*+receipt:[^\n]*+")
_REVIEWER = lazy_regex(r"(?i)(?:\s?+\([^()]{0,999}+\)|(?!\sand\s|\s&\s|\.\s)[^,;\n])++")
_AFTER_THE_NAME = lazy_regex(rf"(?i)\(|(?<![^\W_])receipt\b|\s[-–—]\s|:\s|(?:\bon )?{DATE_PATTERN}")
_AROUND_THE_NAME = lazy_regex(r"(?i)^(?:\W++|and\s|the\s)++|(?:\s(?:sub-?)?agent)?\W{0,40}$")


class ReceiptReader:
    """Where receipts are `in_use`, a space may follow the colon."""

    def __init__(
        self, documents: Mapping[str, Document], entries: SpanIndex[Entry], rows: SpanIndex[Row], has_receipts: bool
    ) -> None:
        self._documents, self._entries, self._rows, self._in_use = documents, entries, rows, has_receipts

    def read_citations(self, record_files: Collection[str]) -> Iterator[ReceiptCitation]:
        """Only in a record file are a few digits taken for a citation that was cut short."""
        for path, document in self._documents.items():
            for match in filter(self._cites, find_matches_at_stems(_CITATION, document.prose, [b"receipt:"])):
                if len(match["digits"]) >= MIN_RECEIPT_DIGITS or path in record_files:
                    yield self._citation(document, match)

    def _cites(self, match: re.Match[str]) -> bool:
        digits = match["digits"]
        return not match["gap"].strip("`") or (
            self._in_use and len(digits) >= MIN_RECEIPT_DIGITS and not digits.isdigit()
        )

    def _citation(self, document: Document, match: re.Match[str]) -> ReceiptCitation:
        holder = self._entries.find_item_at(document.path, match.start()) or self._rows.find_item_at(
            document.path, match.start()
        )
        return ReceiptCitation(match["digits"].lower(), document.source.to_place(match.start()), holder and holder.id)

    def read_reviews(self, record_files: Collection[str]) -> Iterator[Review]:
        for document in filter(None, map(self._documents.get, record_files)):
            entries = {entry.key: entry for entry in self._entries.get_items_in(document.path)}
            for entry in self._entries.get_items_in(document.path):
                for field in (field for field in entry.fields if field.name in _FIELDS):
                    for span in _reach(document, entry, field):
                        yield from self._reviewers(document, entry, span)
            for row in self._rows.get_items_in(document.path):
                holder = entries.get(row.key, row)
                if not (isinstance(holder, Entry) and holder.form == "row"):
                    for span in (row.cells[name] for name in _FIELDS if name in row.cells):
                        yield from self._reviewers(document, holder, span)
            for match in find_matches_at_stems(_UNLABELLED, document.prose, [b"reviewed by"]) if self._in_use else ():
                before = document.prose[document.source.find_line_start(match.start()) : match.start()]
                if not before.strip("*_ ") and (owner := self._entries.find_item_at(document.path, match.start())):
                    yield from self._reviewers(document, owner, Span(*match.span(1)))

    def _reviewers(self, document: Document, holder: Entry | Row, span: Span) -> list[Review]:
        """A part with no name, as in `clinic, receipt:…`, belongs to the one before it."""
        found, evidence = list[Review](), _evidence(document, holder)
        text = STRIKETHROUGH.sub(lambda struck: " " * len(struck[0]), document.prose[span.start : span.end])
        for part in _REVIEWER.finditer(text):
            start, end = (span.start + at for at in part.span())
            matches = (
                one for one in _CITATION.finditer(document.prose, start, end) if text[one.start() - span.start] != " "
            )
            receipts = tuple(self._citation(document, match) for match in matches if self._cites(match))
            promised = re.search(r"(?i)\(\W*receipt\b|\breceipt:", part[0]) is not None
            name = _AROUND_THE_NAME.sub("", _AFTER_THE_NAME.split(strip_emphasis(part[0][:300]))[0])
            if name or (promised and not found):
                place = document.source.to_place(end - len(part[0].lstrip()))
                found.append(Review(holder.id, holder.key, name, place, receipts, promised, part[0][:300], evidence))
            elif promised:
                found[-1] = found[-1]._replace(
                    receipt_citations=found[-1].receipt_citations + receipts, mentions_receipt=True
                )
        return found


def _reach(document: Document, entry: Entry, field: Field) -> tuple[Span, ...]:
    if field.form not in ("bold", "plain"):
        return field.spans
    (start, end), text = field.spans[0], document.source.text
    more = (_MORE_ITEMS if "\n" in text[field.label_span.end : start + 1] else _WRAPPED).match(
        text, end, entry.span.end
    )
    return (Span(start, more.end() if more else end),)


def _evidence(document: Document, holder: Entry | Row) -> frozenset[str]:
    if isinstance(holder, Entry):
        texts = [text for field in holder.fields if field.name == "evidence" for text in field.values]
        texts += (cell.text for cell in holder.index_values if cell.name == "evidence")
    else:
        texts = [
            document.source.text[slice(*holder.cells[name])] for name in ("evidence", "source") if name in holder.cells
        ]
    hidden = rf"<!--.{{0,999}}?-->|[./]*{re.escape(RECEIPTS_DIR)}/|(?<=[0-9a-f]{{64}})\.json"
    said = (split_name_words(re.sub(hidden, " ", STRIKETHROUGH.sub("", text))) for text in texts)
    return frozenset(word for words in said if not is_placeholder(" ".join(words)) for word in words)
