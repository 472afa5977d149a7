"""Build the edit that puts a new number before a marker such as `<!--~DRV-01-->`, in the form of the old figure."""

from fractions import Fraction

from tallymark.fixes.other_forms import OTHER_UNIT_FACTOR, is_part_of_longer_figure
from tallymark.fixes.values import replace_marked_value
from tallymark.model.errors import CheckError
from tallymark.model.findings import Edit
from tallymark.model.record import Marker, Record
from tallymark.model.rows import Claim
from tallymark.syntax.figures import Figure, Quantity, compute_ratio, parse_quantity, read_figures
from tallymark.syntax.markers import find_marked_span, select_figure
from tallymark.util import values
from tallymark.util.regexes import lazy_regex

# Matches the ` (` of `12.5 (0.3)`, where the number in brackets may be a spread or a count.
_BRACKET_AFTER_NUMBER = lazy_regex(r"[0-9]\D{0,9}[(\[][^()\[\]]*$")
# Matches the text before a number that makes it a limit: `p < `, `more than ` or `up to `.
_COMPARISON = lazy_regex(r"(?i)(?:[<>≤≥]=?|\b(?:over|under|above|below|than|at least|at most|up to|within)) ?$")
_ORDINAL_ENDINGS = ("st", "nd", "rd", "th")
# A value that is at most this many times a figure, or this many times smaller, is surely in the figure's scale.
_SAME_SCALE_FACTOR = 3


def update_figure(record: Record, marker: Marker, claim: Claim, value: Quantity) -> list[Edit]:
    """Return the edits that make the marked figure a rounding of the value. Raise CheckError if they might be wrong."""
    figure = select_figure(marker, claim)
    span = find_marked_span(record, marker)
    if not figure or not span:
        raise CheckError("the figure has markup in it")
    if figure.unit in _ORDINAL_ENDINGS:
        raise CheckError("the ending of an ordinal would have to change too")
    if _COMPARISON.search(figure.preceding) and not values.parse_bound(claim.value):
        raise CheckError(f"`{figure.text}` is a limit in that sentence, and the rounded value may make it false")
    numbers = figure.list_scaled_values(value)
    if not numbers:
        raise CheckError("a unit is never converted")
    old_value = parse_quantity(claim.value)
    number_in_old_scale = figure.scale_like(value, old_value) if old_value else None
    is_near = not figure.number or not value.number or compute_ratio(numbers[0], figure.number) <= _SAME_SCALE_FACTOR
    number = numbers[0] if is_near or number_in_old_scale is None else number_in_old_scale
    new_text = figure.format_number(number)
    if value.number and not any(new.number for new in read_figures(new_text, "")):
        raise CheckError(f"the value would be `{new_text}` at this precision")
    if number_in_old_scale is None:
        if len(numbers) > 1 and not is_near:
            raise CheckError(f"`{figure.text}` is far from the value in each scale that it may have")
        _require_same_quantity(marker, figure, number)
    return replace_marked_value(record, marker, span, figure.text, new_text)


def _require_same_quantity(marker: Marker, figure: Figure, number: Fraction) -> None:
    """Raise CheckError if a figure that is not the row's old value may stand for something else than that value."""
    if len(read_figures(marker.text_before, marker.text_after)) > 1:
        raise CheckError(f"`{figure.text}` may be one number or the end of a longer one")
    if not figure.number:  # A 0 is a placeholder.
        return
    is_in_brackets = figure.unit.endswith((")", "]")) and _BRACKET_AFTER_NUMBER.search(figure.preceding)
    if is_in_brackets or is_part_of_longer_figure(figure.preceding, following=""):
        raise CheckError(f"`{figure.text}` may be one part of a longer figure")
    if figure.number * number < 0:
        raise CheckError(f"`{figure.text}` may have its sign in words")
    if number and compute_ratio(figure.number, number) >= OTHER_UNIT_FACTOR:
        raise CheckError(f"`{figure.text}` may be the value in another unit")
