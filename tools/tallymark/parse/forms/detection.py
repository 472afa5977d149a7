"""Decide which form of entry a file mainly uses, and return its entries, with those of other forms among them.

A candidate is the list of entries that the file would have if it used one particular form.
"""

from collections import Counter
from collections.abc import Container, Iterator, Sequence

from tallymark.model.document import Document, Heading, find_span_at
from tallymark.model.findings import Finding
from tallymark.model.ids import parse_id
from tallymark.parse.forms.headings import HeadingLabels, IdHeadings, find_id_headings, find_other_heading_entries
from tallymark.parse.forms.labels import MAX_USUAL_LEVEL, DetectedEntry, EntryLabel
from tallymark.parse.forms.lead_ins import find_lead_in_entries
from tallymark.parse.forms.siblings import FormDetection, add_list_items, add_siblings, make_unread_note
from tallymark.parse.forms.table_rows import find_row_entries

ENTRY_FORMS_HINT = (
    "the forms looked for are headings such as `### E1. Title`, `## 12 — Title` and `## 2026-03-01 — Title`; "
    "in a log of lessons or decisions, plain headings with text under them; "
    "list items or paragraphs such as `- 2026-03-01: text` and, in such a log, `- **Title.** text`; "
    "bold lead-ins such as `**E1 — title.**` and `**2026-03-01 · Title.**`; table rows such as `| D001 | Title |`; "
    "and in a folder, files such as 0001-title.md, ADR-001-title.md and 20260301-title.md"
)
# A log with at least this many entries counts as long.
_LONG_LOG_SIZE = 10
# A long log wins over headings with ids if it has this many times as many entries.
_DOMINANCE_FACTOR = 5
_DATE_LENGTH = len("2026-03-01")


def detect_entries(
    document: Document, labels: HeadingLabels, series: Container[str], is_standalone: bool
) -> FormDetection:
    """Return a file's entries: its headings with ids if it has any, or else those of its most common form.

    Bare numbers count as ids only in a standalone file, meaning a file that is not part of a folder of entries.
    """
    id_headings = find_id_headings(document, labels, series)
    candidates = [entries for entries in _find_unheaded_candidates(document, id_headings.entries) if entries]
    main = _choose_main_form(document, labels, id_headings, candidates, is_standalone)
    found = add_siblings(document, labels, main, candidates, is_standalone)
    return add_list_items(document, found, is_standalone)


def _find_unheaded_candidates(document: Document, id_entries: Sequence[DetectedEntry]) -> list[list[DetectedEntry]]:
    row_candidates = list(find_row_entries(document))
    series = {parse_id(entry.label.id).series for entries in (id_entries, *row_candidates) for entry in entries}
    return [*find_lead_in_entries(document, series), *row_candidates]


def _choose_main_form(
    document: Document,
    labels: HeadingLabels,
    id_headings: IdHeadings,
    unheaded_candidates: list[list[DetectedEntry]],
    is_standalone: bool,
) -> FormDetection:
    """Return the entries in the form that most of them have, among the forms with an id or a date."""
    id_entries = id_headings.entries
    notes = [_make_continuation_note(document, heading, label) for heading, label in id_headings.continuations.items()]
    if len(id_entries) >= _LONG_LOG_SIZE and _score_candidate(id_entries) * 2 > len(id_entries):
        if is_standalone:
            return _drop_foreign_series(document, id_entries, notes)
        return FormDetection(id_entries, notes)

    candidates = _select_candidates(
        [*find_other_heading_entries(document, labels), *unheaded_candidates], is_standalone
    )
    best = max(candidates, key=_score_candidate, default=[])  # The first candidate wins a tie.
    if id_entries and not _has_only_stray_ids(id_entries, best):
        if len(best) > max(2, len(id_entries)) and best[0].label.title and not _is_subordinate(best, id_entries):
            notes.append(make_unread_note(document, best, id_entries))
        return FormDetection(id_entries, notes)

    shallow_parts = [part for part in id_headings.parts if part.heading.level <= MAX_USUAL_LEVEL]
    rivals = _list_rivals(id_entries or shallow_parts, candidates, best) if best else ()
    return FormDetection(best, [make_unread_note(document, rival, best) for rival in rivals])


def _select_candidates(candidates: list[list[DetectedEntry]], is_standalone: bool) -> list[list[DetectedEntry]]:
    """Return the candidates that are neither empty nor subordinate to another."""
    allowed = [entries for entries in candidates if entries and (is_standalone or entries[0].label.kind != "number")]
    return [entries for entries in allowed if not any(_is_subordinate(entries, other) for other in allowed)]


def _list_rivals(
    id_entries: list[DetectedEntry], candidates: list[list[DetectedEntry]], best: list[DetectedEntry]
) -> Iterator[list[DetectedEntry]]:
    """Yield the losing candidates that have ids, and so deserve a note."""
    if id_entries:
        yield id_entries
    for entries in candidates:
        if entries is not best and len(entries) > 1 and entries[0].label.kind == "id":
            yield entries


def _make_continuation_note(document: Document, heading: Heading, label: EntryLabel) -> Finding:
    return Finding(
        rule="numbering",
        status="note",
        message=f"this heading repeats {label.id}, and is read as more about that entry",
        place=document.source.to_place(heading.start),
        id=label.id,
        hint="if it is an entry of its own, give it a free id",
    )


def _drop_foreign_series(document: Document, entries: list[DetectedEntry], notes: list[Finding]) -> FormDetection:
    """Drop the ids in a long log that belong to another record, such as a lone `ADR-0010` or `RFC-7231`."""
    keys = [parse_id(entry.label.id) for entry in entries]
    sizes = Counter(key.series for key in keys)
    series_with_low_numbers = {key.series for key in keys if key.number < _LONG_LOG_SIZE}
    foreign_series = {series for series, size in sizes.items() if size <= 2} - series_with_low_numbers
    kept = [entry for entry, key in zip(entries, keys, strict=True) if key.series not in foreign_series]
    if not kept:
        return FormDetection(entries, notes)
    dropped = (entry for entry, key in zip(entries, keys, strict=True) if key.series in foreign_series)
    return FormDetection(kept, notes + [make_unread_note(document, [entry], kept) for entry in dropped])


def _has_only_stray_ids(id_entries: Sequence[DetectedEntry], other: Sequence[DetectedEntry]) -> bool:
    """Tell whether the headings with ids are merely parts of a log in the other form.

    Examples are a lone `S3: costs`, or `Q1:` and `Q2:` in a long log.
    """
    if not other or not other[0].label.title or _is_subordinate(other, id_entries):
        return False
    keys = {parse_id(entry.label.id) for entry in id_entries}
    other_score = _score_candidate(other)
    if other_score >= max(_LONG_LOG_SIZE, _DOMINANCE_FACTOR * len(keys)):
        return True
    is_repetitive = len(id_entries) > 3 and len(keys) * 2 <= len(id_entries)
    is_isolated = len(keys) <= 2 and min(key.number for key in keys) > 1
    other_spans = [entry.span for entry in other]
    is_inside_other = all(find_span_at(other_spans, entry.heading.start) for entry in id_entries[:2])
    return (is_repetitive or is_isolated) and is_inside_other and other_score > 2 * len(keys)


def _score_candidate(entries: Sequence[DetectedEntry]) -> int:
    """Score a candidate by its number of entries. Repeated numbers in headings count against it, as they are steps."""
    if not entries or entries[0].label.kind == "date" or entries[0].form != "heading":
        return len(entries)
    distinct = len({parse_id(entry.label.id) for entry in entries})
    repeats = len(entries) - distinct
    return distinct - repeats


def _is_subordinate(entries: Sequence[DetectedEntry], other: Sequence[DetectedEntry]) -> bool:
    """Tell whether a candidate only groups the other's entries by day, lies inside one of them, or is their index."""
    if entries is other or len(other) < 2:
        return False
    first = entries[0]
    if _can_group(entries, other):
        return first.span.start < other[0].span.start and len(other) * 2 >= len(entries)
    if _can_group(other, entries):
        return False
    if any(outer.span.start < first.span.start and entries[-1].span.end <= outer.span.end for outer in other):
        return first.form != "heading" or len(entries) <= 4 * len(other)
    return _is_index_of(entries, other)


def _can_group(groups: Sequence[DetectedEntry], members: Sequence[DetectedEntry]) -> bool:
    """Tell whether the first candidate is untitled headings, such as bare dates, and the second has ids."""
    if groups[0].form != "heading" or members[0].label.kind != "id":
        return False
    return not any(entry.label.title for entry in groups)


def _is_index_of(entries: Sequence[DetectedEntry], other: Sequence[DetectedEntry]) -> bool:
    """Tell whether a candidate is table rows that mostly repeat the other's ids. Dated ids compare by day."""
    if entries[0].form != "row" or other[0].form == "row":
        return False
    other_keys = {parse_id(entry.label.id[:_DATE_LENGTH]) for entry in other}
    repeats = sum(parse_id(entry.label.id[:_DATE_LENGTH]) in other_keys for entry in entries)
    return repeats * 2 > len(entries)
