"""Find the entries that a log has in a second form, as when it began as table rows and went on as headings."""

import re
from bisect import bisect_right
from collections.abc import Sequence

from tallymark.model.document import Document
from tallymark.model.ids import parse_id
from tallymark.parse.forms.labels import DetectedEntry, Siblings, is_continuation_title
from tallymark.util.regexes import lazy_regex

# The heading above a list that repeats entries or is about the file: `Index`, `Revision history`.
_LISTING_HEADING = lazy_regex(r"(?i)\b(?:index|contents|changelog|revisions?|(?:change|document|version) history)\b")
_DAY_LENGTH = len("2026-03-01")


def find_entries_in_other_form(
    document: Document, entries: Sequence[DetectedEntry], candidate: Sequence[DetectedEntry]
) -> Siblings:
    """Return those of a candidate that belong to the same log as the entries, which have its kind of label."""
    titled = [entry for entry in candidate if entry.label.title and not _is_in_listing(document, entry)]
    if parse_id(entries[0].label.id).is_numbered:
        return Siblings(entries=_select_numbered(document, entries, titled), unread=[])
    return _select_dated(entries, titled)


def _is_in_listing(document: Document, entry: DetectedEntry) -> bool:
    if entry.form == "heading":
        return False
    heading = document.find_heading_before(entry.span.start)
    if heading and heading.level > 1 and _LISTING_HEADING.search(heading.text):
        return True
    return "](#" in document.source.text[entry.heading.start : entry.heading.end]


def _find_holder(entries: Sequence[DetectedEntry], inner: DetectedEntry) -> DetectedEntry | None:
    """Return the entry under whose heading another one stands."""
    index = bisect_right(entries, inner.span.start, key=lambda entry: entry.span.start) - 1
    is_inside = index >= 0 and entries[index].form == "heading" and inner.span.start < entries[index].span.end
    return entries[index] if is_inside else None


def _select_numbered(
    document: Document, entries: Sequence[DetectedEntry], others: Sequence[DetectedEntry]
) -> list[DetectedEntry]:
    """Return the others that continue a series of the entries. None do if they mostly repeat them, as an index does."""
    entry_by_key = {parse_id(entry.label.id): entry for entry in entries}
    series = {key.series for key in entry_by_key}
    outside = []
    inside = []
    last_numbers: dict[int, int] = {}  # The last number so far under each heading, by the heading's offset.
    for other in others:
        key = parse_id(other.label.id)
        holder = _find_holder(entries, other)
        if key.series in series and not holder:
            outside.append(other)
        elif holder and key not in entry_by_key:
            holder_key = parse_id(holder.label.id)
            last_number = last_numbers.get(holder.span.start, holder_key.number)
            if (key.series, key.number) == (holder_key.series, last_number + 1):
                last_numbers[holder.span.start] = key.number
                inside.append(other)
    repeated = [other for other in outside if parse_id(other.label.id) in entry_by_key]
    restated = {one for one in repeated if _is_restatement(document, one, entry_by_key[parse_id(one.label.id)])}
    is_index = len(repeated) + len(restated) > len(outside) or len(repeated) * 2 > len(outside)
    if is_index or (repeated and len(repeated) == len(entries) and restated and len(outside) - len(repeated) == 1):
        return inside
    # One id that both forms use for different things is a duplicate. More of them are details in other words.
    skipped = set(repeated) if len(repeated) > 1 else restated
    return [other for other in outside if other not in skipped] + inside


def _is_restatement(document: Document, other: DetectedEntry, entry: DetectedEntry) -> bool:
    """Tell whether two entries with one id are about the same thing, because one has a word of the other's title."""
    title_words = _list_long_words(entry.label.title)
    other_words = _list_long_words(document.prose[other.span.start : other.span.end])
    return not title_words or not title_words.isdisjoint(other_words)


def _list_long_words(text: str) -> set[str]:
    return set(re.findall(r"[^\W\d_]{4,}", text.lower()))


def _select_dated(entries: Sequence[DetectedEntry], others: Sequence[DetectedEntry]) -> Siblings:
    """Return the others as entries if they are outside the entries and from an earlier or a later time.

    One inside the newest entry, and later than it, may be an entry or an update, so it is unread.
    """
    days = sorted(map(_get_day, entries))
    outside = [other for other in others if not _find_holder(entries, other)]
    other_days = sorted(map(_get_day, outside))
    is_other_time = bool(outside) and (other_days[-1] <= days[0] or days[-1] <= other_days[0])
    if is_other_time and not set(days).issuperset(other_days):
        return Siblings(entries=outside, unread=[])
    newest = (other for other in others if _find_holder(entries, other) is entries[-1] and _get_day(other) > days[-1])
    unread = [other for other in newest if other.form == "lead-in" and not is_continuation_title(other.label.title)]
    return Siblings(entries=[], unread=unread)


def _get_day(entry: DetectedEntry) -> str:
    return entry.label.id[:_DAY_LENGTH]
