"""Run the user's command, passing its output and signals through while the digests of its output are computed."""

import hashlib
import os
import signal
import subprocess
import threading
from collections.abc import Mapping, Sequence
from contextlib import ExitStack, suppress
from typing import IO, NamedTuple

from tallymark.system.signals import STOPPING_SIGNALS

_RELAYED_SIGNALS = [signal.SIGINT, *STOPPING_SIGNALS]
# After the command exits, each pipe gets this many short waits to reach its end.
_MAX_DRAIN_WAITS = 10
_DRAIN_WAIT_SECONDS = 0.1
# The exit codes that a shell gives.
_EXIT_NOT_EXECUTABLE = 126
_EXIT_NOT_FOUND = 127
_EXIT_SIGNAL_BASE = 128


class RelayResult(NamedTuple):
    """How a command ended, with the digests of its output."""

    exit_code: int
    stdout_digest: str
    stderr_digest: str
    is_interrupted: bool = False
    start_error: str | None = None  # Why it could not be started.


class _OutputRelayThread(threading.Thread):
    """A thread that copies a pipe to a file descriptor and hashes the bytes. It starts when it is created."""

    def __init__(self, pipe: IO[bytes], descriptor: int) -> None:
        super().__init__(daemon=True)
        self._pipe = pipe
        self._descriptor = descriptor
        self._write_lock = threading.Lock()
        self._hash = hashlib.sha256()
        self._is_line_open = False
        self._is_finished = False
        self.start()

    def run(self) -> None:
        with self._pipe, suppress(BrokenPipeError):
            while (chunk := os.read(self._pipe.fileno(), 65536)) and not self._is_finished:
                with self._write_lock:
                    self._hash.update(chunk)
                    self._is_line_open = not chunk.endswith(b"\n")
                    self._write(chunk)

    def _write(self, data: bytes) -> None:
        while data:
            try:
                written_count = os.write(self._descriptor, data)
                data = data[written_count:]
            except BlockingIOError:
                threading.Event().wait(0.01)
            except BrokenPipeError:
                raise
            except OSError:  # A full disk or a closed terminal is no reason to stop the command.
                return

    def finish(self) -> str:
        """Wait briefly for the rest of the output, end its last line, and return its digest.

        The wait is limited because a daemon that the command started may keep the pipe open for ever.
        """
        for _ in range(_MAX_DRAIN_WAITS):
            with self._write_lock:  # Time that a write spends waiting for a slow reader is not counted.
                pass
            self.join(_DRAIN_WAIT_SECONDS)
        with self._write_lock, suppress(BrokenPipeError):
            self._is_finished = True
            if self._is_line_open:
                self._write(b"\n")
        return self._hash.hexdigest()


def run_and_relay_output(command: Sequence[str], env: Mapping[str, str]) -> RelayResult:
    """Run a command to its end, copying its output to this process's stdout and stderr."""
    try:
        process = subprocess.Popen(command, env=env, stdout=subprocess.PIPE, stderr=subprocess.PIPE)
    except OSError as error:
        empty_digest = hashlib.sha256().hexdigest()
        return RelayResult(
            exit_code=_EXIT_NOT_FOUND if isinstance(error, FileNotFoundError) else _EXIT_NOT_EXECUTABLE,
            stdout_digest=empty_digest,
            stderr_digest=empty_digest,
            start_error=error.strerror,
        )
    received_signals: list[int] = []

    def stop_command(signal_number: int, _frame: object) -> None:
        """Ask the command to stop, and kill it at the third signal.

        A terminal sends its Ctrl-C to the command as well, and another signal would cut the command's clean-up short.
        """
        if len(received_signals) > 1:
            process.kill()
        elif signal_number != signal.SIGINT or not os.isatty(2):
            process.terminate()
        received_signals.append(signal_number)

    assert process.stdout
    assert process.stderr
    with ExitStack() as cleanups:
        for signal_number in _RELAYED_SIGNALS:
            if signal.getsignal(signal_number) != signal.SIG_IGN:
                previous_handler = signal.signal(signal_number, stop_command)
                cleanups.callback(signal.signal, signal_number, previous_handler)
        stdout_relay = _OutputRelayThread(process.stdout, descriptor=1)
        stderr_relay = _OutputRelayThread(process.stderr, descriptor=2)
        exit_code = process.wait()
        stdout_digest = stdout_relay.finish()
        stderr_digest = stderr_relay.finish()
    if exit_code < 0:  # It is the negated number of the signal that ended the command.
        exit_code = _EXIT_SIGNAL_BASE - exit_code
    return RelayResult(exit_code, stdout_digest, stderr_digest, is_interrupted=bool(received_signals))
