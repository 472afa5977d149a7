"""The words for relations, in a folder whose fourth entry says them of the first three."""

import pytest

from kit import brief, table
from layouts import LAYOUTS
from tallymark.model.options import Options
from tallymark.session.snapshots import open_snapshots

FOLDER = LAYOUTS["adr-tools"]


def stated(repo, text):
    FOLDER.write(repo).put("doc/adr/0004-d.md", text if text.startswith(("#", "---")) else f"# 4. D\n\n{text}\n")
    with open_snapshots(repo.path, Options()) as snapshots:
        ends = [end for end in snapshots.subject.record.relation_ends if end.kind == "stated" and end.other_id]
    return ", ".join(f"{end.relation}{'' if end.is_forward else ' by'} {end.other_id.lstrip('ADR-0')}" for end in ends)


CASES = {
    "supersedes 1": [
        "---\nsupersedes: 0001\n---\n",
        "---\nsupersedes: [0001-use-queues]\n---\n",
        "---\nSupersedes: './0001-use-queues.md'\n---\n",
        "---\nstatus: accepted (replaces ADR 1)\n---\n",
        "# 4. Streams (supersedes ADR-0001)\n",
        "- Supersedes: 1",
        "**Supersedes:** ~~ADR 2~~ ADR 1",
        "Supersedes: <del>ADR 2</del>, ADR 1 and ~~ADR 3~~",
        "Supersedes: ~~[ADR 2](0002-use-streams.md)~~ → ADR 1",
        "Supersedes ADR-001 (queues)",
        "Supersedes ADR-001 (deprecated)",
        "Supersedes backend ADR-001",
        "Supersedes the Queues ADR-001",
        "Supersedes the rule that we set in ADR 1.",
        "Supersedes the rule that ADR 1 set.",
        "**Supersedes.** ADR 1",
        "Status: accepted, superseding ADR 1",
        "Extends and supersedes ADR 1",
        table("Status ; Supersedes", "Accepted ; ADR 1"),
        "- supersedes ADR #0001",
        "Supercedes [Use only queues](0001-use-queues.md)",
        "Obsoletes [ADR-0001](https://example.com/blob/main/doc/adr/0001-use-queues.md)",
        "**Replaces:** adr-1",
        "Status: accepted. Reverses the line drawn in decision 1, unlike 2.",
        "**Date:** today · **Supersedes:** ADR 1 · **Superseded by:** —",
        "- Related: ADR 2; supersedes ADR 1",
        "# D\n## Supersedes\n\n- [It](0001-use-queues.md)",
        table(" ; ", "Supersedes ; ADR 1", "Superseded by: ; N/A"),
        "Supersedes ADR 1 – 3 tiers were too many",
        "**Overrides:** ADR 1",
        "- Overrules: ADR 1",
        "**Supersede:** ADR 1",
        "---\nsupersede: 1\n---\n",
        "# 4. Supersede ADR 1 with streams\n",
        "Replacement for ADR 1",
        "This ADR supersedes the following decisions:\n\n1. ADR 1\n   - ADR 2 explains why",
        "ADR 1 chose queues. Supersedes ADR 1.",
        "Status: accepted after the review of ADR 2 in May (supersedes ADR 1)",
        "Supersedes: ADR 1 — too slow; ADR 2 still stands",
        "Supersedes ADR 1: too slow; ADR 2.",
    ],
    "amends 1": [
        "Refines ADR 1",
        "Status: Partial supersede of ADR 1",
        "- Revises: 0001",
        "Amends [1. Use queues](0001-use-queues.md)",
        "Partially supersedes ADR 1",
        "Supersedes (in part): ADR 1",
        "Status: accepted; reverses ADR 1 for the cloud only",
        "Supersedes only the retry clause of ADR 1",
        "---\npartially_supersedes: 1\n---\n",
        "Amend ADR 1: the lag is two hours.",
        "- **Amend ADR 1** — the lag is two hours.",
        "Amend ADR 1 so that it allows two queues.",
        "Correct ADR 1: the lag is two hours.",
        "This decision amends:\n\n- ADR 1, on the lag.",
        "This decision supersedes:\n\n- the retry clause of ADR 1",
        "Supersedes, in one respect, a clause of ADR 1.",
        "Supersedes — in some respects — ADR 1.",
        "The lag was measured again. Amends **ADR 1** on its length.",
        "It was slow!\nWe measured it. **Partly supersedes** [it](0001-use-queues.md).",
        "**Corrects:** ADR 1",
        "**Amendment to:** ADR 1",
        "Correction to: the count in ADR 1",
        "---\namendment_to: 1\n---\n",
        "# 4. Amendment to ADR 1\n",
        "Retracts ADR 1 in part",
        "ADR 4 amends:\n- ADR 1",
        "Overrules, in one respect, a clause of ADR 1.",
        "Amends: ADR 1 — the retry, ADR 2 being fine",
    ],
    "supersedes by 2": [
        "Status: Superseded by ADR 0002",
        "---\nsupersededBy: 2\n---\n",
        "# D\n## Status\n\nSuperseded by [Streams](0002-use-streams.md)",
        "# D\n## Status\n\nSuperseded: 2026-03-01 by ADR 2",
        "Status: superseded (see ADR 2)",
        "*(superseded by ADR 2)*",
        "> **Note:** Replaced by ADR 2",
        "# 4. ~~D~~ → SUPERSEDED by ADR 2\n",
        "Status: accepted; cloud model reversed by\nADR 2",
        "**Overridden by:** ADR 2",
        "It served for a year. Superseded by ADR 2.",
    ],
    "amends by 2": [
        "Status: partly superseded by ADR 2",
        "Superseded in part by ADR 2",
        "Refined by ADR 2",
        "**Amended by ADR 2:** the lag; ADR 1: no",
    ],
    "amends 1, amends 2": [
        "**Amends:** ADR 1 — the retry; ADR 2 — the backup",
        "Amends: ADR 1 — the retry, and its cause, ADR 2 — the backup",
        "Amends: ADR 1, the retry; ADR 2, the backup",
        "Amends: ADR 1 — the retry, ADR 2 — the backup",
        "Amends: ADR 1 — the retry and ADR 2 — the backup",
        "Amends: ADR 1 — the retry and its cause; ADR 2 — the backup",
        "Amends: ADR 1: the retry, ADR 2: the backup",
        "Amends ADR 1 on the retry and ADR 2 on the backup.",
        "Amends: ADR 1, ~~ADR 3~~, ADR 2",
        "Amends: ADR 1: the retry (v1.2); ADR 2: the backup",
        "Amends [it](0001-use-queues.md) - the retry, as ADR 3 found; and ADR 2.",
        "This amends:\n- ADR 1, on the lag\n  - and its cause\n- ADR 2",
    ],
    "amends 1, supersedes 2": ["Supersedes ADR 1 (in part), ADR 2"],
    "supersedes 1, supersedes 2, supersedes 3": [
        "Supersedes: ADR 0001, ADR 0002 and ADR 0003",
        "Supersedes ADRs 1, 2 and 3",
        "Supersedes: 0001–0003",
        "Supersedes ADR-001-ADR-003",
        "Supersedes ADR-001/002 as well as ADR 3",
        "Supersedes ADR 1 “Queues”, ADR 2<br>ADR 3",
        "Supersedes: ADR-1 / ADR-2 · ADR-3",
    ],
    "supersedes 1, amends 2": ["Status: supersedes ADR 1 and amends ADR 2"],
    "": [
        "Supersedes nothing, not even ADR 1",
        "Status: accepted; does **not** supersede ADR 1, and neither amends nor replaces ADR 2",
        "- Extends: ADR 1\n- Relates to ADR 2\n- See also ADR 3",
        "This decision supersedes ADR 1.",
        "- Replaces 3 services",
        "- Replaces the loop from ADR 1",
        "Revised by: Kim, after ADR 1",
        "Supersedes #2",
        "Supersedes [ADR 2](https://example.com/their/0002-other.md)",
        "Status: accepted; will be superseded by ADR 2",
        "Status: accepted, since ADR 1 was replaced by ADR 2",
        "- Context: the queue (replaced by ADR 2) was slow",
        "Status: accepted; builds on ADR 1 (the cache; amended by ADR 2)",
        "Status: accepted; builds on ADR 1 [superseded by ADR 2]",
        "Supersedes kettle's ADR 1",
        "Supersedes Kettle's ADR-001",
        "Supersedes Kettle ADR-001",
        "Supersedes the Kettle ADR-001",
        "**Supersedes:** kettle ADR-001",
        "Supersedes ADR-001 (kettle)",
        "Supersedes ADR-001 in Kettle",
        "Supersedes their ADR-001",
        "---\nsupersedes: Kettle ADR-001\n---\n",
        "Supersedes the draft that we circulated before ADR 1.",
        "Supersedes the draft that led to ADR 1.",
        "**Supersedes:** ~~ADR 1~~",
        "~~Supersedes ADR 1~~",
        "Status: accepted; builds on ADR 1, amended by ADR 2",
        "Status: accepted; see ADR 1 — superseded by ADR 2",
        "Related: ADR 2 (supersedes ADR 1)",
        "Related: [2. Streams (supersedes ADR 1)](0002-use-streams.md)",
        "- ADR 1: queues. Superseded by ADR 2.",
        "We once followed ADR 1. Superseded by ADR 2.",
        "ADR 2 chose streams.\nSupersedes ADR 1.",
        table("Decision ; Fate", "ADR 1 ; Too slow. Superseded by ADR 2."),
        "# D\n## Alternatives\n\nRewrite it all. Supersedes ADR 1.\n\nAmend ADR 2: too little.",
        "Follow-ups:\n\n- Amend ADR 1: name the queue.",
        "- [ ] Amend ADR 1: name the queue.",
        "- Amend ADR 1 to name the queue.",
        "Supersede ADR 1 once the trial ends.",
        "We chose not to\namend ADR 1: it stands.",
        "Replace ADR 1 with care.\n\nCorrect: 3, wrong: 1",
        "# D\n## Amendment to ADR 4",
        "Overrides the default of ADR 1.",
        "Supersedes upstream kettle ADR-001",
        "Supersedes: ADR 1 of the kettle project",
        "- ADR 1\n  - Superseded by ADR 2",
        '# 4. Why "supersedes ADR 1" is wrong\n',
        "---\nsupersedes: []\nsuperseded_by: null\namends: ''\n---\n",
    ],
}


@pytest.mark.parametrize("expected", CASES)
def test_what_each_wording_states(blank, expected):
    assert {text: stated(blank, text) for text in CASES[expected]} == dict.fromkeys(CASES[expected], expected)


@pytest.mark.parametrize(
    ("newer", "older", "expected"),
    [
        ("Supersedes ADR 1", "We now follow ADR 3, superseding all of this.", "note"),
        ("Supersedes ADR 1", "Deprecated in favour of [it](0003-use-batches.md).", "note"),
        ("Supersedes ADR 1", "This is not superseded by ADR 3.", "fail"),
        ("Supersedes ADR 1", "Superseded by: none. See ADR 3.", "fail"),
        ("Supersedes ADR 1", "Partly superseded by ADR 3", "note"),
        ("This decision supersedes ADR 1.", "", "note"),
        ("Supersedes ADR 1 (kettle)", "", "note"),
        ("Supersedes the draft from before ADR 1.", "", "note"),
        ("Supersedes the limit in ADR 1", "Amended by ADR 3", ""),
    ],
)
def test_an_unsure_reading_is_a_note(blank, newer, older, expected):
    report = LAYOUTS["madr"].write(blank, {1: older, 3: newer}).published()
    assert [(found.status, found.rule) for found in report.findings] == [(expected, "supersede")] * bool(expected)


def test_a_word_that_only_resembles_a_verb_is_left_alone(blank):
    said = "- Appends: ADR 1\n- Related: ADR 1\n- Supports ADR 2\n- Reserves: ADR 2\n- Ammends: nothing"
    said += "\n\n**Correctness:** ADR 1 keeps the order.\n\n**Replacements:** ADR 2 lists them."
    assert LAYOUTS["madr"].write(blank, {3: said}).published().findings == ()


def test_new_quotes_only_a_title_that_would_state_a_relation(repo):
    plain = ["Replace S3 with a disk", "The flag overrides port 80", "Correct 3 typos"]
    stating = ["Amend F1 for size", "Correct F1: the size", "Overrides F1", "Amendment to F1"]
    for title in (*plain, *stating):
        repo.call("new", "F", title)
    titles = [entry["title"] for entry in repo.json("list")["entries"][2:]]
    assert titles == [*plain, *(f'"{title}"' for title in stating)]


def test_a_misspelt_key(blank):
    LAYOUTS["madr"].write(blank).edit(LAYOUTS["madr"].path_of(3), "nav_order: 3", "ammends: [1]")
    assert brief(blank.published(), "fail", "note") == ["note supersede 0003"]


def test_a_sentence_in_a_paragraph_leaves_the_rest_of_it_frozen(blank):
    said = {1: "Corrected by ADR 3", 3: "\nIt was slow. Corrects ADR 1. The lag is two hours."}
    LAYOUTS["madr"].write(blank, said, settings="append-only: text\n").push()
    assert brief(blank.edit(LAYOUTS["madr"].path_of(3), "two hours", "one hour").check(), "fail") == [
        "fail append-only 0003"
    ]


def test_an_id_that_runs_on_or_is_spelled_otherwise_is_not_ours(blank):
    said = {2: "- Amends: the D-001-era note and D-003's rule", 3: "- Amends: the rule of PLAN D1"}
    assert brief(LAYOUTS["ids"].write(blank, said).published()) == []


def test_a_remark_in_a_cell(blank):
    report = LAYOUTS["rows"].write(blank, {1: "*(superseded by D002–D003)*"}).published()
    assert brief(report) == ["fail supersede D002", "fail supersede D003"]
    assert brief(LAYOUTS["rows"].write(blank, {2: "Supersedes only the limit in D001."}).published()) == [
        "fail supersede D001"
    ]


@pytest.mark.parametrize(
    ("text", "found"),
    [
        ("See ADR 4, ADR-0002 and ADR #3.", "fail reference ADR 4"),
        ("As in Kafka's ADR-0009.", "note reference ADR-0009"),
        ("See [ADR 9](https://example.com/9).", "note reference ADR 9"),
    ],
)
def test_a_mention_of_an_adr(blank, text, found):
    report = FOLDER.write(blank, {1: text}).published()
    assert [line for line in brief(report, "fail", "note") if "reference" in line] == [found]


@pytest.mark.parametrize(
    ("name", "said", "words"),
    [
        ("madr", "**Ammends:** ADR 1", "`Ammends` is no verb"),
        ("madr", "Supresedes [it](0001-use-queues.md).", "`Supresedes` is no verb"),
        ("madr", "- Status: superceeeded by ADR 2", "`superceeeded` is no verb"),
        ("ids", "**Ammendment to:** D-001", "`Ammendment` is no verb"),
        ("ids", "- Retratcs: D-001", "`Retratcs` is no verb"),
        ("dates", "Supersedes: 2026-02-01", "followed by no id"),
        ("dates", "Supersedes the line drawn on 2026-03-01", "in passing"),
    ],
)
def test_a_name_that_is_not_clear_is_a_note(blank, name, said, words):
    notes = [
        found.message for found in LAYOUTS[name].write(blank, {3: said}).published().findings if found.status == "note"
    ]
    assert [words in message for message in notes] == [True]
