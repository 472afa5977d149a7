"""Recognise the changes that rid a record of a repeated id, as `reconcile` makes them after a clean merge."""

from functools import cached_property

from tallymark.diff.words import WordingReader
from tallymark.model.entries import Entry
from tallymark.model.record import Record
from tallymark.util.regexes import lazy_regex

# Among words that are joined by spaces, the number in "E5", "DRV - 05", "ADR 5" or "0005", but not in "5 days"
ID_NUMBER_IN_WORDS = lazy_regex(r"(?:(?<=[A-Za-z])|(?<=[A-Z] - )|(?<=ADR )|\b(?=0))[0-9]{1,20}")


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
        words = " ".join(reader.read_wording(entry).frozen_words)
        return ID_NUMBER_IN_WORDS.sub(lambda number: "#" if int(number[0]) >= first_number else number[0], words)
