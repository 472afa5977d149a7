"""`hook run` with nothing on standard input."""

import os

import pytest

from kit import LEDGER


def run_hook(repo, *args, **more):
    done = repo.cli("hook", "run", *args, **(more or {"input": ""}))
    return done.returncode, done.stderr


@pytest.mark.parametrize("args", [(), ("--", "origin", "url"), ("https://github.com/org/log.git",)])
def test_head_is_checked_unless_the_remote_has_it(repo, args):
    repo.call("hook", "install")
    assert run_hook(repo, *args)[0] == 0
    repo.add("See F9.").commit()
    code, text = run_hook(repo, *args)
    assert (code, "fail reference F9" in text, "`use_stdin: true`" in text) == (1, True, True)
    repo.git("push", "--quiet", "--no-verify", "origin", "HEAD")
    code, text = run_hook(repo, *args)
    assert (code, "the remote has HEAD" in text) == (0, True)
    repo.put("LEDGER.md", LEDGER).commit()
    code, text = run_hook(repo, *args)
    assert (code, "\nholds: " in text) == (0, True)


def test_only_the_remote_of_the_push_counts_and_it_is_asked(repo, forge):
    repo.push()
    repo.git("switch", "--quiet", "--create", "topic")
    repo.add("See F9.").push()
    forge.create("fork")
    repo.git("remote", "add", "fork", "https://github.com/org/fork.git")
    assert (run_hook(repo, "origin")[0], run_hook(repo, "fork")[0]) == (0, 1)
    repo.git("--git-dir", str(forge.bare("log")), "branch", "--delete", "--force", "topic")
    repo.git("switch", "--quiet", "--detach")
    assert run_hook(repo, "origin")[0] == 1


def test_head_is_compared_with_the_tip_that_it_would_replace(repo):
    repo.push()
    repo.add("### F3. Third").push()
    repo.git("reset", "--quiet", "--hard", "HEAD~")
    repo.commit()
    assert "fail append-only F3" in run_hook(repo)[1]


@pytest.mark.skipif(not hasattr(os, "openpty"), reason="there are no terminals here")
def test_a_terminal_is_no_input(repo):
    repo.add("See F9.").commit()
    controller, terminal = os.openpty()
    with open(controller, "wb"), open(terminal, "rb") as stdin:
        assert "fail reference F9" in run_hook(repo, stdin=stdin, timeout=50)[1]


def test_our_own_script_passes_a_push_of_nothing(repo):
    repo.push()
    repo.call("hook", "install")
    repo.add("See F9.").commit()
    done = repo.try_push("origin/main:main")
    assert (done.returncode, "tallymark" in done.stderr) == (0, False)
