"""Writing a correction into both of its ends."""

import re

from tallymark.edit.draft import Draft
from tallymark.fixes.fields import insert_field
from tallymark.fixes.markdown_literals import sanitize_inline
from tallymark.fixes.relations import build_back_pointer_edits, build_forward_end_edits
from tallymark.model.entries import Entry, Row
from tallymark.model.errors import CheckError
from tallymark.model.findings import Edit
from tallymark.model.record import Record
from tallymark.model.relations import Relation
from tallymark.parse.entries import is_retracted_status, is_retracted_title
from tallymark.syntax.labels import RELATION_VERB


def add_relation(draft: Draft, newer: str, relation: Relation, older: str, because: str) -> None:
    """An end that is there already stays as it is."""
    new, old = draft.record.resolve_item(newer), draft.record.resolve_item(older)
    if new.key == old.key:
        raise CheckError(f"{new.id} cannot correct itself", "name the other entry")
    if not sanitize_inline(because):
        raise CheckError("--because is empty", "say in a few words what changed")
    ends = (
        end for end in draft.record.relation_ends if end.newer_and_older == (new.key, old.key) and end.kind == "stated"
    )
    said = {end.is_forward for end in ends if end.relation == relation or (end.is_vague and relation == "amends")}
    edits = [] if True in said else _placed(new, build_forward_end_edits(draft.record, new, relation, old))
    edits += (
        []
        if False in said
        else _placed(old, build_back_pointer_edits(draft.record, old, relation, new, sanitize_inline(because)))
    )
    draft.apply_edits(edits)
    if relation == "retracts" and isinstance(old, Entry):
        # The pointer can be part of a dated entry's id.
        entries = draft.record.entries_by_key.get(old.key) or [
            one for one in draft.record.entries if one.place == old.place
        ]
        draft.apply_edits(
            edit for entry in entries[:1] if not _says_retracted(entry) for edit in _retracted(draft.record, entry)
        )


def _says_retracted(entry: Entry) -> bool:
    return is_retracted_title(entry.title) or any(map(is_retracted_status, entry.render_field("status")))


def _placed(holder: Entry | Row, edits: list[Edit]) -> list[Edit]:
    if not edits:
        message = f"the row {holder.id} has no cell of prose in which to say so"
        raise CheckError(message, "give its table a column such as NOTE", holder.place)
    return edits


def _retracted(record: Record, entry: Entry) -> list[Edit]:
    """The status takes the entry out of the counts. A new title would break the links to it."""
    text = record.documents[entry.place.path].source.text
    for field in entry.fields:
        value = re.compile(r" *(?=\w)").match(text, field.spans[0].start, field.spans[0].end)
        if field.name == "status" and value and not RELATION_VERB.match(text, value.end()):
            return [Edit(entry.place.path, value.end(), value.end(), "retracted; was ")]
    if entry.form == "row":
        return [Edit(entry.place.path, at := _title_start(entry), at, "RETRACTED. ")]
    return [insert_field(record, entry, "Status", "retracted")]


def _title_start(entry: Entry) -> int:
    starts = (field.spans[0].start for field in entry.fields if field.rendered_values[0].startswith(entry.title))
    return next(starts, entry.heading.end)
