"""What is at a watched path, down to each file of a folder."""

import hashlib
import os
import stat
from collections.abc import Callable, Collection, Iterator
from pathlib import Path

from tallymark.model.receipts import PathState
from tallymark.signing.envelopes import to_canonical_json
from tallymark.util.digests import compute_sha256

# By the path from the watched one, which is itself "". What is absent has no line.
PathStates = dict[str, PathState]

ABSENT_STATE = PathState("absent")


def hash_file(file: Path) -> str:
    with file.open("rb") as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest()


def read_link_target(link: Path) -> bytes:
    return os.fsencode(os.readlink(link))


def _digest(path: Path) -> str:
    return compute_sha256(read_link_target(path)) if path.is_symlink() else hash_file(path)


def read_path_states(path: Path, leave_out: Collection[Path], digest: Callable[[Path], str] = _digest) -> PathStates:
    """No symlink is followed. It raises OSError for what cannot be read."""
    return dict(_walk(path, leave_out, digest)) if os.path.lexists(path) else {}


def _walk(top: Path, leave_out: Collection[Path], digest: Callable[[Path], str]) -> Iterator[tuple[str, PathState]]:
    waiting, top = [""], top.parent.resolve() / top.name
    while waiting:
        name = waiting.pop()
        mode = (path := top / name).lstat().st_mode
        permissions = f"{stat.S_IMODE(mode):o}"
        if stat.S_ISDIR(mode):
            waiting += (f"{name}/{one.name}".lstrip("/") for one in path.iterdir() if one not in leave_out)
            yield name, PathState("folder", None, permissions)
        elif stat.S_ISLNK(mode):
            yield name, PathState("symlink", digest(path))
        else:
            yield name, PathState("file", digest(path), permissions) if stat.S_ISREG(mode) else PathState("other")


def summarize_states(listing: PathStates) -> PathState:
    """A folder's digest is that of its sorted listing."""
    top = listing.get("", ABSENT_STATE)
    return (
        top._replace(sha256=compute_sha256(to_canonical_json(sorted(listing.items())))) if top.type == "folder" else top
    )


def find_changed_paths(one: PathStates, other: PathStates) -> list[str]:
    """A folder comes before what is in it."""
    return sorted(name for name in one.keys() | other.keys() if one.get(name) != other.get(name))
