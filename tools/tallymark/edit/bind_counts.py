"""Binding counts in prose: a row for each query, and a marker for each phrase."""

from collections.abc import Sequence

from tallymark.edit.draft import Draft
from tallymark.edit.draft_checks import drop_outlived, recount
from tallymark.edit.scan import Found, Query, Scanner
from tallymark.fixes.markdown_literals import literal
from tallymark.fixes.tables import new_rows, new_table
from tallymark.model.errors import Refusal
from tallymark.model.findings import Edit
from tallymark.model.ids import spelled_like
from tallymark.model.record import Record
from tallymark.parse.selection import AGENTS

_COLUMNS = ("id", "fact", "value", "command")


def proposed(record: Record, found: Sequence[Found]) -> dict[Query, str]:
    """The id of each row that is still to be written."""
    last = record.claims[-1].key if record.claims else None
    model = record.highest.get(last.series if last and last.numbered else "DRV")
    queries = dict.fromkeys(one.query for one in found if one.can_be_bound and not one.claim)
    first = model.key.number + 1 if model else 1
    return {query: spelled_like(model.id if model else "DRV-01", number) for number, query in enumerate(queries, first)}


def bind(draft: Draft, found: Sequence[Found]) -> tuple[list[Found], dict[Query, str]]:
    """Gives what it has bound, and the new rows. A count that the new rows would themselves move is left."""
    chosen = [one for one in found if one.can_be_bound]
    for _ in range(2):
        ids, trial = proposed(draft.record, chosen), draft.copy()
        _write(trial, chosen, ids)
        after = Scanner(trial.snapshot)
        steady = [one for one in chosen if not one.query or after.answer(one.query) == one.value]
        if steady == chosen:
            break
        chosen = steady
    ids = proposed(draft.record, chosen)
    _write(draft, chosen, ids)
    if len(draft.record.claims) != len(draft.original.record.claims) + len(ids):
        raise Refusal(f"{AGENTS} would not read the new rows as a table, so nothing was written", "add them by hand")
    recount(draft)
    drop_outlived(draft)
    return chosen, ids


def _write(draft: Draft, chosen: Sequence[Found], ids: dict[Query, str]) -> None:
    record, rows = draft.record, {}
    edits = [
        Edit(one.place.path, one.phrase.at, one.phrase.at, f"<!--={one.claim.id if one.claim else ids[one.query]}-->")
        for one in chosen
    ]
    for one in reversed([one for one in chosen if not one.claim]):
        fact = literal(" ".join(one.phrase.words[: one.size]))
        rows[one.query] = dict(zip(_COLUMNS, (ids[one.query], fact, str(one.value), f"`{one.command}`"), strict=True))
    tables = [
        one
        for one in record.listings
        if {"id", "value", "command"} <= set(one.columns) and one.path not in record.entry_files
    ]
    for table in tables[-1:]:
        edits += new_rows(record, table, map(rows.__getitem__, ids))
    draft.edit(edits)
    if ids and not tables:
        draft.add_section(AGENTS, "DERIVED", new_table([rows[query] for query in ids]))
