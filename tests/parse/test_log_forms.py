"""Logs whose entries have plain headings, dates in odd places, or several forms."""

import unicodedata
from itertools import pairwise

import pytest

from kit import table
from tallymark.parse.entries import read_entries
from tallymark.parse.files import parse_document


def read(text, path="DECISIONS.md"):
    """Return the ids of the entries, and the lines of the notes. A `/` with spaces stands for a blank line."""
    data = (text.replace(" / ", "\n\n") + "\n").encode()
    entries, problems = read_entries([parse_document(path, data)])
    assert [entry.span for entry in entries] == sorted(entry.span for entry in entries)
    assert all(one.span.end <= other.span.start for one, other in pairwise(entries))
    lines = data.decode().split("\n")
    return " ".join(entry.id for entry in entries), [lines[problem.finding.line - 1] for problem in problems]


@pytest.mark.parametrize(
    ("text", "ids"),
    [
        ("# Lessons / ## Pin it / Text. / ## Warm the cache first", "pin-it warm-the-cache-first"),
        ("## Pin it / Text. / ## Warm it / Text.", "pin-it warm-it"),
        ("# Lessons / # Pin it / Text. / # Warm it / Text.", "pin-it warm-it"),
        (
            "# L / ## Build / ### Pin it / a / ### Warm it / b / ## Empty / ## Ship / Intro. / ### Tag it / c",
            "pin-it warm-it tag-it",
        ),
        (
            "# L / ## Pin it / ### Problem / a / ### Fix / b / ## Warm it / ### Cause: cold / a / ### Fix: heat / b",
            "pin-it warm-it",
        ),
        (
            "# L / ## Git / Intro. / ### Never force push / a / ### Rebase first / b / ## Pin it / c / ## Tag it / d",
            "never-force-push rebase-first pin-it tag-it",
        ),
        ("# L / ## Git / Intro. / ### Rebase before a merge / a / ## Pin it / b", "rebase-before-a-merge pin-it"),
        ("# Rebase before a merge / a / # Pin each image / b", "rebase-before-a-merge pin-each-image"),
        ("# Docker / a / # Git / b", "docker git"),
        ("# Acme / Intro. / # Pin each image / b", "pin-each-image"),
        ("# What we learned at Acme / Intro. / # Pin each image / b", "pin-each-image"),
        ("# L / ## Pin it / a / ### The long story / b / ## Warm it / c", "pin-it warm-it"),
        ("# L / ## How to use this file / a / ## Template / ### [Title] / a / ## Lessons / ### Pin it / a", "pin-it"),
        (
            "# L / ## Format / ### YYYY-MM-DD — Title / a / ## Build / (none yet) / ## Ship / _To be filled in._",
            "",
        ),
        ("# L / ## Pin it / a / ## 2026-03-01 — Warm it / b / ## Tag it / c", "pin-it 2026-03-01-warm-it tag-it"),
        ("# L / ## Pin it / a / ### Update (2026-03-01) / b / ## Tag it / c", "pin-it tag-it"),
        (
            "# L / ## 2026-03-01 / ### Pin it / a / ### Warm it / b / ## 2026-03-02 / ### Tag it / c",
            "pin-it warm-it tag-it",
        ),
        ("# L / ## 2026-03-01 / ### Problem / a / ### Fix / b", "2026-03-01"),
        (
            "# L / ## Pin each image / **2026-03-01, x.** a / ## Warm the cache / **2026-03-02, y.** b",
            "pin-each-image warm-the-cache",
        ),
        (
            "# L / ## Build / **2026-03-01 · Pin it.** a / ## Ship / **2026-03-02 · Tag it.** b",
            "2026-03-01-pin-it 2026-03-02-tag-it",
        ),
        (
            "# L / ## Build / ### 1. Pin it / a / ### 2. Warm it / b / ## Ship / ### 1. Tag it / c",
            "pin-it warm-it tag-it",
        ),
        ("# L / ## Pin it / a / ## S3: names are global / b", "pin-it s3-names-are-global"),
        ("# L / ## L1: Pin it / a / ## Warm it / b / ## L2: Tag it / c", "L1 warm-it L2"),
        ("# L / ## Pin it / **2026-03-05: wrong.** a / ## 2026-03-01 — Tag it / b", "pin-it 2026-03-01-tag-it"),
        ("# L / ## Architecture / - a / ## Code review / - b / ## References / - c", "architecture code-review"),
        ("# L / ## Pin it / Old. / ## Pin it / New.", "pin-it-old pin-it-new"),
        (
            "# L / ## Read the log first / a / ## A new lesson / b / ## Pin it [superseded] / c",
            "read-the-log-first a-new-lesson pin-it",
        ),
    ],
)
def test_a_log_of_lessons(text, ids):
    assert read(text, "tasks/lessons.md") == (ids, [])


@pytest.mark.parametrize(
    ("path", "is_log"),
    [
        ("DECISIONS.md", True),
        ("NOTES.md", True),
        ("ERRORS.md", True),
        (".learnings/build.md", True),
        ("LEDGER.md", False),
        ("docs/adr/README.md", False),
        ("docs/guide.md", False),
    ],
)
def test_the_name_of_a_file_tells_whether_its_sections_are_entries(path, is_log):
    ids, _ = read("# Ours / ## Who may sign off / Anyone. / ## Numbers are never reused / At all.", path)
    assert bool(ids) == is_log


@pytest.mark.parametrize(
    "title",
    [
        "Dates must be YYYY-MM-DD",
        "`{{ x }}` breaks Liquid",
        "Index: add a composite one",
        "When it fails, drop the entry",
        "[CI] Set a title",
    ],
)
def test_a_title_that_resembles_a_template_is_an_entry(title):
    ids, _ = read(f"# L / ## {title} / Text.", "LESSONS.md")
    assert ids


def test_common_fields_show_a_log_of_any_name():
    assert read("# Ours / ## Pin it / **Why:** a / ## Tag it / **Why:** b", "LEDGER.md") == ("pin-it tag-it", [])


def test_one_decision_with_its_parts_is_no_log():
    assert read("# Queues / ## Status / a / ## Context / b / ## Broker choice / c / ## Consequences / d") == ("", [])


@pytest.mark.parametrize(
    ("heading", "id", "title"),
    [
        ("Session 2026-03-01 — Pin it", "2026-03-01-pin-it", "Pin it"),
        ("Day 3 (2026-03-01): Pin it", "2026-03-01-pin-it", "Pin it"),
        ("Pin it (2026-03-01) — shipped", "2026-03-01-pin-it", "Pin it — shipped"),
        ("Pin it (late, 2026-03-01)", "2026-03-01-pin-it", "Pin it"),
        ("The outage of 1 March 2026", "2026-03-01-the-outage-of", "The outage of 1 March 2026"),
        ("~2025-11 · Pin it", "2025-11-pin-it", "Pin it"),
        ("21-ago-2026 · Pin it", "2026-08-21-pin-it", "Pin it"),
        ("21 de enero de 2026: Pin it", "2026-01-21-pin-it", "Pin it"),
        (unicodedata.normalize("NFD", "Pin it (1er août 2026)"), "2026-08-01-pin-it", "Pin it"),
        ("3. März 2026 — Pin it", "2026-03-03-pin-it", "Pin it"),
        ("5 мая 2026 — Pin it", "2026-05-05-pin-it", "Pin it"),
        ("2026年8月21日 Pin it", "2026-08-21-pin-it", "Pin it"),
        ("Pin model-2026-03-01", "pin-model-2026-03-01", "Pin model-2026-03-01"),
    ],
)
def test_a_date_anywhere_in_a_heading(heading, id, title):
    (entry,) = read_entries([parse_document("DECISIONS.md", f"# Log\n\n## {heading}\n\nText.\n".encode())]).entries
    assert (entry.id, entry.title) == (id, title)


ROWS = table("ID ; Title", "D1 ; Queues", "D2 ; Streams")
DATED_ROWS = table("Date ; Title", "2026-03-01 ; a b", "2026-03-02 ; c d")


@pytest.mark.parametrize(
    ("text", "ids"),
    [
        ("## 2026-03-01 — D1: A / ## 2026-03-02 — D2: B / ## D4: C", "D1 D2 D4"),
        ("**2026-03-01 · D1: A.** a / **2026-03-02 · D2: B.** b", "D1 D2"),
        ("## 2026-03-01 — Decision 1: A / ## 2026-03-02 — Decision 2: B", "1 2"),
        ("## 2026-03-01 — S3: A / ## 2026-03-02 — B", "2026-03-01-s3-a 2026-03-02-b"),
        (
            "## 2026-03-01 M1: A / ## 2026-03-02 M1: B / ## 2026-03-03 M1: C",
            "2026-03-01-m1-a 2026-03-02-m1-b 2026-03-03-m1-c",
        ),
        (
            "## 2026-03-01 — A / a / ## 2026-03-03 — D1: C / c / ## 2026-03-04 — D2: D / d",
            "2026-03-01-a D1 D2",
        ),
        ("## D1 Queues / a / ## D2 Streams / b / ## D4 Logs / c", "D1 D2 D4"),
        ("### D1. A / ##### A1 · Disk / ##### A4 · Memory / ### D2. B", "D1 D2"),
        ("### D1. A / #### O1: x / #### O2: y / ### D2. B / #### O1: x / #### O2: y", "D1 D2"),
        ("## 2026-03-01 — A / ##### A1 · Disk / ##### A2 · Memory", "2026-03-01-a"),
        ("## 2026-03-01 — A / ### D1: x / ### D2: y / ## 2026-03-02 — B / ### D3: z", "D1 D2 D3"),
        ("## P1: Start / ### D1: x / ## P2: End / ### D2: y", "P1 D1 P2 D2"),
        (f"{ROWS} / ## D3: Logs / ## D4: Files", "D1 D2 D3 D4"),
        (f"{ROWS} / ## D3: Logs", "D1 D2 D3"),
        (f"{ROWS} / ## D2: Logs / ## D3: Files", "D1 D2 D2 D3"),
        (f"{ROWS} / ## D1: Queues", "D1"),
        (f"## Index / {ROWS} / ## D3: Logs", "D3"),
        (f"{ROWS} / **D3 — Logs.** a", "D1 D2 D3"),
        ("**E1 — a.** x / **E2 — b.** y / ### E3. C / **E4 — d.** z / **E1 — again.** w / ### E5. E", "E1 E2 E3 E4 E5"),
        (f"{DATED_ROWS} / ## 2026-03-03 — E", "2026-03-01-a-b 2026-03-02-c-d 2026-03-03-e"),
        (f"{DATED_ROWS} / ## 2026-03-01 — A / ## 2026-03-02 — C", "2026-03-01-a 2026-03-02-c"),
        ("## 2026-03-01 — A / a / ## Use queues / b / ## 2026-03-02 — C / c", "2026-03-01-a use-queues 2026-03-02-c"),
        (
            "**Always · A.** a / **~2025-11 · B.** b / **2026-03-01 · C.** c / **Why:** d",
            "always-a 2025-11-b 2026-03-01-c",
        ),
    ],
)
def test_logs_of_several_forms(text, ids):
    assert read(f"# Log / {text}") == (ids, [])


@pytest.mark.parametrize(
    ("text", "unread"),
    [
        ("## D1: A / a / ## Use queues / b / ## D2: B / c", "## Use queues"),
        ("## D1: A / a / ## D2: B / b / ## F1 Queues / c", "## F1 Queues"),
        ("## 1. A / a / ## 2. B / b / ## Use queues / c", "## Use queues"),
        ("## 2026-03-01 — A / a / ## 2026-03-02 — B / b / ## Use queues / c", "## Use queues"),
        ("**2026-03-01 · A.** x / **Drop Redis.** y / **2026-03-02 · B.** z", "**Drop Redis.** y"),
        ("**2026-03-01 · A.** x / 2026-03-02 — Drop Redis / **2026-03-03 · B.** z", "2026-03-02 — Drop Redis"),
        ("- 2026-03-01: A\n- 2026-03-02: B / 2026-03-03: Drop Redis", "2026-03-03: Drop Redis"),
        ("**E1 — a.** x / **Later — b.** y / **E2 — c.** z", "**Later — b.** y"),
        (
            "## 2026-03-01 — A / a / ## 2026-03-02 — B / **2026-03-03 · Use queues.** c",
            "**2026-03-03 · Use queues.** c",
        ),
    ],
)
def test_what_stands_among_entries_and_is_not_read_gets_a_note(text, unread):
    assert read(f"# Log / {text}")[1] == [unread]


@pytest.mark.parametrize(
    "name",
    [
        "Index",
        "Architecture",
        "Template",
        "Open decisions",
        "📌 Pending (to decide next)",
        "How to add an entry",
        "D-NNN: Title",
        "[Date] - [Short title]",
        "[Date: YYYY-MM-DD]",
        "Template for new decisions",
        "Open questions (as of 2026-03-01)",
    ],
)
def test_a_plain_section_among_entries_gets_no_note(name):
    assert read(f"# Log / ## D1: A / a / ## {name} / b / ## D2: B / c") == ("D1 D2", [])


@pytest.mark.parametrize("labels", [("D1", "D2"), ("2026-03-01", "2026-03-02")])
@pytest.mark.parametrize("cell", ["TBD", "", "Always", "D?"])
def test_a_row_without_a_label_among_entries_gets_a_note(labels, cell):
    row = f"| {cell} | Drop Redis |"
    ids, unread = read(f"| ID | Decision |\n| - | - |\n| {labels[0]} | A |\n{row}\n| {labels[1]} | B |")
    assert (len(ids.split()), unread) == (2, [row])


@pytest.mark.parametrize(
    "row", ["| | |", "| **Storage** | |", "| ... | ... |", "| D-NNN | Title |", "| ID | Decision |"]
)
def test_a_row_that_is_no_entry_gets_no_note(row):
    assert read(f"| ID | Decision |\n| - | - |\n| D1 | A |\n{row}\n| D2 | B |") == ("D1 D2", [])


@pytest.mark.parametrize(
    ("date", "id"),
    [
        ("5 out 2025", "2025-10-05-it-broke"),
        ("5 de outubro de 2025", "2025-10-05-it-broke"),
        ("5 Sept. 2025", "2025-09-05-it-broke"),
        ("5. lipnja 2025.", "2025-06-05-it-broke"),
        ("5 lipca 2025", "2025-07-05-it-broke"),
        ("5. listopada 2025.", "2025-10-05-it-broke"),
        ("5 listopada 2025", "2025-11-05-it-broke"),
        ("5 outages 2025", "5-outages-2025-it-broke"),
        ("3 marketing 2026", "3-marketing-2026-it-broke"),
        ("Decimal 3, 2026", "decimal-3-2026-it-broke"),
    ],
)
def test_only_the_name_of_a_month_is_a_month(date, id):
    assert read(f"# L / ## {date} — It broke / Text.", "lessons.md") == (id, [])


@pytest.mark.parametrize(("column", "ids"), [("Option", ["string-encoding", "page-size"]), ("ID", ["UTF-8", "UTF-16"])])
def test_names_with_numbers_in_a_table_are_no_ids(blank, column, ids):
    rows = f"| {column} | Cost |\n| - | - |\n| UTF-8 | Low for us |\n| UTF-16 | High for us |\n"
    blank.put("DECISIONS.md", f"# Decisions\n\n## String encoding\n\n{rows}\nThe first.\n\n## Page size\n\nSmall.\n")
    assert [entry["id"] for entry in blank.json("list")["entries"]] == ids
