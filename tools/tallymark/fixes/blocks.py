"""Build the edit that writes a command's output into its block."""

import re
from collections.abc import Sequence

from tallymark.fixes.markdown_literals import choose_fence, escape_control_characters
from tallymark.model.document import GeneratedBlock, is_mdx, is_notebook
from tallymark.model.errors import CheckError
from tallymark.model.findings import Edit
from tallymark.model.record import Record
from tallymark.syntax.marker_comments import BLOCK_MARKER
from tallymark.syntax.table_cells import is_table_head, join_cells, split_cells
from tallymark.util.regexes import lazy_regex

# Matches markup that needs a fence around it: a comment, HTML that no blank line ends,
# a link's definition, a sign of a merge conflict, or the header of a table of commands.
_ACTIVE_MARKUP = lazy_regex(
    r"(?im)<[!?]|<(?:pre|script|style|textarea|iframe)\b|^[\s>]{0,9}\[[^\]\n]{1,999}\]:|^(?:<{7}|>{7})"
    r"|^(?=.*\|)(?=.*\bid\b).*\bcommand\b"
)
# Matches what may open an entry in a record file: `### E1`, the line under such a heading, or `**E1`.
_ENTRY_MARKUP = lazy_regex(r"(?m)^ {0,3}(?:#{1,6}\s|[-=]++ *$|\*\*[A-Z]*+-?[0-9])")
# Matches what MDX would run or could not compile: `{`, `<b` or `import x`.
_MDX_MARKUP = lazy_regex(r"(?m)[{<]|^(?:import|export)\s")
# Matches code that Quarto or R Markdown would run: "```{r}" or "`r 1 + 1`".
_NOTEBOOK_MARKUP = lazy_regex(r"[`~] *\{|`r |\{\{<")
# Matches a line that opens or closes a fence, with what stands before the fence, such as "> ```sh".
_FENCE_LINE = lazy_regex(r"(?m)^(?P<indent>[-*+>\d.) \t]*+)(?P<marker>```++|~~~++)(?P<info>.*)")
_MIN_DELIMITER_WIDTH = 3


def update_block(record: Record, block: GeneratedBlock, output: str) -> list[Edit]:
    """Return the edit that makes a block hold the output. Raise CheckError if that would be unsafe.

    A fence stays, and one is added around output that could end the block, or could pass for entries or commands.
    """
    if escape_control_characters(output) != output:
        raise CheckError("the output has control characters")
    if block.fence_opening is None and BLOCK_MARKER.search(block.text):
        raise CheckError("the block has the marker of another block in it")
    lines = [line.rstrip() for line in output.split("\n")] if output else []
    if block.fence_opening is not None:
        lines = _put_in_fence(lines, block.fence_opening)
    elif _needs_fence(output, block.place.path, is_record_file=block.place.path in record.files_with_tables):
        lines = _put_in_fence(lines, "```text")
    else:
        lines = _format_like_table(lines, block.text.strip().split("\n"))
    old_lines = block.text.removesuffix("\n").split("\n")
    is_tight = bool(old_lines[0].strip() and old_lines[-1].strip())
    if not is_tight and lines:
        lines = ["", *lines, ""]
    text = "".join(f"{block.line_prefix}{line}".rstrip() + "\n" for line in lines)
    return [Edit(block.place.path, block.body.start, block.body.end, text)]


def _put_in_fence(lines: Sequence[str], opening: str) -> list[str]:
    """Return the lines in a fence like the one that `opening` starts, but longer than any fence among them."""
    info = opening.lstrip(opening[0])
    fence = max(opening.removesuffix(info), choose_fence("\n".join(lines), opening[0]), key=len)
    return [fence + info, *lines, fence]


def _needs_fence(output: str, path: str, is_record_file: bool) -> bool:
    patterns = [_ACTIVE_MARKUP]
    if is_record_file:
        patterns.append(_ENTRY_MARKUP)
    if is_mdx(path):
        patterns.append(_MDX_MARKUP)
    if is_notebook(path):
        patterns.append(_NOTEBOOK_MARKUP)
    return any(pattern.search(output) for pattern in patterns) or _may_leave_fence_open(output)


def _may_leave_fence_open(markdown: str) -> bool:
    open_marker = None
    for line in _FENCE_LINE.finditer(markdown):
        if line["indent"] or "`" in line["info"]:  # Only a parser could tell what it does.
            return True
        if open_marker is None:
            open_marker = line["marker"]
        elif line["marker"].startswith(open_marker) and not line["info"].strip():
            open_marker = None
    return open_marker is not None


def _format_like_table(lines: list[str], old_lines: Sequence[str]) -> list[str]:
    """Give a table the alignment and the padding of the old one. Any other text is returned as it is."""
    if not _is_one_table(lines) or not _is_one_table(old_lines):
        return lines
    head, delimiters, *rows = map(split_cells, lines)
    if any(len(row) != len(head) for row in rows):
        return lines
    old_head, old_delimiters = map(split_cells, old_lines[:2])
    old_by_column = dict(zip(old_head, old_delimiters, strict=True))
    delimiters = [old_by_column.get(name, delimiter) for name, delimiter in zip(head, delimiters, strict=True)]
    is_padded = len({len(line.rstrip()) for line in old_lines}) == 1
    if is_padded:
        widths = [max(_MIN_DELIMITER_WIDTH, *map(len, column)) for column in zip(head, *rows, strict=True)]
        head, *rows = (list(map(_pad_cell, row, delimiters, widths)) for row in (head, *rows))
        delimiters = list(map(_stretch_delimiter, delimiters, widths))
    return [join_cells(cells) for cells in (head, delimiters, *rows)]


def _is_one_table(lines: Sequence[str]) -> bool:
    return len(lines) >= 2 and is_table_head(lines[0], lines[1]) and all("|" in line for line in lines)


def _pad_cell(cell: str, delimiter: str, width: int) -> str:
    if not delimiter.endswith(":"):
        return cell.ljust(width)
    return f"{cell:^{width}}" if delimiter.startswith(":") else cell.rjust(width)


def _stretch_delimiter(delimiter: str, width: int) -> str:
    return re.sub("-+", "-" * (width - delimiter.count(":")), delimiter)
