"""Find the links to lines of a file whose text has moved since the link was written."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple
from urllib.parse import unquote

from tallymark.diff.moved_lines import LineLocator
from tallymark.git.file_edits import FileEdit, read_file_edits
from tallymark.git.objects import CommitPath, ObjectReader
from tallymark.git.renames import find_renames
from tallymark.git.repository import Repository
from tallymark.git.tree import Blob
from tallymark.git.walk import Commit, list_commits
from tallymark.model.errors import CheckError
from tallymark.model.links import LinkTarget, parse_line_anchor
from tallymark.model.record import LinkReference
from tallymark.parse.files import decode_text
from tallymark.session.snapshots import Snapshot
from tallymark.syntax.file_roles import is_test_data_or_copy
from tallymark.syntax.past_documents import is_archived
from tallymark.util.regexes import lazy_regex

# Matches the lines at the end of a link's target: `#L3-L9` or `:12`.
_LINE_SUFFIX = lazy_regex(r"(?:#L|:L?)[0-9][0-9LC:–-]*(?<=[0-9])")
_MAX_DOCUMENT_RENAMES = 5
_DOCUMENTS_PER_CALL = 100
_VERSIONS_PER_READ = 50

# The link targets to trace back, by the path that their document had at the commit where the search starts.
_Wanted = Mapping[str, set["_WrittenTarget"]]


class _WrittenTarget(NamedTuple):
    """A link's target as it may be written, with the present path of its document."""

    document: str
    forms: tuple[str, str]  # With and without percent escapes.
    line_suffix: str  # Its `#L3-L9` or `:12`.


def find_moved_lines(
    snapshot: Snapshot, targets: Mapping[LinkReference, LinkTarget]
) -> dict[LinkReference, LinkTarget]:
    """Return the targets whose text has moved, each with its new lines. All the given targets name lines.

    It fetches nothing, so a link is left out if the clone lacks the commit or the blobs that would tell.
    """
    if not snapshot.commit:
        return {}
    repository = snapshot.repository.without_fetching()
    not_fetched = CheckError("this clone lacks it")
    reader = ObjectReader(repository.git, (lambda object_ids: not_fetched) if repository.is_partial else None)
    written = {link: _read_written_target(link) for link in targets if _is_kept_current(link)}
    wanted = defaultdict(set)
    for target in written.values():
        wanted[target.document].add(target)
    try:
        origins = _OriginFinder(repository, reader).find(snapshot.commit, wanted)
    except CheckError:
        if not repository.is_partial:
            raise
        return {}
    old_paths = {link: CommitPath(origins[key], targets[link].path) for link, key in written.items() if key in origins}
    old_files = reader.find_paths(old_paths.values())
    links_by_blob: defaultdict[str, defaultdict[str, list[LinkReference]]] = defaultdict(lambda: defaultdict(list))
    for link, old_path in old_paths.items():
        old = old_files[old_path]
        if isinstance(old, Blob) and old.is_regular_file and old != snapshot.tree.files[old_path.path]:
            links_by_blob[old.object_id][old_path.path].append(link)
    moved = {}
    for blob_id, old_data in reader.read_files({blob_id: blob_id for blob_id in links_by_blob}):
        for path, links in links_by_blob[blob_id].items():
            locator = LineLocator(_split_lines(old_data), _split_lines(snapshot.tree.read(path)))
            for link in links:
                if lines := locator.find_new_lines(parse_line_anchor(targets[link].anchor)):
                    moved[link] = targets[link]._replace(moved_lines=lines)
    return moved


def _read_written_target(link: LinkReference) -> _WrittenTarget:
    decoded = unquote(link.target)
    suffixes = _LINE_SUFFIX.findall(decoded)
    return _WrittenTarget(link.place.path, (link.target, decoded), suffixes[-1] if suffixes else "")


def _is_kept_current(link: LinkReference) -> bool:
    return not is_archived(link.place.path) and not is_test_data_or_copy(link.place.path)


def _split_lines(data: bytes | CheckError) -> list[str]:
    """Return a file's lines without their indentation, or none if it could not be read."""
    return [] if isinstance(data, CheckError) else [line.strip() for line in decode_text(data).split("\n")]


class _OriginFinder:
    """Finds the latest commit that put a link into its document, through any renames of that document."""

    def __init__(self, repository: Repository, reader: ObjectReader) -> None:
        self._repository = repository
        self._reader = reader

    def find(self, head: str, wanted: _Wanted, renames_left: int = _MAX_DOCUMENT_RENAMES) -> dict[_WrittenTarget, str]:
        """Return the commit of each target that `head` has."""
        origins: dict[_WrittenTarget, str] = {}
        new_documents: defaultdict[str, dict[str, set[_WrittenTarget]]] = defaultdict(dict)
        for path, edits in self._list_edits(head, list(wanted)).items():
            for commit, is_new_file, targets in self._find_additions(edits, wanted[path]):
                if is_new_file:
                    new_documents[commit][path] = targets
                else:
                    origins |= dict.fromkeys(targets, commit)
        for commit, documents in new_documents.items():
            origins |= self._follow_renames(commit, documents, renames_left)
        return origins

    def _follow_renames(self, commit: str, documents: _Wanted, renames_left: int) -> dict[_WrittenTarget, str]:
        """Return the commit of each target of the documents that a commit adds, perhaps by renaming them."""
        repository = self._repository
        parents = repository.read_parents(commit)
        if parents and repository.is_shallow and not repository.find_local_objects(parents):
            return {}
        origins = {target: commit for targets in documents.values() for target in targets}
        renames = find_renames(repository, parents[0], commit) if parents and renames_left else {}
        if renamed := {old: documents[new] for old, new in renames.items() if new in documents}:
            origins |= self.find(parents[0], renamed, renames_left - 1)
        return origins

    def _list_edits(self, head: str, paths: Sequence[str]) -> dict[str, list[tuple[Commit, FileEdit]]]:
        """Return the edits of each document, the latest first."""
        edits_by_path = defaultdict(list)
        for start in range(0, len(paths), _DOCUMENTS_PER_CALL):
            batch = paths[start : start + _DOCUMENTS_PER_CALL]
            commits = list_commits(self._repository, head, paths=batch)
            edits = read_file_edits(self._repository, commits, batch)
            for commit in reversed(commits):
                for edit in edits.get(commit.hash, ()):
                    edits_by_path[edit.path].append((commit, edit))
        return {path: edits_by_path[path] for path in paths if path in edits_by_path}

    def _find_additions(
        self, edits: Sequence[tuple[Commit, FileEdit]], targets: set[_WrittenTarget]
    ) -> Iterator[tuple[str, bool, set[_WrittenTarget]]]:
        """Yield `(commit, whether it added the document, targets)` for each commit that last added some targets.

        Merges are passed over, since they bring in what another commit added. So are targets not yet committed.
        """
        remaining = set(targets)
        for start in range(0, len(edits), _VERSIONS_PER_READ):
            batch = edits[start : start + _VERSIONS_PER_READ]
            blobs = {blob for _, edit in batch for blob in (edit.old, edit.new) if blob and blob.is_regular_file}
            contents = self._reader.read_files({blob.object_id: blob.object_id for blob in blobs})
            present = {blob_id: _select_present(remaining, data) for blob_id, data in contents}
            for index, (commit, edit) in enumerate(batch, start):
                old, new = (present.get(blob.object_id) if blob else set() for blob in (edit.old, edit.new))
                if old is None or new is None:
                    return
                if index == 0:
                    remaining &= new
                if len(commit.parents) < 2 and (added := remaining & new - old):
                    remaining -= added
                    yield commit.hash, edit.old is None, added
                if not remaining:
                    return


def _select_present(targets: set[_WrittenTarget], data: bytes | CheckError) -> set[_WrittenTarget] | None:
    """Return the targets that a version of a document has, or None if it could not be read."""
    if isinstance(data, CheckError):
        return None
    text = decode_text(data)
    ends_by_suffix = defaultdict(list)
    for match in _LINE_SUFFIX.finditer(text):
        ends_by_suffix[match[0]].append(match.end())
    return {
        target
        for target in targets
        for end in ends_by_suffix[target.line_suffix]
        if text.endswith(target.forms, 0, end)
    }
