import shlex
from datetime import date

import pytest

from kit import TOKEN, blocks, brief, table

JULY = date(2026, 7, 1)
RENEW = ("--evidence", "DRV-01: read | again", "--expires", "2026-12-01", "--as-of", "2026-07-01")
BOLD = "**Status:** verified\n**Basis:** consumer\n**Evidence:** [a log](src/a.py)\n**Expires:** 2026-06-01"
FORMS = [
    BOLD,
    BOLD.replace("\n", " · "),
    BOLD.replace("\n", " "),
    f"{BOLD} (a quarter)\n\nThe text.",
    "**Status:** verified\n**Basis:** derived\n"
    "**Evidence:**\n- [a log](src/a.py)\n- a mail\n\n**Expires: 1 June 2026.**",
    "- Status: verified\n- Basis: consumer\n- Evidence: [a log](src/a.py)\n- Expires: 2026-06-01\n\nThe text.",
    "```yaml\nstatus: verified\nbasis: consumer\n"
    "evidence: 'https://example.com/a'\nexpires: 2026-06-01\n```\nThe text.",
    "#### Status\nVerified\n\n#### Basis\nconsumer\n\n#### Evidence\n[a log](src/a.py)\n\n#### Expires\n2026-06-01",
    "The text, with no field.",
    BOLD.replace("2026-06-01", "~~2026-03-01~~ 2026-06-01"),
]


@pytest.fixture
def frozen(repo):
    return repo.claim("2", "tallymark count files 'src/*'").put("tallymark.yaml", "append-only: text\n")


@pytest.mark.parametrize("form", FORMS)
def test_a_frozen_verdict_is_renewed_in_its_own_form(frozen, form):
    frozen.add(f"### F3. Mail arrives\n{form}\n\n### F4. Next").push()
    for _ in range(2):
        frozen.call("recheck", "f3", *RENEW)
        report = frozen.published(as_of=JULY)
        assert brief(report) == []
        assert "append-only" not in {found.rule for found in report.findings}
    assert brief(frozen.check(as_of=date(2026, 12, 2))) == ["pending evidence F3"]
    assert ("src/a.py" in frozen.read("LEDGER.md")) == ("src/a.py" in form)


def test_a_row_is_renewed_and_keeps_its_line_ends(frozen):
    head = "ID ; CLAIM ; DATE ; SOURCE ; STATUS ; BASIS ; EXPIRES"
    rows = table(head, "AST-01 ; It runs. ; 2026-01-01 ; the owner ; verified ; writer ; 2026-06-01")
    frozen.put("RESEARCH.md", rows.replace("\n", "\r\n")).call("recheck", "AST-01", *RENEW, "--basis", "derived")
    after = "AST-01 ; It runs. ; 2026-07-01 ; DRV-01: read | again ; verified ; derived ; 2026-12-01"
    assert frozen.read("RESEARCH.md") == table(head, after).replace("\n", "\r\n")


@pytest.mark.parametrize(
    ("entry", "more", "said"),
    [
        (BOLD, ("--evidence", "it looked fine"), "names nothing that a reader can check"),
        (FORMS[4], ("--evidence", "it looked fine"), "names nothing that a reader can check"),
        (BOLD, ("--evidence", "DRV-01 and DRV-09"), "DRV-09"),
        (BOLD, ("--evidence", f"DRV-01 with {TOKEN}"), "GitHub token"),
        (BOLD, ("--evidence", " "), "empty"),
        (BOLD, ("--expires", "2026-05-01"), "renews nothing"),
        (BOLD, ("--expires", "soon"), "no date"),
        (BOLD.replace("consumer", "writer"), (), "--basis"),
        (f"{BOLD}\n**Superseded by:** F2", (), "superseded"),
    ],
)
def test_what_renews_nothing_writes_nothing(frozen, entry, more, said):
    before = frozen.add(f"### F3. Mail arrives\n{entry}").files()
    assert said in frozen.call("recheck", "F3", *RENEW, *more, exit=1).err
    assert frozen.files() == before


def test_new_writes_no_naked_verdict(repo):
    assert "has no Basis" in repo.call("new", "F", "It works", "--field", "Status=verified", exit=1).err


def test_the_manuals_example(blank):
    blank.put("LEDGER.md", blocks("verdicts.md", "markdown")[0]).put("logs/inbox.txt", "1").put("logs/june.txt", "2")
    assert brief(blank.published(as_of=JULY)) == ["pending evidence D1"]
    blank.call(*shlex.split(blocks("verdicts.md", "sh")[0])[1:])
    assert brief(blank.published(as_of=JULY)) == []
    assert "**Rechecked:** 2026-06-02; the evidence was: `[a test" in blank.read("LEDGER.md")


def test_evidence_that_is_gone_is_no_dead_link(frozen):
    frozen.add(f"### F3. Mail arrives\n{BOLD}").push()
    frozen.git("mv", "src/a.py", "src/c.py")
    assert "never expires" in frozen.call("recheck", "F3", "--evidence", "DRV-01", "--expires", "never").out
    assert brief(frozen.published()) == []
