"""Build the edits that add lines to an index, each in the right section and at its place in the index's order."""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from itertools import pairwise
from typing import Any, Literal, NamedTuple

from tallymark.facts.index_text import IndexLineWriter
from tallymark.fixes.tables import insert_table_row
from tallymark.model.document import SourceText, Span
from tallymark.model.entries import Entry
from tallymark.model.findings import Edit
from tallymark.model.indexes import EntryIndex, IndexLine, IndexSection
from tallymark.model.record import Record
from tallymark.parse.index_coverage import IndexCoverage
from tallymark.syntax.status_words import find_named_statuses
from tallymark.util.regexes import lazy_regex

# The number of the list item `  12. `
_ITEM_NUMBER = lazy_regex(r"[0-9]+")
# A span of numbers or a year: `ADRs 1–20` or `2026`
_RANGE_LABEL = lazy_regex(r"[0-9]+ ?(?:[-–]|to) ?\D{0,8}[0-9]|(?<![0-9])20[0-9]{2}(?![0-9])")
# An index is in an order if at most one pair of neighbours in this many is out of it.
_PAIRS_PER_EXCEPTION = 5
# Fewer lines may be in the order of their titles by chance.
_MIN_ALPHABETICAL_LINES = 3

# What the numbers of a list's items are: those of their entries, all alike, or a count of the items.
_ItemNumbering = Literal["ids", "constant", "count"]


class _Order(NamedTuple):
    """A way to sort entries."""

    get_value: Callable[[Entry], Any]
    is_reversed: bool = False

    def sort(self, entries: Sequence[Entry]) -> list[Entry]:
        return sorted(entries, key=self.get_value, reverse=self.is_reversed)

    def count_exceptions(self, entries: Sequence[Entry]) -> int:
        """Count the pairs of neighbours that are out of this order."""
        values = map(self.get_value, entries)
        return sum(first != second and (first > second) != self.is_reversed for first, second in pairwise(values))


def build_index_line_edits(
    record: Record, index: EntryIndex, entries: Sequence[Entry], fields: Mapping[str, str] = {}, may_guess: bool = False
) -> list[Edit]:
    """Return the edits that add a line for each entry, or none if the section for one of them is unknown.

    `fields` has values for the columns of a table. With `may_guess`, the section of the newest entry will do.
    """
    coverage = IndexCoverage(record)
    entries_by_start: dict[Span, list[Entry]] = {}  # By the first line of the section.
    for entry in entries:
        sections = _list_fitting_sections(index, entry, coverage)
        if not sections or (len(sections) > 1 and not may_guess):
            return []
        if len(sections) > 1:
            sections = [section for section in sections if _has_status_of(entry, section, coverage)] or sections
        section = sections[0] if len(sections) == 1 else max(sections, key=lambda section: max(section.keys))
        entries_by_start.setdefault(section.lines[0].span, []).append(entry)
    edits: list[Edit] = []
    for section in index.sections:
        if section_entries := entries_by_start.get(section.lines[0].span):
            edits += _build_section_edits(record, index.path, section, section_entries, fields)
    return edits


def _list_fitting_sections(index: EntryIndex, entry: Entry, coverage: IndexCoverage) -> list[IndexSection]:
    """Return the sections that an entry may belong in, going by its series, its status and its number."""
    sections = [
        section
        for section in index.sections
        if any(line.entry.key.series == entry.key.series for line in section.lines)
    ]
    if len(sections) == 1 and _has_status_of(entry, sections[0], coverage):
        return sections
    status = coverage.get_status_group(entry)
    named_sections = [section for section in sections if status in find_named_statuses(section.label)]
    sections = named_sections or [section for section in sections if not find_named_statuses(section.label)]
    if len(sections) > 1 and all(_RANGE_LABEL.search(section.label) for section in sections):
        around = [section for section in sections if min(section.keys) < entry.key < max(section.keys)]
        return around or sections
    return sections


def _has_status_of(entry: Entry, section: IndexSection, coverage: IndexCoverage) -> bool:
    status = coverage.get_status_group(entry)
    return any(coverage.get_status_group(line.entry) == status for line in section.lines)


def _build_section_edits(
    record: Record, path: str, section: IndexSection, entries: Sequence[Entry], fields: Mapping[str, str]
) -> list[Edit]:
    """Return the edits that add the entries to one section."""
    writer = IndexLineWriter(record, path, section)
    document = record.documents[path]
    source = document.source
    gap = "\n" if _is_loose_list(source.text, section.lines) else ""
    edits = []
    numbering = _detect_item_numbering(source, section.lines)
    added_counts: Counter[int] = Counter()  # By the end of the line that they follow.
    for entry, previous, neighbour in _find_positions(section, entries):
        added_counts[neighbour.end] += bool(previous)
        line_start = source.find_line_start(neighbour.span.start)
        if neighbour.row:
            text = insert_table_row(document, neighbour.row, writer.write_cells(entry, fields), 0).text[1:]
        else:
            bullet = source.text[line_start : neighbour.span.start]
            text = _renumber_bullet(bullet, numbering, entry, added_counts[neighbour.end]) + writer.write_item(
                entry, fields
            )
        if previous:
            offset = source.find_line_end(previous.end)
            edits.append(Edit(path, offset, offset, f"\n{gap}{text}"))
        else:
            edits.append(Edit(path, line_start, line_start, f"{text}\n{gap}"))
    return edits


def _find_positions(section: IndexSection, entries: Sequence[Entry]) -> list[tuple[Entry, IndexLine | None, IndexLine]]:
    """Return each entry with the line that it follows, if any, and a line next to it. They are in the index's order."""
    positions = []
    for series in dict.fromkeys(entry.key.series for entry in entries):
        line_by_key = {line.entry.key: line for line in section.lines if line.entry.key.series == series}
        lines = list(line_by_key.values())
        listed_entries = [line.entry for line in lines]
        new_entries = [entry for entry in entries if entry.key.series == series]
        order = _find_order(listed_entries, new_entries[0])
        previous = None if order else lines[-1]
        for entry in order.sort([*listed_entries, *new_entries]) if order else new_entries:
            if entry.key in line_by_key:
                previous = line_by_key[entry.key]
            else:
                positions.append((entry, previous, previous or lines[0]))
    return positions


def _find_order(entries: Sequence[Entry], new_entry: Entry) -> _Order | None:
    """Return the order that the listed entries are in: that of their ids, of the log, or of their titles."""
    by_id = [_Order(lambda entry: entry.key), _Order(lambda entry: entry.key, is_reversed=True)]
    by_place = [_Order(lambda entry: entry.place), _Order(lambda entry: entry.place, is_reversed=True)]
    orders = []
    if new_entry.key.is_numbered or (new_entry.form == "file" and new_entry.key.is_dated):
        orders += by_id
    if new_entry.form != "file":
        orders = [*orders, *by_place] if len(entries) > 1 else by_place
    if len(entries) >= _MIN_ALPHABETICAL_LINES:
        orders += [_Order(lambda entry: entry.title.casefold()), by_id[0]]
    best = min(orders, key=lambda order: order.count_exceptions(entries), default=None)
    return best if best and best.count_exceptions(entries) * _PAIRS_PER_EXCEPTION < len(entries) else None


def _is_loose_list(text: str, lines: Sequence[IndexLine]) -> bool:
    """Tell whether a blank line stands between a list's first two items."""
    return len(lines) > 1 and not lines[0].row and text.startswith("\n\n", lines[0].end)


def _detect_item_numbering(source: SourceText, lines: Sequence[IndexLine]) -> _ItemNumbering:
    matches = (
        _ITEM_NUMBER.search(source.text, source.find_line_start(line.span.start), line.span.start) for line in lines
    )
    numbers = [int(match[0]) for match in matches if match]
    if numbers == [line.entry.key.number for line in lines]:
        return "ids"
    return "constant" if len(numbers) > 1 and len(set(numbers)) == 1 else "count"


def _renumber_bullet(bullet: str, numbering: _ItemNumbering, entry: Entry, step: int) -> str:
    """Return a neighbour's bullet for a new item that is `step` items after it."""
    old_number = _ITEM_NUMBER.search(bullet)
    if not old_number or numbering == "constant":
        return bullet
    number = entry.key.number if numbering == "ids" else int(old_number[0]) + step
    return bullet.replace(old_number[0], str(number))
