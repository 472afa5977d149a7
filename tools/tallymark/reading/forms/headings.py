"""Entries that are headings: `### E12. Title`, `### 12 — Title`, `## 2026-03-01 — Title`."""

import re
from collections import Counter, defaultdict
from collections.abc import Container, Iterator, Mapping, Sequence

from tallymark.model.document import Document, Heading, Span
from tallymark.model.ids import Key, key_of
from tallymark.reading.forms.labels import Label, Opening, is_id, label_of

Labels = Mapping[Heading, Label]

_GOES_ON = re.compile(
    r"(?i)\W*(?:addendum|amendment|update|revision|revised|revisited|correction|follow-?up|continued|cont)"
    r"(?: *[^\w ]|$| [0-9])"
)
_LOWER_CASE = re.compile(r"[A-Za-z]{1,32}(?=-?[0-9])")


def labelled(document: Document) -> Labels:
    found = ((heading, label_of(heading.text)) for heading in document.headings if not heading.quoted)
    return {heading: label for heading, label in found if label}


def marked_series(labels: Labels) -> set[str]:
    """A bare space after an id counts only in these, so `S3 bucket policy` is no entry."""
    series = {key_of(label.id).series for label in labels.values() if is_id(label) and label.mark}
    # No product is called `DEC-001`.
    return series | {key_of(label.id).series for label in labels.values() if re.match("[A-Z]+[- ]0", label.id)}


def with_ids(document: Document, labels: Labels, series: Container[str]) -> tuple[list[Opening], Labels]:
    """The entries, and the headings that only go on with one of them, such as `E12 (update)`."""
    chosen: dict[Heading, Label] = {}
    first: dict[Key, Heading] = {}
    sequels = {}
    for heading in document.headings:
        label = labels.get(heading) or _in_capitals(heading)
        if label and is_id(label) and (key := key_of(label.id)).series in series:
            earlier = first.setdefault(key, heading)
            is_unlike = earlier in chosen and chosen[earlier].mark and not label.mark
            if earlier is not heading and (is_unlike or _GOES_ON.match(label.title)):
                sequels[heading] = label
            else:
                chosen[heading] = label
    return list(_openings(document, chosen)), sequels


def _in_capitals(heading: Heading) -> Label | None:
    """`e12. Title`, which is an entry where the series E has others."""
    letters = None if heading.quoted else _LOWER_CASE.match(heading.text)
    label = letters and label_of(letters[0].upper() + heading.text[letters.end() :])
    return label._replace(spelled=heading.text[: len(label.spelled)]) if label and label.mark else None


def without_ids(document: Document, labels: Labels) -> Iterator[list[Opening]]:
    """One list for each form that may be the file's."""
    groups: defaultdict[tuple[str, int], dict[Heading, Label]] = defaultdict(dict)
    for heading, label in labels.items():
        groups[label.kind, heading.level if label.kind == "number" else 0][heading] = label
    for (kind, _), group in sorted(groups.items(), key=lambda item: item[0][1]):
        if kind != "id":
            yield list(_openings(document, _counting(group) if kind == "number" else _outermost(document, group)))


def _counting(group: Labels) -> Labels:
    """Steps and options are numbered too, but they start again and again, or have another mark."""
    usual = Counter(label.mark for label in group.values()).most_common(1)[0][0]
    taken = {key_of(label.id) for label in group.values() if label.mark == usual}
    return {
        heading: label
        for heading, label in group.items()
        if label.mark == usual or (key_of(label.id) not in taken and key_of(label.id).number <= 2 * len(group) + 50)
    }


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
    """An entry ends at the next one, or at the next heading that is no deeper."""
    source, current = document.source, None
    for heading in [*document.headings, None]:
        if current and (not heading or heading in chosen or (heading.level <= current.level and not heading.quoted)):
            span = Span(
                source.line_start(current.start), source.line_start(heading.start) if heading else len(source.text)
            )
            yield Opening(chosen[current], "heading", current, span, current.end, end_of(document, current))
            current = None
        if heading in chosen:
            current = heading


def end_of(document: Document, heading: Heading) -> int:
    """The end of the heading's last line, which may be the line that underlines it."""
    source = document.source
    end = source.line_end(heading.end)
    return end if "#" in source.text[source.line_start(heading.start) : heading.start] else source.line_end(end + 1)
