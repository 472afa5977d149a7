"""How `hook install` edits each way of writing a manager's settings. No manager needs to be installed."""

import pytest
import yaml

PRE_COMMIT = ".pre-commit-config.yaml"
TYPES = "default_install_hook_types"


@pytest.mark.parametrize(
    ("name", "settings"),
    [
        ("lefthook.yml", ""),
        ("lefthook.yml", "# pre-push:\n#   jobs: []\n"),
        ("lefthook.yml", "pre-push:\n    scripts:\n        a.sh:\n            runner: sh\n\n# Next.\ncolors: false"),
        ("lefthook.yml", "---\r\npre-push:\r\n  jobs:\r\n  - run: |\r\n      a\r\n\r\n      b\r\ncolors: false\r\n"),
        ("lefthook.yml", "a: &a\n  run: x\npre-push:\n  commands:\n    b: *a\n"),
        (PRE_COMMIT, "repos: []\n"),
        (PRE_COMMIT, "\ufefffail_fast: true\nrepos:\n- repo: meta\n  hooks: [id: identity]\nci:\n  skip: [a]\n"),
        (PRE_COMMIT, f"{TYPES}: [pre-push]\r\nrepos:\r\n    -\r\n      repo: meta\r\n      hooks: []"),
        (".husky/pre-push", "npm test"),
        (".husky/pre-push", '#!/usr/bin/env sh\r\n. "$(dirname -- "$0")/_/husky.sh"\r\n\r\nnpm test\r\n'),
    ],
)
def test_the_step_is_added_once_and_removed_to_the_byte(repo, name, settings):
    before = repo.put(name, settings).files()
    repo.call("hook", "install")
    installed = repo.files()
    assert "tallymark.sh" in repo.read(name).rpartition("husky.sh")[2]
    assert ("\n" in repo.read(name).replace("\r\n", "")) == ("\r" not in settings)
    repo.call("hook", "install")
    assert repo.files() == installed
    repo.call("hook", "uninstall")
    assert repo.files() == before


@pytest.mark.parametrize("types", ["[commit-msg]", "[\n  'commit-msg',\n]", "\n- commit-msg"])
def test_a_plain_install_of_the_framework_will_write_a_pre_push_hook(repo, types):
    repo.put(PRE_COMMIT, f"{TYPES}: {types}\nrepos: []\n").call("hook", "install")
    assert yaml.safe_load(repo.read(PRE_COMMIT))[TYPES] == ["commit-msg", "pre-push"]


@pytest.mark.parametrize(
    ("name", "settings", "reason"),
    [
        ("lefthook.json", "{}", "cannot be edited automatically"),
        ("lefthook.yml", "pre-push: {jobs: []}\n", "cannot be edited automatically"),
        ("lefthook.yml", "a: &a\n  scripts: {b.sh: {}}\npre-push:\n  <<: *a\n", "cannot be edited automatically"),
        ("lefthook.yml", "a: &a\n  piped: true\npre-push: *a\n", "cannot be edited automatically"),
        ("lefthook.yml", "pre-push:\n  skip: true\n", "`skip: true`"),
        ("lefthook.yml", "pre-push:\n  parallel: true\n  jobs: [{run: a, use_stdin: true}]\n", "only one gets"),
        ("lefthook.yml", "source_dir: ../outside\n", "leads out of the repository"),
        ("lefthook.toml", "pre-push = {}\n", "cannot be edited automatically"),
        (PRE_COMMIT, "repos: [{repo: meta, hooks: []}]\n", "cannot be edited automatically"),
        (PRE_COMMIT, "repos:\n- a: [\n", "bad YAML"),
        (PRE_COMMIT, b"# \xe9\nrepos: []\n", "UTF-8"),
        ("prek.toml", "[[repos", "bad TOML"),
        (".husky/pre-push", "#!/usr/bin/env node\n", ".husky/pre-push is not a shell script"),
        ("lefthook.yml", "- a\n", "lefthook.yml must have keys and values"),
    ],
)
def test_a_refusal_prints_the_step_and_changes_nothing(repo, name, settings, reason):
    repo.call("hook", "install")
    before = repo.put(name, settings).files(), repo.read(".git/hooks/pre-push")
    error = repo.call("hook", "install", exit=1).err
    assert (reason in error, name in error, "tallymark.sh" in error) == (True, True, True), error
    assert (repo.files(), repo.read(".git/hooks/pre-push")) == before


def test_the_printed_step_can_be_added_by_hand(repo):
    step, _, _ = repo.put("lefthook.json", "{}").call("hook", "install", exit=1).err.partition("\n\n")
    repo.put("lefthook.json", step).call("hook", "install")
    assert "hook run" in repo.read(".lefthook/pre-push/tallymark.sh")
    assert "take it out by hand" in repo.call("hook", "uninstall", exit=1).err


@pytest.mark.parametrize(
    ("name", "settings"),
    [
        (".husky/pre-push", 'uvx tallymark hook run "$@"\n'),
        (PRE_COMMIT, f"{TYPES}: [pre-push]\nrepos:\n- repo: elsewhere\n  rev: v1\n  hooks:\n  - id: tallymark\n"),
    ],
)
def test_a_step_that_the_user_wrote_is_kept(repo, name, settings):
    before = repo.put(name, settings).files()
    repo.call("hook", "install")
    assert repo.files() == before
    assert f"{name} still runs tallymark" in repo.call("hook", "uninstall").out
    assert repo.files() == before


def test_a_script_that_git_would_ignore_is_staged(repo):
    repo.put(".gitignore", ".lefthook/\n").put("lefthook.yml", "").call("hook", "install")
    assert repo.git("ls-files") == ".lefthook/pre-push/tallymark.sh"


def test_a_tracked_folder_of_hooks_gets_a_step_and_no_path_of_this_machine(repo):
    earlier = "#!/bin/sh\ncat > .git/seen\n"
    (repo.put(".githooks/pre-push", earlier).path / ".githooks/pre-push").chmod(0o755)
    repo.git("config", "core.hooksPath", ".githooks")
    repo.call("hook", "install")
    commit = repo.commit()
    assert repo.git("ls-files", ".githooks").split() == [".githooks/pre-push", ".githooks/tallymark.sh"]
    assert (repo.try_push().returncode, commit in repo.read(".git/seen")) == (0, True)
    repo.add("See F9.").commit()
    (repo.path / ".githooks/pre-push").chmod(0o644)
    assert "is not executable" in repo.call("check", exit=1).err
    repo.call("hook", "install")
    assert (repo.try_push().returncode, repo.git("status", "--porcelain")) == (1, "")
    repo.call("hook", "uninstall")
    assert repo.read(".githooks/pre-push") == earlier


def test_a_folder_that_serves_all_of_a_users_repositories_gets_no_step(repo):
    repo.put("hooks/pre-commit", "").commit()
    repo.git("config", "--global", "core.hooksPath", str(repo.path / "hooks"))
    assert "acts only in clones" in repo.call("hook", "install").out


def test_settings_that_a_sparse_checkout_lacks_are_not_replaced(repo):
    repo.put("package.json", '{"scripts": {"prepare": "husky"}}').put(".husky/pre-push", "npm test\n").commit()
    repo.git("sparse-checkout", "set", "src")
    assert "not checked out" in repo.call("hook", "install", exit=1).err


def test_init_says_where_the_step_will_go(repo):
    assert "adds a step to lefthook.yml" in repo.put("lefthook.yml", "").call("init").out
