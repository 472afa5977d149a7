"""Find the indexes that lack entries. The history is asked only about those."""

import posixpath
from collections.abc import Iterator, Sequence

from tallymark.model.entries import Entry
from tallymark.model.indexes import EntryIndex, IncompleteIndex
from tallymark.model.record import Record
from tallymark.parse.index_lines import resolve_link_target
from tallymark.parse.indexes import IndexFinder
from tallymark.session.snapshots import Snapshot
from tallymark.syntax.index_coverage import IndexCoverage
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
    for index in indexes:
        missing_entries = _drop_entries_listed_elsewhere(record, index, coverage.list_missing_entries(index), indexes)
        if not missing_entries or _is_too_short(index, missing_entries):
            continue
        from tallymark.facts.index_history import find_complete_commit
        from tallymark.fixes.index_lines import build_index_line_edits

        is_only_index = sum(other.path == index.path for other in indexes) == 1
        if complete_at := find_complete_commit(snapshot, index, missing_entries, is_only_index):
            place = record.documents[index.path].source.to_place(index.lines[0].span.start)
            is_abandoned = _is_abandoned(record, index, missing_entries)
            edits = [] if is_abandoned else build_index_line_edits(record, index, missing_entries)
            yield IncompleteIndex(place, tuple(missing_entries), complete_at, tuple(edits), is_abandoned)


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


def _drop_entries_listed_elsewhere(
    record: Record, index: EntryIndex, entries: Sequence[Entry], indexes: Sequence[EntryIndex]
) -> list[Entry]:
    """Leave out the entries that another page of the index lists.

    Such a page has no entry in common with it, and is linked from it or is among the entries' files.
    """
    if not entries:
        return []
    keys = index.keys
    document = record.documents[index.path]
    linked_paths = {resolve_link_target(document, link)[0] for link in document.links}
    folders = tuple(f"{source}/" for source in record.entry_sources)
    pages = (other for other in indexes if other.path in linked_paths or other.path.startswith(folders))
    keys_elsewhere = set().union(*(page.keys for page in pages if keys.isdisjoint(page.keys)))
    return [entry for entry in entries if entry.key not in keys_elsewhere]
