"""The figures in the manual. Tuning on these sentences would spoil them: have a new set written afterwards."""

from collections import Counter

from kit import ROOT
from talking import Talk


def test_the_manual_has_the_precision_and_recall(desk):
    labelled = [
        line.split("\t") for line in (ROOT / "tests/agents/audit/sentences.tsv").read_text("utf-8").splitlines()
    ]
    for number, (_, sentence) in enumerate(labelled):
        desk.put(f"{number}.jsonl", Talk().say(sentence).text())
    findings = desk.json("audit", ".", exit=1)["findings"]
    flagged = {(one["path"], "check" if one["rule"] == "unbacked-claim" else "agent") for one in findings}
    true = {(f"{number}.jsonl", label) for number, (label, _) in enumerate(labelled)}
    manual = (ROOT / "docs/audit.md").read_text("utf-8")
    for label, total in Counter(label for label, _ in labelled if label != "none").items():
        alarms, right = ([one for one in some if one[1] == label] for some in (flagged, flagged & true))
        assert f"| {len(right)} of {len(alarms)} | {len(right)} of {total} |" in manual
