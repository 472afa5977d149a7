"""Changes to files: worked out in full, then shown or made."""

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

_LINE_END = lazy_regex(r"\r\n|\r|\n")


class FileChange(NamedTuple):
    """`before` is None for a new file. `what` says in a few words what is written.

    A file that is `removed` has nothing `after`.
    """

    path: str
    before: bytes | None
    after: bytes
    description: str = ""
    is_removal: bool = False

    def format_diff(self, masked: Callable[[str], str] = mask_secrets) -> list[str]:
        if b"\0" in self.after:
            return [f"Binary file {self.path}: {len(self.after):,} bytes"]
        texts = (masked(decode_text(data or b"")) for data in self[1:3])
        before, after = (text.removesuffix("\n").split("\n") if text else [] for text in texts)
        old = "/dev/null" if self.before is None else f"a/{self.path}"
        return list(
            difflib.unified_diff(before, after, old, "/dev/null" if self.is_removal else f"b/{self.path}", lineterm="")
        )


def append_block(data: bytes, text: str) -> bytes:
    """The text after a blank line, with the line ends that the file has."""
    so_far = decode_text(data)
    gap = 2 - min(2, len(so_far) - len(so_far.rstrip("\n"))) if so_far.strip() else 0
    return data + ("\n" * gap + text).encode().replace(b"\n", detect_line_ending(data))


def detect_line_ending(data: bytes) -> bytes:
    return match[0] if (match := re.search(rb"\r\n|\r|\n", data)) else b"\n"


def apply_edits(data: bytes, edits: Iterable[Edit]) -> bytes:
    """New lines end as the line that they stand at does. Of two edits that overlap, the first is made."""
    raw = data.decode()
    bom = int(raw.startswith("\ufeff"))
    # Where each CRLF is in the text that the edits count in.
    pairs = [match.start() - bom - count for count, match in enumerate(re.finditer("\r\n", raw))]
    parts, done, usual = list[str](), 0, detect_line_ending(data).decode()
    for edit in sorted(dict.fromkeys(edits), key=lambda edit: (edit.start, edit.end)):
        start, end = (offset + bom + bisect_left(pairs, offset) for offset in (edit.start, edit.end))
        if start >= done:
            ending = _LINE_END.search(raw, start) if "\n" in edit.text else None
            parts += raw[done:start], edit.text.replace("\n", ending[0] if ending else usual)
            done = end
    return "".join([*parts, raw[done:]]).encode()


def write_atomically(path: Path, data: bytes, mode: int = 0o666) -> None:
    with ExitStack() as cleanups, _refusing(path):
        _drafted(path, data, mode, cleanups).replace(path)


def write_changes(root: Path, changes: Sequence[FileChange]) -> None:
    """All of them or none. Each file is written in full beside its place, and only then are they moved in."""
    changes = sorted(changes, key=lambda change: change.is_removal)  # A file that moves is never in neither place.
    with ExitStack() as cleanups:
        drafts = []
        for change in changes:
            with _refusing(path := root / change.path):
                if path.exists() and not os.access(path, os.W_OK):
                    raise CheckError(f"{change.path} is read-only, so nothing was written", "make it writable")
                drafts.append(
                    _drafted(path, (change.before or b"") if change.is_removal else change.after, 0o666, cleanups)
                )
        for change in changes:
            with _refusing(path := root / change.path):
                if (path.read_bytes() if path.exists() else None) != change.before:
                    raise make_file_changed_error(change.path)
        with ExitStack() as undoing:
            for change, draft in zip(changes, drafts, strict=True):
                undoing.callback(_undo, root, change, draft)
                with _refusing(root / change.path):
                    draft.replace(root / change.path)
                    if change.is_removal:
                        (root / change.path).unlink()
            undoing.pop_all()


def make_file_changed_error(path: str) -> CheckError:
    return CheckError(f"{path} changed after it was read, so nothing was written", "run the command again")


def _undo(root: Path, change: FileChange, draft: Path) -> None:
    if draft.exists():
        return
    if change.before is None:
        (root / change.path).unlink()
    else:
        write_atomically(root / change.path, change.before)


def _drafted(path: Path, data: bytes, mode: int, cleanups: ExitStack) -> Path:
    """A file that is there keeps its permissions, and a new one has `mode` under the user's umask."""
    draft = path.with_name(f".{path.name}.{secrets.token_hex(4)}.tmp")
    path.parent.mkdir(parents=True, exist_ok=True)
    with open(draft, "xb", opener=lambda name, flags: os.open(name, flags, mode)) as file:
        cleanups.callback(draft.unlink, missing_ok=True)
        file.write(data)
        file.flush()
        os.fsync(file.fileno())
    if path.exists():
        shutil.copymode(path, draft)
    return draft


@contextmanager
def _refusing(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise CheckError(
            f"{path} cannot be written: {error.strerror}", "fix that, and run the command again"
        ) from error
