"""Adding an entry, with its index line and its relations, once it reads as it was meant."""

import re
from collections.abc import Iterator

from tallymark.edit.draft import Draft
from tallymark.edit.entry_text import EntryComposer, NewEntryRequest
from tallymark.edit.index import build_index_edits
from tallymark.edit.relate import add_relation
from tallymark.fixes import markdown_literals as literal
from tallymark.model.entries import Entry
from tallymark.model.errors import CheckError
from tallymark.model.ids import ID_PATTERN, parse_id
from tallymark.model.record import Record
from tallymark.parse.selection import LEDGER_FILE
from tallymark.util.regexes import lazy_regex
from tallymark.util.text import normalize_name

# Lines that a `grep` or git would take for structure, also inside a code block.
_QUOTES_A_RECORD = lazy_regex(
    rf"(?m)^(?:#+ ?{ID_PATTERN}|[<=>]{{7}} )|^\W{{0,9}}(?i:amend|supersed|retract)[\w :*]{{1,12}}{ID_PATTERN}"
)


def add_entry(draft: Draft, request: NewEntryRequest) -> tuple[str, list[str]]:
    """Its id, and what its author should know."""
    draft.require_readable_record()
    older = list({one.key: one for one in map(draft.record.resolve_item, request.older_ids)}.values())
    if not draft.record.entry_files and not draft.record.config.entries:
        draft.set_files({LEDGER_FILE: b"# Ledger\n"})
    composer = EntryComposer(draft, request, older)
    for body in _bodies(draft.record, request.body):
        files = composer.render_files(body)
        if entry := _as_meant(draft, files, composer.render_files("") if body else files, composer.id):
            break
    else:
        raise CheckError(f"{min(files)} would not read this as one entry, so nothing was written", "write it by hand")
    if body.startswith(" ```"):
        composer.notes.append("the body has what the record would take for its own structure, so it is in a code block")
    draft.set_files(files)
    draft.apply_edits(
        build_index_edits(draft.record, entry, {normalize_name(name): value for name, value in composer.fields})
    )
    for one in older:
        add_relation(
            draft, entry.id, request.relation, one.id, request.title if request.reason is None else request.reason
        )
    return entry.id, composer.notes + [f"its file is {entry.place.path}"] * (entry.form == "file")


def _bodies(record: Record, typed: str) -> Iterator[str]:
    body = re.sub(r"\A\s*\n", "", literal.escape_control_characters(typed)).rstrip()
    if not _QUOTES_A_RECORD.search(body):
        yield literal.sanitize_prose(body, _checked_fields(record))
    yield literal.to_code_block(body)


def _checked_fields(record: Record) -> set[str]:
    """Those that a rule, a look-up or a count reads."""
    words = (word for claim in record.claims for command in claim.commands for word in command.query_args)
    counted = {normalize_name(word.removeprefix("--where=").partition("=")[0]) for word in words if "=" in word}
    return {"status", "expires", "basis", "evidence", *counted, *(rule.name for rule in record.config.field_rules)}


def _as_meant(draft: Draft, files: dict[str, bytes], bare: dict[str, bytes], id: str) -> Entry | None:
    """The entry, if the record gains just that one, and its body adds nothing but words."""
    record, before = draft.preview_record(files), draft.record
    gained = [entry for entry in record.entries if entry.key not in before.items_by_key]
    if len(gained) != 1 or len(record.entries) != len(before.entries) + 1 or record.first_blocking_finding:
        return None
    (path,), entry = files, gained[0]
    if id and entry.key != parse_id(id):
        return None
    return entry if files == bare or _structure(record, path) == _structure(draft.preview_record(bare), path) else None


def _structure(record: Record, path: str) -> list[int]:
    document, checked = record.documents[path], _checked_fields(record)
    stated = [end for end in record.relation_ends if end.kind == "stated"]
    fields = [
        field for entry in record.entries for field in entry.fields if field.form == "bold" or field.name in checked
    ]
    return list(map(len, (document.headings, document.comments, record.tables, record.problems, stated, fields)))
