"""Read entries that are whole files, as written by adr-tools, MADR, log4brains and similar tools."""

import re
from collections.abc import Iterator, Mapping

from tallymark.model.document import Document, Heading, Span
from tallymark.model.findings import Finding
from tallymark.model.ids import ADR_SERIES, parse_id
from tallymark.parse.forms.file_shapes import is_named_note
from tallymark.parse.forms.filenames import EntryFilename, is_index_file
from tallymark.parse.forms.headings import find_heading_end, parse_heading_labels
from tallymark.parse.forms.labels import (
    DetectedEntry,
    EntryLabel,
    is_id_label,
    parse_entry_label,
    parse_misspelled_label,
)
from tallymark.parse.yaml_fields import recover_yaml_fields
from tallymark.util.regexes import lazy_regex
from tallymark.util.text import shorten

_MAX_DESCRIPTION_AS_TITLE = 120
# The heading of a standard section: `Status`, `Date: today`, `Context and Problem Statement`.
_SECTION_HEADING = lazy_regex(
    r"(?i)(?:status|context|decision|date|consequences|summary|meta|abstract)\b(?! #?[0-9])(?::.*| and .*)?"
)
# A line that is typical of an entry: `## Status`, `**Status:** accepted`, `| Context |`.
_STATUS_OR_CONTEXT_LINE = lazy_regex(r"(?im)^[\W_]*(?:status|context)[*_ ]*(?:[:.|]|$)")
# `[short title of the problem]`, `ADR-NNNN: Name`, `0. Title`
_PLACEHOLDER_TITLE = lazy_regex(
    r"(?i)[\[{<].*(?:title|titre|titel|t[ií]t[uo]lo).*[\]}>]$"
    r"|\b(?:n{4}|x{3,4})\b|^(?:\S*[0-9]\S* |adr )?(?:title|template)$"
)


def find_title_heading(document: Document) -> Heading | None:
    """Return the document's first heading, unless that is a standard section such as `## Status` or `# Summary`."""
    first = next((heading for heading in document.headings if not heading.is_quoted), None)
    if not first or not _SECTION_HEADING.fullmatch(first.text):
        return first
    has_sections_at_top_level = sum(heading.level == 1 for heading in document.headings) > 1 and ":" not in first.text
    return None if first.level > 1 or has_sections_at_top_level else first


def is_template_document(document: Document, filename: EntryFilename) -> bool:
    """Tell whether a file has the number 0 and a placeholder title. In some records, number 0 is a real entry."""
    if parse_id(filename.id).number != 0:
        return False
    title = find_title_heading(document)
    return bool(title and _PLACEHOLDER_TITLE.search(title.text))


def is_multi_entry_file(document: Document, filename: EntryFilename) -> bool:
    """Tell whether a file is one part of a longer record, such as 2026-03-01.md with the entries E7 and E8."""
    labels = parse_heading_labels(document)
    keys = {heading: parse_id(label.id) for heading, label in labels.items() if is_id_label(label) and label.separator}
    if not keys:
        return False
    first_heading, first_key = next(iter(keys.items()))
    if _STATUS_OR_CONTEXT_LINE.search(document.source.text, 0, first_heading.start):
        return False
    file_key = parse_id(filename.id)
    title = find_title_heading(document)
    if first_heading != title:
        title_label = labels.get(title) if title else None
        return not title_label or title_label.kind == "date" or parse_id(title_label.id).number != file_key.number
    if any(key.series == first_key.series and key != first_key for key in keys.values()):
        return True
    return first_key.series != file_key.series and first_key.number != file_key.number


def detect_file_entry(document: Document, filename: EntryFilename) -> tuple[DetectedEntry, Finding | None]:
    """Return the entry that a whole file is, and a note if its heading has a different number from its name.

    The id always comes from the file's name.
    """
    id_spelling = ""
    note = None
    heading = find_title_heading(document)
    is_note = is_named_note(document.source.text) and not parse_id(filename.id).is_numbered
    if heading and (is_note or parse_id(filename.id).is_slug) and not _opens_text(document, heading):
        heading = None
    if heading:
        title = heading.text
        header_end = find_heading_end(document, heading)
        label = parse_entry_label(title) or _parse_spaced_label(title, filename)
        if label and _is_label_of_file(label, filename):
            id_spelling = label.id_spelling
            title = label.title
            note = _check_heading_number(document, heading, label, filename)
    else:
        title = _read_note_title(document) if is_note else ""
        title = title or re.sub("[-_ ]+", " ", filename.title_slug).strip()
        header_end = document.source.find_line_end(document.front_matter.end) if document.front_matter else 0
        heading = Heading(
            start=header_end, end=header_end, level=0, text=title, anchor="", is_quoted=False, parent_index=None
        )
    entry = DetectedEntry(
        label=EntryLabel("id", id=filename.id, id_spelling=id_spelling, separator="", title=title),
        form="file",
        heading=heading,
        span=Span(0, len(document.source.text)),
        body_start=0,
        header_end=header_end,
    )
    return entry, note


def _opens_text(document: Document, heading: Heading) -> bool:
    """Tell whether a heading is the file's title, and not that of a section such as `## Why` in a note."""
    if heading.level == 1:
        return True
    line_start = document.source.find_line_start(heading.start)
    has_sibling = any(other.level <= heading.level for other in document.headings if other != heading)
    return not has_sibling and not document.front_matter and not document.prose[:line_start].strip()


def _read_note_title(document: Document) -> str:
    """Return a note's `name`, or its `description` if the name is only a slug."""
    fields = recover_yaml_fields(document, document.front_matter) if document.front_matter else ()
    values = {field.name: " ".join(field.rendered_values[0].split()) for field in fields}
    name = values.get("name", "")
    description = values.get("description", "")
    return shorten(description, _MAX_DESCRIPTION_AS_TITLE) if is_slug_name(name) and description else name


def is_slug_name(name: str) -> bool:
    """Tell whether a note's `name` is like `use-real-db`, and not a title."""
    return parse_id(name).is_slug and name.islower()


def _parse_spaced_label(title: str, filename: EntryFilename) -> EntryLabel | None:
    """Parse a title such as `RFC 12: Title`, if that number is the file's."""
    label = parse_misspelled_label(title)
    is_own_id = label and label.id_spelling.isupper() and parse_id(label.id).number == parse_id(filename.id).number
    return label if is_own_id else None


def _is_label_of_file(label: EntryLabel, filename: EntryFilename) -> bool:
    """Tell whether a heading's label gives the file's id or date, and is not just a title such as `S3: costs`."""
    file_key = parse_id(filename.id)
    if file_key.is_dated:
        return label.kind == "date"
    if file_key.is_slug:
        return False
    key = parse_id(label.id)
    return key.is_numbered and (key.series in (ADR_SERIES, file_key.series) or key.number == file_key.number)


def _check_heading_number(
    document: Document, heading: Heading, label: EntryLabel, filename: EntryFilename
) -> Finding | None:
    file_key = parse_id(filename.id)
    if not file_key.is_numbered or parse_id(label.id).number == file_key.number:
        return None
    return Finding(
        rule="numbering",
        status="note",
        message=f"the heading says {label.id_spelling}, but the file's name makes this {filename.id}",
        place=document.source.to_place(heading.start),
        id=filename.id,
        hint="make them agree",
    )


def identify_files_by_heading(
    documents: Mapping[str, Document], filenames: Mapping[str, EntryFilename]
) -> Iterator[tuple[str, EntryFilename]]:
    """Yield the path and id of each document whose title heading has an id that none of the `filenames` uses."""
    used_keys = {parse_id(filename.id) for filename in filenames.values()}
    series = {key.series for key in used_keys} or {ADR_SERIES}
    for path, document in documents.items():
        if is_index_file(path) or not (heading := find_title_heading(document)):
            continue
        label = parse_entry_label(heading.text)
        if not label or not label.separator:
            continue
        key = parse_id(label.id)
        if key.is_numbered and key.series in series and key not in used_keys:
            filename = EntryFilename(label.id, label.id_spelling, title_slug="")
            if not is_multi_entry_file(document, filename):
                yield path, filename
