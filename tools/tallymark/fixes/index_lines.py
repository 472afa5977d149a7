"""Build the edits that add lines to an index, each in the right section and at its place in the index's order."""

from collections.abc import Callable, Mapping, Sequence
from itertools import pairwise
from typing import Any, NamedTuple

from tallymark.fixes.index_text import IndexLineWriter
from tallymark.fixes.tables import insert_table_row
from tallymark.model.entries import Entry
from tallymark.model.findings import Edit
from tallymark.model.indexes import EntryIndex, IndexLine, IndexSection
from tallymark.model.record import Record
from tallymark.syntax.index_coverage import IndexCoverage, find_named_statuses
from tallymark.util.regexes import lazy_regex

# The number of the list item `  12. `
_ITEM_NUMBER = lazy_regex(r"[0-9]+")
# A span of numbers or a year: `ADRs 1–20` or `2026`
_RANGE_LABEL = lazy_regex(r"[0-9]+ ?(?:[-–]|to) ?\D{0,8}[0-9]|(?<![0-9])20[0-9]{2}(?![0-9])")
# An index is in an order if at most one pair of neighbours in this many is out of it.
_PAIRS_PER_EXCEPTION = 5
# Fewer lines may be in the order of their titles by chance.
_MIN_ALPHABETICAL_LINES = 3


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
    entries_by_section: dict[int, list[Entry]] = {}
    for entry in entries:
        sections = _list_fitting_sections(index, entry, coverage)
        if not sections or (len(sections) > 1 and not may_guess):
            return []
        section = max(sections, key=lambda section: max(section.keys))
        entries_by_section.setdefault(index.sections.index(section), []).append(entry)
    edits: list[Edit] = []
    for position, section_entries in entries_by_section.items():
        edits += _build_section_edits(record, index.path, index.sections[position], section_entries, fields)
    return edits


def _list_fitting_sections(index: EntryIndex, entry: Entry, coverage: IndexCoverage) -> list[IndexSection]:
    """Return the sections that an entry may belong in, going by its series, its status and its number."""
    sections = [section for section in index.sections if any(key.series == entry.key.series for key in section.keys)]
    if len(sections) < 2:
        return sections
    status = coverage.get_status_group(entry)
    named_sections = [section for section in sections if status in find_named_statuses(section.label)]
    sections = named_sections or [section for section in sections if not find_named_statuses(section.label)]
    if len(sections) > 1 and all(_RANGE_LABEL.search(section.label) for section in sections):
        around = [section for section in sections if min(section.keys) < entry.key < max(section.keys)]
        return around or sections
    return sections


def _build_section_edits(
    record: Record, path: str, section: IndexSection, entries: Sequence[Entry], fields: Mapping[str, str]
) -> list[Edit]:
    """Return the edits that add the entries to one section."""
    writer = IndexLineWriter(record, path, section)
    document = record.documents[path]
    source = document.source
    gap = "\n" if _is_loose_list(source.text, section.lines) else ""
    edits = []
    previous_lines: list[IndexLine | None] = []
    for entry, previous, neighbour in _find_positions(section, entries):
        previous_lines.append(previous)
        line_start = source.find_line_start(neighbour.span.start)
        if neighbour.row:
            text = insert_table_row(document, neighbour.row, writer.write_cells(entry, fields), 0).text[1:]
        else:
            bullet = source.text[line_start : neighbour.span.start]
            step = previous_lines.count(previous) if previous else 0
            text = _renumber_bullet(source.text, section, bullet, entry, step) + writer.write_item(entry, fields)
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


def _renumber_bullet(text: str, section: IndexSection, bullet: str, entry: Entry, step: int) -> str:
    """Return a neighbour's bullet for a new item that is `step` items after it. A list may count as its entries do."""
    old_number = _ITEM_NUMBER.search(bullet)
    if not old_number:
        return bullet
    bullets = (text[text.rfind("\n", 0, line.span.start) + 1 : line.span.start] for line in section.lines)
    numbers = [int(match[0]) for match in map(_ITEM_NUMBER.search, bullets) if match]
    if numbers == [line.entry.key.number for line in section.lines]:
        number = entry.key.number
    elif len(numbers) > 1 and len(set(numbers)) == 1:
        number = numbers[0]
    else:
        number = int(old_number[0]) + step
    return bullet.replace(old_number[0], str(number))
