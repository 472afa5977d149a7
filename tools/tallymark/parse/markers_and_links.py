"""Prose that is bound to something else: markers, links, and the SECTIONS line."""

import html
import re
from collections.abc import Iterator, Sequence
from urllib.parse import unquote

from tallymark.model.document import Document, Span, span_at
from tallymark.model.ids import ID
from tallymark.model.record import Marker, Reference, Sections
from tallymark.parse.hashes import commit_url
from tallymark.util.regexes import regex
from tallymark.util.values import replace_no_break_spaces, without_emphasis

# `<!--=ANYTHING-->` is a marker, and so is a slip of the fingers around an id. `<!--=====-->` is decoration.
_MARKER = regex(rf"<!--(?:[-\s]*+=[=\s`]*+({ID})[\s`-]*?|=(?!=)([^=>]{{0,200}}))-->")
_SECTIONS = regex(r"(?m)^ *+[*_]{0,2}(SECTIONS)[*_]{0,2}:[*_]{0,2}")
_SCHEME = regex(r"[A-Za-z][A-Za-z0-9+-]*:|//")
_LONGEST_VALUE = 300
_LONGEST_PATH = 1024


def markers(document: Document) -> Iterator[Marker]:
    source = document.source
    for start, end in document.comments:
        marker = _MARKER.fullmatch(source.text, start, end)
        if marker and (id := marker[1] or marker[2].strip()).lower() != "historic":
            block = span_at(document.blocks, start)
            first = max(source.line_start(start), block.start if block else 0, start - _LONGEST_VALUE)
            yield Marker(id, source.place(start), _read_shown_text(document, first, start))


def _read_shown_text(document: Document, start: int, end: int) -> str:
    """Return a part of a line as a reader sees it. A no-break space stays where it groups a number's digits."""
    prose, typed = document.prose[start:end], document.source.text[start:end]
    if "\u00a0" in typed:  # The prose has a plain space for it.
        prose = "".join(was if was == "\u00a0" else now for was, now in zip(typed, prose, strict=True))
    text = without_emphasis(html.unescape(re.sub(r"\\(?=[^\w\s]|_)", "", prose)))
    return re.sub("[ \t]+", " ", replace_no_break_spaces(text)).replace("–", "-").strip()


def relative_links(document: Document) -> Iterator[Reference]:
    for span, whole, label in document.links:
        target = whole[:_LONGEST_PATH]  # Many links may share one long definition.
        if target and not _SCHEME.match(target) and "{{" not in unquote(target):  # A site generator fills those in.
            yield Reference(target, document.source.place(span.start), label)


def external_links(document: Document, addresses: Sequence[Span], cites: bool) -> Iterator[Reference]:
    """Links to web pages, without those that another rule answers for: pins, repositories and cited commits."""
    for span, target, label in document.links:
        if not target.lower().startswith(("http://", "https://")) or (cites and commit_url(target)):
            continue
        if not span_at(document.code, span.start) and not span_at(addresses, span.start):
            yield Reference(target, document.source.place(span.start), label)


def sections(document: Document) -> Iterator[Sections]:
    headings = tuple(heading.text for heading in document.headings if heading.level == 2 and not heading.quoted)
    for match in _SECTIONS.finditer(document.prose):
        if (block := span_at(document.blocks, match.start(1))) and not span_at(document.code, match.start(1)):
            text = re.sub(r"[*`]", "", document.prose[match.end() : block.end])
            yield Sections(
                re.sub(" (?=[.,] |[.,]$)", "", re.sub("[ \t]+", " ", text).strip()),
                document.source.place(match.start(1)),
                headings,
            )
