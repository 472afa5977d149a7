"""Which entry of one branch is which of another, where a number may not tell."""

from collections import Counter, defaultdict
from functools import cached_property

from tallymark.diff.words import STATE_IN_A_TITLE, WORD, Words
from tallymark.model.entries import Entry
from tallymark.model.ids import ID, Key
from tallymark.model.record import Record
from tallymark.util.regexes import regex
from tallymark.util.values import date_in

_MOSTLY = 0.9
_MOST_ON_A_DAY = 50
_ID = regex(rf"(?<![^\W_]){ID}")


def gist(entry: Entry) -> tuple[str, ...]:
    """Its series and the words of its title, which neither a renumbering nor a retraction changes."""
    return entry.key.series, *WORD.findall(_ID.sub("ID", STATE_IN_A_TITLE.sub("", entry.title)).lower().rstrip(". "))


class Pairing:
    """Two entries are one, as after a squash, if they have one title and a body that was at most touched up."""

    def __init__(self, ours: Record, theirs: Record) -> None:
        self._ours, self._theirs = ours, theirs

    @cached_property
    def _words(self) -> tuple[Words, Words]:
        return Words(self._ours), Words(self._theirs)

    def is_one(self, ours: Entry, theirs: Entry) -> bool:
        if gist(ours) != gist(theirs):
            return False
        bodies = []
        for words, entry in zip(self._words, (ours, theirs), strict=True):
            body = (Counter(words.of(entry).fixed) - Counter(WORD.findall(entry.title))).elements()
            bodies.append(
                Counter(
                    body if ours.key == theirs.key else (_ID.sub("ID", word) for word in body if not word.isdigit())
                )
            )
        shorter, longer = sorted(bodies, key=Counter.total)
        return (shorter & longer).total() >= _MOSTLY * shorter.total()

    @cached_property
    def shared(self) -> dict[Key, Entry]:
        """For each id, our entry that they have under it too."""
        ours, theirs, shared = self._ours.by_key, self._theirs.by_key, {}
        for key in ours.keys() & theirs.keys():
            texts = {self._theirs.text_of(entry).rstrip() for entry in theirs[key]}
            identical = (entry for entry in ours[key] if self._ours.text_of(entry).rstrip() in texts)
            alike = (entry for entry in ours[key] for twin in theirs[key] if self.is_one(entry, twin))
            if entry := next(identical, None) or next(alike, None):
                shared[key] = entry
        return shared

    @cached_property
    def moved(self) -> dict[Key, Entry]:
        """For each id of ours, their entry that is the same under another."""
        others = {
            gist(entry): entry for entry in self._theirs.entries if entry.key.numbered and entry.key not in self.shared
        }
        ours = (entry for entry in self._ours.entries if entry.key.numbered and entry.key not in self.shared)
        return {one.key: twin for one in ours if (twin := others.pop(gist(one), None)) and self.is_one(one, twin)}


def dropped(side: Record, other: Record, fork: Record, joined: Record) -> list[Entry]:
    """The entries that a side added, and that the joined record has under no number and no new title."""
    known = {gist(entry) for record in (side, other) for entry in record.entries}
    there = {gist(entry) for record in (fork, joined) for entry in record.entries}
    retitled = {
        joined.text_of(entry).partition("\n")[2].strip() for entry in joined.entries if gist(entry) not in known
    }
    missing = (entry for entry in side.entries if entry.key not in fork.defined and gist(entry) not in there)
    return [entry for entry in missing if side.text_of(entry).partition("\n")[2].strip() not in retitled]


def retitled(old: Record, new: Record) -> dict[Key, Entry]:
    """A dated entry's id has its title in it. So for each that is gone, the new one that took its place.

    That has its body, or else its date and half of its words.
    """
    gone = [entry for entry in old.entries if entry.key.dated and entry.key not in new.by_key]
    fresh: defaultdict[object, list[Entry]] = defaultdict(list)
    for entry in (entry for entry in new.entries if gone and entry.key.dated and entry.key not in old.by_key):
        fresh[_body(new, entry) or entry.key].append(entry)
        fresh[date_in(entry.id)].append(entry)
    found, taken = {}, set()
    for entry in gone:
        words = _letters(old, entry)
        for twin in (*fresh[_body(old, entry)], *fresh[date_in(entry.id)][:_MOST_ON_A_DAY]):
            if twin.key not in taken and (words & _letters(new, twin)).total() * 2 >= words.total():
                found[entry.key] = twin
                taken.add(twin.key)
                break
    return found


def _letters(record: Record, entry: Entry) -> Counter[str]:
    return Counter(filter(str.isalpha, WORD.findall(record.text_of(entry).casefold())))


def _body(record: Record, entry: Entry) -> str:
    return record.documents[entry.place.path].source.text[entry.heading.end : entry.span.end].strip("*_ \n")


def vanished(old: Record, new: Record) -> list[Entry]:
    renamed = retitled(old, new)
    return [entries[0] for key, entries in old.by_key.items() if key not in new.by_key and key not in renamed]
