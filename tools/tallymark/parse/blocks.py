"""Mistune's block pass, made to say where each leaf block is, and to read tables as GitHub does.

Mistune parses the inside of a list item or a quote as a text of its own. That text has the container's lines
in order, and only their beginnings are changed. So a position in it is carried back to the file by its line
and its distance from that line's end.
"""

import re
from dataclasses import dataclass
from typing import Any, Literal

from mistune import BlockParser, BlockState

from tallymark.model import limits
from tallymark.model.document import Cell, CodeFence, SourceText, Span, Table, TableRow
from tallymark.model.errors import CheckError
from tallymark.model.findings import Place
from tallymark.util.regexes import lazy_regex

_DELIMITER_ROW = r" {0,3}(?=[^\n]*[|:])\|?[ \t]*:?-+:?[ \t]*(?:\|[ \t]*:?-+:?[ \t]*)*(?:\|[ \t]*)?$"
_TABLE = rf"^ {{0,3}}[^ \t\n][^\n]*+\n{_DELIMITER_ROW}"
# A line, and the lines after it that can neither open another block nor be a table's head.
_TEXT = r"^[^\n]++\n(?:(?=[^\W\d_]|\*\*[^\s*])[^\n]++\n(?! {0,3}[-:|]))*"
_NO_PARAGRAPH = ["blank_line", "fenced_code", "atx_heading"]
_ENDS_A_PARAGRAPH = [*_NO_PARAGRAPH, "thematic_break", "block_quote", "list", "block_html"]
# Each can cost an object of its own.
_SIGNS = "`[]<|\\"
_QUOTE = lazy_regex(r" {0,3}>[ \t]?")
_MARKERS_WITHOUT_END = lazy_regex(rf"(?:(?:[-*+]|[0-9]{{1,9}}[.)]) ++|> *+){{{limits.MAX_MARKDOWN_DEPTH},}}+(?![-*\n])")
UNESCAPED_PIPE = lazy_regex(r"(?<!\\)\|")
_INDENT = lazy_regex(r"[ \t]*")
_FRONT_MATTER = lazy_regex(
    r"---[ \t]*\n((?:#(?!#).*\n|[ \t]*\n)*+[\"']?[\w -]+[\"']?:.*\n(?:(?!##).*\n)*?)(?:---|\.\.\.)[ \t]*\n"
)


@dataclass(slots=True, eq=False, repr=False)
class LeafBlock:
    """A block with text of its own. A heading has a `level`, and `opening` is where its `#` signs start."""

    kind: Literal["text", "html"]
    start: int
    end: int
    is_quoted: bool
    heading_level: int = 0
    heading_marker_start: int | None = None


class MarkdownBlocks:
    """The leaves, tables and fences of one file, and mistune's link definitions in `env`."""

    def __init__(self, source: SourceText) -> None:
        self.source, self._lines = source, 0
        if (
            len(source.text) > limits.MAX_MARKUP_CHARACTERS
            and sum(map(source.text.count, _SIGNS)) > limits.MAX_MARKUP_CHARACTERS
        ):
            raise _too_much(source, f"{limits.MAX_MARKUP_CHARACTERS:,} of the signs {' '.join(_SIGNS)}")
        self.add_to_line_count(source.text)
        self.leaves: list[LeafBlock] = []
        self.too_deep_offset: int | None = None
        self.tables: list[Table] = []
        self.fences: list[CodeFence] = []
        state = _State()
        state.blocks = self
        state.process(source.text)
        self.front_matter: Span | None = None
        if front_matter := _FRONT_MATTER.match(source.text):
            self.front_matter = Span(*front_matter.span(1))
            state.cursor = front_matter.end()
        _PARSER.parse(state)
        self.env = state.env
        # A container is parsed after the block that ends it.
        self.leaves.sort(key=lambda leaf: leaf.start)
        self.tables.sort()
        self.fences.sort()

    def add_to_line_count(self, text: str) -> None:
        """Mistune reads a line again for each list or quote that it stands in."""
        self._lines += text.count("\n")
        if self._lines > limits.MAX_MARKDOWN_LINES:
            raise _too_much(
                self.source, f"{limits.MAX_MARKDOWN_LINES:,} lines, counting again those in a list or a quote"
            )


def _too_much(source: SourceText, what: str) -> CheckError:
    return CheckError(f"{source.path} is past the limit of {what}", "split it into smaller files", Place(source.path))


class _Container:
    def __init__(self, next_child: int, is_list: bool) -> None:
        self.next_child_start, self.is_list = next_child, is_list


class _State(BlockState):
    blocks: MarkdownBlocks

    def __init__(self, parent: "_State | None" = None) -> None:
        super().__init__(parent)
        self.containers: list[_Container] = []
        self.is_quoted = False
        self._position = self._line = 0

    def _line_at(self, position: int) -> int:
        low, high = sorted((position, self._position))
        lines = self.src.count("\n", low, high)
        self._line += lines if position > self._position else -lines
        self._position = position
        return self._line

    def to_file_offset(self, position: int) -> int:
        """Where a character of this state's text is in the file."""
        if self.parent is None:
            return position
        starts, line = self.blocks.source.line_starts, self._line_at(position)
        return max(starts[line], starts[line + 1] - (self.find_line_end_at(position) - position))

    def skip_indent(self, position: int) -> int:
        return _INDENT.match(self.src, position).end()  # type: ignore[union-attr]

    def child_state(self, src: str, lazy_line_starts: set[int] | None = None) -> BlockState:
        if markers := _MARKERS_WITHOUT_END.match(src):  # Mistune would read the line once for each level.
            src = "x" * markers.end() + src[markers.end() :]
        child = super().child_state(src, lazy_line_starts)
        assert isinstance(child, _State)
        container = self.containers[-1]
        self.blocks.add_to_line_count(src)
        if (markers or child.depth() > limits.MAX_MARKDOWN_DEPTH) and self.blocks.too_deep_offset is None:
            self.blocks.too_deep_offset = self.to_file_offset(container.next_child_start)
        child.blocks, child.is_quoted = self.blocks, self.is_quoted or not container.is_list
        child._line = self._line_at(container.next_child_start)
        if container.is_list:
            if len(self.get_line(container.next_child_start).split(None, 1)) == 1:
                child._line += 1  # Mistune leaves out a line that has only the item's marker.
            # By now it has read the next item's first line, if there is one.
            container.next_child_start = self.src.rfind("\n", 0, self.cursor - 1) + 1
        return child

    def add_leaf(self, kind: Literal["text", "html"], start: int, end: int) -> LeafBlock:
        leaf = LeafBlock(
            kind, self.to_file_offset(self.skip_indent(start)), self.to_file_offset(end - 1), self.is_quoted
        )
        self.blocks.leaves.append(leaf)
        return leaf

    def get_open_paragraph(self) -> dict[str, Any] | None:
        last = self.tokens[-1] if self.tokens else None
        return last if last and last["type"] == "paragraph" and last["stop"] == self.cursor else None

    def add_paragraph(self, text: str) -> None:
        stop = self.cursor + len(text)
        if paragraph := self.get_open_paragraph():
            paragraph["stop"], paragraph["leaf"].end = stop, self.to_file_offset(stop - 1)
        else:
            self.tokens.append({"type": "paragraph", "stop": stop, "leaf": self.add_leaf("text", self.cursor, stop)})

    def append_paragraph(self) -> int | None:
        end = self.find_line_end()
        if self.skip_indent(self.cursor) == end - 1:  # Mistune takes a blank line of five spaces for an indented one.
            self.append_token({"type": "blank_line"})
        elif self.get_open_paragraph():
            self.add_paragraph(self.get_text(end))
        else:
            return None
        return end


def _row(state: _State, position: int) -> tuple[TableRow, int]:
    """The row on the line at `position`. GitHub splits at each `|` with no backslash before it, also in code."""
    position, end = state.skip_indent(position), state.find_line_end_at(position)
    line, start = state.src[position:end].rstrip(" \t\n"), state.to_file_offset(position)
    cells, at = [], start
    for text in UNESCAPED_PIPE.split(line):
        cells.append(Cell(at + len(text) - len(text.lstrip()), text.strip()))
        at += len(text) + 1
    if len(cells) > 1 and not cells[-1].raw:
        cells.pop()
    return TableRow(Span(start, start + len(line)), tuple(cells[line.startswith("|") :])), end


class _Parser(BlockParser):
    """Mistune types each rule's state as its base class; here it is always a `_State`."""

    def __init__(self) -> None:
        super().__init__(max_nested_level=limits.MAX_MARKDOWN_DEPTH + 2)  # One level more tells that there is more.
        # `[^1]: word` is a footnote, not a link to `word`.
        # And mistune lets a label run on over blank lines and headings, which hides all between `[` and `]:`.
        in_one_paragraph = r"(?!(?:[^\\\[\]]|\\.){0,999}?\n[ \t]*(?:\n|#{1,6} |```))"
        self.specification["ref_link"] = self.specification["ref_link"].replace(
            r"\[", rf"\[(?!\^){in_one_paragraph}", 1
        )
        for name, pattern, rule in (("table", _TABLE, _Parser._table), ("text", _TEXT, _Parser._text)):
            self.register(name, pattern, rule)
            self.list_rules.append(name)
            self.block_quote_rules.append(name)

    def _parse_indent_code_fast(self, state: BlockState) -> int | None:
        """Mistune asks this before each block, and copies the line to answer."""
        return super()._parse_indent_code_fast(state) if state.src[state.cursor] in " \t" else None

    def _text(self, m: re.Match[str], state: Any) -> int:
        start, end = m.span()
        if state.parent is not None or not state.src.startswith("\n", end):
            state.add_paragraph(m[0])
            return end
        # Most of a file is whole paragraphs in no list or quote, each with the blank line after it.
        if state.get_open_paragraph() or state.src[start] in " \t":
            state.add_paragraph(m[0])
        else:
            state.blocks.leaves.append(LeafBlock("text", start, end - 1, False))
        state.tokens.append({"type": "blank_line"})
        return end + 1

    def _table(self, m: re.Match[str], state: Any) -> int | None:
        head, position = _row(state, m.start())
        last, position = _row(state, position)
        if len(head.cells) != len(last.cells):
            return None
        rows, other_block = [], self.compile_sc([*_ENDS_A_PARAGRAPH, "indent_code"])
        while position < state.cursor_max and not other_block.match(state.src, position):
            last, position = _row(state, position)
            rows.append(last)
        state.blocks.tables.append(Table(Span(head.span.start, last.span.end), head, tuple(rows)))
        state.append_token({"type": "table"})
        return position

    def parse_atx_heading(self, m: re.Match[str], state: Any) -> int:
        text = m["atx_2"].strip(" \t")
        unclosed = text.rstrip("#")  # Mistune's own trimming of closing signs is quadratic.
        text = unclosed.rstrip(" \t") if unclosed[-1:] in ("", " ", "\t") else text
        start, opening = state.to_file_offset(state.skip_indent(m.end("atx_1"))), state.to_file_offset(m.start("atx_1"))
        state.blocks.leaves.append(
            LeafBlock("text", start, start + len(text), state.is_quoted, len(m["atx_1"]), opening)
        )
        state.append_token({"type": "heading"})
        return m.end() + 1

    def parse_setex_heading(self, m: re.Match[str], state: Any) -> int | None:
        paragraph = state.get_open_paragraph()
        end = super().parse_setex_heading(m, state)
        if paragraph and paragraph["type"] == "heading":
            paragraph["leaf"].heading_level = paragraph["attrs"]["level"]
        return end

    def parse_fenced_code(self, m: re.Match[str], state: Any) -> int | None:
        end = super().parse_fenced_code(m, state)
        if end:
            marker, last_line = m["fenced_2"], state.src.rfind("\n", 0, end - 1) + 1
            closing = rf" {{0,3}}{marker}{marker[0]}*[ \t]*\n"
            closed = last_line > m.end() and re.fullmatch(closing, state.src[last_line:end]) is not None
            span = Span(state.to_file_offset(m.start("fenced_2")), state.to_file_offset(end - 1))
            first = state.to_file_offset(m.end()) + 1
            body = Span(first, max(first, state.blocks.source.find_line_start(span.end) if closed else span.end))
            state.blocks.fences.append(CodeFence(span, body, marker, m["fenced_3"].strip(), closed))
        return end

    def parse_raw_html(self, m: re.Match[str], state: Any) -> int | None:
        count = len(state.tokens)
        end = super().parse_raw_html(m, state)
        if end and len(state.tokens) > count:
            state.add_leaf("html", m.start(), end)
        return end

    def parse_list(self, m: re.Match[str], state: Any) -> int:
        state.containers.append(_Container(m.start(), is_list=True))
        end = super().parse_list(m, state)
        state.containers.pop()
        return end

    def extract_block_quote(self, m: re.Match[str], state: Any) -> tuple[str, None, set[int]]:
        """Mistune's own takes a heading into the quote above it, and recurses into each list that ends a quote."""
        other_block, not_text = self.compile_sc(_ENDS_A_PARAGRAPH), self.compile_sc(_NO_PARAGRAPH)
        lines, lazy_starts, size = list[str](), set(), 0
        while state.cursor < state.cursor_max:
            line = state.get_line(state.cursor)
            if prefix := _QUOTE.match(line):
                lines.append(line[prefix.end() :])
            elif other_block.match(state.src, state.cursor) or not_text.match(lines[-1]):
                break
            else:
                lazy_starts.add(size)
                lines.append(line)
            size += len(lines[-1])
            state.cursor += len(line)
        return "".join(lines), None, lazy_starts

    def parse_block_quote(self, m: re.Match[str], state: Any) -> int:
        state.containers.append(_Container(m.start(), is_list=False))
        end = super().parse_block_quote(m, state)
        state.containers.pop()
        return end


_PARSER = _Parser()
