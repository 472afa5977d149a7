"""Plain-text tables."""

from collections.abc import Sequence

from tallymark.output.terminal import escape_for_terminal


def format_table(headers: Sequence[str], rows: Sequence[Sequence[object]]) -> str:
    """Return the rows in aligned columns followed by a blank line, or an empty string if there are no rows.

    Never put text from a record in the first column: GitHub Actions obeys a line that starts with `::`.
    """
    if not rows:
        return ""
    table = [list(headers)]
    for row in rows:
        table.append([escape_for_terminal(str(cell)) for cell in row])
    widths = [max(map(len, column)) for column in zip(*table, strict=True)]
    lines = ("  ".join(map(str.ljust, cells, widths)).rstrip() for cells in table)
    return "\n".join(lines) + "\n\n"
