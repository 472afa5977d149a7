"""The commands on a log whose entries are known by their titles, or have their dates in odd places."""

import json
from datetime import datetime

import pytest

from kit import brief, only

LOG = "# Lessons\n\n## Warm the cache first\n\nIt was cold.\n\n## Pin every base image\n\nIt moved.\n"
TODAY = datetime.now().astimezone().date().isoformat()


def write_log(clone, text=LOG, settings=""):
    return clone.put("tallymark.yaml", f"entries: [lessons.md]\n{settings}").put("lessons.md", text)


def test_an_entry_is_found_by_its_slug_its_start_or_its_title(blank):
    write_log(blank).commit()
    for name in ("pin-every-base-image", "pin-every", "Pin every base image"):
        assert "It moved." in blank.call("show", name).out
    assert (
        json.loads(blank.call("recall", "cold", "--format", "json").out)["entries"][0]["id"] == "warm-the-cache-first"
    )


@pytest.mark.parametrize("series", [(), ("L",)])
def test_new_needs_no_series(blank, series):
    write_log(blank).commit()
    assert blank.call("new", *series, "--body", "It drifted.", "Tag each release").out == "tag-each-release\n"
    assert blank.read("lessons.md") == f"{LOG}\n## Tag each release\n\nIt drifted.\n"


@pytest.mark.parametrize(
    ("old", "added"),
    [
        ("## Pin it\n\nText.", f"## Tag it\n\n**Date:** {TODAY}"),
        ("## Session 2020-03-01 — Pin it", f"## Session {TODAY} — Tag it"),
        ("## Pin it (late, 2020-03-01) — shipped", f"## Tag it ({TODAY})"),
        ("## 2020-03-01 — Pin it\n\n## Warm the cache first", f"## {TODAY} — Tag it"),
        ("| ID | Title |\n| --- | --- |\n| D1 | Pin it |\n\n## D2: Warm it", "## D3: Tag it"),
        ("## 21-ago-2020 · Pin it", f"## {TODAY} · Tag it"),
        ("## [2020-03-01] D1: Pin it", f"## [{TODAY}] D2: Tag it"),
        ("## 2020-03-01\n\n### Pin it\n\nText.", f"## {TODAY}\n\n### Tag it\n\n**Date:** {TODAY}"),
    ],
)
def test_new_follows_the_heading_before_it(blank, old, added):
    write_log(blank, f"# Lessons\n\n{old}\n").commit()
    blank.call("new", "D", "Tag it")
    assert blank.read("lessons.md") == f"# Lessons\n\n{old}\n\n{added}\n"


@pytest.mark.parametrize(
    ("title", "reason"), [("Pin every base image", "already"), ("Index", "section"), ("E", "title")]
)
def test_new_refuses_a_title_that_cannot_be_an_id(blank, title, reason):
    write_log(blank).commit()
    assert reason in blank.call("new", title, exit=1).err


def test_new_needs_the_series_where_ids_have_letters(repo):
    assert "series is missing" in repo.call("new", "Tag each release", exit=1).err


@pytest.mark.parametrize("new", ["", "## Warm it up at once\n\nIt was cold.\n\n", "## Warm the cache first\n\nNo.\n\n"])
def test_pruning_is_a_note_at_once_and_later(blank, new):
    write_log(blank, settings="append-only: text\n").push()
    blank.edit("lessons.md", "## Warm the cache first\n\nIt was cold.\n\n", new)
    assert brief(blank.check(), "fail", "note") == ["note append-only warm-the-cache-first"]
    blank.push()
    report = blank.put("other.txt", "x").published()
    assert brief(report, "fail", "note") == ["note append-only warm-the-cache-first"]


def test_many_pruned_entries_share_one_note(blank):
    write_log(blank, LOG + "".join(f"\n## Tag it {n}\n\nText.\n" for n in range(9)), "append-only: ids\n").push()
    blank.put("lessons.md", LOG).push()
    assert "9 entries" in only(blank.put("other.txt", "x").published(), "note").message


@pytest.mark.parametrize(
    ("text", "old", "new"),
    [
        ("".join(f"## 2026-03-0{n} — D{n}: Choice {n}\n\nText.\n\n" for n in range(1, 6)), "D5", "D4b"),
        ("| ID | Title |\n| --- | --- |\n| D3 | a b |\n| D4 | c d |\n\n## D5: Logs\n", "\n## D5: Logs\n", ""),
        ("| ID | Title |\n| --- | --- |\n| D5 | a b |\n| D6 | c d |\n\n## D7: Logs\n", "| D5 | a b |\n", ""),
    ],
)
def test_an_earlier_commit_that_lost_a_numbered_entry_still_fails(blank, text, old, new):
    write_log(blank, f"# Log\n\n{text}", "append-only: ids\n").push()
    blank.edit("lessons.md", old, new).push()
    assert brief(blank.put("other.txt", "x").published(only=["append-only"])) == ["fail append-only D5"]


def test_an_entry_that_only_gets_a_better_id_is_not_lost(blank):
    dated = "".join(f"## 2026-03-0{n} — Choice {n}\n\nText.\n\n" for n in range(1, 6))
    write_log(blank, f"# Log\n\n{dated}## 2026-04-01 — D1: A\n\nText.\n", "append-only: ids\n").push()
    report = blank.add("## 2026-04-02 — D2: B\n\nText.\n\n## 2026-04-03 — D3: C\n\nText.", "lessons.md").published()
    assert (brief(report), report.checked["entries"]) == ([], 8)


def test_entries_without_ids_are_related_by_links(blank):
    write_log(blank).commit()
    blank.call("relate", "pin-every", "supersedes", "Warm the cache first", "--because", "it is warm now")
    assert "[SUPERSEDED BY pin-every-base-image" in blank.call("list").out
    report = blank.published()
    assert (report.findings, report.checked["relations"]) == ((), 1)
