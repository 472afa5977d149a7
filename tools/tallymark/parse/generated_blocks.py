"""Find the blocks between `<!--=ID start-->` and `<!--=ID end-->`, and keep their text from being read as a record."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

from tallymark.model.document import Document, GeneratedBlock, Span, find_span_at, find_spans_within
from tallymark.model.ids import IdKey, parse_id
from tallymark.syntax.marker_comments import BLOCK_MARKER
from tallymark.util.regexes import lazy_regex
from tallymark.util.text import blank_out_spans

# Matches the indent or the `> ` before a marker that has a line of its own.
_LINE_PREFIX = lazy_regex(r"[ \t>]*")


def isolate_generated_blocks(document: Document) -> Document:
    """Return the document with its blocks listed. No entry, row, marker or prose is left in them, but links are."""
    blocks = tuple(_find_blocks(document))
    if not blocks:
        return document
    bodies = [block.body for block in blocks]

    def is_generated(offset: int) -> bool:
        return find_span_at(bodies, offset) is not None

    def drop_generated(spans: Sequence[Span]) -> tuple[Span, ...]:
        return tuple(span for span in spans if not is_generated(span.start))

    return replace(
        document,
        generated_blocks=blocks,
        generated_tables=tuple(table for table in document.tables if is_generated(table.span.start)),
        tables=tuple(table for table in document.tables if not is_generated(table.span.start)),
        # A quoted heading keeps its anchor, and opens no entry.
        headings=tuple(
            heading._replace(is_quoted=True) if is_generated(heading.start) else heading
            for heading in document.headings
        ),
        prose=blank_out_spans(document.prose, bodies),
        blocks=drop_generated(document.blocks),
        containers=drop_generated(document.containers),
        code_spans=drop_generated(document.code_spans),
        comments=drop_generated(document.comments),
    )


def has_own_line(document: Document, span: Span) -> bool:
    """Tell whether nothing else is on a comment's line, apart from an indent or the marks of a quote."""
    source = document.source
    is_first = _LINE_PREFIX.fullmatch(source.text, source.find_line_start(span.start), span.start)
    return bool(is_first) and not source.text[span.end : source.find_line_end(span.end)].strip()


def _find_blocks(document: Document) -> Iterator[GeneratedBlock]:
    """Pair each start with the next marker of its id, if that is an end. A marker inside a block is only text."""
    matches = (BLOCK_MARKER.fullmatch(document.source.text, *comment) for comment in document.comments)
    markers = [match for match in matches if match and has_own_line(document, Span(*match.span()))]
    pairs = []
    open_starts: dict[IdKey, re.Match[str]] = {}
    for marker in markers:
        key = parse_id(marker["id"])
        if marker["edge"].lower() == "start":
            open_starts[key] = marker
        elif start := open_starts.pop(key, None):
            pairs.append((start, marker))
    position = 0
    for start, end in sorted(pairs, key=lambda pair: pair[0].start()):
        if start.start() >= position:
            yield _read_block(document, start, end)
            position = end.end()


def _read_block(document: Document, start: re.Match[str], end: re.Match[str]) -> GeneratedBlock:
    source = document.source
    body = Span(source.find_line_end(start.end()) + 1, source.find_line_start(end.start()))
    prefix = source.text[source.find_line_start(start.start()) : start.start()]
    lines = source.text[body.start : body.end].split("\n")
    text = "\n".join("" if line.rstrip() == prefix.rstrip() else line.removeprefix(prefix) for line in lines)
    return GeneratedBlock(
        id=start["id"],
        place=source.to_place(start.start()),
        span=Span(start.start(), end.end()),
        body=body,
        line_prefix=prefix,
        text=text,
        fence_opening=text.strip().partition("\n")[0].rstrip() if _is_one_fence(document, body) else None,
    )


def _is_one_fence(document: Document, body: Span) -> bool:
    fences = find_spans_within(document.fence_spans, body)
    if len(fences) != 1:
        return False
    text = document.source.text
    return not (text[body.start : fences[0].start] + text[fences[0].end : body.end]).strip(" \t\n>")
