"""What differs between versions of git. `.ci/run` runs these tests on the oldest and on the newest."""

import pytest

from kit import brief, only


def test_no_hook_of_the_users_runs_in_our_own_clones(repo, forge, tmp_path):
    lib = forge.create("lib")
    repo.claim("2", "ls src | wc -l", WITNESS="`git rm -q src/a.py && git commit -qm less`")
    repo.put(".gitignore", "build/\n").add(f"org/lib@{lib.push()}").push()
    repo.put("CLAUDE.md", "It writes `build/out.txt`.\n").push()
    assert brief(repo.check()) == []
    lib.push()
    canary = tmp_path / "canary"
    (tmp_path / "hooks").mkdir()
    repo.git("config", "--global", "core.hooksPath", str(tmp_path / "hooks"))
    repo.git("config", "--global", "hook.canary.command", f"touch {canary} #")
    for event in "post-checkout", "post-index-change", "reference-transaction":
        repo.git("config", "--global", "--add", "hook.canary.event", event)
        (tmp_path / "hooks" / event).write_text(f"#!/bin/sh\ntouch {canary}\n", "utf-8")
        (tmp_path / "hooks" / event).chmod(0o755)
    for command in ["check", "--rev=HEAD"], ["history"], ["witness"], ["verify", "org/log", "--commands=trust"]:
        repo.call(*command)
        assert not canary.exists(), command
    repo.git("tag", "v1")
    assert canary.exists()


@pytest.mark.parametrize("network", ["default", "offline"])
def test_a_partial_clone_does_not_fetch_a_dangling_commit(repo, forge, network):
    repo.push()
    dangling = repo.push("Dropped")
    repo.git("reset", "--quiet", "--hard", "HEAD~")
    repo.claim("2", "tallymark count entries", AT=dangling).push()
    reader = forge.clone("log", "--filter=blob:none")
    expected = ["skip claim DRV-01"] if network == "offline" else ["fail claim DRV-01"]
    assert brief(reader.check(only=["claim"], network=network)) == expected
    assert "is no commit" in only(reader.check(only=["citation"])).message
    assert dangling not in reader.git("cat-file", "--batch-check", "--batch-all-objects")
