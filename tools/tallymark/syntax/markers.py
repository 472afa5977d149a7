"""Read and locate the value that a marker binds."""

import re
from typing import TYPE_CHECKING

from tallymark.model.document import Span
from tallymark.model.record import Marker, Record
from tallymark.model.rows import Claim, Pin
from tallymark.util import values
from tallymark.util.numerals import SPACED_LETTER_PATTERN, list_number_readings
from tallymark.util.regexes import lazy_regex

if TYPE_CHECKING:
    from tallymark.syntax.figures import Figure

# Matches where a value may start: before the `12` of `has 12`, but not of `E12`, `1.12` or `top-12`.
_VALUE_START_PATTERN = rf"(?<!{SPACED_LETTER_PATTERN})(?<!_)(?<!{SPACED_LETTER_PATTERN}[.,-])"
# Matches where a dotted version may start, which is also after a name, as in `widget-1.2.0` and `go1.24`.
_VERSION_START_PATTERN = r"(?<![0-9])(?<!\w\.)"
# Matches where a version with no dot may start, which is also after the hyphen of `node-20`.
_SHORT_VERSION_START_PATTERN = rf"(?:{_VALUE_START_PATTERN}|(?<=[A-Za-z]-))"
# Matches the start of `v1.2` or `1.24.3`.
_DOTTED_VERSION = lazy_regex(r"[vV]?[0-9]+\.[0-9]")
# Matches the start of a version with at least three parts, such as `1.2.0`.
_THREE_PART_VERSION = lazy_regex(r"v?[0-9]+\.[0-9]+\.")
# Matches a value that may be a version, such as `20` or `v1.2.0-rc.1`.
_VERSION_LIKE_VALUE = lazy_regex(r"[vV]?[0-9][\w.+-]*")
# Matches `-rc.1`, `b2` or nothing. The `-slim` of `1.2.0-slim` is not part of a version.
PRE_RELEASE_PATTERN = r"(?:[-.]?(?:a|b|rc|alpha|beta|pre|dev|post|draft|preview)(?:[.-]?[0-9]+)?)*"
# Matches `v1.2.0` or `1.2.0-rc.1` at the end of a text.
_TRAILING_VERSION = lazy_regex(
    rf"(?:(?:(?<![A-Za-z])[vV])?{_VERSION_START_PATTERN}[0-9]+(?:\.[0-9]+)+"
    rf"|{_VALUE_START_PATTERN}[vV]?[0-9]+){PRE_RELEASE_PATTERN}$"
)
# Matches a plain, no-break or thin space.
_SPACE = lazy_regex(r"[ \u00a0\u2007\u2009\u202f]")
# Matches the spaces between words in Markdown, which may be entities such as `&nbsp;`.
_SOURCE_SPACE_PATTERN = r"(?:\s|&#?\w+;)+"
# Matches what may stand between a value and its marker, such as `%** `.
_VALUE_END_PATTERN = r"[ *_`~%]*$"

_MAX_VALUE_LENGTH = 400


def ends_with_value(text: str, value: str, is_version: bool) -> bool:
    """Tell whether a text ends with the whole value. `is_version` is true for the value of a pin."""
    normalized_value = values.normalize_value(value)
    is_number = not is_version and values.parse_number(value) is not None
    if is_number and (readings := list_number_readings(text)):
        return any(reading.value == normalized_value for reading in readings)
    wanted = " ".join(values.strip_emphasis(normalized_value).split())  # The text has no emphasis either.
    start_pattern = _VALUE_START_PATTERN
    if is_version or _THREE_PART_VERSION.match(wanted):
        wanted = values.strip_version_prefix(wanted)
        start_pattern = f"{_SHORT_VERSION_START_PATTERN}v?"
    if not wanted:
        return False
    if _DOTTED_VERSION.match(wanted):
        start_pattern = _VERSION_START_PATTERN
    return re.search(rf"(?i){start_pattern}{re.escape(wanted)}$", values.normalize_value(text)) is not None


def has_marked_value(marker: Marker, value: str, is_version: bool) -> bool:
    """Tell whether a marker binds this value. What a template matched must be the value and nothing more."""
    text = marker.text_before
    if marker.value_span is None or (not is_version and values.parse_number(value) is not None):
        return ends_with_value(text, value, is_version)
    return values.is_same_version(values.normalize_value(text).lower(), values.normalize_value(value).lower())


def find_marked_span(record: Record, marker: Marker) -> Span | None:
    """Return the span of the value that a marker binds, or None if it cannot be located with certainty."""
    if marker.value_span:
        return marker.value_span
    marked_text = find_marked_text(record, marker)
    if not marked_text:
        return None
    document = record.documents[marker.place.path]
    end = record.to_offset(marker.place)
    start = max(document.source.find_line_start(end), end - _MAX_VALUE_LENGTH)
    value_pattern = _SOURCE_SPACE_PATTERN.join(map(re.escape, _SPACE.split(marked_text)))
    if marker.is_rounded:  # A unit may follow it, but no other number.
        from tallymark.syntax.figures import NUMBER_START_PATTERN, find_figure_end

        end = find_figure_end(document.source.text, end)
        figure_pattern = value_pattern.replace(r"\-", "[-–]")
        match = re.compile(f".*{NUMBER_START_PATTERN}({figure_pattern})(?![0-9])").match(document.prose, start, end)
    else:
        match = re.compile(f"(?i)({value_pattern}){_VALUE_END_PATTERN}").search(document.prose, start, end)
    return Span(match.start(1), match.end(1)) if match else None


def find_marked_text(record: Record, marker: Marker) -> str | None:
    """Return the value that is written before a marker, which may be out of date, or None if none is recognized."""
    row = record.marker_targets.get(record.find_marker_key(marker))
    if row is None or marker.error:
        return None
    if marker.is_rounded:
        figure = select_figure(marker, row)
        return figure.text if figure else None
    text = marker.text_before
    if marker.value_span:
        return text
    is_claim = isinstance(row, Claim)
    is_number = is_claim and can_be_number(row.value)
    if is_number and (same_form := _find_tolerance(text, row.value)):
        return same_form
    if is_number and (readings := list_number_readings(text)):
        normalized_value = values.normalize_value(row.value)
        best_reading = next((reading for reading in readings if reading.value == normalized_value), readings[0])
        return best_reading.text
    if text.lower().endswith(row.value.lower()) and ends_with_value(text, row.value, is_version=not is_claim):
        return text[-len(row.value) :]
    return _find_value_of_same_shape(text, row.value) or _find_trailing_version(text, row.value, is_number)


def select_figure(marker: Marker, row: Claim | Pin) -> "Figure | None":
    """Return the rounded figure before a marker: a reading that is the row's stated value, or else the shortest."""
    from tallymark.syntax.figures import parse_quantity, read_figures

    figures = read_figures(marker.text_before, marker.text_after)
    stated = parse_quantity(row.value)
    stated_figures = [figure for figure in figures if stated and figure.is_rounding_of(stated)]
    return next(iter(stated_figures or figures), None)


def can_be_number(value: str) -> bool:
    """Tell whether a claim's value is a number or a bound, or is not filled in yet."""
    return not value or values.parse_bound(value) is not None or values.parse_number(value) is not None


def _find_tolerance(text: str, value: str) -> str | None:
    """Return the `12.5 ± 0.3` that ends a text, if the value has that form too."""
    bound = values.parse_bound(value)
    return _find_value_of_same_shape(text, value) if bound and bound.comparator == "±" else None


def _find_value_of_same_shape(text: str, value: str) -> str | None:
    """Return the end of a text if only its digits differ from the value, as with `2026-02-01` and `2026-03-01`."""
    if not re.search("[0-9]", value):
        return None
    shape_pattern = re.sub("[0-9]+", "[0-9]+", re.escape(value[:_MAX_VALUE_LENGTH]))
    match = re.search(f"{_VALUE_START_PATTERN}{shape_pattern}$", text)
    return match[0] if match else None


def _find_trailing_version(text: str, value: str, is_number: bool) -> str | None:
    """Return the version that ends a text, if the value may be a version. For a number, it must have a dot."""
    if not _VERSION_LIKE_VALUE.fullmatch(value):
        return None
    version = _TRAILING_VERSION.search(text)
    if not version or (is_number and not _DOTTED_VERSION.match(version[0])):
        return None
    return version[0]
