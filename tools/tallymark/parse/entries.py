"""The entries of a record's files, whatever their form, with their fields."""

import re
from collections.abc import Container, Iterator, Mapping, Sequence
from typing import NamedTuple, get_args

from tallymark.model.document import Document, span_at
from tallymark.model.entries import Entry, Field
from tallymark.model.errors import Refusal
from tallymark.model.findings import Finding
from tallymark.model.ids import key_of
from tallymark.model.record import Problem
from tallymark.parse import fields
from tallymark.parse.forms import folder, headings
from tallymark.parse.forms.detection import choose
from tallymark.parse.forms.filenames import Name
from tallymark.parse.forms.labels import Kind, Opening, label_of
from tallymark.parse.inlines import plain
from tallymark.util.regexes import regex

_ALMOST_A_HEADING = regex(r"\n {0,3}(#{1,6}+)(?P<text>.+)")
_RETRACTED = regex(r"[\[(]?(?:RETRACTED\b|(?i:retracted)(?: ?[.:\])–—]| - |$))|.*[\[(](?i:retracted)[\])]$")
_BLINDED_BY_A_HEADER = ("supersede", "citation", "claim", "reference", "fields")


def says_retracted(title: str) -> bool:
    return _RETRACTED.match(title) is not None


def is_retracted(status: str) -> bool:
    return re.match(r"(?i)\W*retracted\b", plain(status)) is not None


class Entries(NamedTuple):
    entries: list[Entry]
    problems: list[Problem]


def read_entries(
    documents: Sequence[Document],
    names: Mapping[str, Name] = {},
    in_folders: Container[str] = (),
    named: Container[str] = (),
) -> Entries:
    """`names` has the files that are one entry each. `named` are the fields that tallymark.yaml asks for."""
    labels = {document.path: headings.labelled(document) for document in documents if document.path not in names}
    series = {name for one in documents if one.path in labels for name in headings.marked_series(one, labels[one.path])}
    result = Entries([], [])
    for document in documents:
        if name := names.get(document.path):
            opening, note = folder.opening(document, name)
            openings, notes = [opening], [note] if note else []
        else:
            openings, notes = choose(document, labels[document.path], series, document.path not in in_folders)
        result.problems.extend(_unseen_headings(document, openings))
        result.problems.extend(Problem(note, (note.rule,)) for note in notes)
        result.entries.extend(_entry(document, opening, named, result.problems) for opening in openings)
    return result


def _entry(document: Document, opening: Opening, named: Container[str], problems: list[Problem]) -> Entry:
    label, heading, fence = opening.label, opening.heading, fields.yaml_fence(document, opening)
    found: list[Field] = []
    for span in filter(
        None, (document.front_matter if opening.form == "file" else None, fence.body if fence else None)
    ):
        try:
            found += fields.yaml_fields(document, span)
        except Refusal as refusal:
            problems.append(Problem(refusal.finding("format", id=label.id), _BLINDED_BY_A_HEADER))
            found += fields.sound_yaml_fields(document, span)
    titles = (field.values[0] for field in found if field.name == "title" and not heading.level)
    title = plain(next(titles, "")) or label.title
    found += fields.written_fields(document, opening, named)
    statuses = (value for field in found if field.name == "status" for value in field.values)
    return Entry(
        label.id,
        key_of(label.id),
        document.source.place(heading.start),
        opening.span,
        tuple(found),
        says_retracted(title) or any(map(is_retracted, statuses)),
        title,
        heading,
        fence.span.end if fence else opening.header,
        label.spelled,
        opening.form,
    )


def _unseen_headings(document: Document, openings: Sequence[Opening]) -> Iterator[Problem]:
    """Lines that were meant as a heading, and that Markdown takes for text."""
    kinds = {"id", *(one.label.kind for one in openings[:1])} if openings else set(get_args(Kind))
    is_one_entry = bool(openings) and openings[0].form == "file"
    for match in _ALMOST_A_HEADING.finditer("\n" + document.prose):
        at = match.start(1) - 1
        if not span_at(document.blocks, at) or span_at(document.code, at):
            continue
        label, place = label_of(match["text"].strip()), document.source.place(at)
        is_unbreaking = document.source.text.startswith("\u00a0", match.end(1) - 1)
        hint = "put a space after the # signs, and a blank line between any HTML and the heading"
        hint = "the space after the # signs is a non-breaking one; type a plain space" if is_unbreaking else hint
        # `#12 fixed it` names an issue.
        is_meant = label and label.kind in kinds and (label.mark or label.kind == "date")
        if label and is_meant and not is_one_entry and (label.kind == "id" or is_unbreaking or len(match[1]) > 1):
            message = f"{label.spelled} is not read as an entry, because Markdown takes this line for text"
            yield Problem(Finding("format", "fail", message, place, label.id, hint))
        elif is_unbreaking:
            yield Problem(Finding("format", "note", "Markdown takes this heading for text", place, hint=hint), ())
