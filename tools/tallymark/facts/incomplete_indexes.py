"""Find the indexes that lack entries. The history is asked only about those."""

import posixpath
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence

from tallymark.model.entries import Entry
from tallymark.model.errors import CheckError
from tallymark.model.ids import IdKey
from tallymark.model.indexes import EntryIndex, IncompleteIndex
from tallymark.model.record import Record
from tallymark.parse.index_coverage import IndexCoverage
from tallymark.parse.indexes import IndexFinder
from tallymark.session.snapshots import Snapshot
from tallymark.syntax.link_targets import resolve_target
from tallymark.util.regexes import lazy_regex

# A list that nothing calls an index is taken for a selection once it has less than a third of the entries.
_MAX_ENTRIES_PER_LINE = 3
_MIN_ABANDONED_ENTRIES = 10
# `adrs-v0.md` or `old-index.md`
_OLD_FILE_NAME = lazy_regex(r"(?i)(?<![a-z])(?:v[0-9]|(?:old|legacy|archived?)(?![a-z]))")


def read_incomplete_indexes(snapshot: Snapshot) -> tuple[IncompleteIndex, ...]:
    """Return the indexes that listed every entry at some commit and now lack some, or for which that is unknown."""
    if len(snapshot.record.entries) < 2 or not snapshot.commit:
        return ()
    return tuple(_find_incomplete_indexes(snapshot))


def _find_incomplete_indexes(snapshot: Snapshot) -> Iterator[IncompleteIndex]:
    record = snapshot.record
    indexes = IndexFinder(record).find_all()
    if not indexes:
        return
    coverage = IndexCoverage(record)
    index_counts = Counter(index.path for index in indexes)
    pages = _IndexPages(record, indexes)
    for index in indexes:
        entries = pages.drop_entries_listed_elsewhere(index, coverage.list_entries_without_line(index))
        if found := _find_missing_entries(
            snapshot, coverage, index, entries, is_only_index=index_counts[index.path] == 1
        ):
            from tallymark.facts.index_edits import build_index_line_edits

            missing_entries, complete_at = found
            place = record.documents[index.path].source.to_place(index.lines[0].span.start)
            is_abandoned = _is_abandoned(record, index, missing_entries)
            edits = [] if is_abandoned else build_index_line_edits(record, index, missing_entries)
            yield IncompleteIndex(place, tuple(missing_entries), complete_at, tuple(edits), is_abandoned)


def _find_missing_entries(
    snapshot: Snapshot, coverage: IndexCoverage, index: EntryIndex, entries: Sequence[Entry], is_only_index: bool
) -> tuple[list[Entry], str | CheckError] | None:
    """Return those of the entries that the history says the index must have, with the commit that shows it.

    An error in place of the commit says why this clone cannot tell. None means that the index need have none of them.
    """
    required = coverage.select_required_entries(index, entries)
    with_inactive = coverage.select_required_entries(index, entries, once_had_inactive=True)
    searches = [(required, False)]
    if len(with_inactive) > len(required):
        searches.append((with_inactive, True))
    found = None
    for missing_entries, needs_inactive in searches:
        if not missing_entries or _is_too_short(index, missing_entries):
            continue
        from tallymark.facts.index_history import find_last_complete_commit

        try:
            commit = find_last_complete_commit(snapshot, index, missing_entries, is_only_index, needs_inactive)
        except CheckError as error:
            return found or (missing_entries, error)
        if not commit:
            break
        found = missing_entries, commit
    return found


def _is_abandoned(record: Record, index: EntryIndex, missing_entries: Sequence[Entry]) -> bool:
    """Tell whether an index outside the entries' folders lacks most of many entries, or is named as an old one."""
    folders = {posixpath.dirname(path) for path in record.entry_files} | set(record.entry_sources)
    if posixpath.dirname(index.path) in folders:
        return False
    lacks_most = len(missing_entries) >= _MIN_ABANDONED_ENTRIES and len(missing_entries) > len(index.keys)
    return lacks_most or _OLD_FILE_NAME.search(posixpath.basename(index.path)) is not None


def _is_too_short(index: EntryIndex, missing_entries: Sequence[Entry]) -> bool:
    """Tell whether a list has too few of the entries to be meant for all, or was started long after the first."""
    keys = index.keys
    line_count = len(keys)
    is_started_late = min(keys).is_numbered and max(entry.key for entry in missing_entries) < min(keys)
    if is_started_late and len(missing_entries) > max(line_count, 2):
        return True
    is_short = line_count < 2 or line_count * _MAX_ENTRIES_PER_LINE < line_count + len(missing_entries)
    return is_short and not index.is_named_as_index


class _IndexPages:
    """Tells which entries are on another page of an index.

    Such a page has no entry in common with the index, and is linked from it or is among the entries' files.
    """

    def __init__(self, record: Record, indexes: Sequence[EntryIndex]) -> None:
        self._record = record
        self._keys_by_path: defaultdict[str, list[set[IdKey]]] = defaultdict(list)
        for index in indexes:
            self._keys_by_path[index.path].append(index.keys)
        folders = tuple(f"{source}/" for source in record.entry_sources)
        self._keys_among_entries = {
            frozenset(keys) for path, pages in self._keys_by_path.items() if path.startswith(folders) for keys in pages
        }

    def drop_entries_listed_elsewhere(self, index: EntryIndex, entries: list[Entry]) -> list[Entry]:
        """Leave out the entries that another page of the index lists."""
        if not entries:
            return []
        keys = index.keys
        linked_paths = {resolve_target(index.path, link.target)[0] for link in self._record.documents[index.path].links}
        linked_pages = (page for path in linked_paths for page in self._keys_by_path.get(path, ()))
        keys_elsewhere = set[IdKey]().union(*filter(keys.isdisjoint, (*linked_pages, *self._keys_among_entries)))
        return [entry for entry in entries if entry.key not in keys_elsewhere]
