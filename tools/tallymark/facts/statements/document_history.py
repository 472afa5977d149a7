"""List the versions of a document, including those that it had under earlier names."""

from collections.abc import Iterable, Iterator, Sequence

from tallymark.git.timeline import CommitSet, FileHistory, FileVersion, Timeline, unite
from tallymark.git.tree import Tree
from tallymark.parse.files import decode_text
from tallymark.syntax.file_roles import is_instruction_file, is_prose

_MAX_CANDIDATES = 200
_MIN_LINE_LENGTH = 9


def read_version_text(history: FileHistory, version: FileVersion | None) -> str:
    """Return the text of a version of a file, or an empty string if there is none or it cannot be read."""
    for _, data in history.read_versions([version] if version else []):
        if isinstance(data, bytes):
            return decode_text(data)
    return ""


class DocumentHistory:
    """Follows documents back through a timeline that ends at `head`. `tree` may have uncommitted changes.

    Git's own detection of renames misses the commonest case, in which CLAUDE.md becomes a pointer to a new AGENTS.md.
    """

    def __init__(self, timeline: Timeline, head: str, tree: Tree) -> None:
        self._timeline = timeline
        self._head = head
        self._tree = tree
        self._versions: dict[str, list[FileVersion]] = {}

    def is_committed(self, path: str) -> bool:
        """Tell whether the last commit has a regular file at this path."""
        version = self._timeline.find_version_at(path, self._head)
        return version is not None and version.blob.is_regular_file

    def list_versions(self, path: str) -> list[FileVersion]:
        """List the versions of a document. Those of an earlier name count where this one does not exist."""
        if path not in self._versions:
            versions = [version for version in self._timeline.list_versions(path) if version.blob.is_regular_file]
            self._versions[path] = versions  # Set early, since a document may return to an earlier name.
            own_commits = unite(version.commits for version in versions)
            for predecessor in sorted(set(self._find_predecessors(path, own_commits))):
                for version in list(self.list_versions(predecessor)):
                    versions.append(version._replace(commits=version.commits & ~own_commits))
        return self._versions[path]

    def _find_predecessors(self, path: str, own_commits: CommitSet) -> Iterator[str]:
        """Yield the documents whose text this one took over when it was added."""
        timeline = self._timeline
        tree = self._tree
        if path in tree.uncommitted_paths and tree.is_regular_file(path) and not self.is_committed(path):
            documents = filter(is_prose, tree.uncommitted_paths)
            moved = (other for other in documents if is_instruction_file(other) or other not in tree.files)
            if candidates := self._list_versions_at(moved, self._head):
                yield from self._find_similar(decode_text(tree.read(path)), candidates)
        for commit in timeline.list_additions(own_commits):
            parents = timeline.commits[commit].parents
            if not parents:
                continue
            documents = filter(is_prose, timeline.get_changed_paths(commit))
            moved = (
                other
                for other in documents
                if is_instruction_file(other) or not timeline.find_version_at(other, commit)
            )
            if candidates := self._list_versions_at(moved, parents[0]):
                text = read_version_text(timeline, timeline.find_version_at(path, commit))
                yield from self._find_similar(text, candidates)

    def _list_versions_at(self, paths: Iterable[str], commit: str) -> list[FileVersion]:
        versions = (self._timeline.find_version_at(path, commit) for path in sorted(paths))
        return list(filter(None, versions))[:_MAX_CANDIDATES]

    def _find_similar(self, text: str, candidates: Sequence[FileVersion]) -> Iterator[str]:
        """Yield the path of each candidate that shares half of its lines, or half of the text's, with the text."""
        lines = _list_distinct_lines(text)
        for version, data in self._timeline.read_versions(candidates):
            old_lines = _list_distinct_lines(decode_text(data)) if isinstance(data, bytes) else set()
            if old_lines and lines and 2 * len(lines & old_lines) >= min(len(lines), len(old_lines)):
                yield version.path


def _list_distinct_lines(text: str) -> set[str]:
    """Return the lines that say something of their own, and are not headings or punctuation."""
    lines = map(str.strip, text.split("\n"))
    return {line for line in lines if len(line) >= _MIN_LINE_LENGTH and not line.startswith("#")}
