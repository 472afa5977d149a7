"""Which entry of one branch is which of another, where a number may not tell."""

from collections import Counter, defaultdict
from functools import cached_property

from tallymark.diff.words import TITLE_STATUS_PATTERN, WORD_PATTERN, WordingReader
from tallymark.model.entries import Entry
from tallymark.model.ids import ID_PATTERN, IdKey
from tallymark.model.record import Record
from tallymark.util.regexes import lazy_regex
from tallymark.util.values import find_date

_MOSTLY = 0.9
_MOST_ON_A_DAY = 50
_ID = lazy_regex(rf"(?<![^\W_]){ID_PATTERN}")


def make_title_key(entry: Entry) -> tuple[str, ...]:
    """Its series and the words of its title, which neither a renumbering nor a retraction changes."""
    return entry.key.series, *WORD_PATTERN.findall(
        _ID.sub("ID", TITLE_STATUS_PATTERN.sub("", entry.title)).lower().rstrip(". ")
    )


class EntryMatcher:
    """Two entries are one, as after a squash, if they have one title and a body that was at most touched up."""

    def __init__(self, ours: Record, theirs: Record) -> None:
        self._ours, self._theirs = ours, theirs

    @cached_property
    def _words(self) -> tuple[WordingReader, WordingReader]:
        return WordingReader(self._ours), WordingReader(self._theirs)

    def is_same_entry(self, ours: Entry, theirs: Entry) -> bool:
        if make_title_key(ours) != make_title_key(theirs):
            return False
        bodies = []
        for words, entry in zip(self._words, (ours, theirs), strict=True):
            body = (
                Counter(words.read_wording(entry).frozen_words) - Counter(WORD_PATTERN.findall(entry.title))
            ).elements()
            bodies.append(
                Counter(
                    body if ours.key == theirs.key else (_ID.sub("ID", word) for word in body if not word.isdigit())
                )
            )
        shorter, longer = sorted(bodies, key=Counter.total)
        return (shorter & longer).total() >= _MOSTLY * shorter.total()

    @cached_property
    def shared_entries(self) -> dict[IdKey, Entry]:
        """For each id, our entry that they have under it too."""
        ours, theirs, shared = self._ours.entries_by_key, self._theirs.entries_by_key, {}
        for key in ours.keys() & theirs.keys():
            texts = {self._theirs.get_item_text(entry).rstrip() for entry in theirs[key]}
            identical = (entry for entry in ours[key] if self._ours.get_item_text(entry).rstrip() in texts)
            alike = (entry for entry in ours[key] for twin in theirs[key] if self.is_same_entry(entry, twin))
            if entry := next(identical, None) or next(alike, None):
                shared[key] = entry
        return shared

    @cached_property
    def renumbered_entries(self) -> dict[IdKey, Entry]:
        """For each id of ours, their entry that is the same under another."""
        others = {
            make_title_key(entry): entry
            for entry in self._theirs.entries
            if entry.key.is_numbered and entry.key not in self.shared_entries
        }
        ours = (entry for entry in self._ours.entries if entry.key.is_numbered and entry.key not in self.shared_entries)
        return {
            one.key: twin
            for one in ours
            if (twin := others.pop(make_title_key(one), None)) and self.is_same_entry(one, twin)
        }


def find_dropped_entries(side: Record, other: Record, fork: Record, joined: Record) -> list[Entry]:
    """The entries that a side added, and that the joined record has under no number and no new title."""
    known = {make_title_key(entry) for record in (side, other) for entry in record.entries}
    there = {make_title_key(entry) for record in (fork, joined) for entry in record.entries}
    retitled = {
        joined.get_item_text(entry).partition("\n")[2].strip()
        for entry in joined.entries
        if make_title_key(entry) not in known
    }
    missing = (
        entry for entry in side.entries if entry.key not in fork.items_by_key and make_title_key(entry) not in there
    )
    return [entry for entry in missing if side.get_item_text(entry).partition("\n")[2].strip() not in retitled]


def find_retitled_entries(old: Record, new: Record) -> dict[IdKey, Entry]:
    """A dated entry's id has its title in it. So for each that is gone, the new one that took its place.

    That has its body, or else its date and half of its words.
    """
    gone = [entry for entry in old.entries if entry.key.is_dated and entry.key not in new.entries_by_key]
    fresh: defaultdict[object, list[Entry]] = defaultdict(list)
    for entry in (
        entry for entry in new.entries if gone and entry.key.is_dated and entry.key not in old.entries_by_key
    ):
        fresh[_body(new, entry) or entry.key].append(entry)
        fresh[find_date(entry.id)].append(entry)
    found, taken = {}, set()
    for entry in gone:
        words = _letters(old, entry)
        for twin in (*fresh[_body(old, entry)], *fresh[find_date(entry.id)][:_MOST_ON_A_DAY]):
            if twin.key not in taken and (words & _letters(new, twin)).total() * 2 >= words.total():
                found[entry.key] = twin
                taken.add(twin.key)
                break
    return found


def _letters(record: Record, entry: Entry) -> Counter[str]:
    return Counter(filter(str.isalpha, WORD_PATTERN.findall(record.get_item_text(entry).casefold())))


def _body(record: Record, entry: Entry) -> str:
    return record.documents[entry.place.path].source.text[entry.heading.end : entry.span.end].strip("*_ \n")


def find_deleted_entries(old: Record, new: Record) -> list[Entry]:
    renamed = find_retitled_entries(old, new)
    return [
        entries[0]
        for key, entries in old.entries_by_key.items()
        if key not in new.entries_by_key and key not in renamed
    ]
