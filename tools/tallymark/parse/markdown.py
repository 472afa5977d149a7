"""One Markdown file to a Document."""

import html
import re
from collections.abc import Iterable
from dataclasses import replace

from tallymark.model.document import Document, Heading, Link, SourceText, Span
from tallymark.parse import inlines
from tallymark.parse.blocks import LeafBlock, MarkdownBlocks
from tallymark.util.regexes import lazy_regex
from tallymark.util.text import replace_lookalikes

_QUOTE_PREFIX = lazy_regex(r"(?<=\n)[ \t>]+")
_HTML = lazy_regex(
    r"<!--.*?(?:-->|\Z)|<(pre|code|script|style|textarea)\b.*?(?:</\1\s*>|\Z)|</?[A-Za-z](?:=\"[^\"<]*\"|[^<>])*+>",
    re.DOTALL | re.I,
)
_VERBATIM_HTML = lazy_regex(r"<(pre|script|style|textarea)(?=[\s>]|$)|<\?|<!\[CDATA\[", re.I)
_HTML_HEADING = lazy_regex(r"<h[1-6]\b[^<>]*>(.{0,1000}?)</h[1-6]>", re.DOTALL | re.I)
_ATTRIBUTE = lazy_regex(r"""\s(href|src|id|name)\s*=\s*(?:"([^"]*)"|'([^']*)'|([^\s"'>]+))""", re.I)
_URL = lazy_regex(r"https?://[^\s<>`|]+")


def _blank(text: str) -> str:
    return "\n".join(" " * len(line) for line in text.split("\n")) if "\n" in text else " " * len(text)


def _blanked(text: str, spans: Iterable[Span]) -> str:
    parts: list[str] = []
    at = 0
    for start, end in sorted(spans):
        if end > at:
            start = max(start, at)
            parts += text[at:start], _blank(text[start:end])
            at = end
    return "".join([*parts, text[at:]])


def _bare_urls(prose: str, start: int, end: int) -> list[Link]:
    """URLs that stand in the text, without the punctuation that GitHub leaves out of them."""
    links = []
    for match in _URL.finditer(prose, start, end):
        url = match[0]
        stop, unopened = len(url), url.count(")") - url.count("(")
        while url[stop - 1] in "?!.,:;*_~'\"]”’" or (url[stop - 1] == ")" and unopened > 0):
            stop -= 1
            unopened -= url[stop] == ")"
        links.append(Link(Span(match.start(), match.start() + stop), url[:stop].replace("&amp;", "&")))
    return links


def parse_markdown(source: SourceText) -> Document:
    return _Builder(source).build_document()


def add_yaml_values_to_prose(document: Document, spans: Iterable[Span], linking: Iterable[Span]) -> Document:
    """The document with more of its text counted as prose: the values in its entries' YAML headers.

    Those that are `linking` may have Markdown's links.
    """
    text, prose = replace_lookalikes(document.source.text), document.prose
    parts: list[str] = []
    urls, at = [], 0
    for start, end in sorted(spans):
        parts += prose[at:start], text[start:end]
        urls += _bare_urls(text, start, end)
        at = end
    prose = _blanked("".join([*parts, prose[at:]]), (url.span for url in urls))
    for base, end in linking:
        found = (one for one in inlines.find_inlines(text[base:end], {}) if one.token["type"] == "link")
        links = (Link(Span(base + one.start, base + one.end), one.token["attrs"]["url"]) for one in found)
        urls += (link for link in links if "://" not in link.target)
    return replace(document, prose=prose, links=tuple(sorted([*document.links, *urls], key=lambda link: link.span)))


class _Builder:
    def __init__(self, source: SourceText) -> None:
        self._source, self._blocks = source, MarkdownBlocks(source)
        self._shown: list[Span] = []
        self._hidden: list[Span] = []
        self._spans: list[Span] = []
        self._code: list[Span] = []
        self._comments: list[Span] = []
        self._links: list[Link] = []
        self._headings: list[Heading] = []
        self._repeats: dict[str, int] = {}
        self._html_anchors: set[str] = set()
        self._open_html: list[tuple[int, str]] = []

    def build_document(self) -> Document:
        for leaf in self._blocks.leaves:
            self._read_leaf(leaf)
        for table in self._blocks.tables:
            for row in (table.head, *table.rows):
                self._shown.append(row.span)
                for cell in row.cells:
                    self._read_text(cell.span, cell.raw)
        text, at = self._source.text, 0
        for start, end in [*sorted(self._shown), Span(len(text), len(text))]:
            if text[at:start].strip("\n"):
                self._hidden.append(Span(at, start))
            at = end
        prose = replace_lookalikes(_blanked(text, self._hidden))
        urls = _bare_urls(prose, 0, len(prose))
        return Document(
            self._source,
            prose=_blanked(prose, (url.span for url in urls)),
            blocks=tuple(sorted(self._spans)),
            headings=tuple(self._headings),
            tables=tuple(self._blocks.tables),
            fences=tuple(self._blocks.fences),
            code_spans=tuple(sorted(self._code)),
            comments=tuple(sorted(self._comments)),
            links=tuple(sorted([*self._links, *urls], key=lambda link: link.span)),
            anchors=frozenset(self._repeats.keys() | self._html_anchors),
            unclosed_html=tuple(self._open_html),
            too_deep_offset=self._blocks.too_deep_offset,
            front_matter=self._blocks.front_matter,
        )

    def _read_leaf(self, leaf: LeafBlock) -> None:
        span, text = Span(leaf.start, leaf.end), self._source.text[leaf.start : leaf.end]
        self._shown.append(span if leaf.heading_marker_start is None else Span(leaf.heading_marker_start, leaf.end))
        if leaf.is_quoted:
            self._hidden += (Span(leaf.start + m.start(), leaf.start + m.end()) for m in _QUOTE_PREFIX.finditer(text))
            text = _QUOTE_PREFIX.sub(lambda match: _blank(match[0]), text)
        if leaf.kind == "html":
            self._read_html_block(span, text)
        else:
            self._read_text(span, text)
        if leaf.heading_level:
            self._read_heading(leaf, inlines.render_text(text.strip(" \t"), self._blocks.env))

    def _read_html_block(self, span: Span, text: str) -> None:
        self._spans.append(span)
        for match in _HTML.finditer(text):
            self._read_html(span.start + match.start(), match[0])
            # A comment that was never closed runs on to the end of the next one.
            if match[0].startswith("<!--") and (not match[0].endswith("-->") or "<!--" in match[0].partition("\n")[2]):
                self._open_html.append((span.start + match.start(), "-->"))
        if verbatim := _VERBATIM_HTML.match(text):
            closing = f"</{verbatim[1].lower()}>" if verbatim[1] else "?>" if verbatim[0] == "<?" else "]]>"
            if closing not in text.lower():
                self._open_html.append((span.start, closing))
        for heading in _HTML_HEADING.finditer(text):
            self._anchor(html.unescape(re.sub("<[^<>]*>", "", heading[1])))

    def _read_heading(self, leaf: LeafBlock, shown: str) -> None:
        parent = len(self._headings) - 1 if self._headings else None
        while parent is not None and self._headings[parent].level >= leaf.heading_level:
            parent = self._headings[parent].parent_index
        words, anchor = " ".join(replace_lookalikes(shown).split()), self._anchor(shown)
        self._headings.append(Heading(leaf.start, leaf.end, leaf.heading_level, words, anchor, leaf.is_quoted, parent))

    def _anchor(self, heading: str) -> str:
        anchor = base = inlines.slugify_heading(heading)
        while anchor in self._repeats:
            self._repeats[base] += 1
            anchor = f"{base}-{self._repeats[base]}"
        self._repeats[anchor] = 0
        return anchor

    def _read_text(self, span: Span, text: str) -> None:
        self._spans.append(span)
        base, code_tag = span.start, None
        if (code := inlines.find_simple_code_spans(text)) is not None:
            self._code += [Span(base + start, base + end) for start, end in code]
            return
        for token, start, end, close in inlines.find_inlines(text, self._blocks.env):
            if token["type"] == "codespan":
                self._code.append(Span(base + start, base + end))
            elif token["type"] == "inline_html":
                self._read_html(base + start, token["raw"])
                if token["raw"] == "</code>" and code_tag is not None:
                    self._code.append(Span(base + code_tag, base + end))
                code_tag = start if token["raw"] == "<code>" else None
            else:
                self._links.append(Link(Span(base + start, base + end), token["attrs"]["url"], token.get("label")))
                opening = 2 if token["type"] == "image" else 1
                self._hidden += Span(base + start, base + start + opening), Span(base + close, base + end)

    def _read_html(self, start: int, text: str) -> None:
        span = Span(start, start + len(text))
        self._hidden.append(span)
        if text.startswith("<!--"):
            self._comments.append(span)
            return
        for match in _ATTRIBUTE.finditer(text.split("<", 2)[1]):
            value = html.unescape(match[2] or match[3] or match[4] or "")
            if match[1].lower() in ("id", "name"):
                self._html_anchors.add(value.removeprefix("user-content-"))
            else:
                self._links.append(Link(span, value.strip()))
