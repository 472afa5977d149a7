"""Which entry or row a position belongs to."""

from bisect import bisect_right
from collections.abc import Iterable
from typing import Generic, TypeVar

from tallymark.model.entries import Entry, Row

ItemT = TypeVar("ItemT", Entry, Row)


class SpanIndex(Generic[ItemT]):
    def __init__(self, holders: Iterable[ItemT]) -> None:
        self._by_path: dict[str, list[ItemT]] = {}
        for holder in holders:
            self._by_path.setdefault(holder.place.path, []).append(holder)

    def get_items_in(self, path: str) -> list[ItemT]:
        return self._by_path.get(path, [])

    def find_item_at(self, path: str, offset: int) -> ItemT | None:
        holders = self.get_items_in(path)
        index = bisect_right(holders, offset, key=lambda holder: holder.span.start)
        return holders[index - 1] if index and offset < holders[index - 1].span.end else None
