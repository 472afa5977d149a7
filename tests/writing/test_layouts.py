"""The writers and append-only, in each layout."""

import json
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
