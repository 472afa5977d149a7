"""Read the parts of a document that must agree with something else: markers, links and the SECTIONS line."""

import html
import re
from collections.abc import Iterator, Sequence

from tallymark.model.document import Document, Span, find_span_at
from tallymark.model.record import LinkReference, Marker, SectionsLine
from tallymark.parse.hashes import match_commit_url
from tallymark.syntax.marker_comments import BLOCK_MARKER, MARKER, TEMPLATE_MARKER, has_tilde
from tallymark.util.regexes import lazy_regex
from tallymark.util.values import replace_no_break_spaces, strip_emphasis

# `SECTIONS:`, `**SECTIONS:**`
_SECTIONS_LABEL = lazy_regex(r"(?m)^ *+[*_]{0,2}(?P<name>SECTIONS)[*_]{0,2}:[*_]{0,2}")
# The start of a link that is not relative: `https:`, `mailto:`, `//`.
_URL_SCHEME = lazy_regex(r"[A-Za-z][A-Za-z0-9+-]*:|//")
# A path that only looks like one with a scheme: `mdc:src/a.py`, `Makefile:12`, `C:/Users/a` or `file:///home/a`.
_PATH_WITH_COLON = lazy_regex(
    r"mdc:(?!\w+:)|[\w-]++:[0-9]{1,6}(?:[-:][0-9]++)?$|[A-Za-z]:(?:/|%5C)|file:/++(?:Users/|home/|\w:)"
)
# A target with a template, which is text to Markdown if it has spaces: `]({{ site.baseurl }}/a)`, `]: {% link a %}`.
_TEMPLATE_TARGET = lazy_regex(r"\](?:\(|:) *+(?P<target>(?:/?\{[{%][^{}\n]++\}\}?)++[^\s()]*+)")
# The part of a page in which Liquid expands nothing: `{% raw %} ... {% endraw %}`.
_RAW_TEXT = lazy_regex(r"(?s)\{%-? *+raw.*?(?:endraw|\Z)")
# The backslash in `\*`.
_ESCAPING_BACKSLASH = lazy_regex(r"\\(?=[^\w\s]|_)")
# The first space in `Setup , Usage`, which is left where a link's target was blanked out.
_SPACE_BEFORE_PUNCTUATION = lazy_regex(" (?=[.,] |[.,]$)")
_NO_BREAK_SPACE = "\u00a0"
_MAX_VALUE_LENGTH = 300
_MAX_FOLLOWING_LENGTH = 40
_MAX_PATH_LENGTH = 1024


def read_markers(document: Document) -> Iterator[Marker]:
    """Yield each marker that has no template, except `<!--=historic-->`, with the text before it on its line."""
    source = document.source
    for comment in document.comments:
        match = MARKER.fullmatch(source.text, comment.start, comment.end)
        if not match or TEMPLATE_MARKER.fullmatch(match[0]) or BLOCK_MARKER.fullmatch(match[0]):
            continue
        id = match["id"] or match["text"].strip()
        if id.lower() == "historic":
            continue
        text_start = max(source.find_line_start(comment.start), comment.start - _MAX_VALUE_LENGTH)
        if block := find_span_at(document.blocks, comment.start):
            text_start = max(text_start, block.start)
        text_end = comment.start
        if has_tilde(match):
            from tallymark.syntax.figures import find_figure_end

            text_end = find_figure_end(source.text, text_end)
        yield Marker(
            id,
            source.to_place(comment.start),
            text_before=_read_visible_text(document, text_start, text_end),
            is_rounded=has_tilde(match),
            text_after=read_following_text(document, comment.end),
        )


def read_following_text(document: Document, offset: int) -> str:
    """Return the source text after a marker or a marked value, without closing emphasis."""
    return document.source.text[offset : offset + _MAX_FOLLOWING_LENGTH].lstrip("*_`")


def _read_visible_text(document: Document, start: int, end: int) -> str:
    """Return a part of a line as a reader sees it. A no-break space stays where it groups a number's digits."""
    text = document.prose[start:end]
    source_text = document.source.text[start:end]
    if _NO_BREAK_SPACE in source_text:  # The prose has a plain space in its place.
        pairs = zip(source_text, text, strict=True)
        text = "".join(original if original == _NO_BREAK_SPACE else character for original, character in pairs)
    text = html.unescape(_ESCAPING_BACKSLASH.sub("", text))
    text = replace_no_break_spaces(strip_emphasis(text))
    return _collapse_spaces(text).replace("–", "-")


def _collapse_spaces(text: str) -> str:
    """Strip a text, and replace each run of spaces and tabs with one space. Line ends inside it stay."""
    return re.sub("[ \t]+", " ", text).strip()


def read_relative_links(document: Document) -> Iterator[LinkReference]:
    """Yield the links to files and anchors, and those whose target is a template for a site generator."""
    for link in document.links:
        target = link.target[:_MAX_PATH_LENGTH]  # Many links may share one long definition.
        if target and (not _URL_SCHEME.match(target) or _PATH_WITH_COLON.match(target)):
            yield LinkReference(target, document.source.to_place(link.span.start), link.label)
    if "{{" in document.prose or "{%" in document.prose:
        yield from _read_template_links(document)


def _read_template_links(document: Document) -> Iterator[LinkReference]:
    text = document.source.text
    raw_spans = [Span(*match.span()) for match in _RAW_TEXT.finditer(text)]
    for match in _TEMPLATE_TARGET.finditer(text):
        start = match.start()
        is_code = find_span_at(document.code_spans, start) or find_span_at(raw_spans, start)
        if document.prose[start] == "]" and not is_code:
            label_start = text.rfind("[", max(start - _MAX_VALUE_LENGTH, 0), start)
            place = document.source.to_place(label_start if label_start >= 0 else start)
            yield LinkReference(match["target"][:_MAX_PATH_LENGTH], place, label=None)


def read_external_links(
    document: Document, address_spans: Sequence[Span], skip_commit_urls: bool
) -> Iterator[LinkReference]:
    """Yield the links to web pages, except those that other rules check: pins, repositories and cited commits."""
    for link in document.links:
        if not link.target.lower().startswith(("http://", "https://")):
            continue
        if skip_commit_urls and match_commit_url(link.target):
            continue
        start = link.span.start
        if not find_span_at(document.code_spans, start) and not find_span_at(address_spans, start):
            yield LinkReference(link.target, document.source.to_place(start), link.label)


def read_sections_lines(document: Document) -> Iterator[SectionsLine]:
    """Yield each `SECTIONS:` line, with the level-2 headings that it must list."""
    headings = tuple(heading.text for heading in document.headings if heading.level == 2 and not heading.is_quoted)
    for label in _SECTIONS_LABEL.finditer(document.prose):
        start = label.start("name")
        block = find_span_at(document.blocks, start)
        if not block or find_span_at(document.code_spans, start):
            continue
        text = re.sub(r"[*`]", "", document.prose[label.end() : block.end])
        text = _SPACE_BEFORE_PUNCTUATION.sub("", _collapse_spaces(text))
        yield SectionsLine(text, document.source.to_place(start), headings)
