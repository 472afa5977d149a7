"""Read single paths of any commit, in a clone that may lack their trees and blobs. Only what is needed is fetched."""

import os
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple

from tallymark.git.client import Git
from tallymark.git.tree import Blob, raise_if_error, read_objects
from tallymark.model.errors import CheckError

FOLDER_MODE = "40000"
OBJECTS_PER_FETCH = 400  # A command line of this many hashes fits on every system.

# Fetches objects by their ids, and returns why it could not, or None.
ObjectFetcher = Callable[[Sequence[str]], CheckError | None]


class CommitPath(NamedTuple):
    """A file or a folder of one commit."""

    commit: str  # The full hash.
    path: str  # From the root, which is the empty string.


class CommitPair(NamedTuple):
    """Two commits to compare, by their full hashes."""

    old: str
    new: str


# The old and the new version of a file. None stands for a file that is absent.
FileChange = tuple[Blob | None, Blob | None]


def list_missing_objects(git: Git, object_ids: Collection[str]) -> list[str]:
    """List those of the trees and blobs that a partial clone lacks. None is fetched."""
    options = ("--objects", "--missing=allow-any", "--ignore-missing", "--stdin")
    present = {line.partition(" ")[0] for line in git.run_lines("rev-list", *options, stdin=object_ids)}
    return [object_id for object_id in object_ids if object_id not in present]


class ObjectReader:
    """Reads the trees and blobs of one clone. `fetch` is None for a clone that has them all."""

    def __init__(self, git: Git, fetch: ObjectFetcher | None) -> None:
        self._git = git
        self._fetch = fetch
        self._fetch_error: CheckError | None = None  # A remote that has failed is not asked again.
        self._roots: dict[str, Blob | CheckError] = {}
        self._trees: dict[str, Mapping[str, Blob] | CheckError] = {}
        self._line_counts: dict[str, int | CheckError] = {}

    def find_paths(self, paths: Iterable[CommitPath]) -> dict[CommitPath, Blob | CheckError | None]:
        """Return what each path is, or None if its commit lacks it. No symlink is followed.

        All the paths are followed together, so there is one fetch for each level of folders.
        """
        names_by_path = {path: path.path.split("/") if path.path else [] for path in paths}
        self._read_roots({path.commit for path in names_by_path})
        found: dict[CommitPath, Blob | CheckError | None] = {path: self._roots[path.commit] for path in names_by_path}
        depth = 0
        while folders := _select_folders(found, (path for path, names in names_by_path.items() if len(names) > depth)):
            self._read_trees(set(folders.values()))
            for path, tree_id in folders.items():
                tree = self._trees[tree_id]
                names = names_by_path[path]
                entry = tree if isinstance(tree, CheckError) else tree.get(names[depth])
                is_below_file = isinstance(entry, Blob) and entry.mode != FOLDER_MODE and len(names) > depth + 1
                found[path] = None if is_below_file else entry
            depth += 1
        return found

    def find_path(self, path: CommitPath) -> Blob | CheckError | None:
        """Return what one path is, or None if its commit lacks it."""
        return self.find_paths([path])[path]

    def list_folder(self, tree_id: str) -> Mapping[str, Blob] | CheckError:
        """Return what is directly in a folder, by name."""
        self._read_trees({tree_id})
        return self._trees[tree_id]

    def list_changes(self, pairs: Collection[CommitPair]) -> dict[CommitPair, dict[str, FileChange]]:
        """Return the files that differ within each pair, or raise CheckError. Only the trees that differ are read."""
        self._read_roots({commit for pair in pairs for commit in pair})
        changes: dict[CommitPair, dict[str, FileChange]] = {pair: {} for pair in pairs}
        folders: list[tuple[CommitPair, str, Blob | None, Blob | None]] = [
            (pair, "", raise_if_error(self._roots[pair.old]), raise_if_error(self._roots[pair.new])) for pair in changes
        ]
        while folders:
            self._read_trees({tree.object_id for _, _, *trees in folders for tree in trees if tree})
            subfolders = []
            for pair, prefix, old_tree, new_tree in folders:
                for name, old, new in self._compare_trees(old_tree, new_tree):
                    old_folder, old_file = _split_by_kind(old)
                    new_folder, new_file = _split_by_kind(new)
                    if old_folder or new_folder:
                        subfolders.append((pair, f"{prefix}{name}/", old_folder, new_folder))
                    if old_file or new_file:
                        changes[pair][prefix + name] = (old_file, new_file)
            folders = subfolders
        return changes

    def _compare_trees(self, *trees: Blob | None) -> Iterator[tuple[str, Blob | None, Blob | None]]:
        """Yield each name whose entry differs between two trees, with both entries."""
        old, new = (raise_if_error(self._trees[tree.object_id]) if tree else {} for tree in trees)
        return ((name, old.get(name), new.get(name)) for name in {**old, **new} if old.get(name) != new.get(name))

    def count_lines(self, paths_by_blob: Mapping[str, str]) -> Mapping[str, int | CheckError]:
        """Return the number of lines of these blobs, and of any that were counted before, by id."""
        unread = {blob_id: path for blob_id, path in paths_by_blob.items() if blob_id not in self._line_counts}
        blob_ids = {f"{path} (blob {blob_id[:12]})": blob_id for blob_id, path in unread.items()}
        for name, data in self.read_files(blob_ids):
            self._line_counts[blob_ids[name]] = data if isinstance(data, CheckError) else _count_lines(data)
        return self._line_counts

    def read_file(self, name: str, blob: Blob) -> bytes | CheckError:
        """Return the contents of one blob. `name` is what an error calls it."""
        ((_, data),) = self.read_files({name: blob.object_id})
        return data

    def read_files(self, blob_ids: Mapping[str, str]) -> Iterator[tuple[str, bytes | CheckError]]:
        """Yield the contents of blobs, in any order. Each is given, and yielded, under the name that errors use."""
        errors = self._fetch_missing(set(blob_ids.values()))
        yield from ((name, errors[blob_id]) for name, blob_id in blob_ids.items() if blob_id in errors)
        present_ids = {name: blob_id for name, blob_id in blob_ids.items() if blob_id not in errors}
        yield from read_objects(self._git, present_ids)

    def _fetch_missing(self, object_ids: Collection[str]) -> dict[str, CheckError]:
        """Fetch those of the objects that the clone lacks, and return the reason for each that it still lacks."""
        if not self._fetch or not object_ids:
            return {}
        missing = list_missing_objects(self._git, object_ids)
        while missing and not self._fetch_error:
            error = self._fetch(missing[:OBJECTS_PER_FETCH])
            still_missing = list_missing_objects(self._git, missing)
            # A remote may leave out a tree that is inside another of the same request, so any progress counts.
            if len(still_missing) == len(missing):
                self._fetch_error = error or CheckError("the remote did not send a file", "try again", status="pending")
            missing = still_missing
        return dict.fromkeys(missing, self._fetch_error) if self._fetch_error else {}

    def _read_roots(self, commits: set[str]) -> None:
        for commit, data in read_objects(self._git, {commit: commit for commit in commits - self._roots.keys()}):
            if isinstance(data, CheckError):
                self._roots[commit] = data
            elif data.startswith(b"tree "):
                self._roots[commit] = Blob(FOLDER_MODE, data.split(maxsplit=2)[1].decode())
            else:  # A tag may name any kind of object.
                self._roots[commit] = CheckError(f"{commit[:12]} is not a commit", "cite a commit")

    def _read_trees(self, tree_ids: set[str]) -> None:
        for tree_id, data in self.read_files({tree_id: tree_id for tree_id in tree_ids - self._trees.keys()}):
            self._trees[tree_id] = data if isinstance(data, CheckError) else _parse_tree(data, len(tree_id) // 2)


def _select_folders(
    found: Mapping[CommitPath, Blob | CheckError | None], paths: Iterable[CommitPath]
) -> dict[CommitPath, str]:
    """Return the id of the tree to which each of these paths has led so far, for those that have led to one."""
    entries = ((path, found[path]) for path in paths)
    return {path: entry.object_id for path, entry in entries if isinstance(entry, Blob) and entry.mode == FOLDER_MODE}


def _split_by_kind(entry: Blob | None) -> tuple[Blob | None, Blob | None]:
    """Return `(entry, None)` for a folder, and `(None, entry)` for anything else."""
    return (entry, None) if entry and entry.mode == FOLDER_MODE else (None, entry)


def _count_lines(data: bytes) -> int:
    return data.count(b"\n") + (not data.endswith(b"\n")) if data else 0


def _parse_tree(data: bytes, id_length: int) -> dict[str, Blob]:
    """Parse a tree object, in which each entry is a mode, a space, a name, NUL and an id in binary."""
    entries = {}
    start = 0
    while (name_end := data.find(b"\0", start)) >= 0:
        mode, _, name = os.fsdecode(data[start:name_end]).partition(" ")
        start = name_end + 1 + id_length
        entries[name] = Blob(mode.lstrip("0"), data[name_end + 1 : start].hex())
    return entries
