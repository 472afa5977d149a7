"""`numbering`: no id twice, no gap in a series of entries, and no index line without its entry."""

import posixpath
from collections import defaultdict
from collections.abc import Container, Iterator, Sequence
from dataclasses import replace
from functools import partial

from tallymark.model.entries import Entry, Row
from tallymark.model.facts import Base, FactKind, Facts
from tallymark.model.faults import CopyFile, EditDocuments, Fault
from tallymark.model.findings import Edit, Finding
from tallymark.model.ids import IdKey, format_id_like, normalize_series, parse_id
from tallymark.model.record import Record
from tallymark.model.rule_definitions import Check, Rule, never
from tallymark.rules.row_faults import PLANTED_ID, build_assertion_row, build_row_fault
from tallymark.util.text import format_did_you_mean, format_list

_MANY_GAPS = 5


def check(record: Record, facts: Facts) -> Iterator[Finding]:
    yield from _duplicates(record)
    yield from _gaps(record, facts.base)
    yield from check_orphan_index_lines(record)


def check_orphan_index_lines(record: Record) -> Iterator[Finding]:
    for row in record.rows:
        if row.is_index_line and row.key not in record.items_by_key and row.key not in record.unread_keys:
            message = f"this row is an index line for {row.id}, which has no entry"
            hint = "write the entry, or give the row an id of a series of its own"
            yield Finding(
                rule="numbering", status="fail", message=message, place=row.place, id=row.id, hint=hint, about="index"
            )


def check_series(record: Record, facts: Facts, name: str) -> Iterator[Finding]:
    series, known = normalize_series(name), sorted({*record.last_item_by_series, *record.entry_series})
    if series not in known:
        message = f"the record has no series `{name}`{format_did_you_mean(name, known)}"
        yield Finding(
            rule="numbering", status="fail", message=message, hint=f"its series are {format_list(known, 12) or 'none'}"
        )
    yield from (finding for finding in check(record, facts) if parse_id(finding.id or "").series == series)


def _duplicates(record: Record) -> Iterator[Finding]:
    # Index lines repeat the ids of entries, and a table of outcomes repeats those of predictions.
    rows = [row for row in record.rows if not row.is_index_line]
    scores = {row.place for row in rows if "outcome" in row.cells and not row.is_in_known_table}
    yield from _repeats(
        record,
        [
            *(entry for entry in record.entries if entry.key.is_numbered),
            *(row for row in rows if row.place not in scores),
        ],
    )
    yield from _repeats(record, [row for row in rows if row.place in scores])
    yield from _repeats(record, [row for row in record.rows if row.is_index_line and row.is_in_known_table])


def _repeats(record: Record, holders: Sequence[Entry | Row]) -> Iterator[Finding]:
    first = {holder.key: holder for holder in reversed(holders)}
    for holder in holders:
        if (earlier := first[holder.key]) is not holder:
            hint = "give one of them another id"
            if last := record.last_item_by_series.get(holder.key.series):
                free = format_id_like(last.id, last.key.number + 1)
                hint = f"give the later one the next free id, {free}; after a merge, `tallymark reconcile` does that"
            message = f"{holder.id} is used twice; the first is at {earlier.place.path}:{earlier.place.line}"
            yield Finding(
                rule="numbering",
                status="fail",
                message=message,
                place=holder.place,
                id=holder.id,
                hint=hint,
                related=(earlier.place,),
                about="twice",
            )


def _gaps(record: Record, base: Base) -> Iterator[Finding]:
    by_series: defaultdict[str, list[Entry]] = defaultdict(list)
    for entry in sorted((entry for entry in record.entries if entry.key.is_numbered), key=lambda entry: entry.key):
        by_series[entry.key.series].append(entry)
    numbers = {entry.key.number for entries in by_series.values() for entry in entries}
    firsts = {entries[0].key.number for entries in by_series.values()}
    is_shared = len(numbers) == sum(len({one.key.number for one in entries}) for entries in by_series.values())
    if (
        is_shared
        and len(firsts) > 1
        and min(numbers) <= 1
        and len(numbers) > max(max(numbers) - min(numbers), _MANY_GAPS)
    ):
        yield Finding(
            rule="numbering",
            status="note",
            message=f"the series {format_list(sorted(by_series))} share one count, and it has no gap",
        )
        return
    for series, entries in by_series.items():
        gaps = list(_missing(entries, {key.number for key in record.unread_keys if key.series == series}))
        missing = sum(last - first + 1 for _, _, first, last in gaps)
        is_sparse = len(gaps) >= _MANY_GAPS and missing > len(entries)
        if is_sparse and len({entry.place.path for entry in entries}) * 2 > len(entries):
            message = f"the series {series} skips most numbers, as if they were those of issues, so no gap is reported"
            yield Finding(rule="numbering", status="note", message=message, place=entries[0].place)
            continue
        for before, after, first, last in gaps:
            gap = _gap(before, after, first, last)
            if all(base.is_taken_upstream(IdKey(series, number)) for number in range(first, last + 1)):
                message = f"{gap.message}, because the default branch has moved on"
                gap = replace(gap, status="note", message=message, hint="merge that branch, or rebase onto it")
            yield gap


def _missing(entries: Sequence[Entry], unread: Container[int]) -> Iterator[tuple[Entry | None, Entry, int, int]]:
    """The entries on either side of each gap, and its first and last number."""
    reached, before = 0, None
    for entry in entries:
        # E2a can be the first entry with its number, but E2b says that there was one before it.
        first, last = reached + 1, entry.key.number - (entry.key.letter in ("", "a"))
        while first in unread:
            first += 1
        while last in unread:
            last -= 1
        if first <= last:
            yield before, entry, first, last
        reached, before = entry.key.number, entry


def _gap(before: Entry | None, after: Entry, first: int, last: int) -> Finding:
    id, end = (format_id_like((before or after).id, number) for number in (first, last))
    missing = f"{id} is" if first == last else f"{id} to {end} are"
    where = f"the series goes from {before.id} to {after.id}" if before else f"the series starts at {after.id}"
    hint = f"renumber {after.id} if it is new, or keep a lost number as an entry titled `RETRACTED. Why it is gone`"
    return Finding(
        rule="numbering",
        status="fail",
        message=f"{missing} missing: {where}",
        place=after.place,
        id=id,
        hint=hint,
        about=f"up to {end}",
    )


def _build_faults(record: Record, series: str = "") -> Iterator[Fault]:
    """Yield a second copy of the last numbered entry, of one series if that is given, or else two rows with one id."""
    entries = [entry for entry in record.entries if entry.key.is_numbered and series in ("", entry.key.series)]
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
    needs=(FactKind.UPSTREAM_IDS,),
    is_in_use=lambda record: bool(record.last_item_by_series),
    should_run_on_draft=never,
)
RULE = Rule(checks=[_CHECK], build_series_check=_build_series_check, is_fixed_by_writers=True)
