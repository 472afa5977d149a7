"""Build the edits that write one end of a relation into an entry or a row.

The forward end is in the newer item, as in `Amends: E1`. The back pointer is in the older one, as in `Amended by E2`.
"""

import posixpath
from urllib.parse import quote

from tallymark.fixes.fields import (
    NON_PROSE_FIELDS,
    FieldStyle,
    append_field,
    find_field_value_span,
    find_opening_fields,
    insert_field,
    insert_field_below,
)
from tallymark.fixes.front_matter import build_relation_key_edit, format_note_name, is_named_file
from tallymark.fixes.markdown_literals import escape_markdown, escape_table_cell, quote_if_relation, sanitize_inline
from tallymark.fixes.statuses import build_index_status_edits, build_superseded_edit, find_active_statuses
from tallymark.fixes.tables import extend_short_row
from tallymark.model.entries import Entry, Field, Item, Row
from tallymark.model.findings import Edit
from tallymark.model.ids import ADR_SERIES, parse_id
from tallymark.model.record import Record, RelationEnd
from tallymark.model.relations import BACKWARD_PHRASES, Relation
from tallymark.syntax.wiki_links import WIKI_LINK
from tallymark.util.regexes import lazy_regex

# A character of a path that must be percent-encoded in a link's target, such as a space or `#`
_UNSAFE_TARGET_CHARACTER = lazy_regex(r"[ ()<>%#?|]")
_PLACEHOLDER_VALUES = ("none", "n/a", "-", "–", "—", "nothing")


def format_item_name(item: Item) -> str:
    """Return the item's id as it is written in a sentence: `E12`, `ADR-0012` or `decision 12`."""
    if not item.id.isdigit() or not isinstance(item, Entry):
        return item.id
    return f"{ADR_SERIES}-{item.id}" if item.form == "file" else f"decision {item.id}"


def format_item_reference(item: Item, path: str) -> str:
    """Return the Markdown that refers to the item from the file at `path`.

    That is a link for an entry that is a file or has no number, and otherwise the item's name.
    """
    if isinstance(item, Entry) and (item.form == "file" or (not item.key.is_numbered and item.heading.anchor)):
        return f"[{_format_link_label(item)}]({_format_link_target(item, path)})"
    return format_item_name(item)


def _format_in_style(record: Record, item: Item, holder: Item) -> str:
    """Return the Markdown by which `holder` refers to the item. That is `[[name]]` if either file has such links."""
    if is_named_file(item):
        documents = (record.documents[each.place.path] for each in (item, holder))
        if any(WIKI_LINK.search(document.prose) for document in documents):
            return f"[[{format_note_name(item)}]]"
    return format_item_reference(item, holder.place.path)


def _format_link_label(entry: Entry) -> str:
    if entry.form == "file" and entry.key.is_dated:
        label = entry.id
    elif entry.key.is_slug:
        label = entry.title or entry.id
    elif entry.written_id or entry.key.is_dated:
        label = entry.heading.text
    else:
        label = format_item_name(entry)
    return escape_markdown(label.replace("[", "(").replace("]", ")"))


def _format_link_target(entry: Entry, from_path: str) -> str:
    target = ""
    if entry.place.path != from_path:
        relative_path = posixpath.relpath(f"/{entry.place.path}", f"/{posixpath.dirname(from_path)}")
        target = _UNSAFE_TARGET_CHARACTER.sub(lambda match: quote(match[0]), relative_path)
    return target if entry.form == "file" else f"{target}#{entry.heading.anchor}"


def build_missing_end_edits(record: Record, end: RelationEnd) -> list[Edit]:
    """Return the edits that write the other end of a relation that has only this end."""
    item = record.items_by_key[parse_id(end.item_id)]
    other_item = record.items_by_key[parse_id(end.other_id)]
    relation = end.reciprocal_relation
    if not end.is_forward:
        return build_forward_end_edits(record, newer=other_item, relation=relation, older=item)
    # What changed is not known, so the newer item's title serves as the reason. A link already shows that title.
    title = sanitize_inline(record.get_markdown_title(item)) if isinstance(item, Entry) else ""
    is_linked = format_item_reference(item, other_item.place.path) != format_item_name(item)
    reason = "" if is_linked else (title or f"see {item.id}")
    return build_back_pointer_edits(record, older=other_item, relation=relation, newer=item, because=reason)


def build_forward_end_edits(record: Record, newer: Item, relation: Relation, older: Item) -> list[Edit]:
    """Return the edits that state the relation in the newer item. There are none for a row with no prose cell."""
    label = relation.capitalize()
    path = newer.place.path
    reference = _format_in_style(record, older, newer)
    if isinstance(newer, Row):
        return _prepend_to_longest_cell(newer, label, reference)
    if key_edit := build_relation_key_edit(record, newer, relation, older):
        return [key_edit]
    status = newer.get_field("status")
    if status and _has_paragraphs(status):
        section_end = status.spans[0].end
        return [Edit(path, section_end, section_end, f"\n\n{label} {reference}")]
    field = newer.get_field(relation)
    if field and _is_placeholder(field):
        value = format_item_name(older) if field.form == "yaml" else reference
        return [_replace_field_value(record, newer, field, value)]
    if newer.form == "file" and (opening_fields := find_opening_fields(record, newer)):
        return [append_field(record, newer, opening_fields, label, reference)]
    return [insert_field(record, newer, label, reference)]


def build_back_pointer_edits(record: Record, older: Item, relation: Relation, newer: Item, because: str) -> list[Edit]:
    """Return the edits that state the relation in the older item, and update a status such as `accepted`.

    `because` is one line of Markdown. There are no edits for a row with no prose cell.
    """
    if because[-1:].isalnum():
        because += "."
    reason = quote_if_relation(because)
    label = f"{BACKWARD_PHRASES[relation].capitalize()} {_format_in_style(record, newer, older)}"
    if isinstance(older, Row):
        return _prepend_to_longest_cell(older, label, reason)
    edits = _build_entry_back_pointer(record, older, relation, newer, label=label, reason=reason)
    if relation != "amends":
        edits += build_index_status_edits(record, older, relation)
    return edits


def build_status_edits(record: Record, older: Entry) -> list[Edit]:
    """Return the edits that replace a status such as `accepted` in an entry that already says it is superseded."""
    words = find_active_statuses(record, older)
    edits = [build_superseded_edit(older.place.path, field, word, newer_name=None) for field, word in words.items()]
    return [*edits, *build_index_status_edits(record, older, "supersedes")]


def _build_entry_back_pointer(
    record: Record, older: Entry, relation: Relation, newer: Item, *, label: str, reason: str
) -> list[Edit]:
    """Return the edits to the older entry itself. `label` is a phrase such as `Amended by E2`."""
    sentence = f"{label}: {reason}" if reason else label
    active_words = {} if relation == "amends" else find_active_statuses(record, older)
    status_edits = {}
    if relation == "supersedes":
        newer_name = None if older.key.is_slug else format_item_name(newer)  # A note names it under a key of its own.
        for field, active_word in active_words.items():
            status_edits[field] = build_superseded_edit(older.place.path, field, active_word, newer_name)

    status = _find_visible_status(older)
    if status and (word := active_words.get(status)) and word.is_whole_status and _can_hold_pointer(older, status):
        if not word.text[0].isupper():
            sentence = sentence[0].lower() + sentence[1:]
        status_edits[status] = _replace_field_value(record, older, status, sentence)
        return list(status_edits.values())
    if key_edit := build_relation_key_edit(record, older, BACKWARD_PHRASES[relation], newer):
        reason_edits = [insert_field_below(record, older, older.header_offset, label, reason)] if reason else []
        return [key_edit, *reason_edits, *status_edits.values()]
    if pointer := _put_pointer_in_existing_field(record, older, relation, sentence):
        return [pointer, *status_edits.values()]
    # An edited YAML status of one word reads `superseded by E2`, so only a reason calls for another line.
    is_stated_in_yaml = any(field.form == "yaml" and active_words[field].is_whole_status for field in status_edits)
    if is_stated_in_yaml and not reason:
        return list(status_edits.values())
    return [insert_field_below(record, older, older.header_offset, label, reason), *status_edits.values()]


def _find_visible_status(entry: Entry) -> Field | None:
    """Return the entry's first status field that is not in YAML."""
    return next((field for field in entry.fields if field.name == "status" and field.form != "yaml"), None)


def _can_hold_pointer(entry: Entry, status: Field) -> bool:
    """Tell whether a back pointer may replace this status. Under a heading, it gets a line of its own instead."""
    return entry.form != "heading" or status.form == "section"


def _put_pointer_in_existing_field(record: Record, entry: Entry, relation: Relation, sentence: str) -> Edit | None:
    """Return the edit that puts a back pointer into a Status section or a field such as `Superseded by: none`."""
    path = entry.place.path
    status = _find_visible_status(entry)
    if status and _has_paragraphs(status):
        section = status.spans[0]
        if relation == "amends":
            return Edit(path, section.end, section.end, f"\n\n{sentence}")
        start = record.documents[path].source.find_line_start(section.start)
        return Edit(path, start, start, f"{sentence}\n\n")
    field = entry.get_field(BACKWARD_PHRASES[relation])
    if field and _is_placeholder(field) and field.form != "yaml":
        return _replace_field_value(record, entry, field, sentence.partition(" by ")[2])
    if entry.form == "row":
        return extend_short_row(record, entry.place, BACKWARD_PHRASES[relation], sentence.partition(" by ")[2])
    return None


def _replace_field_value(record: Record, entry: Entry, field: Field, text: str) -> Edit:
    start, end = find_field_value_span(record, entry, field)
    if field.form == "cell":
        text = escape_table_cell(text)
        if start == end:
            text += " "
    return Edit(entry.place.path, start, end, text)


def _is_placeholder(field: Field) -> bool:
    """Tell whether the field is an empty cell or has a value such as `none`, which a relation may replace."""
    value = field.rendered_values[0].lower().strip(". ")
    return value in _PLACEHOLDER_VALUES or (field.form == "cell" and not value)


def _has_paragraphs(status: Field) -> bool:
    """Tell whether the status is a section with its text below the heading, unlike `## Status: accepted`."""
    return status.form == "section" and status.spans[0].start > status.label_span.end + 1


def _prepend_to_longest_cell(row: Row, label: str, value: str) -> list[Edit]:
    """Return the edit that puts a statement at the start of the row's longest prose cell, if it has such a cell."""
    cells = [span for column, span in row.cells.items() if column not in NON_PROSE_FIELDS]
    if not cells:
        return []
    start, end = max(cells, key=lambda span: span.end - span.start)
    if value and not value.endswith((".", "!", "?")):
        value += "."
    text = escape_table_cell(FieldStyle().format_statement(label, value))
    if end > start:
        text += " "
    return [Edit(row.place.path, start, start, text)]
