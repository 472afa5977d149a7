"""Find the gaps in each series of entries, and tell those that are mistakes from those that are meant."""

import posixpath
from collections import defaultdict
from collections.abc import Collection, Container, Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

from tallymark.model.entries import Entry
from tallymark.model.facts import Base, Facts
from tallymark.model.findings import Finding, Place
from tallymark.model.ids import IdKey, format_id_like
from tallymark.model.record import Record
from tallymark.syntax.record_words import (
    DECISION_WORD,
    PROPOSAL_FOLDER_PATTERN,
    PROPOSAL_SECTION_PATTERN,
    PROPOSAL_SERIES_PATTERN,
)
from tallymark.util.regexes import lazy_regex
from tallymark.util.text import format_list

# The fewest numbers that show that several series share one count, and the fewest for each that it lacks.
_MIN_SHARED_NUMBERS = 6
# The fewest gaps that show that a folder skips numbers on purpose. Fewer do in a large or a sparse folder.
_MIN_HABITUAL_GAPS = 5
_MIN_SPARSE_GAPS = 3
_MANY_ENTRIES = 20
# The start of the id or the heading of a proposal: `RFC-0012`, `KEP 12`, `RFC: Title` or `Proposal 12`
_PROPOSAL_PREFIX = lazy_regex(rf"\W*(?:{PROPOSAL_SERIES_PATTERN}|(?i:rfc|proposal))(?:[-–_ #]*[0-9]|:)")
# A folder of proposals: `rfcs`, `docs/design-proposals` or `keps`, but not `steps`
_PROPOSAL_FOLDER = lazy_regex(rf"(?i)(?:^|[/_.-])(?!deps)(?:{PROPOSAL_FOLDER_PATTERN})(?:/|$)")
# A heading that names what a folder has: `Widget Enhancement Proposals` or `RFCs`
_PROPOSALS_HEADING = lazy_regex(r"(?i)\b(?:proposals|rf[cd]s?|requests? for (?:comments?|discussion))\b")
# A field that only a proposal has: `rfc pr` or `kep number`
_PROPOSAL_FIELD = lazy_regex(r"(?:rf[cd]|[a-z][ei]p)(?: (?:pr|number|id))?|proposal pr")
# A section of the usual templates for a proposal: `Motivation` or `Unresolved questions`
_PROPOSAL_SECTION = lazy_regex(rf"(?i)motivation|{PROPOSAL_SECTION_PATTERN}")


class NumberGap(NamedTuple):
    """A run of missing numbers in a series, with the entries on either side."""

    entry_before: Entry | None  # None at the start of the series.
    entry_after: Entry
    first_number: int
    last_number: int

    def has(self, key: IdKey) -> bool:
        """Tell whether an id is among the missing ones."""
        return key.series == self.entry_after.key.series and self.first_number <= key.number <= self.last_number

    def format_ids(self) -> tuple[str, str]:
        """Return the first and the last missing id."""
        neighbour = self.entry_before or self.entry_after
        return format_id_like(neighbour.id, self.first_number), format_id_like(neighbour.id, self.last_number)


def check_gaps(record: Record, facts: Facts) -> Iterator[tuple[Finding, Sequence[NumberGap]]]:
    """Yield each finding about missing numbers, with the gaps that it stands for."""
    numbered_entries = [entry for entry in record.entries if entry.key.is_numbered]
    entries_by_series: defaultdict[str, list[Entry]] = defaultdict(list)
    for entry in sorted(numbered_entries, key=lambda entry: entry.key):
        entries_by_series[entry.key.series].append(entry)
    unread_keys = (*record.unread_keys, *facts.retired_keys)
    if _has_shared_count(entries_by_series.values()):
        entries = sorted(numbered_entries, key=lambda entry: entry.key[1:])
        gaps = list(_find_gaps(entries, {key.number for key in unread_keys}))
        message = f"the series {format_list(sorted(entries_by_series))} share one count"
        yield Finding(rule="numbering", status="note", message=message if gaps else f"{message}, and it has no gap"), ()
        yield from _report_gaps(record, facts.base, entries, gaps)
        return
    for series, entries in entries_by_series.items():
        gaps = list(_find_gaps(entries, {key.number for key in unread_keys if key.series == series}))
        if gaps:
            yield from _check_series_gaps(record, facts.base, entries, gaps)


def _check_series_gaps(
    record: Record, base: Base, entries: Sequence[Entry], gaps: Sequence[NumberGap]
) -> Iterator[tuple[Finding, Sequence[NumberGap]]]:
    """Yield a finding for each gap of one series, or one note if its numbers are not meant to be consecutive."""
    if _is_folder(entries) and (reason := _explain_skipped_numbers(record, entries, gaps)):
        ranges = ("–".join(dict.fromkeys(gap.format_ids())) for gap in gaps)
        message = f"no entry has {format_list(ranges)}; {reason}, so that is no failure"
        yield Finding(rule="numbering", status="note", message=message, place=gaps[0].entry_after.place), gaps
    else:
        yield from _report_gaps(record, base, entries, gaps)


def _is_folder(entries: Sequence[Entry]) -> bool:
    """Tell whether most of the entries have a file of their own."""
    return len({entry.place.path for entry in entries}) * 2 > len(entries)


def _report_gaps(
    record: Record, base: Base, entries: Sequence[Entry], gaps: Sequence[NumberGap]
) -> Iterator[tuple[Finding, Sequence[NumberGap]]]:
    """Yield a finding for each gap in the entries of one count. It is a note if a document explains the gap."""
    if not gaps:
        return
    from tallymark.syntax.unused_numbers import find_unused_numbers

    unused_numbers: dict[int, tuple[Place, str]] = {}
    for series in sorted({entry.key.series for entry in entries}):
        unused_numbers |= find_unused_numbers(record, series, _is_folder(entries))
    for gap in gaps:
        finding = _report_gap(gap, base)
        numbers = range(gap.first_number, gap.last_number + 1)
        if all(number in unused_numbers for number in numbers):
            place, explanation = unused_numbers[gap.first_number]
            message = f"{finding.message}, and {place.path}:{place.line} {explanation}"
            finding = replace(finding, status="note", message=message, hint=None)
        yield finding, [gap]


def _has_shared_count(entries_of_each_series: Collection[Sequence[Entry]]) -> bool:
    """Tell whether several series take turns at one count, as in E1, D2, E3. That count may have a few gaps."""
    if len(entries_of_each_series) < 2:
        return False
    numbers: set[int] = set()
    for entries in entries_of_each_series:
        series_numbers = {entry.key.number for entry in entries}
        if not numbers.isdisjoint(series_numbers):
            return False
        numbers |= series_numbers
    missing_count = max(numbers) - min(numbers) + 1 - len(numbers)
    return min(numbers) <= 1 and len(numbers) >= _MIN_SHARED_NUMBERS * max(missing_count, 1)


def _explain_skipped_numbers(record: Record, entries: Sequence[Entry], gaps: Sequence[NumberGap]) -> str | None:
    """Return the reason why a folder's numbers are not meant to be consecutive, or None if they are."""
    if are_proposals(record, entries):
        return "the numbers of proposals get reserved and abandoned"
    missing_count = sum(gap.last_number - gap.first_number + 1 for gap in gaps)
    if len(gaps) >= _MIN_SPARSE_GAPS and missing_count > 2 * len(entries):
        return "the folder skips most numbers, as if they were those of issues"
    min_gaps = _MIN_HABITUAL_GAPS if len(entries) < _MANY_ENTRIES else _MIN_SPARSE_GAPS
    return "the folder often skips a number" if len(gaps) >= min_gaps else None


def are_proposals(record: Record, entries: Sequence[Entry]) -> bool:
    """Tell whether most entries are proposals such as RFCs, going by their names, fields, sections and folder."""
    folder = posixpath.commonpath([posixpath.dirname(entry.place.path) for entry in entries])
    named_count = sum(map(_is_named_as_proposal, entries))
    if named_count * 2 > len(entries) or _PROPOSAL_FOLDER.search(folder):
        return sum(bool(DECISION_WORD.match(entry.written_id)) for entry in entries) * 2 <= len(entries)
    if DECISION_WORD.search(folder):
        return False
    readmes = (record.documents.get(posixpath.join(path, "README.md")) for path in (folder, posixpath.dirname(folder)))
    readme = next(filter(None, readmes), None)
    if readme and any(_PROPOSALS_HEADING.search(heading.text) for heading in readme.headings[:1]):
        return True
    return sum(_has_proposal_sections(record, entry) for entry in entries) * 2 > len(entries)


def _has_proposal_sections(record: Record, entry: Entry) -> bool:
    headings = record.documents[entry.place.path].find_headings_in(entry.span)
    return sum(bool(_PROPOSAL_SECTION.match(heading.text)) for heading in headings) > 1


def _is_named_as_proposal(entry: Entry) -> bool:
    has_prefix = _PROPOSAL_PREFIX.match(entry.id) or _PROPOSAL_PREFIX.match(entry.heading.text)
    return bool(has_prefix) or any(_PROPOSAL_FIELD.fullmatch(field.name) for field in entry.fields)


def _find_gaps(entries: Sequence[Entry], unread_numbers: Container[int]) -> Iterator[NumberGap]:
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
            yield NumberGap(entry_before=previous, entry_after=entry, first_number=first, last_number=last)
        previous = entry


def _report_gap(gap: NumberGap, base: Base) -> Finding:
    """Return a failure for a gap, or a note if a default branch has filled it since this work left it."""
    before = gap.entry_before
    after = gap.entry_after
    first_id, last_id = gap.format_ids()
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
        missing_range=(IdKey(after.key.series, gap.first_number), IdKey(after.key.series, gap.last_number)),
    )
    missing_numbers = range(gap.first_number, gap.last_number + 1)
    missing_keys = (IdKey(after.key.series, number) for number in missing_numbers)
    if all(base.is_taken_upstream(key) or key in base.keys_on_other_remotes for key in missing_keys):
        message += ", because the default branch has moved on"
        return replace(finding, status="note", message=message, hint="merge that branch, or rebase onto it")
    return finding
