"""A writer is killed at each step of its write, and the next run finishes or undoes it."""

import os
import shutil
import signal
import subprocess
import sys
from itertools import count

import pytest

from kit import Clone, brief

pytestmark = pytest.mark.skipif(os.name == "nt", reason="it needs SIGKILL")

# Runs tallymark, which kills itself just before a step: a change to the clone's files, or the start of staging. The
# first argument is the number of steps to allow, or the name of the file at which to stop.
KILLER = """
import os, signal, sys
from tallymark.cli import main

limit, steps = sys.argv[1], []

def watch(event, args):
    if event in ("os.rename", "os.remove", "shutil.rmtree"):
        path = str(args[event == "os.rename"])
        if not path.startswith(os.getcwd() + os.sep) or path.endswith((".lock", ".tmp")):
            return
    elif event == "subprocess.Popen" and {"update-index", "add"} & {*args[1]} and os.getcwd() in args[1]:
        path = "/index"
    else:
        return
    if limit in (str(len(steps)), os.path.basename(path)):
        os.kill(os.getpid(), signal.SIGKILL)
    steps.append(path)

sys.addaudithook(watch)
sys.exit(main(sys.argv[2:]))
"""
NEW = ("new", "F", "Title", "--commands=none")
OLD_ADR, NEW_ADR = "docs/adr/0002-ours.md", "docs/adr/0003-ours.md"


def kill(clone, step, *args):
    """Whether the command got as far as that step, and was killed there."""
    done = clone.run(sys.executable, "-c", KILLER, str(step), *args, stdin=subprocess.DEVNULL)
    assert done.returncode in (0, -signal.SIGKILL), done.stdout + done.stderr
    return bool(done.returncode)


def copy(clone, name):
    other = Clone(shutil.copytree(clone.path, clone.path.with_name(name), symlinks=True))
    other.git("status")  # This makes the index fit the copied files.
    return other


def killed_at_each_step(clone, *args):
    for step in count():
        killed = copy(clone, f"{clone.path.name}-{step}")
        if not kill(killed, step, *args):
            assert step > 2
            return
        yield killed


def state(clone):
    assert not (clone.path / ".git/tallymark-journal").exists()
    return clone.files(), sorted(os.listdir(clone.path)), clone.git("status", "--porcelain", "--ignored")


def recover(clone):
    """What a writer that has nothing to write says."""
    return clone.call("relate", "X1", "amends", "X2", "--because=none", exit=1).err


def adr(number, title):
    return f"# {number}. {title}\n\n## Status\n\nAccepted\n\n## Context\n\nAbout {title}.\n"


@pytest.fixture
def queried(repo):
    repo.claim("2", "tallymark count entries").put("README.md", "It has two<!--=DRV-01--> findings.\n\nA\n\nB\n").push()
    return repo


@pytest.fixture
def merging(blank, forge):
    """In a merge where both sides added ADR 2 and a line to the index."""
    index = "docs/adr/README.md"
    blank.put("docs/adr/0001-first.md", adr(1, "First")).put(index, "# Index\n\n- [1. First](0001-first.md)\n").push()
    theirs = forge.clone("log")
    theirs.put("docs/adr/0002-theirs.md", adr(2, "Theirs"))
    theirs.put(index, theirs.read(index) + "- [2. Theirs](0002-theirs.md)\n").push()
    blank.put(OLD_ADR, adr(2, "Ours")).put("notes.md", "See ADR-0002.\n\nA\n\nB\n")
    blank.put(index, blank.read(index) + "- [2. Ours](0002-ours.md)\n").commit()
    assert blank.run("git", "pull", "--no-rebase", "origin", "main").returncode == 1
    return blank


@pytest.mark.parametrize("args", [NEW, ("init",)], ids=["new", "init"])
def test_a_write_is_whole_or_gone_after_the_next_run(queried, args):
    whole = copy(queried, "whole")
    whole.call(*args)
    for killed in killed_at_each_step(queried, *args):
        assert killed.files().keys() <= whole.files().keys()
        recover(killed)
        assert state(killed) in (state(queried), state(whole))


def test_init_stages_a_bundle_that_git_ignores_when_it_is_run_again(queried):
    queried.put(".gitignore", "*.pyz\n").commit()
    assert kill(queried, "index", "init")
    queried.call("init")
    assert queried.git("ls-files", "*.pyz")


def test_reconcile_gives_the_same_when_it_is_run_again(merging):
    whole = copy(merging, "whole")
    whole.call("reconcile")
    for killed in killed_at_each_step(merging, "reconcile"):
        is_whole = killed.files() in (merging.files(), whole.files())
        assert ("interrupted write" in killed.call("check", exit=None).out) != is_whole
        killed.call("reconcile")
        assert state(killed) == state(whole)


def test_an_aborted_merge_stays_aborted(merging):
    aborted = copy(merging, "aborted")
    aborted.git("merge", "--abort")
    for killed in killed_at_each_step(merging, "reconcile"):
        if killed.run("git", "merge", "--abort").returncode:  # Git refuses if a staged file has changed on disk.
            killed.git("reset", "--hard")
        recover(killed)
        assert state(killed) == state(aborted)


@pytest.mark.parametrize("edited", ["notes.md", OLD_ADR, NEW_ADR, "docs/adr/README.md"])
@pytest.mark.parametrize("step", ["notes.md", "0002-ours.md"])
def test_an_edit_since_the_kill_is_kept(merging, step, edited):
    assert kill(merging, step, "reconcile")
    merging.add("Mine.", edited).call("reconcile")
    assert "Mine." in merging.read(NEW_ADR if edited == OLD_ADR else edited)
    assert (merging.read("notes.md")[:13], OLD_ADR in merging.files()) == ("See ADR-0003.", False)
    assert merging.git("ls-files", "--unmerged") == ""


def test_edits_to_a_written_file_and_to_the_rest_are_kept(merging):
    assert kill(merging, "notes.md", "reconcile")
    for path in ("notes.md", OLD_ADR, NEW_ADR):
        merging.add(f"Mine in {path}.", path)
    said = recover(merging)
    assert all(f"Mine in {path}." in merging.read(path) for path in ("notes.md", OLD_ADR, NEW_ADR))
    assert ("ADR-0003" in merging.read("notes.md"), f"left {OLD_ADR}" in said) == (True, True)


def test_an_edit_after_an_abort_is_kept_and_finishes_nothing(merging):
    assert kill(merging, "notes.md", "reconcile")
    merging.git("reset", "--hard")
    before = merging.add("Mine.", NEW_ADR).files()
    assert (f"left {NEW_ADR}" in recover(merging), merging.files()) == (True, before)


def test_a_part_that_was_committed_is_finished(queried):
    assert kill(queried, "README.md", *NEW)
    queried.commit()
    assert brief(queried.check(rev="HEAD", only=["format"])) == ["fail format"]
    assert "finished an interrupted write" in recover(queried)
    assert (queried.git("status", "--porcelain"), "three<" in queried.read("README.md")) == ("M README.md", True)


def test_a_kill_while_undoing(merging):
    before = state(merging)
    assert kill(merging, "index", "reconcile")
    assert kill(merging, "README.md", "reconcile")
    assert "interrupted write" in merging.call("reconcile", "--dry-run", exit=1).err
    recover(merging)
    assert state(merging) == before


def test_a_linked_worktree_has_its_own_journal(queried):
    queried.git("worktree", "add", "--quiet", "../linked")
    linked = Clone(queried.path.with_name("linked"))
    assert kill(linked, "README.md", *NEW)
    assert "interrupted" not in recover(queried)
    assert ("undid" in recover(linked), linked.files()) == (True, queried.files())


def test_a_failure_to_stage_undoes_the_write(merging):
    before = state(merging)
    merging.put(".git/index.lock", "")
    assert "index.lock" in merging.call("reconcile", exit=1).err
    assert state(merging) == before


def test_temporary_files_are_removed_and_the_users_are_not(queried):
    before = queried.put(".LEDGER.md.mine.tmp", "").files()
    queried.put(".LEDGER.md.0a1b2c3d.tmp", "").put("src/.a.md.0a1b2c3d.tmp", "").call("fix")
    assert queried.files() == before
