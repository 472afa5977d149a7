"""The one form of entry that a file has."""

from collections import Counter
from collections.abc import Container, Iterator, Sequence
from typing import NamedTuple

from tallymark.model.document import Document, Heading, find_span_at
from tallymark.model.findings import Finding
from tallymark.model.ids import parse_id
from tallymark.parse.forms import headings
from tallymark.parse.forms.labels import DetectedEntry, EntryLabel, make_dated_id
from tallymark.parse.forms.lead_ins import find_lead_in_entries
from tallymark.parse.forms.table_rows import find_row_entries

ENTRY_FORMS_HINT = (
    "the forms looked for are headings such as `### E1. Title`, `## 12 — Title` and `## 2026-03-01 — Title`; "
    "bold lead-ins such as `**E1 — title.**` and `**2026-03-01 · Title.**`; table rows such as `| D001 | Title |`; "
    "and in a folder, files such as 0001-title.md, ADR-001-title.md and 20260301-title.md"
)
_ONE_FORM = "if they are entries, give all entries one form"
_A_LONG_LOG = 10
_FAR_MORE = 5


class FormDetection(NamedTuple):
    entries: list[DetectedEntry]
    notes: list[Finding]


def detect_entries(
    document: Document, labels: headings.HeadingLabels, series: Container[str], alone: bool
) -> FormDetection:
    """Headings with ids if it has any, else its commonest form. Bare numbers count only in a file that is `alone`."""
    with_ids, sequels = headings.find_id_heading_entries(document, labels, series)
    notes = [_sequel(document, heading, label) for heading, label in sequels.items()]
    if len(with_ids) >= _A_LONG_LOG and _weight(with_ids) * 2 > len(with_ids):
        return _of_its_series(document, with_ids, notes) if alone else FormDetection(with_ids, notes)
    forms = [
        *headings.find_other_heading_entries(document, labels),
        *find_lead_in_entries(document),
        *find_row_entries(document),
    ]
    forms = [form for form in forms if form and (alone or form[0].label.kind != "number")]
    forms = [form for form in forms if not any(_serves(form, other) for other in forms)]
    best = max(forms, key=_weight, default=[])
    if with_ids and not _are_strays(with_ids, best):
        is_rival = len(best) > max(2, len(with_ids)) and best[0].label.title and not _serves(best, with_ids)
        return FormDetection(with_ids, [*notes, _passed_over(document, best, with_ids)] if is_rival else notes)
    rivals = [with_ids, *(form for form in forms if form is not best and len(form) > 1 and form[0].label.kind == "id")]
    return FormDetection(
        list(_distinct(document, best)), [_passed_over(document, form, best) for form in rivals if form]
    )


def _sequel(document: Document, heading: Heading, label: EntryLabel) -> Finding:
    message = f"this heading repeats {label.id}, and is read as more about that entry"
    hint = "if it is an entry of its own, give it a free id"
    return Finding(
        rule="numbering",
        status="note",
        message=message,
        place=document.source.to_place(heading.start),
        id=label.id,
        hint=hint,
    )


def _passed_over(document: Document, form: Sequence[DetectedEntry], chosen: Sequence[DetectedEntry]) -> Finding:
    what = f"`{form[0].label.id_spelling}`{f' and {len(form) - 1} more like it are' if form[1:] else ' is'}"
    message = f"{what} not read as an entry, because this file's entries are like `{chosen[0].label.id_spelling}`"
    return Finding(
        rule="format",
        status="note",
        message=message,
        place=document.source.to_place(form[0].heading.start),
        hint=_ONE_FORM,
    )


def _of_its_series(document: Document, openings: list[DetectedEntry], notes: list[Finding]) -> FormDetection:
    """In a long log, a lone `ADR-0010` or `RFC-7231` is another record's."""
    keys = [parse_id(one.label.id) for one in openings]
    sizes, lowest = Counter(key.series for key in keys), {key.series: key.number for key in sorted(keys, reverse=True)}
    foreign = {series for series, size in sizes.items() if size <= 2 and lowest[series] >= _A_LONG_LOG}
    kept = [one for one, key in zip(openings, keys, strict=True) if key.series not in foreign]
    lone = (one for one, key in zip(openings, keys, strict=True) if key.series in foreign)
    return (
        FormDetection(kept, [*notes, *(_passed_over(document, [one], kept) for one in lone)])
        if kept
        else FormDetection(openings, notes)
    )


def _are_strays(with_ids: Sequence[DetectedEntry], other: Sequence[DetectedEntry]) -> bool:
    """Whether they are parts of a log of another form, such as a lone `S3: costs`, or `Q1:` and `Q2:` in a long one."""
    keys = {parse_id(one.label.id) for one in with_ids}
    if not other or not other[0].label.title or _serves(other, with_ids):
        return False
    if _weight(other) >= max(_A_LONG_LOG, _FAR_MORE * len(keys)):
        return True
    is_no_series = len(keys) * 2 <= len(with_ids) > 3 or (len(keys) <= 2 and min(key.number for key in keys) > 1)
    is_inside = all(find_span_at([one.span for one in other], stray.heading.start) for stray in with_ids[:2])
    return is_no_series and is_inside and _weight(other) > 2 * len(keys)


def _weight(form: Sequence[DetectedEntry]) -> int:
    """Numbers that start again and again are steps. Of two forms that weigh the same, the first is taken."""
    if not form or form[0].label.kind == "date" or form[0].form != "heading":
        return len(form)
    return 2 * len({parse_id(one.label.id) for one in form}) - len(form)


def _serves(form: Sequence[DetectedEntry], other: Sequence[DetectedEntry]) -> bool:
    """Whether it is an index of the other form, a part of one of its entries, or the days that group them."""
    if form is other or len(other) < 2:
        return False
    if form[0].form == "heading" and other[0].label.kind == "id" and not any(one.label.title for one in form):
        return form[0].span.start < other[0].span.start and len(other) * 2 >= len(form)
    if other[0].form == "heading" and form[0].label.kind == "id" and not any(one.label.title for one in other):
        return False
    if any(one.span.start < form[0].span.start and form[-1].span.end <= one.span.end for one in other):
        return form[0].form != "heading" or len(form) <= 4 * len(other)
    spelled = {parse_id(one.label.id[:10]) for one in other}
    repeated = sum(parse_id(one.label.id[:10]) in spelled for one in form)
    return form[0].form == "row" != other[0].form and repeated * 2 > len(form)


def _distinct(document: Document, openings: Sequence[DetectedEntry]) -> Iterator[DetectedEntry]:
    """Entries with one date and one title are told apart by their first words, and failing that by their order."""
    repeated, seen = Counter(one.label.id for one in openings), Counter[str]()
    for one in openings:
        id = one.label.id
        if one.label.kind == "date" and repeated[id] > 1:
            seen[
                id := make_dated_id(
                    id, " ".join(document.prose[one.body_start : min(one.span.end, one.body_start + 200)].split())
                )
            ] += 1
            id += f"-{seen[id]}" if seen[id] > 1 else ""
        yield one._replace(label=one.label._replace(id=id))
