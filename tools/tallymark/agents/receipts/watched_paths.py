"""The paths that a command is to change: where they are, and what a receipt calls them."""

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
    """`via` is the name of the watched symlink that leads here."""

    path: Path
    name: str
    via: str | None = None


def format_receipt_path(path: Path, root: Path) -> str:
    """From the repository's root, or else from the home folder, whose own name is nobody's business."""
    if path.is_relative_to(root):
        return path.relative_to(root).as_posix()
    home = Path.home().resolve()
    return ("~" / path.relative_to(home) if home.name and path.is_relative_to(home) else path).as_posix()


def resolve_watched_paths(typed: Iterable[str], root: Path) -> list[WatchedPath]:
    """A symlink stands for itself and for what it leads to: a change in either is a change."""
    found = dict[WatchedPath, None]()
    for text in typed:
        if not text.strip():
            raise CheckError("--changes was given an empty path", "name a file or a folder")
        path = Path(os.path.expanduser(text)).absolute()
        if ".." in path.parts:
            path = path.resolve() if path.name == ".." else path.parent.resolve() / path.name
        found[WatchedPath(path, name := format_receipt_path(path, root))] = None
        if path.is_symlink() and (target := Path(os.path.realpath(path))) != path:
            found[WatchedPath(target, format_receipt_path(target, root), name)] = None
    return list(found)


def list_excluded_paths(store: ReceiptStore) -> set[Path]:
    """Git's files and the receipts change by themselves, and the key must not be copied."""
    key = find_key_file()
    return {store.root / ".git", store.root / TALLYMARK_DIR, store.shared_git_folder, *([key.resolve()] if key else [])}


def reject_output_in_path(path: Path, names: Iterable[str]) -> None:
    """The run's own log would pass for its effect."""
    with suppress(OSError):
        logs = [one for one in map(os.fstat, (1, 2)) if stat.S_ISREG(one.st_mode)]
        for file in (path / name for name in names) if logs else ():
            if any(os.path.samestat(file.lstat(), log) for log in logs):
                hint = "redirect it elsewhere, or within the command: -- sh -c 'COMMAND > FILE'"
                raise CheckError(f"the output goes to {file}, which would count as the change", hint)
