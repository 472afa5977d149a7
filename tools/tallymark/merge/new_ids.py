"""The new ids of the side that gives way."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from string import ascii_lowercase

from tallymark.diff.entry_identity import EntryMatcher, make_title_key
from tallymark.merge.sides import MergeSides
from tallymark.model.entries import Entry, Item
from tallymark.model.ids import IdKey, format_id_like, parse_id
from tallymark.model.record import Record


def _gist(record: Record, holder: Item) -> tuple[str, ...]:
    """What tells it from another with its number."""
    if isinstance(holder, Entry):
        return make_title_key(holder)
    text = record.documents[holder.place.path].source.text
    return tuple(text[start:end] for column, (start, end) in holder.cells.items() if column not in ("id", "value"))


def find_moving_items(record: Record, sides: MergeSides) -> list[Item]:
    """The entries and rows of this version that came with the side that gives way."""
    kept = sides.kept_record
    rows = [row for row in record.rows if row.key.is_numbered and not row.is_index_line and "outcome" not in row.cells]
    shared: dict[IdKey, Item] = dict(EntryMatcher(record, kept).shared_entries)
    for row in reversed(rows):
        if row.key in kept.items_by_key and _gist(record, row) == _gist(kept, kept.items_by_key[row.key]):
            shared[row.key] = row
    holders: list[Item] = [*record.entries, *rows]
    return [
        one
        for one in holders
        if shared.get(one.key) is not one and (one.key not in sides.keys_before_fork or one.key in shared)
    ]


def assign_new_ids(sides: MergeSides, present: Record | None) -> dict[IdKey, str]:
    """An entry that the kept side has under another id takes that one.

    `present` is the joined record, if it has no conflict. Where that has made room already, its ids are taken.
    """
    ids = {
        key: entry.id for key, entry in EntryMatcher(sides.moving_record, sides.kept_record).renumbered_entries.items()
    }
    holders = sorted(
        (one for one in find_moving_items(sides.moving_record, sides) if one.key.is_numbered and one.key not in ids),
        key=lambda one: one.key,
    )
    by_series: defaultdict[str, list[Item]] = defaultdict(list)
    for holder in holders:
        by_series[holder.key.series].append(holder)
    for group in by_series.values():
        if any(holder.key in sides.kept_record.items_by_key for holder in group):
            ids |= (present and _as_given(sides, group, present)) or dict(_shifted(sides.kept_record, group))
    return {key: id for key, id in ids.items() if parse_id(id) != key}


def _as_given(sides: MergeSides, group: list[Item], present: Record) -> dict[IdKey, str]:
    found = [holder for holder in find_moving_items(present, sides) if holder.key.series == group[0].key.series]
    gists, keys = Counter(_gist(present, holder) for holder in found), Counter(holder.key for holder in found)
    if any(count > 1 or key in sides.kept_record.items_by_key for key, count in keys.items()):
        return {}
    ids = {_gist(present, holder): holder.id for holder in found if gists[_gist(present, holder)] == 1}
    given = {holder.key: ids[words] for holder in group if (words := _gist(sides.moving_record, holder)) in ids}
    return given if len(given) == len(group) else {}


def _shifted(kept: Record, group: list[Item]) -> Iterator[tuple[IdKey, str]]:
    """They keep their order. `E5b` follows `E5`, and a letter that both sides took becomes the next one."""
    top = highest = kept.last_item_by_series[group[0].key.series].key.number
    numbers: dict[int, int] = {}
    taken = set(kept.items_by_key)
    for holder in group:
        series, number, letter = holder.key
        if not letter:
            if holder.key in taken or top < number <= highest:
                numbers[number] = highest + 1
            highest = max(highest, numbers.get(number, number))
        number = numbers.get(number, number)
        if letter:
            letter = next(
                (one for one in ascii_lowercase if one >= letter and IdKey(series, number, one) not in taken), letter
            )
        taken.add(IdKey(series, number, letter))
        suffix = f"-{letter.upper()}" if holder.id[-1].isupper() else letter
        yield holder.key, format_id_like(holder.id, number) + suffix
