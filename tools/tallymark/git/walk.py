"""Walk through many commits, with few calls to git and without reading a file twice."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import partial
from itertools import chain
from typing import NamedTuple

from tallymark.git.repository import Repository
from tallymark.git.tree import Blob, Tree
from tallymark.model.errors import CheckError
from tallymark.model.limits import MAX_FILE_BYTES
from tallymark.system.pools import HostLimitedPool

_COMMITS_PER_CALL = 2000
_PARALLEL_CALLS = 2


class Commit(NamedTuple):
    """A commit's place in the history."""

    hash: str
    time: int  # The committer's date, as a Unix time.
    parents: tuple[str, ...]


def list_commits(repository: Repository, *revisions: str, paths: Iterable[str] = ()) -> list[Commit]:
    """List the commits that `git rev-list` gives for the revisions and paths, each after its parents."""
    options = ("--topo-order", "--reverse", "--timestamp", "--parents")
    lines = repository.git.run_lines("rev-list", *options, *revisions, "--", *paths)
    return [Commit(commit, int(time), tuple(parents)) for time, commit, *parents in map(str.split, lines)]


def iter_commit_changes(
    repository: Repository, commits: Sequence[Commit], paths: Sequence[str] = ()
) -> Iterator[dict[str, Blob | None]]:
    """Yield, for each commit, the files in which it differs from its first parent. None is a deleted file.

    If paths are given, only those are compared.
    """
    batches = [commits[start : start + _COMMITS_PER_CALL] for start in range(0, len(commits), _COMMITS_PER_CALL)]
    # Git compares the later batches while the caller works on the earlier ones.
    pool = HostLimitedPool(size=_PARALLEL_CALLS, max_per_host=_PARALLEL_CALLS)
    for job in [pool.submit(partial(_compare_with_parents, repository, batch, paths)) for batch in batches]:
        yield from _parse_changes(job.wait_for_result())


def _compare_with_parents(repository: Repository, commits: Sequence[Commit], paths: Sequence[str]) -> bytes:
    comparisons = (" ".join([commit.hash, *commit.parents[:1]]) for commit in commits)
    options = ("--stdin", "--always", "--root", "--no-renames", "--ignore-submodules=none", "-r", "-z")
    return repository.git.run("diff-tree", *options, "--", *paths, stdin=comparisons, stdin_terminator="\n")


def _parse_changes(output: bytes) -> Iterator[dict[str, Blob | None]]:
    # Git prints each commit's hash, and then two fields for each file: `:MODE MODE HASH HASH STATUS`, and the path.
    # The first hash is skipped, so that each later one marks the end of a commit's changes.
    fields = iter(output.decode(errors="surrogateescape").split("\0")[1:-1])
    changes: dict[str, Blob | None] = {}
    for field in fields:
        if field.startswith(":"):
            _, mode, _, object_id, status = field.split(" ")
            path = next(fields)
            changes[path] = None if status == "D" else Blob(mode, object_id)
        else:
            yield changes
            changes = {}
    yield changes


def list_file_versions(repository: Repository) -> dict[str, set[Blob]]:
    """Return each path that a commit of any ref has had, with all of its versions."""
    versions: dict[str, set[Blob]] = {}
    for changes in iter_commit_changes(repository, list_commits(repository, "--all")):
        for path, blob in changes.items():
            if blob:
                versions.setdefault(path, set()).add(blob)
    return versions


class CachingTree(Tree):
    """The tree of one commit in a walk. It passes the contents that were read from it on to the next tree.

    It keeps at most MAX_FILE_BYTES in all. `inherited` has contents that are already known, by object id.
    """

    def __init__(self, repository: Repository, files: dict[str, Blob], inherited: Mapping[str, bytes]) -> None:
        super().__init__(repository, files)
        self._inherited = inherited
        self._cache: dict[str, bytes] = {}
        self._free_bytes = MAX_FILE_BYTES

    def with_changes(self, changes: Mapping[str, Blob | None], prefetched: Mapping[str, bytes]) -> "CachingTree":
        """Return the tree of the next commit. `prefetched` has contents that were read in advance, by object id."""
        files = {path: blob for path, blob in {**self.files, **changes}.items() if blob}
        return CachingTree(self.repository, dict(sorted(files.items())), {**self._cache, **prefetched})

    def read_all(self, paths: Iterable[str]) -> Iterator[tuple[str, bytes | CheckError]]:
        """Yield each path with its contents or its read error. Git is asked only for contents that are not known."""
        object_ids = {path: self.files[path].object_id for path in paths}
        known: dict[str, bytes] = {}
        for path, object_id in object_ids.items():
            if contents := self._cache.get(object_id, self._inherited.get(object_id)):
                known[path] = contents
        unknown_paths = (path for path in object_ids if path not in known)
        for path, data in chain(known.items(), super().read_all(unknown_paths)):
            if not isinstance(data, CheckError):
                self._add_to_cache(object_ids[path], data)
            yield path, data

    def _add_to_cache(self, object_id: str, data: bytes) -> None:
        if object_id not in self._cache and len(data) <= self._free_bytes:
            self._cache[object_id] = data
            self._free_bytes -= len(data)


def read_blobs(repository: Repository, blobs: Iterable[Blob]) -> Iterator[tuple[Blob, bytes | CheckError]]:
    """Yield each blob with its contents or its read error. The order is kept, except that an error may come early."""
    files = {f"version {index}": blob for index, blob in enumerate(blobs)}
    return ((files[label], data) for label, data in Tree(repository, files).read_all(files))
