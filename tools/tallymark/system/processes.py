"""Child processes that cannot outlast their time limit or this run, and take their own children with them."""

import os
import shutil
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

RUNNING_VARIABLE = "TALLYMARK_RUNNING"
# No command that we start gets it.
KEY_VARIABLE = "TALLYMARK_KEY"
_LOOK_SECONDS = 0.05
# A script that begins with this waits for a line from its Supervisor, and exits if tallymark dies before sending it.
WAIT_FOR_SUPERVISOR = "read -r _ || exit; exec </dev/null\n"


class ProcessResult(NamedTuple):
    exit_code: int
    stdout: bytes
    stderr: bytes
    exceeded_limit: Literal["time", "output", None] = None


def start_process(argv: Sequence[str], folder: Path, env: Mapping[str, str], program: str | None = None) -> Process:
    """Start a process in a session of its own, to be passed to `Supervisor.finish`.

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
        self._closed = False
        self.watchdog = Watchdog()

    def close(self) -> None:
        self._closed = True
        for process in list(self._running):
            _end_group(process)
        self.watchdog.close()

    def wait_for(self, process: Process, timeout: float, cap: int) -> ProcessResult:
        self._running.add(process)
        self.watchdog.add_group(process.pid)
        if self._closed:
            _end_group(process)
        _let_script_continue(process)
        pipes = PipeReader(process, cap)
        try:
            stopped = _watch(process, pipes, time.monotonic() + timeout)
        finally:
            _end_group(process)
            self._running.discard(process)
            self.watchdog.drop_group(process.pid)
        pipes.read(2)  # A daemon that left the group may hold a pipe open for ever.
        pipes.close()
        return ProcessResult(process.wait(), *pipes.get_output(), "output" if pipes.has_overflowed else stopped)


def _let_script_continue(process: Process) -> None:
    """Send the line that WAIT_FOR_SUPERVISOR waits for. A shell that met a syntax error has already exited."""
    if process.stdin:
        with suppress(OSError), process.stdin:
            process.stdin.write(b"\n")


def _watch(process: Process, pipes: PipeReader, deadline: float) -> Literal["time", None]:
    """Until the process ends or overflows. What it left in the background may keep its pipes open."""
    while process.poll() is None and not pipes.has_overflowed:
        if (left := deadline - time.monotonic()) <= 0:
            return "time"
        if pipes.read(min(left, _LOOK_SECONDS)):
            with suppress(subprocess.TimeoutExpired):
                process.wait(min(left, _LOOK_SECONDS))
    return None


def _end_group(process: Process) -> None:
    if sys.platform == "win32":
        if process.poll() is None:
            subprocess.run(["taskkill", "/T", "/F", "/PID", str(process.pid)], capture_output=True, check=False)
    else:
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(process.pid, signal.SIGKILL)
        if process.returncode is None:
            _end_session(process.pid)


def _end_session(session: int) -> None:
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


def find_shell(path: str) -> tuple[str | None, bool]:
    """A POSIX shell, and whether it is bash."""
    if sys.platform == "win32":  # The bash on the PATH may be WSL's, which sees other files and tools.
        folders = Path(shutil.which("git") or ".").resolve().parents
        return next((str(bash) for folder in folders if (bash := folder / "bin" / "bash.exe").is_file()), None), True
    bash = shutil.which("bash", path=path)
    return bash or shutil.which("sh", path=path), bash is not None


def list_parent_runs() -> list[str]:
    """For each tallymark whose command led to this process, the names of the repository that it checks."""
    return os.environ.get(RUNNING_VARIABLE, "").splitlines()


def build_python_command(code: str) -> list[str]:
    """A command line that runs `code` with the modules of the running tallymark, and none from the current folder."""
    paths = [*(path for path in sys.path if os.path.isabs(path)), str(Path(__file__).parents[2])]
    return [sys.executable, "-P", "-c", f"import sys; sys.path[:] = {paths!r}; {code}"]


def build_tallymark_command() -> list[str]:
    return build_python_command("from tallymark.cli import main; sys.exit(main())")
