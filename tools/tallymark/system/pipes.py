"""Read a child process's stdout and stderr up to a size limit, which `Popen.communicate` cannot do."""

import os
import selectors
import subprocess
import sys
import threading
import time
from contextlib import suppress
from typing import IO

_CHUNK_BYTES = 65536


class _BasePipeReader:
    """Collects the output of a process in one buffer for each pipe."""

    def __init__(self, process: subprocess.Popen[bytes], max_bytes: int) -> None:
        assert process.stdout
        assert process.stderr
        self._buffers = {process.stdout: bytearray(), process.stderr: bytearray()}
        self._max_bytes = max_bytes

    @property
    def has_overflowed(self) -> bool:
        """Whether either pipe has given more than `max_bytes`."""
        return any(len(buffer) > self._max_bytes for buffer in self._buffers.values())

    def get_output(self) -> tuple[bytes, bytes]:
        """Return what has been read of stdout and of stderr."""
        stdout, stderr = map(bytes, self._buffers.values())
        return stdout, stderr

    def _read_chunk(self, pipe: IO[bytes]) -> bool:
        """Add one chunk to the pipe's buffer. Return False at the end of the pipe."""
        chunk = os.read(pipe.fileno(), _CHUNK_BYTES)
        self._buffers[pipe].extend(chunk)
        return bool(chunk)


class PollingPipeReader(_BasePipeReader):
    """Reads both pipes in the calling thread, since starting two threads would cost as much as a quick command."""

    def __init__(self, process: subprocess.Popen[bytes], max_bytes: int) -> None:
        super().__init__(process, max_bytes)
        self._selector = selectors.DefaultSelector()
        for pipe in self._buffers:
            self._selector.register(pipe, selectors.EVENT_READ, pipe)

    def read(self, seconds: float) -> bool:
        """Read for at most this long. Return True once there is nothing more to read."""
        deadline = time.monotonic() + seconds
        while self._selector.get_map() and not self.has_overflowed:
            seconds_left = deadline - time.monotonic()
            if seconds_left <= 0:
                return False
            for key, _ in self._selector.select(seconds_left):
                if not self._read_chunk(key.data):
                    self._selector.unregister(key.data)
        return True

    def close(self) -> None:
        """Close both pipes."""
        self._selector.close()
        for pipe in self._buffers:
            pipe.close()


class ThreadedPipeReader(_BasePipeReader):
    """Reads each pipe in a thread of its own. This is for Windows, which cannot poll a pipe."""

    def __init__(self, process: subprocess.Popen[bytes], max_bytes: int) -> None:
        super().__init__(process, max_bytes)
        self._threads = [threading.Thread(target=self._drain, args=[pipe], daemon=True) for pipe in self._buffers]
        for thread in self._threads:
            thread.start()

    def _drain(self, pipe: IO[bytes]) -> None:
        with pipe, suppress(OSError, ValueError):
            while self._read_chunk(pipe) and not self.has_overflowed:
                pass

    def read(self, seconds: float) -> bool:
        """Wait for the two threads for at most this long. Return True once there is nothing more to read."""
        for thread in self._threads:
            thread.join(seconds / 2)
        return not any(thread.is_alive() for thread in self._threads)

    def close(self) -> None:
        """Do nothing, since each thread closes its own pipe."""


if sys.platform == "win32":
    PipeReader = ThreadedPipeReader
else:
    PipeReader = PollingPipeReader
