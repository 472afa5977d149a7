"""The `numbering` rule checks that ids are unique, series of entries have no gaps, and index lines have entries."""

import posixpath
from collections import defaultdict
from collections.abc import Collection, Container, Iterator, Sequence
from dataclasses import replace
from functools import partial
from typing import NamedTuple

from tallymark.model.entries import Entry, Item
from tallymark.model.errors import CheckError
from tallymark.model.facts import Base, FactKind, Facts
from tallymark.model.faults import CopyFile, EditDocuments, Fault
from tallymark.model.findings import Edit, Finding
from tallymark.model.ids import IdKey, format_id_like, normalize_series, parse_id
from tallymark.model.record import Record
from tallymark.model.rule_definitions import Check, Rule, never
from tallymark.rules.fix_hints import suggest_fix
from tallymark.rules.row_faults import PLANTED_ID, build_assertion_row, build_row_fault
from tallymark.util.text import format_did_you_mean, format_list

# The fewest numbers that show that several series share one count.
_MIN_SHARED_NUMBERS = 6
# The fewest gaps that show that a series skips numbers on purpose.
_MIN_SPARSE_GAPS = 5


class _NumberGap(NamedTuple):
    """A run of missing numbers in a series, with the entries on either side."""

    entry_before: Entry | None  # None at the start of the series.
    entry_after: Entry
    first_number: int
    last_number: int


def check(record: Record, facts: Facts) -> Iterator[Finding]:
    """Report repeated ids, gaps, index lines that have no entry, and entries that an index lacks."""
    yield from _check_duplicates(record)
    yield from _check_gaps(record, facts)
    yield from check_orphan_index_lines(record)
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
                rule="numbering", status="fail", message=message, place=row.place, id=row.id, hint=hint, about="index"
            )


def check_series(record: Record, facts: Facts, name: str) -> Iterator[Finding]:
    """Report the findings of `check` for one series, and a failure if the record has no series of that name."""
    series = normalize_series(name)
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
        if last_item := record.last_item_by_series.get(item.key.series):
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


def _check_gaps(record: Record, facts: Facts) -> Iterator[Finding]:
    """Report the gaps in each series of entries, or a note if its numbers are not meant to be consecutive."""
    numbered_entries = [entry for entry in record.entries if entry.key.is_numbered]
    entries_by_series: defaultdict[str, list[Entry]] = defaultdict(list)
    for entry in sorted(numbered_entries, key=lambda entry: entry.key):
        entries_by_series[entry.key.series].append(entry)
    if _has_shared_count(entries_by_series.values()):
        message = f"the series {format_list(sorted(entries_by_series))} share one count, and it has no gap"
        yield Finding(rule="numbering", status="note", message=message)
        return
    for series, entries in entries_by_series.items():
        unread_numbers = {key.number for key in (*record.unread_keys, *facts.retired_keys) if key.series == series}
        gaps = list(_find_gaps(entries, unread_numbers))
        if _is_numbered_like_issues(entries, gaps):
            message = f"the series {series} skips most numbers, as if they were those of issues, so no gap is reported"
            yield Finding(rule="numbering", status="note", message=message, place=entries[0].place)
        else:
            for gap in gaps:
                yield _report_gap(gap, facts.base)


def _has_shared_count(entries_of_each_series: Collection[Sequence[Entry]]) -> bool:
    """Tell whether several series take their numbers from one count that has no gap, as in E1, D2, E3."""
    if len(entries_of_each_series) < 2:
        return False
    numbers: set[int] = set()
    for entries in entries_of_each_series:
        series_numbers = {entry.key.number for entry in entries}
        if not numbers.isdisjoint(series_numbers):
            return False
        numbers |= series_numbers
    is_consecutive = len(numbers) == max(numbers) - min(numbers) + 1
    return is_consecutive and min(numbers) <= 1 and len(numbers) >= _MIN_SHARED_NUMBERS


def _is_numbered_like_issues(entries: Sequence[Entry], gaps: Sequence[_NumberGap]) -> bool:
    """Tell whether a series skips most numbers, and most of its entries have a file to themselves."""
    missing_count = sum(gap.last_number - gap.first_number + 1 for gap in gaps)
    if len(gaps) < _MIN_SPARSE_GAPS or missing_count <= len(entries):
        return False
    file_count = len({entry.place.path for entry in entries})
    return file_count * 2 > len(entries)


def _find_gaps(entries: Sequence[Entry], unread_numbers: Container[int]) -> Iterator[_NumberGap]:
    """Yield the gaps in the sorted entries of a series.

    The `unread_numbers` are those of unparsed files and retired entries. They are trimmed from both ends of a gap.
    """
    previous: Entry | None = None
    for entry in entries:
        first = previous.key.number + 1 if previous else 1
        last = entry.key.number
        # E2 or E2a can be the first entry with its number, but E2b implies an earlier entry with that number.
        if entry.key.letter in ("", "a"):
            last -= 1
        while first in unread_numbers:
            first += 1
        while last in unread_numbers:
            last -= 1
        if first <= last:
            yield _NumberGap(entry_before=previous, entry_after=entry, first_number=first, last_number=last)
        previous = entry


def _report_gap(gap: _NumberGap, base: Base) -> Finding:
    """Return a failure for a gap, or a note if a default branch has filled it since this work left it."""
    before = gap.entry_before
    after = gap.entry_after
    neighbour = before or after
    first_id = format_id_like(neighbour.id, gap.first_number)
    last_id = format_id_like(neighbour.id, gap.last_number)
    if gap.first_number == gap.last_number:
        message = f"{first_id} is missing"
    else:
        message = f"{first_id} to {last_id} are missing"
    if before:
        message += f": the series goes from {before.id} to {after.id}"
    else:
        message += f": the series starts at {after.id}"
    finding = Finding(
        rule="numbering",
        status="fail",
        message=message,
        place=after.place,
        id=first_id,
        hint=f"renumber {after.id} if it is new, or keep a lost number as an entry titled `RETRACTED. Why it is gone`",
        about=f"up to {last_id}",
    )
    missing_numbers = range(gap.first_number, gap.last_number + 1)
    missing_keys = (IdKey(after.key.series, number) for number in missing_numbers)
    if all(base.is_taken_upstream(key) or key in base.keys_on_other_remotes for key in missing_keys):
        message += ", because the default branch has moved on"
        return replace(finding, status="note", message=message, hint="merge that branch, or rebase onto it")
    return finding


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
    needs=(FactKind.UPSTREAM_IDS, FactKind.RETIRED_IDS, FactKind.INCOMPLETE_INDEXES),
    is_in_use=lambda record: bool(record.last_item_by_series),
    should_run_on_draft=never,
)
RULE = Rule(checks=[_CHECK], build_series_check=_build_series_check, is_fixed_by_writers=True)
