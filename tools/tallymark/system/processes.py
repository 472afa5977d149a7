"""Start and supervise child processes. Each is killed with its own children, at its time limit or when we exit."""

import os
import signal
import subprocess
import sys
import time
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Literal, NamedTuple

from tallymark.system.pipes import PipeReader
from tallymark.system.run_environment import build_run_environment
from tallymark.system.watchdog import Watchdog

Process = subprocess.Popen[bytes]
_ExceededLimit = Literal["time", "output", None]

# Set for a record's commands, so that a tallymark which one of them starts knows of the runs above it.
RUNNING_VARIABLE = "TALLYMARK_RUNNING"
# Set for a record's commands to the folder of their package, where a query that one of them starts has its paths.
PACKAGE_VARIABLE = "TALLYMARK_PACKAGE"
# The signing key, which is withheld from a record's commands.
KEY_VARIABLE = "TALLYMARK_KEY"
_POLL_SECONDS = 0.05
_DRAIN_SECONDS = 2
# A script that begins with this waits for a line from ProcessSupervisor. It exits if tallymark dies before sending it.
WAIT_FOR_SUPERVISOR = "read -r _ || exit; exec </dev/null\n"


class ProcessResult(NamedTuple):
    """The exit code and the output of a process, and the limit that it exceeded, if any."""

    exit_code: int
    stdout: bytes
    stderr: bytes
    exceeded_limit: _ExceededLimit = None


def start_process(argv: Sequence[str], folder: Path, env: Mapping[str, str], program: str | None = None) -> Process:
    """Start a process in a session of its own, to be passed to `ProcessSupervisor.wait_for`.

    It is either a `program` that ends by itself, such as grep, or a shell whose script begins with WAIT_FOR_SUPERVISOR.
    """
    pipe = subprocess.PIPE
    return subprocess.Popen(
        argv,
        executable=program,
        cwd=folder,
        env=env,
        stdin=subprocess.DEVNULL if program else pipe,
        stdout=pipe,
        stderr=pipe,
        start_new_session=True,
    )


class ProcessSupervisor:
    """Waits for processes that have sessions of their own, and ends them all when it is closed."""

    def __init__(self) -> None:
        self._running: set[Process] = set()
        self._is_closed = False
        self.watchdog = Watchdog()

    def close(self) -> None:
        """Kill the running processes. Any that is passed to `wait_for` later is killed at once."""
        self._is_closed = True
        for process in list(self._running):
            _kill_group(process)
        self.watchdog.close()

    def wait_for(self, process: Process, timeout: float, max_bytes: int) -> ProcessResult:
        """Wait until a process exits or exceeds a limit, kill whatever is left of it, and return its result."""
        self._running.add(process)
        self.watchdog.add_group(process.pid)
        if self._is_closed:
            _kill_group(process)
        _let_script_continue(process)
        pipes = PipeReader(process, max_bytes)
        try:
            exceeded_limit = _read_until_exit(process, pipes, time.monotonic() + timeout)
        finally:
            _kill_group(process)
            self._running.discard(process)
            self.watchdog.drop_group(process.pid)
        pipes.read(_DRAIN_SECONDS)  # A daemon that left the group may hold a pipe open for ever.
        pipes.close()
        exit_code = process.wait()
        stdout, stderr = pipes.get_output()
        if pipes.has_overflowed:
            exceeded_limit = "output"
        return ProcessResult(exit_code, stdout, stderr, exceeded_limit)


def _let_script_continue(process: Process) -> None:
    """Send the line that WAIT_FOR_SUPERVISOR waits for. A shell that met a syntax error has already exited."""
    if process.stdin:
        with suppress(OSError), process.stdin:
            process.stdin.write(b"\n")


def _read_until_exit(process: Process, pipes: PipeReader, deadline: float) -> _ExceededLimit:
    """Read output until the process exits or prints too much. Return "time" if the deadline passes first.

    The end of the pipes cannot be relied on, since a child in the background may keep them open.
    """
    while process.poll() is None and not pipes.has_overflowed:
        seconds_left = deadline - time.monotonic()
        if seconds_left <= 0:
            return "time"
        interval = min(seconds_left, _POLL_SECONDS)
        if pipes.read(interval):
            with suppress(subprocess.TimeoutExpired):
                process.wait(interval)
    return None


def _kill_group(process: Process) -> None:
    """Kill a process and its process group. If it had not exited yet, kill the rest of its session too."""
    if sys.platform == "win32":
        if process.poll() is None:
            subprocess.run(["taskkill", "/T", "/F", "/PID", str(process.pid)], capture_output=True, check=False)
    else:
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(process.pid, signal.SIGKILL)
        if process.returncode is None:
            _kill_session(process.pid)


def _kill_session(session: int) -> None:
    """Kill the other process groups of a session. A program such as `timeout` starts one of its own."""
    if sys.platform == "linux":
        for pid in map(int, filter(str.isdigit, os.listdir("/proc"))):
            with suppress(ProcessLookupError, PermissionError):
                if os.getsid(pid) == session:
                    os.killpg(os.getpgid(pid), signal.SIGKILL)
    else:
        subprocess.run(["/bin/sh", "-c", f"pkill -KILL -s {session}"], capture_output=True, check=False)


def run_checker_process(argv: Sequence[str], folder: Path, stdin: bytes) -> tuple[int, bytes]:
    """Run another tallymark, and return its exit code and stdout. If we are interrupted, it gets time to clean up."""
    pipe = subprocess.PIPE
    with subprocess.Popen(argv, cwd=folder, env=build_run_environment(), stdin=pipe, stdout=pipe) as process:
        try:
            stdout, _ = process.communicate(stdin)
        except BaseException:
            process.terminate()
            process.wait()
            raise
    return process.returncode, stdout


def list_parent_runs() -> list[str]:
    """List the tallymark runs that led to this process, each as the tab-separated names of its repository."""
    return os.environ.get(RUNNING_VARIABLE, "").splitlines()


def build_python_command(code: str) -> list[str]:
    """Return a command that runs `code` with the modules of this tallymark, and none from the current folder."""
    package_parent = Path(__file__).parents[2]
    paths = [*filter(os.path.isabs, sys.path), str(package_parent)]
    return [sys.executable, "-P", "-c", f"import sys; sys.path[:] = {paths!r}; {code}"]


def build_tallymark_command() -> list[str]:
    """Return a command that runs this same tallymark. Its arguments can be appended."""
    return build_python_command("from tallymark.cli import main; sys.exit(main())")
