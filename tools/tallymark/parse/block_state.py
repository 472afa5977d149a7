"""The state of mistune's block pass, extended to record where each block is in the file.

Mistune parses the inside of a list item or a quote as a separate text. That text has the container's lines in
order, and only their beginnings are changed. So a position in it is mapped back to the file by its line number
and its distance from the end of that line.
"""

from collections.abc import MutableMapping
from dataclasses import dataclass
from typing import Any, Literal

from mistune import BlockState

from tallymark.model import limits
from tallymark.model.document import CodeFence, SourceText, Span, Table, is_mdx
from tallymark.model.errors import CheckError
from tallymark.model.findings import Place
from tallymark.util.regexes import lazy_regex

# Each of these can cost an object while parsing, so their number is limited.
_MARKUP_CHARACTERS = "`[]<|\\"
# Matches `> - 1. > - 1. ` before some text, if it has at least MAX_MARKDOWN_DEPTH list or quote markers.
_TOO_MANY_MARKERS = lazy_regex(rf"(?:(?:[-*+]|[0-9]{{1,9}}[.)]) ++|> *+){{{limits.MAX_MARKDOWN_DEPTH},}}+(?![-*\n])")
_INDENT = lazy_regex(r"[ \t]*")
_LINE_INDENT = lazy_regex(r"(?m)^[ \t]+")


@dataclass(slots=True, eq=False, repr=False)
class LeafBlock:
    """A paragraph, a heading or an HTML block, with its offsets in the file."""

    kind: Literal["text", "html"]
    start: int
    end: int
    is_quoted: bool
    heading_level: int = 0  # 0 if it is not a heading.
    heading_marker_start: int | None = None  # Where the `#` signs start, if it has any.


class MarkdownBlocks:
    """The leaf blocks, tables and code fences of one file, which the block pass fills in.

    Raises CheckError if the file is past a size limit.
    """

    def __init__(self, source: SourceText) -> None:
        self.source = source
        self.is_mdx = is_mdx(source.path)
        self.leaves: list[LeafBlock] = []
        self.tables: list[Table] = []
        self.fences: list[CodeFence] = []
        self.containers: list[Span] = []
        self.front_matter: Span | None = None
        self.too_deep_offset: int | None = None  # Where lists and quotes first pass the limit of nesting.
        self.env: MutableMapping[str, Any] = {}  # Mistune's environment, which holds the link definitions.
        self._line_count = 0
        self._check_markup_limit()
        self.add_to_line_count(source.text)

    def add_to_line_count(self, text: str) -> None:
        """Count the lines of a text that mistune will read, and raise CheckError if the total is past the limit.

        Mistune reads a line again for each list or quote that contains it.
        """
        self._line_count += text.count("\n")
        if self._line_count > limits.MAX_MARKDOWN_LINES:
            limit = f"{limits.MAX_MARKDOWN_LINES:,} lines, counting again those in a list or a quote"
            raise self._make_limit_error(limit)

    def _check_markup_limit(self) -> None:
        text = self.source.text
        maximum = limits.MAX_MARKUP_CHARACTERS
        if len(text) > maximum and sum(map(text.count, _MARKUP_CHARACTERS)) > maximum:
            raise self._make_limit_error(f"{maximum:,} of the signs {' '.join(_MARKUP_CHARACTERS)}")

    def _make_limit_error(self, limit: str) -> CheckError:
        path = self.source.path
        return CheckError(f"{path} is past the limit of {limit}", "split it into smaller files", Place(path))


class ContainerBlock:
    """A list or a quote that is being parsed. The body of an admonition or a footnote counts as a quote."""

    def __init__(self, start: int, is_list: bool) -> None:
        self.next_child_start = start  # Where the next item, or the quote, starts in the text that contains it.
        self.is_list = is_list
        # Its first and last lines in the file so far, counted from 0.
        self.first_line: int | None = None
        self.last_line = 0


class LocatingBlockState(BlockState):
    """Mistune's state for the file, a list item or a quote, which can map its positions to offsets in the file."""

    blocks: MarkdownBlocks

    def __init__(self, parent: "LocatingBlockState | None" = None) -> None:
        super().__init__(parent)
        self.containers: list[ContainerBlock] = []
        self.is_quoted = False
        # The position that was last looked up, and its line in the file. Counting from there keeps the time linear.
        self._last_position = 0
        self._last_line = 0

    def _find_file_line(self, position: int) -> int:
        """Return the line of the file, counted from 0, that holds a position in this state's text."""
        if position > self._last_position:
            self._last_line += self.src.count("\n", self._last_position, position)
        else:
            self._last_line -= self.src.count("\n", position, self._last_position)
        self._last_position = position
        return self._last_line

    def to_file_offset(self, position: int) -> int:
        """Convert a position in this state's text to an offset in the file."""
        if self.parent is None:
            return position
        line_starts = self.blocks.source.line_starts
        line = self._find_file_line(position)
        distance_to_line_end = self.find_line_end_at(position) - position
        return max(line_starts[line], line_starts[line + 1] - distance_to_line_end)

    def skip_indent(self, position: int) -> int:
        """Return the first position from this one on that is not a space or a tab."""
        return _INDENT.match(self.src, position).end()  # type: ignore[union-attr]

    def child_state(self, src: str, lazy_line_starts: set[int] | None = None) -> BlockState:
        """Create the state for the text inside a list item or a quote."""
        if excess_markers := _TOO_MANY_MARKERS.match(src):
            # Turn the markers into plain text, or mistune would read the line once for each level.
            src = "x" * excess_markers.end() + src[excess_markers.end() :]
        child = super().child_state(src, lazy_line_starts)
        assert isinstance(child, LocatingBlockState)
        container = self.containers[-1]
        self.blocks.add_to_line_count(src)
        is_too_deep = excess_markers is not None or child.depth() > limits.MAX_MARKDOWN_DEPTH
        if is_too_deep and self.blocks.too_deep_offset is None:
            self.blocks.too_deep_offset = self.to_file_offset(container.next_child_start)
        child.blocks = self.blocks
        child.is_quoted = self.is_quoted or not container.is_list
        child._last_line = self._find_file_line(container.next_child_start)
        if container.first_line is None:
            container.first_line = container.last_line = child._last_line
        if container.is_list:
            if len(self.get_line(container.next_child_start).split(None, 1)) == 1:
                child._last_line += 1  # Mistune leaves out a line that has only the item's marker.
            # Mistune has already read the next item's first line, if there is one.
            container.next_child_start = self.src.rfind("\n", 0, self.cursor - 1) + 1
        if text := src.rstrip():
            container.last_line = child._last_line + text.count("\n")
        return child

    def strip_indents(self) -> "LocatingBlockState":
        """Return a state for the rest of the text, with no line indented."""
        child = LocatingBlockState(self)
        child.process(_LINE_INDENT.sub("", self.src[self.cursor :]))
        child.blocks = self.blocks
        child._last_line = self._find_file_line(self.cursor)
        return child

    def close_container(self) -> None:
        """Record the lines of the list or quote that has just been parsed."""
        container = self.containers.pop()
        if container.first_line is not None:
            line_starts = self.blocks.source.line_starts
            end = line_starts[min(container.last_line + 1, len(line_starts) - 1)]
            self.blocks.containers.append(Span(line_starts[container.first_line], end))

    def add_leaf(self, kind: Literal["text", "html"], start: int, end: int) -> LeafBlock:
        """Record the lines between two positions as a leaf block, without the indent and the last line end."""
        file_start = self.to_file_offset(self.skip_indent(start))
        file_end = self.to_file_offset(end - 1)
        leaf = LeafBlock(kind, file_start, file_end, self.is_quoted)
        self.blocks.leaves.append(leaf)
        return leaf

    def get_open_paragraph(self) -> dict[str, Any] | None:
        """Return the token of the paragraph that ends at the cursor, if there is one."""
        token = self.tokens[-1] if self.tokens else None
        if token and token["type"] == "paragraph" and token["stop"] == self.cursor:
            return token
        return None

    def add_paragraph(self, text: str) -> None:
        """Add the text at the cursor to the open paragraph, or start a paragraph with it."""
        stop = self.cursor + len(text)
        if paragraph := self.get_open_paragraph():
            paragraph["stop"] = stop
            paragraph["leaf"].end = self.to_file_offset(stop - 1)
        else:
            leaf = self.add_leaf("text", self.cursor, stop)
            self.tokens.append({"type": "paragraph", "stop": stop, "leaf": leaf})

    def append_paragraph(self) -> int | None:
        """Continue the open paragraph with the line at the cursor. Return the line's end, or None if none is open."""
        end = self.find_line_end()
        if self.skip_indent(self.cursor) == end - 1:  # Mistune takes a blank line of five spaces for an indented one.
            self.append_token({"type": "blank_line"})
        elif self.get_open_paragraph():
            self.add_paragraph(self.get_text(end))
        else:
            return None
        return end
