"""Read an entry's fields from Markdown: labelled lines, sections such as `## Status`, and table cells."""

import re
from bisect import bisect_left
from collections.abc import Callable, Container, Iterator, Sequence
from itertools import zip_longest

from tallymark.model.document import Cell, Document, Span, Table, find_span_at, find_spans_within
from tallymark.model.entries import Field, FieldForm
from tallymark.parse.forms.labels import DetectedEntry
from tallymark.parse.inlines import render_multiline, render_one_line
from tallymark.syntax.labels import FIELD_LABEL, is_relation_field
from tallymark.util.regexes import lazy_regex
from tallymark.util.text import normalize_name

# The line end that ends a value, as in `accepted\nNext`. A value continues only if its sentence clearly does.
FIELD_VALUE_END = lazy_regex(r"\n(?<![,;:]\n)(?<!\b(?:in|of|by|to|at)\n)(?<!\b(?:and|the)\n) *+(?![a-z])|\\\n")
# `\n**Status:** `, `\n- Status: `. A bullet remains in a document's prose if a non-breaking space follows it.
_LABEL_AT_LINE_START = lazy_regex(rf"\n *+(?:[-*+•] )?{FIELD_LABEL.pattern} *+")
# The position before a verdict's field, which needs only a space before it: `verified **Basis:**`.
_BEFORE_VERDICT_LABEL_PATTERN = r"(?<= )(?=\*\*(?:Basis|Evidence|Expires|Reviewed by)\b)"
# A label after another field on the same line: `today · Status: `, `accepted. **Date:** `.
_LABEL_IN_MID_LINE = lazy_regex(
    rf"(?:(?<=[·•|] )|(?<=[.*_ ] )(?=\*\*|__)|{_BEFORE_VERDICT_LABEL_PATTERN}) *+{FIELD_LABEL.pattern} *+"
)
# A label on the line of a bold lead-in: `It broke. Status: `.
_LABEL_AFTER_LEAD_IN = lazy_regex(rf"(?<=[·•|.*_] ) *+{FIELD_LABEL.pattern} *+")
_FIELD_DIVIDER = lazy_regex("[·•|]")
# The end of a line whose sentence is unfinished: `first,`, `depends on the`.
_UNFINISHED_SENTENCE = lazy_regex(r"(?:,|\b(?:in|of|by|to|at|and|the|a|an|as|is|for|with))\Z")
# A line end, with the indentation and quote marks after it: `\n  > `.
_LINE_END_AND_INDENT = lazy_regex(r"\n[ \t>]*")
# Any other heading or cell is a field only if it names a relation, or if tallymark.yaml names it.
_STANDARD_FIELDS = (
    "status",
    "date",
    "deciders",
    "severity",
    "basis",
    "evidence",
    "expires",
    "rechecked",
    "reviewed by",
)
# A table with one of these columns beside Status explains or counts statuses, and does not give one.
_LEGEND_COLUMNS = {"meaning", "description", "count"}

FieldNamePredicate = Callable[[str], bool]


def is_field_line(document: Document, line_start: int) -> bool:
    """Tell whether the line that starts at this offset begins with a field's label."""
    return _LABEL_AT_LINE_START.match(document.prose, line_start - 1) is not None


def read_markdown_fields(document: Document, entry: DetectedEntry, configured_fields: Container[str]) -> list[Field]:
    """Return all of an entry's fields except those in YAML, in the order in which they are written."""
    if entry.form == "row":
        return list(_read_row_fields(document, entry))

    def is_known(name: str) -> bool:
        return name in _STANDARD_FIELDS or name in configured_fields or is_relation_field(name)

    body = Span(entry.body_start, entry.span.end)
    fields = [*_read_line_fields(document, entry, is_known), *_read_section_fields(document, body, is_known)]
    if document.tables:
        fields += _read_table_fields(document, body, is_known)
    return sorted(fields, key=lambda field: field.spans[0].start)


def _make_field(name: str, label_span: Span, value: str, value_span: Span, form: FieldForm) -> Field:
    return Field(name, label_span, values=(value,), spans=(value_span,), form=form, render=render_multiline)


def _get_name_group(label: re.Match[str]) -> str:
    """Return which group of `FIELD_LABEL` holds the name.

    It is "name" for `**Name:**`, "stopped" for `**Name.**` and for `**Name**` alone, and "plain" for `Name:`.
    """
    if label["name"]:
        return "name"
    return "stopped" if label["stopped"] else "plain"


def _is_certain_label(label: re.Match[str], is_known: FieldNamePredicate) -> bool:
    """Tell whether a label is bold with a colon, or has a known name."""
    return bool(label["name"]) or is_known(normalize_name(label[_get_name_group(label)]))


def _find_labels(document: Document, entry: DetectedEntry, is_known: FieldNamePredicate) -> Iterator[re.Match[str]]:
    """Yield the match of each field label in an entry's lines."""
    prose = document.prose
    if entry.form == "lead-in":
        line_end = document.source.find_line_end(entry.body_start)
        for label in _LABEL_AFTER_LEAD_IN.finditer(prose, entry.body_start, line_end):
            if _is_certain_label(label, is_known):
                yield label
    for label in _LABEL_AT_LINE_START.finditer(prose, entry.body_start, entry.span.end):
        name_start = label.start(_get_name_group(label))
        block = find_span_at(document.blocks, name_start)
        if not block or find_span_at(document.code_spans, name_start):
            continue
        if _is_certain_label(label, is_known) or _is_plausible_label(document, label, block):
            yield label
            yield from _find_mid_line_labels(document, label.end())


def _is_plausible_label(document: Document, label: re.Match[str], block: Span) -> bool:
    """Tell whether unknown words at the start of a line are a label. They must be where a sentence could start."""
    previous_line_end = label.start()
    if label["plain"]:
        is_list_item = document.source.text[previous_line_end + 1] in "-*+"
        if not is_list_item and not label["plain"][0].isupper():
            return False
    elif not label[0].rstrip()[: -len("**")].endswith("."):
        return False
    if previous_line_end < block.start:
        return True
    return not _UNFINISHED_SENTENCE.search(document.prose, max(0, previous_line_end - 6), previous_line_end)


def _find_mid_line_labels(document: Document, start: int) -> list[re.Match[str]]:
    """Return the further labels on a line, given the end of its first label."""
    prose = document.prose
    line_end = prose.index("\n", start - 1)
    if not prose.count("**", start, line_end) and not _FIELD_DIVIDER.search(prose, start, line_end):
        return []
    labels = _LABEL_IN_MID_LINE.finditer(prose, start, line_end)
    return [label for label in labels if not label["stopped"] and not find_span_at(document.code_spans, label.start())]


def _read_line_fields(document: Document, entry: DetectedEntry, is_known: FieldNamePredicate) -> Iterator[Field]:
    """Yield the fields that are written as `**Name:** value` or `Name: value`."""
    labels = list(_find_labels(document, entry, is_known))
    for label, next_label in zip_longest(labels, labels[1:]):
        name_group = _get_name_group(label)
        name = normalize_name(label[name_group])
        name_span = Span(*label.span(name_group))
        value_span = _find_value_span(document, entry, label, name_span, next_label)
        if value_span.start == value_span.end and label["plain"] and not is_known(name):
            continue
        form: FieldForm = "bold" if label["name"] else "plain"
        yield _make_field(name, name_span, _read_value(document, value_span), value_span, form)


def _find_value_span(
    document: Document, entry: DetectedEntry, label: re.Match[str], name_span: Span, next_label: re.Match[str] | None
) -> Span:
    """Return the span of the value that follows a label."""
    text = document.source.text
    limit = next_label.start() if next_label else entry.span.end
    # Spaces after the label may be the blanked bracket of a link, which belongs to the value.
    start = label.start() + len(label[0].rstrip(" "))
    block = find_span_at(document.blocks, name_span.start) or name_span
    end = max(start, min(block.end, limit))
    # In `**Name: value**`, the value ends with the bold text.
    if label["inside"] and (bold_end := document.prose.find(label["bold"], start, end)) >= 0:
        end = bold_end
    elif value_end := FIELD_VALUE_END.search(document.prose, label.end() + 1, end):
        end = value_end.start()
    if end == limit and next_label and not next_label[0].startswith("\n"):
        end = start + len(text[start:end].rstrip(" ·•|"))
    if not text[start:end].strip() and (block_below := _find_value_block(document, Span(end, limit))):
        return block_below
    return Span(start, end)


def _find_value_block(document: Document, span: Span) -> Span | None:
    """Return the first paragraph or list item in a span, as the value of a label that is alone on its line."""
    blocks = find_spans_within(document.blocks, span)
    if not blocks or document.find_headings_in(blocks[0]) or blocks[0].end > span.end:
        return None
    return blocks[0]


def _read_value(document: Document, span: Span) -> str:
    """Return the Markdown in a span, without the indentation and quote marks of its continuation lines."""
    text = document.source.text[span.start : span.end].strip()
    return _LINE_END_AND_INDENT.sub("\n", text) if "\n" in text else text


def _read_section_fields(document: Document, body: Span, is_known: FieldNamePredicate) -> Iterator[Field]:
    """Yield the fields that are written as `## Status` or `## Status: value`.

    The value of a section is its first paragraph, but its span covers the whole section.
    """
    prose = document.prose
    headings = document.find_headings_in(body)
    for heading, next_heading in zip_longest(headings, headings[1:]):
        written_name, _, inline_value = heading.text.partition(":")
        name = normalize_name(written_name.lstrip("0123456789. "))
        if not is_known(name):
            continue
        if inline_value.strip():
            colon = prose.index(":", heading.start)
            label_span = Span(heading.start, colon)
            blocks = [Span(colon + 1, heading.end)]
        else:
            label_span = Span(heading.start, heading.end)
            end = document.source.find_line_start(next_heading.start) if next_heading else body.end
            all_blocks = find_spans_within(document.blocks, Span(heading.end, end))
            blocks = [block for block in all_blocks if prose[block.start : block.end].strip()]
            blocks = blocks or [Span(heading.end, heading.end)]
        value_span = Span(blocks[0].start, blocks[-1].end)
        yield _make_field(name, label_span, _read_value(document, blocks[0]), value_span, form="section")


def _read_table_fields(document: Document, body: Span, is_known: FieldNamePredicate) -> Iterator[Field]:
    """Yield the fields that are written in tables inside an entry."""
    for table in document.find_tables_in(body):
        for label, cell in _pair_labels_with_values(table, is_known):
            name = normalize_name(render_one_line(label.raw).rstrip(":"))
            if is_known(name):
                yield _make_field(name, label.span, cell.raw, cell.span, form="cell")


def _pair_labels_with_values(table: Table, is_known: FieldNamePredicate) -> Sequence[Sequence[Cell]]:
    """Return the pairs of cells in a table with names in its head and one row, or with rows of `| Name | Value |`."""
    columns = {normalize_name(render_one_line(cell.raw)) for cell in table.head.cells}
    if len(table.rows) == 1 and table.rows[0].cells and sum(map(is_known, columns)) > 1:
        return list(zip(table.head.cells, table.rows[0].cells, strict=False))
    is_legend = "status" in columns and not columns.isdisjoint(_LEGEND_COLUMNS)
    if len(table.head.cells) != 2 or is_legend:
        return []
    return [row.cells for row in (table.head, *table.rows) if len(row.cells) == 2]


def _read_row_fields(document: Document, entry: DetectedEntry) -> Iterator[Field]:
    """Yield a field for each cell of an entry that is a table row, except for the cell with its id."""
    table = document.tables[bisect_left(document.tables, entry.span.start, key=lambda table: table.span.end)]
    row = table.rows[bisect_left(table.rows, entry.span.start, key=lambda row: row.span.start)]
    for label, cell in zip(table.head.cells, row.cells, strict=False):
        if cell.start != entry.heading.start:
            name = normalize_name(render_one_line(label.raw))
            yield _make_field(name, label.span, cell.raw.replace("\\|", "|"), cell.span, form="cell")
