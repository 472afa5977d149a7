"""The one form of entry that a file has."""

from collections import Counter
from collections.abc import Container, Iterator, Sequence
from typing import NamedTuple

from tallymark.model.document import Document
from tallymark.model.findings import Finding
from tallymark.model.ids import key_of
from tallymark.reading.forms import headings
from tallymark.reading.forms.labels import Opening
from tallymark.reading.forms.leadins import lead_ins
from tallymark.reading.forms.tabular import table_rows

LOOKED_FOR = (
    "the forms looked for are headings such as `### E1. Title`, `## 12 — Title` and `## 2026-03-01 — Title`; "
    "bold lead-ins such as `**E1 — title.**` and `**2026-03-01 · Title.**`; table rows such as `| D001 | Title |`; "
    "and in a folder, files such as 0001-title.md, ADR-001-title.md and 20260301-title.md"
)
_A_LONG_LOG = 10


class Chosen(NamedTuple):
    openings: list[Opening]
    notes: list[Finding]


def choose(document: Document, labels: headings.Labels, series: Container[str], alone: bool) -> Chosen:
    """Headings with ids if it has any, else its commonest form. Bare numbers count only in a file that is `alone`."""
    with_ids, sequels = headings.with_ids(document, labels, series)
    hint = "if it is an entry of its own, give it a free id"
    notes = [
        Finding(
            "numbering",
            "note",
            f"this heading repeats {label.id}, and is read as more about that entry",
            document.source.place(heading.start),
            label.id,
            hint,
        )
        for heading, label in sequels.items()
    ]
    if with_ids and not _are_strays(with_ids):
        return _of_its_series(document, with_ids, notes) if alone else Chosen(with_ids, notes)
    forms = [*headings.without_ids(document, labels), *lead_ins(document), *table_rows(document)]
    forms = [form for form in forms if form and (alone or form[0].label.kind != "number")]
    best = max((form for form in forms if not any(_serves(form, other) for other in forms)), key=_weight, default=[])
    if not with_ids:
        return Chosen(list(_distinct(best)), [])
    if _weight(best) <= 2 * len({key_of(one.label.id) for one in with_ids}) or best[0].form == "row":
        return Chosen(with_ids, notes)
    stray, place = with_ids[0].label.id, document.source.place(with_ids[0].heading.start)
    message = f"{stray} is not read as an entry, because this file's entries are like `{best[0].label.spelled}`"
    return Chosen(list(_distinct(best)), [Finding("format", "note", message, place, hint="give all entries one form")])


def _of_its_series(document: Document, openings: list[Opening], notes: list[Finding]) -> Chosen:
    """In a long log, a lone `ADR-0010` or `RFC-7231` is another record's."""
    keys = [key_of(one.label.id) for one in openings]
    sizes, kept = Counter(key.series for key in keys), []
    lowest = {key.series: key.number for key in sorted(keys, reverse=True)}
    for one, key in zip(openings, keys, strict=True):
        if sizes[key.series] > 2 or lowest[key.series] < _A_LONG_LOG or max(sizes.values()) < _A_LONG_LOG:
            kept.append(one)
        else:
            message = f"{one.label.id} is not read as an entry, because this file has no such series"
            notes.append(
                Finding(
                    "format",
                    "note",
                    message,
                    document.source.place(one.heading.start),
                    hint="if it is one, count its series from 1",
                )
            )
    return Chosen(kept, notes)


def _are_strays(openings: Sequence[Opening]) -> bool:
    """Whether they may be parts of bodies, such as a lone `S3: costs`, or `P1:` and `P2:` again and again."""
    keys = [key_of(one.label.id) for one in openings]
    return len(set(keys)) * 2 <= len(keys) > 3 or (len(keys) <= 2 and min(key.number for key in keys) > 1)


def _weight(form: Sequence[Opening]) -> int:
    """Numbers that start again and again are steps. Of two forms that weigh the same, the first is taken."""
    if not form or form[0].label.kind == "date":
        return len(form)
    return 2 * len({key_of(one.label.id) for one in form}) - len(form)


def _serves(form: Sequence[Opening], other: Sequence[Opening]) -> bool:
    """Whether it is an index of the other form, or a part of one of its entries."""
    if form is other or len(other) < 2:
        return False
    if any(one.span.start < form[0].span.start and form[-1].span.end <= one.span.end for one in other):
        return form[0].form != "heading" or len(form) <= 4 * len(other)
    spelled = {key_of(one.label.id[:10]) for one in other}
    repeated = sum(key_of(one.label.id[:10]) in spelled for one in form)
    return form[0].form == "row" != other[0].form and repeated * 2 > len(form)


def _distinct(openings: Sequence[Opening]) -> Iterator[Opening]:
    """Two entries may have one date and one title."""
    seen: Counter[str] = Counter()
    for one in openings:
        seen[id := one.label.id] += 1
        is_repeat = one.label.kind == "date" and seen[id] > 1
        yield one._replace(label=one.label._replace(id=f"{id}-{seen[id]}")) if is_repeat else one
