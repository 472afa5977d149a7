"""Each release's saved repository is read in full, and can be upgraded in place.

releases/save.sh makes the archives.
"""

import json
import os
import shlex
import sys
from contextlib import suppress

import pytest

from kit import ROOT, TOKEN, brief, only
from receipting import listed, standings
from tallymark import __version__

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="the saved copy and the hook have POSIX modes")
ARCHIVES = sorted((ROOT / "tests/releases").glob("*.tar.gz"))
BUNDLE = "tools/tallymark.pyz"
WORKFLOW = ".github/workflows/tallymark.yml"
WEEKLY = ".github/workflows/tallymark-weekly.yml"


@pytest.fixture(params=ARCHIVES, ids=lambda archive: archive.name.removesuffix(".tar.gz"))
def old(request, blank):
    """Return the saved repository, pushed, with its hook script pointing at the tallymark under test."""
    assert blank.run("tar", "-xzf", request.param).returncode == 0
    blank.git("reset", "--quiet", "--hard")
    blank.git("push", "--quiet", "--no-verify", "origin", "HEAD")
    hook = ".git/hooks/pre-push"
    blank.edit(hook, "@PYTHON@", shlex.quote(sys.executable))
    blank.edit(hook, "@PACKAGES@", shlex.quote(str(ROOT / "tools")))
    return blank.edit(hook, "@PATH@", json.dumps([str(ROOT / "tools"), *sys.path]))


@pytest.fixture(params=["old hook, new bundle", "new hook, old bundle", "new hook, new bundle"])
def mixed(request, old):
    """Return the saved repository with a hook and a bundle that may be of different versions."""
    if "old hook" in request.param:
        assert old.door("hook", "install").returncode == 0
    if "new bundle" in request.param:
        old.call("init", "--upgrade")
    return old


def push_on_a_terminal(repo, **variables):
    """Push with a terminal for stderr, and return what was written to it."""
    reader, terminal = os.openpty()
    repo.try_push(capture_output=False, stderr=terminal, env={**os.environ, "TERM": "xterm", **variables})
    os.close(terminal)
    output = b""
    with open(reader, "rb", buffering=0) as stream, suppress(OSError):  # Linux raises at the end of the output.
        while chunk := stream.read(4096):
            output += chunk
    return output.decode()


def test_all_of_it_is_read_and_holds(old):
    before = old.files()
    report = old.check()
    assert (brief(report), old.files()) == ([], before)
    assert [report.checked[kind] for kind in ("entries", "claims", "invariants", "receipts")] == [3, 2, 1, 1]
    assert "Amended by F2" in old.call("show", "F1").out


@pytest.mark.parametrize(
    ("name", "old_text", "new_text", "expected_finding"),
    [
        ("PLAN.md", "twice", "once", "fail seal SEAL-01"),
        ("LEDGER.md", "served stale", "served fresh", "fail append-only F1"),
        ("README.md", "module.", "module, ACME-12345678.", "fail disclosure"),
        ("README.md", "has 1", "has 2", "fail marker DRV-01"),
        (".tallymark/signers", "AAAAC3", "AAAAC4", "fail receipt"),
    ],
)
def test_its_seal_its_settings_and_its_receipts_still_bind(old, name, old_text, new_text, expected_finding):
    assert expected_finding in brief(old.edit(name, old_text, new_text).check())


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


@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
def test_the_upgrade_offers_to_split_the_workflow_and_keeps_its_edits(old, line_end):
    def edit(text):
        step = '"3.13"\n      - run: pip install .\n'
        return text.replace('"3.13"\n', step).replace("\n", line_end)

    old.put(WORKFLOW, edit(old.read(WORKFLOW)))
    assert "--split-workflow" in old.call("init", "--upgrade").out
    old.call("init")
    assert WEEKLY not in old.files()
    old.call("init", "--upgrade", "--split-workflow")
    for name in (WORKFLOW, WEEKLY):
        assert old.read(name) == edit((ROOT / name).read_text("utf-8"))
    assert "--split-workflow" not in old.call("init", "--upgrade").out


def test_a_split_that_would_lose_an_edit_changes_nothing(old):
    before = old.edit(WORKFLOW, "17 5 * * 1", "0 0 * * 0").files()
    assert WEEKLY in old.call("init", "--upgrade", "--split-workflow", exit=1).err
    assert old.files() == before


def test_its_bundle_cannot_overwrite_a_new_one(old, tmp_path):
    (tmp_path / "old.pyz").write_bytes(old.files()[BUNDLE])
    old.call("init", "--upgrade")
    before = old.files()
    process = old.run(sys.executable, "-S", "-E", tmp_path / "old.pyz", "init", "--upgrade")
    assert (process.returncode, __version__ in process.stderr, old.files()) == (1, True, before)


@pytest.mark.parametrize("steps", [[], ["init --upgrade"], ["hook install"], ["init --upgrade", "hook install"]])
def test_its_hook_guards_a_push_at_each_step_of_the_upgrade(old, steps):
    old.git("config", "--global", "--unset", "tallymark.trust")
    for step in steps:
        old.call(*step.split())
    old.put("src/b.py", "").commit()
    process = old.try_push()
    assert (process.returncode, "claim DRV-01" in process.stderr) == (1, True), process.stderr
    old.call("fix", "--commands", "trust")
    old.commit()
    assert old.try_push().returncode == 0


@pytest.mark.parametrize("has_toolkit", [True, False])
def test_its_hook_still_passes_a_push_of_nothing(old, has_toolkit):
    old.call("init", "--upgrade")
    if not has_toolkit:
        old.edit(".git/hooks/pre-push", "cli.py", "gone.py")
    old.put("src/b.py", "").commit()
    assert old.try_push("origin/main:main").returncode == 0
    assert old.cli("hook", "run", "--", "origin", "url", input="").returncode == 1


def test_a_blocked_push_shows_each_result_once(mixed):
    mixed.git("branch", "good", mixed.commit())
    mixed.put("src/b.py", "").commit()
    process = mixed.try_push("good", "main")
    counts = [process.stderr.count(text) for text in ("for good", "holds: ", "for main", "claim DRV-01", "is blocked")]
    assert (process.returncode, counts) == (1, [1] * 5), process.stderr


def test_a_failure_that_only_the_push_causes_is_shown(mixed):
    mixed.push()
    mixed.git("switch", "--quiet", "--create", "topic")
    cited = mixed.push()
    mixed.git("switch", "--quiet", "main")
    mixed.add(f"See commit {cited}.", "README.md").commit()
    process = mixed.try_push("main", ":topic")
    assert (process.returncode, "fail citation" in process.stderr) == (1, True), process.stderr


def test_a_push_that_holds_runs_each_command_once(mixed, tmp_path):
    log = tmp_path / "runs"
    mixed.edit("AGENTS.md", "--links` | 0 |\n", f"--links` | 0 |\n| INV-02 | `echo ran >> {log}` | 0 |\n").commit()
    process = mixed.try_push()
    assert (process.returncode, process.stderr.count("\nholds: "), log.read_text("utf-8")) == (0, 1, "ran\n"), (
        process.stderr
    )


def test_a_pending_push_goes_ahead_and_shows_its_findings_once(mixed):
    mixed.add("See org/silent@1234abc.", "README.md").commit()
    process = mixed.try_push()
    counts = [process.stderr.count(text) for text in ("for main", "pending citation", "\npending: ", "is blocked")]
    assert (process.returncode, counts) == (0, [1, 1, 1, 0]), process.stderr


def test_text_on_a_terminal_is_coloured_and_escaped(mixed):
    mixed.add("See F9. \x1b[2J", "README.md").commit()
    output = push_on_a_terminal(mixed)
    assert ("\x1b[1;31mfails" in output, "\\x1b[2J" in output, "\x1b[2J" in output) == (True, True, False)
    assert "\nfails: " in push_on_a_terminal(mixed, NO_COLOR="1")


@pytest.mark.parametrize(
    ("sentence", "result"),
    [("Fine.", "\nholds: "), ("See org/silent@1234abc.", "pending citation"), ("See F9.", "fail reference")],
    ids=["holds", "pending", "fails"],
)
def test_every_commit_is_searched_for_leaks_whatever_its_bundle_says(old, sentence, result):
    leaking = old.put("notes.md", TOKEN).commit()
    old.put("notes.md", "").add(sentence, "README.md").commit()
    process = old.try_push()
    counts = [process.stderr.count(text) for text in (f"commit {leaking[:7]} holds a GitHub token", result)]
    assert (process.returncode, counts) == (1, [1, 1]), process.stderr


def test_its_commands_wait_for_trust(old):
    old.git("config", "--global", "--unset", "tallymark.trust")
    assert "tallymark trust" in only(old.check()).hint
    old.call("trust")
    assert brief(old.check()) == []
