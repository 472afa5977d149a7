"""The words of an entry: its text without layout and link targets, and the parts of it that may change."""

import re
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from tallymark.model.document import Document, Span, find_span_at, find_spans_within
from tallymark.model.entries import Entry, Field
from tallymark.model.record import Record
from tallymark.syntax.labels import FIELD_LABEL, STATUS_WORD_PATTERN, is_relation_field
from tallymark.syntax.markers import find_marked_span
from tallymark.util.regexes import lazy_regex

_FREE_FIELDS = ("status", "basis", "evidence", "expires", "rechecked", "re checked")
_LAYOUT = lazy_regex(r"<(?= +>)|(?<=   )>|[*`\\|]|(?<![^\W_])_|_(?![^\W_])")
_TAG = lazy_regex(r"<(pre|code|textarea)\b.{0,9999}?</\1>|<(?!!--|/?(?:a|br|img)\b|\w+:)[^<>]*>", re.DOTALL | re.I)
_INDENTED = lazy_regex(r"(?m)^(?: {4}|\t).*")
TITLE_STATUS_PATTERN = lazy_regex(
    rf"~~|\b(?:RETRACTED\b|(?i:retracted)(?= ?[.:]))[ .:–—-]*"
    rf"|(?i:[\[(](?:{STATUS_WORD_PATTERN})[\])])|\[[^\]\n]{{1,30}}\]$"
)
_NEXT_FIELD = lazy_regex(rf"(?<= )(?=\*\*|__){FIELD_LABEL.pattern}|(?<=·)")
_FIELD = lazy_regex(rf" *(?=[A-Z*_]){FIELD_LABEL.pattern}")
_SHORT = lazy_regex(r"(?i)\W*(?:amends|supersedes|retracts|expires|basis)")
_SENTENCE_END = lazy_regex(r"\.(?=[*_]* )")
_QUOTES = str.maketrans("“”‘’", "\"\"''")
# Chinese and Japanese have no spaces, so a line may wrap between any two characters.
WORD_PATTERN = lazy_regex(r"[^\W\u2e80-\ud7ff]+|\S")
_WRAPPED_FROM = 60
_MOST_LINES = 20


class EditableSpan(NamedTuple):
    """A part that may change, such as a status. `ends` are where it may be taken to end, and `end` is where it does."""

    start: int
    end: int
    possible_ends: tuple[int, ...]


class EntryWording(NamedTuple):
    """`text` is as long as the entry, with spaces in place of all that is no word."""

    text: str
    editable_spans: tuple[EditableSpan, ...]

    @property
    def frozen_words(self) -> list[str]:
        return [match[0] for match in self.frozen_word_matches]

    @property
    def frozen_word_matches(self) -> list[re.Match[str]]:
        """The words outside the free parts."""
        starts, ends = (
            [0, *(part.end for part in self.editable_spans)],
            [*(part.start for part in self.editable_spans), len(self.text)],
        )
        return [
            word
            for start, end in zip(starts, ends, strict=True)
            for word in WORD_PATTERN.finditer(self.text, start, end)
        ]


class WordingReader:
    def __init__(self, record: Record) -> None:
        self._record = record
        self._relations: defaultdict[str, list[Span]] = defaultdict(list)
        self._marked: defaultdict[str, list[Span]] = defaultdict(list)
        self._tables: defaultdict[str, list[Span]] = defaultdict(list)
        for end in record.relation_ends:
            if end.kind == "stated":
                self._relations[end.place.path].append(end.span)
        for marker in record.markers:
            if marker.place.path in record.entry_files and (span := find_marked_span(record, marker)):
                self._marked[marker.place.path].append(span)
        # Their rows are the record's own, whatever heading they stand under.
        own = {(row.place.path, row.span.start) for row in record.rows if row.is_in_known_table or row.is_index_line}
        for listing in record.tables:
            if listing.is_citations_table or any((listing.path, row.span.start) in own for row in listing.table.rows):
                self._tables[listing.path].append(listing.table.span)
        for spans in self._relations.values():
            spans.sort()

    def read_wording(self, entry: Entry) -> EntryWording:
        path, base = entry.place.path, entry.span.start
        document = self._record.documents[path]
        text = list(_LAYOUT.sub(" ", document.prose[base : entry.span.end]).translate(_QUOTES))
        for start, end in _verbatim(document, entry):
            text[start - base : end - base] = document.source.text[start:end]
        for start, end in (*_no_words(document, entry), *find_spans_within(self._tables[path], entry.span)):
            text[start - base : end - base] = " " * (end - start)
        parts = [
            EditableSpan(start, end, (start, end)) for start, end in find_spans_within(self._marked[path], entry.span)
        ]
        fields = [field for field in entry.fields if field.name in _FREE_FIELDS or is_relation_field(field.name)]
        relations = find_spans_within(self._relations[path], entry.span)
        whole = [
            EditableSpan(*span, (span.end,))
            for field in fields
            if field.form in ("section", "cell")
            for span in _whole(document, entry, field, relations)
        ]
        spans = [
            Span(field.label_span.start, field.spans[-1].end)
            for field in fields
            if field.form not in ("section", "cell")
        ]
        for start, end in relations:
            spans.append(Span(_opening(document, start), end))
        parts += (*whole, *(_statement(document, span) for span in spans))
        free: list[EditableSpan] = []
        for start, end, ends in sorted(parts, key=lambda part: (part.start, -part.end)):
            if free and start - base < free[-1].end:
                if end - base <= free[-1].end:
                    continue
                start = free.pop().start + base
            free.append(EditableSpan(start - base, end - base, tuple(one - base for one in ends)))
        return EntryWording("".join(text), tuple(free))


def _whole(document: Document, entry: Entry, field: Field, relations: Sequence[Span]) -> Iterator[Span]:
    """A cell; or a section's heading, its relations and its first other paragraph."""
    if field.form == "cell":
        yield Span(field.spans[0].start if entry.form == "row" else field.label_span.start, field.spans[0].end)
        return
    yield Span(
        document.source.find_line_start(field.label_span.start), document.source.find_line_end(field.label_span.start)
    )
    blocks = find_spans_within(document.blocks, field.spans[0])
    yield from (
        blocks if is_relation_field(field.name) else (block for block in blocks if find_spans_within(relations, block))
    )
    # A status that a pointer has replaced leaves the next paragraph as it was.
    others = [block for block in blocks if not find_spans_within(relations, block)]
    yield from (block for block in others[:1] if block == blocks[0] or block.end - block.start < _WRAPPED_FROM)


def _verbatim(document: Document, entry: Entry) -> Iterator[Span]:
    """Code and tags, which are words although they are no prose."""
    text, (start, end) = document.source.text, entry.span
    for span in find_spans_within(document.code_spans, entry.span):
        ticks = len(text[span.start : span.end]) - len(text[span.start : span.end].lstrip("`"))
        if "\n" not in text[span.start : span.end]:
            yield Span(span.start + ticks, span.end - ticks)
    for span in find_spans_within(document.fence_spans, entry.span):
        yield document.fences[bisect_left(document.fence_spans, span)].body
    for match in _TAG.finditer(text, start, end):
        if not find_span_at(document.comments, match.start()) and not document.prose[slice(*match.span())].strip():
            yield Span(*match.span())
    for match in _INDENTED.finditer(text, start, end):
        if not document.prose[slice(*match.span())].strip() and not find_span_at(document.blocks, match.end() - 1):
            yield Span(*match.span())


def _no_words(document: Document, entry: Entry) -> Iterator[Span]:
    """The id, and a status in the title."""
    prose, (start, end) = document.prose, entry.heading[:2]
    spelled = re.escape(entry.written_id if entry.key.is_numbered else "")
    if lead := re.compile(rf"\W*?{spelled}[*_ ]*[.:–—-]*").match(prose, document.source.find_line_start(start), end):
        yield Span(*lead.span())
    if entry.heading.level:
        yield Span(end, document.source.find_line_end(end))
    yield from (Span(*match.span()) for match in TITLE_STATUS_PATTERN.finditer(prose, start, end))


def _opening(document: Document, verb: int) -> int:
    """Where a relation starts, with what adorns its verb."""
    before = document.prose[max(document.source.find_line_start(verb), verb - 40) : verb]
    adorned = re.search(r"(?i)(?:^[^\w]*|· ?|[*_]*[(\[])?[*_]*(?:partly |partially )?\Z", before)
    return verb - len(adorned[0]) if adorned else verb


def _statement(document: Document, span: Span) -> EditableSpan:
    """Whether the next line goes on with a value is a guess, so each line end may serve."""
    prose, source = document.prose, document.source
    if document.is_hidden(span.start) or document.is_in_front_matter(span.start):  # In a YAML header.
        return EditableSpan(span.start, end := source.find_line_end(span.end - 1), (end,))
    if other := _NEXT_FIELD.search(prose, span.start + 4, min(span.end, source.find_line_end(span.start))):
        return EditableSpan(span.start, other.start(), (other.start(),))
    limit = (find_span_at(document.blocks, span.start + 2) or span).end
    ends = [min(span.end, source.find_line_end(span.start))]
    while ends[-1] < limit and prose[ends[-1]] == "\n" and len(ends) < _MOST_LINES and _goes_on(document, ends[-1]):
        ends.append(source.find_line_end(ends[-1] + 1))
    if span.end > limit:  # Its ids are the items of a list.
        ends.append(span.end)
    end = min(span.end, max(ends))
    # What follows the first sentence of `Supersedes E1.` or `Expires: …` is the entry's own text.
    stops = _SENTENCE_END.finditer(prose, span.start, end) if _SHORT.match(prose, span.start) else ()
    if stop := next((one for one in stops if not find_span_at(document.link_spans, one.start())), None):
        end = stop.end()
    return EditableSpan(span.start, end, tuple(sorted({*ends, end})))


def _goes_on(document: Document, line_end: int) -> bool:
    line = document.prose[document.source.find_line_start(line_end) : line_end].rstrip(" *_)")
    is_wrapped = len(line) >= _WRAPPED_FROM and not line.endswith((".", "!", "?"))
    return (is_wrapped or line.endswith((",", ";", ":"))) and not _FIELD.match(document.prose, line_end + 1)
