"""Complete the entries of a file's main form with those that stand among them, and note what is left unread.

The modules that search for each kind of sibling are imported only when a file may have that kind.
"""

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

from tallymark.model.document import Document, Span, find_span_at
from tallymark.model.findings import Finding
from tallymark.model.ids import parse_id
from tallymark.parse.forms.headings import HeadingLabels, find_id_headings, find_other_heading_entries
from tallymark.parse.forms.labels import DetectedEntry, Siblings, make_dated_id
from tallymark.util.regexes import lazy_regex
from tallymark.util.text import shorten

# More unread headings than this share one note.
_MAX_SEPARATE_NOTES = 3
# The start of `2026-03-01` or of `1 March 2026`.
_YEAR_NEAR_START = lazy_regex(".{0,24}(?:19|20)[0-9]{2}")


class FormDetection(NamedTuple):
    """A file's entries, with notes about text that looks like an entry and is not read as one."""

    entries: list[DetectedEntry]
    notes: list[Finding]


def add_siblings(
    document: Document,
    labels: HeadingLabels,
    main: FormDetection,
    candidates: list[list[DetectedEntry]],  # The file's lead-ins and rows, by kind of label.
    is_standalone: bool,
) -> FormDetection:
    """Return all of a file's entries. In a log of plain headings, those replace the entries of the main form."""
    siblings = []
    if _may_have_plain_headings(document, main.entries):
        from tallymark.parse.forms.plain_headings import PlainHeadings

        plain_headings = PlainHeadings(document, labels, is_standalone)
        if plain_headings.are_preferred_to(main.entries):
            return FormDetection(list(_make_ids_unique(document, plain_headings.entries)), notes=[])
        if main.entries:
            siblings.append(plain_headings.find_siblings(main.entries))
            spans = [entry.span for entry in siblings[0].entries]
            candidates = [[one for one in group if not find_span_at(spans, one.span.start)] for group in candidates]
    if main.entries:
        siblings += _find_siblings_in_other_forms(document, labels, main.entries, candidates)
    all_entries = [*main.entries, *(entry for group in siblings for entry in group.entries)]
    if any(entry.form == "row" for entry in all_entries):
        from tallymark.parse.forms.row_siblings import find_unread_rows

        siblings.append(Siblings(entries=[], unread=list(find_unread_rows(document, all_entries))))
    return _merge(document, main, siblings)


def add_list_items(document: Document, found: FormDetection, is_standalone: bool) -> FormDetection:
    """Return the entries of a log of list items, or else those that were found, and a note for items left unread."""
    if not _may_have_list_items(document, found.entries):
        return found
    from tallymark.parse.forms.list_logs import ListLog

    log = ListLog(document, found.entries, is_standalone)
    entries, unread = log.find_entries()
    notes = found.notes
    if entries:
        limits = [*(entry.span.start for entry in entries[1:]), len(document.source.text)]
        entries = list(_make_ids_unique(document, list(map(_end_before, entries, limits))))
        notes = [note for note in notes if note.rule != "format"]
    entries = entries or found.entries
    for group in (unread, log.list_unread_paragraphs(entries)) if entries else ():
        if group and document.source.to_place(group[0].heading.start) not in {note.place for note in notes}:
            notes = [*notes, make_unread_note(document, group, entries)]
    return FormDetection(entries, notes)


def _may_have_list_items(document: Document, entries: Sequence[DetectedEntry]) -> bool:
    """Tell whether a list item could be an entry. None can beside headings or rows with ids, which saves the search."""
    labels = (entry.label for entry in entries if entry.form != "lead-in")
    if any(label.title and label.kind in ("id", "long", "stamp") for label in labels):
        return False
    return bool(document.containers) or "\n**" in document.source.text or _may_have_dated_paragraphs(document)


def _may_have_dated_paragraphs(document: Document) -> bool:
    return any(_YEAR_NEAR_START.match(document.prose, *block) for block in document.blocks)


def _may_have_plain_headings(document: Document, entries: Sequence[DetectedEntry]) -> bool:
    """Tell whether a heading without an id could be an entry. In most ledgers none can, which saves the search."""
    if not any(entry.label.kind == "id" and parse_id(entry.label.id).number == 1 for entry in entries):
        return bool(document.headings)
    spans = [entry.span for entry in entries]
    top_level = min(entry.heading.level for entry in entries)
    outside = (heading for heading in document.headings if not find_span_at(spans, heading.start))
    return any(heading.level >= top_level for heading in outside)


def _find_siblings_in_other_forms(
    document: Document, labels: HeadingLabels, entries: list[DetectedEntry], candidates: list[list[DetectedEntry]]
) -> Iterator[Siblings]:
    if entries[0].form != "heading":
        series = {parse_id(entry.label.id).series for entry in entries}
        id_entries = find_id_headings(document, labels, series).entries
        candidates = [id_entries, *find_other_heading_entries(document, labels), *candidates]
    for candidate in candidates:
        if candidate and candidate[0].form != entries[0].form and candidate[0].label.kind == entries[0].label.kind:
            from tallymark.parse.forms.mixed_forms import find_entries_in_other_form

            yield find_entries_in_other_form(document, entries, candidate)
    if entries[0].form == "lead-in":
        from tallymark.parse.forms.lead_in_siblings import find_lead_in_siblings

        yield find_lead_in_siblings(document, entries)


def _merge(document: Document, main: FormDetection, siblings: Sequence[Siblings]) -> FormDetection:
    """Return all entries in the order of the file, each ending where the next starts, and a note for the unread."""
    by_start = {entry.span.start: entry for group in siblings for entry in group.entries}
    entries = main.entries
    notes = main.notes
    if by_start:
        sibling_places = {document.source.to_place(entry.heading.start) for entry in by_start.values()}
        notes = [note for note in notes if note.place not in sibling_places]
        by_start |= {entry.span.start: entry for entry in entries}
        starts = sorted(by_start)
        entries = [_end_before(by_start[start], end) for start, end in pairwise([*starts, len(document.source.text)])]
    noted_places = {note.place for note in notes}
    for group in siblings:
        unread = sorted((one for one in group.unread if one.span.start not in by_start), key=lambda one: one.span)
        if noted_places.isdisjoint(document.source.to_place(one.heading.start) for one in unread):
            batches = [unread] if len(unread) > _MAX_SEPARATE_NOTES else [[one] for one in unread]
            notes = notes + [make_unread_note(document, batch, main.entries) for batch in batches]
    return FormDetection(list(_make_ids_unique(document, entries)), notes)


def _end_before(entry: DetectedEntry, limit: int) -> DetectedEntry:
    if entry.span.end <= limit:
        return entry
    return entry._replace(span=Span(entry.span.start, limit), header_end=min(entry.header_end, limit - 1))


def make_unread_note(document: Document, ignored: Sequence[DetectedEntry], chosen: Sequence[DetectedEntry]) -> Finding:
    """Return the note for what looks like entries, and is not like the chosen ones."""
    statement = f"`{shorten(ignored[0].label.id_spelling or ignored[0].heading.text, 60)}`"
    if len(ignored) > 1:
        statement += f" and {len(ignored) - 1} more like it are not read as entries"
    else:
        statement += " is not read as an entry"
    example = chosen[0].label.id_spelling or shorten(chosen[0].heading.text, 60)
    return Finding(
        rule="format",
        status="note",
        message=f"{statement}, because this file's entries are like `{example}`",
        place=document.source.to_place(ignored[0].heading.start),
        hint="if they are entries, give all entries one form"
        if len(ignored) > 1
        else "if it is one, write it like them",
    )


def _make_ids_unique(document: Document, entries: Sequence[DetectedEntry]) -> Iterator[DetectedEntry]:
    """Extend the ids that entries share by their titles with their first words, and then with a counter."""
    id_counts = Counter(entry.label.id for entry in entries)
    extended_counts = Counter[str]()
    for entry in entries:
        if entry.label.kind not in ("date", "title") or id_counts[entry.label.id] == 1:
            yield entry
            continue
        body = document.prose[entry.body_start : min(entry.span.end, entry.body_start + 200)]
        id = make_dated_id(entry.label.id, " ".join(body.split()))
        extended_counts[id] += 1
        if extended_counts[id] > 1:
            id = f"{id}-{extended_counts[id]}"
        yield entry._replace(label=entry.label._replace(id=id))
