"""The tracked files as they are on disk."""

import os
import stat
from collections.abc import Iterable, Iterator
from copy import copy

from tallymark.git.repository import Repository
from tallymark.git.tree import REGULAR_FILE_MODE, SYMLINK_MODE, Blob, Tree, build_too_large_error
from tallymark.model import limits
from tallymark.model.document import is_markdown
from tallymark.model.errors import CheckError


class WorkingTree(Tree):
    def __init__(self, repository: Repository) -> None:
        super().__init__(repository, {})
        self._root = repository.root.resolve()
        self._not_checked_out: set[str] = set()
        status = ("--porcelain", "-z", "--untracked-files=all", "--no-renames", "--ignore-submodules=untracked")
        with repository.git.run_in_background("status", *status) as changes:
            self._read_index()
            lines = changes()
        for line in lines:
            state, path = line[:2], line[3:]
            (self.untracked_paths if state == "??" else self.uncommitted_paths).add(path)
        for path in self.uncommitted_paths & self.files.keys():
            self._take_from_disk(path)

    def _read_index(self) -> None:
        # `git status` keeps quiet about a file that is marked assume-unchanged or skip-worktree.
        unwatched = []
        for line in self.repository.git.run_lines("ls-files", "-z", "--stage", "-v"):
            flag, mode, name, _, path = line.replace("\t", " ", 1).split(" ", 4)
            self.files[path] = Blob(mode, name)
            if (flag == "S" or flag.islower()) and self.is_regular_file(path):
                if (self._root / path).is_file():
                    unwatched.append(path)
                else:
                    self._not_checked_out.add(path)
        if unwatched:
            names = self.repository.git.run_lines("hash-object", "--stdin-paths", stdin=unwatched)
            pairs = zip(unwatched, names, strict=True)
            self.uncommitted_paths.update(path for path, name in pairs if name != self.files[path].object_id)

    def _take_from_disk(self, path: str) -> None:
        on_disk = self._root / path
        if on_disk.is_symlink():
            self.files[path] = Blob(SYMLINK_MODE, "")
        elif on_disk.is_file():
            if path not in self.files or self.files[path].mode != SYMLINK_MODE:  # Windows keeps a symlink as a file.
                self.files[path] = Blob(REGULAR_FILE_MODE, "")
        elif not (self.is_submodule(path) and on_disk.is_dir()):
            self.files.pop(path, None)

    def with_untracked(self, paths: Iterable[str]) -> "WorkingTree":
        added = sorted({name for path in paths if path not in self.files for name in self._list_untracked_at(path)})
        if not added:
            return self
        tree = copy(self)
        vars(tree).pop("folders", None)  # The cached folders are those of the smaller tree.
        tree.files = dict(self.files)
        tree.untracked_paths = self.untracked_paths.difference(added)
        tree.uncommitted_paths = self.uncommitted_paths.union(added)
        for name in added:
            tree._take_from_disk(name)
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

    def _link_target(self, path: str) -> str:
        return super()._link_target(path) if self.files[path].object_id else (self._root / path).readlink().as_posix()

    def read_as_stored(self, path: str) -> bytes:
        if self.files[path].object_id:
            return super().read_as_stored(path)
        import tempfile

        self.read(path)
        with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as objects:
            git, elsewhere = self.repository.git, {"GIT_OBJECT_DIRECTORY": objects}
            name = git.run("hash-object", "-w", "--", path, env=elsewhere).decode().strip()
            return git.run("cat-file", "blob", name, env=elsewhere)

    def read_all(self, paths: Iterable[str]) -> Iterator[tuple[str, bytes | CheckError]]:
        in_git = []
        for path in paths:
            if path in self._not_checked_out:
                in_git.append(path)
            else:
                yield path, self._read_file(path)
        yield from super().read_all(in_git)

    def _read_file(self, path: str) -> bytes | CheckError:
        try:
            on_disk = (self._root / path).resolve()
            status = on_disk.stat()
            if not on_disk.is_relative_to(self._root) or not stat.S_ISREG(status.st_mode):
                return CheckError(f"{path} is no plain file inside the repository", "put the file itself there")
            return build_too_large_error(path) if status.st_size > limits.MAX_FILE_BYTES else on_disk.read_bytes()
        except OSError as error:
            return CheckError(f"{path} cannot be read: {error.strerror}", "check its permissions")
