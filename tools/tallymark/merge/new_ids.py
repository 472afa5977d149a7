"""The new ids of the side that gives way."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from string import ascii_lowercase

from tallymark.diff.entry_identity import Pairing, gist
from tallymark.merge.sides import Sides
from tallymark.model.entries import Entry, Holder
from tallymark.model.ids import Key, key_of, spelled_like
from tallymark.model.record import Record


def _gist(record: Record, holder: Holder) -> tuple[str, ...]:
    """What tells it from another with its number."""
    if isinstance(holder, Entry):
        return gist(holder)
    text = record.documents[holder.place.path].source.text
    return tuple(text[start:end] for column, (start, end) in holder.cells.items() if column not in ("id", "value"))


def own(record: Record, sides: Sides) -> list[Holder]:
    """The entries and rows of this version that came with the side that gives way."""
    kept = sides.kept
    rows = [row for row in record.rows if row.key.numbered and not row.is_index_line and "outcome" not in row.cells]
    shared: dict[Key, Holder] = dict(Pairing(record, kept).shared)
    for row in reversed(rows):
        if row.key in kept.defined and _gist(record, row) == _gist(kept, kept.defined[row.key]):
            shared[row.key] = row
    holders: list[Holder] = [*record.entries, *rows]
    return [
        one for one in holders if shared.get(one.key) is not one and (one.key not in sides.older or one.key in shared)
    ]


def renumbering(sides: Sides, present: Record | None) -> dict[Key, str]:
    """An entry that the kept side has under another id takes that one.

    `present` is the joined record, if it has no conflict. Where that has made room already, its ids are taken.
    """
    ids = {key: entry.id for key, entry in Pairing(sides.moving, sides.kept).moved.items()}
    holders = sorted(
        (one for one in own(sides.moving, sides) if one.key.numbered and one.key not in ids), key=lambda one: one.key
    )
    by_series: defaultdict[str, list[Holder]] = defaultdict(list)
    for holder in holders:
        by_series[holder.key.series].append(holder)
    for group in by_series.values():
        if any(holder.key in sides.kept.defined for holder in group):
            ids |= (present and _as_given(sides, group, present)) or dict(_shifted(sides.kept, group))
    return {key: id for key, id in ids.items() if key_of(id) != key}


def _as_given(sides: Sides, group: list[Holder], present: Record) -> dict[Key, str]:
    found = [holder for holder in own(present, sides) if holder.key.series == group[0].key.series]
    gists, keys = Counter(_gist(present, holder) for holder in found), Counter(holder.key for holder in found)
    if any(count > 1 or key in sides.kept.defined for key, count in keys.items()):
        return {}
    ids = {_gist(present, holder): holder.id for holder in found if gists[_gist(present, holder)] == 1}
    given = {holder.key: ids[words] for holder in group if (words := _gist(sides.moving, holder)) in ids}
    return given if len(given) == len(group) else {}


def _shifted(kept: Record, group: list[Holder]) -> Iterator[tuple[Key, str]]:
    """They keep their order. `E5b` follows `E5`, and a letter that both sides took becomes the next one."""
    top = highest = kept.highest[group[0].key.series].key.number
    numbers: dict[int, int] = {}
    taken = set(kept.defined)
    for holder in group:
        series, number, letter = holder.key
        if not letter:
            if holder.key in taken or top < number <= highest:
                numbers[number] = highest + 1
            highest = max(highest, numbers.get(number, number))
        number = numbers.get(number, number)
        if letter:
            letter = next(
                (one for one in ascii_lowercase if one >= letter and Key(series, number, one) not in taken), letter
            )
        taken.add(Key(series, number, letter))
        suffix = f"-{letter.upper()}" if holder.id[-1].isupper() else letter
        yield holder.key, spelled_like(holder.id, number) + suffix
