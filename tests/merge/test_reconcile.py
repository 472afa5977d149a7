"""Two clones that wrote at once. `theirs` is pushed first."""

import pytest

from kit import LEDGER, brief, table
from tallymark.git.client import Git


@pytest.fixture
def theirs(counted, forge):
    return forge.clone("log")


def diverge(ours, theirs, *args):
    theirs.call("new", "F", "Theirs", "--field=Severity=low", "--body=The same line.", *args)
    theirs.put("theirs.md", "Theirs is F3.\n").push()
    ours.call("new", "F", "Ours", "--field=Severity=low", "--body=The same line.", *args)
    ours.put("ours.md", "Ours is [F3](LEDGER.md#f3-ours), after F1–F3.\n").commit()
    ours.git("fetch", "--quiet")


def titles(clone):
    return [line.split("  [")[0] for line in clone.call("list").out.splitlines()[2:]]


def finish(clone, *args):
    return clone.run("git", "-c", "core.editor=true", *args).returncode


@pytest.mark.parametrize("style", ["merge", "diff3", "zdiff3"])
@pytest.mark.parametrize(("join", "end"), [("merge", ["commit"]), ("rebase", ["rebase", "--continue"])])
def test_the_unpublished_side_gives_way(counted, theirs, forge, join, end, style):
    if style == "zdiff3" and Git(counted.path).read_version() < (2, 35):
        pytest.skip("this git has no zdiff3")
    diverge(counted, theirs, "--amends=F1", "--because=the same reason")
    assert finish(counted, "-c", f"merge.conflictStyle={style}", join, "origin/main") == 1
    before = counted.files()
    assert "+### F4. Ours" in counted.call("reconcile", "--dry-run").out
    assert counted.files() == before
    assert "F3 -> F4" in counted.call("reconcile").out
    assert finish(counted, *end) == 0
    assert counted.git("status", "--porcelain") == ""
    assert titles(counted) == ["F3  Theirs", "F4  Ours"]
    assert counted.read("LEDGER.md").count("**Severity:** low\n**Amends:** F1\n\nThe same line.\n") == 2
    assert all(f"**Amended by {id}:** the same reason.\n" in counted.read("LEDGER.md") for id in ("F3", "F4"))
    assert counted.read("ours.md") == "Ours is [F4](LEDGER.md#f4-ours), after F1–F2, F4.\n"
    assert (counted.read("theirs.md"), "four<" in counted.read("README.md")) == ("Theirs is F3.\n", True)
    assert brief(counted.check()) == ["pending published"]
    counted.git("push", "--quiet", "origin", "HEAD")
    theirs.git("pull", "--quiet")
    assert brief(theirs.check()) == brief(counted.check()) == []


@pytest.mark.parametrize("command", [["merge"], ["merge", "--squash"], ["cherry-pick"]])
def test_a_topic_gives_way_to_the_branch_that_takes_it(counted, theirs, command):
    diverge(counted, theirs)
    counted.git("branch", "topic")
    counted.git("reset", "--quiet", "--hard", "origin/main")
    assert finish(counted, *command, "topic") == 1
    counted.call("reconcile")
    assert (titles(counted), "[F4]" in counted.read("ours.md")) == (["F3  Theirs", "F4  Ours"], True)
    assert brief(counted.published()) == []


def test_a_published_entry_is_not_renumbered(counted, theirs):
    diverge(counted, theirs)
    counted.git("switch", "--quiet", "--create", "backwards", "origin/main")
    finish(counted, "rebase", "main")
    assert "on the default branch" in counted.call("reconcile", exit=1).err


@pytest.mark.parametrize("join", ["merge", "rebase"])
@pytest.mark.parametrize("landed", [False, True])
def test_after_git_thought_it_clean(counted, theirs, join, landed):
    theirs.edit("LEDGER.md", "### F1", "### F3. Theirs\n\n### F1").call("fix")
    theirs.put("theirs.md", "See F3.\n").push()
    counted.call("new", "F", "Ours")
    counted.put("ours.md", "See F3.\n").commit()
    counted.git("fetch", "--quiet")
    if landed and join == "merge":  # As a forge does it.
        counted.git("branch", "topic")
        counted.git("reset", "--quiet", "--hard", "origin/main")
    assert finish(counted, join, "topic" if landed and join == "merge" else "origin/main") == 0
    if landed:
        counted.git("push", "--quiet", "origin", "HEAD")
    counted.call("reconcile")
    assert (counted.read("ours.md"), counted.read("theirs.md")) == ("See F4.\n", "See F3.\n")
    assert "### F4. Ours" in counted.read("LEDGER.md")
    assert brief(counted.published()) == []


def test_two_raises_of_one_count_that_look_alike(counted, theirs):
    for clone, name in ((theirs, "c"), (counted, "d")):
        clone.put("RESEARCH.md", table("ID ; VALUE ; COMMAND", "DRV-02 ; 3 ; `ls src | wc -l`")).put(
            f"src/{name}", ""
        ).commit()
    theirs.push()
    counted.git("pull", "--quiet", "--no-rebase", "--no-edit", "origin", "main")
    counted.call("reconcile")
    assert brief(counted.published()) == []


def test_a_rebase_of_several_commits(counted, theirs):
    diverge(counted, theirs)
    counted.call("new", "F", "Second", "--amends=F3")
    counted.put("list.md", "- F3\n- F4\n").commit()
    counted.put("late.md", "See F3.\n").commit()
    said, stopped = "", finish(counted, "rebase", "origin/main")
    while stopped:
        said += counted.call("reconcile").out
        stopped = finish(counted, "rebase", "--continue")
    assert "again" in said
    counted.call("reconcile")
    assert counted.call("reconcile").out == "nothing to reconcile\n"
    assert titles(counted) == ["F3  Theirs", "F4  Ours", "F5  Second"]
    assert (counted.read("list.md"), counted.read("late.md")) == ("- F4\n- F5\n", "See F4.\n")
    assert brief(counted.published()) == []


def test_rows_letters_and_markers_are_renumbered(counted, theirs):
    for clone, word in ((theirs, "1"), (counted, "2")):
        clone.put("AGENTS.md", clone.read("AGENTS.md").rstrip() + f"\n| DRV-02 | {word} | `echo {word}` |\n\n")
        clone.add(f"### F2b. Only {'ab'[int(word) - 1]}\n").put(
            f"{word}.md", f"It is {word}<!--=DRV-02-->, F2b.\n"
        ).call("fix")
        clone.commit()
    theirs.push()
    finish(counted, "pull", "--no-rebase", "origin", "main")
    counted.call("reconcile")
    assert counted.read("2.md") == "It is 2<!--=DRV-03-->, F2c.\n"
    assert brief(counted.published()) == []


def test_what_may_mean_either_entry_is_left_and_named(counted, theirs):
    counted.put("src/a.py", "# see F3\n").put("code.md", "Run `F3`.\n")
    diverge(counted, theirs)
    finish(counted, "merge", "origin/main")
    looks = [line.split(": ")[0] for line in counted.call("reconcile").out.splitlines() if line.startswith("look")]
    assert (sorted(looks), counted.read("code.md")) == (["look at code.md:1", "look at src/a.py:1"], "Run `F3`.\n")


def test_conflicts_of_another_kind_are_left_and_named(counted, theirs):
    for clone, word in ((theirs, "theirs"), (counted, "ours")):
        clone.put("src/a.py", word).add(f"A remark of {word}.", "README.md").edit(
            "LEDGER.md", "# Ledger", f"# Ledger of {word}"
        )
    diverge(counted, theirs)
    finish(counted, "merge", "origin/main")
    before = counted.files()
    said = counted.call("reconcile", exit=1).out
    assert all(f"left {path}" in said for path in ("LEDGER.md", "README.md", "src/a.py"))
    assert counted.git("diff", "--name-only", "--diff-filter=U").split() == ["LEDGER.md", "README.md", "src/a.py"]
    assert all(counted.files()[path] == before[path] for path in ("README.md", "src/a.py"))
    hunk, rest = counted.read("LEDGER.md").split("\n\n", 1)
    assert (before["LEDGER.md"].decode().startswith(hunk), "<<<" in rest, "F4. Ours" in rest) == (True, False, True)
    counted.put("LEDGER.md", f"# Ledger\n\n{rest}").git("checkout", "--ours", "README.md", "src/a.py")
    counted.git("add", "--all")
    counted.call("reconcile")
    assert brief(counted.published()) == []


@pytest.mark.parametrize(("command", "sign"), [("nosuchtool", ""), ("echo 9", ">= ")])
def test_a_value_that_cannot_be_regenerated_stays_a_conflict(repo, forge, command, sign):
    repo.claim(f"{sign}1", command).push()
    forge.clone("log").edit("AGENTS.md", "1 | `", "2 | `").push()
    repo.edit("AGENTS.md", "1 | `", "3 | `").commit()
    finish(repo, "pull", "--no-rebase", "origin", "main")
    before = repo.files()
    assert ("left AGENTS.md" in repo.call("reconcile", exit=1).out, repo.files()) == (True, before)


def test_edits_made_by_hand_are_kept(counted, theirs):
    diverge(counted, theirs)
    finish(counted, "merge", "origin/main")
    counted.edit("LEDGER.md", "# Ledger", "# The ledger").add("Private.", "README.md")
    assert "not staged README.md" in counted.call("reconcile").out
    assert counted.read("LEDGER.md").startswith(LEDGER.replace("# Ledger", "# The ledger"))
    assert counted.read("README.md") == "It has four<!--=DRV-01--> findings.\n\nPrivate.\n"


@pytest.mark.parametrize(("body", "count"), [("Their words.\nAnd more.", 1), ("Another matter.", 2)])
def test_one_title_may_be_one_entry_or_two(counted, theirs, body, count):
    theirs.call("new", "F", "Title", "--body=Their words.")
    theirs.push()
    counted.call("new", "F", "Title", f"--body={body}")
    counted.commit()
    finish(counted, "pull", "--no-rebase", "origin", "main")
    counted.call("reconcile")
    assert (len(titles(counted)), body in counted.read("LEDGER.md")) == (count, True)


def test_line_ends_that_git_converts(counted, theirs):
    counted.git("config", "core.autocrlf", "true")
    for name in ("LEDGER.md", "AGENTS.md", "README.md"):
        (counted.path / name).unlink()
    counted.git("checkout", "--", ".")
    diverge(counted, theirs)
    finish(counted, "merge", "origin/main")
    counted.call("reconcile")
    assert "\n" not in counted.read("LEDGER.md").replace("\r\n", "")
    assert brief(counted.published()) == []


def land_after_theirs(ours, theirs, *merge):
    """The branch `topic` has F3, and main gets it as F4."""
    diverge(ours, theirs)
    ours.git("branch", "topic")
    ours.git("reset", "--quiet", "--hard", "origin/main")
    finish(ours, "merge", *merge, "topic")
    ours.call("reconcile")
    ours.push()
    ours.git("switch", "--quiet", "topic")


@pytest.mark.parametrize("landing", ["--squash", "--no-ff"])
@pytest.mark.parametrize(("join", "end"), [("merge", ["commit"]), ("rebase", ["rebase", "--continue"])])
def test_a_branch_follows_its_entry_that_was_renumbered_as_it_landed(counted, theirs, landing, join, end):
    land_after_theirs(counted, theirs, landing)
    counted.call("new", "F", "Later", "--amends=F3")
    counted.put("later.md", "After [F3](LEDGER.md#f3-ours).\n").commit()
    stopped = finish(counted, join, "main")
    while stopped:
        counted.call("reconcile")
        stopped = finish(counted, *end)
    counted.call("reconcile")
    assert titles(counted) == ["F3  Theirs", "F4  Ours", "F5  Later"]
    assert (counted.read("later.md"), "Amends:** F4" in counted.read("LEDGER.md")) == (
        "After [F4](LEDGER.md#f4-ours).\n",
        True,
    )
    assert brief(counted.published()) == []


def test_of_two_squashes_that_landed_the_later_gives_way(counted):
    counted.add("### F3. First").put("first.md", "See F3.\n").push()
    counted.edit("LEDGER.md", "### F1", "### F3. Second\n\n### F1").put("second.md", "See F3.\n").push()
    counted.put("src/c.py", "").push()
    counted.call("reconcile")
    counted.call("fix")  # Neither squash had kept the count true.
    assert (counted.read("first.md"), counted.read("second.md")) == ("See F3.\n", "See F4.\n")
    assert brief(counted.published()) == []


@pytest.mark.parametrize(
    ("message", "status"),
    [("--no-edit", "fail"), ("--message=Mine", "fail"), ("--message=Merge branch 'topic'", "note")],
)
def test_a_pull_that_drops_a_published_entry(counted, theirs, message, status):
    diverge(counted, theirs)
    finish(counted, "pull", "--no-rebase", "origin", "main")
    counted.git("checkout", "--ours", "LEDGER.md")
    counted.git("add", "--all")
    assert "`F3. Theirs`, and the merge has dropped it" in counted.call("reconcile", exit=1).err
    counted.git("commit", message)
    counted.git("push", "--quiet", "origin", "HEAD")
    theirs.git("pull", "--quiet")
    assert brief(theirs.check(), "fail", "note") == [f"{status} append-only F3"]


def test_subheadings_and_a_line_that_looks_like_a_divider(counted, theirs):
    for clone, word in ((theirs, "Theirs"), (counted, "Ours")):
        clone.add(f"### F3. {word}\n#### Cause\n```\n{word}\n=======\n```").call("fix")
        clone.put(f"{word}.md", "[It](LEDGER.md#cause)\n").commit()
    theirs.push()
    finish(counted, "pull", "--no-rebase", "origin", "main")
    counted.call("reconcile")
    assert counted.call("reconcile").out == "nothing to reconcile\n"
    assert (counted.read("Theirs.md"), counted.read("Ours.md")) == (
        "[It](LEDGER.md#cause)\n",
        "[It](LEDGER.md#cause-1)\n",
    )


@pytest.mark.parametrize("side", ["ours", "theirs"])
def test_a_value_that_was_false_on_one_side_is_left(counted, theirs, side):
    counted.add(table("ID ; VALUE ; COMMAND", "DRV-02 ; 2 ; `git ls-files src | wc -l`"), "RESEARCH.md").push()
    theirs.git("pull", "--quiet")
    {"ours": counted, "theirs": theirs}[side].git("rm", "--quiet", "src/a.py")
    diverge(counted, theirs)
    finish(counted, "merge", "origin/main")
    said = counted.call("reconcile", exit=None)
    assert "DRV-02" in said.out + said.err
    assert finish(counted, "commit") == 0
    assert brief(counted.published()) == ["fail claim DRV-02"]


def test_the_label_of_a_link_to_another_record_keeps_its_id(counted, theirs):
    link = "[their F3](https://example.invalid/other/LEDGER.md#f3-else)"
    counted.put("notes.md", f"F3 is like {link}.\n")
    diverge(counted, theirs)
    finish(counted, "pull", "--no-rebase", "origin", "main")
    counted.call("reconcile")
    assert counted.read("notes.md") == f"F4 is like {link}.\n"


def test_a_part_of_an_entry_follows_it(counted, theirs):
    diverge(counted, theirs)
    counted.put("parts.md", "See F3-A and F1-B.\n").commit()
    finish(counted, "merge", "origin/main")
    counted.call("reconcile")
    assert counted.read("parts.md") == "See F4-A and F1-B.\n"
