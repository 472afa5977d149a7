"""Find what a record has lost of the frozen entries of an earlier version."""

from collections.abc import Iterator

from tallymark.diff.entry_identity import find_deleted_entries
from tallymark.diff.repeated_ids import RepeatedIdRepair
from tallymark.diff.text_changes import find_edited_entries, find_rewordings
from tallymark.model.facts import Base
from tallymark.model.losses import EntryLoss
from tallymark.model.record import Record


def find_entry_losses(base: Base, record: Record) -> Iterator[EntryLoss]:
    """Yield the base's entries that are gone and, under `text`, those that were reworded or made drafts again.

    The edits that the base allows are left out.
    """
    old_record = base.record
    if old_record is None or base.mode == "off":
        return
    for entry in sorted(find_deleted_entries(old_record, record), key=lambda entry: entry.key):
        yield EntryLoss("deleted", entry)
    if base.mode != "text" or record.first_blocking_finding:
        return
    reworded_keys = set()
    repair = RepeatedIdRepair(old_record, record)
    for rewording in find_rewordings(old_record, record, base.replaceable_hashes, base.renamed_paths):
        entry = rewording.entry
        if entry.key not in base.redacted_keys and not repair.keeps(rewording.old_entry):
            reworded_keys.add(entry.key)
            place = record.documents[entry.place.path].source.to_place(rewording.offset)
            yield EntryLoss("reworded", rewording.old_entry, entry, place, rewording.old_words, rewording.new_words)
    for (old_entry, *_), new_entries in find_edited_entries(old_record, record):
        entry = new_entries[0]
        if entry.key not in reworded_keys and not old_entry.is_draft and all(new.is_draft for new in new_entries):
            yield EntryLoss("reopened", old_entry, entry, entry.place)
