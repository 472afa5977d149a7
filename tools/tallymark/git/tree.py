"""List and read the files that git tracks at one commit. A check sees no other files."""

import os
import posixpath
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cached_property
from itertools import islice
from typing import NamedTuple, TypeVar

from tallymark.git.client import Git
from tallymark.git.repository import Repository
from tallymark.model import limits
from tallymark.model.errors import CheckError

REGULAR_FILE_MODE = "100644"
SYMLINK_MODE = "120000"
_SUBMODULE_MODE = "160000"
MAX_SYMLINK_HOPS = 40
_FILES_PER_BATCH = 1000
_BYTES_PER_GROUP = 8 * limits.MIB
_Value = TypeVar("_Value")


class Blob(NamedTuple):
    """One version of a file, a symlink or a submodule."""

    mode: str
    object_id: str  # Empty for contents that git has not stored, such as an uncommitted change.

    @property
    def is_regular_file(self) -> bool:
        """Whether it is a file, executable or not."""
        return self.mode.startswith("100")


def build_too_large_error(path: str) -> CheckError:
    """Return the error for a file that exceeds the size limit."""
    limit = limits.format_mib(limits.MAX_FILE_BYTES)
    return CheckError(f"{path} is larger than the limit of {limit} for one file", "split it into smaller files")


class Tree:
    """The files of a commit, by their path from the root. Subclasses read them from the disk or from memory."""

    def __init__(self, repository: Repository, files: dict[str, Blob]) -> None:
        self.repository = repository
        self.files = files
        self.uncommitted_paths: set[str] = set()
        self.untracked_paths: set[str] = set()
        self.sparse_paths: set[str] = set()  # Tracked, but not checked out. Their contents are read from git.

    @staticmethod
    def from_commit(repository: Repository, commit: str) -> "Tree":
        """List the files of a commit, without reading their contents."""
        files = {}
        for line in repository.git.run_lines("ls-tree", "-r", "-z", "--full-tree", commit):
            mode, _, object_id, path = line.replace("\t", " ", 1).split(" ", 3)
            files[path] = Blob(mode, object_id)
        return Tree(repository, files)

    def with_untracked(self, paths: Iterable[str]) -> "Tree":
        """Return a tree that also has these files, and the Markdown files of these folders, though git lacks them.

        A commit has no untracked files, so it returns itself.
        """
        return self

    @cached_property
    def folders(self) -> frozenset[str]:
        """Each folder that has a file somewhere under it. The root is the empty string."""
        return list_folders(self.files)

    def has_path(self, path: str | None) -> bool:
        """Tell whether the path is a file or a folder of the tree."""
        return path in self.files or path in self.folders

    def is_regular_file(self, path: str) -> bool:
        """Tell whether the path is a file of the tree, and not a symlink or a submodule."""
        return path in self.files and self.files[path].mode not in (SYMLINK_MODE, _SUBMODULE_MODE)

    def is_submodule(self, path: str) -> bool:
        """Tell whether the tree has a submodule at exactly this path."""
        return path in self.files and self.files[path].mode == _SUBMODULE_MODE

    def resolve_symlinks(self, path: str) -> str | None:
        """Return the path with its tracked symlinks followed, or None if it leaves the tree or loops.

        A path inside a submodule resolves to the submodule itself.
        """
        for _ in range(MAX_SYMLINK_HOPS):
            path = posixpath.normpath(path)
            names = path.split("/")
            if names[0] in ("", ".."):
                return None
            prefixes = ("/".join(names[: index + 1]) for index in range(len(names)))
            tracked_prefix = next((prefix for prefix in prefixes if prefix in self.files), None)
            if tracked_prefix is None or self.is_regular_file(tracked_prefix):
                return "" if path == "." else path
            if self.is_submodule(tracked_prefix):
                return tracked_prefix
            target = posixpath.join(posixpath.dirname(tracked_prefix), self._read_link_target(tracked_prefix))
            path = target + path.removeprefix(tracked_prefix)
        return None

    def _read_link_target(self, path: str) -> str:
        return os.fsdecode(self.repository.git.run("cat-file", "blob", self.files[path].object_id))

    def require_tracked_file(self, path: str) -> str:
        """Return the tracked file that a user's path resolves to, or raise CheckError if there is none."""
        resolved = self.resolve_symlinks(path.lstrip("/"))
        if resolved is None:
            raise CheckError(f"{path} leads out of the repository", "name a file that git tracks")
        if not self.is_regular_file(resolved):
            hint = f"run `git add {resolved}`" if resolved in self.untracked_paths else "give its path from the root"
            raise CheckError(f"{path} is not a tracked file", hint)
        return resolved

    def read(self, path: str) -> bytes:
        """Return a file's contents, or raise CheckError if it cannot be read."""
        _, data = next(self.read_all([path]))
        return raise_if_error(data)

    def read_as_stored(self, path: str) -> bytes:
        """Return a file's contents as git stores them. Line-ending conversion can make those on disk differ."""
        _, data = next(self._read_batch([path]))
        return raise_if_error(data)

    def read_all(self, paths: Iterable[str]) -> Iterator[tuple[str, bytes | CheckError]]:
        """Yield each path with its contents or its read error, not necessarily in the given order."""
        remaining = iter(paths)
        while batch := list(islice(remaining, _FILES_PER_BATCH)):
            yield from self._read_batch(batch)

    def _read_batch(self, paths: Sequence[str]) -> Iterator[tuple[str, bytes | CheckError]]:
        return read_objects(self.repository.git, {path: self.files[path].object_id for path in paths})


def read_objects(git: Git, object_ids: Mapping[str, str]) -> Iterator[tuple[str, bytes | CheckError]]:
    """Yield the contents of objects, in any order. Each is given, and yielded, under the name that errors use.

    Git is asked for the sizes first, so that they can be read in groups that take a bounded amount of memory.
    """
    if not object_ids:
        return
    output = git.run("cat-file", "--batch-check=%(objectsize)", "--buffer", stdin=object_ids.values())
    group: dict[str, int] = {}
    group_bytes = 0
    for name, size in zip(object_ids, output.split(b"\n")[:-1], strict=True):
        if not size.isdigit():
            yield name, CheckError(f"this clone lacks the contents of {name}", "run `git fetch`, or clone afresh")
        elif int(size) > limits.MAX_FILE_BYTES:
            yield name, build_too_large_error(name)
        else:
            group[name] = int(size)
            group_bytes += int(size)
            if group_bytes > _BYTES_PER_GROUP:
                yield from _read_group(git, object_ids, group)
                group = {}
                group_bytes = 0
    if group:
        yield from _read_group(git, object_ids, group)


def _read_group(git: Git, object_ids: Mapping[str, str], sizes: Mapping[str, int]) -> Iterator[tuple[str, bytes]]:
    """Read objects with one call. For each of them, git prints a header line, the contents and a newline."""
    output = git.run("cat-file", "--batch", "--buffer", stdin=(object_ids[name] for name in sizes))
    header_start = 0
    for name, size in sizes.items():
        start = output.index(b"\n", header_start) + 1
        end = start + size
        yield name, output[start:end]
        header_start = end + 1


def list_folders(paths: Iterable[str]) -> frozenset[str]:
    """Return each folder that has one of the paths somewhere under it. The root is the empty string."""
    folders = {""}
    for path in paths:
        folder = path.rpartition("/")[0]
        while folder not in folders:
            folders.add(folder)
            folder = folder.rpartition("/")[0]
    return frozenset(folders)


def raise_if_error(data: _Value | CheckError) -> _Value:
    """Raise the argument if it is an error, and otherwise return it."""
    if isinstance(data, CheckError):
        raise data
    return data
