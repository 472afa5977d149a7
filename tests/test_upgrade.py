"""A repository as each release wrote it opens whole, and upgrades in place. releases/save.sh makes the archives."""

import json
import shlex
import sys

import pytest

from kit import ROOT, brief, only
from receipting import listed, standings
from tallymark import __version__

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="the saved copy and the hook have POSIX modes")
ARCHIVES = sorted((ROOT / "tests/releases").glob("*.tar.gz"))
BUNDLE = "tools/tallymark.pyz"


@pytest.fixture(params=ARCHIVES, ids=lambda archive: archive.name.partition(".")[0])
def old(request, blank):
    """The saved repository, pushed, with its hook pointing at the tallymark under test."""
    assert blank.run("tar", "-xzf", request.param).returncode == 0
    blank.git("reset", "--quiet", "--hard")
    blank.git("push", "--quiet", "--no-verify", "origin", "HEAD")
    hook = ".git/hooks/pre-push"
    blank.edit(hook, "@PYTHON@", shlex.quote(sys.executable))
    blank.edit(hook, "@PACKAGES@", shlex.quote(str(ROOT / "tools")))
    return blank.edit(hook, "@PATH@", json.dumps([str(ROOT / "tools"), *sys.path]))


def test_all_of_it_is_read_and_holds(old):
    before = old.files()
    report = old.check()
    assert (brief(report), old.files()) == ([], before)
    assert [report.checked[kind] for kind in ("entries", "claims", "invariants", "receipts")] == [3, 2, 1, 1]
    assert "Amended by F2" in old.call("show", "F1").out


@pytest.mark.parametrize(
    ("name", "text", "changed", "found"),
    [
        ("PLAN.md", "twice", "once", "fail seal SEAL-01"),
        ("LEDGER.md", "served stale", "served fresh", "fail append-only F1"),
        ("README.md", "module.", "module, ACME-12345678.", "fail disclosure"),
        ("README.md", "has 1", "has 2", "fail marker DRV-01"),
        (".tallymark/signers", "AAAAC3", "AAAAC4", "fail receipt"),
    ],
)
def test_its_seal_its_settings_and_its_receipts_still_bind(old, name, text, changed, found):
    assert found in brief(old.edit(name, text, changed).check())


def test_its_run_can_be_undone(old):
    (run,) = listed(old)
    assert (run["command"], old.read("cache.conf")) == (["sh", "-c", "echo ttl=900 > cache.conf"], "ttl=900\n")
    old.call("receipt", "keygen", "--name", "another")
    old.call("receipt", "undo", run["id"])
    assert (old.read("cache.conf"), standings(old)[0]) == ("ttl=60\n", "undone")
    old.call("receipt", "verify")


def test_the_upgrade_renews_the_bundle_and_its_pin_alone(old):
    before = old.files()
    old.call("init", "--upgrade")
    assert {name for name, data in old.files().items() if data != before.get(name)} == {BUNDLE, "SOURCES.md"}
    assert __version__ in old.door("--version").stdout
    old.push()
    assert (old.door("--offline").returncode, brief(old.check())) == (0, [])


def test_its_bundle_cannot_overwrite_a_new_one(old, tmp_path):
    (tmp_path / "old.pyz").write_bytes(old.files()[BUNDLE])
    old.call("init", "--upgrade")
    before = old.files()
    done = old.run(sys.executable, "-S", "-E", tmp_path / "old.pyz", "init", "--upgrade")
    assert (done.returncode, __version__ in done.stderr, old.files()) == (1, True, before)


@pytest.mark.parametrize("steps", [[], ["init --upgrade"], ["hook install"], ["init --upgrade", "hook install"]])
def test_its_hook_guards_a_push_at_each_step_of_the_upgrade(old, steps):
    old.git("config", "--global", "--unset", "tallymark.trust")
    for step in steps:
        old.call(*step.split())
    old.put("src/b.py", "").commit()
    blocked = old.try_push()
    assert (blocked.returncode, "claim DRV-01" in blocked.stderr) == (1, True), blocked.stderr
    old.call("fix", "--commands", "trust")
    old.commit()
    assert old.try_push().returncode == 0


def test_its_commands_wait_for_trust(old):
    old.git("config", "--global", "--unset", "tallymark.trust")
    assert "tallymark trust" in only(old.check()).hint
    old.call("trust")
    assert brief(old.check()) == []
