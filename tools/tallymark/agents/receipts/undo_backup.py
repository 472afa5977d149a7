"""Keep the files that `receipt undo` removes or overwrites. They are moved into git's folder, and never deleted."""

import shutil
import tempfile
from datetime import UTC, datetime
from pathlib import Path

from tallymark.agents.receipts.store import ReceiptStore


class UndoBackup:
    """The backup folder of one undo. `folder` is None until the first file is moved into it."""

    def __init__(self, store: ReceiptStore) -> None:
        self._store = store
        self.folder: Path | None = None

    def move_aside(self, path: Path) -> None:
        """Move a file or a symlink to the same relative path below `folder`.

        A path that is outside the repository goes below `_outside`.
        """
        if self.folder is None:
            backups_folder = self._store.shared_git_folder / "tallymark" / "kept"
            backups_folder.mkdir(parents=True, exist_ok=True)
            self.folder = Path(tempfile.mkdtemp(dir=backups_folder, prefix=f"{datetime.now(UTC):%Y%m%d-%H%M%S}-"))
        real_path = path.parent.resolve() / path.name
        if real_path.is_relative_to(self._store.root):
            target = self.folder / real_path.relative_to(self._store.root)
        else:
            target = self.folder.joinpath("_outside", real_path.drive.strip(":\\"), *real_path.parts[1:])
        target.parent.mkdir(parents=True, exist_ok=True)
        shutil.move(path, target)
