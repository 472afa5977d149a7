"""Finding the default branch, and the remote, in clones of every kind."""

import shutil

import pytest

from kit import LEDGER, Clone, brief, only

WITHOUT_F2 = LEDGER[: LEDGER.index("### F2")]
GONE = "fail append-only F2"
PENDING = "pending append-only"


def add_remote(repo, forge, name):
    repo.git("init", "--quiet", "--bare", str(forge.bare(name)))
    repo.git("remote", "add", name, f"https://github.com/org/{name}.git")


@pytest.mark.parametrize("has_main", [False, True])
def test_the_remote_is_asked_for_a_default_branch_of_another_name(forge, has_main):
    repo = forge.create("log", "--initial-branch=develop").put("LEDGER.md", WITHOUT_F2)
    repo.push()
    if has_main:
        repo.git("push", "--quiet", "origin", "HEAD:main")
    repo.put("LEDGER.md", LEDGER).push()
    assert brief(repo.put("LEDGER.md", WITHOUT_F2).published()) == [GONE]
    assert brief(repo.check(network="offline")) == [PENDING]
    shutil.rmtree(forge.bare("log"))
    assert "git remote set-head origin" in only(repo.check()).hint
    repo.git("remote", "set-head", "origin", "develop")
    assert brief(repo.check()) == [GONE]


def test_a_usual_clone_asks_no_remote(repo, forge):
    repo.push()
    repo.git("switch", "--quiet", "--create", "topic")
    repo.push()
    shutil.rmtree(forge.bare("log"))
    assert repo.check().findings == ()


def test_nothing_is_frozen_at_a_root_commit_or_with_no_remote(repo, forge):
    repo.put("tallymark.yaml", "append-only: text").push()
    assert forge.clone("log", "--depth=1").check().findings == ()
    repo.git("remote", "remove", "origin")
    repo.put("LEDGER.md", WITHOUT_F2).commit()
    assert brief(repo.check()) == ["pending published"]


@pytest.mark.parametrize(("flag", "found"), [("--single-branch", GONE), ("--depth=2", PENDING)])
def test_a_clone_of_one_topic_branch(repo, forge, flag, found):
    repo.push()
    start = repo.push()
    repo.push()
    repo.git("switch", "--quiet", "--create", "topic", start)
    repo.put("LEDGER.md", WITHOUT_F2).push()
    assert brief(forge.clone("log", flag, "--branch=topic").check()) == [found]


def test_a_worktree_of_a_bare_clone(repo, forge):
    repo.push()
    repo.push()
    forge.clone("log", "--bare").git("worktree", "add", "--quiet", "../work", "main")
    work = Clone(forge.folder / "work")
    assert work.check().findings == ()
    work.put("LEDGER.md", WITHOUT_F2).commit()
    assert brief(work.check()) == [GONE, "pending published"]
    work.git("push", "--quiet", "origin", "main")
    assert brief(work.check()) == [GONE]


@pytest.mark.parametrize("first_name", ["origin", "deploy"])
def test_the_remote_that_the_branch_tracks_counts(repo, forge, first_name):
    repo.put("LEDGER.md", WITHOUT_F2).push()
    if first_name != "origin":
        repo.git("remote", "rename", "origin", first_name)
    add_remote(repo, forge, "real")
    repo.put("LEDGER.md", LEDGER).commit()
    repo.git("push", "--quiet", "--set-upstream", "real", "main")
    repo.commit()
    repo.git("push", "--quiet", first_name, "main:preview")
    assert brief(repo.check()) == ["pending published"]
    repo.git("switch", "--quiet", "--create", "topic")
    assert GONE in brief(repo.put("LEDGER.md", WITHOUT_F2).check())


def test_a_fork_whose_upstream_has_filled_a_gap(repo, forge):
    start = repo.push()
    add_remote(repo, forge, "upstream")
    repo.add("### F3. Theirs").commit()
    repo.git("push", "--quiet", "upstream", "main")
    repo.git("switch", "--quiet", "--create", "topic", start)
    repo.call("new", "F", "Ours")
    report = repo.published()
    assert (report.exit, only(report, "note").id) == (0, "F3")
    repo.git("branch", "--quiet", "--set-upstream-to=upstream/main")
    assert brief(repo.check()) == []
    assert brief(repo.add("### F6. Too far").published()) == ["fail numbering F5"]


@pytest.mark.parametrize(
    ("ref", "local_ref"), [("refs/pipelines/7", "refs/pipelines/7"), ("refs/pull/7/head", "FETCH_HEAD")]
)
def test_a_commit_that_only_a_pipeline_or_a_pull_request_has_is_pushed(repo, forge, ref, local_ref):
    repo.push()
    job = forge.clone("log")
    repo.commit()
    repo.git("push", "--quiet", "origin", f"HEAD:{ref}")
    job.git("fetch", "--quiet", "origin", ref if local_ref == "FETCH_HEAD" else f"+{ref}:{ref}")
    job.git("checkout", "--quiet", local_ref)
    assert brief(job.check()) == brief(job.check(network="online")) == []
    job.commit()
    assert brief(job.check()) == ["pending published"]


def test_the_hook_and_online_see_that_the_default_branch_has_changed(repo, forge):
    repo.put("LEDGER.md", WITHOUT_F2).push()
    repo.git("remote", "set-head", "origin", "main")
    repo.git("switch", "--quiet", "--create", "develop")
    repo.put("LEDGER.md", LEDGER).push()
    repo.git("--git-dir", str(forge.bare("log")), "symbolic-ref", "HEAD", "refs/heads/develop")
    repo.call("hook", "install")
    repo.put("LEDGER.md", WITHOUT_F2).commit()
    assert GONE in brief(repo.check(network="online"))
    assert GONE in repo.try_push().stderr
