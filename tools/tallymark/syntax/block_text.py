"""Compare the text of a generated block with a command's output. A table is compared cell by cell."""

from collections.abc import Sequence
from itertools import zip_longest
from typing import NamedTuple

from tallymark.model.document import GeneratedBlock
from tallymark.syntax.table_cells import is_table_head, split_cells
from tallymark.util.regexes import lazy_regex

# Matches the backslash that a formatter puts before a `_`, a `*` or a bracket.
_ESCAPING_BACKSLASH = lazy_regex(r"\\(?=[_*\[\]#~$&<>])")


class BlockDifference(NamedTuple):
    """The first line in which a block differs from a command's output."""

    line_index: int  # In the block's body, from 0.
    block_line: str | None  # None if the block ends before it.
    output_line: str | None


def find_block_difference(block: GeneratedBlock, output: str) -> BlockDifference | None:
    """Return where a block first differs from the output, or None if its text or its one fence's content is that."""
    lines = block.text.split("\n")
    difference = _compare_lines(lines, output, ignores_padding=True)
    if difference is None or block.fence_opening is None:
        return difference
    fence_indexes = [index for index, line in enumerate(lines) if line.strip()]
    opening_index, closing_index = fence_indexes[0], fence_indexes[-1]
    indent = lines[opening_index].removesuffix(lines[opening_index].lstrip(" "))
    code_lines = [line.removeprefix(indent) for line in lines[opening_index + 1 : closing_index]]
    difference = _compare_lines(code_lines, output, ignores_padding=False)
    return difference._replace(line_index=difference.line_index + opening_index + 1) if difference else None


def _compare_lines(lines: Sequence[str], output: str, ignores_padding: bool) -> BlockDifference | None:
    """Compare two texts, apart from the space around them and at the ends of their lines."""
    first_index = next((index for index, line in enumerate(lines) if line.strip()), 0)
    block_lines = _split_trimmed("\n".join(lines))
    output_lines = _split_trimmed(output)
    block_keys = _split_table_rows(block_lines) if ignores_padding else block_lines
    output_keys = _split_table_rows(output_lines) if ignores_padding else output_lines
    for index, (block_key, output_key) in enumerate(zip_longest(block_keys, output_keys)):
        if block_key != output_key:
            block_line = None if block_key is None else block_lines[index]
            output_line = None if output_key is None else output_lines[index]
            return BlockDifference(first_index + min(index, max(0, len(block_lines) - 1)), block_line, output_line)
    return None


def _split_trimmed(text: str) -> list[str]:
    return [line.rstrip() for line in text.strip().split("\n")] if text.strip() else []


def _split_table_rows(lines: Sequence[str]) -> list[str | list[str]]:
    """Return the lines, with each row of a table as a list of its cells, and no padding or alignment."""
    keys: list[str | list[str]] = list(lines)
    is_in_table = False
    for index, line in enumerate(lines):
        if not is_in_table and index and is_table_head(lines[index - 1], line):
            is_in_table = True
            keys[index - 1] = _read_cell_texts(lines[index - 1])
            keys[index] = ["-"] * len(split_cells(line))
        elif is_in_table and "|" in line:
            keys[index] = _read_cell_texts(line)
        else:
            is_in_table = False
    return keys


def _read_cell_texts(line: str) -> list[str]:
    return [_ESCAPING_BACKSLASH.sub("", cell) for cell in split_cells(line)]
