"""Read and compare the state of a watched path and of everything below it."""

import hashlib
import os
import stat
from collections.abc import Callable, Collection, Iterator
from pathlib import Path

from tallymark.model.receipts import PathState
from tallymark.signing.envelopes import to_canonical_json
from tallymark.util.digests import compute_sha256

# The keys are paths relative to the watched path, whose own key is "". A path that does not exist has no key.
PathStates = dict[str, PathState]

ABSENT_STATE = PathState("absent")


def hash_file(file: Path) -> str:
    """Return the SHA-256 of a file's bytes, in hex."""
    with file.open("rb") as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest()


def read_link_target(link: Path) -> bytes:
    """Return the target that a symlink stores, without resolving it."""
    return os.fsencode(os.readlink(link))


def _hash_file_or_link(path: Path) -> str:
    return compute_sha256(read_link_target(path)) if path.is_symlink() else hash_file(path)


def read_path_states(
    path: Path, excluded_paths: Collection[Path], hash_path: Callable[[Path], str] = _hash_file_or_link
) -> PathStates:
    """Return the states of a path and of everything below it. Raise OSError if any of it cannot be read.

    Symlinks are not followed. `hash_path` is called for each file and each symlink, and returns its digest.
    """
    if not os.path.lexists(path):
        return {}
    return dict(_walk_states(path.parent.resolve() / path.name, excluded_paths, hash_path))


def _walk_states(
    top: Path, excluded_paths: Collection[Path], hash_path: Callable[[Path], str]
) -> Iterator[tuple[str, PathState]]:
    pending_names = [""]
    while pending_names:
        name = pending_names.pop()
        path = top / name
        mode = path.lstat().st_mode
        if stat.S_ISDIR(mode):
            children = (child for child in path.iterdir() if child not in excluded_paths)
            pending_names += (f"{name}/{child.name}".lstrip("/") for child in children)
            yield name, PathState("folder", mode=format_permissions(mode))
        elif stat.S_ISLNK(mode):
            yield name, PathState("symlink", sha256=hash_path(path))
        elif stat.S_ISREG(mode):
            yield name, PathState("file", sha256=hash_path(path), mode=format_permissions(mode))
        else:
            yield name, PathState("other")


def format_permissions(mode: int) -> str:
    """Return the permission bits of an `st_mode` in octal, as a PathState stores them."""
    return f"{stat.S_IMODE(mode):o}"


def summarize_states(states: PathStates) -> PathState:
    """Return one state for a watched path as a whole. The digest of a folder is that of its sorted listing."""
    top_state = states.get("", ABSENT_STATE)
    if top_state.type != "folder":
        return top_state
    listing = to_canonical_json(sorted(states.items()))
    return top_state._replace(sha256=compute_sha256(listing))


def find_changed_paths(first: PathStates, second: PathStates) -> list[str]:
    """Return the keys whose states differ. They are sorted, so a folder comes before its contents."""
    return sorted(name for name in first.keys() | second.keys() if first.get(name) != second.get(name))
