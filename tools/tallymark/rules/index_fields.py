"""The checks of the `fields` rule that concern an Index table, whose cells count as the fields of entries."""

from collections.abc import Container, Iterator, Sequence
from dataclasses import replace
from itertools import pairwise

from tallymark.model.entries import Entry, Row
from tallymark.model.facts import Facts
from tallymark.model.findings import Finding
from tallymark.model.ids import IdKey
from tallymark.model.record import Record
from tallymark.util.text import format_list, normalize_name
from tallymark.util.values import get_first_word

# A line is not the start of an index if the next line is more than this many entries later.
_MAX_FIRST_STEP = 3


def check_index_coverage(record: Record, facts: Facts) -> Iterator[Finding]:
    """Report the entries that an Index table lacks from where it starts, in each series that `fields` leaves out."""
    first_rows = {row.key: row for row in reversed(record.rows) if row.is_in_index_table}
    reported_keys = {entry.key for index in facts.incomplete_indexes for entry in index.missing_entries}
    configured_series = {rule.series for rule in record.config.field_rules}
    for series in sorted({key.series for key in first_rows} - configured_series):
        keys = sorted(key for key in record.entries_by_key if key.series == series and key.is_numbered)
        keys = _drop_keys_before_index(keys, first_rows)
        entries = [record.items_by_key[key] for key in keys if key not in first_rows and key not in reported_keys]
        if entries:
            first_row = first_rows[keys[0]]
            yield Finding(
                rule="fields",
                status="fail",
                message=f"the index starts at {first_row.id}, and lacks {format_list(entry.id for entry in entries)}",
                place=first_row.place,
                id=entries[0].id,
                hint="add the lines; if it starts later, say so with `from` under `fields` in tallymark.yaml",
                related=(entries[0].place,),
                about="index line",
            )


def _drop_keys_before_index(keys: list[IdKey], listed_keys: Container[IdKey]) -> list[IdKey]:
    """Return the sorted keys from where an index starts. A few older entries may have been given a line later."""
    positions = [position for position, key in enumerate(keys) if key in listed_keys]
    for count_before, (start, next_start) in enumerate(pairwise(positions)):
        is_mostly_listed = (len(positions) - count_before) * 2 > positions[-1] - start + 1
        if is_mostly_listed and next_start - start <= _MAX_FIRST_STEP:
            return keys[start:]
    return keys[positions[-1] :] if positions else []


def merge_missing_columns(record: Record, entry: Entry, findings: Sequence[Finding]) -> Sequence[Finding]:
    """Replace the findings for several fields with one, if they are all missing because the index lacks the entry."""
    if len(findings) < 2 or entry.index_values:
        return findings
    rows = (row for row in record.rows if row.is_in_index_table and row.key.series == entry.key.series)
    columns = next((row.cells for row in rows), {})
    merged = [finding for finding in findings if not finding.actual and normalize_name(finding.about or "") in columns]
    if len(merged) < 2:
        return findings
    message = f"the index has no line for it, so it lacks {format_list(str(finding.about) for finding in merged)}"
    summary = replace(
        merged[0], message=message, hint="add the line; to spare older entries, set `from` in tallymark.yaml"
    )
    return [summary, *(finding for finding in findings if finding not in merged)]


def check_index_status(entry: Entry) -> Iterator[Finding]:
    """Report an index line whose status differs from the entry's, as happens when only the entry is updated."""
    for cell in entry.index_values:
        if cell.name != "status":
            continue
        index_status = get_first_word(cell.text)
        if index_status and entry.status and index_status.lower() != entry.status:
            yield Finding(
                rule="fields",
                status="note",
                message=f"the index has the status `{index_status}`, and the entry has `{entry.status}`",
                place=cell.place,
                id=entry.id,
                hint="make them agree",
                related=(entry.place,),
            )


def check_duplicate_index_lines(record: Record) -> Iterator[Finding]:
    """Report each index line that has the same id, heading and columns as an earlier line."""
    first_rows: dict[object, Row] = {}
    for row in record.rows:
        if not row.is_in_index_table:
            continue
        heading = record.documents[row.place.path].find_heading_before(row.span.start)
        columns = tuple(row.cells)
        first_row = first_rows.setdefault((row.key, heading, columns), row)
        if first_row is not row:
            yield Finding(
                rule="fields",
                status="fail",
                message=f"the index has a second line for {row.id}",
                place=row.place,
                id=row.id,
                hint="keep one",
                related=(first_row.place,),
                about="index",
            )
