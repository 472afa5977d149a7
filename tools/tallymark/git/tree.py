"""The files that exist for a check: those that git tracks, here as they are at one commit."""

import os
import posixpath
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from itertools import islice
from typing import NamedTuple, TypeVar

from tallymark.git.repository import Repository
from tallymark.model import limits
from tallymark.model.errors import CheckError

SYMLINK_MODE, _SUBMODULE, REGULAR_FILE_MODE = "120000", "160000", "100644"
_MOST_HOPS = 40
_BATCH = 1000
_Answer = TypeVar("_Answer")


class Blob(NamedTuple):
    mode: str
    object_id: str

    @property
    def is_regular_file(self) -> bool:
        return self.mode.startswith("100")


def build_too_large_error(path: str) -> CheckError:
    limit = limits.format_mib(limits.MAX_FILE_BYTES)
    return CheckError(f"{path} is larger than the limit of {limit} for one file", "split it into smaller files")


class Tree:
    """The tree of a commit."""

    def __init__(self, repository: Repository, files: dict[str, Blob]) -> None:
        self.repository, self.files = repository, files
        self.uncommitted_paths: set[str] = set()
        self.untracked_paths: set[str] = set()

    @staticmethod
    def from_commit(repository: Repository, commit: str) -> "Tree":
        files = {}
        for line in repository.git.run_lines("ls-tree", "-r", "-z", "--full-tree", commit):
            mode, _, name, path = line.replace("\t", " ", 1).split(" ", 3)
            files[path] = Blob(mode, name)
        return Tree(repository, files)

    def with_untracked(self, paths: Iterable[str]) -> "Tree":
        """Return a tree that also has these files, and the Markdown files of these folders, though git lacks them.

        A commit has no untracked files, so it returns itself.
        """
        return self

    @cached_property
    def folders(self) -> frozenset[str]:
        found = {""}
        for path in self.files:
            while (path := path.rpartition("/")[0]) not in found:
                found.add(path)
        return frozenset(found)

    def has_path(self, path: str | None) -> bool:
        """Whether it is a file or a folder of the tree."""
        return path in self.files or path in self.folders

    def is_regular_file(self, path: str) -> bool:
        return path in self.files and self.files[path].mode not in (SYMLINK_MODE, _SUBMODULE)

    def is_submodule(self, path: str) -> bool:
        return path in self.files and self.files[path].mode == _SUBMODULE

    def resolve_symlinks(self, path: str) -> str | None:
        """The path with tracked symlinks followed, as far as a submodule. None if it leaves the tree or loops."""
        for _ in range(_MOST_HOPS):
            path = posixpath.normpath(path)
            names = path.split("/")
            if names[0] in ("", ".."):
                return None
            heads = ("/".join(names[: count + 1]) for count in range(len(names)))
            head = next((head for head in heads if head in self.files), None)
            if head is None or self.is_regular_file(head):
                return "" if path == "." else path
            if self.is_submodule(head):
                return head
            path = posixpath.join(posixpath.dirname(head), self._link_target(head)) + path[len(head) :]
        return None

    def _link_target(self, path: str) -> str:
        return os.fsdecode(self.repository.git.run("cat-file", "blob", self.files[path].object_id))

    def require_tracked_file(self, path: str) -> str:
        """The tracked file that a user's path stands for."""
        resolved = self.resolve_symlinks(path.lstrip("/"))
        if resolved is None:
            raise CheckError(f"{path} leads out of the repository", "name a file that git tracks")
        if not self.is_regular_file(resolved):
            hint = f"run `git add {resolved}`" if resolved in self.untracked_paths else "give its path from the root"
            raise CheckError(f"{path} is not a tracked file", hint)
        return resolved

    def read(self, path: str) -> bytes:
        return raise_if_error(next(self.read_all([path]))[1])

    def read_as_stored(self, path: str) -> bytes:
        """The bytes as git stores them, which line-end conversion can make differ from those on disk."""
        return raise_if_error(next(self._read_blobs([path]))[1])

    def read_all(self, paths: Iterable[str]) -> Iterator[tuple[str, bytes | CheckError]]:
        remaining = iter(paths)
        while batch := list(islice(remaining, _BATCH)):
            yield from self._read_blobs(batch)

    def _read_blobs(self, paths: Sequence[str]) -> Iterator[tuple[str, bytes | CheckError]]:
        git, names = self.repository.git, [self.files[path].object_id for path in paths]
        sizes = git.run("cat-file", "--batch-check=%(objectsize)", "--buffer", stdin=names).split(b"\n")[:-1]
        waiting: list[tuple[str, int]] = []
        total = 0
        for path, size in zip(paths, sizes, strict=True):
            if not size.isdigit():
                yield path, CheckError(f"this clone lacks the contents of {path}", "run `git fetch`, or clone afresh")
            elif int(size) > limits.MAX_FILE_BYTES:
                yield path, build_too_large_error(path)
            else:
                waiting.append((path, int(size)))
                if (total := total + int(size)) > limits.MAX_FILE_BYTES:
                    yield from self._contents(waiting)
                    waiting, total = [], 0
        if waiting:
            yield from self._contents(waiting)

    def _contents(self, sized: Sequence[tuple[str, int]]) -> Iterator[tuple[str, bytes]]:
        names = (self.files[path].object_id for path, _ in sized)
        output, end = self.repository.git.run("cat-file", "--batch", "--buffer", stdin=names), -1
        for path, size in sized:
            start = output.index(b"\n", end + 1) + 1
            end = start + size
            yield path, output[start:end]


def raise_if_error(data: _Answer | CheckError) -> _Answer:
    if isinstance(data, CheckError):
        raise data
    return data
