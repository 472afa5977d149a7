"""Work out which entries an index is meant to list."""

import posixpath
from collections.abc import Iterable, Sequence

from tallymark.model.document import Document
from tallymark.model.entries import Entry
from tallymark.model.indexes import EntryIndex, IndexSection
from tallymark.model.record import Record
from tallymark.parse.forms.filenames import get_containing_folder
from tallymark.syntax.status_words import (
    INACTIVE_GROUPS,
    PROPOSED,
    SUPERSEDED,
    classify_status,
    find_named_statuses,
    is_status_column,
)
from tallymark.syntax.supersession import find_superseded_ids
from tallymark.util.regexes import lazy_regex

# `only accepted decisions`, `the decisions in force` or `a proposal is added once it is accepted`
_ONLY_ACCEPTED = lazy_regex(
    r"(?i)\b(?:only|lists?|shows?)\b[^.|\n]{0,30}\b(?:accepted|approved|adopted)\b|\bin (?:force|effect)\b"
    r"|\b(?:accepted|approved|adopted) (?:\w+ )?only\b"
    r"|\b(?:propos|draft|supersed)[^.|]{0,60}\b(?:not (?:listed|shown|included)|left out|omitted|excluded)\b"
    r"|\b(?:add|list|appear)[^.|]{0,40}\b(?:once|when|until|after)\b[^.|]{0,20}\b(?:accepted|approved)\b"
)


class IndexCoverage:
    """Compares indexes with the entries of one record."""

    def __init__(self, record: Record) -> None:
        self._record = record
        self._superseded_keys = find_superseded_ids(record)

    def get_status_group(self, entry: Entry) -> str:
        """Return the group of an entry's status. An entry with no status is in force."""
        if entry.key in self._superseded_keys:
            return SUPERSEDED
        if entry.is_draft:
            return PROPOSED
        return classify_status(" ".join(entry.render_field("status")))

    def list_entries_in_scope(self, index: EntryIndex) -> list[Entry]:
        """Return an entry for each id of the series that the index lists.

        An index that keeps to its own file or its own folder answers only for that.
        """
        listed_entries = [line.entry for line in index.lines]
        series = {(entry.key.series, entry.key.is_numbered) for entry in listed_entries}
        prefixes = (index.path, posixpath.join(posixpath.dirname(index.path), ""), "")
        prefix = next(
            start for start in prefixes if all(entry.place.path.startswith(start) for entry in listed_entries)
        )
        entries = (entries[0] for entries in self._record.entries_by_key.values())
        entries = (entry for entry in entries if (entry.key.series, entry.key.is_numbered) in series)
        return [entry for entry in entries if entry.place.path.startswith(prefix)]

    def list_entries_without_line(self, index: EntryIndex) -> list[Entry]:
        """Return the entries in the index's scope that it has no line for, even if that is on purpose."""
        keys = index.keys
        return [entry for entry in self.list_entries_in_scope(index) if entry.key not in keys]

    def select_required_entries(
        self, index: EntryIndex, entries: Sequence[Entry], once_had_inactive: bool = False
    ) -> list[Entry]:
        """Return those of the entries that the index must have. It may leave out some folders and some statuses.

        `once_had_inactive` says that it once listed every entry while one was proposed, superseded or rejected.
        """
        if not entries:
            return []
        document = self._record.documents[index.path]
        listed_entries = [line.entry for line in index.lines]
        folders = set(map(_get_folder, listed_entries))
        groups = set(map(self.get_status_group, listed_entries))
        announced_groups = find_announced_statuses(index.sections)
        if announced_groups:
            groups = announced_groups | (groups - INACTIVE_GROUPS)
            if once_had_inactive:  # A section that has lost its last line still has its heading.
                groups |= find_named_statuses("\n".join(heading.text for heading in document.headings))
        elif not _ONLY_ACCEPTED.search(document.prose):
            if once_had_inactive:
                groups |= INACTIVE_GROUPS
            elif _shows_every_status(document, index):
                groups.add(PROPOSED)

        def is_required(group: str) -> bool:
            return group in groups or not (announced_groups or group in INACTIVE_GROUPS)

        return [
            entry for entry in entries if _get_folder(entry) in folders and is_required(self.get_status_group(entry))
        ]


def _shows_every_status(document: Document, index: EntryIndex) -> bool:
    """Tell whether an index has a column for the status, or gives one on each line."""
    texts = (document.prose[line.span.start : line.span.end] for line in index.lines)
    has_column = any(is_status_column(column) for section in index.sections for column in section.columns)
    return has_column or all(map(find_named_statuses, texts))


def find_announced_statuses(sections: Iterable[IndexSection]) -> set[str]:
    """Return the groups of the statuses that introduce the sections, or none unless each section has one."""
    groups_of_each_section = [find_named_statuses(section.label) for section in sections]
    return set().union(*groups_of_each_section) if all(groups_of_each_section) else set()


def _get_folder(entry: Entry) -> str:
    path = entry.place.path
    return get_containing_folder(path) if entry.form == "file" else posixpath.dirname(path)
