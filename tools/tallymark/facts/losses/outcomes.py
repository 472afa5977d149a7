"""Decide which loss events still stand: those whose entry is neither restored nor named by a newer entry."""

from collections import defaultdict
from collections.abc import Collection, Iterable
from functools import cached_property

from tallymark.diff.entry_identity import has_similar_words
from tallymark.diff.entry_losses import find_entry_losses
from tallymark.diff.naming import find_naming_entries
from tallymark.diff.words import WordingReader
from tallymark.facts.allowed_edits import add_lasting_allowed_edits
from tallymark.facts.losses.events import LossEvent, digest_title, digest_words
from tallymark.facts.losses.old_snapshots import OldSnapshotLoader
from tallymark.facts.renames import RenameFinder
from tallymark.model.config import AppendOnlyMode
from tallymark.model.facts import Base
from tallymark.model.ids import IdKey, parse_id
from tallymark.model.losses import EntryLoss, LastingLoss
from tallymark.session.snapshots import Snapshot


class LossOutcomes:
    """Compares a snapshot with the versions of its entries that earlier commits deleted or changed."""

    def __init__(self, snapshot: Snapshot, events: Iterable[LossEvent], renames: RenameFinder) -> None:
        self._snapshot = snapshot
        self._record = snapshot.record
        self._renames = renames
        self._loader = OldSnapshotLoader(snapshot.snapshots)
        self._comparisons: dict[tuple[str, AppendOnlyMode], dict[IdKey, EntryLoss]] = {}
        self._events_by_key: defaultdict[IdKey, list[LossEvent]] = defaultdict(list)
        for event in events:
            if snapshot.ancestors.find_by_prefix(event.commit):  # The snapshot may be behind the default branch.
                self._events_by_key[parse_id(event.id)].append(event)

    def list_lasting_losses(self, published_tip: str | None) -> list[LastingLoss]:
        """Return at most one loss for each entry, that of its first event which stands."""
        losses = []
        for key in sorted(self._events_by_key):
            if found := self._find_lost_words(key) or self._find_lost_id(key):
                event, loss = found
                is_published = bool(
                    published_tip and self._snapshot.repository.is_ancestor(event.parent, published_tip)
                )
                losses.append(LastingLoss(loss, event.commit, event.parent, is_published))
        return losses

    def select_restored_keys(self, keys: Collection[IdKey]) -> frozenset[IdKey]:
        """Return those of the entries that have words back which they had while they were frozen."""
        return frozenset(key for key in keys if key in self._events_by_key and self._has_old_words_back(key))

    def list_named_deletions(self) -> frozenset[IdKey]:
        """Return the keys of the deleted entries that a newer entry names."""
        missing_keys = (key for key in self._events_by_key if key not in self._record.entries_by_key)
        return frozenset(key for key in missing_keys if self._is_named_by_newer_entry(self._events_by_key[key][-1]))

    def _find_lost_words(self, key: IdKey) -> tuple[LossEvent, EntryLoss] | None:
        """Return the first event under `text` that no newer entry names and its loss, unless the words are back."""
        if self._snapshot.config.append_only != "text":
            return None
        events = self._list_text_events(key)
        if not events or self._is_named_by_newer_entry(events[-1]):
            return None
        if self._has_old_words_back(key):
            return None
        return events[-1], self._compare(events[-1], "text")[key]

    def _list_text_events(self, key: IdKey) -> list[LossEvent]:
        """List the entry's events under `text`, up to the first that no newer entry names.

        What a later event changed was not the frozen text, but a change to it.
        """
        events = []
        for event in self._events_by_key[key]:
            if event.mode == "text":
                events.append(event)
                if not self._is_named_by_newer_entry(event):
                    break
        return events

    def _has_old_words_back(self, key: IdKey) -> bool:
        """Tell whether the entry reads as it did before one of those events."""
        events = self._list_text_events(key)
        entries = [entry for entry in self._record.entries_by_key.get(key, ()) if not entry.is_draft]
        digests = {digest_words(self._wording_reader, entry) for entry in entries}
        if any(event.words_digest in digests for event in events):
            return True
        return any(key not in self._compare(event, "text") for event in events)

    def _find_lost_id(self, key: IdKey) -> tuple[LossEvent, EntryLoss] | None:
        """Return the first deletion that no newer entry names, if its entry is gone or another has taken its id."""
        entries = self._record.entries_by_key.get(key, ())
        if any(entry.is_retracted for entry in entries):  # That is how a lost number is kept.
            return None
        titles = set(map(digest_title, entries))
        for event in (event for event in self._events_by_key[key] if event.is_deletion):
            is_restored = event.title_digest in titles
            if is_restored or self._is_named_by_newer_entry(event):
                continue
            if loss := self._compare(event, "ids").get(key):
                return event, loss
            if entries:
                old_record = self._load_parent(event).outline
                old_entry = old_record.entries_by_key[key][0]
                if not has_similar_words(old_record, old_entry, self._record, entries[0]):
                    return event, EntryLoss("replaced", old_entry, entries[0], entries[0].place)
        return None

    def _is_named_by_newer_entry(self, event: LossEvent) -> bool:
        """Tell whether an entry that was added with the event, or after it, names its entry."""
        naming_entries = find_naming_entries(self._record, event.id, event.file_name)
        return any(not event.was_present_before(entry) for entry in naming_entries)

    @cached_property
    def _wording_reader(self) -> WordingReader:
        return WordingReader(self._record)

    def _load_parent(self, event: LossEvent) -> Snapshot:
        return self._loader.load(event.parent, self._loader.load(event.config_commit).config)

    def _compare(self, event: LossEvent, mode: AppendOnlyMode) -> dict[IdKey, EntryLoss]:
        """Return what the record has lost since the event's parent, by the key of the old entry."""
        if (event.parent, mode) not in self._comparisons:
            old = self._load_parent(event)
            base = Base(event.parent, old.outline, mode)
            if mode == "text":
                base = add_lasting_allowed_edits(old, self._snapshot, self._record, base, self._renames)
            losses = find_entry_losses(base, self._record)
            self._comparisons[event.parent, mode] = {loss.old_entry.key: loss for loss in losses}
        return self._comparisons[event.parent, mode]
