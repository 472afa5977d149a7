"""Search the history of an index for a commit at which it listed every entry."""

import posixpath
from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import NamedTuple
from urllib.parse import unquote

from tallymark.facts.losses.old_snapshots import OldSnapshotLoader
from tallymark.facts.missing_objects import fetch_blobs
from tallymark.git.renames import find_renames
from tallymark.git.repository import Repository
from tallymark.git.tree import Blob, raise_if_error
from tallymark.git.walk import iter_commit_changes, list_commits, read_blobs
from tallymark.model.entries import Entry
from tallymark.model.errors import UNSHALLOW_HINT, CheckError
from tallymark.model.ids import IdKey
from tallymark.model.indexes import EntryIndex
from tallymark.model.record import Record
from tallymark.parse.files import decode_text
from tallymark.parse.forms.filenames import get_entry_stem
from tallymark.parse.index_lines import normalize_title
from tallymark.parse.indexes import IndexFinder
from tallymark.session.snapshots import Snapshot
from tallymark.syntax.index_coverage import IndexCoverage
from tallymark.util.regexes import lazy_regex

# A line that may be a list item or a table row: `- a`, `1. a` or `a | b`
_ITEM_OR_ROW = lazy_regex(r"(?m)^(?:[ \t>]*+(?:[-*+]|[0-9]++[.)])[ \t]|[^|\n]*+\|).*+")
# The `12` of `ADR-0012`, but no part of `2026-12-01` after the year
_NUMBER = lazy_regex(r"(?<![0-9])(?<![0-9][-.])[0-9]{1,9}")
# `D1–D5`
_NUMBER_RANGE = lazy_regex(r"([0-9]{1,3})(?:[-–]|\.\.| to )[A-Z]+-?([0-9]{1,3})")
# The id that a line stands for is within this many characters of its start.
_NAME_LENGTH = 60
_MAX_LINE_LENGTH = 2000
# The `| 1 | [a](a.md) ` of `| 1 | [a](a.md) | b |`
_ROW_UP_TO_LINK = lazy_regex(r"\|.*?\]\([^|]*")
_MAX_RENAMES = 10
# A version that names none of this many of the oldest entries was no index of them.
_OLDEST_ENTRY_COUNT = 3


class _Version(NamedTuple):
    """A commit that changed the index's document."""

    commit: str
    path: str  # That of the document at this commit.
    blob: Blob
    entry_files: int  # One bit for each of today's entries, which is set if the commit has that entry's file.


class _CompleteIndex(NamedTuple):
    """An index of an old commit that listed every entry."""

    keys: frozenset[IdKey]
    columns: tuple[str, ...]  # Those of its first section.
    is_largest: bool  # Whether no other index of its document had more entries.


class _ListedNames:
    """What the lists and tables of a text may name. Searching the text is far quicker than reading an old record."""

    def __init__(self, text: str) -> None:
        self._lines = [_cut_after_link(line) for line in _ITEM_OR_ROW.findall(text)]
        self._numbers: set[int] = set()
        for line in self._lines:
            self._numbers.update(map(int, _NUMBER.findall(line, 0, _NAME_LENGTH)))
            for first, last in _NUMBER_RANGE.findall(line, 0, _NAME_LENGTH):
                self._numbers.update(range(int(first), int(last)))

    @cached_property
    def _letters(self) -> str:
        return normalize_title(unquote("\n".join(self._lines)))

    def has(self, entry: Entry) -> bool:
        """Tell whether a line has the entry's number, title, anchor or file name."""
        if entry.key.number in self._numbers:
            return True
        name = get_entry_stem(entry.place.path) if entry.form == "file" else entry.heading.anchor or entry.id
        return any(normalize_title(words) in self._letters for words in (name, entry.title))


def _cut_after_link(line: str) -> str:
    """Return a table row up to the end of the cell with its first link. The later cells are about other entries."""
    match = _ROW_UP_TO_LINK.match(line)
    return match[0] if match else line[:_MAX_LINE_LENGTH]


def find_complete_commit(
    snapshot: Snapshot, index: EntryIndex, missing_entries: Sequence[Entry], is_only_index: bool
) -> str | CheckError | None:
    """Return the last commit that wrote the index with every entry, or an error if this clone cannot tell.

    `is_only_index` says that its document has no other, so that it may once have had another shape.
    """
    try:
        for commit, old_index in _iter_complete_indexes(snapshot, index):
            if old_index.columns == index.sections[0].columns or (is_only_index and old_index.is_largest):
                return None if _is_cut_down(old_index, index, missing_entries) else commit
    except CheckError:
        if not snapshot.repository.is_partial:
            return None  # An old commit whose record cannot be read shows nothing.
        hint = "run the check without --offline, or in a clone that was made without --filter"
        return CheckError("this clone lacks old versions of the files", hint, status="pending")
    if snapshot.repository.is_shallow:
        return CheckError("this clone is shallow", UNSHALLOW_HINT, status="pending")
    return None


def _is_cut_down(old_index: _CompleteIndex, index: EntryIndex, missing_entries: Sequence[Entry]) -> bool:
    """Tell whether most of an index's lines were taken out, which makes a selection of it."""
    removed_count = sum(entry.key in old_index.keys for entry in missing_entries)
    return removed_count > max(len(index.keys), 2)


def _iter_complete_indexes(snapshot: Snapshot, index: EntryIndex) -> Iterator[tuple[str, _CompleteIndex]]:
    """Yield each index that the document had with every entry, and its commit. The newest is first."""
    loader = OldSnapshotLoader(snapshot.snapshots)
    known_indexes = snapshot.session.file_cache.get_results(("complete indexes", snapshot.record.entry_sources))
    entries = IndexCoverage(snapshot.record).list_entries_in_scope(index)
    listed_entries = sorted((line.entry for line in index.lines), key=lambda entry: entry.key)
    for versions in _list_versions_by_name(snapshot, index.path, entries):
        for version, text in _read_versions(snapshot, versions):
            key = (version.commit, version.path)
            if key not in known_indexes:
                names = _ListedNames(text)
                is_possible = any(map(names.has, listed_entries[:_OLDEST_ENTRY_COUNT]))
                is_possible = is_possible and all(
                    map(names.has, _list_present(snapshot.record, entries, version, text))
                )
                known_indexes[key] = _read_complete_indexes(snapshot, loader, version) if is_possible else []
            yield from ((version.commit, old_index) for old_index in known_indexes[key])


def _list_versions_by_name(snapshot: Snapshot, path: str, entries: Sequence[Entry]) -> Iterator[list[_Version]]:
    """Yield the versions of a document under its present name, and then under each earlier one."""
    repository = snapshot.repository.without_fetching()
    tip = str(snapshot.commit)
    for _ in range(_MAX_RENAMES):
        versions = _list_versions(repository, tip, path, entries)
        yield versions
        first_commit = versions[-1].commit if versions else None
        parents = repository.read_parents(first_commit) if first_commit else [tip]
        if not parents or not repository.resolve_commit(parents[0]):
            return
        tip = parents[0]
        old_paths = [old for old, new in find_renames(repository, tip, first_commit).items() if new == path]
        if not old_paths:
            return
        path = old_paths[0]


def _list_versions(repository: Repository, tip: str, path: str, entries: Sequence[Entry]) -> list[_Version]:
    """List the commits up to `tip` that wrote a document, the newest first."""
    bit_by_path = {entry.place.path: 1 << position for position, entry in enumerate(entries) if entry.form == "file"}
    paths = [path, posixpath.commonpath(list(bit_by_path)) or "."] if bit_by_path else [path]
    commits = list_commits(repository, "--full-history", "--simplify-merges", tip, paths=paths)
    files_by_commit: dict[str, int] = {}
    versions = []
    for commit, changes in zip(commits, iter_commit_changes(repository, commits, paths), strict=True):
        files = files_by_commit.get(commit.parents[0], 0) if commit.parents else 0
        for changed_path, blob in changes.items():
            bit = bit_by_path.get(changed_path, 0)
            files = files | bit if blob else files & ~bit
        files_by_commit[commit.hash] = files
        if blob := changes.get(path):
            versions.append(_Version(commit.hash, path, blob, files))
    return versions[::-1]


def _read_versions(snapshot: Snapshot, versions: Sequence[_Version]) -> Iterator[tuple[_Version, str]]:
    """Yield each version with its text. The newest is read first and alone, since it usually decides."""
    for batch in filter(None, (versions[:1], versions[1:])):
        blobs = [version.blob for version in batch]
        if snapshot.repository.is_partial:
            fetch_blobs(snapshot, [blob.object_id for blob in blobs])
        for version, (_, data) in zip(batch, read_blobs(snapshot.repository.without_fetching(), blobs), strict=True):
            yield version, decode_text(raise_if_error(data))


def _list_present(record: Record, entries: Sequence[Entry], version: _Version, text: str) -> Iterator[Entry]:
    """Yield those of today's entries whose file a commit has, or whose first line is in the version's text."""
    lines = set(text.split("\n"))
    for position, entry in enumerate(entries):
        has_file = version.entry_files >> position & 1
        if has_file or (entry.place.path == version.path and record.get_item_text(entry).partition("\n")[0] in lines):
            yield entry


def _read_complete_indexes(snapshot: Snapshot, loader: OldSnapshotLoader, version: _Version) -> list[_CompleteIndex]:
    """Return the indexes in a version of a document that list every entry of that commit."""
    sources = snapshot.record.entry_sources
    old = loader.load(version.commit, snapshot.config._replace(entries=dict.fromkeys(sources)))
    if not any(map(old.tree.has_path, sources)):
        old = loader.load(version.commit, snapshot.config._replace(entries={}))
    if snapshot.repository.is_partial:
        fetch_blobs(snapshot, [blob.object_id for path, blob in old.tree.files.items() if path.startswith(sources)])
    record = old.outline
    if snapshot.repository.is_partial and (finding := record.first_blocking_finding):
        raise CheckError(finding.message)
    document = record.documents.get(version.path) or old.parse(version.path, old.tree.read(version.path))
    coverage = IndexCoverage(record)
    return [
        _CompleteIndex(frozenset(index.keys), index.sections[0].columns, is_largest=position == 0)
        for position, index in enumerate(IndexFinder(record).find_in(document))
        if not coverage.list_unlisted_entries(index) and (len(index.keys) > 1 or index.is_named_as_index)
    ]
