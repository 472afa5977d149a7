"""A new value for a VALUE cell or a marker, in the style of the old one."""

import re

from tallymark.fixes.links import update_link_targets
from tallymark.fixes.markdown_literals import escape_markdown, escape_table_cell, to_single_line
from tallymark.fixes.rounded_values import explain_other_form, explain_other_spelling
from tallymark.model.document import Document, Span
from tallymark.model.errors import CheckError
from tallymark.model.findings import Edit
from tallymark.model.ids import parse_id
from tallymark.model.record import Marker, Record
from tallymark.model.rows import Claim, Pin
from tallymark.syntax.markers import ends_with_value, find_marked_span, find_marked_text
from tallymark.util import values
from tallymark.util.numerals import format_number_like, parse_trailing_number

_LONGEST = 200


def _fits(value: str) -> bool:
    return 0 < len(value) <= _LONGEST and to_single_line(value) == value and "`" not in value and "\\|" not in value


def _is_plain(value: str) -> bool:
    return escape_markdown(value) == value and not re.search(r"[*\[\]]|^_|_$", value)


def update_value_cell(record: Record, claim: Claim, value: str) -> list[Edit]:
    """Return the edits that put the value into the row. Raise a Refusal where they might write something false."""
    if not _fits(value) or values.parse_bound(value):
        return []
    path, start = claim.place.path, record.to_offset(claim.place)
    end = start + len(escape_table_cell(claim.written_value))
    new = escape_table_cell(values.group_thousands_like(claim.value, value))
    # Emphasis, backticks, a link and a comment around the old value stay.
    before, old, after = record.documents[path].prose[start:end].partition(escape_table_cell(claim.value) or "\n")
    if old and _is_plain(value) and not (before + after).strip(" *_`"):
        return _replace_value(record.documents[path], Span(start + len(before), end - len(after)), claim.value, new)
    return [Edit(path, start, end, new if _is_plain(value) else f"`{new}`")]


def update_marked_value(record: Record, marker: Marker, value: str) -> list[Edit]:
    """Return the edits that put the value before the marker. Raise a Refusal where they might write something false."""
    row, document = record.marker_targets[parse_id(marker.id)], record.documents[marker.place.path]
    marker_end = document.source.text.index("-->", record.to_offset(marker.place)) + len("-->")
    following = document.source.text[marker_end : marker_end + _LONGEST].lstrip("*_`")
    if isinstance(row, Claim) and (reason := explain_other_form(row, marker, following, value)):
        raise CheckError(reason)
    span, old = find_marked_span(record, marker), find_marked_text(record, marker)
    if not span or not old or not _fits(value) or not _is_plain(value) or "|" in value:
        return []
    preceding = document.source.text[max(0, span.start - _LONGEST) : span.start]
    if reason := explain_other_spelling(old, row.value, value, preceding):
        raise CheckError(reason)
    new = _write_like(document.source.text[span.start : span.end], value, row)
    before, _, after = marker.text_before.rpartition(old)
    shown = before + _write_like(old, value, row) + after
    if not ends_with_value(shown, value, isinstance(row, Pin)):
        return []
    return _replace_value(document, span, old, new)


def _write_like(old: str, value: str, row: Claim | Pin) -> str:
    """Return the value in the style of the old text: in words, with its separators, or with its `v`."""
    if isinstance(row, Claim) and values.parse_number(value) is not None and old == values.strip_version_prefix(old):
        return format_number_like(old, value)
    is_version = (
        isinstance(row, Pin) or re.match(r"v?[0-9]+\.[0-9]+\.", value) or values.parse_number(value) is not None
    )
    if is_version and re.match("[vV]?[0-9]", value):
        return old.removesuffix(values.strip_version_prefix(old)) + values.strip_version_prefix(value)
    return value


def _replace_value(document: Document, span: Span, old: str, new: str) -> list[Edit]:
    """Return the edit to the value, and then those to the links that repeat it."""
    return [Edit(document.path, *span, new), *update_link_targets(document, span, _as_in_a_url(old), _as_in_a_url(new))]


def _as_in_a_url(value: str) -> str:
    """Return a version without its `v`, and a number in bare digits."""
    numeral = parse_trailing_number(value)
    return numeral.value if numeral and numeral.text == value else values.strip_version_prefix(value)
