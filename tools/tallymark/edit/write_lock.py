"""The lock that lets one process at a time edit a working tree."""

from collections.abc import Iterator
from contextlib import contextmanager

from tallymark.git.repository import Repository
from tallymark.model import limits
from tallymark.model.errors import CheckError
from tallymark.model.options import ProgressTracker


@contextmanager
def hold_write_lock(repository: Repository, track_progress: ProgressTracker) -> Iterator[None]:
    """Wait for the lock and hold it. The operating system releases it if this process is killed."""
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
        yield
