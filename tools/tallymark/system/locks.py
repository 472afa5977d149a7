"""A lock between processes. The system lets go of it when its holder ends, however that happens."""

import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from tallymark.model.errors import Refusal
from tallymark.model.options import Watch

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
def locked(path: Path, watch: Watch) -> Iterator[None]:
    try:
        file = path.open("ab")
    except OSError as error:
        raise Refusal(f"{path} cannot be opened: {error.strerror}", "mend that, and run the command again") from error
    with file:
        deadline = time.monotonic() + _PATIENCE_SECONDS
        with watch("another tallymark, which is writing to this record"):
            while not _take(file.fileno()):
                if time.monotonic() > deadline:
                    raise Refusal("another tallymark is still writing to this record", "end it, or try again later")
                time.sleep(0.02)
        yield
