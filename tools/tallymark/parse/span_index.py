"""Look up the entry or row that contains a position in a file."""

from bisect import bisect_right
from collections.abc import Iterable
from typing import Generic, TypeVar

from tallymark.model.entries import Entry, Row

ItemT = TypeVar("ItemT", Entry, Row)


class SpanIndex(Generic[ItemT]):
    """Entries or rows, grouped by file. Those of each file must be given in the order of the text."""

    def __init__(self, items: Iterable[ItemT]) -> None:
        self._items_by_path: dict[str, list[ItemT]] = {}
        for item in items:
            self._items_by_path.setdefault(item.place.path, []).append(item)

    def get_items_in(self, path: str) -> list[ItemT]:
        """Return the items of one file, in the order of the text."""
        return self._items_by_path.get(path, [])

    def find_item_at(self, path: str, offset: int) -> ItemT | None:
        """Return the last item that starts at or before an offset, if its span contains that offset."""
        items = self.get_items_in(path)
        index = bisect_right(items, offset, key=lambda item: item.span.start) - 1
        if index >= 0 and offset < items[index].span.end:
            return items[index]
        return None
