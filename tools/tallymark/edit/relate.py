"""Write both ends of a relation, in which a newer item amends, supersedes or retracts an older one."""

from tallymark.edit.draft import Draft
from tallymark.fixes.markdown_literals import sanitize_inline
from tallymark.fixes.relations import build_back_pointer_edits, build_forward_end_edits, build_status_edits
from tallymark.fixes.statuses import build_retraction_edit, is_marked_retracted
from tallymark.model.entries import Entry, Item
from tallymark.model.errors import CheckError
from tallymark.model.findings import Edit
from tallymark.model.record import Record, RelationEnd
from tallymark.model.relations import Relation
from tallymark.syntax.supersession import find_inactive_status


def add_relation(draft: Draft, newer: str, relation: Relation, older: str, because: str) -> None:
    """Add the missing ends of a relation between the items with these ids. An existing end is not changed.

    While the newer entry is not accepted, only it is written to. `fix` updates the older one when that changes.
    """
    record = draft.record
    newer_item = record.resolve_item(newer)
    older_item = record.resolve_item(older)
    if newer_item.key == older_item.key:
        raise CheckError(f"{newer_item.id} cannot correct itself", "name the other entry")
    reason = sanitize_inline(because)
    if not reason:
        raise CheckError("--because is empty", "say in a few words what changed")
    existing_ends = _find_stated_ends(record, newer_item, relation, older_item)
    edits = []
    if not any(end.is_forward for end in existing_ends):
        edits += _require_edits(newer_item, build_forward_end_edits(record, newer_item, relation, older_item))
    if find_inactive_status(newer_item):
        draft.apply_edits(edits)
        return
    if all(end.is_forward for end in existing_ends):  # There is no back pointer.
        edits += _require_edits(older_item, build_back_pointer_edits(record, older_item, relation, newer_item, reason))
    elif relation == "supersedes" and isinstance(older_item, Entry):
        edits += build_status_edits(record, older_item)
    draft.apply_edits(edits)
    if relation == "retracts" and isinstance(older_item, Entry):
        entry = _find_edited_entry(draft.record, older_item)
        if entry and not is_marked_retracted(entry):
            draft.apply_edits([build_retraction_edit(draft.record, entry)])


def _find_stated_ends(record: Record, newer: Item, relation: Relation, older: Item) -> list[RelationEnd]:
    """Return the ends of this relation that the record already has. A vague end counts as `amends`."""
    ends = (end for end in record.relation_ends if end.newer_and_older == (newer.key, older.key))
    stated_ends = (end for end in ends if end.kind == "stated")
    return [end for end in stated_ends if end.relation == relation or (end.is_vague and relation == "amends")]


def _require_edits(item: Item, edits: list[Edit]) -> list[Edit]:
    """Return the edits. Raise CheckError if there are none, which means that the item is a row with no prose cell."""
    if not edits:
        message = f"the row {item.id} has no cell of prose in which to say so"
        raise CheckError(message, "give its table a column such as NOTE", item.place)
    return edits


def _find_edited_entry(record: Record, old_entry: Entry) -> Entry | None:
    """Find an entry again after its back pointer was added."""
    if entries := record.entries_by_key.get(old_entry.key):
        return entries[0]
    # The back pointer can become a part of a dated entry's id, and so change its key.
    return next((entry for entry in record.entries if entry.place == old_entry.place), None)


def describe_waiting_relation(newer: Item, older: Item) -> str | None:
    """Return a note for the user if the older item was left as it is because the newer one is not accepted."""
    status = find_inactive_status(newer)
    if not status:
        return None
    return f"{older.id} stands while {newer.id} is {status}; if that is accepted, run `tallymark fix`"
