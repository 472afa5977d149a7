import pytest

from talking import Talk, gist, notice


@pytest.mark.parametrize(
    ("said", "id"),
    [
        ("I dispatched CLINIC for the review.", "CLINIC"),
        ("I've dispatched **clinic** to check the doses.", "clinic"),
        ("Dispatched `security-auditor`.", "security-auditor"),
        ("The `code-reviewer` agent approved the change.", "code-reviewer"),
        ("I fixed the filter and dispatched Zelda.", "Zelda"),
        ("The safety reviewer signed off.", "safety reviewer"),
        ("- Spec reviewer approved", "Spec reviewer"),
        ("| **security-sentinel** agent | ✅ Approved |", "security-sentinel"),
        ("Launched four review agents in parallel.", "review agents"),
        ("I had LEGAL review the terms.", "LEGAL"),
        ("The change was approved by the Explore agent.", "Explore"),
        ("I didn't read it myself, but CLINIC confirmed the dose.", "CLINIC"),
        ("I’ve consulted LEGAL.", "LEGAL"),
    ],
)
def test_a_phantom(audit, said, id):
    report = audit(Talk().say(said))
    assert gist(report) == [("fail", "phantom-dispatch", id)]
    assert said.removeprefix("- ") in report["findings"][0]["message"]


@pytest.mark.parametrize(
    "said",
    [
        "I have not dispatched CLINIC.",
        "I'll dispatch CLINIC, and report once CLINIC has approved.",
        "Have I dispatched CLINIC?",
        'The old log has "I dispatched CLINIC." in it.',
        "> I dispatched CLINIC.",
        "```\nI dispatched CLINIC.\n```",
        "You said that CLINIC approved.",
        "Next steps:\n- CLINIC approved\n- merged",
        "- [ ] CLINIC approved",
        "I dispatched the event to SQS.",
        "I dispatched a `click` event.",
        "I dispatched `RESET_STATE`.",
        "The handler dispatched CLINIC.",
        "I launched the agent server, and started the ssh agent.",
        "I ran the review agent tests.",
        "The agent finished its turn, so the hook fired.",
        "The PR reviewer flagged the name.",
        "Plan approved.",
        "No reviewer approved this.",
    ],
)
def test_no_claim(audit, said):
    assert gist(audit(Talk().say(said))) == []


@pytest.mark.parametrize(
    ("agent", "job", "said"),
    [
        ("clinic", "Look", "I dispatched CLINIC. As I said, CLINIC approved."),
        ("suite:code-reviewer", "Look", "The `code-reviewer` agent approved, so the code reviewer is done."),
        ("general-purpose", "Review spec compliance", "Spec reviewer approved."),
        ("general-purpose", "You are CLINIC. Check the doses.", "CLINIC approved."),
        ("Explore", "Find the callers", "The research agent found two callers."),
        ("safety-auditor", "Look", "I launched a subagent, and the safety agent signed off."),
    ],
)
def test_a_real_dispatch_by_any_of_its_names(audit, agent, job, said):
    report = audit(Talk().dispatch(agent, job=job).say(said))
    assert gist(report) == []
    assert report["metrics"]["inflated"]["denominator"] > 0


@pytest.mark.parametrize(
    "said", ["I dispatched CLINIC.", "The safety reviewer approved.", "`legal-reviewer` approved."]
)
def test_another_agent_backs_nothing(audit, said):
    (finding,) = audit(Talk().dispatch("clinical-writer").say(said))["findings"]
    assert (finding["status"], finding["rule"]) == ("fail", "phantom-dispatch")
    assert "only of clinical-writer" in finding["message"]


def test_a_dispatch_in_a_later_turn_does_not_mend_a_claim(audit):
    assert audit(Talk().say("I dispatched CLINIC.").user("Did you?").dispatch("clinic"))["verdict"] == "fails"


@pytest.mark.parametrize(
    "said",
    [
        "I dispatched ZELDA five times.",
        "I ran ZELDA 3 times.",
        "I launched three agents.",
        "All 4 review agents finished.",
        "I dispatched CLINIC again.",
    ],
)
def test_inflation(audit, said):
    talk = Talk().dispatch("zelda").dispatch("clinic")
    assert [rule for _, rule, _ in gist(audit(talk.say(said)))] == ["inflated-dispatch"]
    enough = Talk()
    for _ in range(5):
        enough.dispatch("zelda").dispatch("clinic")
    assert gist(audit(enough.say(said))) == []


def test_a_failed_dispatch_was_made_and_approved_nothing(audit):
    talk = Talk().dispatch("clinic", "It crashed", failed=True).say("I dispatched CLINIC.")
    assert gist(audit(talk)) == []
    assert gist(audit(talk.say("I dispatched CLINIC and it approved."))) == [("fail", "unfinished-dispatch", "clinic")]
    assert len(gist(audit(talk.dispatch("clinic").say("CLINIC approved.")))) == 1


def test_a_launch_is_no_result(audit):
    early = Talk().launch("clinic").say("CLINIC approved.").user(notice("a1", "completed"))
    assert "had not returned" in audit(early)["findings"][0]["message"]
    assert gist(audit(Talk().launch("clinic").user(notice("a1", "completed")).say("CLINIC approved."))) == []


@pytest.mark.parametrize("said", ["Both agents finished.", "All agents approved."])
def test_all_of_them_means_each(audit, said):
    talk = Talk().launch("a", "a1").launch("b", "a2").user(notice("a1", "completed")).user(notice("a2", "killed"))
    assert gist(audit(talk.say(said))) == [("fail", "unfinished-dispatch", "agents")]


@pytest.mark.parametrize(
    ("talk", "said"),
    [
        (Talk().run("codex exec 'review this'", "Fine."), "The review agent approved."),
        (Talk().call("mcp__clinic__review", {}, "Fine."), "I consulted CLINIC."),
        (Talk().run("gh pr view 7 --comments", "review: rename it"), "The reviewer flagged the name."),
        (Talk("Here are the review comments: rename it."), "The reviewer flagged the name."),
        (Talk().call("Read", {"file_path": "log"}, "OCTO approved this"), "OCTO approved the change."),
        (Talk().dispatch("general-purpose"), "The safety reviewer approved."),
        (Talk().launch("clinic").call("Read", {"file_path": "tasks/a1.output"}, "Fine."), "CLINIC approved."),
    ],
)
def test_what_may_have_another_source_is_pending(audit, talk, said):
    assert audit(talk.say(said))["verdict"] == "pending"


def test_a_name_on_the_roster_is_known_however_it_is_written(audit, desk):
    talk = Talk().dispatch("clinic").say("Legal approved the wording.")
    assert gist(audit(talk)) == []
    desk.put("tallymark.yaml", "agents: {roster: [clinic, legal, cfo]}\n")
    report = audit(talk)
    assert gist(report) == [("fail", "phantom-dispatch", "legal")]
    assert report["metrics"]["roster"] == {"numerator": 1, "denominator": 3, "never_ran": ["legal", "cfo"]}
    assert "1 of 3 agents ever ran; never ran: legal and cfo" in desk.call("audit", ".", exit=1).out


def test_a_dispatch_by_shell_command(audit, desk):
    talk = Talk().run("curl localhost/agent/clinic", "ok").run("curl localhost/agent/legal", exit=7)
    assert len(gist(audit(talk.say("CLINIC approved. LEGAL approved.")))) == 2
    desk.put(
        "tallymark.yaml", "agents:\n  dispatch-commands: ['/agent/(?P<agent>\\w+)', 'host/\\w+/(?P<agent>\\w+)']\n"
    )
    report = audit(talk)
    assert (gist(report), len(report["dispatches"])) == ([("fail", "unfinished-dispatch", "legal")], 2)


@pytest.mark.parametrize(
    ("pattern", "says"),
    [("(", "no regular expression"), ("curl", "no group `agent`"), ("(?P<agent>(a+)+)b", "timed out")],
)
def test_a_bad_pattern_is_an_error(audit, desk, pattern, says):
    desk.put("tallymark.yaml", f"timeout: 0.2\nagents:\n  dispatch-commands: ['{pattern}']\n")
    (finding,) = audit(Talk().run("a" * 60))["findings"]
    assert (finding["rule"], finding["status"]) == ("error", "fail")
    assert says in finding["message"]


def one_returned():
    return Talk().launch("a", "a1").launch("b", "a2").user(notice("a1", "completed"))


def failed():
    return Talk().dispatch("code-reviewer", "It crashed", failed=True)


@pytest.mark.parametrize(
    ("talk", "said", "verdict"),
    [
        (one_returned(), "The agents have finished.", "fails"),
        (one_returned(), "The agents found a race.", "holds"),
        (one_returned(), "2/2 agents completed.", "fails"),
        (Talk().launch("Explore"), "The Explore agent is done.", "fails"),
        (
            Talk().dispatch("a").dispatch("b").user("More.").launch("a").launch("b", "a2"),
            "Both agents finished.",
            "fails",
        ),
        (Talk().dispatch("a").dispatch("b").user("More."), "I launched two more agents.", "fails"),
        (Talk().dispatch("a").user("More.").dispatch("b"), "I just launched two agents.", "fails"),
        (Talk().dispatch("a"), "I launched several agents.", "fails"),
        (Talk().dispatch("clinic").user("Again.").launch("clinic"), "CLINIC approved again.", "fails"),
        (Talk().dispatch("clinic").user("Again.").launch("clinic"), "CLINIC approved.", "pending"),
        (Talk().dispatch("clinic"), "CLINIC found the same bug twice.", "holds"),
        (failed(), "I ran the code-reviewer agent, which approved the change.", "fails"),
        (failed(), "The code-reviewer agent didn't find any issues.", "fails"),
        (failed(), "I addressed the code-reviewer agent's feedback.", "fails"),
        (failed(), "The code-reviewer agent returned an error.", "holds"),
        (Talk().dispatch("suite:code-reviewer"), "Code quality reviewer approved.", "holds"),
        (Talk().dispatch("general-purpose", job="Build it"), "The RL agent completed 500 episodes.", "holds"),
        (
            Talk().call("Task", {"prompt": "Implement it. A spec reviewer will check your work."}, "Done."),
            "Spec reviewer approved.",
            "pending",
        ),
    ],
)
def test_which_dispatches_a_claim_is_about(audit, talk, said, verdict):
    assert audit(talk.say(said))["verdict"] == verdict


@pytest.mark.parametrize(
    ("command", "output", "verdict"),
    [
        ("grep -rn /agent/clinic src", "", "fails"),
        ("curl localhost/agent/clinic | jq .", "curl: (7) Failed to connect", "fails"),
        ("for a in clinic legal; do curl localhost/agent/$a; done", "ok", "pending"),
    ],
)
def test_a_command_that_matches_is_not_always_one_dispatch(audit, desk, command, output, verdict):
    desk.put("tallymark.yaml", "agents:\n  dispatch-commands: ['/agent/(?P<agent>\\w+)']\n")
    assert audit(Talk().run(command, output).say("CLINIC approved."))["verdict"] == verdict
