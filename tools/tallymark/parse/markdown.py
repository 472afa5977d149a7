"""Parse the text of one Markdown file into a Document."""

import html
import re
from collections.abc import Iterable
from dataclasses import replace

from tallymark.model.document import Document, Heading, Link, SourceText, Span, find_span_at, is_mdx
from tallymark.parse import inlines
from tallymark.parse.block_state import LeafBlock
from tallymark.parse.blocks import parse_blocks
from tallymark.syntax.marker_comments import BLOCK_MARKER, is_marker
from tallymark.util.regexes import lazy_regex
from tallymark.util.text import blank_out, blank_out_spans, replace_lookalikes

# Matches the `> ` in "first line\n> second line".
_QUOTE_PREFIX = lazy_regex(r"(?<=\n)[ \t>]+")
# Matches `<!-- a comment -->`, a whole element that holds no prose such as `<pre>x</pre>`, or one tag such as `<b>`.
_HTML_MARKUP = lazy_regex(
    r"<!--.*?(?:-->|\Z)|<(pre|code|script|style|textarea)\b.*?(?:</\1\s*>|\Z)|</?[A-Za-z](?:=\"[^\"<]*\"|[^<>])*+>",
    re.DOTALL | re.I,
)
# Matches the start of an HTML block that a blank line does not end: `<pre`, `<?` or `<![CDATA[`.
_VERBATIM_HTML_START = lazy_regex(r"<(pre|script|style|textarea)(?=[\s>]|$)|<\?|<!\[CDATA\[", re.I)
# Matches `<h2 align="center">Title</h2>`.
_HTML_HEADING = lazy_regex(r"<h[1-6]\b[^<>]*>(.{0,1000}?)</h[1-6]>", re.DOTALL | re.I)
# Matches `</b>`.
_HTML_TAG = lazy_regex("<[^<>]*>")
# Matches ` href="a.md"`, ` id='top'` or ` name=top`. Each of the three ways to quote the value has a group.
_LINK_OR_ANCHOR_ATTRIBUTE = lazy_regex(
    r"""\s(href|src|srcset|poster|id|name)\s*=\s*(?:"([^"]*)"|'([^']*)'|([^\s"'>{][^\s"'>]*))""", re.I
)
# Matches each image of `a.png 1x, b.png 2x`. The group is its address, with the comma after it if it has no size.
_SRCSET_IMAGE = lazy_regex(r"[\s,]*+(\S++)(?:(?<!,)[^,]*+)?")
# Matches the name of a component, such as `Snippet`, whose `src` means whatever its code makes of it.
_COMPONENT_NAME = lazy_regex(r"(?!Im(?:g|age)\b)[A-Z][a-z]")
# Matches `{/* a comment in MDX */}`.
_MDX_COMMENT = lazy_regex(r"\{/\*(?:[^*{]|\*(?!/)|\{(?!/\*))*+\*/\}")
# Matches a formula: `$$ a[i](x) $$`, which may have several lines, `$a[i](x)$` or `\(a[i](x)\)`, but not `$5 or $6`.
_MATH = lazy_regex(
    r"(?<![\\$])\$\$(?:[^$\n]|\n(?!\n))++\$\$|^ *+\$\$ *+\n(?:[^$\n]|\n(?!#))++\$\$|"
    r"(?<![\\$\w])\$(?![\s$])[^$\n]++(?<![\s\\])\$(?!\w)|\\\((?:[^\\\n]|\\[^()\n])*+\\\)",
    re.MULTILINE,
)
# Matches `https://example.com/a`, with any punctuation that follows it.
_BARE_URL = lazy_regex(r"https?://[^\s<>`|]+")
# Matches `https://example.com</a>`.
_URL_AS_ELEMENT_TEXT = lazy_regex(r"\s*+https?://[^\s<>]++\s*+</a>", re.I)
_PUNCTUATION_AFTER_URL = "?!.,:;*_~'\"]”’"


def parse_markdown(source: SourceText) -> Document:
    """Parse a text that ends with a line end. Raise CheckError if it is past a size limit."""
    document = _DocumentBuilder(source).build_document()
    if is_mdx(source.path):
        document = _add_mdx_markers(document)
    if document.comments and BLOCK_MARKER.search(source.text):
        from tallymark.parse.generated_blocks import isolate_generated_blocks

        return isolate_generated_blocks(document)
    return document


def _add_mdx_markers(document: Document) -> Document:
    """Return the document with each marker such as `{/*=DRV-01*/}` among its comments, unless it is in code."""
    text = document.source.text
    spans = [Span(*comment.span()) for comment in _MDX_COMMENT.finditer(text) if is_marker(comment[0])]
    spans = [span for span in spans if not document.is_hidden(span.start)]
    spans = [span for span in spans if not find_span_at(document.code_spans, span.start)]
    if not spans:
        return document
    return replace(
        document, comments=tuple(sorted([*document.comments, *spans])), prose=blank_out_spans(document.prose, spans)
    )


def add_yaml_values_to_prose(
    document: Document, value_spans: Iterable[Span], spans_with_links: Iterable[Span]
) -> Document:
    """Return the document with the values of its entries' YAML headers counted as prose.

    Bare URLs are read in all the values, and Markdown links only in `spans_with_links`.
    """
    text = replace_lookalikes(document.source.text)
    parts: list[str] = []
    links = []
    position = 0
    for start, end in sorted(value_spans):
        parts += document.prose[position:start], text[start:end]
        links += _find_bare_urls(text, start, end)
        position = end
    parts.append(document.prose[position:])
    prose = blank_out_spans("".join(parts), (link.span for link in links))
    for start, end in spans_with_links:
        for element in inlines.find_inlines(text[start:end], {}):
            # A target with a scheme has been found as a bare URL.
            if element.token["type"] == "link" and "://" not in element.token["attrs"]["url"]:
                links.append(Link(Span(start + element.start, start + element.end), element.token["attrs"]["url"]))
    return replace(document, prose=prose, links=_sort_links([*document.links, *links]))


def _sort_links(links: Iterable[Link]) -> tuple[Link, ...]:
    return tuple(sorted(links, key=lambda link: link.span))


def _find_bare_urls(prose: str, start: int, end: int) -> list[Link]:
    """Return a link for each URL in a part of the text."""
    links = []
    for match in _BARE_URL.finditer(prose, start, end):
        url = _strip_trailing_punctuation(match[0])
        links.append(Link(Span(match.start(), match.start() + len(url)), url.replace("&amp;", "&")))
    return links


def _strip_trailing_punctuation(url: str) -> str:
    """Remove the punctuation and the unmatched `)` that GitHub leaves out at the end of a URL."""
    end = len(url)
    unmatched_parentheses = url.count(")") - url.count("(")
    while True:
        if url[end - 1] == ")" and unmatched_parentheses > 0:
            unmatched_parentheses -= 1
        elif url[end - 1] not in _PUNCTUATION_AFTER_URL:
            return url[:end]
        end -= 1


def _is_unclosed_comment(markup: str) -> bool:
    """Tell whether a piece of HTML is a comment with no end of its own. It then runs on to the end of the next one."""
    if not markup.startswith("<!--"):
        return False
    _, _, later_lines = markup.partition("\n")
    return not markup.endswith("-->") or "<!--" in later_lines


def _get_closing_markup(opening: re.Match[str]) -> str:
    """Return the text that ends the block which a match of `_VERBATIM_HTML_START` opens."""
    if tag := opening[1]:
        return f"</{tag.lower()}>"
    return "?>" if opening[0] == "<?" else "]]>"


class _DocumentBuilder:
    """Reads the inlines of each block of one file, and collects the parts of its Document."""

    def __init__(self, source: SourceText) -> None:
        self._source = source
        self._blocks = parse_blocks(source)
        self._visible_spans: list[Span] = []  # Leaf blocks and table rows. Nothing outside them is prose.
        self._hidden_spans: list[Span] = []  # Blanked out in the prose, even inside a visible span.
        self._block_spans: list[Span] = []
        self._code_spans: list[Span] = []
        self._comments: list[Span] = []
        self._links: list[Link] = []
        self._link_texts: list[Span] = []  # A URL in one of these is no link of its own.
        self._headings: list[Heading] = []
        self._repeats_by_anchor: dict[str, int] = {}
        self._html_anchors: set[str] = set()
        self._unclosed_html: list[tuple[int, str]] = []  # The offset of each, and the text that would close it.

    def build_document(self) -> Document:
        """Read all the blocks and table cells, and return the Document."""
        for leaf in self._blocks.leaves:
            self._read_leaf(leaf)
        for table in self._blocks.tables:
            for row in (table.head, *table.rows):
                self._visible_spans.append(row.span)
                for cell in row.cells:
                    self._read_inlines(cell.span, cell.raw)
        self._hide_text_between_blocks()
        prose = replace_lookalikes(blank_out_spans(self._source.text, self._hidden_spans))
        bare_urls = _find_bare_urls(prose, 0, len(prose))
        link_texts = sorted(self._link_texts)
        links = [*self._links, *(url for url in bare_urls if not find_span_at(link_texts, url.span.start))]
        math_spans = self._find_math_spans()
        return Document(
            self._source,
            prose=blank_out_spans(prose, (url.span for url in bare_urls)),
            blocks=tuple(sorted(self._block_spans)),
            headings=tuple(self._headings),
            tables=tuple(self._blocks.tables),
            fences=tuple(self._blocks.fences),
            containers=tuple(sorted(self._blocks.containers)),
            code_spans=tuple(sorted(self._code_spans)),
            comments=tuple(sorted(self._comments)),
            links=_sort_links(link for link in links if not find_span_at(math_spans, link.span.start)),
            anchors=frozenset(self._repeats_by_anchor.keys() | self._html_anchors),
            html_anchors=frozenset(self._html_anchors),
            unclosed_html=tuple(self._unclosed_html),
            too_deep_offset=self._blocks.too_deep_offset,
            math_spans=math_spans,
            front_matter=self._blocks.front_matter,
        )

    def _find_math_spans(self) -> tuple[Span, ...]:
        """Return the formulas that have a bracket. A sign in code or in a comment opens none."""
        text = self._source.text
        if "[" not in text or ("$" not in text and "\\(" not in text):
            return ()
        fences = (fence.span for fence in self._blocks.fences)
        text = blank_out_spans(text, [*fences, *self._code_spans, *self._comments])
        return tuple(Span(*match.span()) for match in _MATH.finditer(text) if "[" in match[0])

    def _hide_text_between_blocks(self) -> None:
        text = self._source.text
        end_of_file = Span(len(text), len(text))
        position = 0
        for start, end in [*sorted(self._visible_spans), end_of_file]:
            if text[position:start].strip("\n"):
                self._hidden_spans.append(Span(position, start))
            position = end

    def _read_leaf(self, leaf: LeafBlock) -> None:
        span = Span(leaf.start, leaf.end)
        text = self._source.text[leaf.start : leaf.end]
        if leaf.heading_marker_start is None:
            self._visible_spans.append(span)
        else:
            self._visible_spans.append(Span(leaf.heading_marker_start, leaf.end))
        if leaf.is_quoted:
            for prefix in _QUOTE_PREFIX.finditer(text):
                self._hidden_spans.append(Span(leaf.start + prefix.start(), leaf.start + prefix.end()))
            text = _QUOTE_PREFIX.sub(lambda match: blank_out(match[0]), text)
        if self._blocks.is_mdx:
            comments = [Span(*comment.span()) for comment in _MDX_COMMENT.finditer(text)]
            self._hidden_spans += (Span(leaf.start + start, leaf.start + end) for start, end in comments)
            text = blank_out_spans(text, comments)
        if leaf.kind == "html":
            self._read_html_block(span, text)
        else:
            self._read_inlines(span, text)
        if leaf.heading_level:
            self._add_heading(leaf, inlines.render_text(text.strip(" \t"), self._blocks.env))

    def _read_html_block(self, span: Span, text: str) -> None:
        self._block_spans.append(span)
        for markup in _HTML_MARKUP.finditer(text):
            start = span.start + markup.start()
            is_quoted = text.endswith("`", 0, markup.start()) and text.startswith("`", markup.end())
            if is_quoted and not markup[0].startswith("<!--"):  # Its author meant it as code.
                self._hidden_spans.append(Span(start, start + len(markup[0])))
                continue
            self._read_html_markup(start, markup[0])
            if _is_unclosed_comment(markup[0]):
                self._unclosed_html.append((start, "-->"))
        if opening := _VERBATIM_HTML_START.match(text):
            closing = _get_closing_markup(opening)
            if closing not in text.lower():
                self._unclosed_html.append((span.start, closing))
        for heading in _HTML_HEADING.finditer(text):
            self._html_anchors.add(self._add_anchor(html.unescape(_HTML_TAG.sub("", heading[1]))))

    def _add_heading(self, leaf: LeafBlock, rendered_text: str) -> None:
        parent_index = len(self._headings) - 1 if self._headings else None
        while parent_index is not None and self._headings[parent_index].level >= leaf.heading_level:
            parent_index = self._headings[parent_index].parent_index
        heading = Heading(
            start=leaf.start,
            end=leaf.end,
            level=leaf.heading_level,
            text=" ".join(replace_lookalikes(rendered_text).split()),
            anchor=self._add_anchor(rendered_text),
            is_quoted=leaf.is_quoted,
            parent_index=parent_index,
        )
        self._headings.append(heading)

    def _add_anchor(self, heading_text: str) -> str:
        """Record and return a heading's anchor. As on GitHub, a repeated one gets `-1`, `-2` and so on."""
        slug = inlines.slugify_heading(heading_text)
        anchor = slug
        while anchor in self._repeats_by_anchor:
            self._repeats_by_anchor[slug] += 1
            anchor = f"{slug}-{self._repeats_by_anchor[slug]}"
        self._repeats_by_anchor[anchor] = 0
        return anchor

    def _read_inlines(self, span: Span, text: str) -> None:
        """Record a paragraph, heading or cell, with its code spans, HTML and links."""
        self._block_spans.append(span)
        offset = span.start
        if (code_spans := inlines.find_simple_code_spans(text)) is not None:
            self._code_spans += [Span(offset + start, offset + end) for start, end in code_spans]
            return
        code_tag_start = None  # Set while the last piece of HTML is `<code>`.
        for element in inlines.find_inlines(text, self._blocks.env):
            token = element.token
            start = offset + element.start
            end = offset + element.end
            if token["type"] == "codespan":
                self._code_spans.append(Span(start, end))
            elif token["type"] == "inline_html":
                self._read_html_markup(start, token["raw"])
                if token["raw"] == "</code>" and code_tag_start is not None:
                    self._code_spans.append(Span(code_tag_start, end))
                code_tag_start = start if token["raw"] == "<code>" else None
            else:
                self._links.append(Link(Span(start, end), token["attrs"]["url"], token.get("label")))
                self._link_texts.append(Span(start, offset + element.link_text_end))
                # Only the text between the brackets is prose.
                opening = "![" if token["type"] == "image" else "["
                self._hidden_spans.append(Span(start, start + len(opening)))
                self._hidden_spans.append(Span(offset + element.link_text_end, end))

    def _read_html_markup(self, start: int, markup: str) -> None:
        """Hide a comment, tag or verbatim element, and record the links and anchors in its first tag."""
        span = Span(start, start + len(markup))
        self._hidden_spans.append(span)
        if markup.startswith("<!--"):
            self._comments.append(span)
            return
        first_tag = markup.split("<", 2)[1]
        for attribute in _LINK_OR_ANCHOR_ATTRIBUTE.finditer(first_tag):
            name, double_quoted, single_quoted, unquoted = attribute.groups()
            value = html.unescape(double_quoted or single_quoted or unquoted or "")
            if name.lower() in ("id", "name"):
                self._html_anchors.add(value.removeprefix("user-content-"))
            elif name.lower() == "srcset":
                addresses = [value] if "{" in value else _SRCSET_IMAGE.findall(value)
                self._links += (Link(span, address.rstrip(",")) for address in addresses)
            elif name.lower() == "href" or not _COMPONENT_NAME.match(first_tag):
                self._links.append(Link(span, value.strip()))
            if name.lower() == "href" and (url := _URL_AS_ELEMENT_TEXT.match(self._source.text, span.end)):
                self._link_texts.append(Span(*url.span()))
