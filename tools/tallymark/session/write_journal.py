"""The journal of a write to several files, from which a later run can finish or undo it.

It is inside `.git`, so no commit, `git clean` or aborted merge touches it. `old/` and `new/` hold both versions
of each file, and the plan is saved once they are complete. A file is written by moving its copy out of `new/`, so the
copies that are left there show how far the write got.
"""

import json
import shutil
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from tallymark.git.repository import Repository
from tallymark.git.state_files import JOURNAL_FOLDER, locate_state_file
from tallymark.model.errors import CheckError
from tallymark.system.file_writing import DEFAULT_FILE_MODE, convert_write_errors, create_file, move_file, replace_file
from tallymark.util.digests import compute_sha256

_PLAN_FILE = "plan.json"
# Equal to no digest of a file's contents.
_NOT_A_FILE = "not a plain file"


class PlannedFile(NamedTuple):
    """One file of a write. A digest is None where the file does not exist."""

    path: str
    old_digest: str | None
    new_digest: str | None
    is_only_copy: bool = False  # True for a file that is removed, and whose contents git does not have.

    @property
    def is_removal(self) -> bool:
        """Whether the write removes it."""
        return self.new_digest is None


class WritePlan(NamedTuple):
    """What a write does, and the state of the repository in which it began."""

    files: Sequence[PlannedFile]  # In the order in which they are written.
    digests_to_stage: Mapping[str, str | None]  # By the path of each file that is staged at the end.
    new_folders: Sequence[str]  # Each comes before its parent.
    head: str | None
    merged_commits: Sequence[str]  # Those of the merge, rebase, cherry-pick or squash that was in progress.


def compute_digest(data: bytes | None) -> str | None:
    """Return the digest of a file's contents, or None for a file that does not exist."""
    return None if data is None else compute_sha256(data)


class WriteJournal:
    """The journal of one working tree. Only the holder of the write lock may change it."""

    def __init__(self, repository: Repository) -> None:
        self.repository = repository
        self.folder = locate_state_file(repository, JOURNAL_FOLDER)

    def get_old_copy(self, path: str) -> Path:
        """Return where a file's contents from before the write are kept."""
        return self.folder / "old" / path

    def get_new_copy(self, path: str) -> Path:
        """Return where a file's new contents are kept until they are moved in."""
        return self.folder / "new" / path

    def save_copies(self, path: str, old: bytes | None, new: bytes | None) -> None:
        """Store both versions of a file, with its permissions."""
        target = self.repository.root / path
        with convert_write_errors(target):
            mode = target.stat().st_mode if target.exists() else DEFAULT_FILE_MODE
            for copy, data in ((self.get_old_copy(path), old), (self.get_new_copy(path), new)):
                if data is not None:
                    create_file(copy, data, mode)

    def save_plan(self, plan: WritePlan) -> None:
        """Store the plan. No file of the working tree may change before this."""
        with convert_write_errors(self.folder):
            replace_file(self.folder / _PLAN_FILE, json.dumps(plan._asdict()).encode())

    def read_plan(self) -> WritePlan | None:
        """Return the plan of the write that is under way or was killed, or None if there is none."""
        try:
            plan = WritePlan(**json.loads((self.folder / _PLAN_FILE).read_bytes()))
            return plan._replace(files=[PlannedFile(*fields) for fields in plan.files])
        except FileNotFoundError:
            return None
        except (OSError, ValueError, TypeError) as error:
            hint = f"compare your files with the copies in {self.folder}, and then remove that folder"
            raise CheckError("a write was interrupted, and its journal cannot be read", hint) from error

    def read_digest(self, path: str) -> str | None:
        """Return the digest of a file as it is in the working tree now."""
        target = self.repository.root / path
        if target.is_symlink() or target.is_dir():
            return _NOT_A_FILE
        with convert_write_errors(target):
            return compute_digest(target.read_bytes() if target.exists() else None)

    def write_file(self, file: PlannedFile) -> None:
        """Give a file of the working tree its new contents."""
        self._put_in_place(file.path, None if file.is_removal else self.get_new_copy(file.path))

    def undo(self, plan: WritePlan, files: Sequence[PlannedFile]) -> None:
        """Give these files their old contents back, and remove the write's folders that are then empty."""
        for file in reversed(files):
            self._put_in_place(file.path, self.get_old_copy(file.path) if file.old_digest else None)
        for folder in plan.new_folders:
            with suppress(OSError):
                (self.repository.root / folder).rmdir()

    def _put_in_place(self, path: str, copy: Path | None) -> None:
        """Move a copy to a path of the working tree. With no copy, remove the file there."""
        target = self.repository.root / path
        with convert_write_errors(target):
            if copy:
                move_file(copy, target)
            else:
                target.unlink()

    def remove(self) -> None:
        """Delete the journal. The plan goes first, since copies that are missing would be taken for written files."""
        with convert_write_errors(self.folder), suppress(FileNotFoundError):
            (self.folder / _PLAN_FILE).unlink(missing_ok=True)
            shutil.rmtree(self.folder)
