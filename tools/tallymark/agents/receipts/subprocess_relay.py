"""Running the user's command as if nothing stood between it and them, while its output is digested."""

import hashlib
import os
import signal
import subprocess
import threading
from collections.abc import Mapping, Sequence
from contextlib import ExitStack, suppress
from typing import IO, NamedTuple

from tallymark.system.signals import STOPPING_SIGNALS

_STOPPING = [signal.SIGINT, *STOPPING_SIGNALS]
_LINGERING_TENTHS = 10


class RelayResult(NamedTuple):
    """`stdout` and `stderr` are digests. `failure` says why it could not be started."""

    exit_code: int
    stdout_digest: str
    stderr_digest: str
    is_interrupted: bool = False
    start_error: str | None = None


class _Relay(threading.Thread):
    def __init__(self, pipe: IO[bytes], descriptor: int) -> None:
        super().__init__(daemon=True)
        self._pipe, self._descriptor, self._writing = pipe, descriptor, threading.Lock()
        self._hash, self._last, self._is_over = hashlib.sha256(), b"\n", False
        self.start()

    def run(self) -> None:
        with self._pipe, suppress(BrokenPipeError):
            while (chunk := os.read(self._pipe.fileno(), 65536)) and not self._is_over:
                with self._writing:
                    self._hash.update(chunk)
                    self._last = chunk[-1:]
                    self._write(chunk)

    def _write(self, data: bytes) -> None:
        while data:
            try:
                data = data[os.write(self._descriptor, data) :]
            except BlockingIOError:
                threading.Event().wait(0.01)
            except BrokenPipeError:
                raise
            except OSError:  # A full disk or a closed terminal is no cause to stop the command.
                return

    def finish(self) -> str:
        """A daemon may hold the pipe for ever. Time that a slow reader takes does not count against it."""
        for _ in range(_LINGERING_TENTHS):
            with self._writing:
                pass
            self.join(0.1)
        with self._writing, suppress(BrokenPipeError):
            self._is_over = True
            self._write(b"" if self._last == b"\n" else b"\n")
        return self._hash.hexdigest()


def run_and_relay_output(command: Sequence[str], env: Mapping[str, str]) -> RelayResult:
    try:
        process = subprocess.Popen(command, env=env, stdout=subprocess.PIPE, stderr=subprocess.PIPE)
    except OSError as error:
        nothing, code = hashlib.sha256().hexdigest(), 127 if isinstance(error, FileNotFoundError) else 126
        return RelayResult(code, nothing, nothing, start_error=error.strerror)
    signals = list[int]()

    def stop(number: int, _: object) -> None:
        """A terminal sends its Ctrl-C to the command as well, and a second signal would cut its clean-up short."""
        if len(signals) > 1:
            process.kill()
        elif number != signal.SIGINT or not os.isatty(2):
            process.terminate()
        signals.append(number)

    assert process.stdout
    assert process.stderr
    with ExitStack() as handlers:
        for number in (number for number in _STOPPING if signal.getsignal(number) != signal.SIG_IGN):
            handlers.callback(signal.signal, number, signal.signal(number, stop))
        relays = _Relay(process.stdout, 1), _Relay(process.stderr, 2)
        code = process.wait()
        stdout, stderr = (one.finish() for one in relays)
    return RelayResult(code if code >= 0 else 128 - code, stdout, stderr, bool(signals))
