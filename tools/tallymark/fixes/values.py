"""Build the edits that put a new value into a VALUE cell or before a marker, in the style of the old value."""

from tallymark.fixes.links import has_bound_target, update_link_targets
from tallymark.fixes.markdown_literals import escape_markdown, escape_table_cell, to_single_line
from tallymark.fixes.other_forms import explain_other_form, explain_other_spelling
from tallymark.fixes.tables import extend_short_row
from tallymark.model.document import Document, Span
from tallymark.model.errors import CheckError
from tallymark.model.findings import Edit
from tallymark.model.record import Marker, Record
from tallymark.model.rows import Claim, Pin
from tallymark.syntax.markers import ends_with_value, find_marked_span, find_marked_text
from tallymark.util import values
from tallymark.util.numerals import format_number_like, parse_trailing_number
from tallymark.util.regexes import lazy_regex

_MAX_VALUE_LENGTH = 200
# How many characters are read on each side of a marked value.
_CONTEXT_LENGTH = 200
# A character that could form emphasis or a link with the text around a value: the `*` of `a*`, or the `_` of `_a`
_EMPHASIS_OR_BRACKET = lazy_regex(r"[*\[\]]|^_|_$")
# The start of a version with three or more parts: `v1.2.`
_LONG_VERSION_START = lazy_regex(r"v?[0-9]+\.[0-9]+\.")
# The start of a number or a version: `1` or `v1`
_NUMERIC_START = lazy_regex("[vV]?[0-9]")


def update_value_cell(record: Record, claim: Claim, value: str) -> list[Edit]:
    """Return the edits that put the value into the claim's row. Raise CheckError if they might be wrong."""
    bound = values.parse_bound(value)
    if not _can_write_value(value) or (bound and bound.comparator != "±"):
        return []
    if "±" in claim.value and "±" not in value:
        raise CheckError("the row would lose its tolerance, which is a bound only with no unit, as in `12.5 ± 0.5`")
    if extension := extend_short_row(record, claim.place, "value", value if _is_plain_text(value) else f"`{value}`"):
        return [extension]
    document = record.documents[claim.place.path]
    start = record.to_offset(claim.place)
    end = start + len(escape_table_cell(claim.written_value))
    new = escape_table_cell(values.group_thousands_like(claim.value, value))
    if not _is_plain_text(value):
        return [Edit(document.path, start, end, f"`{new}`")]
    # Emphasis, backticks, a link and a comment around the old value stay. No cell has a line end, so an empty
    # old value is never found.
    before, old, after = document.prose[start:end].partition(escape_table_cell(claim.value) or "\n")
    if old and not (before + after).strip(" *_`"):
        return _replace_value(document, Span(start + len(before), end - len(after)), claim.value, new)
    return [Edit(document.path, start, end, new)]


def update_marked_value(record: Record, marker: Marker, row: Claim | Pin, value: str) -> list[Edit]:
    """Return the edits that put the value where the marker binds one. Raise CheckError if they might be wrong."""
    document = record.documents[marker.place.path]
    text = document.source.text
    if isinstance(row, Claim) and (reason := explain_other_form(row, marker, value)):
        raise CheckError(reason)
    span = find_marked_span(record, marker)
    old = find_marked_text(record, marker)
    if not span or not old or not _can_write_value(value) or not _is_plain_text(value) or "|" in value:
        return []
    preceding = text[max(0, span.start - _CONTEXT_LENGTH) : span.start]
    if reason := explain_other_spelling(old, row_value=row.value, value=value, preceding=preceding):
        raise CheckError(reason)
    new = _format_value_like(text[span.start : span.end], value, row)
    before, _, after = marker.text_before.rpartition(old)
    new_text_before = before + _format_value_like(old, value, row) + after
    if not marker.value_span and not ends_with_value(new_text_before, value, isinstance(row, Pin)):
        return []
    return replace_marked_value(record, marker, span, old, new)


def replace_marked_value(record: Record, marker: Marker, span: Span, old: str, new: str) -> list[Edit]:
    """Return the edit to the value that a marker binds, and then the edits to the links that repeat it."""
    document = record.documents[marker.place.path]
    if marker.value_span:
        return _replace_template_value(record, document, span, new)
    return _replace_value(document, span, old, new)


def _replace_template_value(record: Record, document: Document, span: Span, new: str) -> list[Edit]:
    """Return the edits to a value that a template matched, which may be in prose, in code or in a URL."""
    text = document.source.text
    old = text[span.start : span.end]
    if len(new) > len(old) and text.startswith(new, span.start):
        raise CheckError(f"`{old}` may be the start of the new value")
    if not document.is_prose(span):
        if " " in new and " " not in old:
            raise CheckError("the new value has a space, which code or a URL may not allow")
    elif not has_bound_target(document, span, record.template_value_spans[document.path]):
        return _replace_value(document, span, old, new)
    return [Edit(document.path, span.start, span.end, new)]


def _can_write_value(value: str) -> bool:
    """Tell whether the value is one short line that fits into a code span in a table cell."""
    if not 0 < len(value) <= _MAX_VALUE_LENGTH:
        return False
    return to_single_line(value) == value and "`" not in value and "\\|" not in value


def _is_plain_text(value: str) -> bool:
    """Tell whether the value needs no escaping in Markdown."""
    return escape_markdown(value) == value and not _EMPHASIS_OR_BRACKET.search(value)


def _format_value_like(old: str, value: str, row: Claim | Pin) -> str:
    """Return the value in the style of the old text: in words, with its separators, or with its `v`."""
    is_number = values.parse_number(value) is not None
    if isinstance(row, Claim) and is_number and old == values.strip_version_prefix(old):
        return format_number_like(old, value)
    could_be_version = isinstance(row, Pin) or is_number or _LONG_VERSION_START.match(value)
    if could_be_version and _NUMERIC_START.match(value):
        return values.prefix_version_like(old, value)
    return value


def _replace_value(document: Document, span: Span, old: str, new: str) -> list[Edit]:
    """Return the edit to the value, and then the edits to the links that repeat it."""
    link_edits = update_link_targets(document, span, _to_url_spelling(old), _to_url_spelling(new))
    return [Edit(document.path, span.start, span.end, new), *link_edits]


def _to_url_spelling(value: str) -> str:
    """Return the value as a URL would have it: a version without its `v`, and a number in bare digits."""
    numeral = parse_trailing_number(value)
    if numeral and numeral.text == value:
        return numeral.value
    return values.strip_version_prefix(value)
