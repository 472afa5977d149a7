"""Match the entries of two versions of a record, where an id alone may not identify an entry."""

from collections import Counter, defaultdict
from collections.abc import Callable
from functools import cache, cached_property, partial

from tallymark.diff.words import TITLE_STATUS_PATTERN, WORD_PATTERN, WordingReader
from tallymark.model.document import Span, find_span_at
from tallymark.model.entries import Entry
from tallymark.model.ids import ADR_SERIES, ID_PATTERN, IdKey
from tallymark.model.record import Record
from tallymark.util.regexes import lazy_regex
from tallymark.util.values import find_date

# Two bodies are the same if the longer one has this share of the shorter one's words.
_MIN_SHARED_WORD_RATIO = 0.9
_MAX_CANDIDATES_PER_DATE = 50
_DIGITS = lazy_regex("[0-9]+")
# "E12" in "see E12"
_ID = lazy_regex(rf"(?<![^\W_]){ID_PATTERN}")


def make_title_key(entry: Entry) -> tuple[str, ...]:
    """Return the entry's series and title words, in a form that neither renumbering nor retraction changes."""
    title = TITLE_STATUS_PATTERN.sub("", entry.title)
    title = _ID.sub("ID", title).lower().rstrip(". ")
    return entry.key.series, *WORD_PATTERN.findall(title)


class EntryMatcher:
    """Finds the entries that two records have in common, for example after a squash merge."""

    def __init__(self, ours: Record, theirs: Record) -> None:
        self._ours = ours
        self._theirs = theirs

    @cached_property
    def _our_reader(self) -> WordingReader:
        return WordingReader(self._ours)

    @cached_property
    def _their_reader(self) -> WordingReader:
        return WordingReader(self._theirs)

    def is_same_entry(self, ours: Entry, theirs: Entry) -> bool:
        """Tell whether two entries have the same title, and nearly all words of the shorter body are in the other."""
        if make_title_key(ours) != make_title_key(theirs):
            return False
        is_renumbered = ours.key != theirs.key
        our_words = _count_body_words(self._our_reader, ours, should_ignore_ids=is_renumbered)
        their_words = _count_body_words(self._their_reader, theirs, should_ignore_ids=is_renumbered)
        shorter_length = min(our_words.total(), their_words.total())
        return (our_words & their_words).total() >= _MIN_SHARED_WORD_RATIO * shorter_length

    @cached_property
    def shared_entries(self) -> dict[IdKey, Entry]:
        """Our entries that their record has under the same id."""
        shared = {}
        for key in self._ours.entries_by_key.keys() & self._theirs.entries_by_key.keys():
            if entry := self._find_shared_entry(key):
                shared[key] = entry
        return shared

    def _find_shared_entry(self, key: IdKey) -> Entry | None:
        """Return our entry with this id that they have too. If the id repeats, an identical text is preferred."""
        our_entries = self._ours.entries_by_key[key]
        their_entries = self._theirs.entries_by_key[key]
        their_texts = {self._theirs.get_item_text(entry).rstrip() for entry in their_entries}
        for entry in our_entries:
            if self._ours.get_item_text(entry).rstrip() in their_texts:
                return entry
        for entry in our_entries:
            if any(self.is_same_entry(entry, their_entry) for their_entry in their_entries):
                return entry
        return None

    @cached_property
    def renumbered_entries(self) -> dict[IdKey, Entry]:
        """Their entries that our record has under another id, keyed by our id."""
        candidates = {make_title_key(entry): entry for entry in self._list_unshared_entries(self._theirs)}
        renumbered = {}
        for entry in self._list_unshared_entries(self._ours):
            candidate = candidates.pop(make_title_key(entry), None)
            if candidate and self.is_same_entry(entry, candidate):
                renumbered[entry.key] = candidate
        return renumbered

    def _list_unshared_entries(self, record: Record) -> list[Entry]:
        """Return the record's numbered entries, apart from those with the id of a shared entry."""
        return [entry for entry in record.entries if entry.key.is_numbered and entry.key not in self.shared_entries]


def _count_body_words(reader: WordingReader, entry: Entry, *, should_ignore_ids: bool) -> Counter[str]:
    """Count the entry's frozen words, without those of its title."""
    words = Counter(reader.read_wording(entry).frozen_words) - Counter(WORD_PATTERN.findall(entry.title))
    if should_ignore_ids:
        return Counter(_ID.sub("ID", word) for word in words.elements() if not word.isdigit())
    return words


def find_dropped_entries(side: Record, other: Record, fork: Record, joined: Record) -> list[Entry]:
    """Return the entries that one side of a merge added since the fork, and that the joined record lacks.

    An entry that was only renumbered or given a new title does not count as dropped.
    """
    side_titles = {make_title_key(entry) for entry in (*side.entries, *other.entries)}
    accounted_titles = {make_title_key(entry) for entry in (*fork.entries, *joined.entries)}
    retitled_bodies = {
        _get_text_below_first_line(joined, entry)
        for entry in joined.entries
        if make_title_key(entry) not in side_titles
    }
    return [
        entry
        for entry in side.entries
        if entry.key not in fork.items_by_key
        and make_title_key(entry) not in accounted_titles
        and _get_text_below_first_line(side, entry) not in retitled_bodies
    ]


def _get_text_below_first_line(record: Record, entry: Entry) -> str:
    _, _, text = record.get_item_text(entry).partition("\n")
    return text.strip()


def find_retitled_entries(old: Record, new: Record) -> dict[IdKey, Entry]:
    """Map the id of each dated entry that was retitled to the new entry that replaced it.

    A dated entry's id contains its title, so a new title changes the id. The replacement has the same body or the same
    date, and at least half of the old entry's words.
    """
    missing_entries = [entry for entry in old.entries if entry.key.is_dated and entry.key not in new.entries_by_key]
    if not missing_entries:
        return {}
    added_by_body_or_date: defaultdict[object, list[Entry]] = defaultdict(list)
    for entry in new.entries:
        if entry.key.is_dated and entry.key not in old.entries_by_key:
            # An entry without a body is filed under its id, so that empty bodies do not match each other.
            added_by_body_or_date[_get_body(new, entry) or entry.key].append(entry)
            added_by_body_or_date[find_date(entry.id)].append(entry)
    replacements = {}
    used_keys = set()
    for entry in missing_entries:
        same_body = added_by_body_or_date[_get_body(old, entry)]
        same_date = added_by_body_or_date[find_date(entry.id)][:_MAX_CANDIDATES_PER_DATE]
        for candidate in (*same_body, *same_date):
            if candidate.key not in used_keys and has_similar_words(old, entry, new, candidate):
                replacements[entry.key] = candidate
                used_keys.add(candidate.key)
                break
    return replacements


def has_similar_words(old: Record, old_entry: Entry, new: Record, new_entry: Entry) -> bool:
    """Tell whether the new entry has at least half of the old entry's words."""
    old_words = _count_alphabetic_words(old, old_entry)
    shared_words = old_words & _count_alphabetic_words(new, new_entry)
    return shared_words.total() * 2 >= old_words.total()


def _count_alphabetic_words(record: Record, entry: Entry) -> Counter[str]:
    words = WORD_PATTERN.findall(record.get_item_text(entry).casefold())
    return Counter(filter(str.isalpha, words))


def _get_body(record: Record, entry: Entry) -> str:
    text = record.documents[entry.place.path].source.text
    return text[entry.heading.end : entry.span.end].strip("*_ \n")


def find_deleted_entries(old: Record, new: Record) -> list[Entry]:
    """Return the old entries whose ids the new record lacks, apart from those that only got another title or id."""
    retitled = find_retitled_entries(old, new)
    missing = (entries[0] for key, entries in old.entries_by_key.items() if key not in new.entries_by_key)
    list_entry_starts = cache(partial(_list_entry_starts, new))
    return [
        entry
        for entry in missing
        if entry.key not in retitled
        and not _has_got_its_number(entry, new)
        and not _is_only_read_differently(old, entry, new, list_entry_starts)
    ]


def _has_got_its_number(entry: Entry, new: Record) -> bool:
    """Tell whether a proposal that was merged as `0000-title.md` is now a file such as `0133-title.md`."""
    if entry.form != "file" or entry.key.number != 0:
        return False
    name = _DIGITS.sub("", entry.place.path)
    return any(other.form == "file" and _DIGITS.sub("", other.place.path) == name for other in new.entries)


def _list_entry_starts(record: Record, path: str) -> set[int]:
    return {entry.heading.start for entry in record.entries_by_path.get(path, ())}


def _is_only_read_differently(
    old: Record, entry: Entry, new: Record, list_entry_starts: Callable[[str], set[int]]
) -> bool:
    """Tell whether an entry stands as it was, and has lost its id only because the file's form has become clearer.

    For example, `2026-03-01 — D1: Title` is known by its date until D2 and D3 show that there is a series. An entry
    with a series of its own must still be an entry.
    """
    if entry.form in ("file", "row") or entry.place.path not in new.entry_files:
        return False
    document = new.documents[entry.place.path]
    offset = document.source.text.find(old.get_item_text(entry).rstrip())
    if offset < 0:
        return False
    heading_start = offset + entry.heading.start - entry.span.start
    if entry.key.is_numbered and entry.key.series != ADR_SERIES:
        return heading_start in list_entry_starts(entry.place.path)
    if entry.form == "lead-in":
        return find_span_at(document.blocks, heading_start) is not None
    return bool(document.find_headings_in(Span(heading_start, heading_start + 1)))
