"""Seeded properties of the table reader."""

import random

import pytest

from tallymark.parse.files import parse_document
from tallymark.parse.rows import read_tables

WORDS = ["a", "é", "\\|", "`x\\|y`", "**b**", "-", ":", "\\", "#", "[a](b)", "<b>"]


@pytest.mark.parametrize("seed", range(5))
def test_each_cell_comes_back_as_written_and_where_it_was_written(seed):
    choose = random.Random(seed)
    for _ in range(200):
        columns, prefix = choose.randint(2, 5), choose.choice(["", "  ", "> ", ">"])
        widths = [
            columns,
            *(choose.choice([columns, columns, choose.randint(1, 7)]) for _ in range(choose.randint(0, 5))),
        ]
        rows = [[" ".join(choose.choices(WORDS, k=choose.randint(0, 3))) for _ in range(width)] for width in widths]
        lines, places = [], []
        for number, cells in zip([1, *range(3, 10)], rows, strict=False):
            line = prefix + ("" if cells[0].startswith("a") and choose.random() < 0.5 else "|")
            for cell in cells:
                line += " " * choose.randint(0, 1)
                places += [(number, len(line) + 1)] if cell else []
                line += f"{cell} |"
            lines.append(
                line.removesuffix("|") if cells[-1] and choose.random() < 0.3 else line + choose.choice(["", " "])
            )
        lines.insert(1, prefix + "|" + "|".join(choose.choices(["-", " --- ", ":-:", " --: "], k=columns)) + "|")
        document = parse_document("a.md", choose.choice(["\n", "\r\n"]).join(lines).encode())
        (table,) = document.tables
        read = [table.head, *table.rows]
        assert [[cell.raw for cell in row.cells] for row in read] == rows, lines
        assert [document.source.to_place(cell.start)[1:] for row in read for cell in row.cells if cell.raw] == places


@pytest.mark.parametrize("seed", range(5))
def test_each_row_is_a_claim_or_a_failure_whatever_the_order_of_the_columns(seed):
    choose = random.Random(seed)
    for _ in range(100):
        columns = choose.sample(["ID", "value", "**Command**", "Fact"], 4)
        lines, good, ragged = ["| " + " | ".join(columns) + " |", "|---|---|---|---|"], [], []
        for number in range(choose.randint(1, 6)):
            command = " ".join(["echo", *choose.choices(["|", "'a|b'", "*", "_x_", "\\n", "<y>", "&amp;"], k=3)])
            cells = {"ID": f"C-{number}", "value": str(number), "**Command**": f"`{command}`", "Fact": "f"}
            row = [cells[column].replace("|", "\\|") for column in columns]
            if choose.random() < 0.3:
                ragged.append(len(lines) + 1)
                row = row[:-1] if columns[-1] in ("ID", "**Command**") else [*row, "more"]
            else:
                good.append((f"C-{number}", str(number), command))
            lines.append("| " + " | ".join(row) + " |")
        found = read_tables([parse_document("AGENTS.md", "\n".join(lines).encode())])
        assert [(claim.id, claim.value, claim.command.text) for claim in found.claims] == good
        assert [problem.finding.line for problem in found.problems] == ragged


@pytest.mark.parametrize(
    ("row", "commands"),
    [
        ("| C-1 | files | 2 | `ls` |", ["ls"]),
        ("C-1 | the licence | `MIT License` | `head -1 LICENSE`", ["head -1 LICENSE"]),
        ("| C-1 | files | 2 |", []),
        ("| C-1 | 2 | `ls src` | `rm src/a.py` |", []),
        ("A sentence below the table.", []),
    ],
)
def test_a_row_that_lacks_only_empty_cells_at_its_end_is_whole(row, commands):
    text = f"| ID | FACT | VALUE | COMMAND | WITNESS | NEEDS |\n|-|-|-|-|-|-|\n{row}\n"
    found = read_tables([parse_document("AGENTS.md", text.encode())])
    assert [claim.command.text for claim in found.claims] == commands
    assert [problem.finding.status for problem in found.problems] == ([] if commands else ["fail"])
