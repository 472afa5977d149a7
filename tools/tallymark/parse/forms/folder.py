"""Entries that are files: adr-tools, MADR, log4brains and their like."""

import re
from collections.abc import Iterator, Mapping

from tallymark.model.document import Document, Heading, Span
from tallymark.model.findings import Finding, Place
from tallymark.model.ids import ADR, key_of
from tallymark.parse.forms.filenames import Name, is_index
from tallymark.parse.forms.headings import end_of, labelled
from tallymark.parse.forms.labels import Label, Opening, is_id, label_of
from tallymark.util.regexes import regex

_SECTION = regex(r"(?i)(?:status|context|decision|date|consequences|summary)\b(?! #?[0-9])(?::.*| and .*)?")
_HAS_A_STATUS = regex(r"(?im)^[\W_]*(?:status|context)[*_ ]*(?:[:.|]|$)")
_A_PLACEHOLDER = regex(r"(?i)[\[{<].*title.*[\]}>]$|\b(?:n{4}|x{3,4})\b|^(?:\S*[0-9]\S* |adr )?(?:title|template)$")


def title_heading(document: Document) -> Heading | None:
    first = next((heading for heading in document.headings if not heading.quoted), None)
    return None if not first or (first.level > 1 and _SECTION.fullmatch(first.text)) else first


def is_a_blank(document: Document, name: Name) -> bool:
    """Number 0 is a template in one record, and an entry in another."""
    title = title_heading(document)
    return key_of(name.id).number == 0 and bool(title and _A_PLACEHOLDER.search(title.text))


def holds_a_ledger(document: Document, name: Name) -> bool:
    """Whether it is a part of a longer record, such as 2026-03-01.md with the entries E7 and E8."""
    own = key_of(name.id)
    ids = [(heading, key_of(label.id)) for heading, label in labelled(document).items() if is_id(label) and label.mark]
    if not ids or _HAS_A_STATUS.search(document.source.text, 0, ids[0][0].start):
        return False
    if ids[0][0] != title_heading(document):
        title = (heading := title_heading(document)) and label_of(heading.text)
        return not title or title.kind == "date" or key_of(title.id).number != own.number
    first = ids[0][1]
    return any(key.series == first.series and key != first for _, key in ids) or (
        first.series != own.series and first.number != own.number
    )


def opening(document: Document, name: Name) -> tuple[Opening, Finding | None]:
    """The file's name wins over its heading."""
    heading, key, note = title_heading(document), key_of(name.id), None
    start = document.source.line_end(document.front_matter.end) if document.front_matter else 0
    spelled, title = "", heading.text if heading else re.sub("[-_ ]+", " ", name.rest).strip()
    label = label_of(title) if heading else None
    if heading and label and (label.kind == "date" if key.dated else _is_a_number(label, name)):
        spelled, title = label.spelled, label.title
        if key.numbered and key_of(label.id).number != key.number:
            message = f"the heading says {label.spelled}, but the file's name makes this {name.id}"
            note = Finding(
                "numbering", "note", message, document.source.place(heading.start), name.id, "make them agree"
            )
    header = end_of(document, heading) if heading else start
    heading = heading or Heading(start, start, 0, title, "", False, None)
    label = Label("id", name.id, spelled, "", title)
    return Opening(label, "file", heading, Span(0, len(document.source.text)), 0, header), note


def _is_a_number(label: Label, name: Name) -> bool:
    """`S3: costs` is a title."""
    said, own = key_of(label.id), key_of(name.id)
    return said.numbered and (said.series in (ADR, own.series) or said.number == own.number)


def by_their_headings(others: Mapping[str, Document], names: Mapping[str, Name]) -> Iterator[tuple[str, Name]]:
    """The files with no id in their names, whose headings have one that is free."""
    taken = {key_of(name.id) for name in names.values()}
    series = {key.series for key in taken} or {ADR}
    for path, document in others.items():
        label = None if is_index(path) or not (heading := title_heading(document)) else label_of(heading.text)
        if label and label.mark and (key := key_of(label.id)).numbered and key.series in series and key not in taken:
            name = Name(label.id, label.spelled, "")
            if not holds_a_ledger(document, name):
                yield path, name


def passed_over(document: Document) -> Iterator[Finding]:
    """A file that looks like an entry, and has no id."""
    if not is_index(document.path) and _HAS_A_STATUS.search(document.source.text):
        message = "this file is not read as an entry, because its name has no id"
        yield Finding("format", "note", message, Place(document.path), hint="if it is one, name it like its neighbours")
