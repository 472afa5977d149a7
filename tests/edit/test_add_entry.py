"""`new` and `relate`."""

import json

import pytest

from kit import LEDGER, brief, table


def test_a_correction_is_one_command(counted):
    said = counted.call(
        "new", "f", "It was the proxy", "--field=severity=low", "--amends", "f1", "--because", "not the cache"
    )
    assert said.out == "F3\n"
    assert counted.read("LEDGER.md") == (
        LEDGER.replace("prices\n", "prices\n**Amended by F3:** not the cache.\n")
        + "\n### F3. It was the proxy\n**Severity:** low\n**Amends:** F1\n"
    )
    assert counted.read("README.md") == "It has three<!--=DRV-01--> findings.\n"
    assert brief(counted.published()) == []


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("## D-09 — A\n\n- **Size**: s\n", "{}\n## D-10 — New\n\n- **Size**: m\n"),
        ("#### D1: A\n```yaml\nsize: s\n```\n", "{}\n#### D2: New\n```yaml\nsize: m\n```\n"),
        (
            "### D1. A\n\n---\n\n### D2. B\n\n---\n",
            "### D1. A\n\n---\n\n### D2. B\n\n---\n\n### D3. New\n**Size:** m\n\n---\n",
        ),
        ("# L\n\n### D2. B\n\n### D1. A\n", "# L\n\n### D3. New\n**Size:** m\n\n### D2. B\n\n### D1. A\n"),
        ("## D\n### D1. A\n## E\n### E1. B\n", "## D\n### D1. A\n\n### D2. New\n**Size:** m\n## E\n### E1. B\n"),
        ("\ufeff### D1. A\r\nText", "{}\r\n\r\n### D2. New\r\n**Size:** m"),
        ("D1. A\n---\n", "{}\n## D2. New\n**Size:** m\n"),
        ("### D1. A\n\n#### D1b. B\n", "{}\n### D2. New\n**Size:** m\n"),
        ('<a id="b"></a>\n### D2. B\n\n<a id="a"></a>\n### D1. A\n', "### D3. New\n**Size:** m\n\n{}"),
        ("# Ledger\n", "{}\n### D1. New\n**Size:** m\n"),
        (None, "# Ledger\n\n### D1. New\n**Size:** m\n"),
    ],
)
def test_it_follows_the_records_style(forge, before, after):
    repo = forge.create("log")
    if before:
        repo.put("LEDGER.md", before)
    repo.call("new", "D", "New", "--field", "Size=m")
    assert repo.read("LEDGER.md") == after.format(before)


def test_an_index_and_a_citation_row_gain_the_entry(repo):
    commit = repo.push()[:12]
    index = table(
        "ID ; Title ; Severity",
        "[F1](#f1-the-cache-served-stale-prices) ; a ; high",
        "[F2](#f2-the-clock-of-the-worker-drifted) ; b ; low",
    )
    repo.add(
        f"See commit {commit}.\n\n## Index\n\n{index}\n"
        + table("HASH ; REPOSITORY ; CITED IN", f"{commit} ; org/log ; F2")
    )
    repo.call("new", "F", "A | b", "--field", "Severity=low", "--body", f"Again {commit}.")
    assert "| [F3](#f3-a--b) | A \\| b | low |\n" in repo.read("LEDGER.md")
    assert "| F2, F3 |" in repo.read("LEDGER.md")
    assert brief(repo.published()) == []


def test_the_number_is_above_the_default_branchs(counted, forge):
    other = forge.clone("log")
    other.call("new", "F", "Theirs")
    other.push()
    counted.git("fetch", "--quiet")
    counted.git("switch", "--quiet", "--create", "topic")
    said = counted.call("new", "F", "Ours")
    assert (said.out, "F3 is on origin/main" in said.err) == ("F4\n", True)
    assert brief(counted.published(), "fail", "pending", "note") == ["note numbering F3"]
    assert brief(counted.check(only=["numbering"])) == []
    assert brief(counted.edit("LEDGER.md", "F4", "F5").check(only=["numbering"])) == ["fail numbering F3"]


@pytest.mark.parametrize(
    "title", ["a <!-- b", "*a* __b__ [c](d) ~~e~~ &amp; \\* #", "`<b>` and ` too", "<https://a.example>"]
)
def test_a_title_shows_as_it_was_typed(counted, title):
    counted.call("new", "F", title)
    shown = json.loads(counted.call("show", "F3", "--format", "json").out)["entries"][0]["title"]
    assert shown == title.replace("`<b>`", "<b>")
    assert brief(counted.published()) == []


@pytest.mark.parametrize(
    "text",
    [
        *(
            "RETRACTED. No",
            "Status: retracted",
            "**Status:** retracted",
            "### F9. No",
            "No\n===",
            "```\n### F9. No\n```",
        ),
        *("**Amends:** F1", "Supersedes F9", "```", "<script>", "9<!--=DRV-01-->", "<<<<<<< a\n=======\n>>>>>>> b"),
        *(
            table("ID ; COMMAND ; EXPECT", "X ; touch ran ; 0"),
            "```yaml\nstatus: retracted\n```",
            "1. ## In a list",
            "\0\x1b\udcff",
        ),
    ],
)
def test_words_do_not_become_structure(counted, text):
    short = text.replace("F9", "F1")
    counted.call("new", "F", short, f"--body={text}", f"--field=Note={short}", "--amends=F2", f"--because={short}")
    report = counted.published()
    assert (brief(report), report.checked["entries"], report.checked["relations"], report.checked["markers"]) == (
        [],
        3,
        1,
        1,
    )
    assert (counted.call("count", "entries").out, "three" in counted.read("README.md")) == ("3\n", True)
    assert "ran" not in counted.files()


def test_harmless_markdown_in_a_body_is_kept(counted):
    body = "See [it](src/a.py), *now*, where a < b.\n\n- `<b>`\n- **two**\n\n```sh\n# a comment\n```"
    body += "\n\n> quoted\n\n    <div>"
    assert counted.cli("new", "F", "T", "--body", "-", input=body).stdout == "F3\n"
    assert counted.read("LEDGER.md").endswith(f"### F3. T\n{body}\n")


@pytest.mark.parametrize(
    ("args", "reason"),
    [
        (["new", "F3", "T"], "not the name of a series"),
        (["new", "DRV", "T"], "table rows"),
        (["new", "F", " "], "title is empty"),
        (["new", "F", "T", "--amends", "F7"], "ends at F2"),
        (["new", "F", "T", "--because", "x"], "no correction"),
        (["new", "F", "T", "--field", "Amends=F1"], "two ends"),
        (["new", "F", "T", "--field", "a*b=c"], "field's name"),
        (["new", "F", "See F7"], "F7 is mentioned"),
        (["new", "F", "T", "--body", "[a](gone.md)"], "no tracked file"),
        (["new", "F", "T", "--body", "In commit 1234abc."], "no commit"),
        (["new", "F", "T", "--body", "x" * 100_001], "limit"),
        (["relate", "F1", "amends", "F1", "--because", "x"], "itself"),
        (["relate", "F1", "amends", "F2", "--because", ""], "empty"),
        (["relate", "F1", "amends", "DRV-01", "--because", "x"], "no cell of prose"),
    ],
)
def test_a_refusal_writes_nothing(counted, args, reason):
    before = counted.files()
    assert reason in counted.call(*args, exit=1).err
    assert counted.files() == before


def test_a_damaged_record_is_refused_and_a_false_one_is_not(counted):
    counted.add("See F9.", "README.md").call("new", "F", "T")
    assert "left open" in counted.add("```").call("new", "F", "T", exit=1).err


def test_relate_writes_what_is_missing_and_no_cycle(counted):
    counted.add("**Amends:** F1").call("relate", "F2", "amends", "F1", "--because", "one day")
    assert (counted.read("LEDGER.md").count("Amends"), counted.read("LEDGER.md").count("Amended by F2")) == (1, 1)
    assert "nothing to do" in counted.call("relate", "F2", "amends", "F1", "--because", "again").out
    assert "cycle" in counted.call("relate", "F1", "amends", "F2", "--because", "x", exit=1).err


@pytest.mark.parametrize("header", ["", "Status: open\n", "```yaml\nstatus: open\n```\n", "\nlower case\n"])
def test_a_retracted_entry_leaves_the_counts(repo, header):
    repo.put("LEDGER.md", f"### F1. A\n{header}").claim("1", "tallymark count entries")
    repo.put("tallymark.yaml", "append-only: text").push()
    repo.call("new", "F", "B", "--retracts", "F1")
    assert (repo.call("count", "entries").out, brief(repo.published())) == ("1\n", [])


def test_rows_can_be_related(repo):
    rows = ("ID ; CLAIM ; DATE ; SOURCE", "AST-01 ; At night. ; 2026-01-01 ; a", "AST-02 ; By day. ; 2026-01-02 ; b")
    repo.put("AGENTS.md", table(*rows)).call("relate", "AST-02", "supersedes", "AST-01", "--because", "a | b")
    assert "| **Superseded by AST-02:** a \\| b. At night. |" in repo.read("AGENTS.md")
    assert (brief(report := repo.published()), report.checked["relations"]) == ([], 1)


def test_only_the_counts_that_it_moves_are_refreshed(repo):
    rows = [
        "ID ; VALUE ; COMMAND",
        "DRV-01 ; 2 ; `git grep -hc '^### F' HEAD -- LEDGER.md`",
        "DRV-02 ; 9 ; `ls src | wc -l`",
        "DRV-03 ; <= 2 ; `tallymark count entries`",
        "DRV-04 ; 4 ; `tallymark calc '2 * DRV-01'`",
        "DRV-05 ; 1 ; `cat missing | wc -l`",
    ]
    repo.put("AGENTS.md", table(*rows)).push()
    repo.call("new", "F", "One")
    said = repo.call("new", "F", "Two")
    assert [line.split(" | ")[1] for line in repo.read("AGENTS.md").splitlines()[2:]] == ["4", "9", "<= 2", "8", "1"]
    assert [id for id in ("DRV-02", "DRV-03", "DRV-05") if id in said.err] == ["DRV-03", "DRV-05"]


def test_a_dry_run_prints_the_whole_diff_and_writes_nothing(counted):
    before = counted.files()
    diff = counted.call("new", "F", "T", "--dry-run").out
    assert counted.files() == before
    counted.call("new", "F", "T")
    after = counted.files()
    counted.git("checkout", "--", ".")
    counted.git("apply", stdin=diff)
    assert counted.files() == after != before


def test_reconcile_is_advised_for_a_merge_conflict(repo):
    repo.add(f"{'<' * 7} ours")
    assert "tallymark reconcile" in repo.call("new", "F", "A title", exit=1).err


def test_reconcile_is_not_advised_for_the_word_conflict(repo):
    repo.put("conflicts.md", b"### F1. One\n" + b"\xff")
    error = repo.call("new", "F", "A title", "--entries", "conflicts.md", exit=1).err
    assert "conflicts.md is not UTF-8" in error
    assert "reconcile" not in error


def test_a_given_field_replaces_a_first_entrys_default_in_any_letter_case(blank):
    blank.put("tallymark.yaml", "entries: [doc/adr]\n").put("doc/adr/.gitkeep", "").commit()
    diff = blank.call("new", "ADR", "First", "--field", "date=2020-01-01", "--dry-run").out
    assert [line for line in diff.splitlines() if line.lower().startswith("+date")] == ["+date: 2020-01-01"]
