"""Entries that are headings: `### E12. Title`, `### 12 — Title`, `## 2026-03-01 — Title`."""

import re
from collections import Counter, defaultdict
from collections.abc import Container, Iterator, Mapping, Sequence

from tallymark.model.document import Document, Heading, Span
from tallymark.model.ids import IdKey, parse_id
from tallymark.parse.forms.labels import (
    DetectedEntry,
    EntryLabel,
    is_id_label,
    parse_entry_label,
    parse_misspelled_label,
)
from tallymark.util.regexes import lazy_regex

HeadingLabels = Mapping[Heading, EntryLabel]

_GOES_ON = lazy_regex(
    r"(?i)\W*(?:addendum|amendment|update|revision|revised|revisited|correction|follow-?up|continued|cont)"
    r"(?: *[^\w ]|$| [0-9])"
)


def parse_heading_labels(document: Document) -> HeadingLabels:
    found = ((heading, parse_entry_label(heading.text)) for heading in document.headings if not heading.is_quoted)
    return {heading: label for heading, label in found if label}


def find_heading_series(document: Document, labels: HeadingLabels) -> set[str]:
    """A bare space after an id counts only in these, so `S3 bucket policy` is no entry."""
    series = {parse_id(label.id).series for label in labels.values() if is_id_label(label) and label.separator}
    others = (_respelled(heading) for heading in document.headings if heading not in labels)
    # No product is called `DEC-001`.
    padded = (label for label in (*labels.values(), *others) if label and re.match("[A-Z]+[- ]0", label.id))
    return series | {parse_id(label.id).series for label in padded if is_id_label(label)}


def find_id_heading_entries(
    document: Document, labels: HeadingLabels, series: Container[str]
) -> tuple[list[DetectedEntry], HeadingLabels]:
    """The entries, and the headings that only go on with one of them, such as `E12 (update)`."""
    chosen: dict[Heading, EntryLabel] = {}
    first: dict[IdKey, Heading] = {}
    sequels = {}
    for heading in document.headings:
        label = labels.get(heading) or _respelled(heading)
        if label and is_id_label(label) and (key := parse_id(label.id)).series in series:
            earlier = first.setdefault(key, heading)
            is_unlike = earlier in chosen and chosen[earlier].separator and not label.separator
            if earlier is not heading and (is_unlike or _GOES_ON.match(label.title)):
                sequels[heading] = label
            else:
                chosen[heading] = label
    return list(_openings(document, chosen)), sequels


def _respelled(heading: Heading) -> EntryLabel | None:
    return None if heading.is_quoted else parse_misspelled_label(heading.text)


def find_other_heading_entries(document: Document, labels: HeadingLabels) -> Iterator[list[DetectedEntry]]:
    """One list for each form that may be the file's."""
    groups: defaultdict[tuple[str, int], dict[Heading, EntryLabel]] = defaultdict(dict)
    for heading, label in labels.items():
        groups[label.kind, heading.level if label.kind == "number" else 0][heading] = label
    for (kind, _), group in sorted(groups.items(), key=lambda item: item[0][1]):
        if kind != "id":
            chosen = _counting(document, group, labels) if kind == "number" else _outermost(document, group)
            yield list(_openings(document, chosen))


def _counting(document: Document, group: HeadingLabels, labels: HeadingLabels) -> HeadingLabels:
    """Steps and options are numbered too, but they start again and again, or have another mark."""
    usual, level = Counter(label.separator for label in group.values()).most_common(1)[0][0], next(iter(group)).level
    taken = {parse_id(label.id).number for label in group.values() if label.separator == usual}
    chosen = {
        heading: label
        for heading, label in group.items()
        if label.separator == usual
        or ((number := parse_id(label.id).number) not in taken and number <= 2 * len(group) + 50)
    }
    # At another level, those with the same mark are entries too, unless they count from 1 themselves.
    alike = {heading: label for heading, label in labels.items() if label.kind == "number" and label.separator == usual}
    counting = {heading.level for heading, label in alike.items() if parse_id(label.id).number <= 1}
    chosen |= {heading: label for heading, label in alike.items() if heading.level not in counting and min(taken) <= 1}
    # The next number may have lost its mark.
    following = f"{max(taken) + 1} "
    for heading in document.headings:
        if heading.level == level and heading.text.startswith(following) and heading.text[len(following)].isupper():
            chosen[heading] = EntryLabel("number", following[:-1], following[:-1], "", heading.text[len(following) :])
    return chosen


def _outermost(document: Document, group: HeadingLabels) -> HeadingLabels:
    """`### Update (2026-03-05)` is part of the dated entry above it. A file's dated title is no entry."""
    months = {heading: label for heading, label in group.items() if len(label.id_spelling) == len("2026-03")}
    parents = {document.headings[heading.parent_index] for heading in group if heading.parent_index is not None}
    group = {heading: label for heading, label in group.items() if heading not in months or heading not in parents}
    inner = {heading for heading in group if _is_under(document.headings, heading, group)}
    if inner and len(group) - len(inner) == 1 and next(iter(group)) == document.headings[0]:
        return _outermost(document, {heading: group[heading] for heading in group if heading in inner})
    return {heading: label for heading, label in group.items() if heading not in inner}


def _is_under(headings: Sequence[Heading], heading: Heading, group: HeadingLabels) -> bool:
    while heading.parent_index is not None:
        if (heading := headings[heading.parent_index]) in group:
            return True
    return False


def _openings(document: Document, chosen: HeadingLabels) -> Iterator[DetectedEntry]:
    """An entry ends at the next one, or at the next heading that is no deeper and is none of its numbered steps."""
    source, current, steps = document.source, None, 0
    for heading in [*document.headings, None]:
        if current and heading and heading not in chosen:
            if heading.level > current.level or heading.is_quoted:
                continue
            if heading.level < current.level and re.match(rf"(?:Step )?{steps + 1}(?:[.:)]| [·–—-]) ", heading.text):
                steps += 1
                continue
        if current:
            end = source.find_line_start(heading.start) if heading else len(source.text)
            span = Span(source.find_line_start(current.start), end)
            yield DetectedEntry(
                chosen[current], "heading", current, span, current.end, find_heading_end(document, current)
            )
        current, steps = heading if heading in chosen else None, 0


def find_heading_end(document: Document, heading: Heading) -> int:
    """The end of the heading's last line, which may be the line that underlines it."""
    source = document.source
    end = source.find_line_end(heading.end)
    return (
        end
        if "#" in source.text[source.find_line_start(heading.start) : heading.start]
        else source.find_line_end(end + 1)
    )
