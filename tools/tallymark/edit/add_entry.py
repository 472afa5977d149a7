"""Add an entry to a draft, with its index lines and its relations."""

from collections.abc import Iterator

from tallymark.edit.draft import Draft
from tallymark.edit.entry_text import EntryComposer, NewEntryRequest
from tallymark.edit.first_entry import start_memory_index
from tallymark.edit.index import build_index_edits
from tallymark.edit.relate import add_relation, describe_waiting_relation
from tallymark.fixes.markdown_literals import escape_control_characters, sanitize_prose, to_code_block
from tallymark.model.entries import Entry
from tallymark.model.errors import CheckError
from tallymark.model.ids import ID_PATTERN, parse_id
from tallymark.model.record import Record
from tallymark.parse.selection import LEDGER_FILE
from tallymark.util.regexes import lazy_regex
from tallymark.util.text import normalize_name

# A line that `grep` or git would take for structure, even in a code block: `### E1`, `<<<<<<< HEAD` or `Amends: E1`
_STRUCTURAL_LINE = lazy_regex(
    rf"(?m)^(?:#+ ?{ID_PATTERN}|[<=>]{{7}} )|^\W{{0,9}}(?i:amend|supersed|retract)[\w :*]{{1,12}}{ID_PATTERN}"
)
# The blank lines at the start of a text: " \n\n"
_LEADING_BLANK_LINES = lazy_regex(r"\A\s*\n")
# A body that adds no structure, to compare the given one with.
_PLAIN_BODY = "Text."


def add_entry(draft: Draft, request: NewEntryRequest) -> tuple[str, list[str]]:
    """Add the requested entry to the draft. Return its id, and notes for its author."""
    draft.require_readable_record()
    older_items = {item.key: item for item in map(draft.record.resolve_item, request.older_ids)}
    if request.series and not draft.record.entry_files and not draft.record.config.entries:
        draft.set_files({LEDGER_FILE: b"# Ledger\n"})
    composer = EntryComposer(draft, request, list(older_items.values()))
    entry, body = _write_entry(draft, composer, request.body)
    fields = {normalize_name(name): value for name, value in composer.fields}
    draft.apply_edits(build_index_edits(draft.record, entry, fields))
    if composer.empty_index:
        start_memory_index(draft, composer.empty_index, entry)
    reason = request.title if request.reason is None else request.reason
    for item in older_items.values():
        add_relation(draft, newer=entry.id, relation=request.relation, older=item.id, because=reason)

    notes = list(composer.notes)
    notes += filter(None, (describe_waiting_relation(entry, item) for item in older_items.values()))
    if body.startswith(" ```"):
        notes.append("the body has what the record would take for its own structure, so it is in a code block")
    if entry.form == "file":
        notes.append(f"its file is {entry.place.path}")
    return entry.id, notes


def _write_entry(draft: Draft, composer: EntryComposer, raw_body: str) -> tuple[Entry, str]:
    """Put the entry into the draft with the first form of its body that parses as intended. Return both."""
    for body in _list_body_forms(draft.record, raw_body):
        files = composer.render_files(body)
        plain_files = composer.render_files(_PLAIN_BODY) if body else files
        if entry := _parse_new_entry(draft, files, plain_files, composer.id):
            draft.set_files(files)
            return entry, body
    raise CheckError(f"{min(files)} would not read this as one entry, so nothing was written", "write it by hand")


def _list_body_forms(record: Record, raw_body: str) -> Iterator[str]:
    """Yield the ways to write the body, the preferred one first: as escaped prose, and as a code block."""
    body = _LEADING_BLANK_LINES.sub("", escape_control_characters(raw_body)).rstrip()
    if not _STRUCTURAL_LINE.search(body):
        yield sanitize_prose(body, _find_checked_field_names(record))
    yield to_code_block(body)


def _find_checked_field_names(record: Record) -> set[str]:
    """Return the names of the fields that a rule, a look-up or a count reads."""
    names = {"status", "expires", "basis", "evidence", *record.config.field_names}
    for claim in record.claims:
        for command in claim.commands:
            conditions = (argument.removeprefix("--where=") for argument in command.query_args if "=" in argument)
            names.update(normalize_name(condition.partition("=")[0]) for condition in conditions)
    return names


def _parse_new_entry(
    draft: Draft, files: dict[str, bytes], plain_files: dict[str, bytes], expected_id: str
) -> Entry | None:
    """Return the entry that these files add, or None unless they add exactly one and its body adds no structure."""
    before = draft.record
    after = draft.preview_record(files)
    new_entries = [entry for entry in after.entries if entry.key not in before.items_by_key]
    if len(new_entries) != 1 or len(after.entries) != len(before.entries) + 1 or after.first_blocking_finding:
        return None
    (path,) = files
    (entry,) = new_entries
    if expected_id and entry.key != parse_id(expected_id):
        return None
    if files == plain_files:
        return entry
    if _count_structure(after, path) != _count_structure(draft.preview_record(plain_files), path):
        return None
    return entry


def _count_structure(record: Record, path: str) -> list[int]:
    """Count each kind of thing that a body must not add to the record or to the file at `path`."""
    document = record.documents[path]
    checked_names = _find_checked_field_names(record)
    stated_ends = [end for end in record.relation_ends if end.kind == "stated"]
    all_fields = (field for entry in record.entries for field in entry.fields)
    fields = [field for field in all_fields if field.form == "bold" or field.name in checked_names]
    kinds = (document.headings, document.comments, record.tables, record.problems, stated_ends, fields)
    return [len(kind) for kind in kinds]
