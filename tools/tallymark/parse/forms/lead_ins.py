"""Find entries that are paragraphs with a bold lead-in: `**E12 — title.**`, `**2026-03-01 · Title.**`."""

import re
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Container, Iterator
from typing import NamedTuple

from tallymark.model.document import Document, Heading, Span, find_span_at
from tallymark.model.ids import parse_id
from tallymark.parse.forms.labels import DetectedEntry, EntryLabel, parse_entry_label
from tallymark.parse.inlines import render_one_line
from tallymark.util.regexes import lazy_regex

# Bold text at the start of a line: `**E12 — title.**`, `~~__E12__~~`.
_LEAD_IN = lazy_regex(r"(?m)^ *+(?:~~)?(?P<bold>\*\*|__)(?P<text>\S(?:[^\n]|\n(?!\n)){0,1000}?)(?P=bold)(?:~~)?")
# A title that follows the bold text, up to the end of its sentence or line: ` — Use queues. `.
_TITLE_AFTER_BOLD = lazy_regex(
    r"(?P<separator>[.:]| [-–—·])? *(?P<title>[^\n]{0,200}?)(?:[.!?](?=\s)|\n|(?<=[^\n]{200}))"
)
_DIGIT = lazy_regex("[0-9]")
# The punctuation after a date: ` ·`, `:`.
_DATE_SEPARATOR = lazy_regex(" ?[·:–—|-]")
# The end of a line that finishes a sentence, as in `done.\n`, or of a line of spaces.
_FINISHED_LINE = lazy_regex(r"[.!?][*_`\"”’)]* *\\?\n *\Z|\n +\n *\Z")


class LeadIn(NamedTuple):
    """The bold text that opens an entry."""

    label: EntryLabel
    text_span: Span  # The text inside the bold markers.
    end: int  # The offset after the closing markers.


def find_lead_in_entries(document: Document, series: Container[str] = ()) -> Iterator[list[DetectedEntry]]:
    """Yield the document's lead-in entries, in one list for each kind of label. `series` are known to have entries."""
    lead_ins = []
    for match in _LEAD_IN.finditer(document.prose):
        if _DIGIT.search(match["text"]) and (label := _parse_lead_in(document, match)) and label.kind != "number":
            lead_ins.append(LeadIn(label, Span(*match.span("text")), match.end()))
    if not lead_ins:
        return
    from tallymark.parse.forms.ids_after_dates import prefer_ids_to_dates

    lead_ins_by_kind: defaultdict[str, list[LeadIn]] = defaultdict(list)
    for lead_in, label in zip(lead_ins, prefer_ids_to_dates([lead_in.label for lead_in in lead_ins]), strict=True):
        lead_ins_by_kind[label.kind].append(lead_in._replace(label=label))
    for kind, lead_ins in lead_ins_by_kind.items():
        if kind == "id":
            lead_ins = _drop_stray_ids(lead_ins, series)
        starts = [document.source.find_line_start(lead_in.text_span.start) for lead_in in lead_ins]
        limits = [*starts[1:], len(document.source.text)]
        yield [make_lead_in_entry(document, lead_in, limit) for lead_in, limit in zip(lead_ins, limits, strict=False)]


def list_bold_openings(document: Document) -> Iterator[tuple[Span, int]]:
    """Yield the span of the bold text that opens each paragraph or list item, and the offset after its markers."""
    for match in _LEAD_IN.finditer(document.prose):
        block = find_span_at(document.blocks, match.start("bold"))
        if block and match.end() <= block.end and _is_sentence_start(document, block, match.start("bold")):
            yield Span(*match.span("text")), match.end()


def _drop_stray_ids(lead_ins: list[LeadIn], known_series: Container[str]) -> list[LeadIn]:
    """Keep the lead-ins whose ids form a series. A single `**S3:**` in the body of an entry does not."""
    numbers_by_series = defaultdict(list)
    for lead_in in lead_ins:
        key = parse_id(lead_in.label.id)
        numbers_by_series[key.series].append(key.number)
    real_series = {name for name, numbers in numbers_by_series.items() if name in known_series or _is_series(numbers)}
    return [lead_in for lead_in in lead_ins if parse_id(lead_in.label.id).series in real_series]


def _is_series(numbers: list[int]) -> bool:
    is_mostly_distinct = len(set(numbers)) * 2 >= len(numbers)
    return is_mostly_distinct and (min(numbers) <= 1 or len(numbers) > 2)


def _parse_lead_in(document: Document, match: re.Match[str]) -> EntryLabel | None:
    """Return the label of the bold text that was matched, or None if that text does not open an entry."""
    start = match.start("bold")
    block = find_span_at(document.blocks, start)
    if not block or match.end() > block.end or find_span_at(document.code_spans, start):
        return None
    label = parse_entry_label(render_one_line(document.source.text[match.start("text") : match.end("text")]))
    if not label:
        return None
    has_bold_title = bool(label.title)
    if not has_bold_title and (after := _TITLE_AFTER_BOLD.match(document.prose, match.end())):
        label = parse_entry_label(render_one_line(f"{match['text']}{after['separator'] or ''} {after['title']}"))
    if not label or not (label.separator or label.kind == "date"):
        return None
    # A line may wrap just before a mention in bold. So in mid-sentence, only a complete label counts.
    is_complete = has_bold_title and (label.separator or _DATE_SEPARATOR.match(match["text"], len(label.id_spelling)))
    if not is_complete and not _is_sentence_start(document, block, start):
        return None
    return label._replace(title=label.title.removesuffix("."))


def _is_sentence_start(document: Document, block: Span, offset: int) -> bool:
    if offset - block.start <= len("~~"):
        return True
    return _FINISHED_LINE.search(document.prose, max(0, offset - 40), offset) is not None


def make_lead_in_entry(document: Document, lead_in: LeadIn, limit: int) -> DetectedEntry:
    """Return the entry that a lead-in opens. `limit` is where the next one starts."""
    text_span = lead_in.text_span
    headings_before = bisect_right(document.headings, text_span.start, key=lambda heading: heading.start)
    heading = Heading(
        start=text_span.start,
        end=text_span.end,
        level=0,
        text=render_one_line(document.prose[text_span.start : text_span.end]),
        anchor="",
        is_quoted=False,
        parent_index=headings_before - 1 if headings_before else None,
    )
    end = _find_entry_end(document, lead_in, limit, heading.parent_index)
    paragraph = find_span_at(document.blocks, text_span.start) or text_span
    return DetectedEntry(
        label=lead_in.label,
        form="lead-in",
        heading=heading,
        span=Span(document.source.find_line_start(text_span.start), end),
        body_start=lead_in.end,
        header_end=min(paragraph.end, end - 1),
    )


def _find_entry_end(document: Document, lead_in: LeadIn, limit: int, parent_index: int | None) -> int:
    """Return where an entry ends: at the next entry, or at a heading that is no deeper than the one above it."""
    source = document.source
    level = 2
    if parent_index is not None:
        level = max(level, document.headings[parent_index].level)
    for heading in document.find_headings_in(Span(lead_in.end, limit)):
        if heading.level <= level and not heading.is_quoted:
            return source.find_line_start(heading.start)
    return limit
