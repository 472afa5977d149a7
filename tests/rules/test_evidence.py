from datetime import date

import pytest

from kit import brief, only, table


@pytest.mark.parametrize(
    ("day", "source", "failures"),
    [
        ("2026-02-28", "the owner", 0),
        ("1 March 2026", "F1", 0),
        ("2026-02-30", "F1", 1),
        ("soon", "F1", 1),
        (" ", "—", 2),
    ],
)
def test_an_assertion_has_a_date_and_a_source(repo, day, source, failures):
    repo.put("AGENTS.md", table("ID ; CLAIM ; DATE ; SOURCE", f"AST-01 ; It runs at night. ; {day} ; {source}"))
    assert brief(repo.published()) == ["fail evidence AST-01"] * failures


JUNE, JULY = date(2026, 6, 1), date(2026, 7, 1)


def verdict(status="verified", basis="consumer", evidence="DRV-01", expires=None, id="F3"):
    fields = {"Status": status, "Basis": basis, "Evidence": evidence, "Expires": expires}
    return "\n".join([f"### {id}. Mail arrives", *(f"**{name}:** {text}" for name, text in fields.items() if text)])


@pytest.fixture
def claimed(repo):
    return repo.claim("2", "tallymark count files 'src/*'")


@pytest.mark.parametrize(
    ("fields", "about"),
    [
        ({}, None),
        ({"status": "✅ Settled, at last", "basis": "Derived (twice)"}, None),
        ({"status": "open", "basis": "writer", "evidence": None}, None),
        ({"status": "not verified", "basis": None, "evidence": None}, None),
        ({"status": "unverified", "basis": None, "evidence": None}, None),
        ({"status": "Re-verified", "basis": "writer"}, "Basis"),
        ({"basis": "writer"}, "Basis"),
        ({"basis": "testimony"}, "Basis"),
        ({"basis": "hypothesis"}, "Basis"),
        ({"basis": None}, "Basis"),
        ({"basis": "we looked at it"}, "Basis"),
        ({"status": "open", "basis": "consumr"}, "Basis"),
        ({"status": "open", "basis": "the team prefers it"}, None),
        ({"evidence": None}, "Evidence"),
        ({"evidence": "we saw no error"}, "Evidence"),
        ({"evidence": "F1"}, "Evidence"),
        ({"evidence": "run 12ab34cd"}, "Evidence"),
        ({"evidence": "[above](#f3-mail-arrives)"}, "Evidence"),
        ({"evidence": "none <!-- DRV-01 -->"}, "Evidence"),
        ({"evidence": "none\n**Note:** DRV-01"}, "Evidence"),
        ({"evidence": "[the log](src/a.py)"}, None),
        ({"evidence": "https://example.com/run/1"}, None),
        ({"evidence": "the inbox had it.\nSee `DRV-01`."}, None),
        ({"evidence": "two things\n\n- the inbox\n- Count: DRV-01"}, None),
        ({"evidence": "\n- **Run:** DRV-01"}, None),
        ({"evidence": "the run.\nCount: DRV-01"}, None),
        ({"evidence": "~~DRV-01~~ gone"}, "Evidence"),
        ({"status": "~~open~~ verified", "basis": "~~consumer~~ writer"}, "Basis"),
        ({"status": ":white_check_mark: Verified", "basis": None}, "Basis"),
        ({"expires": "~~2099-01-01~~ 2001-01-01"}, "Expires"),
        ({"evidence": "DRV-01 **Expires:** 2001-01-01"}, "Expires"),
        ({"expires": "never mind"}, "Expires"),
        ({"expires": "never"}, None),
        ({"expires": "soon"}, "Expires"),
        ({"expires": "2099-02-30"}, "Expires"),
        ({"expires": "03/04/2099"}, "Expires"),
        ({"status": "open", "basis": None, "expires": "after 24 hours"}, None),
    ],
)
def test_what_supports_a_verdict(claimed, fields, about):
    report = claimed.add(verdict(**fields)).check(only="evidence")
    assert [(found.id, found.about) for found in report.findings if found.status != "note"] == [("F3", about)] * bool(
        about
    )


def test_the_message_says_which_evidence_would_do(claimed):
    finding = only(claimed.add(verdict(basis="writer")).published())
    assert "our side saw no error" in finding.message
    assert "`consumer`" in finding.hint


def test_a_commit_is_evidence_where_a_clone_can_tell(repo, forge):
    first = repo.commit()
    repo.commit()
    assert brief(repo.add(verdict(evidence=f"the drill of {first}")).published()) == []
    assert brief(forge.clone("log", "--depth=1").check(only="evidence")) == ["pending evidence F3"]


@pytest.mark.parametrize(("basis", "found"), [("consumer", []), ("writer", ["fail evidence F3"])])
@pytest.mark.parametrize(
    "form",
    [
        "```yaml\nstatus: verified\nbasis: {}\nevidence:\n  - a mail\n  - DRV-01\n```",
        "```yaml\nstatus: verified\nbasis: {}\nevidence: '[a log](src/a.py)'\n```",
        "#### Status\nVerified\n\n#### Basis\n{}\n\n#### Evidence\n\n##### Logs\nDRV-01.",
        "- Status: verified\n- Basis: {}\n- Evidence: DRV-01",
        "**Status: verified.** **Basis: {}.** **Evidence:** DRV-01",
        "#### Status\nVerified\n\n#### Basis\n{}\n\n#### Evidence\nA mail.\n\nAnd DRV-01.",
        "\n| Field | Value |\n| --- | --- |\n| Status | verified |\n| Basis | {} |\n| Evidence | DRV-01 |",
        "\n## Index\n\n| ID | STATUS | BASIS | EVIDENCE |\n| - | - | - | - |\n| F3 | verified | {} | DRV-01 |",
    ],
)
def test_each_form_of_field(claimed, form, basis, found):
    assert brief(claimed.add(f"### F3. Mail arrives\n{form.format(basis)}").check(only="evidence")) == found


@pytest.mark.parametrize(
    ("cells", "found"),
    [
        ("DRV-01 ; verified ; derived ; 2026-07-01", []),
        ("the owner ; - ; testimony ; -", []),
        ("the owner ; verified ; derived ; -", ["fail evidence AST-01"]),
        ("DRV-01 ; settled ; writer ; -", ["fail evidence AST-01"]),
        ("the owner ; - ; - ; 2026-06-30", ["pending evidence AST-01"]),
    ],
)
def test_a_row(claimed, cells, found):
    rows = ("ID ; CLAIM ; DATE ; SOURCE ; STATUS ; BASIS ; EXPIRES", f"AST-01 ; It runs. ; 2026-01-01 ; {cells}")
    assert brief(claimed.add(table(*rows), "AGENTS.md").check(only="evidence", as_of=JULY)) == found


def test_a_verdict_stands_on_its_last_day_and_no_longer(claimed):
    claimed.add(verdict(expires="1 June 2026")).push()
    assert brief(claimed.check(as_of=JUNE)) == []
    assert brief(claimed.check(as_of=date(2026, 6, 2))) == ["pending evidence F3"]
    assert claimed.check(as_of=JUNE).checked["verdicts"] == 1


@pytest.mark.parametrize(
    ("pointer", "newer", "found"),
    [
        ("**Superseded by:** F4", "**Supersedes:** F3", []),
        ("**Retracted by:** F4", "**Retracts:** F3", []),
        ("**Amended by:** F4", "**Amends:** F3", ["pending evidence F3"]),
        ("**Superseded by:** F9", "", ["pending evidence F3"]),
        ("**Superseded by:** F4", "**Supersedes:** F3\n**Status:** retracted", ["pending evidence F3"]),
    ],
)
def test_only_a_successor_that_stands_ends_an_expiry(claimed, pointer, newer, found):
    claimed.add(f"{verdict(expires='2026-06-01')}\n{pointer}\n\n### F4. Again\n{newer}")
    assert brief(claimed.check(only="evidence", as_of=JULY)) == found


def test_an_expiry_that_is_put_off_or_dropped_is_noted(claimed):
    claimed.add(verdict(expires="2026-06-01")).push()
    for old, new in (("2026-06-01", "2099-06-01"), ("**Expires:** 2099-06-01", "")):
        assert brief(claimed.edit("LEDGER.md", old, new).check(only="append-only"), "note") == ["note append-only F3"]


def test_the_day_also_sets_the_clock_of_age(repo):
    repo.claim("<= 24", "tallymark age src/a.py").push()
    assert (brief(repo.check()), brief(repo.check(as_of=date(2099, 1, 1)))) == ([], ["fail claim DRV-01"])
