"""Find where the files on disk differ from what a fresh clone would have, though git calls them unchanged."""

import os
from collections.abc import Collection
from functools import cached_property
from pathlib import Path

from tallymark.git.tree import Tree

_LFS_POINTER_START = b"version https://git-lfs.github.com/spec/"
_MAX_LFS_POINTER_BYTES = 1024
# Up to these limits, hashing files is quicker than asking git for their stored sizes.
_MAX_HASHED_FILES = 50
_MAX_HASHED_BYTES = 32 * 1024 * 1024
_SHA1_LENGTH = 40


class DiskState:
    """The ignored and the converted files of a working tree. Git is asked only when an answer is needed."""

    def __init__(self, tree: Tree) -> None:
        self._tree = tree
        self._root = tree.repository.root
        self._git = tree.repository.without_fetching().git
        self._is_converted: dict[str, bool] = {}

    @cached_property
    def ignored_paths(self) -> list[str]:
        """The files that any of git's rules ignores. A folder that has only such files stands for all of them."""
        paths = self._git.run_lines("ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--directory")
        return [path.removesuffix("/") for path in paths]

    def find_converted(self, paths: Collection[str]) -> list[str]:
        """Return those of the paths whose bytes on disk are not git's, as with `core.autocrlf`, Git LFS or a filter."""
        unknown_paths = [path for path in paths if path not in self._is_converted]
        self._is_converted |= dict.fromkeys(unknown_paths, False)
        sizes = self._measure_files(unknown_paths)
        changed_paths = [path for path in sizes if not self._tree.files[path].object_id]
        stored_sizes = {path: size for path, size in sizes.items() if self._tree.files[path].object_id}
        self._is_converted |= self._compare_changed(changed_paths)
        if len(stored_sizes) <= _MAX_HASHED_FILES and sum(stored_sizes.values()) <= _MAX_HASHED_BYTES:
            self._is_converted |= {path: self._has_other_hash(path) for path in stored_sizes}
        else:
            self._is_converted |= self._compare_sizes(stored_sizes)
        return [path for path in paths if self._is_converted[path]]

    def _measure_files(self, paths: Collection[str]) -> dict[str, int]:
        """Return the size of each of the paths that is a regular file on disk."""
        sizes = {}
        for path in filter(self._tree.is_regular_file, paths):
            try:
                sizes[path] = os.lstat(f"{self._root}/{path}").st_size
            except OSError:
                continue
        return sizes

    def _has_other_hash(self, path: str) -> bool:
        import hashlib

        object_id = self._tree.files[path].object_id
        try:
            data = (self._root / path).read_bytes()
        except OSError:
            return False
        algorithm = "sha1" if len(object_id) == _SHA1_LENGTH else "sha256"
        return hashlib.new(algorithm, b"blob %d\0%b" % (len(data), data)).hexdigest() != object_id

    def _compare_sizes(self, sizes: dict[str, int]) -> dict[str, bool]:
        object_ids = (self._tree.files[path].object_id for path in sizes)
        stored_sizes = self._git.run_lines("cat-file", "--batch-check=%(objectsize)", "--buffer", stdin=object_ids)
        return {path: str(sizes[path]) != size for path, size in zip(sizes, stored_sizes, strict=True)}

    def _compare_changed(self, paths: list[str]) -> dict[str, bool]:
        """Tell of each uncommitted file whether git would store other bytes than it has."""
        paths = [path for path in paths if "\n" not in path and not path.startswith('"')]  # Git would unquote it.
        if not paths:
            return {}
        stored_ids = self._git.run_lines("hash-object", "--stdin-paths", stdin=paths)
        plain_ids = self._git.run_lines("hash-object", "--no-filters", "--stdin-paths", stdin=paths)
        return {path: stored != plain for path, stored, plain in zip(paths, stored_ids, plain_ids, strict=True)}


def is_lfs_pointer(data: object) -> bool:
    """Tell whether a file's contents are the few lines that Git LFS stores in place of the real ones."""
    return isinstance(data, bytes) and len(data) < _MAX_LFS_POINTER_BYTES and data.startswith(_LFS_POINTER_START)


def is_lfs_pointer_file(path: Path) -> bool:
    """Tell whether a file on disk is a pointer of Git LFS."""
    try:
        return path.is_file() and path.stat().st_size < _MAX_LFS_POINTER_BYTES and is_lfs_pointer(path.read_bytes())
    except OSError:
        return False
