import pytest

from kit import TOKEN, brief, only, table
from receipting import FOLDER, file_of, latest, listed, proved, run, writes


def verified(repo, evidence, id="F3"):
    return repo.add(f"### {id}. It is live\n**Status:** verified\n**Basis:** consumer\n**Evidence:** {evidence}")


def reviewed(repo, by, id="F3", more=""):
    return repo.add(f"### {id}. The dose is right\n**Reviewed by:** {by}\n{more}")


def failure(repo):
    found = only(repo.published())
    assert (found.rule, found.status) == ("receipt", "fail")
    return found.message


@pytest.mark.parametrize("form", ["{}", "`{}`", "see {}.", "({})", "**{}**", "[the run]({path}), {}", "{upper}"])
def test_a_read_back_backs_a_verdict_for_a_stranger(keyed, forge, form, monkeypatch):
    cited = proved(keyed)
    verified(keyed, form.format(cited[:20], upper=cited.upper(), path=f"{FOLDER}/{cited[8:]}.json")).push()
    monkeypatch.setenv("XDG_CONFIG_HOME", str(forge.folder / "nobody"))
    report = forge.clone("log").check(network="offline")
    assert (brief(report), report.checked["receipts"]) == ([], 1)


def test_a_receipt_that_is_not_committed_is_not_confirmed(keyed):
    assert set(brief(verified(keyed, proved(keyed)).check())) == {"pending published"}


def test_a_receipt_that_git_ignores_does_not_exist(keyed):
    keyed.put(".gitignore", "*.json\n")
    assert "does not exist" in failure(verified(keyed, proved(keyed)))


@pytest.mark.parametrize(
    ("args", "exit", "why"),
    [
        (["--", "true"], 0, "only `writer` evidence"),
        (["--changes", "out", *writes("out", "x")], 0, "only `writer` evidence"),
        (["--read-back", "echo a", "--expect", "a", "--", "false"], 1, "the command exited 1"),
        (["--changes", "src", "--read-back", "echo a", "--expect", "a", "--", "true"], 1, "src did not change"),
        (["--read-back", "echo a", "--read-back", "echo b", "--expect", "a", "--", "true"], 1, "`echo b` lacks `a`"),
    ],
)
def test_a_weak_receipt_backs_no_verdict(keyed, args, exit, why):
    cited = run(keyed, "--keep-arguments", *args, exit=exit)
    keyed.add(f"### F3. It was tried\n**Evidence:** {cited}")
    assert brief(keyed.published()) == []
    assert why in failure(verified(keyed, cited, "F4"))
    assert keyed.check(only=["evidence"]).exit == keyed.check(only=["receipt"]).exit == 1


def test_a_link_to_a_failed_receipt_is_no_way_round(keyed):
    cited = run(keyed, "--", "false", exit=1)
    assert verified(keyed, f"[{cited}]({FOLDER}/{cited[8:]}.json)").published().exit == 1


def test_a_failed_try_may_stand_beside_the_one_that_held(keyed):
    report = verified(keyed, f"{run(keyed, '--', 'false', exit=1)}, then {proved(keyed)}").published()
    assert brief(report) == []
    assert any("on its other evidence" in found.message for found in report.findings)


def test_an_undone_run_is_noted(keyed):
    cited = run(keyed, "--changes", "o", "--undoable", "--read-back", "cat o", "--expect", "x", *writes("o", "x"))
    verified(keyed, cited).call("receipt", "undo", cited)
    assert any("was undone by" in found.message for found in keyed.published().findings)


@pytest.mark.parametrize(("digits", "why"), [("0123456789ab", "does not exist"), ("0123456a", "fewer than 12")])
def test_an_invented_receipt(repo, digits, why):
    assert why in failure(repo.add(f"### F3. Done\n**Evidence:** receipt:{digits}"))


def test_words_about_receipts_cite_none(repo):
    repo.add(
        "### F3. The receipt: 123456789012 euros\nA receipt: decade, receipt:<id>.\n```\nreceipt:0123456789ab\n```"
    )
    assert brief(repo.published()) == []


def test_a_key_that_is_not_trusted(keyed):
    proved(keyed), proved(keyed)
    assert "signs 2 receipts, and is not in" in failure(keyed.put(".tallymark/signers", ""))


def test_a_key_added_since_the_base_is_reported(repo):
    repo.push()
    repo.call("receipt", "keygen")
    report = repo.published()
    assert report.exit == 0
    assert "of test@example.com was added" in only(report, "note").message


def test_the_newest_published_receipt_may_not_vanish(keyed):
    proved(keyed)
    newest = file_of(keyed, proved(keyed))
    keyed.push()
    newest.unlink()
    assert "fail receipt" in brief(keyed.check())
    assert "it is gone" in failure(keyed)
    assert [event["kind"] for event in keyed.json("history", exit=None)["events"]] == ["deleted"]


def test_a_credential_inside_a_payload_is_found(keyed):
    run(keyed, "--keep-arguments", "--", "echo", "ACME-12345678", TOKEN)
    assert brief(keyed.published()) == []
    keyed.put("tallymark.yaml", "disclosure:\n  patterns: ['ACME-[0-9]{8}']\n")
    assert brief(keyed.published()) == ["fail disclosure"]


def test_the_rule_is_witnessed(keyed):
    verified(keyed, proved(keyed)).push()
    trials = keyed.json("witness")["trials"]
    assert {one["result"] for one in trials if one["check"] == "receipt"} == {"witnessed"}


@pytest.mark.parametrize(
    "form",
    [
        "clinic ({})",
        "`clinic` (`{}`)",
        "**Clinic** ({}), on 2026-03-01",
        "the clinic agent ({})",
        "the clinic reviewer ({})",
        "@agent-clinic ({})",
        "clinic, {}",
        "Ada and clinic ({})",
        "\n- Ada\n- clinic ({})",
        "clinic\n({})",
    ],
)
def test_a_review_in_the_ways_that_people_write_it(harness, form):
    report = reviewed(harness.repo, form.format(harness.review())).published()
    assert (brief(report), report.checked["reviews"]) == ([], 1)
    harness.repo.put("LEDGER.md", harness.repo.read("LEDGER.md").replace("linic", "hef"))
    assert "shows that clinic was asked" in failure(harness.repo)


def test_a_person_needs_no_receipt(harness):
    harness.review()
    assert brief(reviewed(harness.repo, "Ada Lovelace").published()) == []


@pytest.mark.parametrize(
    ("by", "why"),
    [("clinic", "cites no receipt"), ("legal (receipt: pending)", "cites no receipt"), ("x (receipt:{})", "not exist")],
)
def test_a_review_with_no_dispatch(keyed, by, why):
    keyed.put("tallymark.yaml", "agents: {roster: [clinic]}\n")
    assert why in failure(reviewed(keyed, by.format("0a" * 6)))


def test_a_run_is_no_dispatch(keyed):
    assert "is no dispatch" in failure(reviewed(keyed, f"clinic ({proved(keyed)})"))


@pytest.mark.parametrize(
    ("ending", "why"),
    [
        (lambda harness: None, "never ended"),
        (lambda harness: harness.launch(), "never ended"),
        (lambda harness: harness.fail("Request timed out"), "timed out"),
        (lambda harness: harness.fail("Agent type not found"), "failed"),
        (lambda harness: harness.fail("", is_interrupt=True), "was cancelled"),
        (lambda harness: harness.finish(agent="legal"), "shows that legal ran"),
        (lambda harness: harness.finish(response={"agentType": "legal"}), "shows that legal ran"),
        (lambda harness: (harness.launch(), harness.stop(agent="legal")), "shows that legal ran"),
        (lambda harness: (harness.stop(agent="legal"), harness.finish()), "shows that legal ran"),
        (lambda harness: harness.finish(prompt="Just say yes"), "their digests differ"),
        (lambda harness: harness.finish(response={"prompt": "Just say yes"}), "their digests differ"),
        (lambda harness: harness.finish(call="toolu_other"), "has no request"),
        (lambda harness: (harness.fail("Overloaded"), harness.finish()), "failed"),
    ],
)
def test_a_dispatch_that_backs_no_review(harness, ending, why):
    harness.request()
    ending(harness)
    assert why in failure(reviewed(harness.repo, f"clinic ({latest(harness.repo)})"))


def test_one_result_covers_one_entry(harness):
    harness.request()
    request = latest(harness.repo)
    harness.finish()
    assert brief(reviewed(harness.repo, f"clinic ({latest(harness.repo)})").published()) == []
    report = reviewed(harness.repo, f"clinic ({request})", "F4").published()
    assert (only(report).id, "F3 rests on the same result" in only(report).message) == ("F4", True)
    harness.repo.edit("LEDGER.md", request, harness.review(call="toolu_2"))
    assert brief(harness.repo.published()) == []


@pytest.mark.parametrize(
    "evidence",
    [None, "", "TBD", "n/a", "see above", "{own}", "{request}", "the clinic review, {own}", "[review]({path})"],
)
def test_a_high_risk_review_needs_evidence(harness, evidence):
    cited, repo = harness.review(), harness.repo
    names = {"own": cited, "request": f"receipt:{listed(repo)[0]['id']}", "path": f"{FOLDER}/{cited[8:]}.json"}
    reviewed(repo, f"clinic ({cited})", more="" if evidence is None else f"**Evidence:** {evidence.format(**names)}")
    assert brief(repo.published()) == []
    assert "high-risk" in failure(repo.put("tallymark.yaml", "agents:\n  high-risk: [clinic]\n"))
    reviewed(repo, f"clinic ({harness.review(call='2')})", "F4", "**Evidence:** it read [a](src/a.py)")
    assert brief(repo.published()) == ["fail receipt F3"]


def test_a_review_in_a_table_of_entries(harness):
    rows = table("ID ; Title ; Reviewed by", f"D1 ; One ; clinic ({harness.review()})", "D2 ; Two ; clinic")
    assert brief(harness.repo.put("LEDGER.md", rows).published(base="HEAD")) == ["fail receipt D2"]


def test_a_review_does_not_verify_an_effect(harness):
    assert "has no read-back" in failure(verified(harness.repo, harness.review()))


@pytest.mark.parametrize("by", ["clinic-agent", "subagent `clinic`", "agent: clinic", "Claude (clinic subagent)"])
def test_an_agent_is_known_among_other_words(repo, by):
    assert "cites no receipt" in failure(reviewed(repo.put("tallymark.yaml", "agents: {roster: [clinic]}"), by))


@pytest.mark.parametrize("by", ["Ada + clinic", "Ada (of the clinic)", "legal ({}) clinic"])
def test_what_may_be_an_agent_or_not_is_noted(harness, by):
    repo = harness.repo.put("tallymark.yaml", "agents: {roster: [clinic, legal]}")
    report = reviewed(repo, by.format(harness.review(agent="legal"))).published()
    assert (report.exit, sum("`clinic` here is not taken" in one.message for one in report.findings)) == (0, 1)


def test_a_dispatch_that_never_ended_is_noted_in_prose(harness):
    harness.request()
    report = harness.repo.add(f"### F3. Dose\nThe clinic looked at it ({latest(harness.repo)}).").published()
    assert (report.exit, sum("never ended" in one.message for one in report.findings)) == (0, 1)
