"""Nothing is lost to another writer, an editor, an error or an interrupt."""

import os
import signal
import subprocess
import sys
import time

import pytest

from kit import ROOT, brief
from tallymark.edit.changes import FileChange, apply_edits, write_changes
from tallymark.model.errors import CheckError
from tallymark.model.findings import Edit


def start(repo, *args):
    argv = [sys.executable, ROOT / "check_agents.py", *args]
    return subprocess.Popen(argv, cwd=repo.path, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, encoding="utf-8")


def test_writers_at_once_get_a_number_each(counted):
    running = [start(counted, "new", "F", f"Title {letter}") for letter in "abcd"]
    assert sorted(process.communicate()[0] for process in running) == ["F3\n", "F4\n", "F5\n", "F6\n"]
    assert brief(counted.published()) == []


@pytest.mark.parametrize("args", [["new", "F", "T"], ["fix"]])
def test_a_file_that_changed_after_it_was_read_is_kept(repo, args):
    agents = (repo.path / "AGENTS.md").as_posix()
    repo.claim("1", f"echo Mine >> '{agents}'; grep -c '^###' LEDGER.md").add("")
    before = repo.files()
    assert "changed after it was read" in repo.call(*args, exit=1).err
    after = repo.files()
    assert after.pop("AGENTS.md").replace(b"Mine\n", b"") == before.pop("AGENTS.md")
    assert (after, "Mine" in repo.read("AGENTS.md")) == (before, True)


@pytest.mark.skipif(os.name == "nt", reason="it needs signals")
@pytest.mark.parametrize("how", [signal.SIGTERM, getattr(signal, "SIGKILL", None)])
def test_a_writer_that_is_ended_leaves_no_change_and_no_lock(repo, tmp_path, how, monkeypatch):
    monkeypatch.setenv("TMPDIR", str(tmp_path))
    repo.claim("2", f"touch '{tmp_path}/began'; sleep 2; echo 2")
    before, process = repo.files(), start(repo, "new", "F", "T")
    while process.poll() is None and not (tmp_path / "began").exists():
        time.sleep(0.01)
    process.send_signal(how)
    assert (process.communicate()[0], repo.files()) == ("", before)
    assert repo.call("new", "F", "T", "--commands", "none").out == "F3\n"


def test_one_file_that_cannot_be_written_stops_all(repo):
    before = repo.files()
    changes = [
        FileChange("LEDGER.md", before["LEDGER.md"], b"new"),
        FileChange("x", None, b""),
        FileChange("x/y", None, b""),
    ]
    with pytest.raises(CheckError, match="cannot be written"):
        write_changes(repo.path, changes)
    assert repo.files() == before


@pytest.mark.skipif(os.name == "nt", reason="it needs symlinks and modes")
def test_a_symlink_and_a_mode_stay(counted):
    counted.git("mv", "AGENTS.md", "CLAUDE.md")
    (counted.path / "AGENTS.md").symlink_to("CLAUDE.md")
    (counted.path / "CLAUDE.md").chmod(0o640)
    counted.call("new", "F", "T")
    assert (counted.path / "AGENTS.md").is_symlink()
    assert ("| 3 |" in counted.read("CLAUDE.md"), (counted.path / "CLAUDE.md").stat().st_mode & 0o777) == (True, 0o640)


def test_an_edit_lands_on_the_right_bytes_whatever_the_line_ends():
    data = "\ufeffé\r\nb\nc\rd\r\n".encode()
    edits = [Edit("", 1, 1, "\n1"), Edit("", 2, 3, "B\n2"), Edit("", 6, 7, "D")]
    assert apply_edits(data, edits) == "\ufeffé\r\n1\r\nB\n2\nc\rD\r\n".encode()
