"""Collect the faults that the rules declare, and apply them to a draft."""

from typing import assert_never

from tallymark.edit.changes import append_block
from tallymark.edit.draft import Draft
from tallymark.model.faults import (
    FAULT_HOST_FILE,
    AppendText,
    BreakStatement,
    CopyFile,
    DeleteFile,
    EditDocuments,
    Fault,
    NoFault,
    PrependText,
)
from tallymark.model.record import Record
from tallymark.model.rules import DEFAULT_CHECKS, STALE_RULES
from tallymark.model.statements import StatementFacts
from tallymark.rules.loader import load_check


def find_checks_in_use(record: Record, statements: StatementFacts) -> list[str]:
    """Return the default checks that have faults to plant, and something to check in this record.

    With no entry and no row, only statements can be damaged.
    """
    names = STALE_RULES if record.is_empty else DEFAULT_CHECKS
    checks = (check for check in map(load_check, names) if not isinstance(check.faults, NoFault))
    return [check.name for check in checks if check.is_in_use(record) and check.is_in_use_by_statements(statements)]


def build_faults(record: Record, check: str) -> list[Fault]:
    """Return the faults for a check. There are none if it declares none, or the record gives it nothing to damage."""
    faults = load_check(check).faults
    if isinstance(faults, NoFault):
        return []
    return list(faults(record))


def apply_fault(draft: Draft, fault: Fault) -> None:
    """Make the fault's change to the files of the draft. A statement that it breaks must be committed already."""
    change = fault.change
    match change:
        case AppendText():
            _append_text(draft, change)
        case PrependText():
            draft.set_files({change.path: change.text.encode() + (draft.read_file(change.path) or b"")})
        case EditDocuments():
            draft.apply_edits(change.edits)
        case CopyFile():
            draft.set_files({change.new_path: draft.read_file(change.path)})
        case DeleteFile():
            draft.set_files({change.path: None})
        case BreakStatement():
            files = change.false_files
            draft.set_files({path: None if text is None else text.encode() for path, text in files.items()})
        case _:
            assert_never(change)


def _append_text(draft: Draft, change: AppendText) -> None:
    path = change.path or _find_last_entry_file(draft.record)
    path = draft.snapshot.tree.resolve_symlinks(path) or path
    draft.set_files({path: append_block(draft.read_file(path) or b"", f"{change.text}\n")})


def _find_last_entry_file(record: Record) -> str:
    """Return the file of the last entry, or the first record file if there is no entry."""
    if record.entries:
        return record.entries[-1].place.path
    return next(iter(record.record_files), FAULT_HOST_FILE)
