import shutil
import sys

import pytest

from kit import ROOT, Clone

HOOK = ".git/hooks/pre-push"


def script(repo, name, text):
    (repo.put(name, text).path / name).chmod(0o755)
    return repo


def guards(repo):
    """Whether a true commit passes and a false one is blocked."""
    repo.add("More.", "README.md").commit()
    passed = repo.try_push().returncode == 0
    repo.add("See F9.").commit()
    blocked = "fail reference F9" in repo.try_push().stderr and repo.try_push().returncode == 1
    repo.git("reset", "--quiet", "--hard", "HEAD~")
    return passed and blocked


def test_installing_twice_and_uninstalling(repo):
    repo.do("hook", "install")
    repo.do("hook", "install")
    assert guards(repo)
    repo.do("hook", "uninstall")
    assert [path for path in (repo.path / ".git/hooks").iterdir() if path.suffix != ".sample"] == []
    assert "nothing was changed" in repo.do("hook", "uninstall")


@pytest.mark.parametrize(
    "earlier",
    [
        '#!/bin/sh\n{ echo "$1"; cat; } > .git/seen; ! test -e .git/no\n',
        '#!/usr/bin/env sh\n. "$(dirname "$0")/$(basename "$0").d"\n',
        '#!/bin/bash\n[ "${BASH_SOURCE[0]}" != "$0" ] || . .git/hooks/pre-push.d\n',
        f"#!{sys.executable}\nimport os, sys\nos.execv('/bin/sh', ['sh', '.git/hooks/pre-push.d', *sys.argv[1:]])\n",
    ],
)
def test_an_earlier_hook_gets_the_same_push_can_block_and_comes_back(repo, earlier):
    script(repo.put(f"{HOOK}.d", '{ echo "$1"; cat; } > .git/seen; ! test -e .git/no\n'), HOOK, earlier)
    repo.do("hook", "install")
    repo.do("hook", "install")
    commit = repo.commit()
    assert repo.try_push("main").returncode == 0
    assert repo.read(".git/seen") == f"origin\nrefs/heads/main {commit} refs/heads/main {'0' * 40}\n"
    assert guards(repo)
    repo.put(".git/no", "").commit()
    assert repo.try_push().returncode == 1
    repo.do("hook", "uninstall")
    assert repo.read(HOOK) == earlier


@pytest.mark.parametrize(
    ("dispatcher", "linked"),
    [
        ('#!/bin/sh\nsh "$(dirname "$(readlink -f "$0")")/check"\n', True),
        ('#!/bin/sh\nfind "$0.d" -type f | xargs sh\n', True),
        ('#!/bin/bash\nfor f in "${BASH_SOURCE[0]}".d/*; do test ! -e "$f" || sh "$f" || exit; done\n', False),
        (
            f"#!{sys.executable}\nimport glob, os, sys\nsys.exit(any(map(os.system, glob.glob(sys.argv[0] + '.d/*'))))",
            False,
        ),
    ],
)
def test_an_earlier_hook_that_finds_its_work_by_its_own_name_still_finds_it(repo, dispatcher, linked):
    for name in ("scripts/check", f"{HOOK}.d/check"):
        script(repo, name, "#!/bin/sh\ntest ! -e .git/no\n")
    script(repo, "scripts/dispatch" if linked else HOOK, dispatcher)
    if linked:
        (repo.path / HOOK).symlink_to("../../scripts/dispatch")
    repo.do("hook", "install")
    assert guards(repo)
    repo.put(".git/no", "").commit()
    assert (repo.try_push().returncode, list(repo.path.glob(".git/hooks.*"))) == (1, [])


def test_no_hook_of_the_users_is_ever_lost(repo):
    script(repo, HOOK, "#!/bin/sh\n# first\n").do("hook", "install")
    script(repo, HOOK, "#!/bin/sh\n# second\n")
    assert (repo.cli("hook", "install").returncode, repo.cli("hook", "uninstall").returncode) == (1, 0)
    assert ("second" in repo.read(HOOK), "first" in repo.read(f"{HOOK}.before-tallymark")) == (True, True)


@pytest.mark.parametrize("absolute", [False, True])
def test_core_hookspath(repo, tmp_path, absolute):
    repo.put(".gitignore", "*hooks").git(
        "config", "core.hooksPath", str(tmp_path / "it's hooks") if absolute else "hooks"
    )
    assert repo.cli("hook", "install", cwd=repo.path / "src").returncode == 0
    assert (guards(repo), (repo.path / HOOK).exists()) == (True, False)


def test_a_linked_worktree(repo, tmp_path):
    repo.claim("2", "git ls-files src | wc -l").push()
    repo.git("worktree", "add", "--quiet", "-b", "topic", str(tmp_path / "linked tree"))
    linked = Clone(tmp_path / "linked tree")
    linked.do("hook", "install")
    assert guards(linked)
    assert (guards(repo), linked.git("status", "--porcelain")) == (True, "")


@pytest.mark.parametrize("has_bundle", [False, True])
def test_when_the_toolkit_has_gone_the_bundle_serves_or_the_push_is_blocked(repo, tmp_path, has_bundle):
    shutil.copytree(ROOT / "tools/tallymark", tmp_path / "copy/tallymark")
    code = f"import sys; sys.path.insert(0, {str(tmp_path / 'copy')!r}); import tallymark.__main__"
    assert repo.run(sys.executable, "-c", code, "hook", "install").returncode == 0
    shutil.rmtree(tmp_path / "copy")
    repo.do("init") if has_bundle else repo.put("tools/tallymark.pyz", "")
    assert guards(repo) == has_bundle
    assert ("the checker is missing" in repo.try_push().stderr) != has_bundle


def test_a_hook_that_the_bundle_installed_outlives_the_branch_and_the_cache(started, tmp_path):
    assert started.door("hook", "install").returncode == 0
    (tmp_path / "cache/tallymark/bundles").unlink()
    started.git("switch", "--quiet", "--orphan", "pages")
    started.put("index.html", "").commit()
    assert started.try_push().returncode == 0
    started.git("switch", "--quiet", "main")
    assert guards(started)


def test_a_shared_folder_of_hooks_acts_only_where_it_was_installed(repo, forge):
    repo.git("config", "--global", "core.hooksPath", str(forge.folder / "hooks"))
    other = forge.create("other").put("LEDGER.md", repo.read("LEDGER.md"))
    repo.do("hook", "install")
    assert (guards(repo), guards(other)) == (True, False)
    other.do("hook", "install")
    repo.do("hook", "uninstall")
    other.git("push", "--quiet", "--force", "--no-verify", "origin", "HEAD")
    assert (guards(repo), guards(other)) == (False, True)
    other.do("hook", "uninstall")
    assert list((forge.folder / "hooks").iterdir()) == []


def test_hook_run_needs_no_install_since_hook_managers_call_it(repo):
    commit = repo.add("See F9.").commit()
    line = f"refs/heads/main {commit} refs/heads/main {'0' * 40}\n"
    assert "fail reference F9" in repo.cli("hook", "run", "origin", "url", input=line).stderr
