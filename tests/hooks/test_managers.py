"""Real pushes under the real husky, lefthook, prek and pre-commit. None of them uses the network here."""

import os
import shutil
import sys
from pathlib import Path
from typing import NamedTuple

import pytest

from kit import LEDGER, ROOT

# Each manager has a step of the user's, which writes to .git/seen.
PRE_COMMIT_SETTINGS = """\
repos:
-   repo: local
    hooks:
    -   {id: mine, name: mine, entry: "sh -c 'echo ran > .git/seen'", language: system, always_run: true}
"""
LEFTHOOK_SETTINGS = "pre-push:\n  commands:\n    mine:\n      run: cat > .git/seen\n      use_stdin: true\n"


class Manager(NamedTuple):
    program: str
    settings: dict[str, str]
    install: tuple[str, ...]
    for_pushes: tuple[str, ...] = ()  # The flags by which it writes a pre-push hook whatever its settings say.

    def adopt(self, repo):
        for name, text in self.settings.items():
            repo.put(name, text)
        return repo

    def set_up(self, repo, *flags):
        done = repo.run(*self.install, *flags)
        assert done.returncode == 0, done.stdout + done.stderr


MANAGERS = {
    "husky": Manager(
        "husky",
        {
            "package.json": '{"scripts": {"prepare": "husky"}}\n',
            ".husky/pre-push": "cat > .git/seen\nexit 0\n",
        },
        ("npm", "install", "--offline", "--no-audit", "--no-fund", "--no-update-notifier", "--no-package-lock"),
    ),
    "lefthook": Manager("lefthook", {"lefthook.yml": LEFTHOOK_SETTINGS}, ("lefthook", "install")),
    "prek": Manager("prek", {".pre-commit-config.yaml": PRE_COMMIT_SETTINGS}, ("prek", "install"), ("-t", "pre-push")),
    "pre-commit": Manager(
        sys.executable,
        {".pre-commit-config.yaml": PRE_COMMIT_SETTINGS},
        (sys.executable, "-m", "pre_commit", "install"),
        ("-t", "pre-push"),
    ),
}


@pytest.fixture(params=MANAGERS)
def manager(request, forge, tmp_path, monkeypatch):
    manager = MANAGERS[request.param]
    if not shutil.which(manager.program):
        pytest.skip(f"{request.param} is not installed; .ci/run installs it")
    for name in ("CI", "HUSKY", "LEFTHOOK", "SKIP", "npm_config_ignore_scripts"):
        monkeypatch.delenv(name, raising=False)
    for name in ("PRE_COMMIT_HOME", "PREK_HOME", "npm_config_cache"):
        monkeypatch.setenv(name, str(tmp_path / name))
    # No step may count on finding tallymark on the PATH.
    folders = [folder for folder in os.environ["PATH"].split(os.pathsep) if not shutil.which("tallymark", path=folder)]
    (tmp_path / "bin").mkdir()
    (tmp_path / "bin/python3").symlink_to(Path(sys.executable).resolve())
    for program in ("git", "node", manager.program, manager.install[0]):
        if (found := shutil.which(program)) and not (link := tmp_path / "bin" / program).exists():
            link.symlink_to(found)
    monkeypatch.setenv("PATH", os.pathsep.join([str(tmp_path / "bin"), *folders]))
    return manager


def under(*names):
    return pytest.mark.parametrize("manager", names, indirect=True)


def push(repo, *refs):
    """Whether the push went ahead, and the verdicts that were printed."""
    done = repo.try_push(*refs)
    lines = (line.strip().partition(":")[0] for line in (done.stdout + done.stderr).splitlines())
    return done.returncode == 0, [word for word in lines if word in ("holds", "fails", "pending")]


def assert_guarded(repo):
    """A true push passes and a false one is blocked, and each is checked once."""
    repo.add("More.", "README.md").commit()
    assert (push(repo), repo.git("status", "--porcelain")) == ((True, ["holds"]), "")
    repo.add("See F9.").commit()
    assert push(repo) == (False, ["fails"])
    repo.git("reset", "--quiet", "--hard", "HEAD~")


def test_the_step_outlives_a_reinstall_and_leaves_no_trace(manager, repo, tmp_path):
    manager.adopt(repo).push()
    manager.set_up(repo, *manager.for_pushes)
    before = repo.files()
    repo.call("hook", "install")
    assert_guarded(repo)
    assert repo.read(".git/seen").startswith(("ran", "HEAD "))

    assert "has the step already" in repo.call("hook", "install").out
    assert (repo.git("status", "--porcelain"), repo.call("check").err) == ("", "")
    for path in (tmp_path, ROOT, sys.prefix):
        assert repo.run("git", "grep", "--fixed-strings", str(path)).stdout == ""
    manager.set_up(repo, *(["-f"] if manager.for_pushes else []))
    assert_guarded(repo)

    repo.call("hook", "uninstall")
    (repo.path / "README.md").unlink()
    assert repo.files() == before
    repo.add("See F9.").commit()
    assert push(repo) == (True, [])


def test_settings_that_are_not_installed_yet_serve_this_clone_and_a_teammates(manager, started, forge):
    manager.adopt(started).push()
    started.call("hook", "install")
    assert_guarded(started)
    manager.set_up(started)
    assert_guarded(started)
    started.call("hook", "uninstall")
    assert started.run("grep", "-rl", "tallymark", ".git/hooks").stdout == ""

    teammate = forge.clone("log")
    manager.set_up(teammate)
    assert_guarded(teammate)


def test_a_manager_that_is_adopted_later_keeps_the_hook_or_is_noticed(manager, repo):
    repo.push()
    repo.call("hook", "install")
    assert repo.call("check").err == ""
    manager.set_up(manager.adopt(repo), *manager.for_pushes)
    notice = repo.call("check", exit=None).err
    if manager.for_pushes:
        assert notice == ""
        assert_guarded(repo)
    else:
        assert "no longer checked" in notice
    repo.call("hook", "install")
    assert_guarded(repo)
    assert repo.call("check").err == ""


def test_every_ref_is_checked_and_a_push_of_nothing_passes(manager, repo):
    manager.set_up(manager.adopt(repo), *manager.for_pushes)
    repo.call("hook", "install")
    repo.commit()
    repo.add("### F3. Third").push()
    assert push(repo, "+HEAD~:main") == (False, ["fails"])
    repo.git("branch", "good", repo.commit())
    repo.git("switch", "--quiet", "--create", "wrong")
    repo.add("See F9.").commit()
    assert push(repo, "good", "wrong") == (False, ["holds", "fails"])
    assert push(repo, "origin/main:main") == (True, [])


@under("prek", "pre-commit")
def test_a_step_alone_sees_what_a_force_push_drops(manager, repo):
    manager.adopt(repo).call("hook", "install")
    manager.set_up(repo, "-f")
    repo.push()
    repo.add("### F3. Third").push()
    repo.put("LEDGER.md", LEDGER).put("other", "").git("reset", "--quiet", "HEAD~")
    repo.commit()
    assert push(repo, "+main") == (False, ["fails"])


@under("husky")
def test_a_teammate_with_no_checker_is_blocked_and_told_why(manager, repo, forge):
    manager.adopt(repo).call("hook", "install")
    repo.push()
    teammate = forge.clone("log")
    manager.set_up(teammate)
    teammate.commit()
    done = teammate.try_push()
    assert (done.returncode, "the checker is missing" in done.stderr) == (1, True)


@under("husky")
@pytest.mark.parametrize("folder", [".husky", ".config/hooks"])
def test_husky_with_no_script_and_no_generated_folder(manager, repo, folder):
    repo.put("package.json", f'{{"scripts": {{"prepare": "husky {folder}"}}}}').push()
    manager.set_up(repo)
    shutil.rmtree(repo.path / folder)
    repo.call("hook", "install")
    assert_guarded(repo)
    assert repo.git("ls-files", folder).split() == [f"{folder}/pre-push", f"{folder}/tallymark.sh"]
    manager.set_up(repo)
    assert_guarded(repo)


def test_a_hook_that_is_not_executable_is_noticed_and_repaired(manager, repo):
    manager.set_up(manager.adopt(repo), *manager.for_pushes)
    repo.call("hook", "install")
    repo.push()
    (repo.path / repo.git("rev-parse", "--git-path", "hooks/pre-push")).chmod(0o644)
    assert "is not executable" in repo.call("check").err
    repo.call("hook", "install")
    assert_guarded(repo)


@under("lefthook")
@pytest.mark.parametrize(
    ("rest_of_job", "other_file"),
    [
        ("", "unused.yml"),
        ("    other.sh:\n      use_stdin: true\n", "unused.yml"),
        ("      # use_stdin: true\n", "unused.yml"),
        ("      use_stdin: true\n", "lefthook-local.yml"),
        ("      use_stdin: true\nextends: [more.yml]\n", "more.yml"),
    ],
)
def test_a_job_that_gets_no_input_checks_head_and_names_the_setting(manager, repo, rest_of_job, other_file):
    repo.put("lefthook.yml", "").call("hook", "install")
    repo.put(other_file, "pre-push:\n  scripts:\n    tallymark.sh:\n      use_stdin: false\n")
    manager.set_up(repo.edit("lefthook.yml", "      use_stdin: true\n", rest_of_job))
    repo.add("See F9.").commit()
    done = repo.try_push()
    assert (done.returncode, "in lefthook.yml, give the job `use_stdin: true`" in done.stdout) == (1, True)


@pytest.mark.parametrize(
    ("manager", "name", "settings"),
    [
        ("lefthook", ".config/lefthook.toml", 'source_dir = "ci"\n\n[pre-commit.commands.a]\nrun = "true"\n'),
        ("lefthook", ".lefthook.yaml", "pre-push:\n  parallel: true\n  jobs:\n  - run: 'true'\n"),
        ("prek", "prek.toml", '[[repos]]\nrepo = "local"\nhooks = []\n'),
    ],
    indirect=["manager"],
)
def test_other_files_of_settings(manager, repo, name, settings):
    repo.put(name, settings).call("hook", "install")
    manager.set_up(repo, "-f")
    assert_guarded(repo)
    repo.call("hook", "uninstall")
    assert repo.read(name) == settings
