"""Read the top-level items of a file's lists as possible entries: `- 2026-03-01: text`, `1. **Title.** text`."""

from bisect import bisect_right
from collections import Counter, defaultdict
from collections.abc import Iterator
from itertools import pairwise
from typing import Literal, NamedTuple

from tallymark.model.document import Document, Heading, Span, find_span_at
from tallymark.model.ids import parse_id
from tallymark.parse.fields import is_field_line
from tallymark.parse.forms.dates import ANY_DATE_PATTERN, parse_date
from tallymark.parse.forms.ids_after_dates import prefer_ids_to_dates
from tallymark.parse.forms.labels import DetectedEntry, EntryLabel, make_title_label, parse_entry_label
from tallymark.parse.forms.section_names import is_part_name, is_placeholder, is_sentence_like
from tallymark.parse.inlines import render_one_line
from tallymark.util.regexes import lazy_regex

# What an item opens with: an id or a date, a title in bold, plain words, a field's name, or nothing that an entry does.
Opening = Literal["label", "bold", "plain", "field", "other"]

# The start of a list item: `- `, ` 12. `.
_MARKER = lazy_regex(r"(?m)^(?P<indent> {0,3})(?:[-*+]|[0-9]{1,9}[.)])[ \t]++(?=\S)")
# Bold text, after any emoji or `~~`: `**Title.**`, `✅ __Title__`.
_BOLD = lazy_regex(
    r"[~ \u2190-\u2bff\ufe0f\U0001f000-\U0001faff]*+"
    r"(?P<marker>\*\*|__)(?P<text>\S[\s\S]{0,600}?)(?P=marker)(?!\*)(?:~~)?"
)
# The end of a sentence, or of a bold title that follows a date: `. `, `.**`, `。`.
_SENTENCE_END = lazy_regex(
    r"(?<!\be\.g)(?<!\bi\.e)(?<!\bvs)(?<![ .])[.!?](?:\*\*|~~)?(?=\s)|[。！？]|(?<=\w)\*\*(?=:| [-–—] )"
)
# What stands before the title in `D12. Title` or `1 Mar. 2026: Title`, whose full stop ends no sentence.
_LABEL_WITH_STOP = lazy_regex(r"\W{0,3}(?:[A-Z]{1,32}-?[0-9]+[a-z]?|[0-9][-0-9.]{0,9}|[A-Z][a-z]{2,3}(?=\. [0-9]))\.")
# The name of a field in plain text: `Root cause: `.
_PLAIN_FIELD = lazy_regex(r"(?P<name>[^\W\d][\w /-]{0,24})(?:: |:$|：)")
# An item that is a task, or that lists something kept elsewhere: `[x] Ship`, `[Title](#title)`, `D1: [Title](a.md)`.
_TASK_OR_LINK = lazy_regex(
    r"\[[ xX]\] |[^\[\n]{0,16}\[[^\]\n]{1,200}\]\(#|[^\[\n]{0,16}\[[^\]\n]{1,200}\]\([^)\n]*\)\W*$"
)
# The start of `2026-03-01 — Title`, `[2026-03-01 14:30] title` or `1 March 2026 Title`, but not `2026-03-01 was cold`.
_DATE_BEFORE_TITLE = lazy_regex(
    rf"[\[(]?(?P<date>{ANY_DATE_PATTERN})(?:[T ][0-9]{{1,2}}:[0-9:]{{2,5}})?(?:[\])]|[:：]| ?[–—·|]| -|\.? [A-Z(\[*])"
)
_LINE = lazy_regex(".+")
_MAX_TITLE_LENGTH = 200
# A name of more words than this is a title, even if it repeats.
_MAX_FIELD_WORDS = 3


class ListItem(NamedTuple):
    """A top-level item of a list, and the entry that it would be."""

    entry: DetectedEntry
    opening: Opening
    list_start: int


def find_list_items(document: Document) -> list[ListItem]:
    """Return the items of the lists that are not inside another list or a quote."""
    items = [item for span in _list_outermost_containers(document) for item in _read_list(document, span)]
    return _mark_fields(_demote_stray_ids(_prefer_ids(items)))


def _prefer_ids(items: list[ListItem]) -> list[ListItem]:
    labels = prefer_ids_to_dates([item.entry.label for item in items])
    return [item._replace(entry=item.entry._replace(label=label)) for item, label in zip(items, labels, strict=True)]


def find_bold_paragraphs(document: Document) -> list[ListItem]:
    """Return the paragraphs that open with a sentence in bold, as items. Each goes on to the next, or to a heading."""
    text = document.source.text
    starts = []
    for block in document.blocks:
        bold = _BOLD.match(text, *block) if document.source.find_line_start(block.start) == block.start else None
        if bold and bold["text"].endswith(".") and is_sentence_like(bold["text"]) and not is_part_name(bold["text"]):
            starts.append(block.start)
    return _demote_stray_ids(_read_paragraphs(document, starts))


def find_dated_paragraphs(document: Document) -> list[ListItem]:
    """Return the paragraphs that open with a date in plain text, as items. So may each further line of one."""
    text = document.source.text
    containers = list(_list_outermost_containers(document))
    starts: list[int] = []
    for block in document.blocks:
        is_at_margin = document.source.find_line_start(block.start) == block.start
        if is_at_margin and not find_span_at(containers, block.start) and _opens_with_date(text, block):
            lines = (Span(*line.span()) for line in _LINE.finditer(text, *block))
            starts += (line.start for line in lines if _opens_with_date(text, line))
    return [item for item in _prefer_ids(_read_paragraphs(document, starts)) if item.opening == "label"]


def _opens_with_date(text: str, span: Span) -> bool:
    match = _DATE_BEFORE_TITLE.match(text, *span)
    return match is not None and parse_date(match["date"]) is not None


def _read_paragraphs(document: Document, starts: list[int]) -> list[ListItem]:
    items = []
    for start, limit in pairwise([*starts, len(document.source.text)]):
        headings = document.find_headings_in(Span(start, limit))
        end = document.source.find_line_start(headings[0].start) if headings else limit
        items.append(_read_item(document, Span(start, end), start, list_start=start))
    return [item for item in items if item]


def _list_outermost_containers(document: Document) -> Iterator[Span]:
    end = 0
    for span in sorted(document.containers, key=lambda span: (span.start, -span.end)):
        if span.start >= end:
            end = span.end
            yield span


def _read_list(document: Document, span: Span) -> Iterator[ListItem]:
    text = document.source.text
    if not _MARKER.match(text, span.start):
        return
    markers = []
    content_indent = 4
    for marker in _MARKER.finditer(text, span.start, span.end):
        if len(marker["indent"]) < content_indent and not document.is_hidden(marker.start()):
            markers.append(Span(*marker.span()))
            content_indent = len(marker[0])
    end = document.source.find_line_end(span.end - 1) + 1
    while text.startswith("\n", end):
        end += 1
    for marker_span, next_span in pairwise([*markers, Span(end, end)]):
        if item := _read_item(document, Span(marker_span.start, next_span.start), marker_span.end, span.start):
            yield item


def _read_item(document: Document, span: Span, start: int, list_start: int) -> ListItem | None:
    """Return the item whose text begins at `start`, or None if it does not begin with a paragraph."""
    paragraph = find_span_at(document.blocks, start)
    if not paragraph:
        return None
    text = document.source.text
    label, opening, title_span, body_start = _read_opening(document, Span(start, min(paragraph.end, span.end)))
    is_bold_closed = body_start > title_span.end
    title = render_one_line(text[title_span.start if is_bold_closed else start : title_span.end])
    if is_placeholder(title) or _TASK_OR_LINK.match(text, start, document.source.find_line_end(start)):
        opening = "other"
    headings_before = bisect_right(document.headings, start, key=lambda heading: heading.start)
    heading = Heading(
        start=title_span.start,
        end=title_span.end,
        level=0,
        text=title,
        anchor="",
        is_quoted=False,
        parent_index=headings_before - 1 if headings_before else None,
    )
    entry = DetectedEntry(
        label=label or make_title_label(title.rstrip(".:。： ")),
        form="lead-in",
        heading=heading,
        span=span,
        body_start=body_start,
        header_end=min(paragraph.end, span.end - 1),
    )
    return ListItem(entry, opening, list_start)


def _read_opening(document: Document, paragraph: Span) -> tuple[EntryLabel | None, Opening, Span, int]:
    """Return an item's id or date, what it opens with, the span of its label and title, and the start of its body."""
    text = document.source.text
    bold = _BOLD.match(text, *paragraph)
    bold_label = parse_entry_label(render_one_line(bold["text"])) if bold else None
    if bold and not (bold_label and not bold_label.title):
        label = _accept_label(bold_label)
        return label, "label" if label else "bold", Span(*bold.span("text")), bold.end()
    end = _find_sentence_end(document, bold.end() if bold else paragraph.start, paragraph.end)
    label = _parse_leading_label(render_one_line(text[paragraph.start : end]))
    return label, "label" if label else "plain", Span(bold.start("text") if bold else paragraph.start, end), end


def _find_sentence_end(document: Document, start: int, limit: int) -> int:
    """Return the end of a paragraph's first sentence. A long one is cut at a space, and any at a line of a field."""
    text = document.source.text
    line_end = text.find("\n", start, limit)
    while 0 <= line_end < start + _MAX_TITLE_LENGTH and not is_field_line(document, line_end + 1):
        line_end = text.find("\n", line_end + 1, limit)
    if line_end >= 0:
        limit = line_end
    label = _LABEL_WITH_STOP.match(text, start, limit)
    longest = start + _MAX_TITLE_LENGTH
    for stop in _SENTENCE_END.finditer(text, label.end() if label else start, min(limit, longest)):
        if not find_span_at(document.code_spans, stop.start()):
            return stop.end()
    if limit <= longest:
        return start + len(text[start:limit].rstrip())
    space = text.rfind(" ", start + _MAX_TITLE_LENGTH // 2, longest)
    cut = space if space >= 0 else longest
    code = find_span_at(document.code_spans, cut)
    return code.end if code else cut


def _parse_leading_label(text: str) -> EntryLabel | None:
    """Return the label of a text that opens with a date, or with an id and a separator."""
    label = parse_entry_label(text)
    return _accept_label(label) if label and label.title and text.endswith(label.title) else None


def _accept_label(label: EntryLabel | None) -> EntryLabel | None:
    """Return a label without its last full stop, or None if it is a bare number, or an id with no separator."""
    if not label or (label.kind != "date" and (label.id_spelling.isdigit() or not label.separator)):
        return None
    return label._replace(title=label.title.rstrip(".:。 "))


def _demote_stray_ids(items: list[ListItem]) -> list[ListItem]:
    """Give a title in place of its id to an item such as `S3: names are global`, whose id is in no series."""
    keys = {item: parse_id(item.entry.label.id) for item in items if item.opening == "label"}
    numbered = {item: key for item, key in keys.items() if key.is_numbered}
    numbers_by_series = defaultdict(list)
    for key in numbered.values():
        numbers_by_series[key.series].append(key.number)
    padded = {key.series for item, key in numbered.items() if "-0" in item.entry.label.id}
    real_series = padded | {name for name, numbers in numbers_by_series.items() if _is_series(numbers, len(items))}
    return [_drop_id(item) if item in numbered and numbered[item].series not in real_series else item for item in items]


def _is_series(numbers: list[int], item_count: int) -> bool:
    """Tell whether numbers count some items. A few may repeat or be missing, which is for `numbering` to report."""
    distinct = set(numbers)
    if len(distinct) * 2 < len(numbers):
        return False
    is_usual = len(numbers) * 2 > item_count
    if min(numbers) <= 1:
        return len(numbers) > 1 or is_usual
    return len(distinct) > 2 or (is_usual and min(numbers) + 1 in distinct)


def _drop_id(item: ListItem) -> ListItem:
    entry = item.entry
    opening: Opening = "bold" if entry.body_start > entry.heading.end else "plain"
    return item._replace(entry=entry._replace(label=make_title_label(entry.heading.text.rstrip(".:"))), opening=opening)


def _mark_fields(items: list[ListItem]) -> list[ListItem]:
    """Mark the items that are fields: those named like a part of an entry, or by a name that most lists have."""
    names = [_get_field_name(item) for item in items]
    list_counts = Counter(
        name for name, _ in {(name, item.list_start) for name, item in zip(names, items, strict=True)}
    )
    counts = Counter(names)
    list_count = len({item.list_start for item in items})
    marked = []
    for name, item in zip(names, items, strict=True):
        is_repeated = list_counts[name] > 1 and (list_counts[name] * 2 > list_count or counts[name] > 2)
        is_field = bool(name) and (is_part_name(name) or is_repeated)
        marked.append(item._replace(opening="field") if is_field else item)
    return marked


def _get_field_name(item: ListItem) -> str:
    """Return the short name that an item opens with, or an empty string."""
    name = ""
    if item.opening == "bold":
        name = item.entry.label.title.partition(":")[0]
    elif item.opening == "plain" and (field := _PLAIN_FIELD.match(item.entry.heading.text)):
        name = field["name"]
    return name.lower() if len(name.split()) <= _MAX_FIELD_WORDS else ""
