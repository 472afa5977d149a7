"""Which entry or row a position belongs to."""

from bisect import bisect_right
from collections.abc import Iterable
from typing import Generic, TypeVar

from tallymark.model.entries import Entry, Row

Holder = TypeVar("Holder", Entry, Row)


class Holders(Generic[Holder]):
    def __init__(self, holders: Iterable[Holder]) -> None:
        self._by_path: dict[str, list[Holder]] = {}
        for holder in holders:
            self._by_path.setdefault(holder.place.path, []).append(holder)

    def within(self, path: str) -> list[Holder]:
        return self._by_path.get(path, [])

    def at(self, path: str, offset: int) -> Holder | None:
        holders = self.within(path)
        index = bisect_right(holders, offset, key=lambda holder: holder.span.start)
        return holders[index - 1] if index and offset < holders[index - 1].span.end else None
