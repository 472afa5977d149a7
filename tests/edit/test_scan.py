import json
import re

from kit import ROOT, brief, table
from layouts import LAYOUTS


def commands(repo):
    counts = json.loads(repo.call("scan", "--verbose", "--format", "json").out)["counts"]
    return {count["text"]: count["id"] and count["command"].removeprefix("tallymark ") for count in counts}


def test_the_manuals_example(repo):
    repo.put("README.md", "It has 2 entries, three jobs and 40 customers.\n").put("jobs/a.sh", "").put("jobs/b.sh", "")
    repo.push()
    manual = (ROOT / "docs/counts.md").read_text("utf-8")
    assert repo.call("scan").out == re.search(r"(?s)```text\n(.*?)```", manual)[1]
    assert repo.git("status", "--porcelain") == ""


def test_a_query_must_fit_the_noun_and_the_number(repo):
    text = (
        "It has two findings and 2 high findings. It has 2 owners, 2 options, 2 cats and 2 modules. It had 2 entries."
    )
    options = table("Option ; Cost", "a ; 1", "b ; 2")
    repo.put("README.md", f"{text} It runs for 2 days.\n\n## Options\n\n{options}").add("Of 2 entries.")
    repo.put("AGENTS.md", table("ID ; FACT ; VALUE ; COMMAND", "DRV-01 ; modules in src ; 2 ; `ls src | wc -l`"))
    repo.edit("LEDGER.md", "low, and rare", "high").push()
    assert commands(repo) == {
        "two findings": "count entries",
        "2 high findings": "count entries --where severity=high",
        "2 owners": None,
        "2 options": "count rows 'README.md#options'",
        "2 cats": None,
        "2 modules": "ls src | wc -l",
        "2 entries": None,
    }


def test_what_it_binds_holds_until_the_count_moves(blank):
    LAYOUTS["madr"].write(blank, settings="watch: [ADRs]").put("README.md", "**Three** ADRs.\r\nAll 3\r\nADRs.\r\n")
    assert brief(blank.published()) == ["fail unbound-count"] * 2
    before = blank.files()
    assert "+| DRV-01 |" in blank.call("scan", "--write", "--dry-run").out
    assert blank.files() == before
    blank.call("scan", "--write")
    assert blank.read("README.md") == "**Three**<!--=DRV-01--> ADRs.\r\nAll 3<!--=DRV-01-->\r\nADRs.\r\n"
    assert (brief(blank.published()), commands(blank)) == ([], {})
    assert "fail marker DRV-01" in brief(blank.put("docs/decisions/0004-d.md", "# D\n").published())


def test_a_count_that_its_own_row_would_move_is_left(repo):
    rows = table("ID ; VALUE ; COMMAND", "C1 ; 1 ; `echo 1`", "C2 ; 2 ; `echo 2`")
    repo.put("AGENTS.md", f"## DERIVED\n\n{rows}").put("README.md", "It has two claims and two entries.\n").push()
    repo.call("scan", "--write")
    assert (repo.read("README.md"), brief(repo.published())) == ("It has two claims and two<!--=C3--> entries.\n", [])


def test_a_heading_and_a_links_label_are_left(repo):
    text = "# The 2 entries\n\nSee [2 entries].\n\n[2 entries]: LEDGER.md\n"
    repo.put("README.md", text).push()
    assert repo.call("scan", "--write", "--verbose").out.count("would break the links") == 2
    assert repo.read("README.md") == text


def test_it_names_the_documents_that_git_does_not_track_yet(repo):
    assert "README.md" in repo.put("README.md", "It has 2 entries.\n").call("scan").err


def test_a_version_is_no_count(repo):
    text = "The v2 models, the H2 entries, the Pydantic 2 models and OAuth 2 tokens. All 2 models.\n"
    repo.put("README.md", text).put("models/a.py", "").put("models/b.py", "").push()
    assert commands(repo) == {"2 models": "count files 'models/*.py'"}
    assert len(repo.json("scan", "--verbose")["counts"]) == 1
    assert brief(repo.put("tallymark.yaml", "watch: [entries]").published()) == []


def test_it_lists_the_rest_only_when_asked(repo):
    repo.put("README.md", "It has 2 entries, 5 findings and 40 customers. It had 7 entries.\n")
    repo.put("plans/next.md", "It has 9 ADRs.\n").push()
    assert [count["text"] for count in repo.json("scan")["counts"]] == ["2 entries", "5 findings"]
    assert "40 customers" not in repo.call("scan").out
    assert len(commands(repo)) == 5
