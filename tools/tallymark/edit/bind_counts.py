"""Binding counts in prose: a row for each query, and a marker for each phrase."""

from collections.abc import Sequence

from tallymark.edit.draft import Draft
from tallymark.edit.draft_checks import refresh_counts, remove_unused_acceptances
from tallymark.edit.scan import CountScanner, ProseCount, QueryArguments
from tallymark.fixes.markdown_literals import escape_markdown
from tallymark.fixes.tables import append_table_rows, format_markdown_table
from tallymark.model.errors import CheckError
from tallymark.model.findings import Edit
from tallymark.model.ids import format_id_like
from tallymark.model.record import Record
from tallymark.parse.selection import AGENTS_FILE

_COLUMNS = ("id", "fact", "value", "command")


def propose_claim_ids(record: Record, found: Sequence[ProseCount]) -> dict[QueryArguments, str]:
    """The id of each row that is still to be written."""
    last = record.claims[-1].key if record.claims else None
    model = record.last_item_by_series.get(last.series if last and last.is_numbered else "DRV")
    queries = dict.fromkeys(one.query for one in found if one.can_be_bound and not one.claim)
    first = model.key.number + 1 if model else 1
    return {
        query: format_id_like(model.id if model else "DRV-01", number) for number, query in enumerate(queries, first)
    }


def bind_counts(draft: Draft, found: Sequence[ProseCount]) -> tuple[list[ProseCount], dict[QueryArguments, str]]:
    """Gives what it has bound, and the new rows. A count that the new rows would themselves move is left."""
    chosen = [one for one in found if one.can_be_bound]
    for _ in range(2):
        ids, trial = propose_claim_ids(draft.record, chosen), draft.copy()
        _write(trial, chosen, ids)
        after = CountScanner(trial.snapshot)
        steady = [one for one in chosen if not one.query or after.run_query(one.query) == one.value]
        if steady == chosen:
            break
        chosen = steady
    ids = propose_claim_ids(draft.record, chosen)
    _write(draft, chosen, ids)
    if len(draft.record.claims) != len(draft.original.record.claims) + len(ids):
        raise CheckError(
            f"{AGENTS_FILE} would not read the new rows as a table, so nothing was written", "add them by hand"
        )
    refresh_counts(draft)
    remove_unused_acceptances(draft)
    return chosen, ids


def _write(draft: Draft, chosen: Sequence[ProseCount], ids: dict[QueryArguments, str]) -> None:
    record, rows = draft.record, {}
    edits = [
        Edit(
            one.place.path,
            one.phrase.marker_offset,
            one.phrase.marker_offset,
            f"<!--={one.claim.id if one.claim else ids[one.query]}-->",
        )
        for one in chosen
    ]
    for one in reversed([one for one in chosen if not one.claim]):
        fact = escape_markdown(" ".join(one.phrase.words[: one.word_count]))
        rows[one.query] = dict(zip(_COLUMNS, (ids[one.query], fact, str(one.value), f"`{one.command}`"), strict=True))
    tables = [
        one
        for one in record.tables
        if {"id", "value", "command"} <= set(one.columns) and one.path not in record.entry_files
    ]
    for table in tables[-1:]:
        edits += append_table_rows(record, table, map(rows.__getitem__, ids))
    draft.apply_edits(edits)
    if ids and not tables:
        draft.add_section(AGENTS_FILE, "DERIVED", format_markdown_table([rows[query] for query in ids]))
