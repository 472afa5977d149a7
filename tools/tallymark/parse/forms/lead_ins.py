"""Entries that are paragraphs with a bold lead-in: `**E12 — title.**`, `**2026-03-01 · Title.**`."""

import re
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterator

from tallymark.model.document import Document, Heading, Span, span_at
from tallymark.model.ids import key_of
from tallymark.parse.forms.labels import Label, Opening, label_of
from tallymark.parse.inlines import plain
from tallymark.util.regexes import regex

_LEAD_IN = regex(r"(?m)^ *+(?:~~)?(?P<bold>\*\*|__)(?P<text>\S(?:[^\n]|\n(?!\n)){0,1000}?)(?P=bold)(?:~~)?")
_TITLE_AFTER = regex(r"(?P<mark>[.:]| [-–—·])? *(?P<title>[^\n]{0,200}?)(?:[.!?](?=\s)|\n|(?<=[^\n]{200}))")
_A_DASH = regex(" ?[·:–—|-]")
_ENDS_A_SENTENCE = regex(r"[.!?][*_`\"”’)]* *\\?\n *\Z|\n +\n *\Z")


def lead_ins(document: Document) -> Iterator[list[Opening]]:
    """One list for each kind of label."""
    groups: defaultdict[str, list[tuple[Label, Span, int]]] = defaultdict(list)
    for match in _LEAD_IN.finditer(document.prose):
        if (label := _label(document, match)) and label.kind != "number":
            groups[label.kind].append((label, Span(*match.span("text")), match.end()))
    for kind, group in groups.items():
        # One `**S3:**` or `**P1:**` in a body starts no series.
        series = defaultdict(list)
        for label, *_ in group:
            series[key_of(label.id).series].append(key_of(label.id).number)
        real = {name for name, numbers in series.items() if kind != "id" or _is_a_series(numbers)}
        yield list(_openings(document, [one for one in group if key_of(one[0].id).series in real]))


def _is_a_series(numbers: list[int]) -> bool:
    return (min(numbers) <= 1 or len(numbers) > 2) and len(set(numbers)) * 2 >= len(numbers)


def _label(document: Document, match: re.Match[str]) -> Label | None:
    prose, at = document.prose, match.start("bold")
    block = span_at(document.blocks, at)
    if not block or match.end() > block.end or span_at(document.code, at):
        return None
    if not (label := label_of(plain(document.source.text[slice(*match.span("text"))]))):
        return None
    is_whole = bool(label.title)
    if not is_whole and (after := _TITLE_AFTER.match(prose, match.end())):
        label = label_of(plain(f"{match['text']}{after['mark'] or ''} {after['title']}"))
    # A line may wrap just before a mention in bold.
    opens = at - block.start <= len("~~") or _ENDS_A_SENTENCE.search(prose, max(0, at - 40), at)
    if (
        not label
        or not (label.mark or label.kind == "date")
        or not (opens or (is_whole and (label.mark or _A_DASH.match(match["text"], len(label.spelled)))))
    ):
        return None
    return label._replace(title=label.title.removesuffix("."))


def _openings(document: Document, group: list[tuple[Label, Span, int]]) -> Iterator[Opening]:
    """An entry ends at the next one, or at a heading that is no deeper than the one above it."""
    source = document.source
    for (label, text, body), following in zip(group, [*group[1:], None], strict=False):
        end = source.line_start(following[1].start) if following else len(source.text)
        above = bisect_right(document.headings, text.start, key=lambda heading: heading.start) - 1
        level = max(2, document.headings[above].level) if above >= 0 else 2
        closing = (one for one in document.headings_in(Span(body, end)) if one.level <= level and not one.quoted)
        end = next((source.line_start(one.start) for one in closing), end)
        heading = Heading(*text, 0, plain(document.prose[slice(*text)]), "", False, above if above >= 0 else None)
        header = min((span_at(document.blocks, text.start) or text).end, end - 1)
        yield Opening(label, "lead-in", heading, Span(source.line_start(text.start), end), body, header)
