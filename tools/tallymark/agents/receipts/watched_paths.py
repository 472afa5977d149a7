"""The paths that a command is to change: where they are, and what a receipt calls them."""

import os
import stat
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from tallymark.agents.receipts.keyring import key_file
from tallymark.agents.receipts.store import Store
from tallymark.model.errors import Refusal
from tallymark.model.paths import HOME


class Watched(NamedTuple):
    """`via` is the name of the watched symlink that leads here."""

    path: Path
    name: str
    via: str | None = None


def name_of(path: Path, root: Path) -> str:
    """From the repository's root, or else from the home folder, whose own name is nobody's business."""
    if path.is_relative_to(root):
        return path.relative_to(root).as_posix()
    home = Path.home().resolve()
    return ("~" / path.relative_to(home) if home.name and path.is_relative_to(home) else path).as_posix()


def watched(typed: Iterable[str], root: Path) -> list[Watched]:
    """A symlink stands for itself and for what it leads to: a change in either is a change."""
    found = dict[Watched, None]()
    for text in typed:
        if not text.strip():
            raise Refusal("--changes was given an empty path", "name a file or a folder")
        path = Path(os.path.expanduser(text)).absolute()
        if ".." in path.parts:
            path = path.resolve() if path.name == ".." else path.parent.resolve() / path.name
        found[Watched(path, name := name_of(path, root))] = None
        if path.is_symlink() and (target := Path(os.path.realpath(path))) != path:
            found[Watched(target, name_of(target, root), name)] = None
    return list(found)


def left_out(store: Store) -> set[Path]:
    """Git's files and the receipts change by themselves, and the key must not be copied."""
    key = key_file()
    return {store.root / ".git", store.root / HOME, store.shared_git_folder, *([key.resolve()] if key else [])}


def require_no_output_in(path: Path, names: Iterable[str]) -> None:
    """The run's own log would pass for its effect."""
    with suppress(OSError):
        logs = [one for one in map(os.fstat, (1, 2)) if stat.S_ISREG(one.st_mode)]
        for file in (path / name for name in names) if logs else ():
            if any(os.path.samestat(file.lstat(), log) for log in logs):
                hint = "redirect it elsewhere, or within the command: -- sh -c 'COMMAND > FILE'"
                raise Refusal(f"the output goes to {file}, which would count as the change", hint)
