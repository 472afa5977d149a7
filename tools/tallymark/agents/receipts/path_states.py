"""What is at a watched path, down to each file of a folder."""

import hashlib
import os
import stat
from collections.abc import Callable, Collection, Iterator
from pathlib import Path

from tallymark.model.receipts import State
from tallymark.signing.envelopes import compact
from tallymark.util.digests import digest

# By the path from the watched one, which is itself "". What is absent has no line.
Listing = dict[str, State]

ABSENT = State("absent")


def digest_of(file: Path) -> str:
    with file.open("rb") as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest()


def target_of(link: Path) -> bytes:
    return os.fsencode(os.readlink(link))


def _digest(path: Path) -> str:
    return digest(target_of(path)) if path.is_symlink() else digest_of(path)


def listing(path: Path, leave_out: Collection[Path], digest: Callable[[Path], str] = _digest) -> Listing:
    """No symlink is followed. It raises OSError for what cannot be read."""
    return dict(_walk(path, leave_out, digest)) if os.path.lexists(path) else {}


def _walk(top: Path, leave_out: Collection[Path], digest: Callable[[Path], str]) -> Iterator[tuple[str, State]]:
    waiting, top = [""], top.parent.resolve() / top.name
    while waiting:
        name = waiting.pop()
        mode = (path := top / name).lstat().st_mode
        permissions = f"{stat.S_IMODE(mode):o}"
        if stat.S_ISDIR(mode):
            waiting += (f"{name}/{one.name}".lstrip("/") for one in path.iterdir() if one not in leave_out)
            yield name, State("folder", None, permissions)
        elif stat.S_ISLNK(mode):
            yield name, State("symlink", digest(path))
        else:
            yield name, State("file", digest(path), permissions) if stat.S_ISREG(mode) else State("other")


def summed_up(listing: Listing) -> State:
    """A folder's digest is that of its sorted listing."""
    top = listing.get("", ABSENT)
    return top._replace(sha256=digest(compact(sorted(listing.items())))) if top.type == "folder" else top


def differing(one: Listing, other: Listing) -> list[str]:
    """A folder comes before what is in it."""
    return sorted(name for name in one.keys() | other.keys() if one.get(name) != other.get(name))
