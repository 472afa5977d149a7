"""The ids of the frozen entries that the default branch has deleted, which no other entry may take."""

from collections import defaultdict

from tallymark.facts.base import list_deletions
from tallymark.facts.losses.events import digest_title
from tallymark.model.entries import Entry, Item
from tallymark.model.ids import IdKey, parse_id
from tallymark.session.snapshots import Snapshot


class DeletedIds:
    """The deleted ids, as far as the history can be read. `check` reports it if that is not far enough."""

    def __init__(self, snapshot: Snapshot) -> None:
        self._titles_by_key: defaultdict[IdKey, set[str]] = defaultdict(set)
        for event in list_deletions(snapshot):
            self._titles_by_key[parse_id(event.id)].add(event.title_digest)

    def is_taken_by(self, item: Item) -> bool:
        """Tell whether an item has a deleted id, and is not that entry put back."""
        titles = self._titles_by_key.get(item.key)
        return titles is not None and not (isinstance(item, Entry) and digest_title(item) in titles)

    def list_keys(self, series: str) -> list[IdKey]:
        """Return the keys of the deleted ids of a series."""
        return [key for key in self._titles_by_key if key.series == series]
