"""A parsed Markdown file. Offsets count characters in its text, which has no BOM and only LF line ends."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from tallymark.model.findings import Place


def is_markdown(path: str) -> bool:
    """Tell whether a path has a Markdown file's extension."""
    return path.lower().endswith((".md", ".markdown", ".mdx", ".mdc"))


def is_mdx(path: str) -> bool:
    """Tell whether a path is that of an MDX file, which is Markdown with JSX and imports."""
    return path.lower().endswith(".mdx")


def is_notebook(path: str) -> bool:
    """Tell whether a path is that of a Quarto or R Markdown file, of which only the markers are read."""
    return path.lower().endswith((".qmd", ".rmd"))


class SourceText:
    """A file's path and text, with conversions between an offset and a line and column."""

    def __init__(self, path: str, text: str) -> None:
        self.path = path
        self.text = text

    @cached_property
    def line_starts(self) -> list[int]:
        """The offset at which each line starts."""
        return [0, *map(re.Match.end, re.finditer("\n", self.text))]

    def to_place(self, offset: int) -> Place:
        """Return the line and column of an offset."""
        line = bisect_right(self.line_starts, offset)
        return Place(self.path, line, offset - self.line_starts[line - 1] + 1)

    def to_offset(self, place: Place) -> int:
        """Return the offset of a place. A missing line or column counts as the first."""
        return self.line_starts[(place.line or 1) - 1] + (place.column or 1) - 1

    def find_line_end(self, offset: int) -> int:
        """Return the offset of the newline that ends this offset's line. There must be one."""
        return self.text.index("\n", offset)

    def find_line_start(self, offset: int) -> int:
        """Return the offset at which this offset's line starts."""
        return self.line_starts[bisect_right(self.line_starts, offset) - 1]

    @cached_property
    def lines(self) -> list[str]:
        """The lines, without their newlines."""
        return self.text.split("\n")


class Span(NamedTuple):
    """A range of offsets in a text, which includes `start` and excludes `end`."""

    start: int
    end: int


def find_span_at(spans: Sequence[Span], offset: int) -> Span | None:
    """Return the span that contains an offset, or None. The spans must be sorted and must not overlap."""
    index = bisect_right(spans, (offset + 1, -1)) - 1
    return spans[index] if index >= 0 and offset < spans[index].end else None


def find_spans_within(spans: Sequence[Span], outer: Span) -> Sequence[Span]:
    """Return the spans that start inside `outer`. The spans must be sorted."""
    first = bisect_right(spans, (outer.start, -1))
    last = bisect_right(spans, (outer.end, -1))
    return spans[first:last]


def find_sentence_around(prose: str, inner: Span, limits: Span, stop: re.Pattern[str]) -> Span:
    """Return the span between the matches of `stop` that are nearest to `inner` on each side, within the limits."""
    earlier_stops = stop.finditer(prose, limits.start, inner.start)
    start = max((match.end() for match in earlier_stops), default=limits.start)
    next_stop = stop.search(prose, inner.end, limits.end)
    return Span(start, next_stop.start() if next_stop else limits.end)


class Heading(NamedTuple):
    """A heading. `start` and `end` enclose its text, without the `#` marks."""

    start: int
    end: int
    level: int  # From 1 to 6, or 0 for what opens an entry that has no real heading.
    text: str  # As it is rendered, on one line.
    anchor: str  # The fragment by which a link reaches it, without the `#`.
    is_quoted: bool  # Whether it is inside a block quote, an admonition or a footnote.
    parent_index: int | None  # The index in `Document.headings` of the heading that it is under.


class Cell(NamedTuple):
    """A cell of a table."""

    start: int  # The offset of `raw`.
    raw: str  # Its Markdown source, without the padding.

    @property
    def span(self) -> Span:
        return Span(self.start, self.start + len(self.raw))


class TableRow(NamedTuple):
    """One line of a table."""

    span: Span
    cells: tuple[Cell, ...]


class Table(NamedTuple):
    """A Markdown table."""

    span: Span
    head: TableRow
    rows: tuple[TableRow, ...]  # As they are written, so a ragged row has more or fewer cells than `head`.


class CodeFence(NamedTuple):
    """A fenced code block."""

    span: Span  # With its fence lines.
    body: Span  # Without them.
    marker: str  # The backticks or tildes that open it.
    info: str  # The text after the marker, such as `yaml`.
    is_closed: bool  # False if it has no closing line.


class Link(NamedTuple):
    """A link, an image or a bare URL."""

    span: Span
    target: str  # The URL or path.
    label: str | None = None  # The name of the definition that a reference-style link uses.


class GeneratedBlock(NamedTuple):
    """The text between `<!--=ID start-->` and `<!--=ID end-->`, which must be the output of that row's command."""

    id: str
    place: Place  # That of its first marker.
    span: Span  # With both markers.
    body: Span  # The whole lines between them.
    line_prefix: str  # The indent or the `> ` of a block in a list or a quote.
    text: str  # The body without that prefix.
    fence_opening: str | None  # If the body is one code fence, the line that opens it.


@dataclass(frozen=True, eq=False, repr=False)
class Document:
    """A Markdown file, with the position of each part of it. Each tuple is in order of position.

    `prose` is as long as the source text, but has spaces in place of all that a reader does not see as words: code
    blocks, comments, tags, link targets, URLs and the prefixes of lists and quotes. So a search of `prose` finds words
    at their true offsets.
    """

    source: SourceText
    prose: str = ""
    blocks: tuple[Span, ...] = ()  # The paragraphs, headings and table cells.
    headings: tuple[Heading, ...] = ()
    tables: tuple[Table, ...] = ()
    fences: tuple[CodeFence, ...] = ()
    containers: tuple[Span, ...] = ()  # The whole lines of each list, quote and admonition. They may be nested.
    code_spans: tuple[Span, ...] = ()  # Inline code.
    comments: tuple[Span, ...] = ()  # HTML comments.
    links: tuple[Link, ...] = ()
    anchors: frozenset[str] = frozenset()  # The fragments that a link can reach: those of headings and HTML ids.
    html_anchors: frozenset[str] = frozenset()  # Those of them that no Markdown heading gives.
    unclosed_html: tuple[tuple[int, str], ...] = ()  # The offset of each unclosed HTML block, and what would close it.
    # Where lists and quotes first pass the nesting limit. Whatever is deeper is read as plain text.
    too_deep_offset: int | None = None
    math_spans: tuple[Span, ...] = ()  # The formulas that have a bracket, which may look like a link.
    front_matter: Span | None = None  # The YAML between the two `---` lines that open the file.
    generated_blocks: tuple[GeneratedBlock, ...] = ()
    generated_tables: tuple[Table, ...] = ()  # The tables in those, which `tables` leaves out.

    @property
    def path(self) -> str:
        return self.source.path

    def find_heading_before(self, offset: int) -> Heading | None:
        """Return the last heading that starts at or before an offset, or None."""
        index = bisect_right(self.headings, offset, key=lambda heading: heading.start)
        return self.headings[index - 1] if index else None

    def find_headings_in(self, span: Span) -> Sequence[Heading]:
        """Return the headings that start inside a span."""
        first = bisect_left(self.headings, (span.start,))
        last = bisect_left(self.headings, (span.end,))
        return self.headings[first:last]

    def find_links_in(self, span: Span) -> Iterator[Link]:
        """Iterate over the links that start inside a span."""
        first = bisect_left(self.link_spans, (span.start, -1))
        last = bisect_left(self.link_spans, (span.end, -1))
        return iter(self.links[first:last])

    def find_tables_in(self, span: Span) -> Sequence[Table]:
        """Return the tables that start inside a span."""
        first = bisect_left(self.tables, span.start, key=lambda table: table.span.start)
        last = bisect_left(self.tables, span.end, key=lambda table: table.span.start)
        return self.tables[first:last]

    @cached_property
    def fence_spans(self) -> list[Span]:
        return [fence.span for fence in self.fences]

    @cached_property
    def link_spans(self) -> list[Span]:
        return [link.span for link in self.links]

    @cached_property
    def generated_spans(self) -> list[Span]:
        """The body of each generated block."""
        return [block.body for block in self.generated_blocks]

    def is_hidden(self, offset: int) -> bool:
        """Tell whether an offset is in a code fence or a comment."""
        return bool(find_span_at(self.fence_spans, offset) or find_span_at(self.comments, offset))

    def is_prose(self, span: Span) -> bool:
        """Tell whether a reader sees any of a span as words."""
        return bool(self.prose[span.start : span.end].strip())

    def is_in_front_matter(self, offset: int) -> bool:
        """Tell whether an offset is in the front matter, or in the `---` line before it."""
        return self.front_matter is not None and offset < self.front_matter.end
