import os
import random
import re
import shlex
import shutil
import sys

import pytest

from kit import ROOT
from receipting import listed, run, standings, writes

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="it needs a shell, modes and symlinks")


def state(repo):
    def of(path):
        return path.lstat().st_mode, os.readlink(path) if path.is_symlink() else path.is_file() and path.read_bytes()

    return {path: of(path) for path in repo.path.rglob("*") if not {".git", ".tallymark"} & set(path.parts)}


@pytest.fixture
def site(keyed):
    keyed.put("site/a b é.bin", random.Random(3).randbytes(5000)).put("site/deep/crlf", "a\r\nb").put("site/run", "")
    (keyed.path / "site/empty").mkdir()
    (keyed.path / "site/link").symlink_to("deep")
    (keyed.path / "site/run").chmod(0o750)
    (keyed.path / "alias").symlink_to("site/deep/crlf")
    return keyed


def undoable(repo, path, script):
    return run(repo, "--undoable", *(f"--changes={one}" for one in path.split()), "--", "sh", "-c", script)


@pytest.mark.parametrize(
    ("path", "script"),
    [
        ("site/deep/crlf", "echo new >> site/deep/crlf"),
        ("site/deep/crlf", "rm -r site/deep"),
        ("new", "echo x > new"),
        ("new", "mkdir -p new/a/b; echo x > new/a/b/c"),
        ("site", "rm -r site"),
        ("site/", "cd site; rm run link; rmdir empty; echo x > deep/new; echo y > deep/crlf; mkdir more"),
        ("site", "cd site; rm -r deep run; echo x > deep; mkdir run; echo y > run/y"),
        ("site", "cd site; rm -r deep; ln -s ../src deep"),
        ("site", "cd site; chmod 600 run; echo x > deep/x; chmod 500 deep; ln -sfn empty link"),
        ("site", "ln -f src/a.py site/run"),
        ("site site/run", "rm site/run"),
        ("site/run site", "rm -r site"),
        ("alias", "echo x > alias"),
        ("alias", "rm alias; echo x > alias"),
        (".", "rm -r site src; echo x > new"),
    ],
)
def test_undo_restores_every_byte(site, path, script):
    before = state(site)
    cited = undoable(site, path, script)
    assert state(site) != before
    site.call("receipt", "undo", cited[:20])
    assert (state(site), standings(site)) == (before, ["undone", "held"])
    assert "undone already" in site.call("receipt", "undo", cited, exit=1).err
    assert not any((site.path / ".git/tallymark/undo").iterdir())


@pytest.mark.parametrize("later", ["site/deep/crlf", "site/run", "site/later"])
def test_a_later_change_keeps_everything_as_it_is(site, later):
    cited = undoable(site, "src site", "echo x > site/run; rm src/a.py")
    before = state(site.put(later, "work"))
    assert f"{later} has changed since" in site.call("receipt", "undo", cited, exit=1).err
    assert state(site) == before


def test_runs_are_undone_in_reverse_and_from_any_folder(site):
    before = state(site)
    first, second = (undoable(site, "site", f"echo {word} > site/run") for word in ("one", "two"))
    site.call("receipt", "undo", first, exit=1)
    for cited in second, first:
        assert site.cli("receipt", "undo", cited, cwd=site.path / "src").returncode == 0
    assert state(site) == before


def test_a_damaged_or_absent_copy_restores_nothing(site):
    cited = undoable(site, "site/deep/crlf", "echo x > site/deep/crlf")
    after, copy = state(site), site.path / ".git/tallymark/undo" / cited[8:]
    (copy / listed(site)[0]["changes"][0]["before"]["sha256"]).write_bytes(b"other")
    assert "is not what was saved" in site.call("receipt", "undo", cited, exit=1).err
    shutil.rmtree(copy)
    assert "has no copy" in site.call("receipt", "undo", cited, exit=1).err
    assert state(site) == after


def test_only_an_undoable_run_can_be_undone(site):
    cited = run(site, "--changes", "out", *writes("out", "x"))
    for typed, why in (cited, "no run with --undoable"), (cited[:14], "too short"), ("f" * 12, "there is no receipt"):
        assert why in site.call("receipt", "undo", typed, exit=1).err


def test_nothing_is_written_through_a_symlink_that_the_command_turned(site):
    cited = undoable(site, "site/link/crlf", "echo x > site/empty/crlf; ln -sfn empty site/link")
    assert "leads elsewhere" in site.call("receipt", "undo", cited, exit=1).err


def test_what_cannot_be_copied_stops_the_run(site):
    os.mkfifo(site.path / "site/pipe")
    said = site.call("receipt", "run", "--undoable", "--changes", "site", *writes("out", "x"), exit=1)
    assert ("cannot be copied" in said.err, (site.path / "out").exists()) == (True, False)


def test_the_key_is_never_copied(site, forge):
    undoable(site, "../config", "echo x > ../config/new")
    assert not any(b"PRIVATE KEY" in path.read_bytes() for path in site.path.rglob("*") if path.is_file())


def list_kept(repo):
    home = repo.path / ".git/tallymark/kept"
    files = (path for path in home.rglob("*") if path.is_file())
    return sorted(("/".join(path.relative_to(home).parts[1:]), path.read_text()) for path in files)


def test_undo_keeps_what_it_removes_or_overwrites(site):
    for text in "first", "second":
        cited = undoable(site.put("results.csv", text), "site", "mv results.csv site/; printf edit > site/run")
        assert "is kept in " in site.call("receipt", "undo", cited).out
    assert list_kept(site) == [
        ("site/results.csv", "first"),
        ("site/results.csv", "second"),
        *[("site/run", "edit")] * 2,
    ]


def test_a_run_that_gets_no_receipt_names_its_copy(site):
    before = state(site)
    script = "rm -r site/deep; rm -rf .tallymark/receipts; touch .tallymark/receipts"
    said = site.call("receipt", "run", "--undoable", "--changes", "site", "--", "sh", "-c", script, exit=1)
    site.call("receipt", "undo", re.search(r"receipt undo ([\w-]+)", said.err)[1])
    assert state(site) == before


def test_a_withdrawn_run_can_still_be_undone(site):
    before = state(site)
    said = site.call("receipt", "withdraw", undoable(site, "site", "rm site/run"), "--because", "it leaked")
    site.call("receipt", "undo", re.search(r"receipt undo ([\w-]+)", said.out)[1])
    assert state(site) == before


def test_a_command_that_fills_the_disk_gets_its_receipt(keyed, bubblewrap, tmp_path):
    disk, checker = tmp_path / "disk", shlex.join([sys.executable, str(ROOT / "check_agents.py")])
    disk.mkdir()
    script = f"""cp -R . {disk}/log && cd {disk}/log
        {checker} receipt run --undoable --changes src -- sh -c 'rm src/a.py; cat /dev/zero > full'
        {checker} receipt list"""
    small_disk = ["bwrap", "--dev-bind", "/", "/", "--size", str(2**21), "--tmpfs", disk]
    done = keyed.run(*small_disk, "sh", "-c", script)
    assert ("No space left" in done.stderr, "receipt:" in done.stdout, done.returncode) == (True, True, 0), done.stderr
