"""The writers and append-only, in each layout."""

import json
import re
from datetime import datetime

import pytest

from kit import brief, table
from layouts import LAYOUTS, NUMBERED

FROZEN = "append-only: text\n"


def today():
    return datetime.now().astimezone().date().isoformat()


def standings(repo):
    entries = json.loads(repo.call("list", "--format", "json").out)["entries"]
    return {entry["title"]: entry["standing"] for entry in entries}


@pytest.mark.parametrize(
    ("relation", "standing"), [("amends", "amended"), ("supersedes", "superseded"), ("retracts", "retracted")]
)
def test_new_passes_the_checker(blank, layout, relation, standing):
    layout.write(blank, settings=FROZEN)
    for path in layout.files():
        blank.put(path, blank.read(path).replace("\n", "\r\n"))
    blank.push()
    blank.call(
        "new", layout.series, "Use a café | log", f"--{relation}", layout.id_of(2), "--because=too slow", "--body=So."
    )
    report = blank.published()
    assert (report.findings, report.checked["entries"], report.checked["relations"]) == ((), 4, 1)
    assert {title: state for title, state in standings(blank).items() if state != "current"} == {
        "Use streams": standing
    }
    assert standings(blank)["Use a café | log"] == "current"
    assert blank.call("count", "entries", "--where", "status=accepted").out == (
        "4\n" if relation == "amends" else "3\n"
    )
    texts = [data for path, data in blank.files().items() if path.endswith(".md")]
    assert all(data.count(b"\n") == data.count(b"\r\n") for data in texts)


def test_fix_writes_either_end(blank, layout):
    said = {3: f"Supersedes {layout.name_of(1)}.", 2: f"Amended by {layout.name_of(3)}."}
    layout.write(blank, said, settings=FROZEN).push()
    blank.call("fix")
    report = blank.published()
    assert (report.findings, report.checked["relations"]) == ((), 2)


def test_a_published_entry_stays(blank, layout):
    layout.write(blank, settings=FROZEN).push()
    blank.edit(layout.path_of(1), "simple to run", "hard to run")
    assert f"fail append-only {layout.id_of(1)}" in brief(blank.check())
    assert f"fail append-only {layout.id_of(3)}" in brief(layout.write(blank, numbers=(1, 2), settings=FROZEN).check())


@pytest.mark.parametrize(("mode", "found"), [("ids", []), ("text", ["fail append-only 2026-03-01-use-a-queue"])])
def test_a_dated_entry_is_followed_to_its_new_title(blank, mode, found):
    LAYOUTS["dates"].write(blank, settings=f"append-only: {mode}").push()
    assert brief(blank.edit("notes/log.md", "Use queues", "Use a queue").published()) == found


@pytest.mark.parametrize(
    ("name", "path", "text"),
    [
        (
            "adr-tools",
            "doc/adr/0004-use-a-log.md",
            "# 4. Use a log\n\nDate: {day}\n\n## Status\n\nAccepted\n\n"
            "Supersedes [2. Use streams](0002-use-streams.md)\n\n## Context\n\nSo.\n",
        ),
        (
            "madr",
            "docs/decisions/0004-use-a-log.md",
            "---\nparent: Decisions\nnav_order: 4\nstatus: accepted\n---\n# Use a log\n\n"
            "**Supersedes:** [ADR-0002](0002-use-streams.md)\n\n## Context\n\nSo.\n",
        ),
        (
            "log4brains",
            "docs/adr/{compact}-use-a-log.md",
            "# Use a log\n\n- Status: accepted\n- Date: {day}\n"
            "- Supersedes: [20260302-use-streams](20260302-use-streams.md)\n\n## Context\n\nSo.\n",
        ),
        ("numbers", "notes/log.md", "\n\n### 4 — Use a log\nStatus: accepted\nSupersedes: decision 2\n\nSo.\n"),
        ("lead-ins", "notes/log.md", "\n\n**E4 — Use a log.** So.\n**Status:** accepted\n**Supersedes:** E2\n"),
        ("rows", "notes/log.md", " |\n| D004 | Use a log | accepted | So. **Supersedes:** D002 |\n"),
    ],
)
def test_it_looks_like_its_neighbours(blank, name, path, text):
    layout, day = LAYOUTS[name], today()
    layout.write(blank).call("new", layout.series, "Use a log", "--supersedes", layout.id_of(2), "--body", "So.")
    assert blank.read(path.format(compact=day.replace("-", ""))).endswith(text.format(day=day))


def test_the_first_file_of_a_folder_and_its_index(blank):
    blank.put("adr/README.md", "# Decisions\n").put("tallymark.yaml", "entries: [adr]")
    assert blank.call("new", "adr", "../Use it!").out == "0001\n"
    assert blank.read("adr/0001-use-it.md").startswith(f"# 1. ../Use it!\n\nDate: {today()}\n\n## Status\n\nAccepted\n")
    blank.add(table("No ; Title ; Status", "[0001](0001-use-it.md) ; Use it ; Accepted"), "adr/README.md")
    blank.put("adr/index.md", "- [ADR 1](0001-use-it.md) - ../Use it!\n").call("new", "ADR", "Drop it")
    assert "| [0002](0002-drop-it.md) | Drop it | Accepted |\n" in blank.read("adr/README.md")
    assert blank.read("adr/index.md").endswith("- [ADR 2](0002-drop-it.md) - Drop it\n")
    assert brief(blank.published()) == []


@pytest.mark.parametrize("join", ["merge", "rebase"])
def test_two_branches_take_one_number(blank, layout, join):
    layout.write(blank, settings=FROZEN).push()
    blank.git("checkout", "--quiet", "-b", "topic")
    ours = blank.call("new", layout.series, "Ours", "--amends", layout.id_of(1)).out.strip()
    blank.call("new", layout.series, "Ours too", "--supersedes", ours)
    blank.commit()
    blank.git("checkout", "--quiet", "main")
    blank.call("new", layout.series, "Theirs", "--amends", layout.id_of(3))
    blank.push()
    blank.git("checkout", "--quiet", "topic")
    blank.run("git", join, "--quiet", "main")
    blank.call("reconcile")
    assert "nothing to reconcile" in blank.call("reconcile").out
    assert [line for line in blank.git("status", "--porcelain=v2").splitlines() if line[3] != "."] == []
    blank.run("git", "-c", "core.editor=true", join, "--continue")
    report = blank.published()
    assert (brief(report, "fail", "note"), report.checked["entries"], report.checked["relations"]) == ([], 6, 3)
    entries = {entry["title"]: entry for entry in json.loads(blank.call("list", "--format", "json").out)["entries"]}
    assert [tie["title"] for tie in entries["Ours too"]["corrects"]] == ["Ours"]
    if layout in map(LAYOUTS.get, NUMBERED):
        assert [entries[title]["id"][-1] for title in ("Theirs", "Ours", "Ours too")] == ["4", "5", "6"]


@pytest.mark.parametrize(
    "header",
    [
        "**Status:** Accepted · **Date:** 2026-03-01",
        "**Status: accepted.** Nine days were lost.",
        table("Field ; Value", "Status ; Review", "Superseded by: ; N/A", "Tickets ; none"),
        "## Status\n\nAccepted (2026-03-01), with doubts\n\n"
        "We will use queues, and never logs, for as long as this holds true.",
        "## Status\n\nAccepted\n\nWe will use queues, and never logs, for as long as this holds true.",
    ],
)
def test_a_status_gives_way_in_a_frozen_entry_and_the_words_beside_it_stay(blank, header):
    blank.put("adr/0001-a.md", f"# 1. A\n\n{header}\n").put("adr/0002-b.md", f"# 2. B\n\n{header}\n")
    blank.put("tallymark.yaml", FROZEN).push()
    blank.call("relate", "2", "supersedes", "1", "--because", "too late")
    assert (brief(blank.published()), standings(blank)) == ([], {"A": "superseded", "B": "current"})
    blank.put("adr/0001-a.md", re.sub("never|2026-03-01$|Nine|none", "other", blank.read("adr/0001-a.md").rstrip()))
    assert "fail append-only 0001" in brief(blank.check())


def test_a_dated_entry_cannot_give_its_place_to_another(blank):
    blank.put("DECISIONS.md", "**2026-03-02 · Use logs.** Text.\n").push()
    blank.put("DECISIONS.md", "**2026-03-02 · Hire a designer.** Other.\n")
    assert brief(blank.published()) == ["fail append-only 2026-03-02-use-logs"]


def test_all_that_has_a_renumbered_files_name_or_number_goes_with_it(blank):
    LAYOUTS["adr-tools"].write(blank, numbers=(1,)).put(
        "doc/adr/README.md", "- [1. Use queues](0001-use-queues.md)\n"
    ).push()
    blank.git("checkout", "--quiet", "-b", "topic")
    blank.call("new", "ADR", "Ours")
    blank.call("new", "ADR", "???")
    blank.put("doc/adr/0002-ours.de.md", "# Unser\n").put("img/0002-ours.png", b"\0")
    blank.put("README.md", "ADRs 1 and 2, ADR-0002/0003, decisions 2-3, 2 days. ![a](img/0002-ours.png)\n").commit()
    blank.git("checkout", "--quiet", "main")
    blank.call("new", "ADR", "Theirs")
    blank.push()
    blank.run("git", "merge", "topic")
    assert "look at doc" not in blank.call("reconcile").out
    assert blank.read("README.md") == "ADRs 1 and 3, ADR-0003/0004, decisions 3-4, 2 days. ![a](img/0003-ours.png)\n"
    assert blank.read("doc/adr/README.md").endswith(
        "theirs.md)\n- [3. Ours](0003-ours.md)\n- [4. ???](0004-untitled.md)\n"
    )
    assert (brief(blank.published()), "doc/adr/0003-ours.de.md" in blank.files()) == ([], True)
