"""Add a line for a new entry to each table or list that is an index of its series."""

from collections.abc import Iterator, Mapping

from tallymark.facts.index_edits import build_index_line_edits
from tallymark.model.entries import Entry
from tallymark.model.findings import Edit
from tallymark.model.indexes import EntryIndex
from tallymark.model.record import Record
from tallymark.parse.index_coverage import IndexCoverage, find_announced_statuses
from tallymark.parse.indexes import IndexFinder


def build_index_edits(record: Record, entry: Entry, fields: Mapping[str, str]) -> Iterator[Edit]:
    """Yield the edits that add a new entry to each index. `fields` has its values by normalized field name."""
    coverage = IndexCoverage(record)
    for index in IndexFinder(record, should_search_entries=True).find_all():
        if _is_kept_up(record, index, entry, coverage):
            yield from build_index_line_edits(record, index, [entry], fields, may_guess=True)


def _is_kept_up(record: Record, index: EntryIndex, entry: Entry, coverage: IndexCoverage) -> bool:
    """Tell whether an index has the other entries that it is meant to list, and is meant to list this one."""
    unlisted_entries = coverage.list_entries_without_line(index)
    unlisted_keys = {other.key for other in unlisted_entries}
    if entry.key not in unlisted_keys:
        return False
    if len(index.keys) < 2 and not index.is_named_as_index and index.path not in record.record_files:
        return False
    missing_keys = {other.key for other in coverage.select_required_entries(index, unlisted_entries)}
    is_selective = unlisted_keys != {entry.key} or bool(find_announced_statuses(index.sections))
    if entry.key not in missing_keys and is_selective:
        return False
    other_missing_keys = missing_keys - {entry.key}
    if not other_missing_keys:
        return True
    # An index can be started late. Then it has every entry from its first on.
    first_key = min(key for key in index.keys if key.series == entry.key.series)
    has_newest = all(key < max(index.keys) for key in other_missing_keys if key.series == entry.key.series)
    is_started_late = all(key < first_key for key in other_missing_keys if key.series == entry.key.series)
    is_in_record = index.path in record.record_files
    return index.is_named_as_index and (is_started_late or (is_in_record and has_newest))
