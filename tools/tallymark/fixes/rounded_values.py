"""Detect a figure before a marker that may be right, but rounded or in another unit, so that `fix` leaves it."""

import re
from decimal import Decimal

from tallymark.model.record import Marker
from tallymark.model.rows import Claim
from tallymark.syntax.markers import LAST_DIGIT_GROUP, list_number_readings
from tallymark.util import values
from tallymark.util.regexes import lazy_regex

# What makes a number a part of a longer figure: `12.5 ± `, `3/`, `12:`, `10-`, `10 to `, `3 x `, `1e-`, `2^`.
_EARLIER_PART = lazy_regex(r"(?:±|\+/?-|\\pm|\^|[0-9%] ?(?:[-/×x*]|to|of)|[0-9][:_]|[0-9][eE][-+]?|\+) ?$")
# What makes it rough: `about `, `~`, `more than `, `half `.
_ROUGH = lazy_regex(
    r"(?i)(?:[~≈<>≤≥]=?|\b(?:about|around|roughly|nearly|almost|approx(?:\.|imately)?|ca\.|some|over|under|above|below"
    r"|than|at least|at most|up to|half|quarter of)) ?[$€£]?$"
)
# A unit or a scale after a number: `%`, ` million`, `k`, ` MB`, ` ms`, `万`.
_UNIT = lazy_regex(
    r"(?i) ?(?:[%‰万亿]|(?:per ?cent|thousand|million|billion|bn|[kmgtb]|[kmgt]i?b|[nµμum]?s|sec(?:ond)?s?"
    r"|min(?:ute)?s?|h|hours?|days?|weeks?|years?|[kcm]m|[km]g|[kmg]hz)\b)"
)
# What makes it the first part of a longer figure: `+`, `.5`, `,000`, `e6`.
_LATER_PART = lazy_regex(r"\+|[.,]?[0-9]|[eE][-+]?[0-9]")
_NUMBER_ON_THE_LINE_BEFORE = lazy_regex(r"(?<![\w.])[0-9]{1,3}[ \t]*\r?\n[ \t>]*\Z")
_VERSION = lazy_regex(r"[vV]?[0-9]+(?:\.[0-9]+)+")
# A number that is this many times the value, or this many times smaller, is likely to be in another unit.
_OTHER_UNIT_FACTOR = 10


def explain_other_form(claim: Claim, marker: Marker, following: str, value: str) -> str | None:
    """Return why the number before the marker may not be replaced, or None. `following` is the text after it."""
    readings, new = list_number_readings(marker.text_before), values.parse_number(value)
    if not readings or new is None:
        return None
    if len(readings) > 1:
        return f"`{readings[-1].text}` may be one number or several"
    written, old = readings[0].text, values.parse_number(readings[0].value)
    before, _, after = marker.text_before.rpartition(written)
    if old is None:
        return f"`{written}` may have a decimal comma, or be several numbers"
    if old == values.parse_number(claim.value) and not before.endswith(
        "+"
    ):  # It is the row's old value, in its own form.
        return None
    if _EARLIER_PART.search(before) or _LATER_PART.match(following):
        return f"`{written}` may be one part of a longer figure"
    if old * new < 0 and old * (values.parse_number(claim.value) or new) < 0:
        return f"`{written}` may have its sign in words"
    has_unit = _UNIT.match(after + following) or "." in written + value
    if has_unit and _is_far_from(old, new):
        return f"`{written}{after}` may be the value in another unit, or as a percentage"
    is_rough = _ROUGH.search(before) and not values.parse_bound(claim.value)
    if is_rough or _count_decimals(old) < _count_decimals(new):
        return f"`{written}` may be rounded"
    return None


def explain_other_spelling(old: str, stated: str, value: str, preceding: str) -> str | None:
    """Return why the text `old` may be only a part of the value, or None. `preceding` is the source text before it."""
    if values.strip_version_prefix(old).lower() == values.strip_version_prefix(stated).lower():
        return None
    if values.parse_number(value) is not None:
        is_wrapped = LAST_DIGIT_GROUP.fullmatch(old) and _NUMBER_ON_THE_LINE_BEFORE.search(preceding)
        return f"`{old}` may end a number that starts on the line before" if is_wrapped else None
    if _get_shape(old) in (_get_shape(stated), _get_shape(value)):
        return None
    old_version, new_version = _VERSION.match(old), _VERSION.match(value)
    if old_version and new_version and old_version[0].count(".") >= new_version[0].count("."):
        return None
    return f"`{old}` may be a part of the value, or the value in another form"


def _get_shape(text: str) -> str:
    """Return `0.0.0` for `v1.12.3`."""
    return re.sub("[0-9]+", "0", values.strip_version_prefix(text))


def _count_decimals(number: Decimal) -> int:
    return len(format(number, "f").partition(".")[2])


def _is_far_from(one: Decimal, other: Decimal) -> bool:
    smaller, larger = sorted((abs(one), abs(other)))
    return smaller > 0 and larger >= smaller * _OTHER_UNIT_FACTOR
