"""Many commits in turn, with few calls to git and no file read twice."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import chain
from typing import NamedTuple

from tallymark.git.repository import Repository
from tallymark.git.tree import Blob, Tree
from tallymark.model.errors import Refusal
from tallymark.model.limits import FILE_BYTES


class Commit(NamedTuple):
    hash: str
    time: int
    parents: tuple[str, ...]


def commits_of(repository: Repository, *revisions: str, paths: Iterable[str] = ()) -> list[Commit]:
    """Each after its parents."""
    lines = repository.git.lines(
        "rev-list", "--topo-order", "--reverse", "--timestamp", "--parents", *revisions, "--", *paths
    )
    return [Commit(hash, int(time), tuple(parents)) for time, hash, *parents in map(str.split, lines)]


def changes_in(repository: Repository, commits: Sequence[Commit]) -> Iterator[dict[str, Blob | None]]:
    """What each commit did to its first parent's files. None is a file that it removed."""
    asked = (" ".join([one.hash, *one.parents[:1]]) for one in commits)
    flags = ("--stdin", "--always", "--root", "--no-renames", "--ignore-submodules=none", "-r", "-z")
    output = repository.git.run("diff-tree", *flags, stdin=asked, end="\n").decode(errors="surrogateescape")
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


def list_versions(repository: Repository) -> dict[str, set[Blob]]:
    """Return each path that a commit of any ref has had, with all of its versions."""
    versions: dict[str, set[Blob]] = {}
    for changes in changes_in(repository, commits_of(repository, "--all")):
        for path, blob in changes.items():
            if blob:
                versions.setdefault(path, set()).add(blob)
    return versions


class Remembering(Tree):
    """The tree of a commit. It keeps what was read from the one before it, as far as the limit for one file."""

    def __init__(self, repository: Repository, files: dict[str, Blob], known: Mapping[str, bytes]) -> None:
        super().__init__(repository, files)
        self._known, self._read, self._room = known, dict[str, bytes](), FILE_BYTES

    def after(self, changes: Mapping[str, Blob | None], ahead: Mapping[str, bytes]) -> "Remembering":
        """`ahead` has contents that were read before they were asked for."""
        files = {path: blob for path, blob in {**self.files, **changes}.items() if blob}
        return Remembering(self.repository, dict(sorted(files.items())), {**self._read, **ahead})

    def read_all(self, paths: Iterable[str]) -> Iterator[tuple[str, bytes | Refusal]]:
        names = {path: self.files[path].name for path in paths}
        known = {path: old for path, name in names.items() if (old := self._read.get(name, self._known.get(name)))}
        for path, data in chain(known.items(), super().read_all(path for path in names if path not in known)):
            if not isinstance(data, Refusal) and names[path] not in self._read and len(data) <= self._room:
                self._read[names[path]], self._room = data, self._room - len(data)
            yield path, data


def contents(repository: Repository, blobs: Iterable[Blob]) -> Iterator[tuple[Blob, bytes | Refusal]]:
    """In their order, but for those that cannot be read, which may come early."""
    files = {f"version {index}": blob for index, blob in enumerate(blobs)}
    return ((files[label], data) for label, data in Tree(repository, files).read_all(files))
