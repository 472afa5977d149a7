"""A lock between processes. The system lets go of it when its holder ends, however that happens."""

import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from tallymark.model.errors import CheckError
from tallymark.model.options import ProgressTracker

_PATIENCE_SECONDS = 600


def _take(descriptor: int) -> bool:
    try:
        if sys.platform == "win32":
            import msvcrt

            msvcrt.locking(descriptor, msvcrt.LK_NBLCK, 1)
        else:
            import fcntl

            fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except (BlockingIOError, PermissionError):
        return False
    return True


@contextmanager
def locked(path: Path, watch: ProgressTracker) -> Iterator[None]:
    try:
        file = path.open("ab")
    except OSError as error:
        raise CheckError(
            f"{path} cannot be opened: {error.strerror}", "mend that, and run the command again"
        ) from error
    with file:
        deadline = time.monotonic() + _PATIENCE_SECONDS
        with watch("another tallymark, which is writing to this record"):
            while not _take(file.fileno()):
                if time.monotonic() > deadline:
                    raise CheckError("another tallymark is still writing to this record", "end it, or try again later")
                time.sleep(0.02)
        yield
