"""Mistune's block pass, extended to locate each leaf block and to read tables as GitHub does."""

import re

from mistune import BlockParser, BlockState

from tallymark.model import limits
from tallymark.model.document import Cell, CodeFence, SourceText, Span, Table, TableRow
from tallymark.parse.block_state import ContainerBlock, LeafBlock, LocatingBlockState, MarkdownBlocks
from tallymark.syntax.table_cells import UNESCAPED_PIPE
from tallymark.util.regexes import lazy_regex

# Matches `| --- | :-: |`.
_DELIMITER_ROW_PATTERN = r" {0,3}(?=[^\n]*[|:])\|?[ \t]*:?-+:?[ \t]*(?:\|[ \t]*:?-+:?[ \t]*)*(?:\|[ \t]*)?$"
# Matches "| ID | VALUE |\n| --- | --- |".
_TABLE_HEAD_PATTERN = rf"^ {{0,3}}[^ \t\n][^\n]*+\n{_DELIMITER_ROW_PATTERN}"
# Matches "One line\nand another\n": a line, and those after it that can neither open a block nor be a table's head.
_TEXT_LINES_PATTERN = r"^[^\n]++\n(?:(?=[^\W\d_]|\*\*[^\s*])[^\n]++\n(?! {0,3}[-:|]))*"
# Matches before `label]:`, but not before "label\n\nmore]:", where a blank line, heading or fence is in the label.
_LABEL_IN_ONE_PARAGRAPH_PATTERN = r"(?!(?:[^\\\[\]]|\\.){0,999}?\n[ \t]*(?:\n|#{1,6} |```))"
# Matches the first line of an admonition, a tab or a footnote: `!!! note "Title"`, `???+ tip`, `=== "C"` or `[^1]: A`.
_INDENTED_BODY_HEAD_PATTERN = r"""^ {0,3}(?:(?:!!!|\?\?\?\+?) ?[\w"]|===[!+]{0,2} +["']|\[\^[^\s\]]++\]:)[^\n]*+\n"""
# Matches "\n    Text\n\n    More\n": indented lines, and the blank lines before each.
_INDENTED_BODY = lazy_regex(r"(?:(?:[ \t]*+\n)*+(?: {4}| {0,3}\t)[^\n]*+\n)++")
# Matches one level of indent at the start of a line.
_ONE_INDENT = lazy_regex(r"(?m)^(?: {4}| {0,3}\t)")
# Matches the first line of a statement or a long comment in MDX: `import A from "./a"`, `export const a = 1` or `{/*`.
_MDX_CODE_START_PATTERN = r"^(?:(?:import|export) |\{/\*(?![^\n]*\*/))"
# Matches such a statement up to a blank line, or such a comment.
_MDX_CODE = lazy_regex(r"(?s)\{/\*.*?(?:\*/[^\n]*+\n|\Z)|(?:[^\n]++\n)++")
# Matches the start of the HTML that has no Markdown in it even in MDX: `<!--` or `<style`.
_VERBATIM_IN_MDX = lazy_regex(r"<(?:!--|(?:pre|script|style)\b)")
# Matches `> `.
_QUOTE_MARKER = lazy_regex(r" {0,3}>[ \t]?")
# Matches "---\nstatus: accepted\n---\n". Group 1 is the YAML, which must start with a key.
_FRONT_MATTER = lazy_regex(
    r"---[ \t]*\n((?:#(?!#).*\n|[ \t]*\n)*+[\"']?[\w -]+[\"']?:.*\n(?:(?!##).*\n)*?)(?:---|\.\.\.)[ \t]*\n"
)

# Names of mistune's rules: those for lines that leave no paragraph open, and all those that end a paragraph.
_NON_PARAGRAPH_RULES = ["blank_line", "fenced_code", "atx_heading"]
_PARAGRAPH_ENDING_RULES = [*_NON_PARAGRAPH_RULES, "thematic_break", "block_quote", "list", "block_html"]


def parse_blocks(source: SourceText) -> MarkdownBlocks:
    """Find the leaf blocks, tables and code fences of a file, each in the order of the text."""
    blocks = MarkdownBlocks(source)
    state = LocatingBlockState()
    state.blocks = blocks
    state.process(source.text)
    if front_matter := _FRONT_MATTER.match(source.text):
        blocks.front_matter = Span(*front_matter.span(1))
        state.cursor = front_matter.end()
    if blocks.is_mdx:
        # MDX has no indented code, and the Markdown inside its tags is often indented.
        _PARSER.parse(state.strip_indents(), ["mdx_code", *_PARSER.rules])
    else:
        _PARSER.parse(state)
    blocks.env = state.env
    # Mistune parses a container after the block that ends it, so they are found out of order.
    blocks.leaves.sort(key=lambda leaf: leaf.start)
    blocks.tables.sort()
    blocks.fences.sort()
    return blocks


def _read_table_row(state: LocatingBlockState, position: int) -> tuple[TableRow, int]:
    """Return the row on the line at `position`, and the position of the next line.

    GitHub splits a row at each `|` that has no backslash before it, even inside code.
    """
    line_end = state.find_line_end_at(position)
    text_start = state.skip_indent(position)
    line = state.src[text_start:line_end].rstrip(" \t\n")
    row_start = state.to_file_offset(text_start)
    cells = []
    offset = row_start
    for text in UNESCAPED_PIPE.split(line):
        padding = len(text) - len(text.lstrip())
        cells.append(Cell(offset + padding, text.strip()))
        offset += len(text) + 1
    if len(cells) > 1 and not cells[-1].raw:
        cells.pop()
    if line.startswith("|"):
        del cells[0]
    return TableRow(Span(row_start, row_start + len(line)), tuple(cells)), line_end


def _strip_closing_hashes(heading: str) -> str:
    """Turn `Title ##` into `Title`, but keep `C#`. Mistune's own way to do this takes quadratic time."""
    stripped = heading.rstrip("#")
    if not stripped or stripped.endswith((" ", "\t")):
        return stripped.rstrip(" \t")
    return heading


class _LocatingBlockParser(BlockParser):
    """A block parser that records what it finds in `state.blocks`.

    Each `parse_` method returns the position after its block, or None if the match is not such a block.
    Mistune types the state as `BlockState`. Here it is always a `LocatingBlockState`, hence the ignored type errors.
    """

    def __init__(self) -> None:
        # Mistune must parse one level past the limit, so that passing the limit is noticed.
        super().__init__(max_nested_level=limits.MAX_MARKDOWN_DEPTH + 2)
        # `[^1]: word` is a footnote, not a link to `word`. And mistune lets a label run on over blank lines and
        # headings, which would hide everything between `[` and `]:`.
        label_start = rf"\[(?!\^){_LABEL_IN_ONE_PARAGRAPH_PATTERN}"
        self.specification["ref_link"] = self.specification["ref_link"].replace(r"\[", label_start, 1)
        self.specification["mdx_code"] = _MDX_CODE_START_PATTERN
        self._methods["mdx_code"] = self._parse_mdx_code  # type: ignore[assignment]
        added_rules = (
            ("indented_body", _INDENTED_BODY_HEAD_PATTERN, _LocatingBlockParser._parse_indented_body),
            ("table", _TABLE_HEAD_PATTERN, _LocatingBlockParser._parse_table),
            ("text", _TEXT_LINES_PATTERN, _LocatingBlockParser._parse_text_lines),
        )
        for name, pattern, method in added_rules:
            self.register(name, pattern, method)  # type: ignore[arg-type]
            self.list_rules.append(name)
            self.block_quote_rules.append(name)

    def _parse_indent_code_fast(self, state: BlockState) -> int | None:
        """Skip mistune's test unless the line is indented. It runs before each block, and copies the line."""
        if state.src[state.cursor] not in " \t":
            return None
        return super()._parse_indent_code_fast(state)

    def _parse_text_lines(self, m: re.Match[str], state: LocatingBlockState) -> int:
        """Add several lines of plain text to a paragraph in one step."""
        start, end = m.span()
        if state.parent is not None or not state.src.startswith("\n", end):
            state.add_paragraph(m[0])
            return end
        # Most of a file is whole paragraphs outside lists and quotes, so take the blank line after each one too.
        if state.get_open_paragraph() or state.src[start] in " \t":
            state.add_paragraph(m[0])
        else:
            state.blocks.leaves.append(LeafBlock("text", start, end - 1, is_quoted=False))
        state.tokens.append({"type": "blank_line"})
        return end + 1

    def _parse_mdx_code(self, m: re.Match[str], state: LocatingBlockState) -> int | None:
        """Skip an import, an export or a comment of MDX. A statement cannot interrupt a paragraph."""
        code = _MDX_CODE.match(state.src, m.start())
        if not code or (state.get_open_paragraph() and not m[0].startswith("{")):
            return None
        state.append_token({"type": "block_code"})
        return code.end()

    def _parse_indented_body(self, m: re.Match[str], state: LocatingBlockState) -> int | None:
        """Parse the indented lines under an admonition, a tab or a footnote as Markdown, and not as code."""
        body = _INDENTED_BODY.match(state.src, m.end())
        if not body or state.depth() >= limits.MAX_MARKDOWN_DEPTH:
            return None
        state.add_paragraph(m[0])
        state.cursor = m.end()
        end = body.end()
        is_footnote = m[0].lstrip().startswith("[")
        while is_footnote and state.cursor < end and not (line := state.get_line(state.cursor)).isspace():
            state.add_paragraph(line)  # Its first paragraph goes on.
            state.cursor += len(line)
        state.containers.append(ContainerBlock(state.cursor, is_list=False))
        self.parse(state.child_state(_ONE_INDENT.sub("", state.get_text(end))), self.block_quote_rules)
        state.close_container()
        state.append_token({"type": "block_quote"})
        return end

    def _parse_table(self, m: re.Match[str], state: LocatingBlockState) -> int | None:
        head, position = _read_table_row(state, m.start())
        delimiter_row, position = _read_table_row(state, position)
        if len(head.cells) != len(delimiter_row.cells):
            return None
        other_block = self.compile_sc([*_PARAGRAPH_ENDING_RULES, "indent_code"])
        rows = []
        while position < state.cursor_max and not other_block.match(state.src, position):
            row, position = _read_table_row(state, position)
            rows.append(row)
        last_row = rows[-1] if rows else delimiter_row
        state.blocks.tables.append(Table(Span(head.span.start, last_row.span.end), head, tuple(rows)))
        state.append_token({"type": "table"})
        return position

    def parse_atx_heading(self, m: re.Match[str], state: LocatingBlockState) -> int:  # type: ignore[override]
        """Record a heading that starts with `#` signs."""
        text = _strip_closing_hashes(m["atx_2"].strip(" \t"))
        start = state.to_file_offset(state.skip_indent(m.end("atx_1")))
        leaf = LeafBlock(
            "text",
            start,
            start + len(text),
            state.is_quoted,
            heading_level=len(m["atx_1"]),
            heading_marker_start=state.to_file_offset(m.start("atx_1")),
        )
        state.blocks.leaves.append(leaf)
        state.append_token({"type": "heading"})
        return m.end() + 1

    def parse_setex_heading(self, m: re.Match[str], state: LocatingBlockState) -> int | None:  # type: ignore[override]
        """Mark the open paragraph as a heading if this line underlines it."""
        paragraph = state.get_open_paragraph()
        end = super().parse_setex_heading(m, state)
        if paragraph and paragraph["type"] == "heading":
            paragraph["leaf"].heading_level = paragraph["attrs"]["level"]
        return end

    def parse_fenced_code(self, m: re.Match[str], state: LocatingBlockState) -> int | None:  # type: ignore[override]
        """Record a code fence, and whether it has a closing line."""
        end = super().parse_fenced_code(m, state)
        if not end:
            return end
        marker = m["fenced_2"]
        last_line_start = state.src.rfind("\n", 0, end - 1) + 1
        # Matches a line with the opening marker, or a longer one: "~~~~\n" closes `~~~`.
        closing_pattern = rf" {{0,3}}{marker}{marker[0]}*[ \t]*\n"
        is_closed = last_line_start > m.end() and bool(re.fullmatch(closing_pattern, state.src[last_line_start:end]))
        span = Span(state.to_file_offset(m.start("fenced_2")), state.to_file_offset(end - 1))
        body_start = state.to_file_offset(m.end()) + 1
        body_end = state.blocks.source.find_line_start(span.end) if is_closed else span.end
        body = Span(body_start, max(body_start, body_end))
        state.blocks.fences.append(CodeFence(span, body, marker, info=m["fenced_3"].strip(), is_closed=is_closed))
        return end

    def parse_raw_html(self, m: re.Match[str], state: LocatingBlockState) -> int | None:  # type: ignore[override]
        """Record an HTML block, unless mistune takes the line for part of a paragraph."""
        if state.blocks.is_mdx and not _VERBATIM_IN_MDX.match(m[0].lstrip()):
            return None
        token_count = len(state.tokens)
        end = super().parse_raw_html(m, state)
        if end and len(state.tokens) > token_count:
            state.add_leaf("html", m.start(), end)
        return end

    def parse_list(self, m: re.Match[str], state: LocatingBlockState) -> int:  # type: ignore[override]
        """Parse a list, noting where it starts so that its items can be located."""
        state.containers.append(ContainerBlock(m.start(), is_list=True))
        end = super().parse_list(m, state)
        state.close_container()
        return end

    def parse_block_quote(self, m: re.Match[str], state: LocatingBlockState) -> int:  # type: ignore[override]
        """Parse a quote, noting where it starts so that its blocks can be located."""
        state.containers.append(ContainerBlock(m.start(), is_list=False))
        end = super().parse_block_quote(m, state)
        state.close_container()
        return end

    def extract_block_quote(self, m: re.Match[str], state: BlockState) -> tuple[str, None, set[int]]:
        """Return a quote's text without its markers, and the starts of the lines that continue it with no marker.

        Mistune's own method takes a heading into the quote above it, and recurses into each list that ends a quote.
        """
        other_block = self.compile_sc(_PARAGRAPH_ENDING_RULES)
        non_paragraph = self.compile_sc(_NON_PARAGRAPH_RULES)
        lines: list[str] = []
        lazy_line_starts = set()
        length = 0
        while state.cursor < state.cursor_max:
            line = state.get_line(state.cursor)
            if marker := _QUOTE_MARKER.match(line):
                lines.append(line[marker.end() :])
            elif other_block.match(state.src, state.cursor) or non_paragraph.match(lines[-1]):
                break
            else:
                lazy_line_starts.add(length)
                lines.append(line)
            length += len(lines[-1])
            state.cursor += len(line)
        return "".join(lines), None, lazy_line_starts


_PARSER = _LocatingBlockParser()
