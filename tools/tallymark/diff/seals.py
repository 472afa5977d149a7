"""What has become of the seals of an earlier version."""

from collections.abc import Iterator

from tallymark.model.record import Record
from tallymark.model.rows import Seal


def changed_terms(old: Record, new: Record) -> Iterator[tuple[Seal, str, str]]:
    """Each seal that is not as it was, with a column that differs and its earlier text."""
    ours, kept = {seal.key: seal for seal in new.seals}, {(seal.key, *seal.terms.values()) for seal in new.seals}
    for before in old.seals:
        if before.key in ours and (before.key, *before.terms.values()) not in kept:
            after = ours[before.key]
            column = next(name for name, text in before.terms.items() if text != after.terms[name])
            yield after, column, before.terms[column]


def lost(old: Record, new: Record) -> list[Seal]:
    keys = {seal.key for seal in new.seals}
    return [seal for seal in old.seals if seal.key not in keys]
