"""The value that a marker binds: how it may be read, and where it is written."""

import re

from tallymark.model.document import Span
from tallymark.model.ids import parse_id
from tallymark.model.record import Marker, Record
from tallymark.model.rows import Claim
from tallymark.util import values
from tallymark.util.numerals import SPACED_LETTER_PATTERN, Numeral, parse_trailing_number
from tallymark.util.regexes import lazy_regex

# Where a value may start: not inside a word, and not after a word and its `.`, `,` or `-`.
_VALUE_START = rf"(?<!{SPACED_LETTER_PATTERN})(?<!_)(?<!{SPACED_LETTER_PATTERN}[.,-])"
# A version may also follow a name, as in `widget-1.2.0` and `go1.24`.
_VERSION_START = r"(?<![0-9])(?<!\w\.)"
_SHORT_VERSION_START = rf"(?:{_VALUE_START}|(?<=[A-Za-z]-))"
_DOTTED = lazy_regex(r"[vV]?[0-9]+\.[0-9]")
# `v1.2.0` or `1.2.0-rc.1` at the end of a text. The `-slim` of `1.2.0-slim` is no part of a version.
_PRE_RELEASE = r"(?:[-.]?(?:a|b|rc|alpha|beta|pre|dev|post|draft|preview)(?:[.-]?[0-9]+)?)*"
_LAST_VERSION = lazy_regex(
    rf"(?:(?:(?<![A-Za-z])[vV])?{_VERSION_START}[0-9]+(?:\.[0-9]+)+|{_VALUE_START}[vV]?[0-9]+){_PRE_RELEASE}$"
)
# What may be the first groups of a number, with plain spaces: the `1 234 ` of `1 234 567`.
_SPACED_GROUPS = lazy_regex(rf"(?<!{SPACED_LETTER_PATTERN})(?<![_.,])[1-9][0-9]{{0,2}} (?:[0-9]{{3}} )*$")
# What may be the last group of such a number: `567` or `567.89`.
LAST_DIGIT_GROUP = lazy_regex(r"[0-9]{3}(?:\.[0-9]+)?")
_SPACES = lazy_regex(r"[ \u00a0\u2007\u2009\u202f]")
_LONGEST = 400


def list_number_readings(text: str) -> list[Numeral]:
    """Return each way to read the number that ends the text. `in phase 2 150` may end in 150, or in 2150."""
    numeral = parse_trailing_number(text)
    if numeral is None:
        return []
    readings = [numeral]
    is_a_group = LAST_DIGIT_GROUP.fullmatch(numeral.text)
    if is_a_group and (spaced := _SPACED_GROUPS.search(text[: text.rindex(numeral.text)])):
        for group in reversed(spaced[0].split()):
            readings.append(Numeral(f"{group} {readings[-1].text}", group + readings[-1].value))
    return readings


def ends_with_value(text: str, value: str, is_version: bool) -> bool:
    """Tell whether the text ends with the whole value. `is_version` is for the value of a pin."""
    if not is_version and values.parse_number(value) is not None and (readings := list_number_readings(text)):
        return any(reading.value == values.normalize_value(value) for reading in readings)
    wanted = " ".join(values.strip_emphasis(values.normalize_value(value)).split())  # The text has no emphasis either.
    start = _VALUE_START
    if is_version or re.match(r"v?[0-9]+\.[0-9]+\.", wanted):
        wanted, start = values.strip_version_prefix(wanted), f"{_SHORT_VERSION_START}v?"
    if _DOTTED.match(wanted):
        start = _VERSION_START
    return bool(wanted) and re.search(rf"(?i){start}{re.escape(wanted)}$", values.normalize_value(text)) is not None


def find_marked_span(record: Record, marker: Marker) -> Span | None:
    """Return where the value is written, or None where the text does not show that plainly."""
    document, end = record.documents[marker.place.path], record.to_offset(marker.place)
    start = max(document.source.find_line_start(end), end - _LONGEST)
    if not (written := find_marked_text(record, marker)):
        return None
    value = r"(?:\s|&#?\w+;)+".join(map(re.escape, _SPACES.split(written)))
    match = re.compile(rf"(?i)({value})[ *_`~%]*$").search(document.prose, start, end)
    return Span(*match.span(1)) if match else None


def find_marked_text(record: Record, marker: Marker) -> str | None:
    """Return the end of the text before the marker that stands for the value, which may be out of date."""
    row, text = record.marker_targets.get(parse_id(marker.id)), marker.text_before
    if row is None:
        return None
    stated = row.value
    is_number = isinstance(row, Claim) and (
        not stated or values.parse_bound(stated) or values.parse_number(stated) is not None
    )
    if is_number and (readings := list_number_readings(text)):
        return next((one for one in readings if one.value == values.normalize_value(stated)), readings[0]).text
    if text.lower().endswith(stated.lower()) and ends_with_value(text, stated, not isinstance(row, Claim)):
        return text[-len(stated) :]
    # The same with other digits, as `2026-02-01` is for `2026-03-01`.
    shape = re.sub("[0-9]+", "[0-9]+", re.escape(stated[:_LONGEST]))
    same_shape = re.search(f"{_VALUE_START}{shape}$", text) if re.search("[0-9]", stated) else None
    version = _LAST_VERSION.search(text) if re.fullmatch(r"[vV]?[0-9][\w.+-]*", stated) else None
    is_a_whole_version = version and (not is_number or _DOTTED.match(version[0]))
    match = same_shape or (version if is_a_whole_version else None)
    return match[0] if match else None
