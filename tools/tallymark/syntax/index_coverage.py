"""Work out which entries an index is meant to list."""

import posixpath
from collections.abc import Iterable

from tallymark.model.entries import Entry
from tallymark.model.indexes import EntryIndex, IndexSection
from tallymark.model.record import Record
from tallymark.syntax.supersession import find_superseded_ids
from tallymark.util.regexes import lazy_regex
from tallymark.util.values import get_first_word

IN_FORCE = "accepted"
PROPOSED = "proposed"
SUPERSEDED = "superseded"
_REJECTED = "rejected"
# An index that leaves out entries by status does so by these groups. Any other status is a group of its own.
_WORDS_BY_STATUS_GROUP = {
    IN_FORCE: "accepted active adopted approved current decided final implemented",
    PROPOSED: "draft drafts proposal proposed provisional wip",
    SUPERSEDED: "archived deprecated inactive obsolete replaced retired retracted superceded superseded",
    _REJECTED: "abandoned declined deferred rejected withdrawn",
    "open": "open outstanding pending unresolved",
    "closed": "closed fixed resolved",
}
_STATUS_GROUP_BY_WORD = {word: group for group, words in _WORDS_BY_STATUS_GROUP.items() for word in words.split()}
# Matches `accepted` or `draft`.
STATUS_WORD_PATTERN = f"(?:{'|'.join(_STATUS_GROUP_BY_WORD)})"
_OFTEN_OMITTED_GROUPS = (PROPOSED, SUPERSEDED, _REJECTED)
# `only accepted decisions`, `the decisions in force` or `a proposal is added once it is accepted`
_ONLY_ACCEPTED = lazy_regex(
    r"(?i)\b(?:only|lists?|shows?)\b[^.|\n]{0,30}\b(?:accepted|approved|adopted)\b|\bin (?:force|effect)\b"
    r"|\b(?:accepted|approved|adopted) (?:\w+ )?only\b"
    r"|\b(?:propos|draft)[^.|]{0,60}\b(?:not (?:listed|shown|included)|left out|omitted|excluded)\b"
    r"|\b(?:add|list|appear)[^.|]{0,40}\b(?:once|when|until|after)\b[^.|]{0,20}\b(?:accepted|approved)\b"
)
# `Superseded` or `in force`
_WORD = lazy_regex(r"in (?:force|effect)|[a-z]+")


def is_status_column(column: str) -> bool:
    """Tell whether a normalized column name is one such as `status`, `current status` or `state`."""
    return not {"status", "state"}.isdisjoint(column.split())


def find_named_statuses(text: str) -> set[str]:
    """Return the groups of the statuses that a text names."""
    words = _WORD.findall(text.lower())
    return {IN_FORCE if " " in word else _STATUS_GROUP_BY_WORD.get(word, "") for word in words} - {""}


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
        status = get_first_word(" ".join(entry.render_field("status"))).lower()
        return _STATUS_GROUP_BY_WORD.get(status, status or IN_FORCE)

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

    def list_unlisted_entries(self, index: EntryIndex) -> list[Entry]:
        """Return the entries in the index's scope that it has no line for, even if that is on purpose."""
        keys = index.keys
        return [entry for entry in self.list_entries_in_scope(index) if entry.key not in keys]

    def list_missing_entries(self, index: EntryIndex) -> list[Entry]:
        """Return the unlisted entries, but for those of a folder or a status that the index may leave out."""
        unlisted_entries = self.list_unlisted_entries(index)
        if not unlisted_entries:
            return []
        listed_entries = [line.entry for line in index.lines]
        folders = set(map(_get_folder, listed_entries))
        listed_groups = set(map(self.get_status_group, listed_entries))
        announced_groups = find_announced_statuses(index.sections)
        if self._shows_every_status(index):
            listed_groups.add(PROPOSED)

        def is_expected(group: str) -> bool:
            if announced_groups:
                return group in announced_groups or (group in listed_groups and group not in _OFTEN_OMITTED_GROUPS)
            return group in listed_groups or group not in _OFTEN_OMITTED_GROUPS

        entries = (entry for entry in unlisted_entries if _get_folder(entry) in folders)
        return [entry for entry in entries if is_expected(self.get_status_group(entry))]

    def _shows_every_status(self, index: EntryIndex) -> bool:
        """Tell whether an index gives a status on each line, and its document does not say that proposals wait."""
        document = self._record.documents[index.path]
        texts = (document.prose[line.span.start : line.span.end] for line in index.lines)
        has_column = any(is_status_column(column) for section in index.sections for column in section.columns)
        return (has_column or all(map(find_named_statuses, texts))) and not _ONLY_ACCEPTED.search(document.prose)


def find_announced_statuses(sections: Iterable[IndexSection]) -> set[str]:
    """Return the groups of the statuses that introduce the sections, or none unless each section has one."""
    groups_of_each_section = [find_named_statuses(section.label) for section in sections]
    return set().union(*groups_of_each_section) if all(groups_of_each_section) else set()


def _get_folder(entry: Entry) -> str:
    """Return the folder that holds an entry. For `0001-use-queues/README.md`, that is the next one up."""
    folder, name = posixpath.split(entry.place.path)
    has_own_folder = entry.form == "file" and name.lower().startswith(("readme.", "index."))
    return posixpath.dirname(folder) if has_own_folder else folder
