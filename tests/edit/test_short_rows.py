"""The writers fill a cell that a row lacks at its end."""

import pytest


@pytest.mark.parametrize(
    ("row", "filled"),
    [("| C1 | `echo 2` |", "| C1 | `echo 2` | | 2 |"), ("C1 | `echo 2`", "C1 | `echo 2` | | 2")],
)
def test_fix_writes_a_value(repo, row, filled):
    head = "| ID | COMMAND | FACT | VALUE |\n|-|-|-|-|\n"
    repo.put("AGENTS.md", f"{head}{row}\n").push()
    repo.call("fix")
    assert repo.read("AGENTS.md") == f"{head}{filled}\n"


def test_recheck_writes_the_verdict(repo):
    rows = "| ID | CLAIM | DATE | SOURCE | STATUS | BASIS | EXPIRES |\n|-|-|-|-|-|-|-|\n| A1 | So. | 2026-01-05 | me |"
    repo.claim("2", "tallymark count files 'src/*'").add(rows, "AGENTS.md").push()
    repo.call("recheck", "A1", "--evidence=DRV-01", "--expires=2026-12-01", "--basis=derived", "--as-of=2026-07-01")
    assert repo.read("AGENTS.md").endswith("| A1 | So. | 2026-07-01 | DRV-01 | | derived | 2026-12-01 |\n")


def test_a_log_of_rows_that_gained_columns(blank):
    head = "| ID | Decision | Owner | Supersedes | Superseded by |\n|-|-|-|-|-|\n"
    blank.put("DECISIONS.md", f"# Log\n\n{head}| D1 | Use queues |\n| D2 | Use streams |\n").push()
    blank.call("new", "D", "Use a log", "--field", "Owner=Kim")
    blank.call("relate", "D2", "supersedes", "D1", "--because", "too slow")
    rows = "| D1 | Use queues | | | D2: too slow. |\n| D2 | Use streams | | D1 |\n| D3 | Use a log | Kim |"
    assert rows in blank.read("DECISIONS.md")
    assert blank.call("count", "rows", "DECISIONS.md#log", "--where", "Owner=Kim").out == "1\n"
