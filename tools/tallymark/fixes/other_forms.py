"""Detect a figure before a marker that may be right, but rounded or in another unit, so that `fix` leaves it."""

import re
from decimal import Decimal

from tallymark.model.record import Marker
from tallymark.model.rows import Claim
from tallymark.util import values
from tallymark.util.numerals import LAST_DIGIT_GROUP, list_number_readings
from tallymark.util.regexes import lazy_regex

# Text before a number that makes it a later part of a figure:
# `12.5 ± `, `3/`, `12:`, `10-`, `10 to `, `3 x `, `1e-`, `2^`.
_EARLIER_PART = lazy_regex(r"(?:±|\+/?-|\\pm|\^|[0-9%] ?(?:[-/×x*]|to|of)|[0-9][:_]|[0-9][eE][-+]?|\+) ?$")
# Text before a number that makes it approximate: `about `, `~`, `more than `, `half `.
_APPROXIMATION = lazy_regex(
    r"(?i)(?:[~≈<>≤≥]=?|\b(?:about|around|roughly|nearly|almost|approx(?:\.|imately)?|ca\.|some|over|under|above|below"
    r"|than|at least|at most|up to|half|quarter of)) ?[$€£]?$"
)
# A unit or a scale after a number: `%`, ` million`, `k`, ` MB`, ` ms`, `万`.
_UNIT = lazy_regex(
    r"(?i) ?(?:[%‰万亿]|(?:per ?cent|thousand|million|billion|bn|[kmgtb]|[kmgt]i?b|[nµμum]?s|sec(?:ond)?s?"
    r"|min(?:ute)?s?|h|hours?|days?|weeks?|years?|[kcm]m|[km]g|[kmg]hz)\b)"
)
# Text after a number that makes it the first part of a figure: `+`, `.5`, `,000`, `e6`.
_LATER_PART = lazy_regex(r"\+|[.,]?[0-9]|[eE][-+]?[0-9]")
# Up to three digits that end the previous line: the "12\n" of "about 12\n"
_NUMBER_ON_PREVIOUS_LINE = lazy_regex(r"(?<![\w.])[0-9]{1,3}[ \t]*\r?\n[ \t>]*\Z")
# `v1.12.3`
_VERSION = lazy_regex(r"[vV]?[0-9]+(?:\.[0-9]+)+")
# A number that is this many times the value, or this many times smaller, is likely to be in another unit.
OTHER_UNIT_FACTOR = 10


def explain_other_form(claim: Claim, marker: Marker, value: str) -> str | None:
    """Return why the number before the marker must not be replaced with `value`, or None if it can be."""
    following = marker.text_after
    readings = list_number_readings(marker.text_before)
    new = values.parse_number(value)
    if not readings or new is None:
        return None
    if len(readings) > 1:
        return f"`{readings[-1].text}` may be one number or several"
    old_text = readings[0].text
    old = values.parse_number(readings[0].value)
    if old is None:
        return f"`{old_text}` may have a decimal comma, or be several numbers"
    before, _, after = marker.text_before.rpartition(old_text)
    row_number = values.parse_number(claim.value)
    if old == row_number and not before.endswith("+"):
        return None  # The number is the row's old value, in the same form.
    if is_part_of_longer_figure(before, following):
        return f"`{old_text}` may be one part of a longer figure"
    if _has_opposite_sign(old, new) and _has_opposite_sign(old, row_number or new):
        return f"`{old_text}` may have its sign in words"
    if _has_unit_or_decimals(old_text, value, text_after=after + following) and _is_far_from(old, new):
        return f"`{old_text}{after}` may be the value in another unit, or as a percentage"
    if _is_rounded(claim, before, old, new):
        return f"`{old_text}` may be rounded"
    return None


def is_part_of_longer_figure(preceding: str, following: str) -> bool:
    """Tell whether the text around a number makes it one part of a figure, as it is in `12.5 ± 0.3` or `3/4`."""
    return bool(_EARLIER_PART.search(preceding) or _LATER_PART.match(following))


def explain_other_spelling(old: str, row_value: str, value: str, preceding: str) -> str | None:
    """Return why the marked text `old` may be only a part of the value, or None if it can be replaced with `value`.

    `preceding` is the source text before `old`.
    """
    if values.strip_version_prefix(old).lower() == values.strip_version_prefix(row_value).lower():
        return None
    if values.parse_number(value) is not None:
        if LAST_DIGIT_GROUP.fullmatch(old) and _NUMBER_ON_PREVIOUS_LINE.search(preceding):
            return f"`{old}` may end a number that starts on the line before"
        return None
    if _mask_numbers(old) in (_mask_numbers(row_value), _mask_numbers(value)):
        return None
    old_version = _VERSION.match(old)
    new_version = _VERSION.match(value)
    if old_version and new_version and old_version[0].count(".") >= new_version[0].count("."):
        return None
    return f"`{old}` may be a part of the value, or the value in another form"


def _mask_numbers(text: str) -> str:
    """Replace each number with 0 and drop a version prefix, so that `v1.12.3` becomes `0.0.0`."""
    return re.sub("[0-9]+", "0", values.strip_version_prefix(text))


def _has_unit_or_decimals(old_text: str, value: str, text_after: str) -> bool:
    return bool(_UNIT.match(text_after)) or "." in old_text or "." in value


def _is_rounded(claim: Claim, text_before: str, old: Decimal, new: Decimal) -> bool:
    """Tell whether the old number follows a word such as `about`, or has fewer decimals than the new one."""
    if _APPROXIMATION.search(text_before) and not values.parse_bound(claim.value):
        return True
    return values.count_decimals(old) < values.count_decimals(new)


def _has_opposite_sign(number: Decimal, other: Decimal) -> bool:
    return number * other < 0


def _is_far_from(number: Decimal, other: Decimal) -> bool:
    """Tell whether the numbers differ so much in size that they are likely to be in different units."""
    smaller, larger = sorted((abs(number), abs(other)))
    return smaller > 0 and larger >= smaller * OTHER_UNIT_FACTOR
