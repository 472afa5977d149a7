import pytest

from tallymark.parse.entries import read_entries
from tallymark.parse.files import parse_document
from tallymark.parse.inlines import render_one_line
from tallymark.util.values import get_first_clause


def read(text):
    return read_entries([parse_document("LEDGER.md", text.encode())])


@pytest.mark.parametrize(
    ("heading", "id"),
    [
        ("### E2. Title", "E2"),
        ("# E2: Title", "E2"),
        ("###### E2 — Title", "E2"),
        ("## E2—Title", "E2"),
        ("## Q-002 — Title", "Q-002"),
        ("## Q2 – Title", "Q2"),
        ("## Q2 - Title", "Q2"),
        ("## Q2: Title", "Q2"),
        ("### E2.iOS broke", "E2"),
        ("### E2-Title", "E2"),
        ("> A quote\n### E2. Title", "E2"),
        ("- An item\n### E2. Title", "E2"),
        ("### ~~E2. Title~~", "E2"),
        ("### ⚠️ E2. Title", "E2"),
        ("### E1 to E3", None),
        ("### E1.2 A part", None),
        ("### E1-era notes", None),
        ("## ERR-012 - Title", "ERR-012"),
        ("## ERR\u2011012\u00a0– Title", "ERR-012"),
        ("### E11b. Title", "E11b"),
        ("### E124-B — Title", "E124-B"),
        ("### **E2.** Title", "E2"),
        ("E2. Title\n---", "E2"),
        ("### E2 Title", "E2"),
        ("### S3 bucket policy", None),
        ("### D3.js charts", None),
        ("### E2E tests: why", None),
        ("### E1–E3: a summary", None),
        ("### E2150000-aaaa-bbbb", None),
        ("> ### E2. Quoted", None),
        ("<!--\n### E2. Title\n-->", None),
        ("~~~\n### E2. Title\n~~~", None),
    ],
)
def test_which_headings_are_entries(heading, id):
    assert [entry.id for entry in read(f"### E1. First\n\n{heading}\n").entries[1:]] == ([id] if id else [])


def fields(body):
    (entry,) = read(f"### E1. Title\n{body}\n").entries
    return {field.name: [get_first_clause(render_one_line(value)) for value in field.values] for field in entry.fields}


@pytest.mark.parametrize(
    "body",
    [
        "**Caught by:** a probe",
        "**Caught-By**: a probe, at night",
        "**caught_by: a probe.** Then more.",
        "Some text.\n\n- **Caught by:** [a probe](p.md) (the second)",
        "**Caught by:** a\nprobe. Then more.",
        "**Caught by:**\u00a0a probe\nThe next sentence.",
        "#### Detail\n__Caught by:__ `a probe` — late",
        "**Caught by:** a probe\n3 days later.",
        "**Caught by:** a probe\\\nand more",
        "***Caught by:*** a probe",
        "```yaml\n---\ncaught by: a probe\n---\n```",
        "```yaml\ncaught-by: a probe\n```",
    ],
)
def test_each_form_of_a_field(body):
    assert fields(body) == {"caught by": ["a probe"]}


def test_an_entry_ends_at_a_heading_no_deeper_than_its_own():
    assert fields("### Notes\n**Severity:** high") == {}


def test_yaml_values_stay_text():
    header = "```yaml\nversion: 1.10\ncommit: 0123456\nsafe: no\nday: 2026-13-01\ntags: [é, __x__]\n```"
    assert fields(header) == {
        "version": ["1.10"],
        "commit": ["0123456"],
        "safe": ["no"],
        "day": ["2026-13-01"],
        "tags": ["é", "__x__"],
    }


def test_yaml_further_down_is_a_sample():
    assert fields("A sample:\n```yaml\nstatus: [\n```") == {}


@pytest.mark.parametrize(
    ("yaml", "line", "words"),
    [
        ("é: 1\né: 2", 4, "repeated"),
        ("caught by: 1\nCaught_by: 2", 4, "repeated"),
        ("a: &x 1\nb: *x", 4, "alias"),
        ("a: b: c", 3, "bad YAML"),
        ("a: " + "[" * 60, 3, "nested deeper"),
        ("a: 1\n---\nb: 2", 4, "second document"),
        ("- a", 3, "no keys"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_a_bad_header_is_a_finding_at_its_line(yaml, line, words):
    entries, (problem,) = read(f"### E1. Title\n```yaml\n{yaml}\n```\n")
    assert (len(entries), problem.finding.line, problem.finding.id) == (1, line, "E1")
    assert words in problem.finding.message


@pytest.mark.parametrize(
    ("text", "retracted"),
    [
        ("### E1. RETRACTED. Title", True),
        ("### E1. Title [Retracted]", True),
        ("### E1. Title\n**Status:** Retracted, see below", True),
        ("### E1. Title\nstatus: retracted", True),
        ("### E1. Title\n```yaml\nstatus: retracted\n```", True),
        ("### E1. Retracted papers were cited", False),
        ("### E1. Title\n**Status:** not retracted", False),
    ],
)
def test_retraction(text, retracted):
    assert read(text).entries[0].is_retracted is retracted


def test_a_link_label_does_not_run_on_over_an_entry(repo):
    report = repo.add("[ open\n\n### F3. Between\n\n\\[x]: y").check()
    assert report.checked["entries"] == 3
