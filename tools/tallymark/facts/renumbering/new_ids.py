"""Find the entries and rows that the moving side added, and choose their new ids."""

from collections import Counter, defaultdict
from collections.abc import Collection, Container, Sequence
from string import ascii_lowercase

from tallymark.diff.entry_identity import EntryMatcher, make_title_key
from tallymark.facts.renumbering.deleted_ids import DeletedIds
from tallymark.facts.renumbering.sides import MergeSides
from tallymark.model.entries import Entry, Item
from tallymark.model.ids import IdKey, format_id_like, parse_id
from tallymark.model.record import Record


def find_moving_items(record: Record, sides: MergeSides) -> list[Item]:
    """Return the entries and rows of this version of the record that came from the moving side."""
    kept = sides.kept_record
    rows = [row for row in record.rows if row.key.is_numbered and not row.is_index_line and "outcome" not in row.cells]
    rows = [row for row in rows if not row.key.folder]  # A package's rows are not renumbered.
    shared: dict[IdKey, Item] = dict(EntryMatcher(record, kept).shared_entries)
    for row in reversed(rows):
        kept_item = kept.items_by_key.get(row.key)
        if kept_item and _make_content_key(record, row) == _make_content_key(kept, kept_item):
            shared[row.key] = row

    def is_moving(item: Item) -> bool:
        if item.key in shared:
            return shared[item.key] is not item  # It repeats the id of a shared item.
        return item.key not in sides.keys_before_fork

    items: list[Item] = [*record.entries, *rows]
    return [item for item in items if is_moving(item)]


def _make_content_key(record: Record, item: Item) -> tuple[str, ...]:
    """Return what distinguishes an item from another with the same id: an entry's title, or a row's other cells."""
    if isinstance(item, Entry):
        return make_title_key(item)
    text = record.documents[item.place.path].source.text
    return tuple(text[start:end] for column, (start, end) in item.cells.items() if column not in ("id", "value"))


def assign_new_ids(sides: MergeSides, joined: Record | None) -> dict[IdKey, str]:
    """Map each id of the moving side that must change to its new id.

    An entry that the kept side has under another id takes that id. `joined` is the merged record, if it has no
    conflicts. Where it has already renumbered a series, its ids are used.
    """
    kept = sides.kept_record
    renumbered_entries = EntryMatcher(sides.moving_record, kept).renumbered_entries
    new_ids = {key: entry.id for key, entry in renumbered_entries.items()}
    items_by_series: defaultdict[str, list[Item]] = defaultdict(list)
    for item in sorted(find_moving_items(sides.moving_record, sides), key=lambda item: item.key):
        if item.key.is_numbered and item.key not in renumbered_entries:
            items_by_series[item.key.series].append(item)
    deleted_ids = DeletedIds(sides.kept_snapshot)
    for series, items in items_by_series.items():
        if any(item.key in kept.items_by_key or deleted_ids.is_taken_by(item) for item in items):
            existing_ids = _find_existing_ids(sides, items, joined, deleted_ids) if joined else {}
            used_keys = {key for key in kept.items_by_key if key.series == series and not key.folder}.union(
                deleted_ids.list_keys(series)
            )
            new_ids |= existing_ids or _allocate_ids(used_keys, items)
    return {key: new_id for key, new_id in new_ids.items() if parse_id(new_id) != key}


def find_applied_ids(sides: MergeSides, joined: Record) -> dict[IdKey, str]:
    """Return those of the moving side's new ids that the joined record has already given to its entries and rows."""
    new_ids = assign_new_ids(sides, joined)
    applied_ids = {}
    for old_item in list_renumbered_items(sides, new_ids):
        item = joined.items_by_key.get(parse_id(new_ids[old_item.key]))
        if item and _make_content_key(joined, item) == _make_content_key(sides.moving_record, old_item):
            applied_ids[old_item.key] = new_ids[old_item.key]
    return applied_ids


def list_renumbered_items(sides: MergeSides, old_keys: Container[IdKey]) -> list[Item]:
    """Return the moving side's entries and rows with these ids.

    After a squash or a cherry-pick its record also has the kept side's entries, which keep the same ids.
    """
    moving = sides.moving_record
    shared = EntryMatcher(moving, sides.kept_record).shared_entries
    items: list[Item] = [*moving.entries, *moving.rows]
    return [item for item in items if item.key in old_keys and shared.get(item.key) is not item]


def _find_existing_ids(
    sides: MergeSides, items: Sequence[Item], joined: Record, deleted_ids: DeletedIds
) -> dict[IdKey, str]:
    """Return the ids that the joined record has given to these items of one series.

    The result is empty if any id there still clashes, or if any item cannot be recognised there.
    """
    series = items[0].key.series
    joined_items = [item for item in find_moving_items(joined, sides) if item.key.series == series]
    key_counts = Counter(item.key for item in joined_items)
    if any(count > 1 or key in sides.kept_record.items_by_key for key, count in key_counts.items()):
        return {}
    if any(map(deleted_ids.is_taken_by, joined_items)):
        return {}
    ids_by_content = defaultdict(list)
    for item in joined_items:
        ids_by_content[_make_content_key(joined, item)].append(item.id)
    existing_ids = {}
    for item in items:
        candidates = ids_by_content[_make_content_key(sides.moving_record, item)]
        if len(candidates) == 1:
            existing_ids[item.key] = candidates[0]
    return existing_ids if len(existing_ids) == len(items) else {}


def _allocate_ids(kept_keys: Collection[IdKey], items: Sequence[Item]) -> dict[IdKey, str]:
    """Give the sorted items of one series ids that the kept side has not used, in the same order.

    `E5b` gets the same number as `E5`. If both sides used a letter, the item gets the next free one.
    """
    last_kept_number = max(key.number for key in kept_keys)
    highest_number = last_kept_number
    new_numbers: dict[int, int] = {}
    used_keys = set(kept_keys)
    new_ids = {}
    for item in items:
        old_number = item.key.number
        if item.key.letter:
            key = _find_free_letter(item.key._replace(number=new_numbers.get(old_number, old_number)), used_keys)
        else:
            if item.key in used_keys or last_kept_number < old_number <= highest_number:
                new_numbers[old_number] = highest_number + 1
            key = item.key._replace(number=new_numbers.get(old_number, old_number))
            highest_number = max(highest_number, key.number)
        used_keys.add(key)
        suffix = f"-{key.letter.upper()}" if item.id[-1].isupper() else key.letter
        new_ids[item.key] = format_id_like(item.id, key.number) + suffix
    return new_ids


def _find_free_letter(key: IdKey, used_keys: Container[IdKey]) -> IdKey:
    """Return the key with the first unused letter from its own on, or unchanged if all of those are used."""
    for letter in ascii_lowercase:
        candidate = key._replace(letter=letter)
        if letter >= key.letter and candidate not in used_keys:
            return candidate
    return key
