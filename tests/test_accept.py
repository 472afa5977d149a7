import pytest

from kit import brief, only

GAP = "accept:\n  - {rule: numbering, id: f03, reason: lost in an import}\n"


def test_it_is_a_skip_that_says_why_and_a_note_once_its_finding_is_gone(repo):
    report = repo.put("tallymark.yaml", GAP).add("### F4. After").published()
    assert (report.exit, brief(report)) == (0, ["skip numbering F3"])
    assert "lost in an import" in only(report).message
    assert repo.check(strict=True).exit == 1
    finding = only(repo.add("### F3. Found").published(), "note")
    assert repo.check().exit == repo.check(strict=True).exit == 0
    assert (finding.status, finding.path, finding.line) == ("note", "tallymark.yaml", 2)
    repo.call("fix")
    assert repo.read("tallymark.yaml") == "accept:\n"


def test_init_takes_out_an_unused_item(repo):
    repo.put("tallymark.yaml", GAP).push()
    repo.call("init", "--accept-existing")
    assert "lost in an import" not in repo.read("tallymark.yaml")


def test_it_also_answers_for_an_invariant_that_calls_the_rule(repo):
    repo.put("tallymark.yaml", GAP).add("### F4. After").invariant("python check_agents.py --numbering F")
    assert brief(repo.published()) == ["skip numbering F3"]


def test_it_covers_only_what_it_names(repo):
    item = "accept: [{rule: link, path: docs/**, about: gone.md, times: 1, reason: old}]"
    assert brief(repo.put("tallymark.yaml", item).put("docs/a.md", "[a](gone.md)").published()) == ["skip link"]
    for path, text in (("docs/b.md", "[b](other.md)"), ("docs/b.md", "[b](gone.md)"), ("b.md", "[b](gone.md) ")):
        assert brief(repo.put("docs/b.md", "").put(path, text).published()) == ["fail link", "skip link"]


def test_a_run_that_cannot_see_the_finding_does_not_call_it_gone(repo):
    items = "[{rule: claim, id: DRV-01, reason: a}, {rule: link, path: README.md, reason: b}]"
    repo.claim("9", "echo 1").put("README.md", "<https://a.example>").put("tallymark.yaml", f"accept: {items}").push()
    for options in ({}, {"commands": "none"}, {"only": ["numbering"]}):
        assert brief(repo.check(**options), "fail") == []
        assert not any(finding.edits for finding in repo.check(**options).findings)


def test_an_empty_record_cannot_be_accepted(repo):
    repo.put("LEDGER.md", "# Ledger\n").put("tallymark.yaml", "accept: [{rule: format, path: LEDGER.md, reason: a}]")
    assert "there is no entry" in repo.published().findings[0].message


def test_a_writer_that_mends_it_takes_it_out(repo):
    repo.add("**Amends:** F1").put(
        "tallymark.yaml", "accept:\n- rule: supersede\n  id: F1\n  reason: later\ntimeout: 9\n"
    )
    repo.call("relate", "F2", "amends", "F1", "--because", "the clock")
    assert (brief(repo.published()), repo.read("tallymark.yaml")) == ([], "accept:\ntimeout: 9\n")


@pytest.mark.parametrize(("before", "after"), [("", ", times: 1"), (", times: 1", ", times: 2"), (", times: 1", "")])
def test_accepting_more_is_a_note(repo, before, after):
    item = "accept: [{{rule: link, path: a.md, reason: old{}}}]"
    repo.put("a.md", "[a](x)").put("tallymark.yaml", before and item.format(before)).push()
    assert "note append-only" in brief(repo.put("tallymark.yaml", item.format(after)).published(), "note")


def test_damage_that_hides_what_follows_cannot_be_accepted(repo):
    repo.add("```\ncode").put("tallymark.yaml", "accept: [{rule: format, path: LEDGER.md, reason: a}]").push()
    assert brief(repo.check()) == ["fail format"]
    assert "cannot be accepted" in repo.call("init", "--accept-existing", exit=1).err


def test_a_count_that_a_writer_binds_or_refreshes_is_no_longer_accepted(repo):
    repo.put("README.md", "It has 2 entries.\n").claim("9", "tallymark count entries --series F").push()
    repo.call("init", "--accept-existing")
    assert brief(repo.edit("AGENTS.md", "| 9 |", "| 8 |").check(only=["claim"])) == ["fail claim DRV-01"]
    repo.edit("AGENTS.md", "| 8 |", "| 9 |").call("scan", "--write")
    repo.call("new", "F", "Third")
    assert (brief(repo.published()), "rule:" in repo.read("tallymark.yaml")) == ([], False)
