"""What has become of the seals of an earlier version."""

from collections.abc import Iterator

from tallymark.model.record import Record
from tallymark.model.rows import Seal


def find_changed_seals(old: Record, new: Record) -> Iterator[tuple[Seal, str, str]]:
    """Each seal that is not as it was, with a column that differs and its earlier text."""
    ours, kept = (
        {seal.key: seal for seal in new.seals},
        {(seal.key, *seal.text_by_column.values()) for seal in new.seals},
    )
    for before in old.seals:
        if before.key in ours and (before.key, *before.text_by_column.values()) not in kept:
            after = ours[before.key]
            column = next(name for name, text in before.text_by_column.items() if text != after.text_by_column[name])
            yield after, column, before.text_by_column[column]


def find_deleted_seals(old: Record, new: Record) -> list[Seal]:
    keys = {seal.key for seal in new.seals}
    return [seal for seal in old.seals if seal.key not in keys]
