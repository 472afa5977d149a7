"""Decide what the plain headings of a file are: its entries, entries among those of another form, or neither."""

from collections import defaultdict
from collections.abc import Sequence

from tallymark.model.document import Document, find_span_at
from tallymark.model.ids import parse_id
from tallymark.parse.forms.headings import HeadingLabels
from tallymark.parse.forms.labels import DetectedEntry, Siblings
from tallymark.parse.forms.log_names import classify_log
from tallymark.parse.forms.section_names import (
    is_part_name,
    is_section_name,
    is_sentence_like,
    is_topic_name,
)
from tallymark.parse.forms.titles import (
    find_title_entries,
    find_usual_parts,
    has_mostly_long_titles,
    is_log,
    list_parts,
)

# Beside a series of this many lessons, a plain heading is more often a section than one more lesson.
_LONG_SERIES_SIZE = 10


class PlainHeadings:
    """Compares the entries that a file's headings would be by their titles with those that have an id or a date."""

    def __init__(self, document: Document, labels: HeadingLabels, is_standalone: bool) -> None:
        self._document = document
        self._labels = labels
        self._kind = classify_log(document, is_standalone)
        self.entries = find_title_entries(document, labels)
        self._is_log = is_log(document, self._kind, self.entries, is_standalone)

    def are_preferred_to(self, labelled: Sequence[DetectedEntry]) -> bool:
        """Tell whether the file is a log of plain headings, in which the labelled ones only look like entries."""
        if not self._is_log:
            return False
        if not labelled or self._are_days_of(labelled):
            return True
        if _has_restarting_numbers(labelled) and self._are_all_titles(labelled):
            return True
        if _has_only_isolated_ids(labelled) and len(self.entries) > len(labelled) and self._are_all_titles(labelled):
            return self._kind == "lessons" or len(self.entries) > 2 * len(labelled)
        return labelled[0].label.kind in ("date", "number") and self._are_details(labelled)

    def _are_all_titles(self, labelled: Sequence[DetectedEntry]) -> bool:
        headings = {entry.heading for entry in self.entries}
        return all(entry.heading in headings or is_section_name(entry.label.title) for entry in labelled)

    def _are_days_of(self, labelled: Sequence[DetectedEntry]) -> bool:
        """Tell whether most of the labelled entries are bare dates, under which the titles stand."""
        headings = {entry.heading for entry in self.entries}
        days = [entry for entry in labelled if entry.label.kind == "date" and entry.form == "heading"]
        starts = [entry.heading.start for entry in self.entries]
        categories = [day for day in days if day.heading not in headings and day.holds_any(starts)]
        return len(categories) * 2 > len(labelled)

    def _are_details(self, labelled: Sequence[DetectedEntry]) -> bool:
        """Tell whether the labelled entries lie inside the plain ones, as a dated remark in each lesson does."""
        spans = [entry.span for entry in self.entries]
        headings = {entry.heading for entry in self.entries}
        inner = [entry for entry in labelled if entry.heading not in headings and find_span_at(spans, entry.span.start)]
        if len(inner) * 2 <= len(labelled):
            return False
        if all(entry.label.title and is_part_name(entry.label.title) for entry in inner):
            return True
        starts = [entry.heading.start for entry in inner]
        holders = [entry for entry in self.entries if entry.holds_any(starts)]
        if has_mostly_long_titles(holders):
            return len(self.entries) > 1 and len(labelled) < 2 * len(self.entries)
        # A short title above lead-ins or a table is more often their category.
        is_rare = len(self.entries) >= max(len(labelled), 2 * len(holders) + 1)
        return is_rare and (self._kind == "lessons" or labelled[0].form == "heading")

    def find_siblings(self, entries: Sequence[DetectedEntry]) -> Siblings:
        """Return the headings that stand among a file's entries, and are neither one of them nor a category."""
        spans = [entry.span for entry in entries]
        starts = [entry.heading.start for entry in entries]
        levels = {entry.heading.level for entry in entries}
        free = [one for one in self.entries if not find_span_at(spans, one.span.start) and not one.holds_any(starts)]
        usual_parts = find_usual_parts(self._document, entries) if free else set()
        alike = {one.heading for one in free if not usual_parts.isdisjoint(list_parts(self._document, one.span))}
        is_mostly_plain = self._is_log and len(free) > len(entries)
        if not is_mostly_plain:
            free = [one for one in free if one.heading in alike or not is_topic_name(one.heading.text)]
        free = self._restore_ids(free)
        has_mostly_ids = entries[0].label.kind == "id" and len(entries) >= max(len(free), _LONG_SERIES_SIZE)
        if self._is_log and self._kind == "lessons" and not has_mostly_ids:
            lessons = [one for one in free if one.heading.level in levels or is_sentence_like(one.label.title)]
            return Siblings(entries=lessons, unread=[])
        siblings = Siblings(entries=[], unread=[])
        is_dated_log = all(entry.label.kind == "date" for entry in entries)
        for entry in (entry for entry in free if entry.heading.level in levels):
            is_alike = entry.heading in alike
            is_between = starts[0] < entry.heading.start < starts[-1]
            if entry.label.kind == "title":
                is_entry = is_dated_log and (is_alike or is_between or is_mostly_plain)
            else:
                is_entry = is_alike or _has_label_before_title(entry)
            is_in_preamble = entry.heading.start < starts[0] and entry.label.kind == "title" and not is_alike
            if is_entry:
                siblings.entries.append(entry)
            elif not is_in_preamble or is_sentence_like(entry.heading.text):
                siblings.unread.append(entry)
        return siblings

    def _restore_ids(self, entries: Sequence[DetectedEntry]) -> list[DetectedEntry]:
        """Give the entries their own ids where those are unmistakable: `ERR-20260301-001`, or D1, D2 and on."""
        labels = {entry: self._labels[entry.heading] for entry in entries if entry.heading in self._labels}
        keys = {entry: parse_id(label.id) for entry, label in labels.items() if label.kind == "id" and label.separator}
        all_keys = set(keys.values())
        series = {key.series for key in all_keys if key.number == 1 and key._replace(number=2) in all_keys}
        sure = {entry for entry, label in labels.items() if label.kind == "stamp"}
        sure |= {entry for entry, key in keys.items() if key.series in series}
        return [entry._replace(label=labels[entry]) if entry in sure else entry for entry in entries]


def _has_label_before_title(entry: DetectedEntry) -> bool:
    """Tell whether a heading is like `2026-03-01 — Title`. One like `Roadmap (2026-03-01)` may be a section."""
    return entry.label.kind != "date" or bool(entry.label.title and entry.heading.text.endswith(entry.label.title))


def _has_restarting_numbers(entries: Sequence[DetectedEntry]) -> bool:
    """Tell whether the headings are numbered as lists are, from 1 again under each category."""
    if any(entry.label.kind != "number" or entry.form != "heading" for entry in entries):
        return False
    first_numbers = {entry.heading.parent_index: parse_id(entry.label.id).number for entry in reversed(entries)}
    restart_count = sum(number == 1 for number in first_numbers.values())
    return restart_count > 1 and restart_count * 2 > len(first_numbers)


def _has_only_isolated_ids(entries: Sequence[DetectedEntry]) -> bool:
    """Tell whether the ids are just words that open a title, as in `S3: names are global` and `404: no error`."""
    numbers_by_series = defaultdict(list)
    for entry in entries:
        key = parse_id(entry.label.id)
        if not key.is_numbered or entry.form != "heading" or "-" in entry.label.id or entry.label.id.startswith("0"):
            return False
        numbers_by_series[key.series].append(key.number)
    return all(len(set(numbers)) <= 2 and 1 not in numbers for numbers in numbers_by_series.values())
