import os

import pytest

import tallymark
from kit import only


def test_a_git_that_is_too_old_is_named(repo, monkeypatch):
    if not os.environ.get("TOO_OLD_GIT"):
        pytest.skip("TOO_OLD_GIT does not name the folder of a git before 2.34")
    monkeypatch.setenv("PATH", os.environ["TOO_OLD_GIT"], prepend=os.pathsep)
    assert "needs 2.34 or later" in only(repo.check()).message


def test_another_users_repository_gets_gits_remedy(repo, monkeypatch):
    repo.push()
    monkeypatch.setenv("GIT_TEST_ASSUME_DIFFERENT_OWNER", "1")
    if not repo.run("git", "status").returncode:
        pytest.skip("this git does not look at a repository's owner")
    assert f"`git config --global --add safe.directory {repo.path}`" in only(repo.check()).hint
    assert "safe.directory" in repo.call("list", exit=1).err
    assert "safe.directory" in repo.call("verify", ".", exit=1).out


def test_a_tracked_folder_cannot_pose_as_a_repository(repo):
    repo.git("init", "--quiet", "--bare", "inner")
    repo.put("inner/config", "[core]\nrepositoryformatversion = 0\nbare = false\nworktree = .\n")
    assert "cannot use bare repository" in only(tallymark.check(repo.path / "inner")).message
