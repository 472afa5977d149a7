"""The copy that `--undoable` saves before a command runs. It stays in git's own folder, so it is never committed."""

import json
import os
import shutil
import stat
import tempfile
from collections.abc import Collection, Iterable
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from tallymark.agents.receipts.path_states import (
    ABSENT_STATE,
    PathStates,
    find_changed_paths,
    hash_file,
    read_link_target,
    read_path_states,
)
from tallymark.agents.receipts.store import ReceiptStore
from tallymark.agents.receipts.undo_backup import UndoBackup
from tallymark.edit.changes import write_atomically
from tallymark.model.errors import CheckError
from tallymark.model.receipts import PathState
from tallymark.signing.envelopes import to_canonical_json

_MANIFEST = "manifest.json"
# A copy is named by its receipt. Until it has one, its name starts with this.
UNSIGNED_PREFIX = "running-"


class SavedPath(NamedTuple):
    """`path` is from the root if it is inside. `within` is its folder with all symlinks followed, likewise."""

    path: str
    real_parent: str
    before: PathStates
    after: PathStates


def format_relative_path(path: Path, root: Path) -> str:
    return (path.relative_to(root) if path.is_relative_to(root) else path).as_posix()


class UndoCopy:
    """Each file's bytes, and each symlink's target, under its digest."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder

    @staticmethod
    def from_id(store: ReceiptStore, id: str) -> "UndoCopy":
        return UndoCopy(store.git_folder / "tallymark" / "undo" / id)

    @staticmethod
    def create_unsigned(store: ReceiptStore) -> "UndoCopy":
        (home := UndoCopy.from_id(store, "").folder).mkdir(parents=True, exist_ok=True)
        return UndoCopy(Path(tempfile.mkdtemp(dir=home, prefix=UNSIGNED_PREFIX)))

    def save_path(self, path: Path, leave_out: Collection[Path]) -> PathStates:
        if path.resolve() in leave_out:
            raise CheckError(f"--undoable makes no copy of {path}", "leave it out of --changes")
        found = read_path_states(path, leave_out, self._keep)
        if special := [name for name, state in found.items() if state.type == "other"]:
            hint = "name the files beside it, or leave out --undoable"
            raise CheckError(f"{path / special[0]} is no file, folder or symlink, so it cannot be copied", hint)
        return found

    def _keep(self, path: Path) -> str:
        """The digest is that of the copy, whatever else writes to the file meanwhile."""
        draft = self.folder / "draft"
        if path.is_symlink():
            draft.write_bytes(read_link_target(path))
        else:
            shutil.copyfile(path, draft)
        draft.replace(self.folder / (digest := hash_file(draft)))
        return digest

    def write_manifest(self, saved: Iterable[SavedPath]) -> None:
        """Write the manifest. If that fails, the earlier one stays whole."""
        write_atomically(
            self.folder / _MANIFEST, to_canonical_json({"format": 1, "paths": list(map(_encode_saved_path, saved))})
        )

    @property
    def manifest_size(self) -> int:
        return (self.folder / _MANIFEST).stat().st_size

    def read_manifest(self) -> list[SavedPath] | None:
        """None where it is damaged."""
        try:
            saved = [
                SavedPath(one["path"], one["within"], _listing(one["before"]), _listing(one["after"]))
                for one in json.loads((self.folder / _MANIFEST).read_bytes())["paths"]
            ]
            digests = {state.sha256 for one in saved for state in one.before.values() if state.sha256}
            return saved if all(hash_file(self.folder / digest) == digest for digest in digests) else None
        except (OSError, ValueError, LookupError, TypeError, AttributeError):
            return None

    def discard(self) -> None:
        shutil.rmtree(self.folder, ignore_errors=True)

    def restore_path(self, top: Path, wanted: PathStates, present: PathStates, backup: UndoBackup) -> None:
        """Only what differs is touched, and no file is deleted. A folder is writable for as long as that takes."""
        names = find_changed_paths(wanted, present)
        folders = {name.rpartition("/")[0] for name in names if name} | {*names}
        for name in sorted(folders):
            if (state := present.get(name, ABSENT_STATE)).type == "folder" and not os.access(top / name, os.W_OK):
                (top / name).chmod(int(state.mode or "0", 8) | stat.S_IRWXU)
        for name in reversed(names):
            kind = present.get(name, ABSENT_STATE).type
            if kind != "absent" and (kind != wanted.get(name, ABSENT_STATE).type or kind == "symlink"):
                (top / name).rmdir() if kind == "folder" else backup.move_aside(top / name)
        for name in filter(wanted.__contains__, names):
            self._put(top / name, wanted[name], backup)
        for name in sorted(folders, reverse=True):
            state = wanted.get(name, ABSENT_STATE)
            if state.type == "folder" and f"{stat.S_IMODE((top / name).stat().st_mode):o}" != state.mode:
                (top / name).chmod(int(state.mode or "0", 8))

    def _put(self, path: Path, state: PathState, backup: UndoBackup) -> None:
        path.parent.mkdir(parents=True, exist_ok=True)
        kept = self.folder / str(state.sha256)
        if state.type == "folder":
            path.mkdir(exist_ok=True)
        elif state.type == "symlink":
            path.symlink_to(os.fsdecode(kept.read_bytes()))
        else:
            descriptor, draft = tempfile.mkstemp(dir=path.parent)
            os.close(descriptor)
            try:
                shutil.copyfile(kept, draft)
                os.chmod(draft, int(state.mode or "0", 8))
                if os.path.lexists(path):
                    backup.move_aside(path)
                os.replace(draft, path)
            finally:
                with suppress(FileNotFoundError):
                    os.unlink(draft)


def _encode_saved_path(saved: SavedPath) -> dict[str, object]:
    """Return an item of the manifest's `paths`. This is a stored format."""
    return {
        "path": saved.path,
        "within": saved.real_parent,
        "before": _encode_listing(saved.before),
        "after": _encode_listing(saved.after),
    }


def _encode_listing(states: PathStates) -> dict[str, list[str | None]]:
    return {name: [state.type, state.sha256, state.mode] for name, state in states.items()}


def _listing(plain: dict[str, list[str]]) -> PathStates:
    return {name: PathState._make(state) for name, state in plain.items()}
