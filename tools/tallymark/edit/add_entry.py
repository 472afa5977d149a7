"""Adding an entry, with its index line and its relations, once it reads as it was meant."""

import re
from collections.abc import Iterator

from tallymark.edit.draft import Draft
from tallymark.edit.entry_text import Composer, Request
from tallymark.edit.index import index_lines
from tallymark.edit.relate import relate
from tallymark.fixes import markdown_literals as literal
from tallymark.model.entries import Entry
from tallymark.model.errors import Refusal
from tallymark.model.ids import ID, key_of
from tallymark.model.record import Record
from tallymark.parse.selection import LEDGER
from tallymark.util.regexes import regex
from tallymark.util.text import folded

# Lines that a `grep` or git would take for structure, also inside a code block.
_QUOTES_A_RECORD = regex(rf"(?m)^(?:#+ ?{ID}|[<=>]{{7}} )|^\W{{0,9}}(?i:amend|supersed|retract)[\w :*]{{1,12}}{ID}")


def add_entry(draft: Draft, request: Request) -> tuple[str, list[str]]:
    """Its id, and what its author should know."""
    draft.require_whole()
    older = list({one.key: one for one in map(draft.record.holder, request.older)}.values())
    if not draft.record.entry_files and not draft.record.config.entries:
        draft.put({LEDGER: b"# Ledger\n"})
    composer = Composer(draft, request, older)
    for body in _bodies(draft.record, request.body):
        files = composer.files(body)
        if entry := _as_meant(draft, files, composer.files("") if body else files, composer.id):
            break
    else:
        raise Refusal(f"{min(files)} would not read this as one entry, so nothing was written", "write it by hand")
    if body.startswith(" ```"):
        composer.remarks.append(
            "the body has what the record would take for its own structure, so it is in a code block"
        )
    draft.put(files)
    draft.edit(index_lines(draft.record, entry, {folded(name): value for name, value in composer.fields}))
    for one in older:
        relate(draft, entry.id, request.relation, one.id, request.title if request.because is None else request.because)
    return entry.id, composer.remarks + [f"its file is {entry.place.path}"] * (entry.form == "file")


def _bodies(record: Record, typed: str) -> Iterator[str]:
    body = re.sub(r"\A\s*\n", "", literal.printable(typed)).rstrip()
    if not _QUOTES_A_RECORD.search(body):
        yield literal.prose(body, _checked_fields(record))
    yield literal.quoted(body)


def _checked_fields(record: Record) -> set[str]:
    """Those that a rule, a look-up or a count reads."""
    words = (word for claim in record.claims for command in claim.commands for word in command.query)
    counted = {folded(word.removeprefix("--where=").partition("=")[0]) for word in words if "=" in word}
    return {"status", "expires", "basis", "evidence", *counted, *(rule.name for rule in record.config.fields)}


def _as_meant(draft: Draft, files: dict[str, bytes], bare: dict[str, bytes], id: str) -> Entry | None:
    """The entry, if the record gains just that one, and its body adds nothing but words."""
    record, before = draft.trial(files), draft.record
    gained = [entry for entry in record.entries if entry.key not in before.defined]
    if len(gained) != 1 or len(record.entries) != len(before.entries) + 1 or record.damage:
        return None
    (path,), entry = files, gained[0]
    if id and entry.key != key_of(id):
        return None
    return entry if files == bare or _structure(record, path) == _structure(draft.trial(bare), path) else None


def _structure(record: Record, path: str) -> list[int]:
    document, checked = record.documents[path], _checked_fields(record)
    stated = [end for end in record.relation_ends if end.standing == "stated"]
    fields = [
        field for entry in record.entries for field in entry.fields if field.form == "bold" or field.name in checked
    ]
    return list(map(len, (document.headings, document.comments, record.listings, record.problems, stated, fields)))
