"""List and read the tracked files as they are on disk."""

import os
import stat
from collections.abc import Iterable, Iterator
from copy import copy
from pathlib import Path

from tallymark.git.repository import Repository
from tallymark.git.tree import REGULAR_FILE_MODE, SYMLINK_MODE, Blob, Tree, build_too_large_error
from tallymark.model import limits
from tallymark.model.document import is_markdown
from tallymark.model.errors import CheckError


class WorkingTree(Tree):
    """The files that git tracks, with their uncommitted changes."""

    def __init__(self, repository: Repository) -> None:
        super().__init__(repository, {})
        self._root = repository.root.resolve()
        self._is_inside_by_folder: dict[str, bool] = {}
        options = ("--porcelain", "-z", "--untracked-files=all", "--no-renames", "--ignore-submodules=untracked")
        with repository.git.run_in_background("status", *options) as wait_for_status:
            self._read_index()
            status_lines = wait_for_status()
        for line in status_lines:
            path = line[3:]
            if line.startswith("??"):
                self.untracked_paths.add(path)
            else:
                self.uncommitted_paths.add(path)
        for path in (self.uncommitted_paths & self.files.keys()) - self.sparse_paths:
            self._update_from_disk(path)

    def _read_index(self) -> None:
        """List the files of the index, and find the changes that `git status` does not report.

        Those are in files that are marked skip-worktree (the flag `S`) or assume-unchanged (a flag in lower case).
        """
        marked_paths = []
        for line in self.repository.git.run_lines("ls-files", "-z", "--stage", "-v"):
            flag, mode, object_id, _, path = line.replace("\t", " ", 1).split(" ", 4)
            self.files[path] = Blob(mode, object_id)
            if flag != "S" and not flag.islower():
                continue
            if not self.is_regular_file(path):
                if not os.path.lexists(self._root / path):
                    self.sparse_paths.add(path)
            elif (self._root / path).is_file():
                marked_paths.append(path)
            else:
                self.sparse_paths.add(path)
        if marked_paths:
            object_ids = self.repository.git.run_lines("hash-object", "--stdin-paths", stdin=marked_paths)
            for path, object_id in zip(marked_paths, object_ids, strict=True):
                if object_id != self.files[path].object_id:
                    self.uncommitted_paths.add(path)

    def _update_from_disk(self, path: str) -> None:
        """Make a path's entry in `files` agree with the disk, which may have a symlink there, a file or nothing."""
        on_disk = self._root / path
        if on_disk.is_symlink():
            self.files[path] = Blob(SYMLINK_MODE, "")
        elif on_disk.is_file():
            if path not in self.files or self.files[path].mode != SYMLINK_MODE:  # Windows keeps a symlink as a file.
                self.files[path] = Blob(REGULAR_FILE_MODE, "")
        elif not (self.is_submodule(path) and on_disk.is_dir()):
            self.files.pop(path, None)

    def with_untracked(self, paths: Iterable[str]) -> "WorkingTree":
        """Return a tree that also has these untracked files, and the untracked Markdown files of these folders."""
        added: set[str] = set()
        for path in paths:
            if path not in self.files:
                added.update(self._list_untracked_at(path))
        if not added:
            return self
        tree = copy(self)
        vars(tree).pop("folders", None)  # The cached folders are those of the smaller tree.
        tree.files = dict(self.files)
        tree.untracked_paths = self.untracked_paths - added
        tree.uncommitted_paths = self.uncommitted_paths | added
        for path in sorted(added):
            tree._update_from_disk(path)
        return tree

    def _list_untracked_at(self, path: str) -> list[str]:
        """List the file at a path, even if git ignores it, or the untracked Markdown files of the folder there."""
        if path in self.untracked_paths:
            return [path]
        on_disk = self._root / path
        if on_disk.is_dir():
            prefix = "" if path == "." else f"{path}/"
            return [name for name in self.untracked_paths if name.startswith(prefix) and is_markdown(name)]
        # The listing has the exact letter case, on any file system.
        exists = os.path.lexists(on_disk) and on_disk.name in os.listdir(on_disk.parent)
        return [path] if exists else []

    def _read_link_target(self, path: str) -> str:
        if self.files[path].object_id:
            return super()._read_link_target(path)
        return (self._root / path).readlink().as_posix()

    def read_as_stored(self, path: str) -> bytes:
        """Return a file's contents as git stores them, or as it would store them if the file has changed."""
        if self.files[path].object_id:
            return super().read_as_stored(path)
        import tempfile

        self.read(path)  # This raises if the file is too large, unreadable or outside the repository.
        # The object goes into a temporary folder, so that nothing is written to the user's repository.
        with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as objects_folder:
            git = self.repository.git
            env = {"GIT_OBJECT_DIRECTORY": objects_folder}
            object_id = git.run("hash-object", "-w", "--", path, env=env).decode().strip()
            return git.run("cat-file", "blob", object_id, env=env)

    def read_all(self, paths: Iterable[str]) -> Iterator[tuple[str, bytes | CheckError]]:
        """Yield each path with its contents or its read error. Files that are not checked out come last."""
        paths_in_git = []
        for path in paths:
            if path in self.sparse_paths:
                paths_in_git.append(path)
            else:
                yield path, self._read_file(path)
        yield from super().read_all(paths_in_git)

    def _read_file(self, path: str) -> bytes | CheckError:
        try:
            on_disk = f"{self._root}/{path}"
            folder, _, _ = path.rpartition("/")
            is_inside = self._is_folder_inside(folder)
            status = os.lstat(on_disk)
            if stat.S_ISLNK(status.st_mode):
                is_inside = Path(on_disk).resolve().is_relative_to(self._root)
                status = os.stat(on_disk)
            if not is_inside or not stat.S_ISREG(status.st_mode):
                return CheckError(f"{path} is no plain file inside the repository", "put the file itself there")
            if status.st_size > limits.MAX_FILE_BYTES:
                return build_too_large_error(path)
            with open(on_disk, "rb") as file:
                return file.read()
        except OSError as error:
            return CheckError(f"{path} cannot be read: {error.strerror}", "check its permissions")

    def _is_folder_inside(self, folder: str) -> bool:
        """Tell whether a folder is in the repository once symlinks are followed. Each is resolved only once."""
        if folder not in self._is_inside_by_folder:
            self._is_inside_by_folder[folder] = (self._root / folder).resolve().is_relative_to(self._root)
        return self._is_inside_by_folder[folder]
