"""Compute the new contents of files, show them as diffs, and write them atomically."""

import difflib
import os
import re
import secrets
import shutil
from bisect import bisect_left
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import NamedTuple

from tallymark.model.errors import CheckError
from tallymark.model.findings import Edit
from tallymark.parse.files import decode_text
from tallymark.util.regexes import lazy_regex
from tallymark.util.secret_detectors import mask_secrets

# A CRLF, CR or LF line end
_LINE_END = lazy_regex(r"\r\n|\r|\n")
_DEFAULT_FILE_MODE = 0o666


class FileChange(NamedTuple):
    """The contents of one file before and after a change."""

    path: str
    before: bytes | None  # None for a new file.
    after: bytes  # Empty for a removal.
    description: str = ""  # A few words that tell the user what is written.
    is_removal: bool = False

    def format_diff(self, mask: Callable[[str], str] = mask_secrets) -> list[str]:
        """Return the lines of a unified diff, after passing both versions through `mask` to hide secrets."""
        if b"\0" in self.after:
            return [f"Binary file {self.path}: {len(self.after):,} bytes"]
        old_lines = _split_lines(mask(decode_text(self.before or b"")))
        new_lines = _split_lines(mask(decode_text(self.after)))
        old_name = "/dev/null" if self.before is None else f"a/{self.path}"
        new_name = "/dev/null" if self.is_removal else f"b/{self.path}"
        return list(difflib.unified_diff(old_lines, new_lines, old_name, new_name, lineterm=""))


def _split_lines(text: str) -> list[str]:
    return text.removesuffix("\n").split("\n") if text else []


def append_block(data: bytes, text: str) -> bytes:
    """Return a file's contents with the text added after a blank line, using the file's own line ends."""
    old_text = decode_text(data)
    if not old_text.strip() or old_text.endswith("\n\n"):
        gap = ""
    elif old_text.endswith("\n"):
        gap = "\n"
    else:
        gap = "\n\n"
    return data + (gap + text).encode().replace(b"\n", detect_line_ending(data))


def detect_line_ending(data: bytes) -> bytes:
    """Return the first line end in the data, or LF if there is none."""
    match = re.search(rb"\r\n|\r|\n", data)
    return match[0] if match else b"\n"


def apply_edits(data: bytes, edits: Iterable[Edit]) -> bytes:
    """Return a file's contents with the edits applied. If two edits overlap, only the first is applied.

    New lines get the line end of the line at which they are inserted.
    """
    raw_text = data.decode()
    # Edits count offsets in a text that has no BOM and only LF line ends, so their offsets have to be shifted.
    bom_length = 1 if raw_text.startswith("\ufeff") else 0
    crlf_offsets = [match.start() - bom_length - index for index, match in enumerate(re.finditer("\r\n", raw_text))]
    default_line_end = detect_line_ending(data).decode()
    parts: list[str] = []
    previous_end = 0
    for edit in sorted(dict.fromkeys(edits), key=lambda edit: (edit.start, edit.end)):
        start = edit.start + bom_length + bisect_left(crlf_offsets, edit.start)
        end = edit.end + bom_length + bisect_left(crlf_offsets, edit.end)
        if start < previous_end:
            continue
        new_text = edit.text
        if "\n" in new_text:
            line_end = _LINE_END.search(raw_text, start)
            new_text = new_text.replace("\n", line_end[0] if line_end else default_line_end)
        parts += [raw_text[previous_end:start], new_text]
        previous_end = end
    parts.append(raw_text[previous_end:])
    return "".join(parts).encode()


def write_atomically(path: Path, data: bytes, mode: int = _DEFAULT_FILE_MODE) -> None:
    """Write a file whole or not at all. An existing file keeps its permissions, and a new one gets `mode`."""
    with ExitStack() as cleanups, _convert_write_errors(path):
        _write_temporary_file(path, data, mode, cleanups).replace(path)


def write_changes(root: Path, changes: Sequence[FileChange]) -> None:
    """Write all of the changes or none. Every file is written under a temporary name before any is moved in."""
    # Removals come last, so that a renamed file exists under at least one of its names at all times.
    changes = sorted(changes, key=lambda change: change.is_removal)
    with ExitStack() as cleanups:
        temporary_paths = [_stage_change(root, change, cleanups) for change in changes]
        for change in changes:
            _require_unchanged_on_disk(root, change)
        with ExitStack() as rollback:
            for change, temporary_path in zip(changes, temporary_paths, strict=True):
                rollback.callback(_undo_change, root, change, temporary_path)
                path = root / change.path
                with _convert_write_errors(path):
                    temporary_path.replace(path)
                    if change.is_removal:
                        path.unlink()
            rollback.pop_all()


def make_file_changed_error(path: str) -> CheckError:
    """Return the error for a file that something else changed between our reading and our writing."""
    return CheckError(f"{path} changed after it was read, so nothing was written", "run the command again")


def _stage_change(root: Path, change: FileChange, cleanups: ExitStack) -> Path:
    """Write the temporary file for a change and return its path. For a removal, that file has the old contents."""
    path = root / change.path
    data = (change.before or b"") if change.is_removal else change.after
    with _convert_write_errors(path):
        if path.exists() and not os.access(path, os.W_OK):
            raise CheckError(f"{change.path} is read-only, so nothing was written", "make it writable")
        return _write_temporary_file(path, data, _DEFAULT_FILE_MODE, cleanups)


def _require_unchanged_on_disk(root: Path, change: FileChange) -> None:
    path = root / change.path
    with _convert_write_errors(path):
        current_data = path.read_bytes() if path.exists() else None
    if current_data != change.before:
        raise make_file_changed_error(change.path)


def _undo_change(root: Path, change: FileChange, temporary_path: Path) -> None:
    if temporary_path.exists():  # It was never moved in, so there is nothing to undo.
        return
    if change.before is None:
        (root / change.path).unlink()
    else:
        write_atomically(root / change.path, change.before)


def _write_temporary_file(path: Path, data: bytes, mode: int, cleanups: ExitStack) -> Path:
    """Write the data to a new file beside `path`, and return that file's path.

    It gets the permissions of `path` if that exists, and otherwise `mode` under the user's umask.
    """
    temporary_path = path.with_name(f".{path.name}.{secrets.token_hex(4)}.tmp")
    path.parent.mkdir(parents=True, exist_ok=True)
    with open(temporary_path, "xb", opener=lambda name, flags: os.open(name, flags, mode)) as file:
        cleanups.callback(temporary_path.unlink, missing_ok=True)
        file.write(data)
        file.flush()
        os.fsync(file.fileno())
    if path.exists():
        shutil.copymode(path, temporary_path)
    return temporary_path


@contextmanager
def _convert_write_errors(path: Path) -> Iterator[None]:
    """Turn an OSError into a CheckError that names the file."""
    try:
        yield
    except OSError as error:
        message = f"{path} cannot be written: {error.strerror}"
        raise CheckError(message, "fix that, and run the command again") from error
