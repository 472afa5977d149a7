"""The hook searches each commit of a push."""

import pytest

from kit import TOKEN


@pytest.fixture
def hooked(repo):
    repo.push()
    repo.do("hook", "install")
    return repo


def assert_blocked_for(repo, commit, *refs):
    done = repo.try_push(*refs)
    assert (done.returncode, TOKEN in done.stderr) == (1, False)
    assert f"commit {commit[:7]} holds a GitHub token" in done.stderr


@pytest.mark.parametrize("by", ["repo", "started"])
def test_a_token_that_a_later_commit_redacts_blocks_until_the_two_are_squashed(request, by):
    repo = request.getfixturevalue(by)
    repo.push()
    repo.do("hook", "install")
    leaking = repo.put("notes.md", f"It printed {TOKEN}.\n").commit()
    assert "git commit --amend" in repo.try_push().stderr
    repo.edit("notes.md", TOKEN, "[redacted]").commit()
    assert_blocked_for(repo, leaking)
    repo.git("reset", "--quiet", "--soft", "HEAD~2")
    repo.commit()
    assert repo.try_push().returncode == 0


def test_a_leak_is_shown_together_with_the_tips_other_failures(hooked):
    leaking = hooked.put("notes.md", f"{TOKEN}\n").put("README.md", "See [the plan](absent.md).\n").commit()
    output = hooked.try_push().stderr
    counts = [output.count(text) for text in (f"commit {leaking[:7]} holds", "fail link", "is blocked")]
    assert (counts, TOKEN in output) == ([1, 1, 1], False), output


def test_a_token_on_a_merged_branch_and_under_a_tag(hooked):
    hooked.git("switch", "--quiet", "--create", "topic")
    leaking = hooked.put("notes.md", TOKEN).commit()
    hooked.git("switch", "--quiet", "main")
    hooked.git("merge", "--quiet", "--strategy", "ours", "--message", "Merge", "topic")
    hooked.git("tag", "v1")
    assert_blocked_for(hooked, leaking, "main")
    assert_blocked_for(hooked, leaking, "v1")


def test_a_token_that_is_public_already_does_not_block_its_removal(hooked):
    hooked.put("notes.md", f"{TOKEN}\n").commit()
    hooked.git("push", "--quiet", "--no-verify", "origin", "main")
    hooked.add("More.", "notes.md").commit()
    hooked.edit("notes.md", TOKEN, "[redacted]").commit()
    assert hooked.try_push().returncode == 0


def test_a_false_alarm_that_a_later_commit_accepts(hooked):
    hooked.put("notes.md", f"{TOKEN}\n").commit()
    hooked.put("tallymark.yaml", "accept: [{rule: disclosure, path: notes.md, reason: a sample}]\n").commit()
    assert hooked.try_push().returncode == 0


def test_a_branch_that_never_had_a_record_goes_ahead(blank):
    blank.do("hook", "install")
    blank.put("a.txt", "a").commit()
    assert blank.try_push().returncode == 0


def test_a_remote_that_has_a_new_url_has_none_of_the_history(hooked, forge):
    leaking = hooked.put("notes.md", f"{TOKEN}\n").commit()
    hooked.put("notes.md", "Gone.\n").commit()
    hooked.git("push", "--quiet", "--no-verify", "origin", "HEAD")
    forge.create("public")
    hooked.git("remote", "set-url", "origin", "https://github.com/org/public.git")
    assert_blocked_for(hooked, leaking)
