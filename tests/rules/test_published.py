import shutil

import pytest

from kit import Clone, brief, only

PENDING = ["pending published"]


def test_from_no_commit_to_published(repo):
    assert (repo.check().exit, repo.check().commit) == (2, None)
    repo.commit()
    assert brief(repo.check()) == PENDING
    commit = repo.push()
    assert (brief(repo.check()), repo.check().commit) == ([], commit)
    assert brief(repo.put("src/a.py", "").check()) == PENDING


def test_any_branch_of_any_remote_will_do_and_being_behind_is_fine(repo):
    repo.git("switch", "--quiet", "--create", "topic")
    first, _ = repo.push(), repo.push()
    repo.git("remote", "rename", "origin", "mirror")
    repo.git("switch", "--quiet", "--detach", first)
    assert brief(repo.check()) == []


def test_an_untracked_record_file_is_read_and_pending(repo):
    repo.push()
    assert brief(repo.claim("2", "echo 1").check()) == ["fail claim DRV-01", *PENDING]


def test_another_untracked_file_is_only_a_note(repo):
    repo.claim("1", "echo 1").push()
    report = repo.put("draft.md", "[a](gone) F9").check()
    assert (report.exit, "draft.md" in only(report, "note").message) == (0, True)


def test_a_change_that_git_was_told_to_overlook_is_still_uncommitted(repo):
    repo.push()
    repo.git("update-index", "--assume-unchanged", "LEDGER.md")
    assert brief(repo.check()) == []
    assert brief(repo.add("More.").check()) == PENDING


def test_online_asks_the_remote_itself(repo, forge):
    first, _ = repo.push(), repo.push()
    assert brief(repo.check(network="online")) == []
    repo.git("--git-dir", str(forge.bare("log")), "update-ref", "refs/heads/main", first)
    assert (brief(repo.check()), brief(repo.check(network="online"))) == ([], PENDING)
    shutil.rmtree(forge.bare("log").rename(forge.folder / "moved"), ignore_errors=True)
    assert "did not answer" in only(repo.check(network="online")).message


def test_a_commit_that_only_a_tag_of_the_remote_reaches(repo):
    repo.push()
    cited = repo.commit()
    repo.add(f"Fixed in commit {cited}.").commit()
    repo.git("tag", "v1")
    assert brief(repo.check()) == ["pending published", "pending citation F2"]
    repo.git("push", "--quiet", "origin", "v1")
    assert brief(repo.check()) == []


def test_a_submodule_that_commands_see_empty_is_pointed_out(repo):
    repo.git("update-index", "--add", "--cacheinfo", f"160000,{repo.commit()},vendor")
    (repo.path / "vendor").mkdir()
    assert repo.published().findings == ()
    report = repo.invariant("grep -rq x vendor", expect=1).published(rev="HEAD")
    assert (report.exit, "submodule vendor" in only(report, "note").message) == (0, True)


@pytest.mark.parametrize("address", ["https://github.com/org/lib.git", "../lib.git"])
def test_a_submodules_commit_must_be_pushed_too(repo, forge, address):
    forge.create("lib").put("lib.py", "").push()
    repo.git("-c", "protocol.file.allow=always", "submodule", "add", "--quiet", address, "vendor")
    assert brief(repo.published()) == []
    submodule = Clone(repo.path / "vendor")
    submodule.commit()
    assert "submodule vendor is not pushed" in only(repo.published()).message
    reader = forge.clone("log")
    assert brief(reader.check()) == brief(repo.check(rev="HEAD")) == PENDING
    assert brief(repo.published()) == PENDING
    submodule.git("push", "--quiet", "origin", "HEAD")
    assert brief(repo.check()) == brief(reader.check()) == []
