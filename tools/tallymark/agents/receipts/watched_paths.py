"""Resolve the paths that a command is expected to change, and name them for its receipt."""

import os
import stat
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from tallymark.agents.receipts.keyring import find_key_file
from tallymark.agents.receipts.store import ReceiptStore
from tallymark.model.errors import CheckError
from tallymark.model.paths import TALLYMARK_DIR


class WatchedPath(NamedTuple):
    """A path that was given with --changes, or the target of such a path if it is a symlink."""

    path: Path  # Absolute.
    name: str  # As the receipt gives it.
    via_symlink: str | None = None  # The name of the watched symlink that leads here.


def format_receipt_path(path: Path, root: Path) -> str:
    """Return a path relative to the repository's root, or else to `~`, which keeps the home folder's name private."""
    if path.is_relative_to(root):
        return path.relative_to(root).as_posix()
    home = Path.home().resolve()
    if home.name and path.is_relative_to(home):
        return ("~" / path.relative_to(home)).as_posix()
    return path.as_posix()


def resolve_watched_paths(typed_paths: Iterable[str], root: Path) -> list[WatchedPath]:
    """Resolve the arguments of --changes, without duplicates.

    For a symlink, both the link and its target are watched, and a change to either counts.
    """
    watched_paths = []
    for text in typed_paths:
        if not text.strip():
            raise CheckError("--changes was given an empty path", "name a file or a folder")
        path = _make_absolute(text)
        name = format_receipt_path(path, root)
        watched_paths.append(WatchedPath(path, name))
        if path.is_symlink():
            target = Path(os.path.realpath(path))
            if target != path:
                watched_paths.append(WatchedPath(target, format_receipt_path(target, root), via_symlink=name))
    return list(dict.fromkeys(watched_paths))


def _make_absolute(text: str) -> Path:
    """Return an absolute path with no `..` in it. If its last part is a symlink, that is not followed."""
    path = Path(os.path.expanduser(text)).absolute()
    if path.name == "..":
        return path.resolve()
    if ".." in path.parts:
        return path.parent.resolve() / path.name
    return path


def list_excluded_paths(store: ReceiptStore) -> set[Path]:
    """Return the paths to skip inside a watched folder.

    Git's files and the receipts change whatever the command does, and the private key must not be copied.
    """
    excluded_paths = {store.root / ".git", store.root / TALLYMARK_DIR, store.shared_git_folder}
    if key_file := find_key_file():
        excluded_paths.add(key_file.resolve())
    return excluded_paths


def reject_output_in_path(path: Path, names: Iterable[str]) -> None:
    """Raise CheckError if stdout or stderr is redirected to one of the files that `names` lists below a path.

    Otherwise the run's own log would count as its effect.
    """
    with suppress(OSError):
        stream_stats = [os.fstat(descriptor) for descriptor in (1, 2)]
        log_stats = [stream_stat for stream_stat in stream_stats if stat.S_ISREG(stream_stat.st_mode)]
        if not log_stats:
            return
        for name in names:
            file = path / name
            if any(os.path.samestat(file.lstat(), log_stat) for log_stat in log_stats):
                hint = "redirect it elsewhere, or within the command: -- sh -c 'COMMAND > FILE'"
                raise CheckError(f"the output goes to {file}, which would count as the change", hint)
