"""A change to one file: worked out in full, then shown or made."""

import difflib
import os
import re
import secrets
import shutil
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from tallymark.model.findings import Place, Refusal
from tallymark.reading.files import text_of


class Change(NamedTuple):
    """`before` is None for a new file. `what` says in a few words what is written."""

    path: str
    before: bytes | None
    after: bytes
    what: str

    def diff(self) -> list[str]:
        if b"\0" in self.after:
            return [f"Binary file {self.path}: {len(self.after):,} bytes"]
        before, after = (text_of(data or b"").splitlines() for data in (self.before, self.after))
        old = "/dev/null" if self.before is None else f"a/{self.path}"
        return list(difflib.unified_diff(before, after, old, f"b/{self.path}", lineterm=""))


def appended(data: bytes, text: str) -> bytes:
    """The text after a blank line, with the line ends that the file has."""
    end = match[0] if (match := re.search(rb"\r\n|\r|\n", data)) else b"\n"
    so_far = text_of(data)
    gap = 2 - min(2, len(so_far) - len(so_far.rstrip("\n"))) if so_far.strip() else 0
    return data + ("\n" * gap + text).encode().replace(b"\n", end)


def replaced(data: bytes, edits: Iterable[tuple[Place, str, str]]) -> bytes:
    """For each place, the first `old` at or after it on its line becomes `new`. No other byte changes."""
    lines = data.splitlines(keepends=True)
    for place, old, new in sorted(edits, reverse=True):
        index, column = (place.line or 1) - 1, (place.column or 1) - 1
        line = lines[index].decode()
        if old not in line[column:]:
            raise Refusal(f"`{old}` is not written plainly here", f"write `{new}` in its place", place)
        lines[index] = (line[:column] + line[column:].replace(old, new, 1)).encode()
    return b"".join(lines)


def write(path: Path, data: bytes, mode: int = 0o666) -> None:
    """A file that is there keeps its permissions, and a new one has `mode` under the user's umask."""
    draft = path.with_name(f".{path.name}.{secrets.token_hex(4)}.tmp")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        try:
            with open(draft, "xb", opener=lambda name, flags: os.open(name, flags, mode)) as file:
                file.write(data)
                file.flush()
                os.fsync(file.fileno())
            if path.exists():
                shutil.copymode(path, draft)
            draft.replace(path)
        finally:
            draft.unlink(missing_ok=True)
    except OSError as error:
        raise Refusal(f"{path} cannot be written: {error.strerror}", "mend that, and run the command again") from error


def apply(root: Path, change: Change) -> None:
    path = root / change.path
    if (path.read_bytes() if path.exists() else None) != change.before:
        raise Refusal(f"{change.path} changed after it was read, so it was not written", "run the command again")
    write(path, change.after)
