"""Every version of every file in a history, with the commits that have it.

A set of commits is an integer with one bit for each commit. Commits are numbered so that all those which descend from
one commit through first parents form a range. So a change to a file is one operation on a range of bits, and "where
did this file exist while that document named it" is a bitwise AND.
"""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from functools import cached_property, reduce
from itertools import islice, takewhile
from operator import or_
from typing import NamedTuple

from tallymark.git.repository import Repository
from tallymark.git.tree import Blob, Tree
from tallymark.git.walk import Commit, iter_commit_changes, read_blobs
from tallymark.model.errors import CheckError
from tallymark.util.regexes import lazy_regex

CommitSet = int
_VERSIONS_PER_BATCH = 1000
_RUN_OF_ONES = lazy_regex("1+")


def unite(commit_sets: Iterable[CommitSet]) -> CommitSet:
    """Return the commits that are in any of the sets."""
    return reduce(or_, commit_sets, 0)


class FileVersion(NamedTuple):
    """The contents that a path had, and the commits at which it had them."""

    path: str
    blob: Blob
    commits: CommitSet


class FileHistory:
    """The versions of a set of files. This base class has those of one tree, as a history of a single commit."""

    def __init__(self, tree: Tree) -> None:
        self._tree = tree
        self.paths: Collection[str] = tree.files
        self.all_commits: CommitSet = 1

    def list_versions(self, path: str) -> list[FileVersion]:
        """List the versions of a file. There are none for a path that never was one."""
        blob = self._tree.files.get(path)
        return [FileVersion(path, blob, self.all_commits)] if blob else []

    def read_versions(self, versions: Iterable[FileVersion]) -> Iterator[tuple[FileVersion, bytes | CheckError]]:
        """Yield each version of a regular file with its contents or its read error."""
        by_path = {version.path: version for version in versions if version.blob.is_regular_file}
        return ((by_path[path], data) for path, data in self._tree.read_all(by_path))

    def find_file_commits(self, path: str) -> CommitSet:
        """Return the commits that have a file at this path."""
        return unite(version.commits for version in self.list_versions(path))

    def find_folder_commits(self, folder: str) -> CommitSet:
        """Return the commits that have a file somewhere under this folder."""
        commits = 0
        for path in self.iter_files_under(folder):
            commits |= self.find_file_commits(path)
            if commits == self.all_commits:
                break
        return commits

    def iter_files_under(self, folder: str) -> Iterator[str]:
        """Iterate over the paths under a folder, at any depth."""
        return _iter_with_prefix(self.sorted_paths, f"{folder}/" if folder else "")

    @cached_property
    def sorted_paths(self) -> list[str]:
        """The paths of the files, in order."""
        return sorted(self.paths)

    def has_path(self, path: str) -> bool:
        """Tell whether any commit has a file at this path, or a folder if the path ends in a slash."""
        return any(self.iter_files_under(path.rstrip("/"))) if path.endswith("/") else path in self.paths

    def iter_paths_ending_with(self, ending: str) -> Iterator[str]:
        """Iterate over the files whose last segments are these, or over such folders if they end in a slash."""
        return (path[-2::-1] for path in _iter_with_prefix(self._reversed_paths, f"/{ending}"[::-1]))

    @cached_property
    def _reversed_paths(self) -> list[str]:
        folders = (f"{folder}/" for folders in self.folders_by_name.values() for folder in folders)
        return sorted(f"/{path}"[::-1] for path in (*self.paths, *folders))

    @cached_property
    def files_by_name(self) -> Mapping[str, Sequence[str]]:
        """The paths of the files, by their last segment."""
        files = defaultdict(list)
        for path in self.sorted_paths:
            files[path.rpartition("/")[2]].append(path)
        return dict(files)

    @cached_property
    def folders_by_name(self) -> Mapping[str, Sequence[str]]:
        """The paths of the folders, by their last segment."""
        folders = defaultdict(list)
        seen = {""}
        for path in self.sorted_paths:
            folder = path.rpartition("/")[0]
            while folder not in seen:
                seen.add(folder)
                parent, _, name = folder.rpartition("/")
                folders[name].append(folder)
                folder = parent
        return dict(folders)


def _iter_with_prefix(sorted_texts: Sequence[str], prefix: str) -> Iterator[str]:
    positions = range(bisect_left(sorted_texts, prefix), len(sorted_texts))
    return takewhile(lambda text: text.startswith(prefix), map(sorted_texts.__getitem__, positions))


class Timeline(FileHistory):
    """The versions of the files in some commits, each of which is listed after its parents.

    A parent that is not listed is added as a commit with no parents, whose whole tree is read.
    """

    def __init__(self, repository: Repository, commits: Sequence[Commit], boundary: Iterable[str] = ()) -> None:
        self.repository = repository
        listed = {commit.hash for commit in commits}
        outside = [*boundary, *(parent for commit in commits for parent in commit.parents if parent not in listed)]
        roots = [Commit(commit, 0, ()) for commit in dict.fromkeys(outside)]
        self.commits = {commit.hash: commit for commit in (*roots, *commits)}
        self.all_commits = (1 << len(self.commits)) - 1
        self._ranges = _number_commits(list(self.commits.values()))
        self._changes_by_path: dict[str, list[tuple[range, Blob | None]]] = {}
        self._changed_paths: dict[str, Collection[str]] = {}
        self.paths = self._changes_by_path
        for root in roots:
            self._add_changes(root, Tree.from_commit(repository, root.hash).files)
        for commit, changes in zip(commits, iter_commit_changes(repository, commits), strict=True):
            self._add_changes(commit, changes)

    def _add_changes(self, commit: Commit, changes: Mapping[str, Blob | None]) -> None:
        positions = self._ranges[commit.hash]
        self._changed_paths[commit.hash] = tuple(changes)
        for path, blob in changes.items():
            self._changes_by_path.setdefault(path, []).append((positions, blob))

    def list_versions(self, path: str) -> list[FileVersion]:
        """List the versions of a file. There are none for a path that never was one."""
        commits_by_blob: dict[Blob | None, CommitSet] = {}
        enclosing: list[tuple[range, Blob | None]] = []  # The earlier changes whose range holds the present one.
        for positions, blob in sorted(self._changes_by_path.get(path, ()), key=lambda change: change[0].start):
            while enclosing and enclosing[-1][0].stop <= positions.start:
                enclosing.pop()
            commits = ((1 << len(positions)) - 1) << positions.start
            if enclosing:
                commits_by_blob[enclosing[-1][1]] ^= commits
            commits_by_blob[blob] = commits_by_blob.get(blob, 0) | commits
            enclosing.append((positions, blob))
        return [FileVersion(path, blob, commits) for blob, commits in commits_by_blob.items() if blob]

    def read_versions(self, versions: Iterable[FileVersion]) -> Iterator[tuple[FileVersion, bytes | CheckError]]:
        """Yield each version of a regular file with its contents or its read error."""
        remaining = (version for version in versions if version.blob.is_regular_file)
        while batch := list(islice(remaining, _VERSIONS_PER_BATCH)):
            versions_by_blob = defaultdict(list)
            for version in batch:
                versions_by_blob[version.blob].append(version)
            for blob, data in read_blobs(self.repository, versions_by_blob):
                for version in versions_by_blob[blob]:
                    yield version, data

    def get_commit_set(self, commit: str) -> CommitSet:
        """Return the set that has only this commit."""
        return 1 << self._ranges[commit].start

    def find_version_at(self, path: str, commit: str) -> FileVersion | None:
        """Return the version of a file that a commit has, or None."""
        commit_set = self.get_commit_set(commit)
        return next((version for version in self.list_versions(path) if version.commits & commit_set), None)

    def get_changed_paths(self, commit: str) -> Collection[str]:
        """Return the paths in which a commit differs from its first parent."""
        return self._changed_paths[commit]

    @cached_property
    def _commits_by_position(self) -> list[str]:
        return sorted(self._ranges, key=lambda commit: self._ranges[commit].start)

    @cached_property
    def _topological_order(self) -> dict[str, int]:
        return {commit: index for index, commit in enumerate(self.commits)}

    def list_starts(self, commits: CommitSet) -> list[str]:
        """List the commits of a set whose first parent is not in it, the earliest first."""
        bits = self._to_bits(commits)
        # Inside a run of set bits, only a commit that does not directly follow its first parent can be a start.
        run_starts = (run.start() for run in _RUN_OF_ONES.finditer(bits))
        positions = {*run_starts, *(position for position in self._branch_positions if bits[position] == "1")}
        starts = [
            self._commits_by_position[position]
            for position in positions
            if not any(bits[parent] == "1" for parent in self._parent_positions[position][:1])
        ]
        return sorted(starts, key=self._topological_order.__getitem__)

    def list_additions(self, commits: CommitSet) -> list[str]:
        """List the commits of a set that have no parent in it, the earliest first. A merge that inherits is none."""
        return [
            start
            for start in self.list_starts(commits)
            if not any(commits & self.get_commit_set(parent) for parent in self.commits[start].parents)
        ]

    @cached_property
    def _branch_positions(self) -> list[int]:
        return [position for position, parents in enumerate(self._parent_positions) if parents[:1] != [position - 1]]

    def _to_bits(self, commits: CommitSet) -> str:
        """Return a set as a text that has "1" at the position of each of its commits, and "0" elsewhere."""
        return format(commits, f"0{len(self.commits)}b")[::-1]

    def find_end(self, commits: CommitSet, head: str) -> tuple[str, str | None] | None:
        """Return the last of these commits in the history of `head`, and its child. Return None if there is none.

        The child is None if `head` itself is in the set. At a merge, a parent that is outside the set is searched
        first. So the result is the commit that made the change, and not a later merge of a branch that lacked it.
        """
        is_in_set = self._to_bits(commits)
        head_position = self._ranges[head].start
        if is_in_set[head_position] == "1":
            return head, None
        parent_positions = self._parent_positions
        is_visited = bytearray(len(is_in_set))
        pending = [(head_position, head_position)] if commits else []
        while pending:
            position, child = pending.pop()
            while is_in_set[position] == "0" and not is_visited[position]:
                is_visited[position] = True
                parents = parent_positions[position]
                if len(parents) == 1:
                    child = position
                    position = parents[0]
                else:
                    in_search_order = sorted(parents, key=is_in_set.__getitem__)
                    pending += [(parent, position) for parent in reversed(in_search_order)]
            if is_in_set[position] == "1":
                return self._commits_by_position[position], self._commits_by_position[child]
        return None

    @cached_property
    def _parent_positions(self) -> list[list[int]]:
        commits = (self.commits[commit] for commit in self._commits_by_position)
        return [[self._ranges[parent].start for parent in commit.parents] for commit in commits]


def _number_commits(commits: Sequence[Commit]) -> dict[str, range]:
    """Give each commit a range: its own position, and then those of its descendants through first parents."""
    sizes = dict.fromkeys((commit.hash for commit in commits), 1)
    for commit in reversed(commits):
        if commit.parents:
            sizes[commit.parents[0]] += sizes[commit.hash]
    ranges = {}
    next_position = {"": 0}  # By first parent.
    for commit in commits:
        parent = commit.parents[0] if commit.parents else ""
        start = next_position[parent]
        ranges[commit.hash] = range(start, start + sizes[commit.hash])
        next_position[parent] = start + sizes[commit.hash]
        next_position[commit.hash] = start + 1
    return ranges


class CommitCounter:
    """A number for each commit. It is stored as one CommitSet for each binary digit, so that adding is quick."""

    def __init__(self) -> None:
        self._digits: list[CommitSet] = []

    def add(self, commits: CommitSet, amount: int = 1) -> None:
        """Add an amount to the number of each of these commits."""
        for first_digit in range(amount.bit_length()):
            carry = commits if amount >> first_digit & 1 else 0
            digit = first_digit
            while carry:
                self._digits += [0] * (digit + 1 - len(self._digits))
                self._digits[digit], carry = self._digits[digit] ^ carry, self._digits[digit] & carry
                digit += 1

    def find_equal(self, number: int, among: CommitSet) -> CommitSet:
        """Return those of the commits whose number is this one."""
        if number.bit_length() > len(self._digits):
            return 0
        for digit, commits in enumerate(self._digits):
            among &= commits if number >> digit & 1 else ~commits
        return among

    def get_number(self, commit: CommitSet = 1) -> int:
        """Return the number of one commit."""
        return sum(1 << digit for digit, commits in enumerate(self._digits) if commits & commit)
