"""Decide whether a file's entries are the items of its lists, under headings that are only categories."""

from collections import defaultdict
from collections.abc import Sequence

from tallymark.model.document import Document, Heading, Span, find_span_at
from tallymark.model.ids import parse_id
from tallymark.parse.forms.filenames import is_index_file
from tallymark.parse.forms.labels import DetectedEntry, Siblings
from tallymark.parse.forms.list_items import ListItem, find_bold_paragraphs, find_dated_paragraphs, find_list_items
from tallymark.parse.forms.log_names import classify_log
from tallymark.parse.forms.section_names import (
    is_aside_name,
    is_category_name,
    is_part_name,
    is_section_name,
    is_sentence_like,
)

# The most words in the name of a category, above items that open with plain words, a name in bold, or a statement.
_MAX_WORDS_ABOVE_PLAIN = 2
_MAX_WORDS_ABOVE_NAMES = 2
_MAX_WORDS_ABOVE_STATEMENTS = 4
# So many items under the average heading show that a heading of up to two more words is a category too.
_MANY_ITEMS = 4


class ListLog:
    """Compares the items of a file's lists with the entries that were found in other forms."""

    def __init__(self, document: Document, found: Sequence[DetectedEntry], is_standalone: bool) -> None:
        self._document = document
        self._kind = classify_log(document, is_standalone)
        is_allowed = not is_index_file(document.path) and (is_standalone or self._kind != "other")
        items = find_list_items(document) if is_allowed else []
        if is_allowed and self._kind in ("lessons", "decisions"):
            items = _prefer_bold_paragraphs(document, items)
        paragraphs = find_dated_paragraphs(document) if is_allowed else []
        self._dated_paragraphs = [
            item for item in paragraphs if not (self._is_aside(item) or self._is_under_title(item))
        ]
        items = _prefer_dated_paragraphs(self._dated_paragraphs, items, found)
        self._items = [item for item in items if item.opening != "other" and not self._is_aside(item)]
        self._found = found
        self._titled = [entry for entry in found if entry.form == "heading" and entry.label.kind == "title"]
        self._titled_spans = [entry.span for entry in self._titled]
        self._firm = self._select_firm_entries(items)

    def find_entries(self) -> Siblings:
        """Return all of the file's entries if it is a log of items, else none, and the items that are left unread."""
        firm_spans = [entry.span for entry in self._firm]
        free = [item for item in self._items if not find_span_at(firm_spans, item.entry.span.start)]
        sections = [items for items in _group_by_heading(free) if self._is_list_of_entries(items)]
        items = [item for section in sections for item in section]
        if not items:
            return Siblings(entries=[], unread=self._list_titles_under_bare_labels())
        if len(items) <= len(self._firm) or not self._are_headings_categories(sections):
            return Siblings(entries=[], unread=self._list_doubtful(sections))
        chosen = self._choose_items(sections)
        chosen_starts = {item.entry.span.start for item in chosen}
        unread = [item.entry for item in items if item.entry.span.start not in chosen_starts]
        return Siblings(entries=self._join_with_found(chosen, items), unread=unread) if chosen else Siblings([], [])

    def list_unread_paragraphs(self, entries: Sequence[DetectedEntry]) -> list[DetectedEntry]:
        """Return the dated paragraphs that are no entries, and are not in the text under an entry's heading."""
        starts = {entry.span.start for entry in entries}
        spans = [entry.span for entry in entries if entry.form == "heading"]
        others = (item.entry for item in self._dated_paragraphs if item.entry.span.start not in starts)
        return [entry for entry in others if not find_span_at(spans, entry.span.start)]

    def _select_firm_entries(self, items: Sequence[ListItem]) -> list[DetectedEntry]:
        """Return the found entries that have an id or a date and are no items. A day above labelled items is none."""
        item_spans = [item.entry.span for item in items]
        label_count = sum(item.opening == "label" for item in self._items)
        are_days_categories = label_count * 2 > len(self._items) and any(map(_is_numbered, self._items))
        return [
            entry
            for entry in self._found
            if not (entry.form == "heading" and entry.label.kind == "title")
            and not (entry.form == "lead-in" and find_span_at(item_spans, entry.span.start))
            and not (are_days_categories and _is_day(entry))
        ]

    def _get_heading(self, item: ListItem) -> Heading | None:
        """Return the heading that an item is under, unless that is the title of the file."""
        index = item.entry.heading.parent_index
        headings = self._document.headings
        if index is None or (index == 0 and (headings[0].level == 1 or len(headings) == 1)):
            return None
        return headings[index]

    def _is_aside(self, item: ListItem) -> bool:
        heading = self._get_heading(item)
        return heading is not None and is_aside_name(heading.text)

    def _is_under_title(self, item: ListItem) -> bool:
        heading = self._get_heading(item)
        return heading is not None and is_sentence_like(heading.text) and not is_section_name(heading.text)

    def _is_list_of_entries(self, items: Sequence[ListItem]) -> bool:
        """Tell whether the items under one heading could be entries, and are not the fields or points of one."""
        heading = self._get_heading(items[0])
        openings = [item.opening for item in items]
        if openings.count("field") * 3 >= len(items):
            return False
        is_part = heading is not None and is_part_name(heading.text)
        if is_part and find_span_at(self._titled_spans, items[0].entry.span.start):
            return False
        if openings.count("label") * 2 >= len(items):
            return self._is_mostly_list(items) or not heading or not is_sentence_like(heading.text)
        if (is_part and not _are_mostly_statements(items)) or (heading and not self._is_mostly_list(items)):
            return False
        if self._kind == "notes":
            return _are_mostly_statements(items)
        if openings.count("bold") * 2 >= len(items):
            return self._kind != "other"
        is_preamble = not heading and len(self._document.headings) > 1
        are_sentences = sum(is_sentence_like(item.entry.label.title) for item in items) * 2 > len(items)
        return self._kind != "other" and are_sentences and not is_preamble

    def _is_mostly_list(self, items: Sequence[ListItem]) -> bool:
        """Tell whether the items have at least twice as much text as the rest of their section."""
        headings = self._document.headings
        index = items[0].entry.heading.parent_index
        next_index = 0 if index is None else index + 1
        start = 0 if index is None else headings[index].end
        end = headings[next_index].start if next_index < len(headings) else len(self._document.prose)
        item_size = sum(self._count_words(item.entry.span) for item in items)
        return item_size >= 2 * (self._count_words(Span(start, end)) - item_size)

    def _count_words(self, span: Span) -> int:
        return len(self._document.prose[span.start : span.end].split())

    def _are_headings_categories(self, sections: Sequence[Sequence[ListItem]]) -> bool:
        """Tell whether the plain headings mostly name the topics of the items, and are not titles of entries."""
        items = [item for section in sections for item in section]
        label_count = sum(item.opening == "label" for item in items)
        if self._kind in ("notes", "other") and len(items) < 2:
            return False
        starts = [item.entry.span.start for item in items]
        holders = [entry for entry in self._titled if entry.holds_any(starts)]
        other_count = len(self._titled) - len(holders)
        if other_count >= len(items) or (other_count > len(holders) and label_count * 2 <= len(items)):
            return not holders and label_count > other_count
        if not holders:
            return not self._found or self._kind == "lessons" or _are_mostly_marked(items)
        if label_count * 2 > len(items) and (len(items) > len(holders) or any(map(_is_numbered, items))):
            return True
        are_many = len(items) >= _MANY_ITEMS * len(holders)
        if label_count * 2 > len(items) or _are_mostly_statements(items):
            max_words = _MAX_WORDS_ABOVE_STATEMENTS
        elif _are_mostly_marked(items):
            max_words = _MAX_WORDS_ABOVE_NAMES
        elif self._kind == "lessons" and len(items) >= 2 * len(holders):
            max_words = _MAX_WORDS_ABOVE_PLAIN
        elif self._kind == "decisions" and are_many:
            max_words = 0  # One decision may have many points too, so its heading gets only the words added below.
        else:
            return False
        if are_many:
            max_words += 2
        return sum(is_category_name(entry.heading.text, max_words) for entry in holders) * 2 >= len(holders)

    def _choose_items(self, sections: Sequence[Sequence[ListItem]]) -> list[ListItem]:
        """Return the items that are entries. Where most have ids or dates, only some of the others are."""
        items = [item for section in sections for item in section]
        labelled = [item for item in items if item.opening == "label"]
        if sum(map(_is_numbered, labelled)) * 2 > len(items):
            return labelled
        if len(labelled) * 2 <= len(items):
            return items
        if self._kind == "other":
            return labelled
        dated_sections = {item.entry.heading.parent_index for item in labelled}
        return [item for item in items if item.opening != "plain" or item.entry.heading.parent_index in dated_sections]

    def _join_with_found(self, chosen: Sequence[ListItem], items: Sequence[ListItem]) -> list[DetectedEntry]:
        """Return the chosen items, with the found entries that are neither their categories nor their details."""
        by_start = {item.entry.span.start: item.entry for item in chosen}
        starts = [item.entry.span.start for item in items]
        spans = [item.entry.span for item in chosen]
        firm = set(self._firm)
        for entry in self._found:
            if entry.form == "heading" and entry not in firm:
                is_kept = not entry.holds_any(starts) and _has_own_title(entry)
            else:
                is_kept = parse_id(entry.label.id).is_numbered or not find_span_at(spans, entry.span.start)
            if is_kept:
                by_start.setdefault(entry.span.start, entry)
        return [by_start[start] for start in sorted(by_start)]

    def _list_doubtful(self, sections: Sequence[Sequence[ListItem]]) -> list[DetectedEntry]:
        """Return the items that were not taken for entries, if they look much like them."""
        found_starts = {entry.span.start for entry in self._found}
        items = [item for section in sections for item in section if item.entry.span.start not in found_starts]
        marked = [item.entry for item in items if item.opening == "label" or _is_statement(item)]
        if len(marked) > 1 and len(marked) >= len(self._found):
            return marked
        are_many = len(items) >= _MANY_ITEMS * len(sections) and len(sections) * 2 > len(self._found)
        return [item.entry for item in items] if are_many else []

    def _list_titles_under_bare_labels(self) -> list[DetectedEntry]:
        """Return the items with titles under headings such as `2026-03-01` or `1. Storage`. Either may be entries."""
        if not self._firm or any(map(_has_own_title, self._firm)) or self._kind == "other":
            return []
        if len(self._items) <= len(self._firm) or not _are_mostly_statements(self._items):
            return []
        return [item.entry for item in self._items if _is_statement(item)]


def _prefer_bold_paragraphs(document: Document, items: list[ListItem]) -> list[ListItem]:
    """Return the paragraphs that open in bold in place of the items, if many sections have only those."""
    paragraphs = find_bold_paragraphs(document)
    sections = _group_by_heading(paragraphs)
    if len(paragraphs) <= len(items) or len(paragraphs) < _MANY_ITEMS * len(sections):
        return items
    filled_count = 0
    for first, *_ in sections:
        heading = document.find_heading_before(first.entry.span.start)
        filled_count += not heading or not document.is_prose(Span(heading.end, first.entry.span.start))
    return paragraphs if filled_count * 3 >= len(sections) else items


def _prefer_dated_paragraphs(
    paragraphs: list[ListItem], items: list[ListItem], found: Sequence[DetectedEntry]
) -> list[ListItem]:
    """Return the dated paragraphs in place of the items under them, if they have most of the file's labels.

    A single one above a list is more often a remark about the file.
    """
    other_starts = {item.entry.span.start for item in items if item.opening == "label"}
    other_starts |= {entry.span.start for entry in found if entry.label.kind != "title"}
    if len(paragraphs) <= len(other_starts) or (items and len(paragraphs) == 1):
        return items
    spans = [paragraph.entry.span for paragraph in paragraphs]
    kept = [item for item in items if item.opening == "label" or not find_span_at(spans, item.entry.span.start)]
    return sorted([*paragraphs, *kept], key=lambda item: item.entry.span)


def _group_by_heading(items: Sequence[ListItem]) -> list[list[ListItem]]:
    groups = defaultdict(list)
    for item in items:
        groups[item.entry.heading.parent_index].append(item)
    return list(groups.values())


def _has_own_title(entry: DetectedEntry) -> bool:
    title = entry.label.title
    return not (is_category_name(title, _MAX_WORDS_ABOVE_NAMES) or is_aside_name(title) or is_section_name(title))


def _is_day(entry: DetectedEntry) -> bool:
    return entry.form == "heading" and entry.label.kind == "date" and not entry.label.title


def _is_numbered(item: ListItem) -> bool:
    return parse_id(item.entry.label.id).is_numbered


def _is_statement(item: ListItem) -> bool:
    return item.opening == "bold" and is_sentence_like(item.entry.label.title)


def _are_mostly_marked(items: Sequence[ListItem]) -> bool:
    return sum(item.opening in ("label", "bold") for item in items) * 2 > len(items)


def _are_mostly_statements(items: Sequence[ListItem]) -> bool:
    return sum(item.opening == "label" or _is_statement(item) for item in items) * 2 > len(items)
