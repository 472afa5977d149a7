import os
import signal
import subprocess
import sys
import time
import weakref

import pytest

from kit import ROOT, brief, only
from tallymark.system.processes import WAIT_FOR_SUPERVISOR, start_process
from tallymark.system.signals import interrupt_on_signals

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX signals")


def wait_until(condition):
    deadline = time.monotonic() + 30
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def has_stopped_growing(file):
    size = file.stat().st_size
    time.sleep(0.3)
    return file.stat().st_size == size


@pytest.mark.parametrize("name", ["SIGHUP", "SIGQUIT", "SIGTERM", "SIGKILL"])
def test_a_signal_stops_the_commands_and_removes_the_checkout(repo, tmp_path, name):
    beat, scratch, number = tmp_path / "beat", tmp_path / "scratch", getattr(signal, name)
    scratch.mkdir()
    repo.claim("1", f"while :; do echo >> {beat}; sleep 0.02; done").push()
    # A test run in the background inherits SIGQUIT as ignored.
    reset = None if name == "SIGKILL" else lambda: signal.signal(number, signal.SIG_DFL)
    argv = [sys.executable, ROOT / "check_agents.py", "--rev", "HEAD"]
    with subprocess.Popen(argv, cwd=repo.path, env=os.environ | {"TMPDIR": str(scratch)}, preexec_fn=reset) as process:
        wait_until(beat.exists)
        assert any(scratch.iterdir())
        process.send_signal(number)
    assert process.returncode == (-number if name == "SIGKILL" else 130)
    wait_until(lambda: has_stopped_growing(beat) and not any(scratch.iterdir()))


@pytest.mark.parametrize("name", ["SIGINT", "SIGTERM"])
def test_a_signal_that_arrives_in_a_finalizer_still_interrupts(name):
    """Python drops an exception in a finalizer, and each import runs one."""
    number, steps = getattr(signal, name), []
    previous_handler = signal.signal(number, signal.default_int_handler)
    try:
        with interrupt_on_signals():
            weakref.finalize(set(), signal.raise_signal, number)
            steps.append("went on")
    except KeyboardInterrupt:
        steps.append("interrupted")
    finally:
        signal.signal(number, previous_handler)
    assert steps == ["interrupted"]


def test_another_error_in_a_finalizer_is_only_reported(monkeypatch):
    reported = []
    monkeypatch.setattr(sys, "unraisablehook", reported.append)
    with interrupt_on_signals():
        weakref.finalize(set(), int, "no number")
    assert [report.exc_type for report in reported] == [ValueError]
    assert sys.unraisablehook == reported.append


def test_a_kill_at_the_very_start_of_a_command_still_stops_it_and_removes_the_checkout(repo, tmp_path):
    beat, scratch = tmp_path / "beat", tmp_path / "scratch"
    scratch.mkdir()
    beat.touch()
    repo.claim("1", f"kill -KILL $PPID; for i in $(seq 2000); do echo >> {beat}; sleep 0.02; done").push()
    argv = [sys.executable, ROOT / "check_agents.py", "--rev", "HEAD"]
    done = subprocess.run(argv, cwd=repo.path, env=os.environ | {"TMPDIR": str(scratch)})
    assert done.returncode == -signal.SIGKILL
    wait_until(lambda: has_stopped_growing(beat) and not any(scratch.iterdir()))


def test_a_script_does_nothing_if_its_parent_goes_before_supervising_it(tmp_path):
    start_process(["sh", "-c", WAIT_FOR_SUPERVISOR + "touch ran"], tmp_path, os.environ).communicate()
    assert not (tmp_path / "ran").exists()


def test_the_input_of_a_command_is_no_pipe(repo):
    """ripgrep would search a pipe in place of the folder."""
    assert brief(repo.invariant("test ! -p /dev/stdin", 0).published()) == []


def test_the_time_limit_stops_a_program_that_starts_its_own_process_group(repo, tmp_path):
    beat = tmp_path / "beat"
    repo.put(
        "beat.py", f"import os, time\nos.setpgrp()\nwhile True: open({str(beat)!r}, 'a').write('.'); time.sleep(0.02)"
    )
    assert "timed out" in only(repo.claim("1", "python beat.py; echo 1").published(timeout=2)).message
    assert has_stopped_growing(beat)
