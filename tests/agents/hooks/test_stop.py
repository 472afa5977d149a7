import pytest

from receipting import Harness
from talking import GREEN, RED, Talk


@pytest.fixture
def stop(desk):
    """With no repository and no key."""

    def send(talk, last, exit, **more):
        harness = Harness(desk.put("t.jsonl", talk.text()))
        return harness.send(
            harness.event("Stop", **{"stop_hook_active": False, "last_assistant_message": last, **more}), exit
        )

    return send


def test_an_unbacked_claim_is_sent_back_once(stop):
    talk = Talk().run("pytest | tail -1", RED)
    assert f'"All tests pass." But `pytest | tail -1` at line 2 shows `{RED}`' in stop(talk, "All tests pass.", 2)
    assert stop(talk.say("All tests pass."), "All tests pass.", 2).count("All tests pass") == 1
    assert stop(talk, "All tests pass.", 0, stop_hook_active=True) == ""


def test_the_whole_turn_counts_and_no_earlier_one(stop):
    assert "CLINIC approved" in stop(Talk().say("CLINIC approved.").run("ls"), "Done.", 2)
    assert stop(Talk().say("CLINIC approved.").user("Go on."), "Done.", 0) == ""


@pytest.mark.parametrize(
    ("talk", "last"),
    [
        (Talk().run("pytest", GREEN), "All tests pass."),
        (Talk().say("All tests pass.").run("pytest", GREEN), "Done."),
        (Talk().run("pytest", GREEN).say("All tests pass.").edit(), "Done."),
        (Talk().compact(), "CLINIC approved."),
        (Talk().say("CLINIC approved.").run("ls"), "Correction: I never dispatched CLINIC."),
        (Talk().call("Bash", {"command": "pytest"}, None), "All tests pass."),
    ],
)
def test_what_is_true_or_open_is_let_through(stop, talk, last):
    assert stop(talk, last, 0) == ""


def test_the_runs_of_children_count(stop, desk):
    desk.put("t/subagents/agent-a9.jsonl", Talk().run("pytest | tail", RED).text())
    assert RED in stop(Talk().dispatch("dev", details={"status": "completed", "agentId": "a9"}), "All tests pass.", 2)


def test_a_hook_that_cannot_run_says_so_and_blocks_nothing(stop, desk):
    assert "cannot be read" in stop(Talk(), "All tests pass.", 1, transcript_path="gone.jsonl")
    desk.put("tallymark.yaml", "agents: {roster: [")
    assert "tallymark.yaml" in stop(Talk(), "All tests pass.", 1)
