"""Reading a child's stdout and stderr up to a cap, which `communicate` lacks."""

import os
import selectors
import subprocess
import sys
import threading
import time
from contextlib import suppress
from typing import IO


class _Capped:
    def __init__(self, process: subprocess.Popen[bytes], cap: int) -> None:
        assert process.stdout
        assert process.stderr
        self._read, self._cap = {process.stdout: bytearray(), process.stderr: bytearray()}, cap

    @property
    def has_overflowed(self) -> bool:
        return any(len(data) > self._cap for data in self._read.values())

    def get_output(self) -> tuple[bytes, bytes]:
        stdout, stderr = map(bytes, self._read.values())
        return stdout, stderr

    def _take(self, pipe: IO[bytes]) -> bool:
        """False at the pipe's end."""
        self._read[pipe] += (chunk := os.read(pipe.fileno(), 65536))
        return bool(chunk)


class PollingPipeReader(_Capped):
    """With no thread, since starting two would cost as much as a quick command."""

    def __init__(self, process: subprocess.Popen[bytes], cap: int) -> None:
        super().__init__(process, cap)
        self._open = selectors.DefaultSelector()
        for pipe in self._read:
            self._open.register(pipe, selectors.EVENT_READ, pipe)

    def read(self, seconds: float) -> bool:
        """For at most that long. True once there is no more to read."""
        deadline = time.monotonic() + seconds
        while self._open.get_map() and not self.has_overflowed:
            if (left := deadline - time.monotonic()) <= 0:
                return False
            for key, _ in self._open.select(left):
                if not self._take(key.data):
                    self._open.unregister(key.data)
        return True

    def close(self) -> None:
        self._open.close()
        for pipe in self._read:
            pipe.close()


class ThreadedPipeReader(_Capped):
    """For Windows, which cannot poll a pipe."""

    def __init__(self, process: subprocess.Popen[bytes], cap: int) -> None:
        super().__init__(process, cap)
        self._readers = [threading.Thread(target=self._drain, args=[pipe], daemon=True) for pipe in self._read]
        for reader in self._readers:
            reader.start()

    def _drain(self, pipe: IO[bytes]) -> None:
        with pipe, suppress(OSError, ValueError):
            while self._take(pipe) and not self.has_overflowed:
                pass

    def read(self, seconds: float) -> bool:
        for reader in self._readers:
            reader.join(seconds / 2)
        return not any(reader.is_alive() for reader in self._readers)

    def close(self) -> None:
        """Each reader closes its own pipe."""


if sys.platform == "win32":
    PipeReader = ThreadedPipeReader
else:
    PipeReader = PollingPipeReader
