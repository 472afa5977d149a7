"""Entries that are headings: `### E12. Title`, `### 12 — Title`, `## 2026-03-01 — Title`."""

import re
from collections import Counter, defaultdict
from collections.abc import Container, Iterator, Mapping, Sequence

from tallymark.model.document import Document, Heading, Span
from tallymark.model.ids import Key, key_of
from tallymark.parse.forms.labels import Label, Opening, is_id, label_of, respelled
from tallymark.util.regexes import regex

Labels = Mapping[Heading, Label]

_GOES_ON = regex(
    r"(?i)\W*(?:addendum|amendment|update|revision|revised|revisited|correction|follow-?up|continued|cont)"
    r"(?: *[^\w ]|$| [0-9])"
)


def labelled(document: Document) -> Labels:
    found = ((heading, label_of(heading.text)) for heading in document.headings if not heading.quoted)
    return {heading: label for heading, label in found if label}


def marked_series(document: Document, labels: Labels) -> set[str]:
    """A bare space after an id counts only in these, so `S3 bucket policy` is no entry."""
    series = {key_of(label.id).series for label in labels.values() if is_id(label) and label.mark}
    others = (_respelled(heading) for heading in document.headings if heading not in labels)
    # No product is called `DEC-001`.
    padded = (label for label in (*labels.values(), *others) if label and re.match("[A-Z]+[- ]0", label.id))
    return series | {key_of(label.id).series for label in padded if is_id(label)}


def with_ids(document: Document, labels: Labels, series: Container[str]) -> tuple[list[Opening], Labels]:
    """The entries, and the headings that only go on with one of them, such as `E12 (update)`."""
    chosen: dict[Heading, Label] = {}
    first: dict[Key, Heading] = {}
    sequels = {}
    for heading in document.headings:
        label = labels.get(heading) or _respelled(heading)
        if label and is_id(label) and (key := key_of(label.id)).series in series:
            earlier = first.setdefault(key, heading)
            is_unlike = earlier in chosen and chosen[earlier].mark and not label.mark
            if earlier is not heading and (is_unlike or _GOES_ON.match(label.title)):
                sequels[heading] = label
            else:
                chosen[heading] = label
    return list(_openings(document, chosen)), sequels


def _respelled(heading: Heading) -> Label | None:
    return None if heading.quoted else respelled(heading.text)


def without_ids(document: Document, labels: Labels) -> Iterator[list[Opening]]:
    """One list for each form that may be the file's."""
    groups: defaultdict[tuple[str, int], dict[Heading, Label]] = defaultdict(dict)
    for heading, label in labels.items():
        groups[label.kind, heading.level if label.kind == "number" else 0][heading] = label
    for (kind, _), group in sorted(groups.items(), key=lambda item: item[0][1]):
        if kind != "id":
            chosen = _counting(document, group, labels) if kind == "number" else _outermost(document, group)
            yield list(_openings(document, chosen))


def _counting(document: Document, group: Labels, labels: Labels) -> Labels:
    """Steps and options are numbered too, but they start again and again, or have another mark."""
    usual, level = Counter(label.mark for label in group.values()).most_common(1)[0][0], next(iter(group)).level
    taken = {key_of(label.id).number for label in group.values() if label.mark == usual}
    chosen = {
        heading: label
        for heading, label in group.items()
        if label.mark == usual or ((number := key_of(label.id).number) not in taken and number <= 2 * len(group) + 50)
    }
    # At another level, those with the same mark are entries too, unless they count from 1 themselves.
    alike = {heading: label for heading, label in labels.items() if label.kind == "number" and label.mark == usual}
    counting = {heading.level for heading, label in alike.items() if key_of(label.id).number <= 1}
    chosen |= {heading: label for heading, label in alike.items() if heading.level not in counting and min(taken) <= 1}
    # The next number may have lost its mark.
    following = f"{max(taken) + 1} "
    for heading in document.headings:
        if heading.level == level and heading.text.startswith(following) and heading.text[len(following)].isupper():
            chosen[heading] = Label("number", following[:-1], following[:-1], "", heading.text[len(following) :])
    return chosen


def _outermost(document: Document, group: Labels) -> Labels:
    """`### Update (2026-03-05)` is part of the dated entry above it. A file's dated title is no entry."""
    months = {heading: label for heading, label in group.items() if len(label.spelled) == len("2026-03")}
    parents = {document.headings[heading.parent] for heading in group if heading.parent is not None}
    group = {heading: label for heading, label in group.items() if heading not in months or heading not in parents}
    inner = {heading for heading in group if _is_under(document.headings, heading, group)}
    if inner and len(group) - len(inner) == 1 and next(iter(group)) == document.headings[0]:
        return _outermost(document, {heading: group[heading] for heading in group if heading in inner})
    return {heading: label for heading, label in group.items() if heading not in inner}


def _is_under(headings: Sequence[Heading], heading: Heading, group: Labels) -> bool:
    while heading.parent is not None:
        if (heading := headings[heading.parent]) in group:
            return True
    return False


def _openings(document: Document, chosen: Labels) -> Iterator[Opening]:
    """An entry ends at the next one, or at the next heading that is no deeper and is none of its numbered steps."""
    source, current, steps = document.source, None, 0
    for heading in [*document.headings, None]:
        if current and heading and heading not in chosen:
            if heading.level > current.level or heading.quoted:
                continue
            if heading.level < current.level and re.match(rf"(?:Step )?{steps + 1}(?:[.:)]| [·–—-]) ", heading.text):
                steps += 1
                continue
        if current:
            end = source.line_start(heading.start) if heading else len(source.text)
            span = Span(source.line_start(current.start), end)
            yield Opening(chosen[current], "heading", current, span, current.end, end_of(document, current))
        current, steps = heading if heading in chosen else None, 0


def end_of(document: Document, heading: Heading) -> int:
    """The end of the heading's last line, which may be the line that underlines it."""
    source = document.source
    end = source.line_end(heading.end)
    return end if "#" in source.text[source.line_start(heading.start) : heading.start] else source.line_end(end + 1)
