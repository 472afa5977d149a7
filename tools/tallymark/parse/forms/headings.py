"""Find entries that are headings: `### E12. Title`, `### 12 — Title`, `## 2026-03-01 — Title`."""

from collections import Counter, defaultdict
from collections.abc import Container, Iterator, Mapping, Sequence
from typing import NamedTuple

from tallymark.model.document import Document, Heading, Span
from tallymark.model.ids import IdKey, parse_id
from tallymark.parse.forms.labels import (
    DetectedEntry,
    EntryLabel,
    is_continuation_title,
    is_id_label,
    parse_heading_label,
    parse_misspelled_label,
)
from tallymark.util.regexes import lazy_regex

HeadingLabels = Mapping[Heading, EntryLabel]

# The start of an id with a leading zero: `DEC-001`, `ADR 012`.
_PADDED_ID_START = lazy_regex("[A-Z]+[- ]0")
# The start of `Step 2: Deploy` or of `2. Deploy`.
_NUMBERED_STEP = lazy_regex(r"(?:Step )?(?P<number>[0-9]+)(?:[.:)]| [·–—-]) ")


def parse_heading_labels(document: Document) -> HeadingLabels:
    """Return the label of each heading that has one. Headings in block quotes are ignored."""
    labels = {}
    for heading in document.headings:
        if not heading.is_quoted and (label := parse_heading_label(heading.text)):
            labels[heading] = label
    if all(label.kind != "date" for label in labels.values()):
        return labels
    from tallymark.parse.forms.ids_after_dates import prefer_ids_to_dates

    return dict(zip(labels, prefer_ids_to_dates(list(labels.values())), strict=True))


def find_heading_series(document: Document, labels: HeadingLabels) -> set[str]:
    """Return the series that the document's headings unmistakably use.

    An id that only a space follows opens an entry only in these series, so `S3 bucket policy` is not an entry.
    """
    series = {parse_id(label.id).series for label in labels.values() if is_id_label(label) and label.separator}
    misspelled = (_parse_misspelled_heading(heading) for heading in document.headings if heading not in labels)
    for label in (*labels.values(), *misspelled):
        # A padded id needs no separator, because no product is called `DEC-001`.
        if label and _PADDED_ID_START.match(label.id) and is_id_label(label):
            series.add(parse_id(label.id).series)
    return series | _find_series_without_separator(document, labels)


def _find_series_without_separator(document: Document, labels: HeadingLabels) -> set[str]:
    """Return the series that start with `D1 Title` and `D2 Title`, and have most of the headings of their level."""
    level_sizes = Counter(heading.level for heading in document.headings)
    numbers = defaultdict(set)
    for heading, label in labels.items():
        if not label.separator and is_id_label(label) and not label.title[:1].islower():
            key = parse_id(label.id)
            numbers[key.series, heading.level].add(key.number)
    starting = (series_and_level for series_and_level, used in numbers.items() if used >= {1, 2})
    return {series for series, level in starting if len(numbers[series, level]) * 2 > level_sizes[level]}


class IdHeadings(NamedTuple):
    """The headings of a file that have ids."""

    entries: list[DetectedEntry]
    continuations: HeadingLabels  # Those that only continue an entry, such as `E12 (update)`.
    parts: list[DetectedEntry]  # Those of a series that only numbers the parts of entries.


def find_id_headings(document: Document, labels: HeadingLabels, series: Container[str]) -> IdHeadings:
    """Return the headings whose ids are in these series."""
    id_labels = {}
    for heading in document.headings:
        label = labels.get(heading) or _parse_misspelled_heading(heading)
        if label and is_id_label(label) and parse_id(label.id).series in series:
            id_labels[heading] = label
    part_labels = {}
    if len({heading.level for heading in (*labels, *id_labels)}) > 1:  # Else none is under another.
        from tallymark.parse.forms.nested_series import find_part_headings

        part_labels = {heading: id_labels.pop(heading) for heading in find_part_headings(document, id_labels, labels)}
    entry_labels: dict[Heading, EntryLabel] = {}
    continuations: dict[Heading, EntryLabel] = {}
    first_headings: dict[IdKey, Heading] = {}
    for heading, label in id_labels.items():
        first = first_headings.setdefault(parse_id(label.id), heading)
        if first is not heading and _is_continuation(label, entry_labels[first]):
            continuations[heading] = label
        else:
            entry_labels[heading] = label
    parts = list(split_into_entries(document, part_labels)) if part_labels else []
    return IdHeadings(list(split_into_entries(document, entry_labels)), continuations, parts)


def _is_continuation(label: EntryLabel, first_label: EntryLabel) -> bool:
    """Tell whether a heading that repeats an id adds to the first entry with that id, and is not a duplicate."""
    if first_label.separator and not label.separator:
        return True
    return is_continuation_title(label.title)


def _parse_misspelled_heading(heading: Heading) -> EntryLabel | None:
    return None if heading.is_quoted else parse_misspelled_label(heading.text)


def find_other_heading_entries(document: Document, labels: HeadingLabels) -> Iterator[list[DetectedEntry]]:
    """Yield one list of candidate entries for each kind of label other than `id`, and for each level of numbers."""
    groups: defaultdict[tuple[str, int], dict[Heading, EntryLabel]] = defaultdict(dict)
    for heading, label in labels.items():
        level = heading.level if label.kind == "number" else 0
        groups[label.kind, level][heading] = label
    for kind, level in sorted(groups, key=lambda kind_and_level: kind_and_level[1]):
        group = groups[kind, level]
        if kind == "number":
            yield list(split_into_entries(document, _select_numbered_headings(document, level, group, labels)))
        elif kind != "id":
            yield list(split_into_entries(document, _select_outermost_headings(document, group)))


def _select_numbered_headings(
    document: Document, level: int, group: HeadingLabels, all_labels: HeadingLabels
) -> HeadingLabels:
    """Return the headings that are entries, if the numbered headings of one level are taken as the file's form.

    Steps and options are numbered too, but their numbers restart or they have a different separator.
    """
    [(usual_separator, _)] = Counter(label.separator for label in group.values()).most_common(1)
    used_numbers = {parse_id(label.id).number for label in group.values() if label.separator == usual_separator}
    highest_plausible = 2 * len(group) + 50
    selected = {}
    for heading, label in group.items():
        number = parse_id(label.id).number
        if label.separator == usual_separator or (number not in used_numbers and number <= highest_plausible):
            selected[heading] = label
    if min(used_numbers) <= 1:
        selected.update(_select_from_other_levels(all_labels, usual_separator))
    selected.update(_find_number_without_separator(document, level, str(max(used_numbers) + 1)))
    return selected


def _select_from_other_levels(labels: HeadingLabels, separator: str) -> HeadingLabels:
    """Return the numbered headings with this separator, except those at levels that count from 1 themselves."""
    alike = {
        heading: label for heading, label in labels.items() if label.kind == "number" and label.separator == separator
    }
    counting_levels = {heading.level for heading, label in alike.items() if parse_id(label.id).number <= 1}
    return {heading: label for heading, label in alike.items() if heading.level not in counting_levels}


def _find_number_without_separator(document: Document, level: int, number: str) -> HeadingLabels:
    """Return the headings such as `13 Title`, in which the author gave this number and forgot the separator."""
    prefix = f"{number} "
    labels = {}
    for heading in document.headings:
        if heading.level == level and heading.text.startswith(prefix):
            title = heading.text.removeprefix(prefix)
            if title[0].isupper():
                labels[heading] = EntryLabel("number", id=number, id_spelling=number, separator="", title=title)
    return labels


def _select_outermost_headings(document: Document, group: HeadingLabels) -> HeadingLabels:
    """Return the headings of a group that are not nested in another of the group.

    `### Update (2026-03-05)` is part of the dated entry above it. Neither a file's dated title nor a month that
    groups other headings is an entry.
    """
    months = {heading for heading, label in group.items() if len(label.id_spelling) == len("2026-03")}
    parents = {document.headings[heading.parent_index] for heading in group if heading.parent_index is not None}
    grouping_months = months & parents
    group = {heading: label for heading, label in group.items() if heading not in grouping_months}
    nested = {heading: label for heading, label in group.items() if _is_nested(document.headings, heading, group)}
    outermost = {heading: label for heading, label in group.items() if heading not in nested}
    if nested and len(outermost) == 1 and next(iter(group)) == document.headings[0]:
        return _select_outermost_headings(document, nested)
    return outermost


def _is_nested(headings: Sequence[Heading], heading: Heading, group: HeadingLabels) -> bool:
    while heading.parent_index is not None:
        heading = headings[heading.parent_index]
        if heading in group:
            return True
    return False


def split_into_entries(document: Document, entry_labels: HeadingLabels) -> Iterator[DetectedEntry]:
    """Yield an entry for each of the given headings.

    An entry ends at the next entry, or at the next heading that is no deeper and is not one of its numbered steps.
    """
    current: Heading | None = None
    next_step = 1
    for heading in document.headings:
        is_entry = heading in entry_labels
        if current and not is_entry:
            if heading.level > current.level or heading.is_quoted:
                continue
            if heading.level < current.level and _is_step(heading, next_step):
                next_step += 1
                continue
        if current:
            yield _make_entry(document, current, entry_labels[current], document.source.find_line_start(heading.start))
        current = heading if is_entry else None
        next_step = 1
    if current:
        yield _make_entry(document, current, entry_labels[current], len(document.source.text))


def _is_step(heading: Heading, number: int) -> bool:
    step = _NUMBERED_STEP.match(heading.text)
    return step is not None and step["number"] == str(number)


def _make_entry(document: Document, heading: Heading, label: EntryLabel, end: int) -> DetectedEntry:
    return DetectedEntry(
        label=label,
        form="heading",
        heading=heading,
        span=Span(document.source.find_line_start(heading.start), end),
        body_start=heading.end,
        header_end=find_heading_end(document, heading),
    )


def find_heading_end(document: Document, heading: Heading) -> int:
    """Return the end of a heading's last line, which is the underline if the heading has no `#`."""
    source = document.source
    line_end = source.find_line_end(heading.end)
    if "#" in source.text[source.find_line_start(heading.start) : heading.start]:
        return line_end
    return source.find_line_end(line_end + 1)
