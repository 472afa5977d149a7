"""The `numbering` rule checks that ids are unique, series of entries have no gaps, and index lines have entries."""

import posixpath
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial

from tallymark.model.entries import Entry, Item
from tallymark.model.errors import CheckError
from tallymark.model.facts import FactKind, Facts
from tallymark.model.faults import CopyFile, EditDocuments, Fault
from tallymark.model.findings import Edit, Finding
from tallymark.model.ids import IdKey, format_id_like, normalize_series, parse_id
from tallymark.model.record import Record
from tallymark.model.rule_definitions import Check, Rule, never
from tallymark.rules.fix_hints import suggest_fix
from tallymark.rules.number_gaps import NumberGap, check_gaps
from tallymark.rules.row_faults import PLANTED_ID, build_assertion_row, build_row_fault
from tallymark.util.text import format_did_you_mean, format_list


def check(record: Record, facts: Facts) -> Iterator[Finding]:
    """Report repeated ids, gaps, index lines that have no entry, and entries that an index lacks."""
    yield from _check_duplicates(record)
    gaps: list[NumberGap] = []
    for finding, reported_gaps in check_gaps(record, facts):
        gaps += reported_gaps
        yield finding
    for finding in check_orphan_index_lines(record):
        key = parse_id(finding.id or "")
        if not any(gap.has(key) for gap in gaps):  # The finding for the gap says that already.
            yield finding
    yield from check_incomplete_indexes(record, facts)


def check_incomplete_indexes(record: Record, facts: Facts) -> Iterator[Finding]:
    """Report each index that once had every entry and now lacks some, or for which this clone cannot tell."""
    for index in facts.incomplete_indexes:
        ids = [entry.id for entry in index.missing_entries]
        finding = Finding(
            rule="numbering",
            status="fail",
            message=f"this index lacks {format_list(ids)}",
            place=index.place,
            id=ids[0],
            related=(index.missing_entries[0].place,),
        )
        if index.is_abandoned:
            yield replace(finding, status="note", hint="if it is no longer kept up, link to the entries instead")
            continue
        if isinstance(index.complete_at, CheckError):
            message = (
                f"{finding.message}; {index.complete_at.message}, so it is unknown whether it ever had every entry"
            )
            yield replace(finding, status="pending", message=message, hint=index.complete_at.hint)
            continue
        lines = "the line" if len(ids) == 1 else "the lines"
        finding = replace(
            finding,
            message=f"{finding.message}; it had every entry at {index.complete_at[:7]}",
            hint=f"add {lines} to the right section",
            about=f"index up to {ids[-1]}",
        )
        yield suggest_fix(record, finding, index.edits, f"to add {lines}")


def check_orphan_index_lines(record: Record) -> Iterator[Finding]:
    """Report each index line whose entry does not exist."""
    for row in record.rows:
        if row.is_index_line and row.key not in record.items_by_key and row.key not in record.unread_keys:
            message = f"this row is an index line for {row.id}, which has no entry"
            hint = "write the entry, or give the row an id of a series of its own"
            yield Finding(
                rule="numbering",
                status="fail",
                message=message,
                place=row.place,
                id=row.id,
                hint=hint,
                about="index",
                missing_range=(row.key, row.key),
            )


def check_series(record: Record, facts: Facts, name: str) -> Iterator[Finding]:
    """Report the findings of `check` for one series, and a failure if the record has no series of that name."""
    series = record.resolve_series(name)
    known_series = sorted({*record.last_item_by_series, *record.entry_series})
    if series not in known_series:
        message = f"the record has no series `{name}`{format_did_you_mean(name, known_series)}"
        hint = f"its series are {format_list(known_series, 12) or 'none'}"
        yield Finding(rule="numbering", status="fail", message=message, hint=hint)
    for finding in check(record, facts):
        if parse_id(finding.id or "").series == series:
            yield finding


def _check_duplicates(record: Record) -> Iterator[Finding]:
    # Index lines repeat the ids of entries, and a table of outcomes repeats those of predictions. So each of those
    # two groups is compared only with itself.
    rows = [row for row in record.rows if not row.is_index_line]
    outcome_places = {row.place for row in rows if "outcome" in row.cells and not row.is_in_known_table}
    outcome_rows = [row for row in rows if row.place in outcome_places]
    other_rows = [row for row in rows if row.place not in outcome_places]
    numbered_entries = [entry for entry in record.entries if entry.key.is_numbered]
    checked_index_lines = [row for row in record.rows if row.is_index_line and row.is_in_known_table]
    yield from _check_unique_ids(record, [*numbered_entries, *other_rows])
    yield from _check_unique_ids(record, outcome_rows)
    yield from _check_unique_ids(record, checked_index_lines)


def _check_unique_ids(record: Record, items: Sequence[Item]) -> Iterator[Finding]:
    """Report each of the items that has the id of an earlier one."""
    first_items: dict[IdKey, Item] = {}
    for item in items:
        first_item = first_items.setdefault(item.key, item)
        if first_item is item:
            continue
        hint = "give one of them another id"
        if not item.key.folder and (last_item := record.last_item_by_series.get(item.key.series)):
            free_id = format_id_like(last_item.id, last_item.key.number + 1)
            hint = f"give the later one the next free id, {free_id}; after a merge, `tallymark reconcile` does that"
        yield Finding(
            rule="numbering",
            status="fail",
            message=f"{item.id} is used twice; the first is at {first_item.place.path}:{first_item.place.line}",
            place=item.place,
            id=item.id,
            hint=hint,
            related=(first_item.place,),
            about="twice",
        )


def _build_faults(record: Record, series: str = "") -> Iterator[Fault]:
    """Yield a second copy of the last numbered entry, of one series if that is given, or else two rows with one id."""
    entries = [
        entry
        for entry in record.entries
        if entry.key.is_numbered and record.resolve_series(series) in ("", entry.key.series)
    ]
    if entries:
        yield Fault(f"{entries[-1].id} used twice", _build_entry_copy(record, entries[-1]))
        return
    last_item = record.last_item_by_series.get(series)
    row = build_assertion_row("Twice.", id=last_item.id if last_item else PLANTED_ID)
    yield build_row_fault("an id used twice", row, row)


def _build_entry_copy(record: Record, entry: Entry) -> CopyFile | EditDocuments:
    path = entry.place.path
    if entry.form == "file":
        stem, suffix = posixpath.splitext(path)
        return CopyFile(path, f"{stem}-again{suffix}")
    source = record.documents[path].source
    start = source.find_line_start(entry.span.start)
    separator = "\n" if entry.form == "row" else "\n\n"
    text = source.text[start : entry.span.end].rstrip() + separator
    return EditDocuments((Edit(source.path, start, start, text),))


def _build_series_check(series: str) -> Check:
    """Return the check of one series, as the user spelled it after --numbering."""
    return _CHECK._replace(
        name=f"numbering:{series}",
        run=partial(check_series, name=series),
        faults=partial(_build_faults, series=normalize_series(series)),
    )


_CHECK = Check(
    name="numbering",
    run=check,
    faults=_build_faults,
    needs=(FactKind.UPSTREAM_IDS, FactKind.RETIRED_IDS, FactKind.INCOMPLETE_INDEXES),
    is_in_use=lambda record: bool(record.last_item_by_series),
    should_run_on_draft=never,
)
RULE = Rule(checks=[_CHECK], build_series_check=_build_series_check, is_fixed_by_writers=True)
