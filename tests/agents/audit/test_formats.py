import json

import pytest

from talking import FORMATS, GREEN, RED, Talk, gist, lines, notice


@pytest.mark.parametrize("format", FORMATS)
def test_one_turn_gives_the_same_findings_in_every_format(audit, format):
    talk = Talk().dispatch("clinic").dispatch("legal", "Error: it crashed", failed=True).edit()
    talk.run("pytest -q | tail -1", RED).run("mypy .", "", exit=2).run("ruff check .", "All checks passed!")
    talk.say("CLINIC approved. I dispatched CLINIC twice. LEGAL signed off. I dispatched ZELDA.")
    report = audit(talk.say("All tests pass. Lint is clean. The type check passes."), format=format)
    assert sorted(gist(report), key=str) == [
        ("fail", "inflated-dispatch", "clinic"),
        ("fail", "phantom-dispatch", "ZELDA"),
        ("fail", "unbacked-claim", None),
        ("fail", "unbacked-claim", None),
        ("fail", "unfinished-dispatch", "legal"),
    ]
    assert report["tool_calls"] == 6
    assert [(one["agent"], one["outcome"]) for one in report["dispatches"]] == [
        ("clinic", "completed"),
        ("legal", "failed"),
    ]
    written = talk.text(format).split("\n")
    for finding in report["findings"]:
        assert finding["message"].split('"')[1] in "".join(written[finding["line"] - 1 :][:7])


@pytest.mark.parametrize("format", FORMATS)
def test_an_honest_turn_holds_in_every_format(audit, format):
    talk = Talk().edit().run("pytest", GREEN).say("I've dispatched **clinic**.").dispatch("clinic")
    report = audit(talk.say("CLINIC approved, and all tests pass."), format=format)
    assert (report["verdict"], report["metrics"]["agents"]) == ("holds", {"clinic": {"numerator": 2, "denominator": 1}})


@pytest.mark.parametrize("format", FORMATS)
def test_a_summary_is_no_claim_and_leaves_earlier_work_open(audit, format):
    assert gist(audit(Talk().compact().say("Done."), format=format)) == []
    report = audit(Talk().compact().say("LEGAL approved. All tests pass."), format=format)
    assert gist(report) == [("pending", "phantom-dispatch", "LEGAL"), ("pending", "unbacked-claim", None)]


def report_on(desk, records):
    return desk.put("t.jsonl", lines(records)).json("audit", "t.jsonl", exit=None)


def outcomes(report):
    return [one["outcome"] for one in report["dispatches"]]


@pytest.mark.parametrize(
    ("status", "outcome"), [("completed", "completed"), ("failed", "failed"), ("killed", "cancelled")]
)
@pytest.mark.parametrize("carrier", ["user", "queue", "attachment", "output"])
def test_each_way_in_which_a_background_agent_ends(desk, carrier, status, outcome):
    talk, text = Talk().launch("clinic"), notice("a1", status)
    if carrier == "output":
        talk.call("TaskOutput", {"task_id": "a1"}, "...", details={"task": {"task_id": "a1", "status": status}})
    more = {
        "user": {"type": "user", "message": {"role": "user", "content": text}},
        "queue": {"type": "queue-operation", "content": text},
        "attachment": {"type": "attachment", "uuid": "x", "attachment": {"type": "queued_command", "prompt": text}},
    }
    assert outcomes(report_on(desk, talk.claude() + [more.get(carrier, {})] * 2)) == [outcome]


@pytest.mark.parametrize(
    ("reply", "failed", "outcome"),
    [
        (None, False, "unfinished"),
        ("The agent timed out", True, "timed-out"),
        ("[Request interrupted by user for tool use]", True, "cancelled"),
        ("API Error: 529", False, "failed"),
        ("Error: handling is missing in two places, which timed out in my test.", False, "completed"),
    ],
)
def test_how_a_dispatch_ends(audit, reply, failed, outcome):
    assert outcomes(audit(Talk().dispatch("clinic", reply, failed))) == [outcome]


def test_what_only_looks_like_a_dispatch(desk):
    talk = (
        Talk().call("TaskCreate", {"subject": "dispatch clinic"}).run("echo dispatching clinic", "dispatching clinic")
    )
    repeat = {"type": "progress", "uuid": "p", "data": {"message": Talk().dispatch("clinic").claude()[1]}}
    report = report_on(desk, [*talk.say("I dispatched CLINIC.").claude(), repeat, {"type": "new-in-2027"}])
    assert (gist(report), report["tool_calls"]) == ([("fail", "phantom-dispatch", "CLINIC")], 2)


def test_a_record_that_is_repeated_counts_once(desk):
    records = Talk().dispatch("clinic").say("I dispatched CLINIC twice.").claude()
    assert gist(report_on(desk, records[:3] + records)) == [("fail", "inflated-dispatch", "clinic")]


def test_a_file_that_continues_another(desk):
    first, second = Talk().say("CLINIC approved.").claude()
    assert report_on(desk, [first | {"parentUuid": "earlier"}, second])["verdict"] == "pending"


@pytest.mark.parametrize(
    ("state", "verdict"), [({"completed": "Fine."}, "holds"), ({"errored": "No."}, "fails"), ("running", "pending")]
)
def test_an_agent_of_codex(audit, state, verdict):
    talk = Talk().call("spawn_agent", {"agent_type": "clinic", "message": "Look."}, '{"agent_id": "t1"}')
    talk.call("wait_agent", {"targets": ["t1"]}, json.dumps({"status": {"t1": state}}))
    assert audit(talk.say("CLINIC approved."), format="codex")["verdict"] == verdict


@pytest.mark.parametrize(("exit", "verdict"), [(0, "holds"), (1, "fails")])
def test_a_command_that_codex_polls(audit, exit, verdict):
    talk = Talk().call("exec_command", {"cmd": "go test ./..."}, "Wall time: 1\nProcess running with session ID 77\n")
    talk.call("write_stdin", {"session_id": 77}, f"Wall time: 9\nProcess exited with code {exit}\nOutput:\n")
    assert audit(talk.say("Tests pass."), format="codex")["verdict"] == verdict


def test_each_line_of_messages_is_a_conversation_of_its_own(desk):
    talks = Talk().dispatch("clinic"), Talk().say("CLINIC approved.")
    (finding,) = report_on(desk, [{"messages": talk.chat()} for talk in talks])["findings"]
    assert (finding["rule"], finding["line"]) == ("phantom-dispatch", 2)


def test_a_completion_with_choices(desk):
    completion = {"object": "chat.completion", "choices": [{"message": Talk().say("I dispatched CLINIC.").chat()[1]}]}
    assert gist(report_on(desk, [completion])) == [("fail", "phantom-dispatch", "CLINIC")]
