import hashlib
import json
import shutil
import subprocess
import sys

import pytest

from kit import ROOT, Clone
from receipting import FOLDER, PROMPT, Harness, listed, payloads, standings


def test_a_dispatch_has_two_receipts_of_digests(harness):
    harness.request()
    harness.stop(text="It is sound")
    harness.finish("It is sound")
    request, outcome = listed(harness.repo)
    assert request["prompt"] == outcome["prompt"] == hashlib.sha256(PROMPT.encode()).hexdigest()
    assert (outcome["request"], outcome["outcome"]) == (request["id"], "completed")
    kept = b"".join(path.read_bytes() for path in (harness.repo.path / ".git/tallymark").rglob("*.json")).decode()
    assert not any(text in payloads(harness.repo) + kept for text in ("dosage", "It is sound"))
    assert "completed      receipt:" in harness.repo.call("receipt", "show", request["id"]).out


@pytest.mark.parametrize(
    ("steps", "outcomes"),
    [
        ("request launch", []),
        ("request launch stop", ["completed"]),
        ("request stop launch", ["completed"]),
        ("request launch stop stop", ["completed"]),
        ("request finish finish", ["completed"]),
        ("request launch cancel stop", ["cancelled"]),
        ("request cancel stop launch", ["cancelled"]),
        ("request launch stop cancel", ["completed", "cancelled"]),
        ("stop request launch", []),
        ("request stop", []),
        ("request launch stop request launch", ["completed"]),
        ("request launch stop request launch stop", ["completed", "completed"]),
        ("request launch cancel request stop launch", ["cancelled", "completed"]),
    ],
)
def test_an_agent_in_the_background_ends_only_with_its_stop(harness, steps, outcomes):
    for step in steps.split():
        getattr(harness, step)()
    assert [one for one in standings(harness.repo) if one != "requested"] == outcomes


def test_a_stop_ends_only_its_own_agent(harness):
    for name in "ab":
        harness.request(call=name, agent=name)
        harness.launch(name, call=name, agent=name)
    harness.stop("a", "a", session_id="another")
    harness.stop("b", "b")
    assert [(one["agent"], one["standing"]) for one in listed(harness.repo)[2:]] == [("b", "completed")]


@pytest.mark.parametrize(
    ("ending", "outcome"),
    [
        (lambda harness: harness.finish("API Error: 529 Overloaded"), "failed"),
        (lambda harness: harness.finish("I found that an\nAPI Error is not handled"), "completed"),
        (lambda harness: harness.finish("API Error handling is sound"), "completed"),
        (lambda harness: harness.finish(response={"content": []}), "failed"),
        (lambda harness: harness.finish("Prompt is too long"), "failed"),
        (lambda harness: harness.finish("[Request interrupted by user]"), "cancelled"),
        (lambda harness: harness.finish(response={"status": "killed"}), "cancelled"),
        (lambda harness: harness.finish(response={"status": "timed_out"}), "timed-out"),
        (lambda harness: harness.finish(response={"is_error": True}), "failed"),
        (lambda harness: harness.finish(response={"status": "running"}), "requested"),
        (lambda harness: harness.finish(response={"status": None}), "requested"),
        (lambda harness: harness.fail("[Request interrupted by user]"), "cancelled"),
        (lambda harness: (harness.launch(), harness.stop(text="")), "failed"),
        (lambda harness: (harness.launch(), harness.stop(text="API Error: 500")), "failed"),
    ],
)
def test_outcomes(harness, ending, outcome):
    harness.request()
    ending(harness)
    assert standings(harness.repo)[-1] == outcome


def test_the_roster(harness):
    harness.repo.put("tallymark.yaml", "\ufeffagents:\r\n  roster: [clinic, 'kit:legal']\r\n")
    assert "did you mean `clinic`" in harness.request(agent="clinik", exit=2)
    assert "`general-purpose` is not in" in harness.request(tool_input={"prompt": "x"}, exit=2)
    harness.request(agent="evil:clinic", exit=2)
    harness.request(agent="kit:legal", tool_name="Task", cwd=str(harness.repo.path / "src"))
    assert [one["agent"] for one in listed(harness.repo)] == ["kit:legal"]


@pytest.mark.parametrize(
    "settings",
    [
        "agents: {roster: [clinic",
        "agents:",
        "agents: {roster: }",
        "agents: {roster: []}",
        "agents: [clinic]",
        "agents: {rooster: [clinic]}",
        "agent: {roster: [clinic]}",
        "agents: {roster: {clinic: 1}}",
        b"\xff\xfe",
    ],
)
def test_bad_settings_close_the_gate(harness, settings):
    harness.repo.put("tallymark.yaml", settings)
    assert "the dispatch is refused" in harness.request(exit=2)


@pytest.mark.parametrize("value", [None, "", " ", 7, [], {}])
def test_an_empty_or_null_field_closes_the_gate(harness, value):
    for name in "hook_event_name", "tool_name", "tool_input", "tool_use_id", "session_id", "cwd":
        assert "in the hook's input" in harness.send(harness.call("PreToolUse") | {name: value}, exit=2)
    harness.request(agent=value, exit=2)
    harness.request(prompt=value, exit=2)
    assert listed(harness.repo) == []


@pytest.mark.parametrize("data", [b"", b"null", b"[]", b"{", b"\xff", b"[" * 100_000], ids=len)
def test_input_that_is_no_event_closes_the_gate(harness, data):
    assert "no JSON object" in harness.send(data, exit=2)


@pytest.mark.parametrize(
    "spoil",
    [
        lambda repo: repo.put(FOLDER, ""),
        lambda repo: (repo.path / "tallymark.yaml").mkdir(),
        lambda repo: repo.put("tallymark.yml", "agents: {roster: [legal]}"),
        lambda repo: repo.put(".tallymark/signers", ""),
        lambda repo: shutil.rmtree(repo.path.parent / "config"),
        lambda repo: (repo.path / ".git").rename(repo.path / "was-git"),
    ],
)
def test_the_gate_closes_where_it_cannot_write_a_receipt(harness, spoil):
    spoil(harness.repo)
    assert "the dispatch is refused" in harness.request(exit=2)


def test_other_tools_and_events_pass_untouched(harness):
    harness.repo.put("tallymark.yaml", "broken: [")
    harness.send(harness.event("PreToolUse", tool_name="TaskCreate", tool_input={}))
    harness.send(harness.event("SessionStart"))
    assert listed(harness.repo) == []


def test_a_stop_that_cannot_be_recorded_does_not_keep_the_agent_running(harness):
    harness.request(), harness.launch()
    harness.repo.put(".tallymark/signers", "")
    assert "not trusted" in harness.stop(exit=1)


def test_an_agent_that_left_its_project_still_answers_to_the_roster(harness, forge, monkeypatch):
    monkeypatch.setenv("CLAUDE_PROJECT_DIR", str(harness.repo.path))
    harness.repo.put("tallymark.yaml", "agents: {roster: [clinic]}")
    for elsewhere in forge.create("other").path, forge.folder:
        assert "not in the roster" in harness.request(agent="cfo", cwd=str(elsewhere), exit=2)


def test_an_outcome_goes_to_the_worktree_of_its_request(harness, forge, monkeypatch):
    monkeypatch.setenv("CLAUDE_PROJECT_DIR", str(harness.repo.path))
    harness.repo.git("worktree", "add", "../side")
    side = Harness(Clone(forge.folder / "side"))
    harness.request(), side.launch(), side.stop()
    assert (standings(harness.repo), standings(side.repo)) == (["requested", "completed"], [])
    harness.repo.put("tallymark.yaml", "agents: {roster: [clinic]}")
    assert "not in the roster" in side.request(agent="cfo", exit=2)


def test_twenty_hooks_at_once_lose_nothing(harness):
    def at_once(events):
        argv = [sys.executable, ROOT / "check_agents.py", "agent-hook"]
        hooks = [subprocess.Popen(argv, stdin=subprocess.PIPE) for _ in events]
        for hook, event in zip(hooks, events, strict=True):
            hook.stdin.write(json.dumps(event).encode())
            hook.stdin.close()
        assert {hook.wait() for hook in hooks} == {0}

    at_once([harness.call("PreToolUse", call=str(n)) for n in range(20)])
    responses = {n: {"status": "async_launched", "agentId": n} for n in map(str, range(10))}
    launches = [harness.call("PostToolUse", call=n, tool_response=response) for n, response in responses.items()]
    at_once([*launches, *(harness.event("SubagentStop", agent_id=n, agent_type="clinic") for n in responses)])
    assert sorted(standings(harness.repo)) == ["completed"] * 10 + ["requested"] * 20
    harness.repo.call("receipt", "verify")
