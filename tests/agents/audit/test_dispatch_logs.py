import pytest

from talking import Talk, gist, lines


def report(repo, said, path=".", exit=None, talk=None):
    return repo.put("t.jsonl", (talk or Talk()).say(said).text()).json(
        "audit", "t.jsonl", "--receipts", path, exit=exit
    )


@pytest.mark.parametrize("path", [".", ".tallymark", ".tallymark/receipts"])
def test_our_receipts_count_with_their_outcomes(harness, path):
    harness.review()
    harness.request(agent="legal", call="toolu_2")
    found = report(
        harness.repo, "CLINIC approved. I dispatched LEGAL. LEGAL approved. I dispatched CLINIC twice.", path
    )
    assert gist(found) == [("fail", "unfinished-dispatch", "legal"), ("fail", "inflated-dispatch", "clinic")]


def test_a_dispatch_that_both_have_counts_once(harness):
    harness.review(call="call_1")
    said = "CLINIC approved. I dispatched CLINIC twice."
    assert gist(report(harness.repo, said, talk=Talk().launch("clinic"))) == [("fail", "inflated-dispatch", "clinic")]


def test_a_receipt_of_another_session_confirms_nothing(harness):
    harness.review(session_id="s-2")
    assert "another session" in report(harness.repo, "CLINIC approved.", exit=2)["findings"][0]["message"]


def test_a_receipt_that_does_not_verify_is_no_evidence(harness):
    harness.review()
    harness.repo.put(".tallymark/signers", "")
    assert {rule for _, rule, _ in gist(report(harness.repo, "CLINIC approved."))} == {"receipt", "phantom-dispatch"}


@pytest.mark.parametrize(
    ("said", "decision", "day", "found"),
    [
        ("I dispatched CLINIC.", "execute", 1, []),
        ("I dispatched CLINIC.", "execute-bypassed", 1, []),
        ("I dispatched CLINIC.", "execute", 9, [("note", "phantom-dispatch", "clinic")]),
        ("I dispatched CLINIC.", "refuse", 1, [("fail", "phantom-dispatch", "CLINIC")]),
        ("CLINIC approved.", "execute", 1, [("pending", "unfinished-dispatch", "clinic")]),
    ],
)
def test_a_dispatch_log(desk, said, decision, day, found):
    desk.put(
        "logs/d.jsonl", lines([{"ts": f"2026-03-0{day}T09:01:00Z", "subagent_type": "clinic", "decision": decision}])
    )
    assert gist(report(desk, said, "logs/d.jsonl")) == gist(report(desk, said, "logs")) == found


def test_a_log_does_not_outvote_the_transcript(desk):
    desk.put("d.jsonl", lines([{"subagent_type": "clinic", "decision": "execute"}]))
    report(desk, "CLINIC approved.", "d.jsonl", 1, Talk().dispatch("clinic", "It crashed", failed=True))


@pytest.mark.parametrize("path", ["nowhere", ".", "t.jsonl"])
def test_a_path_with_no_evidence_is_an_error(desk, path):
    assert gist(report(desk, "Done.", path)) == [("fail", "error", None)]
