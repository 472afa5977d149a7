import hashlib

import pytest

from kit import TOKEN, blocks, brief, only, table

(RESEARCH,) = blocks("seals.md", "markdown")
SECTION = "RESEARCH.md#predictions"


@pytest.fixture
def sealed(repo):
    repo.put("RESEARCH.md", RESEARCH).call("seal", SECTION)
    repo.push()
    return repo


def test_the_manuals_example_and_its_digest(repo):
    lines = blocks("seals.md", "sh")[0].splitlines()
    repo.put("RESEARCH.md", RESEARCH)
    said = [(repo.call(*line.partition(" #")[0].split()[1:]).out, repo.push()) for line in lines]
    assert (said[0][0], said[2][0]) == ("SEAL-01\n", "0\n")
    assert f"first held by the commit {said[0][1]} of 20" in said[1][0]
    assert hashlib.sha256(RESEARCH.partition("\n## Outcomes")[0].encode()).hexdigest() in repo.read("AGENTS.md")
    assert repo.check().findings == ()
    assert repo.json("show", "W1")["entries"][0]["sealed"]["commit"] == said[0][1]


def test_scores_and_line_ends_may_change(sealed):
    text = RESEARCH.replace("unscored", "Refuted (on 3 May)").replace("\n## Out", "\n\n\n## Out")
    assert brief(sealed.put("RESEARCH.md", "\ufeff" + text.replace("\n", " \r\n")).published()) == []


@pytest.mark.parametrize(
    ("old", "new"),
    [("No export", "Hardly any"), ("\n## Outcomes", "\n### Unless\n\n## Outcomes"), ("One is.", "One is. <!-- or -->")],
)
def test_an_edit_breaks_it_and_fix_does_not_mend_that(sealed, old, new):
    finding = only(sealed.edit("RESEARCH.md", old, new).published())
    assert (finding.rule, finding.id, len(finding.actual)) == ("seal", "SEAL-01", 64)
    assert finding.expected in sealed.read("AGENTS.md")
    assert "nothing to fix" in sealed.call("fix", exit=1).out
    assert "has changed" in sealed.call("seal", SECTION, exit=1).err
    assert "BROKEN" in sealed.call("show", "SEAL-01").out


@pytest.mark.parametrize("mode", ["ids", "off"])
def test_a_published_row_may_not_follow_its_section(sealed, mode):
    sealed.put("tallymark.yaml", f"append-only: {mode}\n").push()
    finding = only(sealed.edit("RESEARCH.md", "No export", "Few exports").check(only="seal"))
    sealed.edit("AGENTS.md", finding.expected, finding.actual)
    assert brief(sealed.check(only="seal")) == brief(sealed.published()) == ["fail seal SEAL-01"]


def test_neither_row_nor_section_may_vanish(sealed):
    assert brief(sealed.edit("RESEARCH.md", "## Predictions", "## Guesses").check(only="seal")) == ["fail seal SEAL-01"]
    assert brief(sealed.put("AGENTS.md", "# None\n").published()) == ["fail append-only SEAL-01"]


def test_a_row_that_cannot_be_checked_fails(repo):
    rows = table("ID ; SECTION ; SHA256", "S-1 ; LEDGER.md#ledger ; 1a2b3c4d", f"S-2 ; gone.md#a ; {'a' * 64}")
    assert brief(repo.put("SOURCES.md", rows).check(only="seal")) == ["fail format S-1", "fail seal S-2"]


def test_until_and_a_second_seal(sealed):
    sealed.put("docs/plan.md", "# Plan\n\nFixed.\n\n## Log\n\nOpen.\n").commit()
    assert sealed.call("seal", "docs/plan.md#plan", "--until", "log").out == "SEAL-02\n"
    assert sealed.call("seal", SECTION).out == "SEAL-01\n"
    assert brief(sealed.add("More.", "docs/plan.md").published()) == []
    assert brief(sealed.edit("docs/plan.md", "Fixed", "Loose").published()) == ["fail seal SEAL-02"]
    assert "does not come after" in sealed.call("seal", "docs/plan.md#log", "--until", "plan", exit=1).err


def test_the_row_stands_outside_sealed_text(repo):
    repo.put("AGENTS.md", "# Agents\n\nSECTIONS: A.\n\n## A\n\nText.").call("seal", "AGENTS.md#a")
    assert brief(repo.published()) == []
    assert "SEAL-01" in repo.read("SOURCES.md")


def test_no_writer_changes_sealed_text(counted):
    counted.put("README.md", "# Plan\n\nIt has two<!--=DRV-01--> findings.\n").call("seal", "README.md#plan")
    before = counted.read("README.md")
    counted.call("new", "F", "Third")
    assert "sealed by SEAL-01" in counted.call("fix", exit=1).out
    assert counted.read("README.md") == before
    counted.call("seal", "LEDGER.md#ledger")
    assert "since it was sealed" in counted.call("new", "F", "Fourth", exit=1).err


@pytest.mark.parametrize(
    ("old", "new", "found"),
    [
        ("One is.", "", ["fail seal W1"]),
        ("One is.", "TBD", ["fail seal W1"]),
        ("No export is empty in May.", "-", ["fail seal W1"]),
        (" One is. |", "", ["fail seal W1"]),
        ("unscored", "mostly held", ["fail seal W1"]),
        ("unscored", "", ["fail seal W1"]),
        ("unscored |", "held |\n| W2 | held |", ["fail seal W2"]),
        ("unscored |", "held |\n| W1 | refuted |", ["fail numbering W1"]),
        ("unscored |", "held |\n| X1 | held |", ["fail seal X1"]),
        ("unscored |", "held |\n\n## Runs\n\n| ID | OUTCOME |\n| - | - |\n| RUN-1 | passed |", []),
        ("One is. |", "One is. |\n\n| W2 | It rains. | |", ["fail format W2"]),
    ],
)
def test_predictions_and_their_scores(repo, old, new, found):
    assert brief(repo.put("RESEARCH.md", RESEARCH.replace(old, new)).published()) == found


def test_a_prediction_with_no_seal_or_no_score_is_noted(repo):
    report = repo.put(
        "RESEARCH.md", RESEARCH.replace("One is. |", "One is. |\n| W2 | It rains. | It is dry. |")
    ).published()
    assert brief(report, "note") == ["note seal", "note seal W2"]


def test_a_seal_dates_from_when_its_text_was_there_too(repo):
    repo.put("RESEARCH.md", RESEARCH).call("seal", SECTION)
    repo.edit("RESEARCH.md", "No export", "An export").commit()
    assert repo.json("show", "SEAL-01")["entries"][0]["sealed"]["commit"] is None
    restored = repo.put("RESEARCH.md", RESEARCH).commit()
    assert restored in repo.call("show", "SEAL-01").out


def test_reconcile_names_sealed_text_and_leaves_it(repo):
    repo.push()
    repo.git("switch", "--quiet", "--create", "topic")
    repo.add("### F3. Ours").put("RESEARCH.md", "# Plan\n\nSee F3.\n").call("seal", "RESEARCH.md#plan")
    repo.commit()
    repo.git("switch", "--quiet", "main")
    repo.add("### F3. Theirs").push()
    repo.git("switch", "--quiet", "topic")
    repo.run("git", "merge", "main")
    assert "RESEARCH.md:3" in repo.call("reconcile").out
    assert brief(repo.check(only="seal")) == []


def test_a_credential_is_not_sealed_in(repo):
    assert "GitHub token" in repo.put("RESEARCH.md", f"# Plan\n{TOKEN}").call("seal", "RESEARCH.md#plan", exit=1).err


def test_the_originals_flag_needs_a_seal(repo):
    repo.put("RESEARCH.md", "## Trial\n\nIt will hold.\n\n### Verdict\n").invariant("python check_agents.py --receipt")
    assert "tallymark seal" in only(repo.published()).hint
    repo.call("seal", "RESEARCH.md#trial", "--until", "verdict")
    assert brief(repo.add("It held.", "RESEARCH.md").published()) == []
    repo.edit("RESEARCH.md", "will hold", "may hold").call("--receipt", exit=1)
