"""Put new contents in a file's place in one step, so that no kill or power cut leaves a part of them there."""

import errno
import os
import secrets
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from tallymark.model.errors import CheckError
from tallymark.util.regexes import lazy_regex

DEFAULT_FILE_MODE = 0o666
_MAX_WRITE_ATTEMPTS = 3
# ".LEDGER.md.1a2b3c4d.tmp"
_TEMPORARY_NAME = lazy_regex(r"(?s)\.(?P<target>.+)\.[0-9a-f]{8}\.tmp")


def create_file(path: Path, data: bytes, mode: int = DEFAULT_FILE_MODE) -> None:
    """Write a file that does not exist yet, with `mode` under the user's umask, and wait until it is on the disk."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with open(path, "xb", opener=lambda name, flags: os.open(name, flags, mode)) as file:
        file.write(data)
        file.flush()
        os.fsync(file.fileno())


def move_file(source: Path, target: Path) -> None:
    """Move a file into another's place, also on another file system. An existing target keeps its permissions."""
    target.parent.mkdir(parents=True, exist_ok=True)
    if target.exists():
        shutil.copymode(target, source)
    try:
        source.replace(target)
    except OSError as error:
        if error.errno != errno.EXDEV:
            raise
        replace_file(target, source.read_bytes(), source.stat().st_mode)
        source.unlink()


def replace_file(path: Path, data: bytes, mode: int = DEFAULT_FILE_MODE) -> None:
    """Write a file through a temporary one beside it, and remove those that killed runs have left for it."""
    for attempts_left in reversed(range(_MAX_WRITE_ATTEMPTS)):
        temporary_path = path.with_name(f".{path.name}.{secrets.token_hex(4)}.tmp")
        try:
            create_file(temporary_path, data, mode)
            if path.exists():
                shutil.copymode(path, temporary_path)
            temporary_path.replace(path)
            break
        except FileNotFoundError:  # Another run has taken the temporary file for a killed run's.
            if not attempts_left:
                raise
        finally:
            temporary_path.unlink(missing_ok=True)
    with suppress(OSError):
        for sibling in path.parent.glob(".*.tmp"):
            if find_temporary_file_target(sibling) == path:
                sibling.unlink()


def find_temporary_file_target(path: Path) -> Path | None:
    """Return the file that a temporary file of `replace_file` was to become, or None for any other file."""
    match = _TEMPORARY_NAME.fullmatch(path.name)
    return path.parent / match["target"] if match else None


@contextmanager
def convert_write_errors(path: Path) -> Iterator[None]:
    """Turn an OSError into a CheckError that names the file."""
    try:
        yield
    except OSError as error:
        message = f"{path} cannot be written: {error.strerror}"
        raise CheckError(message, "fix that, and run the command again") from error
