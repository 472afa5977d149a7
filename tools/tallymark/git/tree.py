"""The files that exist for a check: those that git tracks, as they are on disk or at one commit."""

import os
import posixpath
import stat
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cached_property
from itertools import islice
from typing import NamedTuple, TypeVar

from tallymark.git.repository import Repository
from tallymark.model import limits
from tallymark.model.document import is_markdown
from tallymark.model.findings import Refusal

_SYMLINK, _SUBMODULE, _PLAIN = "120000", "160000", "100644"
_MOST_HOPS = 40
_BATCH = 1000
_Answer = TypeVar("_Answer")


class Blob(NamedTuple):
    mode: str
    name: str


def _too_large(path: str) -> Refusal:
    limit = limits.in_mib(limits.FILE_BYTES)
    return Refusal(f"{path} is larger than the limit of {limit} for one file", "split it into smaller files")


class Tree:
    """The tree of a commit."""

    def __init__(self, repository: Repository, files: dict[str, Blob]) -> None:
        self.repository, self.files = repository, files
        self.uncommitted: set[str] = set()
        self.untracked: set[str] = set()

    @staticmethod
    def at(repository: Repository, commit: str) -> "Tree":
        files = {}
        for line in repository.git.lines("ls-tree", "-r", "-z", "--full-tree", commit):
            mode, _, name, path = line.replace("\t", " ", 1).split(" ", 3)
            files[path] = Blob(mode, name)
        return Tree(repository, files)

    def admit(self, path: str) -> None:
        """Let a file, or the Markdown files of a folder, exist although git does not track them yet."""

    @cached_property
    def folders(self) -> frozenset[str]:
        found = {""}
        for path in self.files:
            while (path := path.rpartition("/")[0]) not in found:
                found.add(path)
        return frozenset(found)

    def has(self, path: str | None) -> bool:
        """Whether it is a file or a folder of the tree."""
        return path in self.files or path in self.folders

    def is_plain(self, path: str) -> bool:
        return path in self.files and self.files[path].mode not in (_SYMLINK, _SUBMODULE)

    def is_submodule(self, path: str) -> bool:
        return path in self.files and self.files[path].mode == _SUBMODULE

    def resolve(self, path: str) -> str | None:
        """The path with tracked symlinks followed, as far as a submodule. None if it leaves the tree or loops."""
        for _ in range(_MOST_HOPS):
            path = posixpath.normpath(path)
            names = path.split("/")
            if names[0] in ("", ".."):
                return None
            heads = ("/".join(names[: count + 1]) for count in range(len(names)))
            head = next((head for head in heads if head in self.files), None)
            if head is None or self.is_plain(head):
                return "" if path == "." else path
            if self.is_submodule(head):
                return head
            path = posixpath.join(posixpath.dirname(head), self._link_target(head)) + path[len(head) :]
        return None

    def _link_target(self, path: str) -> str:
        return os.fsdecode(self.repository.git.run("cat-file", "blob", self.files[path].name))

    def locate(self, path: str) -> str:
        """The tracked file that a user's path stands for."""
        resolved = self.resolve(path.lstrip("/"))
        if resolved is None:
            raise Refusal(f"{path} leads out of the repository", "name a file that git tracks")
        if not self.is_plain(resolved):
            hint = f"run `git add {resolved}`" if resolved in self.untracked else "give its path from the root"
            raise Refusal(f"{path} is not a tracked file", hint)
        return resolved

    def read(self, path: str) -> bytes:
        return or_raise(next(self.read_all([path]))[1])

    def stored(self, path: str) -> bytes:
        """The bytes as git stores them, which line-end conversion can make differ from those on disk."""
        return or_raise(next(self._read_blobs([path]))[1])

    def read_all(self, paths: Iterable[str]) -> Iterator[tuple[str, bytes | Refusal]]:
        remaining = iter(paths)
        while batch := list(islice(remaining, _BATCH)):
            yield from self._read_blobs(batch)

    def _read_blobs(self, paths: Sequence[str]) -> Iterator[tuple[str, bytes | Refusal]]:
        git, names = self.repository.git, [self.files[path].name for path in paths]
        sizes = git.run("cat-file", "--batch-check=%(objectsize)", "--buffer", stdin=names).split(b"\n")[:-1]
        waiting: list[tuple[str, int]] = []
        total = 0
        for path, size in zip(paths, sizes, strict=True):
            if not size.isdigit():
                yield path, Refusal(f"this clone lacks the contents of {path}", "run `git fetch`, or clone afresh")
            elif int(size) > limits.FILE_BYTES:
                yield path, _too_large(path)
            else:
                waiting.append((path, int(size)))
                if (total := total + int(size)) > limits.FILE_BYTES:
                    yield from self._contents(waiting)
                    waiting, total = [], 0
        if waiting:
            yield from self._contents(waiting)

    def _contents(self, sized: Sequence[tuple[str, int]]) -> Iterator[tuple[str, bytes]]:
        names = (self.files[path].name for path, _ in sized)
        output, end = self.repository.git.run("cat-file", "--batch", "--buffer", stdin=names), -1
        for path, size in sized:
            start = output.index(b"\n", end + 1) + 1
            end = start + size
            yield path, output[start:end]


def or_raise(data: _Answer | Refusal) -> _Answer:
    if isinstance(data, Refusal):
        raise data
    return data


class WorkingTree(Tree):
    """The tracked files as they are on disk."""

    def __init__(self, repository: Repository) -> None:
        super().__init__(repository, {})
        self._root = repository.root.resolve()
        self._not_checked_out: set[str] = set()
        status = ("--porcelain", "-z", "--untracked-files=all", "--no-renames", "--ignore-submodules=untracked")
        with repository.git.meanwhile("status", *status) as changes:
            self._read_index()
            lines = changes()
        for line in lines:
            state, path = line[:2], line[3:]
            (self.untracked if state == "??" else self.uncommitted).add(path)
        for path in self.uncommitted & self.files.keys():
            self._take_from_disk(path)

    def _read_index(self) -> None:
        # `git status` keeps quiet about a file that is marked assume-unchanged or skip-worktree.
        unwatched = []
        for line in self.repository.git.lines("ls-files", "-z", "--stage", "-v"):
            flag, mode, name, _, path = line.replace("\t", " ", 1).split(" ", 4)
            self.files[path] = Blob(mode, name)
            if (flag == "S" or flag.islower()) and self.is_plain(path):
                if (self._root / path).is_file():
                    unwatched.append(path)
                else:
                    self._not_checked_out.add(path)
        if unwatched:
            names = self.repository.git.lines("hash-object", "--stdin-paths", stdin=unwatched)
            pairs = zip(unwatched, names, strict=True)
            self.uncommitted.update(path for path, name in pairs if name != self.files[path].name)

    def _take_from_disk(self, path: str) -> None:
        on_disk = self._root / path
        if on_disk.is_symlink():
            self.files[path] = Blob(_SYMLINK, "")
        elif on_disk.is_file():
            if path not in self.files or self.files[path].mode != _SYMLINK:  # Windows keeps a symlink as a file.
                self.files[path] = Blob(_PLAIN, "")
        elif not (self.is_submodule(path) and on_disk.is_dir()):
            self.files.pop(path, None)

    def admit(self, path: str) -> None:
        if path in self.files:
            return
        on_disk = self._root / path
        if path in self.untracked:
            found = [path]
        elif on_disk.is_dir():
            prefix = "" if path == "." else f"{path}/"
            found = [name for name in self.untracked if name.startswith(prefix) and is_markdown(name)]
        else:  # The listing has the exact letter case, on any file system.
            found = [path] if os.path.lexists(on_disk) and on_disk.name in os.listdir(on_disk.parent) else []
        for name in found:
            self._take_from_disk(name)
            self.untracked.discard(name)
            self.uncommitted.add(name)
        vars(self).pop("folders", None)

    def _link_target(self, path: str) -> str:
        return super()._link_target(path) if self.files[path].name else (self._root / path).readlink().as_posix()

    def stored(self, path: str) -> bytes:
        if self.files[path].name:
            return super().stored(path)
        import tempfile

        self.read(path)
        with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as objects:
            git, elsewhere = self.repository.git, {"GIT_OBJECT_DIRECTORY": objects}
            name = git.run("hash-object", "-w", "--", path, env=elsewhere).decode().strip()
            return git.run("cat-file", "blob", name, env=elsewhere)

    def read_all(self, paths: Iterable[str]) -> Iterator[tuple[str, bytes | Refusal]]:
        in_git = []
        for path in paths:
            if path in self._not_checked_out:
                in_git.append(path)
            else:
                yield path, self._read_file(path)
        yield from super().read_all(in_git)

    def _read_file(self, path: str) -> bytes | Refusal:
        try:
            on_disk = (self._root / path).resolve()
            status = on_disk.stat()
            if not on_disk.is_relative_to(self._root) or not stat.S_ISREG(status.st_mode):
                return Refusal(f"{path} is no plain file inside the repository", "put the file itself there")
            return _too_large(path) if status.st_size > limits.FILE_BYTES else on_disk.read_bytes()
        except OSError as error:
            return Refusal(f"{path} cannot be read: {error.strerror}", "check its permissions")


class DraftTree(Tree):
    """A tree with other contents for some files, or with more files. None removes one."""

    def __init__(self, under: Tree, contents: Mapping[str, bytes | None]) -> None:
        super().__init__(under.repository, {})
        self._under, self._drafts = under, {path: data for path, data in contents.items() if data is not None}
        self._removed = contents.keys() - self._drafts.keys()
        self._take_over()

    def _take_over(self) -> None:
        self.files = self._under.files | dict.fromkeys(self._drafts, Blob(_PLAIN, ""))
        for path in self._removed:
            self.files.pop(path, None)
        self.uncommitted = self._under.uncommitted | self._drafts.keys() | self._removed
        self.untracked = self._under.untracked - self._drafts.keys()
        vars(self).pop("folders", None)

    def admit(self, path: str) -> None:
        if path not in self.files:
            self._under.admit(path)
            self._take_over()

    def _link_target(self, path: str) -> str:
        return self._under._link_target(path)

    def stored(self, path: str) -> bytes:
        return self._drafts[path] if path in self._drafts else self._under.stored(path)

    def read_all(self, paths: Iterable[str]) -> Iterator[tuple[str, bytes | Refusal]]:
        paths = list(paths)
        for path in filter(self._drafts.__contains__, paths):
            yield path, _too_large(path) if len(self._drafts[path]) > limits.FILE_BYTES else self._drafts[path]
        yield from self._under.read_all(path for path in paths if path not in self._drafts)
