"""Bind counts in prose to claims, by adding a row for each query and a marker after each number."""

from collections.abc import Sequence

from tallymark.edit.draft import Draft
from tallymark.edit.draft_checks import refresh_counts, remove_unused_acceptances
from tallymark.edit.scan import CountScanner, ProseCount, QueryArguments
from tallymark.fixes.markdown_literals import escape_markdown
from tallymark.fixes.tables import append_table_rows, format_markdown_table
from tallymark.model.errors import CheckError
from tallymark.model.findings import Edit
from tallymark.model.ids import format_id_like
from tallymark.model.paths import AGENTS_FILE
from tallymark.model.record import Record, RecordTable

_MAX_SELECTION_ROUNDS = 2


def propose_claim_ids(record: Record, counts: Sequence[ProseCount]) -> dict[QueryArguments, str]:
    """Return an id for each query that needs a new row. The ids continue the series of the last claim."""
    series = "DRV"
    if record.claims and record.claims[-1].key.is_numbered:
        series = record.claims[-1].key.series
    last_item = record.last_item_by_series.get(series)
    example_id = last_item.id if last_item else "DRV-01"
    first_number = last_item.key.number + 1 if last_item else 1
    queries = dict.fromkeys(count.query for count in counts if count.can_be_bound and not count.claim)
    return {query: format_id_like(example_id, number) for number, query in enumerate(queries, first_number)}


def bind_counts(draft: Draft, counts: Sequence[ProseCount]) -> tuple[list[ProseCount], dict[QueryArguments, str]]:
    """Add markers and rows for the counts to the draft. Return the counts that were bound, and the new rows' ids."""
    bound_counts = _select_stable_counts(draft, [count for count in counts if count.can_be_bound])
    id_by_query = propose_claim_ids(draft.record, bound_counts)
    _add_markers_and_rows(draft, bound_counts, id_by_query)
    if len(draft.record.claims) != len(draft.original.record.claims) + len(id_by_query):
        message = f"{AGENTS_FILE} would not read the new rows as a table, so nothing was written"
        raise CheckError(message, "add them by hand")
    refresh_counts(draft)
    remove_unused_acceptances(draft)
    return bound_counts, id_by_query


def _select_stable_counts(draft: Draft, counts: list[ProseCount]) -> list[ProseCount]:
    """Leave out the counts that the new rows would themselves change, such as a count of claims."""
    for _ in range(_MAX_SELECTION_ROUNDS):
        id_by_query = propose_claim_ids(draft.record, counts)
        scratch_draft = draft.copy()
        _add_markers_and_rows(scratch_draft, counts, id_by_query)
        scanner = CountScanner(scratch_draft.snapshot)
        stable_counts = [count for count in counts if not count.query or scanner.run_query(count.query) == count.value]
        if stable_counts == counts:
            break
        counts = stable_counts
    return counts


def _add_markers_and_rows(draft: Draft, counts: Sequence[ProseCount], id_by_query: dict[QueryArguments, str]) -> None:
    """Mark each count, and add the new rows to the last table of claims or else to a new section."""
    edits = []
    first_count_by_query: dict[QueryArguments, ProseCount] = {}
    for count in counts:
        claim_id = count.claim.id if count.claim else id_by_query[count.query]
        offset = count.phrase.marker_offset
        edits.append(Edit(count.place.path, offset, offset, f"<!--={claim_id}-->"))
        if not count.claim:
            first_count_by_query.setdefault(count.query, count)
    rows = [_build_claim_row(claim_id, first_count_by_query[query]) for query, claim_id in id_by_query.items()]
    table = _find_last_claims_table(draft.record)
    if table:
        edits += append_table_rows(draft.record, table, rows)
    draft.apply_edits(edits)
    if rows and not table:
        draft.add_section(AGENTS_FILE, "DERIVED", format_markdown_table(rows))


def _build_claim_row(claim_id: str, count: ProseCount) -> dict[str, str]:
    fact = escape_markdown(" ".join(count.phrase.words[: count.word_count]))
    return {"id": claim_id, "fact": fact, "value": str(count.value), "command": f"`{count.command}`"}


def _find_last_claims_table(record: Record) -> RecordTable | None:
    """Return the last table of claims that is neither in a file of entries nor a package's."""
    for table in reversed(record.tables):
        if {"id", "value", "command"} <= set(table.columns) and table.path not in (
            *record.entry_files,
            *record.package_files,
        ):
            return table
    return None
