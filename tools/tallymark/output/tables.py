"""Rows as text in columns."""

from collections.abc import Sequence

from tallymark.output.terminal import escape_for_terminal


def format_table(head: Sequence[str], rows: Sequence[Sequence[object]]) -> str:
    """The first column is never a record's text, since GitHub Actions obeys a line that starts with `::`."""
    lines = [list(head), *([escape_for_terminal(str(cell)) for cell in row] for row in rows)]
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    text = "".join("  ".join(map(str.ljust, line, widths)).rstrip() + "\n" for line in lines)
    return f"{text}\n" if rows else ""
