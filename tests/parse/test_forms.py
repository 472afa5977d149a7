import json
import re

import pytest

from kit import brief, only, table
from layouts import LAYOUTS, NUMBERED, TITLES
from tallymark.parse.entries import read_entries
from tallymark.parse.files import parse_document


def read(text):
    return read_entries([parse_document("log.md", text.encode())])


def test_each_layout_yields_the_same_entries(blank, layout):
    assert layout.write(blank).published().findings == ()
    entries = json.loads(blank.call("list", "--format", "json").out)["entries"]
    assert {entry["id"]: entry["title"] for entry in entries} == {layout.id_of(n): TITLES[n - 1] for n in (1, 2, 3)}
    assert blank.call("count", "entries", "--where", "Status=accepted").out == "3\n"


def test_a_link_with_one_end_fails_in_each_layout(blank, layout):
    forward, backward = {3: f"Amends {layout.name_of(1)}."}, {1: f"Amended by {layout.name_of(3)}."}
    assert brief(layout.write(blank, forward).published()) == [f"fail supersede {layout.id_of(1)}"]
    assert brief(layout.write(blank, backward).published()) == [f"fail supersede {layout.id_of(3)}"]
    report = layout.write(blank, forward | backward).published()
    assert (report.findings, report.checked["relations"]) == ((), 1)


@pytest.mark.parametrize("name", NUMBERED)
def test_a_gap_fails_in_each_layout_with_numbers(blank, name):
    assert brief(LAYOUTS[name].write(blank, numbers=(1, 3)).published()) == [f"fail numbering {LAYOUTS[name].id_of(2)}"]


SAVED = {
    "CRLF and a BOM": lambda text: "\ufeff" + text.replace("\n", "\r\n"),
    "trailing spaces, and no last newline": lambda text: text.replace("\n", " \n").rstrip(),
    "non-breaking spaces": lambda text: re.sub(r"(?<=[\w:—·]) (?=[\w—·\[])", "\u00a0", text),
    "one after a bullet": lambda text: text.replace("\n- ", "\n-\u00a0").replace(
        "\nSuperseded", "\n-\u00a0Status: superseded"
    ),
    "other dashes": lambda text: text.replace("—", "–").replace("ADR-0003", "ADR\u20110003"),
    "capitals": lambda text: re.sub("(?i)status|superseded by|accepted", lambda word: word[0].upper(), text),
}


def test_files_as_people_save_them_give_the_same_verdict(blank, layout):
    layout.write(blank, {1: f"Superseded by {layout.name_of(3)}."})
    files = {path: blank.read(path) for path in layout.files()}
    for how, save in SAVED.items():
        for path, text in files.items():
            blank.put(path, save(text))
        report = blank.check(only=["format", "numbering", "supersede", "reference"])
        assert (how, brief(report), report.checked["entries"]) == (how, [f"fail supersede {layout.id_of(3)}"], 3)


@pytest.mark.parametrize(
    ("text", "ids"),
    [
        ("## ADR 1: A\n## ADR #2: B\n## ADR-003 C", "ADR 1|ADR #2|ADR-003"),
        ("## DECISION-0001 — ADR-0007 — A\n## DECISION-0002", "DECISION-0001|DECISION-0002"),
        ("## DEC-001\n## DEC-002", "DEC-001|DEC-002"),
        ("## [ERR-001] A [Resolved]\n## ERR-002 · open — B\n## ERR-003：C", "ERR-001|ERR-002|ERR-003"),
        ("### E1. A\n### e2. B\n### v1. C", "E1|E2"),
        ("### E1. A\n### E1 (update)\n### E1. Update the docs", "E1|E1"),
        ("## ERR-API-001: A\n## ERR-API-002: B", "API-001|API-002"),
        ("## ERR-20260301-001: A\n## DEC-2026-002: B", "ERR-20260301-001|DEC-2026-002"),
        ("## 2026-03-01\n### E1. A\n## 2026-03-02\n## 2026-03-03\n## 2026-03-04", "E1"),
        ("### E1. A\n## 1 · Step\n## 2 · Step\n## 3 · Step\n### E2. B", "E1|E2"),
        ("### 2 — B\n## 1 · Step\n## 2 · Step\n### 1 — A\n## 1 · Step", "2|1"),
        ("## 1. A\n### 1. Option\n### 2. Option\n### 3. Option\n## 2. B", "1|2"),
        ("## Decision 1: A\n## [002] B\n## 3 reasons", "1|002"),
        ("```\n### N — Title\n### 9 — Sample\n```\n### 1 — A", "1"),
        ("## 2026-03-01 — A\n## 2026-03-01 — A\n## YYYY-MM-DD — B", "2026-03-01-a|2026-03-01-a-2"),
        ("## 2026-03-01\nNew.\n## 2026-03-01\nOld.", "2026-03-01-new|2026-03-01-old"),
        (
            "## Mon 2026-03-02 — A\n## B (2026-03-03, revised)\n## 2026-02-30 — C",
            "2026-03-02-a|2026-03-03-b|2026-02-30-c",
        ),
        ("## d-001 — A\n## D–002 — B\n## D 003: C\n## D_004 — D", "D-001|D-002|D-003|D-004"),
        ("## 4 — D\n### 1 — A\n### 2 — B\n### 3 C", "4|1|2|3"),
        ("## 2026-03-01\n**E1 — a.**\n## 2026-03-02\n**E1 — b.**\n## 2026-03-03\n**E4 — c.**", "E1|E1|E4"),
        ("**2026-03-01 · A.** no stop\n**2026-03-02 · B.** text", "2026-03-01-a|2026-03-02-b"),
        ("## July 26, 2026: A\n## B (26 July 2026)\n## [2026-07-26 10:15] C", "2026-07-26-a|2026-07-26-b|2026-07-26-c"),
        ("# Log (2026-03-09)\n## 2026-03-01 — A [Resolved]\n### Update (2026-03-05)", "2026-03-01-a"),
        ("## 2026-03 — Spring\n### 2026-03-01 — A\n## 2026-04 — B", "2026-03-01-a|2026-04-b"),
        ("## 2026-03-01 — A\n### 1. Step\n### 2. Step\n### 3. Step\n## 2026-03-02 — B", "2026-03-01-a|2026-03-02-b"),
        ("## 2026-03-01 A\n### S3: costs\n## 2026-03-02 B\n## 2026-03-03 C", "2026-03-01-a|2026-03-02-b|2026-03-03-c"),
        ("**E1 — a title that\nwraps.** Text\n\n- **E2b:** More.\n\n**E2150000-aa — no.**", "E1|E2b"),
        ("**E1 — a.** As in\n**E1**: so.\n\n**S3:** a bucket.\n\n**E124-B — b.**", "E1|E124-B"),
        (table("ID ; Title", "E1 ; a", "E2 ; b", "E3 ; c") + "\n**E1 — a.**\n\n**E2 — b.**", "E1|E2"),
        (
            table("ID ; Title", "D1 ; a") + "\n" + table("ID ; Title", "D2 ; b") + "\n" + table("ID ; Owner", "D1 ; x"),
            "D1|D2",
        ),
        (
            table("Date ; Decision", "2026-03-01 ; Use it", "2026-03-01 ; Drop it"),
            "2026-03-01-use-it|2026-03-01-drop-it",
        ),
        (table("Size ; Cost", "1 ; low", "2 ; high") + "\n" + table("ID ; VALUE ; COMMAND", "DRV-01 ; 1 ; `true`"), ""),
    ],
    ids=lambda value: value[:30],
)
def test_which_form_a_file_has(text, ids):
    assert "|".join(entry.id for entry in read(f"{text}\n").entries) == ids


@pytest.mark.parametrize("days", [4, 12])
def test_headings_with_ids_beside_more_of_another_form_are_a_note(days):
    found, (problem,) = read(
        "".join(f"## 2026-03-{day:02} — A\n" for day in range(1, days + 1)) + "### Q1: a\n### Q2: b\n"
    )
    assert (len(found), problem.finding.status) == (days, "note")


def test_an_entrys_steps_belong_to_it_and_a_numbered_section_does_not():
    text = "## 1 · Errors\n### E1. A\n## 1 · Step\n## 2 · Step\nStatus: a\n### E2. B\n## 2 · Notes\nStatus: b\n"
    assert [entry.status for entry in read(text).entries] == ["a", ""]


def test_a_lone_id_of_another_series_in_a_long_log_is_a_note():
    entries, (problem,) = read("".join(f"## D{n}. A\n" for n in range(1, 11)) + "## RFC-7231: Quoted\n")
    assert (len(entries), problem.finding.status, problem.finding.line) == (10, "note", 11)


@pytest.mark.parametrize(
    "body",
    [
        "- Status: accepted (2026-03-01); more",
        "* status: accepted",
        "Status: accepted.",
        "*Status:* accepted",
        "**Status.** accepted",
        "**Status**\naccepted",
        "**Date:** 2026-03-01 · **Status:** accepted · **By:** us",
        "Date: 2026-03-01 · Status: accepted",
        "#### Status\n\n✅ Accepted\n\nMore.",
        "#### Status: Accepted",
        table(" ; ", "Date ; today", "**Status** ; accepted"),
        table("Status ; Date", "accepted ; today"),
    ],
)
def test_each_form_of_a_status(body):
    assert [entry.status for entry in read(f"### E1. Title\n\n{body}\n\nText.\n").entries] == ["accepted"]


def test_words_before_a_colon_in_a_sentence_are_no_field():
    (entry,) = read("### E1. Title\nCause: it was run by\nCron: twice, for\nthe reason: none.\n").entries
    assert [field.name for field in entry.fields] == ["cause"]


def test_a_named_file_with_no_entry_says_what_was_looked_for(repo):
    finding = only(repo.put("NOTES.md", "# Notes\n\n## Use queues\n").published(entries=["LEDGER.md", "NOTES.md"]))
    assert all(form in finding.hint for form in ("headings", "lead-ins", "rows", "0001-title.md"))


def test_a_row_that_is_cut_off_from_a_table_of_entries_is_not_lost_in_silence(blank):
    report = LAYOUTS["rows"].write(blank).add("| D004 | Use logs | accepted | Cheap. |", "notes/log.md").published()
    assert brief(report) == ["fail format D004"]


@pytest.mark.parametrize("ids", [("D1", "D2", "D3", "D4"), [f"2026-03-0{day}" for day in (1, 2, 3, 4)]])
def test_rows_that_blank_lines_cut_off_are_one_finding_and_still_entries(blank, ids):
    first, second, third, fourth = (f"| {id} | Use it | accepted |\n" for id in ids)
    rows = f"| ID | Title | Status |\n| --- | --- | --- |\n{first}\n{second}{third}\n<!-- new -->\n{fourth}"
    report = blank.put("LEDGER.md", rows).put("README.md", f"See {ids[2]} and {ids[3]}.\n").published()
    assert (only(report).line, report.checked["entries"]) == (5, 4)
    assert blank.call("count", "entries", "--where", "status=accepted").out == "4\n"


def test_each_decision_may_number_its_own_risks(blank):
    risks = "\n" + table("ID ; Risk", "R1 ; cost")
    assert brief(LAYOUTS["ids"].write(blank, {1: risks, 2: f"{risks}\nSee R7."}).published()) == []


@pytest.mark.parametrize("name", ["ids", "numbers", "dates", "dates last", "adr-tools"])
def test_a_non_breaking_space_that_unmakes_a_heading_is_named(blank, name):
    path = LAYOUTS[name].path_of(3)
    report = LAYOUTS[name].write(blank).edit(path, "## ", "##\u00a0").published()
    named = {found.status for found in report.findings if "non-breaking" in (found.hint or "")}
    assert named == {"note" if name == "adr-tools" else "fail"}


def test_a_second_table_of_the_same_ids_is_an_index_in_all_its_rows():
    text = table("ID ; Title", "D1 ; a", "D2 ; b") + "\n" + table("ID ; Owner", "D1 ; x", "D2 ; y", "D9 ; z")
    assert [entry.id for entry in read(text).entries] == ["D1", "D2"]
