"""Logs whose entries are list items, and headings that open with the name of a phase or with a range."""

import pytest

from tallymark.parse.entries import find_range_keys, read_entries
from tallymark.parse.files import parse_document

VERBS = ("Pin", "Warm", "Tag")
TOKEN = "never-trust-a-token"


def parse(text, path):
    """Parse a text in which a `/` with spaces stands for a blank line."""
    return parse_document(path, (text.replace(" / ", "\n\n") + "\n").encode())


def read(text, path="lessons.md"):
    """Return the ids of the entries, and the number of notes."""
    entries, problems = read_entries([parse(text, path)])
    return " ".join(entry.id for entry in entries), len(problems)


@pytest.mark.parametrize("path", ["lessons.md", "DECISIONS.md"])
@pytest.mark.parametrize(
    "layout", ["{}\n{}\n{}", "## Build / {}\n{} / ## Shipping / {}", "## Decisions / {} / {} / {}"]
)
@pytest.mark.parametrize(
    ("item", "id"),
    [
        ("- **2026-03-0{n} — {title}.** Text.", "2026-03-0{n}-{slug}"),
        ("- 2026-03-0{n}: {title}. Text.\n  - 2026-04-01: a detail", "2026-03-0{n}-{slug}"),
        ("* [2026-03-0{n}] {title}", "2026-03-0{n}-{slug}"),
        ("- **2026-03-0{n}**: {title}. Text.", "2026-03-0{n}-{slug}"),
        ("- 2026-03-0{n} — **{title}.** Text.", "2026-03-0{n}-{slug}"),
        ("- **D{n} — {title}.** Text.", "D{n}"),
        ("- D{n}. {title}. Text.", "D{n}"),
        ("- 2026-03-01 — D{n}: {title}", "D{n}"),
        ("{n}. **{title}.** Text.\n   - **Why:** so.", "{slug}"),
        ("- **{title}**: text", "{slug}"),
    ],
)
def test_the_items_are_the_entries(path, layout, item, id):
    values = [{"n": n, "title": f"{verb} it", "slug": f"{verb.lower()}-it"} for n, verb in enumerate(VERBS, 1)]
    text = "# Log / " + layout.format(*(item.format(**one) for one in values))
    assert read(text, path) == (" ".join(id.format(**one) for one in values), 0)


@pytest.mark.parametrize(
    ("text", "ids"),
    [
        ("- Never trust a token. It expires.\n- Pin each image", f"{TOKEN} pin-each-image"),
        ("## Security / - Never trust a token.\n- Pin each image", f"{TOKEN} pin-each-image"),
        ("- **2026-03-01: A.** x\n- **Never trust a token.** y\n  - **A nested point.** z", f"2026-03-01-a {TOKEN}"),
        ("- **D1 — A.** x\n- D2: B", "D1 D2"),
        ("- **D12 — A.** x\n- **D13 — B.** y", "D12 D13"),
        ("- D1: A\n- D2: B\n- D2: C\n- D1: D\n- D5: E", "D1 D2 D2 D1 D5"),
        ("## Use queues / - **Cheap**: a\n- **Known**: b / ## Use Redis / - **Fast**: c", "use-queues use-redis"),
        ("- **A (2026-03-01).** x\n- **B (2026-03-02).** y", "2026-03-01-a 2026-03-02-b"),
        ("- **S3: costs**: x\n- **Never trust a token**: y", f"s3-costs {TOKEN}"),
        ("## 2026-03-01 / - D1: A\n- D2: B / ## 2026-03-02 / - D3: C", "D1 D2 D3"),
        ("- Add one each day. / ## Build / - **Pin it**: x / ## Open questions / - **Tag it**: y", "pin-it"),
        ("- YYYY-MM-DD: what happened\n- [ ] Try it again later\n- 2026-03-01: A", "2026-03-01-a"),
    ],
)
def test_other_logs_of_items(text, ids):
    assert read(f"# Lessons / {text}") == (ids, 0)


def test_paragraphs_that_open_with_a_bold_sentence_are_read_like_items():
    text = "## Build / **Pin each image.** a / **Tag each one.** b / c / **Warm each cache.** / **Time each run.**"
    assert read(f"# Lessons / {text}") == ("pin-each-image tag-each-one warm-each-cache time-each-run", 0)


@pytest.mark.parametrize(
    "body",
    [
        "- **Problem:** it broke\n- **Fix:** we waited",
        "- **Ongelma**: a\n- **Korjaus**: b",
        "- Cause: it was too cold\n- Rule: warm it up first",
        "- It broke last week.\n- We waited for it.",
        "It took us a long time to see what had gone wrong here. / - **Disks**: full\n- 2026-03-01: seen",
    ],
)
def test_bullets_in_the_body_of_an_entry_are_no_entries(body):
    assert read(f"# L / ## Never trust a token / {body} / ## Pin each image / {body}") == (f"{TOKEN} pin-each-image", 0)
    assert read(f"# L / ## 2026-03-01 — A / {body} / ## 2026-03-02 / {body}") == ("2026-03-01-a 2026-03-02", 0)


@pytest.mark.parametrize("path", ["README.md", "GUIDE.md"])
def test_a_list_in_another_document_is_no_log(path):
    assert read("# Guide / - **Pin each image.** a\n- **Never trust a token.** b", path) == ("", 0)


@pytest.mark.parametrize(
    ("text", "ids"),
    [
        ("## 2026-03-01 / - **Pin each image.** a\n- **Never trust a token.** b", "2026-03-01"),
        ("## We lost a day to it / - **Pin each image.** a\n- **Never trust a token.** b", "we-lost-a-day-to-it"),
        ("## 1. Build / - **Pin each image.** a\n- **Tag each one.** b / ## 2. CI / - **Time each run.** c", "1 2"),
        ("- D1: A\n- D2: B\n- Never trust a token", "D1 D2"),
    ],
)
def test_items_that_may_be_entries_get_a_note(text, ids):
    assert read(f"# Lessons / {text}") == (ids, 1)


def make_log(names, suffix=""):
    return "# Log / " + " / ".join(f"## {name} — Step {n}{suffix} / Text." for n, name in enumerate(names.split()))


@pytest.mark.parametrize(
    ("names", "suffix"),
    [
        ("PD1 PD1 PD1 PD2 PD2 PD5", ""),
        ("PD0 PD1 PD1 PD2 PD2 PD2", " (2026-03-01)"),
        ("P0 P1 N1 N3 C2", " (2026-03-01)"),
    ],
)
def test_the_names_of_phases_are_no_ids(names, suffix):
    entries, problems = read_entries([parse(make_log(names, suffix), "lessons.md")])
    assert [entry.key.is_numbered for entry in entries] == [False] * len(names.split())
    assert [problem.finding.status for problem in problems] == ["note"]
    assert read(make_log(names, suffix), "LEDGER.md") == (names, 0)


@pytest.mark.parametrize(
    "names", ["D1 D2 D2 D4", "D1 D2 D2 D3 D3 D5", "D1 D2 D3 D4 D2 D3 D4", "E1 E3 D1 D2 F2", "D-1 D-1 D-1 D-2 D-2 D-5"]
)
def test_a_series_with_mistakes_keeps_its_ids(names):
    assert read(make_log(names, " (2026-03-01)"), "DECISIONS.md") == (names, 0)


@pytest.mark.parametrize(
    ("text", "numbers"),
    [
        ("## ADR-001 .. ADR-003 / See elsewhere. / ## ADR-004: A", [1, 2, 3]),
        ("## D1: A / ## D2–D3 / See elsewhere.", [2, 3]),
        ("## ADR-002 to ADR-003 (moved)", [2, 3]),
        ("## D1–D3 / ### D1: A / ### D3: C", []),
        ("## D1 - 3 retries", []),
    ],
)
def test_a_heading_may_stand_for_a_range(text, numbers):
    document = parse(text, "DECISIONS.md")
    assert sorted(key.number for key in find_range_keys([document], read_entries([document]).entries)) == numbers


@pytest.mark.parametrize("path", ["lessons.md", "LEDGER.md"])
@pytest.mark.parametrize("layout", ["{} / {}", "{}\n{}", "## Build / {} / - a point of it / {} / More."])
@pytest.mark.parametrize("line", ["2026-03-0{n} — Pin it. Text.", "[2026-03-0{n}] Pin it", "{n} March 2026: Pin it"])
def test_paragraphs_that_open_with_a_date_are_entries(path, layout, line):
    text = "# Log / " + layout.format(line.format(n=1), line.format(n=2))
    assert read(text, path) == ("2026-03-01-pin-it 2026-03-02-pin-it", 0)


@pytest.mark.parametrize(
    ("text", "ids"),
    [
        ("2026-03-01 was a bad day. / 2026-03-02 was no better.", ""),
        ("## Never trust a token / It expires. / 2026-03-01: seen. / 2026-03-02: seen again.", TOKEN),
        ("## 2026-03-01 — A / 2026-03-02: seen. / 2026-03-03: seen again.", "2026-03-01-a"),
    ],
)
def test_a_date_in_the_text_of_an_entry_opens_no_entry(text, ids):
    assert read(f"# Lessons / {text}")[0] == ids
