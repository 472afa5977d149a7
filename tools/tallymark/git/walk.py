"""Many commits in turn, with few calls to git and no file read twice."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import chain
from typing import NamedTuple

from tallymark.git.repository import Repository
from tallymark.git.tree import Blob, Tree
from tallymark.model.errors import CheckError
from tallymark.model.limits import MAX_FILE_BYTES


class Commit(NamedTuple):
    hash: str
    time: int
    parents: tuple[str, ...]


def list_commits(repository: Repository, *revisions: str, paths: Iterable[str] = ()) -> list[Commit]:
    """Each after its parents."""
    lines = repository.git.run_lines(
        "rev-list", "--topo-order", "--reverse", "--timestamp", "--parents", *revisions, "--", *paths
    )
    return [Commit(hash, int(time), tuple(parents)) for time, hash, *parents in map(str.split, lines)]


def iter_commit_changes(repository: Repository, commits: Sequence[Commit]) -> Iterator[dict[str, Blob | None]]:
    """What each commit did to its first parent's files. None is a file that it removed."""
    asked = (" ".join([one.hash, *one.parents[:1]]) for one in commits)
    flags = ("--stdin", "--always", "--root", "--no-renames", "--ignore-submodules=none", "-r", "-z")
    output = repository.git.run("diff-tree", *flags, stdin=asked, stdin_terminator="\n").decode(
        errors="surrogateescape"
    )
    parts = iter(output.split("\0")[1:-1])
    changes: dict[str, Blob | None] = {}
    for part in parts:
        if part.startswith(":"):
            _, mode, _, name, status = part.split(" ")
            changes[next(parts)] = None if status == "D" else Blob(mode, name)
        else:
            yield changes
            changes = {}
    yield from [changes] if commits else ()


def list_file_versions(repository: Repository) -> dict[str, set[Blob]]:
    """Return each path that a commit of any ref has had, with all of its versions."""
    versions: dict[str, set[Blob]] = {}
    for changes in iter_commit_changes(repository, list_commits(repository, "--all")):
        for path, blob in changes.items():
            if blob:
                versions.setdefault(path, set()).add(blob)
    return versions


class CachingTree(Tree):
    """The tree of a commit. It keeps what was read from the one before it, as far as the limit for one file."""

    def __init__(self, repository: Repository, files: dict[str, Blob], known: Mapping[str, bytes]) -> None:
        super().__init__(repository, files)
        self._known, self._read, self._room = known, dict[str, bytes](), MAX_FILE_BYTES

    def with_changes(self, changes: Mapping[str, Blob | None], ahead: Mapping[str, bytes]) -> "CachingTree":
        """`ahead` has contents that were read before they were asked for."""
        files = {path: blob for path, blob in {**self.files, **changes}.items() if blob}
        return CachingTree(self.repository, dict(sorted(files.items())), {**self._read, **ahead})

    def read_all(self, paths: Iterable[str]) -> Iterator[tuple[str, bytes | CheckError]]:
        names = {path: self.files[path].object_id for path in paths}
        known = {path: old for path, name in names.items() if (old := self._read.get(name, self._known.get(name)))}
        for path, data in chain(known.items(), super().read_all(path for path in names if path not in known)):
            if not isinstance(data, CheckError) and names[path] not in self._read and len(data) <= self._room:
                self._read[names[path]], self._room = data, self._room - len(data)
            yield path, data


def read_blobs(repository: Repository, blobs: Iterable[Blob]) -> Iterator[tuple[Blob, bytes | CheckError]]:
    """In their order, but for those that cannot be read, which may come early."""
    files = {f"version {index}": blob for index, blob in enumerate(blobs)}
    return ((files[label], data) for label, data in Tree(repository, files).read_all(files))
