import pytest

from kit import brief, only, table
from layouts import LAYOUTS

RULES = "fields: {F: {Severity: [low, high], caught_by: required, from: F3}}\n"


@pytest.mark.parametrize(
    ("body", "about"),
    [
        ("**Severity:** High, and costly\n- Caught by: a probe", []),
        ("```yaml\nseverity: low\ncaught by: me\n```", []),
        ("**Severity:** low\n**Caught by:**\n- a probe", []),
        ("**Severity:** low\n#### Caught by\nA probe.", []),
        ("**Status:** retracted", []),
        ("**Severity:** highest\n**Caught by:** a probe", ["Severity: highest"]),
        ("**Severity:** low\n**Severity:** awful\n**Caught by:** me", ["Severity: awful"]),
        ("**Caught by:** —\n**Severity:** low", ["caught_by"]),
        ("```\n**Severity:** low\n```", ["Severity", "caught_by"]),
    ],
)
def test_required_and_allowed(repo, body, about):
    findings = repo.put("tallymark.yaml", RULES).add(f"### F3. Title\n{body}").published().findings
    assert [(found.rule, found.status, found.id, found.about) for found in findings] == [
        ("fields", "fail", "F3", name) for name in about
    ]


def test_without_from_it_holds_for_every_entry(repo):
    report = repo.put("tallymark.yaml", "fields: {f: {Cause: required}}").published()
    assert brief(report) == ["fail fields F1", "fail fields F2"]


def test_each_layout(blank, layout):
    assert brief(layout.write(blank, settings=f"fields: {{{layout.series}: {{Status: [accepted]}}}}").published()) == []
    assert len(brief(layout.write(blank, settings=f"fields: {{{layout.series}: {{Status: [open]}}}}").published())) == 3


def test_a_series_that_no_entry_has(repo):
    assert only(repo.put("tallymark.yaml", "fields: {G: {Cause: required}}").published()).path == "tallymark.yaml"
    assert brief(repo.put("tallymark.yaml", "fields: {G: {Cause: required, from: G1}}").published()) == []


def test_the_index_has_fields(repo):
    repo.put("tallymark.yaml", "fields: {F: {Layer: [L1, L2, '-']}}").add("## Index\n" + table("ID ; LAYER", "F1 ; -"))
    assert brief(repo.published()) == ["fail fields F2"]
    finding = only(repo.edit("LEDGER.md", "| - |\n", "| - |\n| F2 | L9 |\n").published())
    assert (finding.source, finding.actual) == ("| F2 | L9 |", "L9")
    assert brief(repo.edit("LEDGER.md", "L9", "L2").published()) == []
    assert repo.call("count", "entries", "--where", "layer=L2").out == "1\n"
    assert "--field 'Layer=VALUE'" in repo.call("new", "F", "Third", exit=1).err
    repo.call("new", "F", "Third", "--field", "Layer=L1")
    assert (brief(repo.published()), repo.read("LEDGER.md").count("L1")) == ([], 1)
    assert len(brief(repo.edit("LEDGER.md", "## Index", "## Layers").published())) == 3


def test_an_index_that_repeats_or_lags(repo):
    repo.add("**Status:** closed\n\n## Index\n" + table("ID ; STATUS", "F1 ; open", "F1 ; open", "F2 ; open"))
    assert brief(repo.published(), "fail", "note") == ["fail fields F1", "note fields F2"]


def test_the_originals_flag(repo):
    repo.invariant("python check_agents.py --index")
    assert brief(repo.published()) == ["skip fields"]
    repo.put("tallymark.yaml", "fields: {F: {Severity: [high]}}")
    assert brief(repo.published()) == ["fail fields F2"]
    assert "fields F2" in repo.call("--index", exit=1).out


@pytest.mark.parametrize(("first", "failures"), [("2026-03-02", 2), ("20260302-use-streams", 2), ("2", 3)])
def test_from_among_dated_entries(blank, first, failures):
    settings = f"fields: {{ADR: {{Owner: required, from: {first}}}}}"
    assert len(brief(LAYOUTS["log4brains"].write(blank, settings=settings).published())) == failures


def test_a_superseded_entry_is_counted_once(repo):
    repo.add("**Status:** accepted\n\n## Index\n" + table("ID ; STATUS", "F1 ; open", "F2 ; accepted"))
    repo.call("new", "F", "Third", "--supersedes", "F2", "--field", "Status=open")
    assert repo.published().findings == ()
    assert "accepted" not in repo.read("LEDGER.md")


WHEN = "fields: {F: {Severity: [low, high], Cause: {when: {Severity: high}, values: [clock, cache]}}}"


def test_a_field_that_is_needed_only_where_another_has_a_value(repo):
    finding = only(repo.put("tallymark.yaml", WHEN).published())
    assert (finding.id, finding.message) == ("F1", "it has no field Cause; it needs one because its Severity is high")
    assert only(repo.edit("LEDGER.md", "days.\n", "days.\n**Cause:** luck\n").published()).actual == "luck"
    assert brief(repo.edit("LEDGER.md", "luck", "cache").published()) == []
    assert "F1 without its Cause" in repo.call("witness").out
    repo.call("new", "F", "Slight", "--field", "Severity=low")
    assert "--field 'Cause=VALUE'" in repo.call("new", "F", "Grave", "--field", "Severity=high", exit=1).err


def test_a_condition_reads_the_index(repo):
    repo.put("tallymark.yaml", "fields: {F: {Lesson: {when: {Subject: [tools, docs]}}}}")
    assert brief(repo.published(), "fail", "note") == ["note fields"]
    repo.add("## Index\n" + table("ID ; SUBJECT", "F1 ; shop", "F2 ; docs"))
    assert brief(repo.published(), "fail", "note") == ["fail fields F2"]


def test_a_condition_that_cannot_hold_fails(repo):
    assert "`hihg`" in only(repo.put("tallymark.yaml", WHEN.replace("y: high", "y: hihg")).published()).message
    assert "when" in only(repo.put("tallymark.yaml", "fields: {F: {Cause: {values: [a]}}}").published()).message


def test_a_new_condition_weakens_the_check(repo):
    repo.put("tallymark.yaml", "fields: {F: {Severity: required}}").push()
    report = repo.put("tallymark.yaml", "fields: {F: {Severity: {when: {Status: open}}}}").published()
    assert any("`fields` asks less of Severity" in finding.message for finding in report.findings)


def test_a_missing_index_line_is_one_finding(repo):
    repo.put("tallymark.yaml", "fields: {F: {Layer: required, Quiet: required}}")
    finding = only(repo.add("## Index\n" + table("ID ; LAYER ; QUIET", "F1 ; L1 ; no")).published())
    assert (finding.id, finding.message) == ("F2", "the index has no line for it, so it lacks Layer and Quiet")


@pytest.mark.parametrize(
    ("listed", "missing"), [((7, 8, 9), []), ((2, 7, 8, 9), []), ((7, 9), ["F8"]), ((6, 7), ["F8"]), ((9, 10), ["F10"])]
)
def test_the_flag_checks_an_index_from_where_it_starts(repo, listed, missing):
    repo.add("".join(f"### F{number}. More\n" for number in range(3, 10)))
    repo.add("## Index\n" + table("ID ; LAYER", *(f"F{number} ; L1" for number in listed))).push()
    findings = repo.json("--index", exit=int(bool(missing)))["findings"]
    assert [finding["id"] for finding in findings if finding["status"] != "note"] == missing
