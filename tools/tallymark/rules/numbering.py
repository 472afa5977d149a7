"""`numbering`: no id twice, no gap in a series of entries, and no index line without its entry."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace

from tallymark.model.facts import Base, Facts
from tallymark.model.findings import Finding
from tallymark.model.ids import Key, key_of, series_of, spelled_like
from tallymark.model.record import Entry, Record, Row
from tallymark.model.wording import did_you_mean, listed


def check(record: Record, facts: Facts) -> Iterator[Finding]:
    yield from _duplicates(record)
    yield from _gaps(record, facts.base)
    for row in record.rows:
        if row.is_index_line and row.key not in record.defined:
            message = f"this row is an index line for {row.id}, which has no entry"
            hint = "write the entry, or give the row an id of a series of its own"
            yield Finding("numbering", "fail", message, row.place, row.id, hint)


def check_series(record: Record, facts: Facts, name: str) -> Iterator[Finding]:
    series, known = series_of(name), sorted(record.highest)
    if series not in known:
        message = f"the record has no series `{name}`{did_you_mean(name, known)}"
        yield Finding("numbering", "fail", message, hint=f"its series are {listed(known, 12) or 'none'}")
    yield from (finding for finding in check(record, facts) if key_of(finding.id or "").series == series)


def _duplicates(record: Record) -> Iterator[Finding]:
    # Index lines repeat the ids of entries, and a table of outcomes repeats those of predictions.
    rows = [row for row in record.rows if not row.is_index_line]
    scores = {row.place for row in rows if "outcome" in row.cells and not row.checked}
    yield from _repeats(record, [*record.entries, *(row for row in rows if row.place not in scores)])
    yield from _repeats(record, [row for row in rows if row.place in scores])
    yield from _repeats(record, [row for row in record.rows if row.is_index_line and row.checked])


def _repeats(record: Record, holders: Sequence[Entry | Row]) -> Iterator[Finding]:
    first = {holder.key: holder for holder in reversed(holders)}
    for holder in holders:
        if (earlier := first[holder.key]) is not holder:
            hint = "give one of them another id"
            if last := record.highest.get(holder.key.series):
                free = spelled_like(last.id, last.key.number + 1)
                hint = f"give the later one the next free id, {free}; after a merge, `tallymark reconcile` does that"
            message = f"{holder.id} is used twice; the first is at {earlier.place.path}:{earlier.place.line}"
            yield Finding("numbering", "fail", message, holder.place, holder.id, hint, related=(earlier.place,))


def _gaps(record: Record, base: Base) -> Iterator[Finding]:
    by_series: defaultdict[str, list[Entry]] = defaultdict(list)
    for entry in sorted(record.entries, key=lambda entry: entry.key):
        by_series[entry.key.series].append(entry)
    for entries in by_series.values():
        reached, before = 0, None
        for entry in entries:
            # E2a can be the first entry with its number, but E2b says that there was one before it.
            last_missing = entry.key.number - (entry.key.letter in ("", "a"))
            if last_missing > reached:
                gap = _gap(before, entry, reached + 1, last_missing)
                if all(base.is_ahead(Key(entry.key.series, number)) for number in range(reached + 1, last_missing + 1)):
                    message = f"{gap.message}, because the default branch has moved on"
                    gap = replace(gap, status="note", message=message, hint="merge that branch, or rebase onto it")
                yield gap
            reached, before = entry.key.number, entry


def _gap(before: Entry | None, after: Entry, first: int, last: int) -> Finding:
    id = spelled_like((before or after).id, first)
    missing = f"{id} is" if first == last else f"{id} to {spelled_like((before or after).id, last)} are"
    where = f"the series goes from {before.id} to {after.id}" if before else f"the series starts at {after.id}"
    hint = f"renumber {after.id} if it is new, or keep a lost number as `### {id}. RETRACTED. Why it is gone`"
    return Finding("numbering", "fail", f"{missing} missing: {where}", after.place, id, hint)
