"""Prose that is bound to something else: markers, links, and the SECTIONS line."""

import html
import re
from collections.abc import Iterator, Sequence
from urllib.parse import unquote

from tallymark.model.document import Document, Span, find_span_at
from tallymark.model.ids import ID_PATTERN
from tallymark.model.record import LinkReference, Marker, SectionsLine
from tallymark.parse.hashes import match_commit_url
from tallymark.util.regexes import lazy_regex
from tallymark.util.values import replace_no_break_spaces, strip_emphasis

# `<!--=ANYTHING-->` is a marker, and so is a slip of the fingers around an id. `<!--=====-->` is decoration.
_MARKER = lazy_regex(rf"<!--(?:[-\s]*+=[=\s`]*+({ID_PATTERN})[\s`-]*?|=(?!=)([^=>]{{0,200}}))-->")
_SECTIONS = lazy_regex(r"(?m)^ *+[*_]{0,2}(SECTIONS)[*_]{0,2}:[*_]{0,2}")
_SCHEME = lazy_regex(r"[A-Za-z][A-Za-z0-9+-]*:|//")
_LONGEST_VALUE = 300
_LONGEST_PATH = 1024


def read_markers(document: Document) -> Iterator[Marker]:
    source = document.source
    for start, end in document.comments:
        marker = _MARKER.fullmatch(source.text, start, end)
        if marker and (id := marker[1] or marker[2].strip()).lower() != "historic":
            block = find_span_at(document.blocks, start)
            first = max(source.find_line_start(start), block.start if block else 0, start - _LONGEST_VALUE)
            yield Marker(id, source.to_place(start), _read_shown_text(document, first, start))


def _read_shown_text(document: Document, start: int, end: int) -> str:
    """Return a part of a line as a reader sees it. A no-break space stays where it groups a number's digits."""
    prose, typed = document.prose[start:end], document.source.text[start:end]
    if "\u00a0" in typed:  # The prose has a plain space for it.
        prose = "".join(was if was == "\u00a0" else now for was, now in zip(typed, prose, strict=True))
    text = strip_emphasis(html.unescape(re.sub(r"\\(?=[^\w\s]|_)", "", prose)))
    return re.sub("[ \t]+", " ", replace_no_break_spaces(text)).replace("–", "-").strip()


def read_relative_links(document: Document) -> Iterator[LinkReference]:
    for span, whole, label in document.links:
        target = whole[:_LONGEST_PATH]  # Many links may share one long definition.
        if target and not _SCHEME.match(target) and "{{" not in unquote(target):  # A site generator fills those in.
            yield LinkReference(target, document.source.to_place(span.start), label)


def read_external_links(
    document: Document, addresses: Sequence[Span], skip_commit_urls: bool
) -> Iterator[LinkReference]:
    """Links to web pages, without those that another rule answers for: pins, repositories and cited commits."""
    for span, target, label in document.links:
        if not target.lower().startswith(("http://", "https://")) or (skip_commit_urls and match_commit_url(target)):
            continue
        if not find_span_at(document.code_spans, span.start) and not find_span_at(addresses, span.start):
            yield LinkReference(target, document.source.to_place(span.start), label)


def read_sections_lines(document: Document) -> Iterator[SectionsLine]:
    headings = tuple(heading.text for heading in document.headings if heading.level == 2 and not heading.is_quoted)
    for match in _SECTIONS.finditer(document.prose):
        if (block := find_span_at(document.blocks, match.start(1))) and not find_span_at(
            document.code_spans, match.start(1)
        ):
            text = re.sub(r"[*`]", "", document.prose[match.end() : block.end])
            yield SectionsLine(
                re.sub(" (?=[.,] |[.,]$)", "", re.sub("[ \t]+", " ", text).strip()),
                document.source.to_place(match.start(1)),
                headings,
            )
