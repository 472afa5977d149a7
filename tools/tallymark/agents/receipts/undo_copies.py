"""Save the watched paths before an undoable run, and restore them. Copies are in git's folder, so none is committed."""

import json
import os
import shutil
import stat
import tempfile
from collections.abc import Collection, Iterable
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

from tallymark.agents.receipts.path_states import (
    ABSENT_STATE,
    PathStates,
    find_changed_paths,
    format_permissions,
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

_MANIFEST_NAME = "manifest.json"
# A copy's folder is named by the id of its receipt. Until it has a receipt, its name starts with this.
UNSIGNED_PREFIX = "running-"


class SavedPath(NamedTuple):
    """A watched path in a manifest, with its states before and after the run."""

    path: str  # Relative to the repository's root if it is inside, and otherwise absolute.
    real_parent: str  # Its folder with all symlinks resolved, in the same form.
    before: PathStates
    after: PathStates


def format_relative_path(path: Path, root: Path) -> str:
    """Return a path with forward slashes, relative to `root` if it is inside it."""
    if path.is_relative_to(root):
        path = path.relative_to(root)
    return path.as_posix()


def get_copies_folder(store: ReceiptStore) -> Path:
    """Return the folder that holds the undo copies of a working tree."""
    return store.git_folder / "tallymark" / "undo"


class UndoCopy:
    """A folder with a manifest, and with each saved file's bytes or symlink's target in a file named by its digest."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder

    @staticmethod
    def from_id(store: ReceiptStore, copy_id: str) -> "UndoCopy":
        """Return the copy for a receipt's id or for the name of an unsigned copy. Its folder need not exist."""
        return UndoCopy(get_copies_folder(store) / copy_id)

    @staticmethod
    def create_unsigned(store: ReceiptStore) -> "UndoCopy":
        """Create an empty copy for a run that has no receipt yet."""
        copies_folder = get_copies_folder(store)
        copies_folder.mkdir(parents=True, exist_ok=True)
        return UndoCopy(Path(tempfile.mkdtemp(dir=copies_folder, prefix=UNSIGNED_PREFIX)))

    def save_path(self, path: Path, excluded_paths: Collection[Path]) -> PathStates:
        """Copy every file and symlink at or below a path, and return the states of what was there."""
        if path.resolve() in excluded_paths:
            raise CheckError(f"--undoable makes no copy of {path}", "leave it out of --changes")
        states = read_path_states(path, excluded_paths, hash_path=self._copy_and_hash)
        for name, state in states.items():
            if state.type == "other":
                hint = "name the files beside it, or leave out --undoable"
                raise CheckError(f"{path / name} is no file, folder or symlink, so it cannot be copied", hint)
        return states

    def _copy_and_hash(self, path: Path) -> str:
        """Copy a file or a symlink. The digest is that of the copy, since the original may change meanwhile."""
        draft = self.folder / "draft"
        if path.is_symlink():
            draft.write_bytes(read_link_target(path))
        else:
            shutil.copyfile(path, draft)
        digest = hash_file(draft)
        draft.replace(self.folder / digest)
        return digest

    def write_manifest(self, saved_paths: Iterable[SavedPath]) -> None:
        """Write the manifest. If that fails, the earlier one stays intact."""
        manifest = {"format": 1, "paths": [_encode_saved_path(saved) for saved in saved_paths]}
        write_atomically(self.folder / _MANIFEST_NAME, to_canonical_json(manifest))

    @property
    def manifest_size(self) -> int:
        """The size of the manifest in bytes."""
        return (self.folder / _MANIFEST_NAME).stat().st_size

    def read_manifest(self) -> list[SavedPath] | None:
        """Return the saved paths, or None if the manifest or any saved file is missing or corrupt."""
        try:
            manifest = json.loads((self.folder / _MANIFEST_NAME).read_bytes())
            saved_paths = [_decode_saved_path(fields) for fields in manifest["paths"]]
            digests = {state.sha256 for saved in saved_paths for state in saved.before.values() if state.sha256}
            is_intact = all(hash_file(self.folder / digest) == digest for digest in digests)
        except (OSError, ValueError, LookupError, TypeError, AttributeError):
            return None
        return saved_paths if is_intact else None

    def discard(self) -> None:
        """Delete the copy, ignoring errors."""
        shutil.rmtree(self.folder, ignore_errors=True)

    def restore_path(self, top: Path, wanted: PathStates, current: PathStates, backup: UndoBackup) -> None:
        """Bring the watched path `top` from its current states to the wanted ones.

        Only what differs is touched. No file is deleted: it is moved to the backup. A read-only folder is made writable
        for as long as this takes.
        """
        changed_names = find_changed_paths(wanted, current)
        parent_names = {name.rpartition("/")[0] for name in changed_names if name}
        touched_names = sorted(parent_names.union(changed_names))
        for name in touched_names:
            _make_folder_writable(top / name, current.get(name, ABSENT_STATE))
        for name in reversed(changed_names):  # The contents of a folder come before the folder.
            _clear_path(top / name, wanted.get(name, ABSENT_STATE), current.get(name, ABSENT_STATE), backup)
        for name in changed_names:
            if name in wanted:
                self._create_path(top / name, wanted[name], backup)
        for name in reversed(touched_names):
            _restore_folder_mode(top / name, wanted.get(name, ABSENT_STATE))

    def _create_path(self, path: Path, state: PathState, backup: UndoBackup) -> None:
        """Create the folder, symlink or file that a state describes."""
        path.parent.mkdir(parents=True, exist_ok=True)
        saved_file = self.folder / str(state.sha256)
        if state.type == "folder":
            path.mkdir(exist_ok=True)
        elif state.type == "symlink":
            path.symlink_to(os.fsdecode(saved_file.read_bytes()))
        else:
            _replace_file(path, saved_file, _parse_permissions(state), backup)


def _parse_permissions(state: PathState) -> int:
    return int(state.mode or "0", 8)


def _make_folder_writable(path: Path, current: PathState) -> None:
    if current.type == "folder" and not os.access(path, os.W_OK):
        path.chmod(_parse_permissions(current) | stat.S_IRWXU)


def _restore_folder_mode(path: Path, wanted: PathState) -> None:
    if wanted.type == "folder" and format_permissions(path.stat().st_mode) != wanted.mode:
        path.chmod(_parse_permissions(wanted))


def _clear_path(path: Path, wanted: PathState, current: PathState, backup: UndoBackup) -> None:
    """Remove what is at a path if it has the wrong type or is a symlink, since neither can be updated in place."""
    can_update_in_place = current.type == wanted.type and current.type != "symlink"
    if current.type == "absent" or can_update_in_place:
        return
    if current.type == "folder":
        path.rmdir()
    else:
        backup.move_aside(path)


def _replace_file(path: Path, source: Path, permissions: int, backup: UndoBackup) -> None:
    """Put a copy of `source` at a path. A file that is there is moved aside only once the copy is complete."""
    descriptor, draft = tempfile.mkstemp(dir=path.parent)
    os.close(descriptor)
    try:
        shutil.copyfile(source, draft)
        os.chmod(draft, permissions)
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
        "before": _encode_states(saved.before),
        "after": _encode_states(saved.after),
    }


def _decode_saved_path(fields: dict[str, Any]) -> SavedPath:
    return SavedPath(
        path=fields["path"],
        real_parent=fields["within"],
        before=_decode_states(fields["before"]),
        after=_decode_states(fields["after"]),
    )


def _encode_states(states: PathStates) -> dict[str, list[str | None]]:
    return {name: [state.type, state.sha256, state.mode] for name, state in states.items()}


def _decode_states(encoded_states: dict[str, list[str]]) -> PathStates:
    return {name: PathState._make(values) for name, values in encoded_states.items()}
