"""Entries that are files: adr-tools, MADR, log4brains and their like."""

import re
from collections.abc import Iterator, Mapping

from tallymark.model.document import Document, Heading, Span
from tallymark.model.findings import Finding, Place
from tallymark.model.ids import ADR_SERIES, parse_id
from tallymark.parse.forms.filenames import EntryFilename, is_index_file
from tallymark.parse.forms.headings import find_heading_end, parse_heading_labels
from tallymark.parse.forms.labels import DetectedEntry, EntryLabel, is_id_label, parse_entry_label
from tallymark.util.regexes import lazy_regex

_SECTION = lazy_regex(r"(?i)(?:status|context|decision|date|consequences|summary)\b(?! #?[0-9])(?::.*| and .*)?")
_HAS_A_STATUS = lazy_regex(r"(?im)^[\W_]*(?:status|context)[*_ ]*(?:[:.|]|$)")
_A_PLACEHOLDER = lazy_regex(
    r"(?i)[\[{<].*title.*[\]}>]$|\b(?:n{4}|x{3,4})\b|^(?:\S*[0-9]\S* |adr )?(?:title|template)$"
)


def find_title_heading(document: Document) -> Heading | None:
    first = next((heading for heading in document.headings if not heading.is_quoted), None)
    return None if not first or (first.level > 1 and _SECTION.fullmatch(first.text)) else first


def is_template_document(document: Document, name: EntryFilename) -> bool:
    """Number 0 is a template in one record, and an entry in another."""
    title = find_title_heading(document)
    return parse_id(name.id).number == 0 and bool(title and _A_PLACEHOLDER.search(title.text))


def is_multi_entry_file(document: Document, name: EntryFilename) -> bool:
    """Whether it is a part of a longer record, such as 2026-03-01.md with the entries E7 and E8."""
    own = parse_id(name.id)
    ids = [
        (heading, parse_id(label.id))
        for heading, label in parse_heading_labels(document).items()
        if is_id_label(label) and label.separator
    ]
    if not ids or _HAS_A_STATUS.search(document.source.text, 0, ids[0][0].start):
        return False
    if ids[0][0] != find_title_heading(document):
        title = (heading := find_title_heading(document)) and parse_entry_label(heading.text)
        return not title or title.kind == "date" or parse_id(title.id).number != own.number
    first = ids[0][1]
    return any(key.series == first.series and key != first for _, key in ids) or (
        first.series != own.series and first.number != own.number
    )


def detect_file_entry(document: Document, name: EntryFilename) -> tuple[DetectedEntry, Finding | None]:
    """The file's name wins over its heading."""
    heading, key, note = find_title_heading(document), parse_id(name.id), None
    start = document.source.find_line_end(document.front_matter.end) if document.front_matter else 0
    spelled, title = "", heading.text if heading else re.sub("[-_ ]+", " ", name.title_slug).strip()
    label = parse_entry_label(title) if heading else None
    if heading and label and (label.kind == "date" if key.is_dated else _is_a_number(label, name)):
        spelled, title = label.id_spelling, label.title
        if key.is_numbered and parse_id(label.id).number != key.number:
            message = f"the heading says {label.id_spelling}, but the file's name makes this {name.id}"
            note = Finding(
                rule="numbering",
                status="note",
                message=message,
                place=document.source.to_place(heading.start),
                id=name.id,
                hint="make them agree",
            )
    header = find_heading_end(document, heading) if heading else start
    heading = heading or Heading(start, start, 0, title, "", False, None)
    label = EntryLabel("id", name.id, spelled, "", title)
    return DetectedEntry(label, "file", heading, Span(0, len(document.source.text)), 0, header), note


def _is_a_number(label: EntryLabel, name: EntryFilename) -> bool:
    """`S3: costs` is a title."""
    said, own = parse_id(label.id), parse_id(name.id)
    return said.is_numbered and (said.series in (ADR_SERIES, own.series) or said.number == own.number)


def identify_files_by_heading(
    others: Mapping[str, Document], names: Mapping[str, EntryFilename]
) -> Iterator[tuple[str, EntryFilename]]:
    """The files with no id in their names, whose headings have one that is free."""
    taken = {parse_id(name.id) for name in names.values()}
    series = {key.series for key in taken} or {ADR_SERIES}
    for path, document in others.items():
        label = (
            None
            if is_index_file(path) or not (heading := find_title_heading(document))
            else parse_entry_label(heading.text)
        )
        if (
            label
            and label.separator
            and (key := parse_id(label.id)).is_numbered
            and key.series in series
            and key not in taken
        ):
            name = EntryFilename(label.id, label.id_spelling, "")
            if not is_multi_entry_file(document, name):
                yield path, name


def report_missing_file_id(document: Document) -> Iterator[Finding]:
    """A file that looks like an entry, and has no id."""
    if not is_index_file(document.path) and _HAS_A_STATUS.search(document.source.text):
        message = "this file is not read as an entry, because its name has no id"
        yield Finding(
            rule="format",
            status="note",
            message=message,
            place=Place(document.path),
            hint="if it is one, name it like its neighbours",
        )
