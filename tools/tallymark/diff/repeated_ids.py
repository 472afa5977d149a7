"""Recognise the changes that rid a record of a repeated id, as `reconcile` makes them after a clean merge."""

import re
from collections.abc import Callable, Iterable
from functools import cached_property

from tallymark.diff.words import WordingReader
from tallymark.model.entries import Entry
from tallymark.model.ids import ADR_SERIES
from tallymark.model.record import Record


def mask_id_numbers(words: Iterable[str], series: Iterable[str], is_masked: Callable[[int], bool]) -> str:
    """Join the words, with `#` for the numbers that `is_masked` selects in the ids of these series.

    That is the number in "E5", "DRV - 05" or "ADR 5", and in "0005" if ADR is one of the series. "p95" has none.
    """
    names = sorted(set(series))
    prefixes = [
        rf"\b(?i:{re.escape(name)})(?: - | )?" if name == ADR_SERIES else rf"\b{name}(?: - )?" for name in names
    ]
    if ADR_SERIES in names:
        prefixes.append(r"(?<!\. )\b(?=0[0-9]{2})")
    pattern = rf"(?P<prefix>{'|'.join(prefixes)})(?P<number>[0-9]{{1,20}})"

    def mask(match: re.Match[str]) -> str:
        return f"{match['prefix']}#" if is_masked(int(match["number"])) else match[0]

    return re.sub(pattern, mask, " ".join(words))


class RepeatedIdRepair:
    """Compares an old record that may repeat ids with a new one that does not."""

    def __init__(self, old: Record, new: Record) -> None:
        self._old = old
        self._new = new
        self._first_numbers: dict[str, int] = {}  # The lowest number that each series repeated, and repeats no more.
        for key in sorted(key for key, entries in old.entries_by_key.items() if len(entries) > 1):
            if key.is_numbered and len(new.entries_by_key.get(key, ())) == 1:
                self._first_numbers.setdefault(key.series, key.number)

    def keeps(self, old_entry: Entry) -> bool:
        """Tell whether the new record has the entry's words, in which only numbers from the repeated one on differ."""
        if not self._first_numbers:
            return False
        key = old_entry.key
        may_move = key.number >= self._first_numbers.get(key.series, key.number + 1)
        old_reader, new_reader = self._readers
        words = self._read_words(old_reader, old_entry)
        return any(
            self._read_words(new_reader, entry) == words
            for entry in self._new.entries
            if entry.key == key or (may_move and entry.key.series == key.series and entry.key > key)
        )

    @cached_property
    def _readers(self) -> tuple[WordingReader, WordingReader]:
        return WordingReader(self._old), WordingReader(self._new)

    def _read_words(self, reader: WordingReader, entry: Entry) -> str:
        first_number = min(self._first_numbers.values())
        words = reader.read_wording(entry).frozen_words
        return mask_id_numbers(words, self._first_numbers, lambda number: number >= first_number)
