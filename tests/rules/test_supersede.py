import pytest

from kit import brief, only, table


def ledger(repo, first="", second="", third="", fourth=""):
    bodies = enumerate((first, second, third, fourth), 1)
    return repo.put("LEDGER.md", "".join(f"### F{number}. Title\n{body}\n\n" for number, body in bodies)).published()


@pytest.mark.parametrize(
    ("forward", "silent"),
    [
        ("**Amends:** F1", "F1"),
        ("**Supersedes**: F1, F2 and F3.", "F1 F2 F3"),
        ("**Retracts: F1.** Unlike F2.", "F1"),
        ("**Amends F1, F3:** the cause was F2's.", "F1 F3"),
        ("**Amends:** F1–F3", "F1 F2 F3"),
        ("**Amends:** [F1](#f1-title) (the cause),\n`F2`", "F1 F2"),
        ("**Amends:**\n- F1, in part\n- F3", "F1 F3"),
        ("**Amends:** F1; F2 still stands", "F1"),
        ("**Amends:** the count in F2 but not F1", "F2"),
        ("**Amends:** [F1. Title](#f1-title), [F2. Title](#f2-title)", "F1 F2"),
        ("**Amends:** both F1 and F2", "F1 F2"),
        ("**Amends:** F1, and F2 explains why.", "F1"),
        ("**Amends:** F1, F2 and F3 as a whole", "F1 F2 F3"),
        ("**Severity:** low · **Amends:** F3", "F3"),
        ("**Superseded by:** TBD\nSee F2.", ""),
        ("**Severity: low.** **Amends:** F3", "F3"),
        ("- Supersedes: F2", "F2"),
        ("**Status:** accepted (supersedes F2)", "F2"),
        ("```yaml\nsupersedes:\n  - F1\n  - 'F2'\nsee: F3\n```", "F1 F2"),
        ("**Amends:** the F1-era note. See F2.", ""),
        ("**Supersedes:** none, not even F1", ""),
        ("**Supersedes:**\n**Related:** F1", ""),
        ("**Status:** open; never superseded by F1", ""),
        ("This in a way\namends F1.", ""),
        ("**Supersedes:** RFC-7230", ""),
        ("```\n**Amends:** F1\n```\n<!-- **Amends:** F2 -->", ""),
    ],
)
def test_a_forward_end_needs_an_answer_from_each_id_in_its_list(repo, forward, silent):
    assert brief(ledger(repo, fourth=forward)) == [f"fail supersede {id}" for id in silent.split()]


@pytest.mark.parametrize(
    "backward",
    [
        "**Superseded by F2:** the cause differs from F3's.",
        "**Superseded by:** F2",
        "> **superseded-by**: [F2](#f2-title)",
        "**Status: superseded by F2.**",
        "```yaml\nsuperseded_by: F2\n```",
        "```yaml\nstatus: superseded by F2\n```",
    ],
)
def test_each_form_of_a_back_pointer(repo, backward):
    report = ledger(repo, backward, "**Supersedes:** F1")
    assert (report.findings, report.checked["relations"]) == ((), 1)
    finding = only(ledger(repo, backward))
    assert (finding.id, finding.source) == ("F2", "### F2. Title")
    assert finding.message == "F1 is superseded by F2, but F2 does not say so"


@pytest.mark.parametrize(
    ("answer", "status"), [("**Amended by F2:** x", "note"), ("It was superseded by F2.", "note"), ("See F2.", "fail")]
)
def test_half_an_answer(repo, answer, status):
    (finding,) = ledger(repo, answer, "**Supersedes:** F1").findings
    assert (finding.rule, finding.status) == ("supersede", status)


@pytest.mark.parametrize(("other", "words"), [("F9", "does not exist"), ("F1", "itself"), ("F4–F99999", "does not")])
def test_a_loose_end(repo, other, words):
    failures = ledger(repo, f"**Amends:** {other}").findings
    assert {finding.rule for finding in failures} == {"supersede"}
    assert words in failures[0].message


def test_each_of_two_cycles(repo):
    bodies = (f"**Amends:** F{other}\n**Amended by:** F{other}" for other in (2, 1, 4, 3))
    assert [finding.message.partition(": ")[2] for finding in ledger(repo, *bodies).findings] == [
        "F1 -> F2 -> F1",
        "F3 -> F4 -> F3",
    ]


def test_a_cycle(repo):
    bodies = (f"**Supersedes:** F{old}\n**Superseded by:** F{new}" for old, new in ((3, 2), (1, 3), (2, 1)))
    assert "cycle" in only(ledger(repo, *bodies)).message


@pytest.mark.parametrize(
    ("older", "newer", "silent"),
    [
        ("**Amended by A-2: too few.** The rest stands.", "Measured. Amends the count in A-1.", []),
        ("Old.", "Supersedes the fourth point of A-1.", ["A-1"]),
        ("Old.", 'It said "no."<br>Supersedes A-1', ["A-1"]),
        ("**Amended by A-2:** too few.", "New.", ["A-2"]),
        ("Old.", "This supersedes A-1 in spirit. Supersedes the old rule.", []),
    ],
)
def test_rows(repo, older, newer, silent):
    repo.put("AGENTS.md", table("ID ; RULE", f"A-1 ; {older}", f"A-2 ; {newer}"))
    assert brief(repo.published()) == [f"fail supersede {id}" for id in silent]


def test_an_index_line_gives_only_a_note(repo):
    report = repo.add("## Index\n" + table("ID ; STATUS", "F1 ; **Superseded by F2.**")).published()
    assert brief(report, "fail", "note") == ["note supersede F1"]
