"""Entries that are paragraphs with a bold lead-in: `**E12 — title.**`, `**2026-03-01 · Title.**`."""

import re
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterator

from tallymark.model.document import Document, Heading, Span, find_span_at
from tallymark.model.ids import parse_id
from tallymark.parse.forms.labels import DetectedEntry, EntryLabel, parse_entry_label
from tallymark.parse.inlines import render_one_line
from tallymark.util.regexes import lazy_regex

_LEAD_IN = lazy_regex(r"(?m)^ *+(?:~~)?(?P<bold>\*\*|__)(?P<text>\S(?:[^\n]|\n(?!\n)){0,1000}?)(?P=bold)(?:~~)?")
_TITLE_AFTER = lazy_regex(r"(?P<mark>[.:]| [-–—·])? *(?P<title>[^\n]{0,200}?)(?:[.!?](?=\s)|\n|(?<=[^\n]{200}))")
_A_DASH = lazy_regex(" ?[·:–—|-]")
_ENDS_A_SENTENCE = lazy_regex(r"[.!?][*_`\"”’)]* *\\?\n *\Z|\n +\n *\Z")


def find_lead_in_entries(document: Document) -> Iterator[list[DetectedEntry]]:
    """One list for each kind of label."""
    groups: defaultdict[str, list[tuple[EntryLabel, Span, int]]] = defaultdict(list)
    for match in _LEAD_IN.finditer(document.prose):
        if (label := _label(document, match)) and label.kind != "number":
            groups[label.kind].append((label, Span(*match.span("text")), match.end()))
    for kind, group in groups.items():
        # One `**S3:**` or `**P1:**` in a body starts no series.
        series = defaultdict(list)
        for label, *_ in group:
            series[parse_id(label.id).series].append(parse_id(label.id).number)
        real = {name for name, numbers in series.items() if kind != "id" or _is_a_series(numbers)}
        yield list(_openings(document, [one for one in group if parse_id(one[0].id).series in real]))


def _is_a_series(numbers: list[int]) -> bool:
    return (min(numbers) <= 1 or len(numbers) > 2) and len(set(numbers)) * 2 >= len(numbers)


def _label(document: Document, match: re.Match[str]) -> EntryLabel | None:
    prose, at = document.prose, match.start("bold")
    block = find_span_at(document.blocks, at)
    if not block or match.end() > block.end or find_span_at(document.code_spans, at):
        return None
    if not (label := parse_entry_label(render_one_line(document.source.text[slice(*match.span("text"))]))):
        return None
    is_whole = bool(label.title)
    if not is_whole and (after := _TITLE_AFTER.match(prose, match.end())):
        label = parse_entry_label(render_one_line(f"{match['text']}{after['mark'] or ''} {after['title']}"))
    # A line may wrap just before a mention in bold.
    opens = at - block.start <= len("~~") or _ENDS_A_SENTENCE.search(prose, max(0, at - 40), at)
    if (
        not label
        or not (label.separator or label.kind == "date")
        or not (opens or (is_whole and (label.separator or _A_DASH.match(match["text"], len(label.id_spelling)))))
    ):
        return None
    return label._replace(title=label.title.removesuffix("."))


def _openings(document: Document, group: list[tuple[EntryLabel, Span, int]]) -> Iterator[DetectedEntry]:
    """An entry ends at the next one, or at a heading that is no deeper than the one above it."""
    source = document.source
    for (label, text, body), following in zip(group, [*group[1:], None], strict=False):
        end = source.find_line_start(following[1].start) if following else len(source.text)
        above = bisect_right(document.headings, text.start, key=lambda heading: heading.start) - 1
        level = max(2, document.headings[above].level) if above >= 0 else 2
        closing = (
            one for one in document.find_headings_in(Span(body, end)) if one.level <= level and not one.is_quoted
        )
        end = next((source.find_line_start(one.start) for one in closing), end)
        heading = Heading(
            *text, 0, render_one_line(document.prose[slice(*text)]), "", False, above if above >= 0 else None
        )
        header = min((find_span_at(document.blocks, text.start) or text).end, end - 1)
        yield DetectedEntry(label, "lead-in", heading, Span(source.find_line_start(text.start), end), body, header)
