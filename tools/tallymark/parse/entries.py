"""The entries of a record's files, whatever their form, with their fields."""

import re
from collections.abc import Container, Iterator, Mapping, Sequence
from typing import NamedTuple, get_args

from tallymark.model.document import Document, find_span_at
from tallymark.model.entries import Entry, Field
from tallymark.model.errors import CheckError
from tallymark.model.findings import Finding
from tallymark.model.ids import parse_id
from tallymark.model.record import FormatProblem
from tallymark.parse import fields
from tallymark.parse.forms import file_entries as folder
from tallymark.parse.forms import headings
from tallymark.parse.forms.detection import detect_entries
from tallymark.parse.forms.filenames import EntryFilename
from tallymark.parse.forms.labels import DetectedEntry, LabelKind, parse_entry_label
from tallymark.parse.inlines import render_one_line
from tallymark.util.regexes import lazy_regex

_ALMOST_A_HEADING = lazy_regex(r"\n {0,3}(#{1,6}+)(?P<text>.+)")
_RETRACTED = lazy_regex(r"[\[(]?(?:RETRACTED\b|(?i:retracted)(?: ?[.:\])–—]| - |$))|.*[\[(](?i:retracted)[\])]$")
_BLINDED_BY_A_HEADER = ("supersede", "citation", "claim", "reference", "fields")


def is_retracted_title(title: str) -> bool:
    return _RETRACTED.match(title) is not None


def is_retracted_status(status: str) -> bool:
    return re.match(r"(?i)\W*retracted\b", render_one_line(status)) is not None


class ParsedEntries(NamedTuple):
    entries: list[Entry]
    problems: list[FormatProblem]


def read_entries(
    documents: Sequence[Document],
    names: Mapping[str, EntryFilename] = {},
    in_folders: Container[str] = (),
    named: Container[str] = (),
) -> ParsedEntries:
    """`names` has the files that are one entry each. `named` are the fields that tallymark.yaml asks for."""
    labels = {
        document.path: headings.parse_heading_labels(document) for document in documents if document.path not in names
    }
    series = {
        name for one in documents if one.path in labels for name in headings.find_heading_series(one, labels[one.path])
    }
    result = ParsedEntries([], [])
    for document in documents:
        if name := names.get(document.path):
            opening, note = folder.detect_file_entry(document, name)
            openings, notes = [opening], [note] if note else []
        else:
            openings, notes = detect_entries(document, labels[document.path], series, document.path not in in_folders)
        result.problems.extend(_unseen_headings(document, openings))
        result.problems.extend(FormatProblem(note, (note.rule,)) for note in notes)
        result.entries.extend(_entry(document, opening, named, result.problems) for opening in openings)
    return result


def _entry(document: Document, opening: DetectedEntry, named: Container[str], problems: list[FormatProblem]) -> Entry:
    label, heading, fence = opening.label, opening.heading, fields.find_yaml_fence(document, opening)
    found: list[Field] = []
    for span in filter(
        None, (document.front_matter if opening.form == "file" else None, fence.body if fence else None)
    ):
        try:
            found += fields.read_yaml_fields(document, span)
        except CheckError as refusal:
            problems.append(FormatProblem(refusal.to_finding("format", id=label.id), _BLINDED_BY_A_HEADER))
            found += fields.recover_yaml_fields(document, span)
    titles = (field.values[0] for field in found if field.name == "title" and not heading.level)
    title = render_one_line(next(titles, "")) or label.title
    found += fields.read_markdown_fields(document, opening, named)
    statuses = (value for field in found if field.name == "status" for value in field.values)
    return Entry(
        label.id,
        parse_id(label.id),
        document.source.to_place(heading.start),
        opening.span,
        tuple(found),
        is_retracted_title(title) or any(map(is_retracted_status, statuses)),
        title,
        heading,
        fence.span.end if fence else opening.header_end,
        label.id_spelling,
        opening.form,
    )


def _unseen_headings(document: Document, openings: Sequence[DetectedEntry]) -> Iterator[FormatProblem]:
    """Lines that were meant as a heading, and that Markdown takes for text."""
    kinds = {"id", *(one.label.kind for one in openings[:1])} if openings else set(get_args(LabelKind))
    is_one_entry = bool(openings) and openings[0].form == "file"
    for match in _ALMOST_A_HEADING.finditer("\n" + document.prose):
        at = match.start(1) - 1
        if not find_span_at(document.blocks, at) or find_span_at(document.code_spans, at):
            continue
        label, place = parse_entry_label(match["text"].strip()), document.source.to_place(at)
        is_unbreaking = document.source.text.startswith("\u00a0", match.end(1) - 1)
        hint = "put a space after the # signs, and a blank line between any HTML and the heading"
        hint = "the space after the # signs is a non-breaking one; type a plain space" if is_unbreaking else hint
        # `#12 fixed it` names an issue.
        is_meant = label and label.kind in kinds and (label.separator or label.kind == "date")
        if label and is_meant and not is_one_entry and (label.kind == "id" or is_unbreaking or len(match[1]) > 1):
            message = f"{label.id_spelling} is not read as an entry, because Markdown takes this line for text"
            yield FormatProblem(
                Finding(rule="format", status="fail", message=message, place=place, id=label.id, hint=hint)
            )
        elif is_unbreaking:
            yield FormatProblem(
                Finding(
                    rule="format", status="note", message="Markdown takes this heading for text", place=place, hint=hint
                ),
                (),
            )
