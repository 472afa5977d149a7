"""Find the bold lead-ins that stand among a file's entries and have no label like theirs: `**Always · Title.**`."""

from bisect import bisect_right
from collections import Counter
from collections.abc import Sequence

from tallymark.model.document import Document, Span, find_span_at, find_spans_within
from tallymark.parse.forms.labels import (
    DetectedEntry,
    Siblings,
    is_continuation_title,
    make_title_label,
    parse_heading_label,
)
from tallymark.parse.forms.lead_ins import LeadIn, list_bold_openings, make_lead_in_entry
from tallymark.parse.forms.section_names import is_part_name, is_section_name, is_sentence_like
from tallymark.parse.inlines import render_one_line
from tallymark.util.regexes import lazy_regex

# What stands in place of a date or an id, and the sign after it: `Always ·`, `Long ago —`.
_LABEL_AND_SIGN = lazy_regex(r"(?P<label>.{1,30}?)(?P<sign> [·–—|-]|:) (?=\S)")
# Bold sentences are the style of the entries' own paragraphs if there are more than a few, and more than this share
# of the entries.
_FEW_SENTENCES = 2
_MAX_SENTENCE_SHARE = 0.2


def find_lead_in_siblings(document: Document, entries: Sequence[DetectedEntry]) -> Siblings:
    """Return the other lead-ins that are written like the entries. Those with a `·` in a dated log are entries."""
    signs = {match["sign"] for entry in entries if (match := _LABEL_AND_SIGN.match(entry.heading.text))}
    is_dated_log = entries[0].label.kind == "date"
    siblings = Siblings(entries=[], unread=[])
    sentences = []
    for other in _list_other_lead_ins(document, entries):
        text = other.heading.text
        match = _LABEL_AND_SIGN.match(text)
        if not match or match["sign"] not in signs:
            if not is_section_name(text):
                sentences.append(other)
        elif not is_part_name(match["label"]):
            is_entry = is_dated_log and (match["sign"] == " ·" or other.label.kind == "date")
            (siblings.entries if is_entry else siblings.unread).append(other)
    siblings.unread.extend(_select_possible_titles(document, entries, sentences))
    return siblings


def _select_possible_titles(
    document: Document, entries: Sequence[DetectedEntry], others: list[DetectedEntry]
) -> list[DetectedEntry]:
    """Return the bold openings that may be titles. None are where many paragraphs inside the entries have one."""
    is_list = _get_prefix(document, entries[0].heading.start).strip() != ""
    one_paragraph_count = sum(len(find_spans_within(document.blocks, entry.span)) <= 1 for entry in entries)
    if is_list or one_paragraph_count * 2 >= len(entries):
        return others
    limit = max(_FEW_SENTENCES, _MAX_SENTENCE_SHARE * len(entries))
    sentences = [other for other in others if is_sentence_like(other.heading.text)]
    return next((group for group in (others, sentences) if len(group) <= limit), [])


def _list_other_lead_ins(document: Document, entries: Sequence[DetectedEntry]) -> list[DetectedEntry]:
    """Return the bold openings in the entries' sections that have their indent, and are no names of fields."""
    spans = [entry.span for entry in entries]
    starts = {entry.heading.start for entry in entries}
    prefixes = {_get_prefix(document, start) for start in starts}
    sections = {document.find_heading_before(start) for start in starts}
    others = []
    for text_span, end in list_bold_openings(document):
        start = text_span.start
        if start in starts or _get_prefix(document, start) not in prefixes:
            continue
        text = render_one_line(document.source.text[start : text_span.end])
        is_field = text.endswith(":") or document.prose.startswith(":", end)
        if is_field or is_continuation_title(text) or document.find_heading_before(start) not in sections:
            continue
        if find_span_at(spans, start) or _LABEL_AND_SIGN.match(text):
            others.append(_make_entry(document, spans, text, text_span, end))
    text_counts = Counter(other.heading.text for other in others)
    return [other for other in others if text_counts[other.heading.text] == 1]


def _make_entry(document: Document, spans: Sequence[Span], text: str, text_span: Span, end: int) -> DetectedEntry:
    title = text.removesuffix(".")
    label = parse_heading_label(title)
    if not label or label.kind != "date":
        label = make_title_label(title)
    next_index = bisect_right(spans, (text_span.start,))
    limit = spans[next_index].start if next_index < len(spans) else len(document.source.text)
    return make_lead_in_entry(document, LeadIn(label, text_span, end), limit)


def _get_prefix(document: Document, text_start: int) -> str:
    """Return the indent and the bullet before a lead-in's bold marker. The number of a list item is left out."""
    prefix = document.source.text[document.source.find_line_start(text_start) : text_start - len("**")]
    return prefix.replace("~", "").lstrip("0123456789")
