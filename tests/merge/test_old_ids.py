"""What still has an old id after a renumbering, and what `history` makes of one."""

import pytest

from kit import LEDGER, brief
from layouts import LAYOUTS, NUMBERED


def adr(number, title, words=""):
    return f"# {number}. {title}\n\n## Status\n\nAccepted\n\n## Context\n\nAbout {title}. {words}\n"


def finish(clone, *args):
    return clone.run("git", "-c", "core.editor=true", *args).returncode


def join(clone, start, end):
    """Run a git command, and reconcile at each of its stops."""
    stopped = finish(clone, *start)
    while stopped:
        clone.call("reconcile")
        stopped = finish(clone, *end)


def list_looks(clone):
    return [line.split(": ")[0][8:] for line in clone.call("reconcile").out.splitlines() if line.startswith("look")]


def list_events(clone):
    return [(event["kind"], event["id"]) for event in clone.json("history", "--commands=none", exit=None)["events"]]


@pytest.fixture
def clashing(blank, forge):
    """On the branch `topic`, whose ADR 2 is not the one that origin/main has. Their lines of the index conflict."""
    index = "docs/adr/README.md"
    blank.put("docs/adr/0001-first.md", adr(1, "First")).put(index, "# Index\n\n- [1. First](0001-first.md)\n").push()
    theirs = forge.clone("log").put("docs/adr/0002-theirs.md", adr(2, "Theirs"))
    theirs.put(index, theirs.read(index) + "- [2. Theirs](0002-theirs.md)\n").push()
    blank.git("switch", "--quiet", "--create", "topic")
    blank.put("docs/adr/0002-ours.md", adr(2, "Ours", "Run `check ADR 2`."))
    blank.put(index, blank.read(index) + "- [2. Ours](0002-ours.md)\n").commit()
    blank.git("fetch", "--quiet")
    return blank


def test_an_old_id_beside_a_rewritten_one_is_rewritten_or_named(clashing):
    rewritten = ["docs/adr/0002.", "`docs/adr/0002`", "`../docs/adr/0002-*.md`", "adr/0002"]
    named = ["vendor/lib/docs/adr/0002", "`show 0002`", "docs/adr/0002-other.md", "<!-- ADR-0002 -->"]
    clashing.put("notes.md", "".join(f"ADR-0002 is in {text}\n" for text in (*rewritten, *named))).commit()
    finish(clashing, "merge", "origin/main")
    assert [look for look in list_looks(clashing) if "notes" in look] == [f"notes.md:{line}" for line in (5, 6, 7, 8)]
    expected = [*(text.replace("0002", "0003") for text in rewritten), *named]
    assert clashing.read("notes.md") == "".join(f"ADR-0003 is in {text}\n" for text in expected)


@pytest.mark.parametrize("how", ["rebase", "cherry-pick"])
def test_the_last_run_finds_what_later_commits_brought(clashing, how):
    clashing.put("late.md", "See ADR-0002.\n").put("late.py", "# ADR-0002\n").commit()
    clashing.git("switch", "--quiet", "--detach", "origin/main")
    join(clashing, (how, "origin/main", "topic") if how == "rebase" else (how, "main..topic"), (how, "--continue"))
    clashing.put("since.md", "See ADR-0002.\n").commit()
    assert "late.py:1" in list_looks(clashing)
    assert (clashing.read("late.md"), clashing.read("since.md")) == ("See ADR-0003.\n", "See ADR-0002.\n")
    clashing.add("See ADR-0002.", "late.md").commit()
    assert "late.py:1" in list_looks(clashing)
    assert clashing.read("late.md") == "See ADR-0003.\n\nSee ADR-0002.\n"


@pytest.mark.parametrize("then", ["nothing", "amend", "squash"])
def test_an_old_id_from_a_later_commit_blocks_the_push(clashing, then):
    clashing.call("hook", "install")
    clashing.put("late.md", "See ADR-0002.\n").put("late.py", "# ADR-0002\n").commit()
    join(clashing, ("rebase", "origin/main"), ("rebase", "--continue"))
    if then == "amend":
        clashing.git("commit", "--amend", "--message=Other words")
    elif then == "squash":
        clashing.git("reset", "--soft", "origin/main")
    clashing.put("since.md", "See ADR-0002.\n").commit()
    failures = [finding.path for finding in clashing.check().findings if finding.status == "fail"]
    assert failures == ["docs/adr/0003-ours.md", "late.md", "late.py"]
    assert "late.md:1" in clashing.try_push().stderr
    assert clashing.git("ls-remote", "origin", "topic") == ""
    clashing.call("reconcile")
    clashing.edit("late.py", "2", "3").edit("docs/adr/0003-ours.md", "ADR 2", "ADR 3").commit()
    assert not [finding for finding in clashing.check().findings if finding.rule == "reference"]


def test_an_old_id_after_renumbering_by_hand(repo, forge):
    repo.push()
    forge.clone("log").add("### F3. Theirs").push()
    repo.add("### F3. Ours").commit()
    repo.put("late.md", "See F3.\n").commit()
    finish(repo, "pull", "--rebase", "origin", "main")
    repo.git("checkout", "--ours", "LEDGER.md")
    repo.add("### F4. Ours").git("add", "--all")
    finish(repo, "rebase", "--continue")
    assert brief(repo.check(), "fail") == ["fail reference F3"]
    repo.git("push", "--quiet", "origin", "HEAD:topic")  # A reader cannot know, so the verdict is no longer affected.
    assert (brief(repo.check()), brief(repo.check(), "note")) == ([], ["note reference F3"])


def test_an_aborted_rebase_leaves_no_old_id(clashing):
    clashing.put("late.md", "See ADR-0002.\n").commit()
    finish(clashing, "rebase", "origin/main")
    clashing.call("reconcile")
    clashing.git("rebase", "--abort")
    assert not [finding for finding in clashing.check().findings if finding.rule == "reference"]
    assert clashing.call("reconcile").out == "nothing to reconcile\n"


def test_a_squash_renames_only_the_file_that_it_brings(clashing):
    clashing.git("switch", "--quiet", "--detach", "origin/main")
    join(clashing, ("merge", "--squash", "topic"), ("commit", "--no-edit"))
    assert sorted(clashing.files())[1:3] == ["docs/adr/0002-theirs.md", "docs/adr/0003-ours.md"]


@pytest.mark.parametrize("name", NUMBERED)
def test_a_renumbered_entry_was_not_reworded(blank, forge, name):
    layout = LAYOUTS[name]
    layout.write(blank, numbers=(1,)).push()
    theirs = forge.clone("log")
    theirs.call("new", layout.series, "Theirs", "--body=Their words")
    theirs.push()
    blank.call("new", layout.series, "Ours", "--body=Our words")
    blank.call("new", layout.series, "Later", "--body=More words")
    blank.commit()
    join(blank, ("pull", "--no-rebase", "--no-edit", "origin", "main"), ("commit", "--no-edit"))
    blank.call("reconcile")
    blank.commit()
    assert len(blank.json("list")["entries"]) == 4
    assert list_events(blank) == []


@pytest.mark.parametrize(
    ("old", "new", "events"),
    [("ADR 2`", "ADR 3`", []), ("About", "Not about", [("reworded", "0003")])],
    ids=["an id that was left", "other words"],
)
def test_an_edit_in_the_merge_itself(clashing, old, new, events):
    finish(clashing, "merge", "origin/main")
    clashing.call("reconcile")
    clashing.edit("docs/adr/0003-ours.md", old, new).commit()
    assert list_events(clashing) == events


def test_entries_that_name_each_other_are_renumbered_without_an_event(counted, forge):
    forge.clone("log").add("### F3. Theirs").push()
    counted.add("### F3. Ours\nAfter F1–F3.").add("### F4. Later\nLike F3.").commit()
    join(counted, ("pull", "--no-rebase", "origin", "main"), ("commit", "--no-edit"))
    assert ("Like F4." in counted.read("LEDGER.md"), list_events(counted)) == (True, [])


@pytest.mark.parametrize("explanation", ["", "### F4. Why\nF3 was retired."])
def test_the_id_of_a_deleted_entry_is_not_used_again(counted, forge, explanation):
    theirs = forge.clone("log")
    theirs.add("### F3. Theirs").push()
    theirs.put("LEDGER.md", LEDGER).add(explanation).push()
    counted.add("### F3. Ours").commit()
    join(counted, ("pull", "--no-rebase", "--no-edit", "origin", "main"), ("commit", "--no-edit"))
    counted.call("reconcile")
    assert f"### F{5 if explanation else 4}. Ours" in counted.read("LEDGER.md")


def test_a_branch_that_restores_a_deleted_entry_keeps_its_id(counted, forge):
    counted.add("### F3. Lost").push()
    counted.put("LEDGER.md", LEDGER).push()
    forge.clone("log").put("src/c.py", "").push()
    counted.add("### F3. Lost").commit()
    finish(counted, "pull", "--no-rebase", "--no-edit", "origin", "main")
    counted.call("reconcile")
    assert "### F3. Lost" in counted.read("LEDGER.md")


@pytest.mark.parametrize(("words", "failures"), [("About", []), ("Not about", ["fail append-only 0003"])])
def test_a_commit_that_renumbers_after_a_clean_merge_rewords_nothing(blank, forge, words, failures):
    blank.put("docs/adr/0001-first.md", adr(1, "First")).put("tallymark.yaml", "append-only: text\n").push()
    forge.clone("log").put("docs/adr/0002-theirs.md", adr(2, "Theirs")).push()
    blank.put("docs/adr/0002-ours.md", adr(2, "Ours")).put("docs/adr/0003-later.md", adr(3, "Later")).commit()
    assert finish(blank, "pull", "--no-rebase", "--no-edit", "origin", "main") == 0
    blank.call("reconcile")
    blank.edit("docs/adr/0004-later.md", "About", words).commit()
    assert brief(blank.check(), "fail") == brief(blank.published()) == brief(blank.published()) == failures
    assert list_events(blank) == [("reworded", "0004")] * len(failures)
