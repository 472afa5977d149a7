"""One Markdown file, parsed. Offsets count characters in its text, which has no BOM and only LF line ends."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from tallymark.model.findings import Place


def is_markdown(path: str) -> bool:
    return path.lower().endswith((".md", ".markdown"))


class SourceText:
    """A file's text, and the way from an offset to a line and a column."""

    def __init__(self, path: str, text: str) -> None:
        self.path, self.text = path, text

    @cached_property
    def line_starts(self) -> list[int]:
        return [0, *map(re.Match.end, re.finditer("\n", self.text))]

    def to_place(self, offset: int) -> Place:
        line = bisect_right(self.line_starts, offset)
        return Place(self.path, line, offset - self.line_starts[line - 1] + 1)

    def to_offset(self, place: Place) -> int:
        return self.line_starts[(place.line or 1) - 1] + (place.column or 1) - 1

    def find_line_end(self, offset: int) -> int:
        return self.text.index("\n", offset)

    def find_line_start(self, offset: int) -> int:
        return self.line_starts[bisect_right(self.line_starts, offset) - 1]

    @cached_property
    def lines(self) -> list[str]:
        return self.text.split("\n")


class Span(NamedTuple):
    start: int
    end: int


def find_span_at(spans: Sequence[Span], offset: int) -> Span | None:
    """The span that holds `offset`, among sorted spans that do not overlap."""
    index = bisect_right(spans, (offset + 1, -1)) - 1
    return spans[index] if index >= 0 and offset < spans[index].end else None


def find_spans_within(spans: Sequence[Span], outer: Span) -> Sequence[Span]:
    """Those of the sorted spans that start in `outer`."""
    return spans[bisect_right(spans, (outer.start, -1)) : bisect_right(spans, (outer.end, -1))]


def find_sentence_around(prose: str, inner: Span, limits: Span, stop: re.Pattern[str]) -> Span:
    """From the last `stop` before the inner span to the first after it, as far as the limits."""
    start = max([limits.start, *(match.end() for match in stop.finditer(prose, limits.start, inner.start))])
    return Span(start, match.start() if (match := stop.search(prose, inner.end, limits.end)) else limits.end)


class Heading(NamedTuple):
    """`start` and `end` enclose its text, and `parent` is the index of the heading that it stands under."""

    start: int
    end: int
    level: int
    text: str
    anchor: str
    is_quoted: bool
    parent_index: int | None


class Cell(NamedTuple):
    start: int
    raw: str

    @property
    def span(self) -> Span:
        return Span(self.start, self.start + len(self.raw))


class TableRow(NamedTuple):
    span: Span
    cells: tuple[Cell, ...]


class Table(NamedTuple):
    """Rows are kept as written, so a ragged one has more or fewer cells than `head`."""

    span: Span
    head: TableRow
    rows: tuple[TableRow, ...]


class CodeFence(NamedTuple):
    span: Span
    body: Span
    marker: str
    info: str
    is_closed: bool


class Link(NamedTuple):
    """A link, an image or a bare URL. `label` names the definition that a reference-style link uses."""

    span: Span
    target: str
    label: str | None = None


@dataclass(frozen=True, eq=False, repr=False)
class Document:
    """`prose` is as long as the text, with spaces in place of all that a reader does not see as words.

    That is code blocks, comments, tags, link targets, URLs and the prefixes of lists and quotes. So one search
    of `prose` finds words at their true offsets. `blocks` are its paragraphs, headings and cells.
    `open_html` has the offset of each HTML block that is never closed, and what would close it.
    `too_deep` is where lists and quotes pass the limit of nesting, below which all is taken for text.
    `front_matter` is the YAML between the two lines of `---` that open a file.
    """

    source: SourceText
    prose: str = ""
    blocks: tuple[Span, ...] = ()
    headings: tuple[Heading, ...] = ()
    tables: tuple[Table, ...] = ()
    fences: tuple[CodeFence, ...] = ()
    code_spans: tuple[Span, ...] = ()
    comments: tuple[Span, ...] = ()
    links: tuple[Link, ...] = ()
    anchors: frozenset[str] = frozenset()
    unclosed_html: tuple[tuple[int, str], ...] = ()
    too_deep_offset: int | None = None
    front_matter: Span | None = None

    @property
    def path(self) -> str:
        return self.source.path

    def find_heading_before(self, offset: int) -> Heading | None:
        index = bisect_right(self.headings, offset, key=lambda heading: heading.start)
        return self.headings[index - 1] if index else None

    def find_headings_in(self, span: Span) -> Sequence[Heading]:
        return self.headings[bisect_left(self.headings, (span.start,)) : bisect_left(self.headings, (span.end,))]

    def find_links_in(self, span: Span) -> Iterator[Link]:
        first, last = (bisect_left(self.link_spans, (at, -1)) for at in span)
        return iter(self.links[first:last])

    def find_tables_in(self, span: Span) -> Sequence[Table]:
        first, last = (bisect_left(self.tables, at, key=lambda table: table.span.start) for at in span)
        return self.tables[first:last]

    @cached_property
    def fence_spans(self) -> list[Span]:
        return [fence.span for fence in self.fences]

    @cached_property
    def link_spans(self) -> list[Span]:
        return [link.span for link in self.links]

    def is_hidden(self, offset: int) -> bool:
        """Whether the offset is in a code fence or a comment."""
        return bool(find_span_at(self.fence_spans, offset) or find_span_at(self.comments, offset))

    def is_in_front_matter(self, offset: int) -> bool:
        return self.front_matter is not None and offset < self.front_matter.end
