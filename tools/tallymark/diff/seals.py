"""Find the seals that were changed or deleted between two versions of a record."""

from collections.abc import Iterator

from tallymark.model.record import Record
from tallymark.model.rows import Seal


def find_changed_seals(old: Record, new: Record) -> Iterator[tuple[Seal, str, str]]:
    """Yield each changed seal in its new form, with the first column that differs and that column's old text."""
    new_seals = {seal.key: seal for seal in new.seals}
    new_rows = {(seal.key, *seal.text_by_column.values()) for seal in new.seals}
    for old_seal in old.seals:
        old_cells = old_seal.text_by_column
        if old_seal.key in new_seals and (old_seal.key, *old_cells.values()) not in new_rows:
            new_seal = new_seals[old_seal.key]
            column = next(name for name, text in old_cells.items() if text != new_seal.text_by_column[name])
            yield new_seal, column, old_cells[column]


def find_deleted_seals(old: Record, new: Record) -> list[Seal]:
    """Return the old seals whose ids no seal of the new record has."""
    new_keys = {seal.key for seal in new.seals}
    return [seal for seal in old.seals if seal.key not in new_keys]
