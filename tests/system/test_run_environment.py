"""A caller's GIT_DIR, as inside a hook, points neither git nor a command at another repository, and stays set."""

import os

import pytest

from kit import LEDGER, brief
from tallymark.checker import run_check
from tallymark.model.options import Options


@pytest.fixture
def point_git_elsewhere(forge, monkeypatch):
    other = forge.create("other").put("other.txt", "")
    other.push()

    def point():
        monkeypatch.setenv("GIT_DIR", str(other.path / ".git"))
        monkeypatch.setenv("GIT_INDEX_FILE", str(other.path / ".git/index"))
        monkeypatch.setenv("GIT_OBJECT_DIRECTORY", str(other.path / ".git/objects"))

    return point


def test_a_check_never_changes_the_callers_environment(repo, point_git_elsewhere):
    repo.claim("2", "git ls-files src | wc -l").push()
    point_git_elsewhere()
    seen = []

    def note_environment(label):
        seen.append("GIT_DIR" in os.environ)
        return open(os.devnull)

    report = run_check(repo.path, Options(track_progress=note_environment))
    assert (brief(report), set(seen)) == ([], {True})


def test_a_fetch_ignores_the_callers_repository(repo, forge, point_git_elsewhere):
    cited = forge.create("lib").put("LEDGER.md", LEDGER).push()
    repo.add(f"See org/lib@{cited[:9]}.").push()
    point_git_elsewhere()
    assert brief(repo.check(only=["citation"])) == []
    objects = os.environ["GIT_OBJECT_DIRECTORY"]
    assert os.listdir(f"{objects}/pack") == []
