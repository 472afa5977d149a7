import json
import re

import pytest

from kit import ROOT, table

CHAIN = """\
### F1. The export wrote no rows
Nine days of empty files went to the café.

### F2. The filter was the cause
**Amends:** F1

### F3. The clock was the cause
**Supersedes:** F2

### F4. RETRACTED. Exports are slow
**Severity:** low

### F5. The backup is whole
**Expires:** 2026-03-01

备份已经验证
"""


@pytest.fixture
def chain(repo):
    return repo.put("LEDGER.md", CHAIN)


def found(repo, *args, exit=0):
    return json.loads(repo.call(*args, "--format", "json", exit=exit).out)["entries"]


def ids(repo, *args):
    return [entry["id"] for entry in found(repo, *args)]


@pytest.mark.parametrize("args", [["show", "f01"], ["recall", "nine days"], ["recall", "CAFE", "--limit=1"]])
def test_corrections_come_first_although_only_one_end_says_so(chain, args):
    entries = [(entry["id"], entry["standing"], entry["matched"]) for entry in found(chain, *args)]
    assert entries == [("F3", "current", False), ("F2", "superseded", False), ("F1", "amended", True)]
    text = chain.call(*args).out
    assert text.index("The clock") < text.index("F2. The filter") < text.index("Nine days")


def test_ranking(chain):
    assert ids(chain, "recall", "why is exporting slow?")[0] == "F4"
    assert ids(chain, "recall", "备份") == ids(chain, "recall", 'backups" NEAR( OR * -') == ["F5"]
    assert (ids(chain, "recall", "zebra"), chain.call("recall", "zebra").out) == ([], "")
    assert "1 to 200 words" in chain.call("recall", "?!", exit=1).err


def test_a_line_of_the_list_has_its_correction(chain):
    lines = chain.call("list").out.splitlines()
    assert lines[0] == "F1  The export wrote no rows  [AMENDED BY F2: The filter was the cause]"
    assert (len(lines), lines[3].endswith("[RETRACTED]")) == (5, True)
    assert ids(chain, "list", "--where", "severity=low") == ["F4"]


@pytest.mark.parametrize(("day", "standing"), [("2026-03-01", "current"), ("2026-03-02", "hypothesis")])
def test_an_expired_verdict_is_a_hypothesis(chain, day, standing):
    assert found(chain, "recall", "backup", "--as-of", day)[0]["standing"] == standing
    assert ("hypothesis" in chain.call("show", "F5", "--as-of", day).out) == (standing == "hypothesis")


def test_rows_prose_and_cycles(chain):
    chain.add("This one supersedes F4, I think.").add("### F6. A\n**Amends:** F7\n\n### F7. B\n**Amends:** F6")
    chain.put("AGENTS.md", table("ID ; CLAIM", "AST-01 ; Runs at night.", "AST-02 ; Supersedes AST-01. By noon."))
    assert ids(chain, "recall", "night") == ["AST-02", "AST-01"]
    assert (ids(chain, "show", "F4"), ids(chain, "show", "F6")) == (["F5", "F4"], ["F7", "F6"])


def test_what_cannot_be_answered_is_exit_1(chain):
    assert "ends at F5" in chain.call("show", "F6", exit=1).err
    assert "may be missing" in chain.edit("LEDGER.md", "### F2", "```\n### F2").call("show", "F1", exit=1).err


ADR = "# 1. Use queues\n"
ROWS = table("ID ; CLAIM", "AST-01 ; Runs at night.")


@pytest.mark.parametrize(
    ("files", "words", "is_countable"),
    [
        ({"tallymark.yaml": "entries: log.md", "log.md": "Zebra, and no id"}, "has no entry", False),
        ({"tallymark.yaml": "entries: log", "log/a.md": "Zebra, and no id"}, "has no entry", False),
        ({"LEDGER.md": "### F1. One\n```\n### F2. Zebra"}, "left open", False),
        ({"LEDGER.md": "### F1. Zebra".encode("utf-16")}, "not UTF-8", False),
        ({"LEDGER.md": "# Ledger\n\nZebra, and no id"}, "has no entry", True),
        ({"LEDGER.md": "# Ledger\n## Zebra\nNo id", "AGENTS.md": ROWS}, "has no entry", True),
        ({"adr/0001-a.md": ADR, "adr/0002-zebra.rst": "Zebra"}, "not Markdown", True),
        ({"LEDGER.md": "", "AGENTS.md": table("ID ; VALUE ; COMMAND", "DRV-01 ; 1 ; `true` ; zebra")}, "cells", True),
    ],
)
def test_an_unread_part_is_never_taken_for_no_match(blank, files, words, is_countable):
    for name, content in files.items():
        blank.put(name, content)
    blank.commit()
    for args in ["recall", "zebra"], ["list", "--where", "status=zebra"], ["show", "F2"]:
        assert words in blank.call(*args, exit=1).err
    assert words in blank.json("recall", "zebra", exit=1)["damage"]
    blank.call("count", "entries", exit=0 if is_countable else 1)


def test_a_ledger_that_is_new_or_absent(blank):
    assert "no ledger" in blank.put("AGENTS.md", ROWS).call("list", exit=1).err
    for text in "", "# Ledger\nAdd to it.", "# Ledger\nAdd to it.\n## Errors\n## Findings":
        assert "nothing matches" in blank.put("LEDGER.md", text).call("list").err


def test_a_count_needs_only_its_own_files_to_be_whole(chain):
    chain.put("AGENTS.md", f"## Facts\n{ROWS}<<<<<<< HEAD\n")
    assert chain.call("count", "entries").out == "4\n"
    for args in ["rows", "AGENTS.md#facts"], ["citations"]:
        assert "merge conflict" in chain.call("count", *args, exit=1).err


def test_a_records_text_cannot_drive_the_terminal(chain):
    text = chain.add("### F6. \x1b[2J\n::error::x ##[y]").call("show", "F6").out
    assert not re.search(r"(?m)\x1b|^\s*::|##\[", text)


def test_the_manuals_example(repo):
    repo.put("LEDGER.md", "# Ledger\n\n### E1. The export wrote no rows\n")
    repo.call("new", "E", "The date filter was the cause", "--amends", "E1", "--because", "the outage itself stands")
    blocks = dict(re.findall(r"(?s)```(\w+)\n(.*?)```", (ROOT / "docs/lookup.md").read_text("utf-8")))
    assert repo.call("show", "E1").out == blocks["text"]
    assert found(repo, "show", "E1")[1:] == json.loads(blocks["json"])["entries"]


@pytest.mark.parametrize(
    ("line", "standing"),
    [
        ("**Status:** superseded", "superseded"),
        ("**Amended by:** F9", "amended"),
        ("**Expires:** 2020-02-30", "hypothesis"),
    ],
)
def test_an_entry_that_casts_doubt_on_itself_is_not_current(repo, line, standing):
    assert found(repo.add(line), "show", "F2")[0]["standing"] == standing
    assert "[" in repo.call("list").out.splitlines()[1]
