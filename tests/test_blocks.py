"""Rows whose value is a block of a document, in each command that reads or writes claims."""

import pytest

from kit import brief, only, table

START = "<!--=DRV-01 start-->"
END = "<!--=DRV-01 end-->"
QUERY = 'tallymark sql "select * from r order by score desc" r.csv'
PADDED = "| name    | score |\n| :------ | ----: |\n| a\\_b    |  0.90 |\n| shorter |   0.5 |\n"


@pytest.fixture
def results(repo):
    repo.put("r.csv", "name,score\nshorter,0.5\na_b,0.90\n").claim("(block)", QUERY)
    return repo.put("README.md", f"# Scores\n\n{START}\n\n{PADDED}\n{END}\n\nAfter.\n")


def printing(repo, output, body="", name="README.md"):
    return repo.put("out.txt", output).claim("(block)", "cat out.txt").add(f"{START}\n{body}{END}", name)


def test_a_table_is_compared_by_its_cells_and_keeps_its_style(results):
    assert brief(results.published(commands="none")) == []
    assert results.call("count", "rows", "README.md#scores").out == "2\n"
    finding = only(results.add("the longest,0.7", "r.csv").published(commands="none"))
    assert (finding.rule, str(finding.place)) == ("claim", "README.md:8:1")
    assert finding.message == "the block says `| shorter | 0.5 |`, the command gives `| the longest | 0.7 |`"
    results.call("fix")
    assert (
        "\n\n| name        | score |\n| :---------- | ----: |\n| a_b         |  0.90 |\n| the longest |   0.7 |\n"
        f"| shorter     |   0.5 |\n\n{END}\n\nAfter.\n"
    ) in results.read("README.md")


@pytest.mark.parametrize(
    ("old", "new"), [("0.90", "0.9"), ("score |", "f1 |"), ("| shorter |   0.5 |\n", ""), (f"\n{END}", f"More\n{END}")]
)
def test_any_other_cell_or_line_fails(results, old, new):
    assert brief(results.edit("README.md", old, new).published()) == ["fail claim DRV-01"]


@pytest.mark.parametrize(
    ("before", "after"),
    [
        (f"{START}\n{END}", f"{START}\n\n  1 a\n\n 20 b\n\n{END}"),
        (f"{START}\nold\n{END}", f"{START}\n  1 a\n\n 20 b\n{END}"),
        (f"{START}\n~~~sh\nold\n~~~\n{END}", f"{START}\n~~~sh\n  1 a\n\n 20 b\n~~~\n{END}"),
        (f"> {START}\n> ```\n> old\n> ```\n> {END}", f"> {START}\n> ```\n>   1 a\n>\n>  20 b\n> ```\n> {END}"),
        (f"- x\n\n  {START}\n  old\n  {END}", f"- x\n\n  {START}\n    1 a\n\n   20 b\n  {END}"),
    ],
)
@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
def test_fix_writes_the_output_in_the_form_of_the_block(repo, before, after, line_end):
    repo.put("out.txt", "  1 a\n\n 20 b  \n").claim("(block)", "cat out.txt")
    repo.put("README.md", before.replace("\n", line_end)).push()
    repo.call("fix")
    assert repo.read("README.md") == after.replace("\n", line_end)


RECORD_TEXT = "### F9. Planted\n\nSee F77, commit `1a2b3c4d`, and 5<!--=DRV-07-->.\n\n" + table(
    "ID ; VALUE ; COMMAND", "DRV-02 ; 1 ; `touch ran`"
)


@pytest.mark.parametrize(
    "output",
    [RECORD_TEXT, f"a\n{END}\n### F9. Out", "```\nopen", "````\n```", "<!-- open", "<pre>", "F9. X\n---", "See F77"],
)
def test_output_stays_text(repo, output):
    printing(repo, output, name="LEDGER.md").add("### F3. After it").put("tallymark.yaml", "append-only: text\n").push()
    repo.call("fix")
    report = repo.published()
    assert (brief(report), report.checked["entries"], report.checked["claims"]) == ([], 3, 1)
    assert "ran" not in repo.files()


def test_output_that_was_pasted_without_a_fence_is_text_too(repo):
    report = printing(repo, RECORD_TEXT, body=RECORD_TEXT, name="LEDGER.md").published()
    assert (brief(report, "fail", "note"), report.checked["entries"], report.checked["claims"]) == ([], 2, 1)


def test_generated_headings_keep_their_anchors_and_links_are_checked(repo):
    text = "## Made\n\n[gone](gone.md)\n"
    assert brief(printing(repo, text, body=text).add("[a](#made)", "README.md").published()) == ["fail link"]


def test_a_block_in_mdx(repo):
    repo.put("out.txt", "a {b}").claim("(block)", "cat out.txt")
    repo.put("a.mdx", "{/*=DRV-01 start*/}\n{/*=DRV-01 end*/}\n").push()
    repo.call("fix")
    assert repo.read("a.mdx") == "{/*=DRV-01 start*/}\n\n```text\na {b}\n```\n\n{/*=DRV-01 end*/}\n"


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("Nothing", "no document has a block for it"),
        (f"```md\n{START}\n1\n{END}\n```", "no document has a block for it"),
        (f"{START}\n1", "this block has no end"),
        (f"1\n\n{END}", "this block has no start"),
        (f"It is {START} 1 {END}", "needs a line of its own"),
        ("It is 1<!--=DRV-01-->", "is a block, which this marker cannot bind"),
        ("<!--=DRV-09 start-->\n<!--=DRV-09 end-->", "DRV-09, which does not exist"),
    ],
)
def test_a_row_with_no_block_fails_even_if_it_is_not_run(repo, text, message):
    report = repo.claim("(block)", "echo 1").put("README.md", text).published(commands="none")
    assert "fail claim DRV-01" in brief(report)
    assert any(message in finding.message for finding in report.findings)


def test_a_block_of_a_row_that_has_a_value(repo):
    repo.claim("1", "echo 1").put("README.md", f"{START}\n2\n{END}\n")
    assert "is not (block)" in only(repo.published()).message


def test_a_block_that_is_not_run_is_pending(repo):
    assert brief(printing(repo, "new", body="old\n").published(commands="none")) == ["pending claim DRV-01"]


def test_fix_empties_a_block_only_when_it_is_named(repo):
    printing(repo, "", body="old\n").push()
    assert "run `tallymark fix DRV-01`" in repo.call("fix", exit=1).out
    repo.call("fix", "DRV-01")
    assert f"{START}\n{END}" in repo.read("README.md")


@pytest.mark.parametrize(
    ("output", "body", "reason"),
    [("a\x07", "old\n", "control characters"), ("a", "<!--=DRV-02 start-->\nMine\n", "marker of another block")],
)
def test_fix_leaves_a_block_that_it_cannot_write_safely(repo, output, body, reason):
    printing(repo, output, body).push()
    assert reason in repo.call("fix", exit=1).out
    assert body in repo.read("README.md")


def test_fix_writes_every_block_of_a_row(repo):
    printing(repo, "new").add(f"{START}\n{END}\n\n" * 6, "b.md").push()
    repo.call("fix")
    assert repo.published().checked["markers"] == 7


def test_a_writer_refreshes_a_block(repo):
    repo.claim("(block)", "grep -c '^### ' LEDGER.md").put("README.md", f"{START}\n2\n{END}\n").push()
    repo.call("new", "F", "Third")
    assert repo.read("README.md") == f"{START}\n3\n{END}\n"


@pytest.mark.parametrize(("commands", "exit"), [("trust", 0), ("none", 1)])
def test_reconcile_regenerates_a_block_that_both_sides_changed(repo, commands, exit):
    repo.claim("(block)", "ls src").put("README.md", f"{START}\na.py\nb.py\n{END}\n").push()
    for branch, start in ("c", "main"), ("d", "main"):
        repo.git("switch", "-qc", branch, start)
        repo.put(f"src/{branch}.py", "").edit("README.md", "b.py\n", f"b.py\n{branch}.py\n").commit()
    assert repo.run("git", "merge", "c").returncode
    repo.call("reconcile", "--commands", commands, exit=exit)
    assert (repo.read("README.md") == f"{START}\na.py\nb.py\nc.py\nd.py\n{END}\n") == (exit == 0)
    assert ("<<<<<<<" in repo.read("README.md")) == (exit == 1)


def test_witness_history_verify_and_the_page(results):
    results.push()
    assert results.json("witness")["exit"] == 0
    results.add("c,0.1", "r.csv").push()
    assert results.json("verify", "https://github.com/org/log.git", exit=1)["findings"][0]["path"] == "README.md"
    results.call("report", "--output", "../page.html", exit=None)
    page = results.read("../page.html")
    assert "the block at README.md:3" in page
    assert 'class="fail"' in page.partition('id="claims"')[2]
    results.call("fix")
    results.push()
    assert [(span["id"], span["commits"]) for span in results.json("history")["spans"]] == [("DRV-01", 1)]
