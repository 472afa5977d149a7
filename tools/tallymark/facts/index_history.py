"""Search the history of an index for a commit at which it listed every entry."""

import posixpath
from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import NamedTuple
from urllib.parse import unquote

from tallymark.facts.losses.old_snapshots import OldSnapshotLoader
from tallymark.facts.missing_objects import fetch_blobs
from tallymark.git.renames import find_renames
from tallymark.git.tree import Blob, raise_if_error
from tallymark.git.walk import iter_commit_changes, list_commits, read_blobs
from tallymark.model.entries import Entry
from tallymark.model.errors import UNSHALLOW_HINT, CheckError
from tallymark.model.ids import IdKey
from tallymark.model.indexes import EntryIndex
from tallymark.model.record import Record
from tallymark.parse.files import decode_text
from tallymark.parse.forms.filenames import get_entry_stem
from tallymark.parse.index_coverage import IndexCoverage
from tallymark.parse.index_lines import to_comparable_text
from tallymark.parse.indexes import IndexFinder
from tallymark.session.snapshots import Snapshot
from tallymark.syntax.id_runs import read_id_run
from tallymark.syntax.status_words import INACTIVE_GROUPS, INACTIVE_WORD_PATTERN
from tallymark.util.regexes import lazy_regex

# A line that may be a list item or a table row: `- a`, `1. a` or `a | b`
_ITEM_OR_ROW = lazy_regex(r"(?m)^(?:[ \t>]*+(?:[-*+]|[0-9]++[.)])[ \t]|[^|\n]*+\|).*+")
# The `12` of `ADR-0012`, but no part of `2026-12-01` after the year
_NUMBER = lazy_regex(r"(?<![0-9])(?<![0-9][-.])[0-9]{1,9}")
# A sign that an entry is not in force: `Status: Proposed`, `| rejected`, `draft: true` or `Supersedes ADR 4`
_INACTIVE_SIGN = lazy_regex(
    rf"(?i)(?:\bstat(?:us|e)\W{{0,20}}+|[|(\[][^\w\n]{{0,4}}+)(?:{INACTIVE_WORD_PATTERN}|not|no longer|in|under)\b"
    r"|\ndraft: true|\b(?:supersede|retract|replace)(?:s|e?d.by)\W{1,8}+(?:\[|\w*+\W?[0-9]|\w+[-0-9])"
)
# The id that a line stands for is within this many characters of its start.
_NAME_LENGTH = 60
_MAX_LINE_LENGTH = 2000
# The `| 1 | [a](a.md) ` of `| 1 | [a](a.md) | b |`
_ROW_UP_TO_LINK = lazy_regex(r"\|.*?\]\([^|]*")
_MAX_RENAMES = 10
# A version that names none of this many of the oldest entries was no index of them.
_OLDEST_ENTRY_COUNT = 3


class _Version(NamedTuple):
    """The index's document at a commit."""

    commit: str
    path: str  # That of the document at this commit.
    blob: Blob
    entry_files: int  # One bit for each of today's entries, which is set if the commit has that entry's file.
    inactive_paths: frozenset[str]  # The files of entries that may not be in force there, if that was looked for.


class _CompleteIndex(NamedTuple):
    """An index of an old commit that listed every entry."""

    keys: frozenset[IdKey]
    columns: tuple[str, ...]  # Those of its first section.
    is_largest: bool  # Whether no other index of its document had more entries.
    has_inactive: bool  # Whether one of its entries was proposed, superseded or rejected.


class _ListedNames:
    """What the lists and tables of a text may name. Searching the text is far quicker than reading an old record."""

    def __init__(self, text: str) -> None:
        self._lines = [_cut_after_link(line) for line in _ITEM_OR_ROW.findall(text)]
        self._numbers: set[int] = set()
        for line in self._lines:
            for number in _NUMBER.finditer(line, 0, _NAME_LENGTH):
                self._numbers.add(int(number[0]))
                self._numbers.update(id.number for id in read_id_run(line, number.start(), _NAME_LENGTH))

    @cached_property
    def _letters(self) -> str:
        return to_comparable_text(unquote("\n".join(self._lines)))

    def has(self, entry: Entry) -> bool:
        """Tell whether a line has the entry's number, title, anchor or file name."""
        if entry.key.number in self._numbers:
            return True
        name = get_entry_stem(entry.place.path) if entry.form == "file" else entry.heading.anchor or entry.id
        return any(to_comparable_text(words) in self._letters for words in (name, entry.title))


def _cut_after_link(line: str) -> str:
    """Return a table row up to the end of the cell with its first link. The later cells are about other entries."""
    match = _ROW_UP_TO_LINK.match(line)
    return match[0] if match else line[:_MAX_LINE_LENGTH]


def find_last_complete_commit(
    snapshot: Snapshot, index: EntryIndex, missing_entries: Sequence[Entry], is_only_index: bool, needs_inactive: bool
) -> str | None:
    """Return the last commit that wrote the index with every entry. Raise CheckError if this clone cannot tell.

    Return None if there is no such commit, or if the index has since been cut down to a selection. `is_only_index`
    says that its document has no other, so that it may once have had another shape. With `needs_inactive`, a commit
    counts only if one of the entries was then proposed, superseded or rejected.
    """
    try:
        for commit, old_index in _iter_complete_indexes(snapshot, index, needs_inactive):
            is_same_index = old_index.columns == index.sections[0].columns or (is_only_index and old_index.is_largest)
            if is_same_index and (old_index.has_inactive or not needs_inactive):
                return None if _is_cut_down(old_index, index, missing_entries) else commit
    except CheckError as error:
        if not snapshot.repository.is_partial:
            return None  # An old commit whose record cannot be read shows nothing.
        hint = "run the check without --offline, or in a clone that was made without --filter"
        raise CheckError("this clone lacks old versions of the files", hint, status="pending") from error
    if snapshot.repository.is_shallow:
        raise CheckError("this clone is shallow", UNSHALLOW_HINT, status="pending")
    return None


def _is_cut_down(old_index: _CompleteIndex, index: EntryIndex, missing_entries: Sequence[Entry]) -> bool:
    """Tell whether most of an index's lines were taken out, which makes a selection of it."""
    removed_count = sum(entry.key in old_index.keys for entry in missing_entries)
    return removed_count > max(len(index.keys), 2)


def _iter_complete_indexes(
    snapshot: Snapshot, index: EntryIndex, needs_inactive: bool
) -> Iterator[tuple[str, _CompleteIndex]]:
    """Yield each index that the document had with every entry, and its commit. The newest is first."""
    loader = OldSnapshotLoader(snapshot.snapshots)
    known_indexes = snapshot.session.file_cache.get_results(("complete indexes", snapshot.record.entry_sources))
    entries = IndexCoverage(snapshot.record).list_entries_in_scope(index)
    listed_entries = sorted((line.entry for line in index.lines), key=lambda entry: entry.key)
    for versions in _list_versions_by_name(snapshot, index.path, entries, needs_inactive):
        candidates = [version for version in versions if version.inactive_paths or not needs_inactive]
        for version, text in _read_versions(snapshot, candidates):
            key = (version.commit, version.path)
            if key not in known_indexes:
                names = _ListedNames(text)
                is_possible = any(map(names.has, listed_entries[:_OLDEST_ENTRY_COUNT]))
                is_possible = is_possible and all(
                    map(names.has, _list_present(snapshot.record, entries, version, text))
                )
                known_indexes[key] = _read_complete_indexes(snapshot, loader, version) if is_possible else []
            yield from ((version.commit, old_index) for old_index in known_indexes[key])


def _list_versions_by_name(
    snapshot: Snapshot, path: str, entries: Sequence[Entry], needs_inactive: bool
) -> Iterator[list[_Version]]:
    """Yield the versions of a document under its present name, and then under each earlier one."""
    repository = snapshot.repository.without_fetching()
    tip = str(snapshot.commit)
    for _ in range(_MAX_RENAMES):
        versions = _list_versions(snapshot, tip, path, entries, needs_inactive)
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


def _list_versions(
    snapshot: Snapshot, tip: str, path: str, entries: Sequence[Entry], needs_inactive: bool
) -> list[_Version]:
    """List the commits up to `tip` that wrote a document, the newest first.

    With `needs_inactive`, also list those at which an entry may have ceased to be in force.
    """
    repository = snapshot.repository.without_fetching()
    bit_by_path = {entry.place.path: 1 << position for position, entry in enumerate(entries) if entry.form == "file"}
    status_paths = {entry.place.path for entry in entries if needs_inactive}
    entry_paths = [*bit_by_path, *status_paths]
    paths = [path, posixpath.commonpath(entry_paths) or "."] if entry_paths else [path]
    commits = list_commits(repository, "--full-history", "--simplify-merges", tip, paths=paths)
    all_changes = list(iter_commit_changes(repository, commits, paths))
    entry_blobs = (blob for changes in all_changes for name, blob in changes.items() if blob and name in status_paths)
    texts = _read_texts(snapshot, list(dict.fromkeys(entry_blobs)))
    inactive_blobs = {blob for blob, text in texts if _INACTIVE_SIGN.search(text)}
    states: dict[str, tuple[Blob | None, int, frozenset[str]]] = {}  # The last three fields of a version, by commit.
    versions = []
    for commit, changes in zip(commits, all_changes, strict=True):
        document, files, inactive_paths = states.get(next(iter(commit.parents), ""), (None, 0, frozenset()))
        for changed_path, blob in changes.items():
            bit = bit_by_path.get(changed_path, 0)
            files = files | bit if blob else files & ~bit
        changed_to_inactive = {name for name, blob in changes.items() if blob in inactive_blobs}
        if changed_to_inactive or not inactive_paths.isdisjoint(changes):
            inactive_paths = inactive_paths.difference(changes) | changed_to_inactive
        document = changes.get(path, document)
        states[commit.hash] = document, files, inactive_paths
        if document and (path in changes or changed_to_inactive):
            versions.append(_Version(commit.hash, path, document, files, inactive_paths))
    return versions[::-1]


def _read_texts(snapshot: Snapshot, blobs: Sequence[Blob]) -> Iterator[tuple[Blob, str]]:
    """Yield each blob with its text. A partial clone fetches those that it lacks."""
    if not blobs:
        return
    if snapshot.repository.is_partial:
        fetch_blobs(snapshot, [blob.object_id for blob in blobs])
    for blob, (_, data) in zip(blobs, read_blobs(snapshot.repository.without_fetching(), blobs), strict=True):
        yield blob, decode_text(raise_if_error(data))


def _read_versions(snapshot: Snapshot, versions: Sequence[_Version]) -> Iterator[tuple[_Version, str]]:
    """Yield each version with its text. The newest is read first and alone, since it usually decides."""
    for batch in (versions[:1], versions[1:]):
        texts = _read_texts(snapshot, [version.blob for version in batch])
        yield from ((version, text) for version, (_, text) in zip(batch, texts, strict=True))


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
        _CompleteIndex(
            frozenset(index.keys),
            index.sections[0].columns,
            is_largest=position == 0,
            has_inactive=any(coverage.get_status_group(line.entry) in INACTIVE_GROUPS for line in index.lines),
        )
        for position, index in enumerate(IndexFinder(record).find_in(document))
        if not coverage.list_entries_without_line(index) and (len(index.keys) > 1 or index.is_named_as_index)
    ]
