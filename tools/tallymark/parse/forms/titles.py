"""Find entries that are plain headings, such as `## Never trust a cached token`. Their titles are their ids."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence

from tallymark.model.document import Document, Heading, Span
from tallymark.parse.forms.filenames import is_index_file
from tallymark.parse.forms.headings import HeadingLabels, find_heading_end, split_into_entries
from tallymark.parse.forms.labels import DetectedEntry, EntryLabel, make_title_label
from tallymark.parse.forms.log_names import LogKind, may_be_log_title
from tallymark.parse.forms.section_names import (
    is_category_name,
    is_imperative,
    is_part_name,
    is_section_name,
    is_sentence_like,
    is_topic_name,
)
from tallymark.util.regexes import lazy_regex

# The name of a field or of a part at the start of a line: `**Rule:**`, `- Why:`, `### Fix`.
_PART_LABEL = lazy_regex(
    r"(?m)^(?:[-*+] )?(?:\*\*(?P<bold>[^*\n]{2,30}?)[:.]?\*\*|(?P<plain>[A-Z][a-z ]{1,20}):)|^#+ (?P<heading>.{2,30})$"
)
# What stands in a section that has nothing yet: `None yet`, `_No entries._`, `(To be filled in)`, `*Lessons about CI.*`
_EMPTY_REMARK = lazy_regex(
    r"(?i)[\W_]*(?:(?:(?:none|nothing|no \w+)(?: \w+){0,2} yet|to be (?:filled|added|written)|lessons (?:about|on))\b.*"
    r"|(?:add|append) .{0,40} (?:here|below)\b.*|none|no entries|empty|tbd|todo|)[\W_]*"
)
_MAX_REMARK_LENGTH = 200
# The most words in the name of a category that stands among entries, and in one whose titles give orders.
_MAX_TOPIC_WORDS = 2
_MAX_TOPIC_WORDS_ABOVE_ORDERS = 3


def find_title_entries(document: Document, labels: HeadingLabels) -> list[DetectedEntry]:
    """Return the entries that a file has if each heading is one, but for categories, sections and parts of entries.

    A heading with a date keeps its dated id. Any number before a title is left out of its id.
    """
    outline = _Outline(document, labels)
    entry_labels = {heading: _choose_label(heading, labels.get(heading)) for heading in outline.list_entry_headings()}
    return list(split_into_entries(document, entry_labels))


def _choose_label(heading: Heading, label: EntryLabel | None) -> EntryLabel:
    if label and label.kind == "date":
        return label
    is_list_number = label and label.kind == "number" and label.title and len(label.id) <= 2
    return make_title_label(label.title if label and is_list_number else heading.text)


def is_log(document: Document, kind: LogKind, entries: Sequence[DetectedEntry], is_standalone: bool) -> bool:
    """Tell whether a file is a log of these plain headings, and not a document with sections.

    Unless its name or title says so, the entries must show it by their common fields, or in notes by their long titles.
    """
    if not entries or is_index_file(document.path) or _is_one_entry(document, entries):
        return False
    if kind in ("lessons", "decisions"):
        return True
    if kind == "notes":
        return has_mostly_long_titles(entries) or bool(find_usual_parts(document, entries))
    return is_standalone and len(entries) > 1 and bool(find_usual_parts(document, entries))


def _is_one_entry(document: Document, entries: Sequence[DetectedEntry]) -> bool:
    """Tell whether the headings beside the supposed entries are mostly parts, such as Context and Consequences."""
    level = entries[0].heading.level
    parts = [heading for heading in document.headings if heading.level == level and is_part_name(heading.text)]
    return len(parts) > max(2, len(entries))


def has_mostly_long_titles(entries: Sequence[DetectedEntry]) -> bool:
    """Tell whether most of the titles state something, and do not just name a topic."""
    return sum(is_sentence_like(entry.label.title) for entry in entries) * 2 > len(entries)


def list_parts(document: Document, span: Span) -> set[str]:
    """Return the names of the fields and subheadings in a span, in lower case."""
    matches = _PART_LABEL.finditer(document.source.text, span.start, span.end)
    visible = (match for match in matches if not document.is_hidden(match.start()))
    return {(match["bold"] or match["plain"] or match["heading"]).strip().lower() for match in visible}


def find_usual_parts(document: Document, entries: Sequence[DetectedEntry]) -> set[str]:
    """Return the names of the fields and subheadings that most of the entries have."""
    bodies = (Span(entry.body_start, entry.span.end) for entry in entries)
    counts = Counter(name for body in bodies for name in list_parts(document, body))
    return {name for name, count in counts.items() if count * 2 > len(entries)}


class _Outline:
    """The headings of a file as a tree, in which each is a category, an entry, a part of an entry or a section."""

    def __init__(self, document: Document, labels: HeadingLabels) -> None:
        self._document = document
        self._labels = labels
        headings = [heading for heading in document.headings if not heading.is_quoted]
        self._children: defaultdict[Heading | None, list[Heading]] = defaultdict(list)
        for heading in headings:
            parent = None if heading.parent_index is None else document.headings[heading.parent_index]
            self._children[parent].append(heading)
        starts = [document.source.find_line_start(heading.start) for heading in headings]
        self._text_ends = dict(zip(headings, [*starts[1:], len(document.source.text)], strict=False))
        self._text_counts = Counter(heading.text for heading in headings)
        self._title = self._find_title()
        self._category_levels = self._find_category_levels(headings)

    def list_entry_headings(self, parent: Heading | None = None) -> Iterator[Heading]:
        """Yield the headings under a parent that are entries, in order."""
        for heading in self._children[parent]:
            if heading == self._title or self._is_section(heading) or self._is_category(heading):
                yield from self.list_entry_headings(heading)
            elif self._children[heading] or self._has_text(heading) or self._is_complete_without_text(heading):
                yield heading

    def _find_title(self) -> Heading | None:
        """Return the first heading if it is the title of the file. It is not, in a file of only `##` headings."""
        roots = self._children[None]
        if not roots or (len(roots) > 1 and (roots[0].level > 1 or self._is_like_others(roots[0], roots[1:]))):
            return None
        return roots[0]

    def _is_like_others(self, first: Heading, others: Sequence[Heading]) -> bool:
        """Tell whether the first of several `#` headings is one more entry, and does not name the file."""
        titles = [heading.text for heading in others if not self._is_section(heading)]
        has_body = self._has_text(first) or bool(self._children[first])
        if not titles or not has_body or self._count_titles_under(first):
            return False
        if is_imperative(first.text):
            return True
        are_titles_long = sum(map(is_sentence_like, titles)) * 2 > len(titles)
        return not may_be_log_title(first.text) and (is_sentence_like(first.text) or not are_titles_long)

    def _find_category_levels(self, headings: Sequence[Heading]) -> set[int]:
        """Return the levels at which most headings have titles under them."""
        named = [heading for heading in headings if not self._is_section(heading)]
        counts = Counter(heading.level for heading in named)
        parent_counts = Counter(heading.level for heading in named if self._count_titles_under(heading))
        return {level for level, count in parent_counts.items() if count * 2 > counts[level]}

    def _is_section(self, heading: Heading) -> bool:
        is_topic = is_topic_name(heading.text) and not self._children[heading]
        return not self._is_dated(heading) and not is_topic and is_section_name(heading.text)

    def _is_dated(self, heading: Heading) -> bool:
        return heading in self._labels and self._labels[heading].kind == "date"

    def _is_category(self, heading: Heading) -> bool:
        title_count = self._count_titles_under(heading)
        if not title_count or (self._is_dated(heading) and not is_section_name(self._labels[heading].title)):
            return False
        if not self._has_text(heading):
            return True
        if list_parts(self._document, self._get_text_span(heading)):
            return False
        titles = [child.text for child in self._children[heading]]
        long_count = sum(map(is_sentence_like, titles))
        if heading.level in self._category_levels:
            return not is_sentence_like(heading.text) or (title_count > 1 and long_count == len(titles))
        # Its neighbours are entries, so it must be more like a topic than the headings under it are.
        if sum(map(is_imperative, titles)) * 2 >= len(titles):
            return is_category_name(heading.text, _MAX_TOPIC_WORDS_ABOVE_ORDERS)
        max_words = _MAX_TOPIC_WORDS if title_count > 1 else 1
        return long_count * 2 >= len(titles) and is_category_name(heading.text, max_words)

    def _count_titles_under(self, heading: Heading) -> int:
        """Count the subheadings that may be entries. There are none if half of them are parts, such as `Fix: wait`."""
        children = self._children[heading]
        prefixes = {child.text.partition(":")[0] for child in children if ":" in child.text}
        prefixed_count = sum(map(is_part_name, prefixes))
        part_count = sum(map(self._is_part, children)) + (prefixed_count if prefixed_count > 1 else 0)
        return len(children) - part_count if part_count * 2 < len(children) else 0

    def _is_part(self, heading: Heading) -> bool:
        title = self._labels[heading].title if heading in self._labels else heading.text
        return bool(title and is_part_name(title)) or self._text_counts[heading.text] > 1

    def _get_text_span(self, heading: Heading) -> Span:
        return Span(find_heading_end(self._document, heading), self._text_ends[heading])

    def _has_text(self, heading: Heading) -> bool:
        """Tell whether words or code stand between a heading and the next one."""
        start, end = self._get_text_span(heading)
        prose = self._document.prose[start:end].strip()
        if len(prose) > _MAX_REMARK_LENGTH or not _EMPTY_REMARK.fullmatch(prose):
            return True
        return "```" in self._document.source.text[start:end]

    def _is_complete_without_text(self, heading: Heading) -> bool:
        return self._is_dated(heading) or (is_sentence_like(heading.text) and not is_topic_name(heading.text))
