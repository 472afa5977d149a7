"""Read the entries of a record's files, whatever their form, together with their fields."""

import posixpath
from collections.abc import Container, Iterator, Mapping, Sequence
from typing import NamedTuple

from tallymark.model.document import CodeFence, Document, Span, find_span_at
from tallymark.model.entries import Entry, Field
from tallymark.model.errors import CheckError
from tallymark.model.findings import Finding
from tallymark.model.ids import IdKey, parse_id
from tallymark.model.record import FormatProblem
from tallymark.parse.fields import read_markdown_fields
from tallymark.parse.forms.detection import detect_entries
from tallymark.parse.forms.file_entries import detect_file_entry
from tallymark.parse.forms.filenames import EntryFilename
from tallymark.parse.forms.headings import HeadingLabels, find_heading_series, parse_heading_labels
from tallymark.parse.forms.labels import DetectedEntry, EntryLabel, parse_entry_label
from tallymark.parse.inlines import render_one_line
from tallymark.parse.yaml_fields import find_yaml_fence, read_yaml_fields, recover_yaml_fields
from tallymark.util.regexes import lazy_regex

# `\n###E12. Title`. Real headings do not match, because their # signs are blanked out in a document's prose.
_MALFORMED_HEADING = lazy_regex(r"\n {0,3}(?P<hashes>#{1,6}+)(?P<text>.+)")
# `RETRACTED Title`, `Retracted: title`, `Title (retracted)`
_RETRACTED_TITLE = lazy_regex(r"[\[(]?(?:RETRACTED\b|(?i:retracted)(?: ?[.:\])–—]| - |$))|.*[\[(](?i:retracted)[\])]$")
# `retracted`, `❌ Retracted on Monday`
_RETRACTED_STATUS = lazy_regex(r"(?i)\W*retracted\b")
# `D3–D7`, `ADR 2 to 9`
_POSSIBLE_RANGE = lazy_regex(r"[A-Z]+[- ]?[0-9]+ ?(?:\.{2,3}|[-–—…]|to|through) ?[A-Z]*[- ]?[0-9]")
_RULES_BLOCKED_BY_BAD_YAML = ("supersede", "citation", "claim", "reference", "fields")


def is_retracted_title(title: str) -> bool:
    """Tell whether a rendered title marks its entry as retracted."""
    return _RETRACTED_TITLE.match(title) is not None


def is_retracted_status(status: str) -> bool:
    """Tell whether the Markdown of a Status field starts with the word "retracted"."""
    return _RETRACTED_STATUS.match(render_one_line(status)) is not None


class ParsedEntries(NamedTuple):
    """The entries of some files, and the problems that were met in reading them."""

    entries: list[Entry]
    problems: list[FormatProblem]


def read_entries(
    documents: Sequence[Document],
    single_entry_files: Mapping[str, EntryFilename] = {},  # The files that are one entry each.
    multi_entry_folder_files: Container[str] = (),  # The other files that come from folders of entries.
    configured_fields: Container[str] = (),  # The names of the fields that tallymark.yaml asks for.
) -> ParsedEntries:
    """Read the entries of the documents, in order."""
    labels_by_path = {}
    series: set[str] = set()
    problems: list[FormatProblem] = []
    for document in documents:
        if document.path not in single_entry_files:
            labels_by_path[document.path] = _read_heading_labels(document, problems)
            series |= find_heading_series(document, labels_by_path[document.path])
    entries: list[Entry] = []
    for document in documents:
        if filename := single_entry_files.get(document.path):
            file_entry, note = detect_file_entry(document, filename)
            detected_entries = [file_entry]
            notes = [note] if note else []
        else:
            is_standalone = document.path not in multi_entry_folder_files
            detected_entries, notes = detect_entries(document, labels_by_path[document.path], series, is_standalone)
        problems.extend(_find_malformed_headings(document, detected_entries))
        problems.extend(FormatProblem(note, blocked_rules=(note.rule,)) for note in notes)
        entries.extend(_read_entry(document, detected, configured_fields, problems) for detected in detected_entries)
    return ParsedEntries(entries, problems)


def find_range_keys(documents: Sequence[Document], entries: Sequence[Entry]) -> frozenset[IdKey]:
    """Return the ids that have no entries because a heading such as `## D3–D7` stands for them."""
    headings = (heading for document in documents for heading in document.headings)
    if not any(_POSSIBLE_RANGE.match(heading.text) for heading in headings):
        return frozenset()
    from tallymark.parse.range_headings import find_keys_in_range_headings

    return find_keys_in_range_headings(documents, entries)


def _read_heading_labels(document: Document, problems: list[FormatProblem]) -> HeadingLabels:
    """Return the labels of a file's headings. In a LEDGER.md, what looks like an id is never the name of a phase."""
    labels = parse_heading_labels(document)
    if not labels or posixpath.basename(document.path) == "LEDGER.md":
        return labels
    from tallymark.parse.forms.phase_names import drop_phase_names

    labels, notes = drop_phase_names(document, labels)
    problems.extend(FormatProblem(note, blocked_rules=()) for note in notes)
    return labels


def _read_entry(
    document: Document, detected: DetectedEntry, configured_fields: Container[str], problems: list[FormatProblem]
) -> Entry:
    """Complete a detected entry with its fields. Errors in its YAML are added to `problems`."""
    label = detected.label
    fence = find_yaml_fence(document, detected)
    fields: list[Field] = []
    for span in _list_yaml_spans(document, detected, fence):
        try:
            fields += read_yaml_fields(document, span)
        except CheckError as error:
            problems.append(FormatProblem(error.to_finding("format", id=label.id), _RULES_BLOCKED_BY_BAD_YAML))
            fields += recover_yaml_fields(document, span)
    title = label.title
    if fields and not detected.heading.level:
        yaml_title = next((field.values[0] for field in fields if field.name == "title"), "")
        title = render_one_line(yaml_title) or title
    fields += read_markdown_fields(document, detected, configured_fields)
    statuses = (value for field in fields if field.name == "status" for value in field.values)
    return Entry(
        id=label.id,
        key=parse_id(label.id),
        place=document.source.to_place(detected.heading.start),
        span=detected.span,
        fields=tuple(fields),
        is_retracted=is_retracted_title(title) or any(map(is_retracted_status, statuses)),
        title=title,
        heading=detected.heading,
        header_offset=fence.span.end if fence else detected.header_end,
        written_id=label.id_spelling,
        form=detected.form,
    )


def _list_yaml_spans(document: Document, detected: DetectedEntry, fence: CodeFence | None) -> list[Span]:
    spans = []
    if detected.form == "file" and document.front_matter:
        spans.append(document.front_matter)
    if fence:
        spans.append(fence.body)
    return spans


def _find_malformed_headings(document: Document, entries: Sequence[DetectedEntry]) -> Iterator[FormatProblem]:
    """Yield a problem for each line that was meant as a heading, but that Markdown reads as text."""
    # The added line end lets the first line match, and moves each offset on by one.
    for match in _MALFORMED_HEADING.finditer("\n" + document.prose):
        hashes = Span(match.start("hashes") - 1, match.end("hashes") - 1)
        if not find_span_at(document.blocks, hashes.start) or find_span_at(document.code_spans, hashes.start):
            continue
        place = document.source.to_place(hashes.start)
        has_nonbreaking_space = document.source.text.startswith("\u00a0", hashes.end)
        if has_nonbreaking_space:
            hint = "the space after the # signs is a non-breaking one; type a plain space"
        else:
            hint = "put a space after the # signs, and a blank line between any HTML and the heading"
        label = parse_entry_label(match["text"].strip())
        # A line such as `#12: fixed it` names an issue.
        can_be_issue = match["hashes"] == "#" and not has_nonbreaking_space
        if label and _is_like_other_entries(label, entries) and (label.kind == "id" or not can_be_issue):
            message = f"{label.id_spelling} is not read as an entry, because Markdown takes this line for text"
            finding = Finding(rule="format", status="fail", message=message, place=place, id=label.id, hint=hint)
            yield FormatProblem(finding)
        elif has_nonbreaking_space:
            message = "Markdown takes this heading for text"
            finding = Finding(rule="format", status="note", message=message, place=place, hint=hint)
            yield FormatProblem(finding, blocked_rules=())


def _is_like_other_entries(label: EntryLabel, entries: Sequence[DetectedEntry]) -> bool:
    """Tell whether a heading with this label would open one more entry in a file that has these entries."""
    if not label.separator and label.kind != "date":
        return False
    if not entries:
        return True
    return entries[0].form != "file" and label.kind in ("id", entries[0].label.kind)
