"""How a row of a Markdown table is divided into cells."""

from collections.abc import Iterable

from tallymark.util.regexes import lazy_regex

# Matches the `|` between two cells, but not the one in `a \| b`.
UNESCAPED_PIPE = lazy_regex(r"(?<!\\)\|")
# Matches a cell of the line under a table's header: `---` or `:-:`.
_DELIMITER_CELL = lazy_regex(":?-+:?")


def is_table_head(first_line: str, second_line: str) -> bool:
    """Tell whether two lines are the header of a table and the line of dashes under it."""
    if "|" not in second_line:
        return False
    delimiters = split_cells(second_line)
    return all(map(_DELIMITER_CELL.fullmatch, delimiters)) and len(split_cells(first_line)) == len(delimiters)


def split_cells(line: str) -> list[str]:
    """Return the cells of a table's row, without their padding."""
    cells = [cell.strip() for cell in UNESCAPED_PIPE.split(line.strip().removeprefix("|"))]
    return cells[:-1] if len(cells) > 1 and not cells[-1] else cells


def join_cells(cells: Iterable[str]) -> str:
    """Return the row of a table, with outer pipes. Each pipe in a cell must be escaped already."""
    return f"| {' | '.join(cells)} |"
