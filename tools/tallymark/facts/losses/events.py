"""A commit's deletion or change of a frozen entry, in the form in which it is cached."""

from typing import NamedTuple

from tallymark.diff.entry_identity import make_title_key
from tallymark.diff.naming import get_own_file_name
from tallymark.diff.words import WordingReader
from tallymark.model.config import AppendOnlyMode
from tallymark.model.entries import Entry
from tallymark.model.ids import IdKey
from tallymark.model.record import Record
from tallymark.util.digests import compute_sha256


class LossEvent(NamedTuple):
    """One frozen entry that one commit deleted or changed. It holds enough to see a remedy without the old record."""

    id: str
    commit: str
    parent: str  # The commit that still has the entry as it was.
    config_commit: str  # The commit whose settings the parent is read with. It is an earlier one if those are broken.
    mode: AppendOnlyMode  # `text` if the entry's words were frozen.
    is_deletion: bool
    file_name: str  # That of an entry which is a file of its own.
    title_digest: str
    words_digest: str
    older_ids: str  # The ids that the parent has, as `format_key` gives them, separated by spaces.

    def was_present_before(self, entry: Entry) -> bool:
        """Tell whether the entry was there before this event, and so cannot be about it."""
        return f" {format_key(entry.key)} " in f" {self.older_ids} "


def format_key(key: IdKey) -> str:
    """Return one spelling for an id."""
    return f"{key.series}{key.number}{key.letter}"


def digest_title(entry: Entry) -> str:
    """Return a digest of the words of an entry's title."""
    return compute_sha256(repr(make_title_key(entry)).encode())


def digest_words(reader: WordingReader, entry: Entry) -> str:
    """Return a digest of an entry's frozen words."""
    return compute_sha256(repr(reader.read_wording(entry).frozen_words).encode())


class EventBuilder:
    """Builds the events of one commit, given the record of its parent and, for a merge, that of the other side."""

    def __init__(
        self, commit: str, parent: str, config_commit: str, old_record: Record, other_side: Record | None
    ) -> None:
        self._commits = (commit, parent, config_commit)
        self._reader = WordingReader(old_record)
        older_keys = {*old_record.entries_by_key, *(other_side.entries_by_key if other_side else ())}
        self._older_ids = " ".join(map(format_key, sorted(older_keys)))

    def build(self, old_entry: Entry, mode: AppendOnlyMode, is_deletion: bool) -> LossEvent:
        """Return the event for one of the parent's entries."""
        return LossEvent(
            old_entry.id,
            *self._commits,
            mode="ids" if old_entry.is_draft else mode,
            is_deletion=is_deletion,
            file_name=get_own_file_name(old_entry),
            title_digest=digest_title(old_entry),
            words_digest=digest_words(self._reader, old_entry),
            older_ids=self._older_ids,
        )
