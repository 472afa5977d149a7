"""Find the parts of a published entry that may still change: marked values, relations and a few fields."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from tallymark.model.document import Document, Span, find_span_at, find_spans_within
from tallymark.model.entries import Entry, Field
from tallymark.syntax.labels import FIELD_LABEL, is_relation_field
from tallymark.util.regexes import lazy_regex

_EDITABLE_FIELDS = ("status", "basis", "evidence", "expires", "rechecked", "re checked")
# A line of this length may have been wrapped.
_MIN_WRAPPED_LENGTH = 60
_MAX_VALUE_LINES = 20
_MAX_VERB_PREFIX_LENGTH = 40

# "**Severity:**" in "**Status:** open **Severity:** high", or the position after a "·"
_NEXT_FIELD_ON_LINE = lazy_regex(rf"(?<= )(?=\*\*|__){FIELD_LABEL.pattern}|(?<=·)")
# "Severity:" or "**Severity:**"
_FIELD_START = lazy_regex(rf" *(?=[A-Z*_]){FIELD_LABEL.pattern}")
# "**Supersedes" or "Expires"
_ONE_SENTENCE_LABEL = lazy_regex(r"(?i)\W*(?:amends|supersedes|retracts|expires|basis)")
# The full stop in "E1.** It"
_SENTENCE_END = lazy_regex(r"\.(?=[*_]* )")
# "**Partly " or "(" at the end of the text before a verb
_VERB_PREFIX = lazy_regex(r"(?i)(?:^[^\w]*|· ?|[*_]*[(\[])?[*_]*(?:partly |partially )?\Z")


class EditableSpan(NamedTuple):
    """A part of an entry that may change, such as its status."""

    start: int
    end: int
    possible_ends: tuple[int, ...]  # The end is partly a guess, so a comparison may use any of these instead.


def find_editable_spans(
    document: Document, entry: Entry, *, marked_spans: Sequence[Span], relation_spans: Sequence[Span]
) -> tuple[EditableSpan, ...]:
    """Return the entry's editable spans in order and without overlaps, with offsets from the start of the entry.

    `marked_spans` are the entry's values that have a marker, and `relation_spans` are its stated relations.
    """
    spans = [EditableSpan(start, end, possible_ends=(start, end)) for start, end in marked_spans]
    statements = []
    for field in entry.fields:
        if field.name not in _EDITABLE_FIELDS and not is_relation_field(field.name):
            continue
        if field.form == "cell":
            start = field.spans[0].start if entry.form == "row" else field.label_span.start
            spans.append(_make_exact_span(start, field.spans[0].end))
        elif field.form == "section":
            spans += (_make_exact_span(*part) for part in _find_section_parts(document, field, relation_spans))
        else:
            statements.append(Span(field.label_span.start, field.spans[-1].end))
    statements += (Span(_find_relation_start(document, start), end) for start, end in relation_spans)
    spans += (_measure_statement(document, statement) for statement in statements)
    return tuple(_shift_span(span, -entry.span.start) for span in _merge_overlaps(spans))


def _make_exact_span(start: int, end: int) -> EditableSpan:
    return EditableSpan(start, end, possible_ends=(end,))


def _shift_span(span: EditableSpan, distance: int) -> EditableSpan:
    possible_ends = tuple(end + distance for end in span.possible_ends)
    return EditableSpan(span.start + distance, span.end + distance, possible_ends)


def _merge_overlaps(spans: Sequence[EditableSpan]) -> list[EditableSpan]:
    merged: list[EditableSpan] = []
    for span in sorted(spans, key=lambda span: (span.start, -span.end)):
        if not merged or span.start >= merged[-1].end:
            merged.append(span)
        elif span.end > merged[-1].end:
            merged[-1] = span._replace(start=merged[-1].start)
    return merged


def _find_section_parts(document: Document, field: Field, relation_spans: Sequence[Span]) -> Iterator[Span]:
    """Yield the editable parts of a field that is a section: its heading, relations and first other paragraph."""
    label_start = field.label_span.start
    yield Span(document.source.find_line_start(label_start), document.source.find_line_end(label_start))
    blocks = find_spans_within(document.blocks, field.spans[0])
    if is_relation_field(field.name):
        yield from blocks
    else:
        yield from (block for block in blocks if find_spans_within(relation_spans, block))
    # If a back pointer has replaced the status, the next paragraph stays frozen, unless it is short like a status.
    other = next((block for block in blocks if not find_spans_within(relation_spans, block)), None)
    if other and (other == blocks[0] or other.end - other.start < _MIN_WRAPPED_LENGTH):
        yield other


def _find_relation_start(document: Document, verb_start: int) -> int:
    """Return where a relation starts, including any emphasis, bracket or "partly" before its verb."""
    search_start = max(document.source.find_line_start(verb_start), verb_start - _MAX_VERB_PREFIX_LENGTH)
    if prefix := _VERB_PREFIX.search(document.prose[search_start:verb_start]):
        return verb_start - len(prefix[0])
    return verb_start


def _measure_statement(document: Document, span: Span) -> EditableSpan:
    """Return the editable span of a relation, or of a field that is written as a label and a value.

    Whether the next line continues a value is a guess, so each line end is a possible end.
    """
    source = document.source
    if document.is_hidden(span.start) or document.is_in_front_matter(span.start):  # In a YAML header.
        return _make_exact_span(span.start, source.find_line_end(span.end - 1))
    first_line_end = min(span.end, source.find_line_end(span.start))
    # The search starts inside the statement's own label, so as not to find that.
    if next_field := _NEXT_FIELD_ON_LINE.search(document.prose, span.start + 4, first_line_end):
        return _make_exact_span(span.start, next_field.start())
    block = find_span_at(document.blocks, span.start + 2) or span
    ends = [first_line_end]
    while ends[-1] < block.end and len(ends) < _MAX_VALUE_LINES and _is_continued(document, ends[-1]):
        ends.append(source.find_line_end(ends[-1] + 1))
    if span.end > block.end:  # Its ids are the items of a list.
        ends.append(span.end)
    end = min(span.end, max(ends))
    # What follows the first sentence of `Supersedes E1.` or `Expires: …` is the entry's own text.
    if _ONE_SENTENCE_LABEL.match(document.prose, span.start):
        end = _find_sentence_end(document, span.start, end)
    return EditableSpan(span.start, end, possible_ends=tuple(sorted({*ends, end})))


def _find_sentence_end(document: Document, start: int, limit: int) -> int:
    """Return the offset after the first full stop outside a link, or `limit` if there is none."""
    for stop in _SENTENCE_END.finditer(document.prose, start, limit):
        if not find_span_at(document.link_spans, stop.start()):
            return stop.end()
    return limit


def _is_continued(document: Document, offset: int) -> bool:
    """Tell whether a line ends at the offset, and the next line seems to continue its sentence."""
    if document.prose[offset] != "\n":
        return False
    line = document.prose[document.source.find_line_start(offset) : offset].rstrip(" *_)")
    is_wrapped = len(line) >= _MIN_WRAPPED_LENGTH and not line.endswith((".", "!", "?"))
    return (is_wrapped or line.endswith((",", ";", ":"))) and not _FIELD_START.match(document.prose, offset + 1)
