"""The lock that lets one process at a time edit a working tree."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager

from tallymark.edit.recovery import recover_from_kill
from tallymark.git.repository import Repository
from tallymark.model import limits
from tallymark.model.errors import CheckError
from tallymark.model.options import ProgressTracker
from tallymark.output.terminal import join_escaped_lines


@contextmanager
def hold_write_lock(repository: Repository, track_progress: ProgressTracker) -> Iterator[None]:
    """Wait for the lock and hold it.

    The operating system releases the lock of a process that is killed. So each holder first cleans up after the one
    before it, and says so on stderr.
    """
    from filelock import FileLock, Timeout

    path = repository.resolve_git_path("tallymark.lock")
    try:
        with track_progress("another tallymark, which is writing to this record"):
            lock = FileLock(path).acquire(timeout=limits.LOCK_WAIT_SECONDS)
    except Timeout:
        raise CheckError("another tallymark is still writing to this record", "end it, or try again later") from None
    except OSError as error:
        raise CheckError(f"{path} cannot be opened: {error.strerror}", "fix that, and run the command again") from error
    with lock:
        sys.stderr.write(join_escaped_lines(recover_from_kill(repository)))
        yield
