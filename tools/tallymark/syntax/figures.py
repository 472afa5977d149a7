"""Read a rounded figure such as `94.7%` or `1.2M`, compare it with a number, and write a number in its form."""

import re
from decimal import Decimal
from fractions import Fraction
from typing import NamedTuple

from tallymark.syntax.number_cells import find_decimal_mark, replace_decimal_comma
from tallymark.util import values
from tallymark.util.numerals import (
    SPACED_LETTER_PATTERN,
    Numeral,
    format_number_like,
    format_rounded,
    list_number_readings,
    parse_trailing_number,
)
from tallymark.util.regexes import lazy_regex

_SUPERSCRIPTS = "⁺⁻⁰¹²³⁴⁵⁶⁷⁸⁹"
_FROM_SUPERSCRIPT = str.maketrans(f"{_SUPERSCRIPTS}−", "+-0123456789-")
_TO_SUPERSCRIPT = str.maketrans("+-0123456789", _SUPERSCRIPTS)
# Matches the exponent in `1e-3`, `1 × 10^-3`, `1 \times 10^{-3}` or `1×10⁻³`.
_EXPONENT_PATTERN = (
    rf"(?P<base>[eE]| ?(?:[×x·]|\\times|\\cdot) ?10(?:\^\{{?| |(?=[{_SUPERSCRIPTS}])))"
    rf"(?P<power>[-+−]?[0-9]{{1,3}}(?![0-9])|[{_SUPERSCRIPTS[:2]}]?[{_SUPERSCRIPTS[2:]}]{{1,3}})"
)
# Matches where a number may start, which is not in a name such as `F1`, `top-1`, `pass@1` or `m^2`.
NUMBER_START_PATTERN = rf"(?<!{SPACED_LETTER_PATTERN})(?<![_.])(?<![^\W\d_][-@^/])"
# Matches `12`, `.5` or `1,234.5`, with any exponent.
_NUMBER = lazy_regex(
    rf"{NUMBER_START_PATTERN}(?P<digits>\.?[0-9]++(?:[.,'’_\u00a0\u2007\u2009\u202f][0-9]++)*+)(?:{_EXPONENT_PATTERN})?"
)
# Matches the `-$` of `-$12` or the `+` of `+3.2`, at the end of a text, but not the hyphen of `10-12`.
_SIGN = lazy_regex(r"(?:(?<![\w%+-])(?P<sign>[-−+]))?(?P<currency>[$€£¥]?)$")
# Matches a unit of up to three words, such as ` ms`, `×`, ` tokens/s` or `% top-1`.
_UNIT = lazy_regex(r"[^\s,;:]{0,20}+(?: [^\s,;:]{1,20}+){0,3}")
_END_OF_SENTENCE = lazy_regex(r"[.!?] ")
# Matches the scale at the start of a unit: `%`, ` million` or `M`, but not the `M` of `MB`.
_SCALE = lazy_regex(
    r"(?P<space>\s|&nbsp;)?(?:\\?(?P<sign>[%％‰万亿億])"
    r"|(?P<word>(?i:per ?cent|pp|thousand|million|billion|trillion|bn|mn)|[kKmMbBGT])(?![^\W_]|/))"
)
_POWER_BY_SCALE = {
    **dict.fromkeys(["%", "％", "percent", "per cent", "pp"], -2),
    "‰": -3,
    **dict.fromkeys(["k", "thousand"], 3),
    "万": 4,
    **dict.fromkeys(["m", "mn", "million"], 6),
    **dict.fromkeys(["亿", "億"], 8),
    **dict.fromkeys(["b", "bn", "g", "billion"], 9),
    **dict.fromkeys(["t", "trillion"], 12),
}
_SCALES_THAT_ARE_UNITS_TOO = ("K", "m", "b", "B", "G", "T")
# Matches the ` million` of `two million`.
_TRAILING_SCALE_WORD = lazy_regex(r"(?i) (?:per ?cent|thousand|million|billion|trillion)$")
# Matches a reference that ends a text: `[^1]`, the `[12]` or `<sup>2</sup>` after a number, or ` (Table 2)`.
_TRAILING_REFERENCE = lazy_regex(
    r"(?:\[\^[^\]\s]++\]|(?<=[0-9%*]) ?\[[0-9, –-]++\](?:\([^()]*+\))?|(?<![ ×x·]10)<sup>[^<>]{1,20}</sup>"
    r"| ?\((?i:see )?(?i:tab(?:le)?|fig(?:ure)?|sec(?:tion)?|app(?:endix)?|eq|p|page|§)\b\.? ?[\w.]++\))++ ?$"
)
# Matches a number with a unit, as a command may print it: `12.51ms` or `94.7 %`.
_QUANTITY = lazy_regex(r"(?P<number>[-+0-9.].*?[0-9]|[0-9]) ?(?P<unit>[%×]|[^\W\d_][^\s\d]*+)?")
_MAX_REFERENCE_LENGTH = 100
_MAX_QUANTITY_LENGTH = 1100


class Quantity(NamedTuple):
    """The number that a claim gives, with the unit that it prints, if any."""

    number: Decimal
    unit: str = ""


class Figure(NamedTuple):
    """One reading of a number in prose."""

    preceding: str  # The text before it.
    sign: str
    currency: str
    digits: str  # As they are written, or the number in words.
    exponent_base: str  # The `e` of `1e-3`, or the ` × 10^` of `1 × 10^-3`.
    exponent: str  # As it is written.
    mantissa: Decimal  # With its sign.
    factors: tuple[Fraction, ...]  # What its scale may multiply it by. For `%` those are 1/100 and 1.
    unit: str = ""  # What stands between it and the marker, such as `%` or `ms`.

    @property
    def text(self) -> str:
        """The part that changes with the number, which is all but its scale and its unit."""
        return self.sign + self.currency + self.digits + self.exponent_base + self.exponent

    @property
    def decimals(self) -> int:
        """The number of digits after its decimal mark."""
        return values.count_decimals(self.mantissa)

    @property
    def exponent_factor(self) -> Fraction:
        """The power of ten that its exponent gives."""
        return Fraction(10) ** int(self.exponent.translate(_FROM_SUPERSCRIPT) or 0)

    @property
    def number(self) -> Fraction:
        """The number that is written, without its scale."""
        return Fraction(self.mantissa) * self.exponent_factor

    def is_rounding_of(self, value: Quantity) -> bool:
        """Tell whether a value rounds to this figure. A value that is exactly halfway may be rounded either way."""
        return any(map(self._is_near, self.list_scaled_values(value)))

    def _is_near(self, number: Fraction) -> bool:
        last_digit = self.exponent_factor * Fraction(10) ** -self.decimals
        return 2 * abs(number - self.number) <= last_digit

    def list_scaled_values(self, value: Quantity) -> list[Fraction]:
        """Return a value in each scale that this figure may have, the nearest first. None fits another unit."""
        if value.unit:
            has_same_unit = not self.unit or self.unit.split()[0] == value.unit
            return [Fraction(value.number)] if has_same_unit else []
        numbers = [Fraction(value.number) / factor for factor in self.factors]
        if self.number and value.number:
            return sorted(numbers, key=lambda number: compute_ratio(number, self.number))
        return sorted(numbers, key=lambda number: (not 1 <= abs(number) <= 100, -abs(number)))

    def scale_like(self, value: Quantity, old_value: Quantity) -> Fraction | None:
        """Return a value in the scale in which this figure is the old value, or None if there is no such scale."""
        for old_number in self.list_scaled_values(old_value):
            if self._is_near(old_number) and old_number and value.unit == old_value.unit:
                return old_number * Fraction(value.number) / Fraction(old_value.number)
        return None

    def format_number(self, number: Fraction) -> str:
        """Return what `text` would be for another number, with the same decimals, separators and kind of exponent."""
        exponent = ""
        if self.exponent:
            power = _choose_power(number, self.decimals)
            number /= Fraction(10) ** power
            exponent = self._format_power(power)
        rounded = format_rounded(number, self.decimals)
        sign = "+" if self.sign == "+" else ""
        if rounded.startswith("-"):
            sign = "−" if self.sign == "−" else "-"
        return sign + self.currency + self._format_digits(rounded.removeprefix("-")) + self.exponent_base + exponent

    def _format_digits(self, digits: str) -> str:
        if self.digits.startswith("."):
            return digits.removeprefix("0")
        if find_decimal_mark(self.digits) != "," or not self.decimals:
            return format_number_like(self.digits, digits)
        swap_marks = str.maketrans(".,", ",.")
        return format_number_like(self.digits.translate(swap_marks), digits).translate(swap_marks)

    def _format_power(self, power: int) -> str:
        old = self.exponent.translate(_FROM_SUPERSCRIPT)
        old_digits = old.lstrip("+-")
        digits = str(abs(power)).zfill(len(old_digits) if old_digits.startswith("0") else 0)
        sign = "-" if power < 0 else "+" * old.startswith("+")
        return (sign + digits).translate(_TO_SUPERSCRIPT) if self.exponent[-1] in _SUPERSCRIPTS else sign + digits


def compute_ratio(first: Fraction, second: Fraction) -> Fraction:
    """Return how many times as large the larger of two numbers is, without their signs. Neither may be 0."""
    return max(abs(first / second), abs(second / first))


def _choose_power(number: Fraction, decimals: int) -> int:
    """Return the power of ten that leaves one digit before the decimal mark, once the number is rounded."""
    power = (Decimal(number.numerator) / number.denominator).adjusted() if number else 0
    rounded = format_rounded(abs(number) / Fraction(10) ** power, decimals)
    return power + 1 if rounded.startswith("10") else power


def parse_quantity(text: str) -> Quantity | None:
    """Return the number that a whole value is, with any unit after it, or None if it is anything else."""
    match = _QUANTITY.fullmatch(text) if len(text) <= _MAX_QUANTITY_LENGTH else None
    number = values.parse_scientific(match["number"]) if match else None
    return Quantity(number, match["unit"] or "") if match and number is not None else None


def find_figure_end(source_text: str, marker_offset: int) -> int:
    """Return where the figure before a marker ends, which is before any footnote or reference to a table."""
    reference = _TRAILING_REFERENCE.search(source_text, max(0, marker_offset - _MAX_REFERENCE_LENGTH), marker_offset)
    return reference.start() if reference else marker_offset


def read_figures(text: str, following: str) -> list[Figure]:
    """Return each reading of the figure that ends a text, which may have a unit. `following` is what comes after it.

    There are several only for digits with plain spaces between them, as in `phase 2 150`.
    """
    text = text.replace("\u2009%", " %").replace("\u202f%", " %")
    numbers = list(_NUMBER.finditer(text))
    unit = text[numbers[-1].end() :].removeprefix("}") if numbers else ""
    has_unit = numbers and _UNIT.fullmatch(unit) and not _END_OF_SENTENCE.search(unit)
    in_words = _read_figure_in_words(text, following)
    if not has_unit or (in_words and not _SCALE.fullmatch(unit) and in_words[0].digits.lower() not in ("no", "none")):
        return in_words
    number = numbers[-1]
    head = text[: number.end("digits")]
    factors = _list_factors(unit, following)
    figures = (_build_figure(head, numeral, number, factors) for numeral in list_number_readings(head))
    return [figure._replace(unit=unit.strip()) for figure in figures if figure]


def _read_figure_in_words(text: str, following: str) -> list[Figure]:
    head = _TRAILING_SCALE_WORD.sub("", text)
    numeral = parse_trailing_number(head)
    if not numeral or not numeral.text[0].isalpha():
        return []
    factors = _list_factors(text[len(head) :], following)
    return [Figure(head.removesuffix(numeral.text), "", "", numeral.text, "", "", Decimal(numeral.value), factors)]


def _build_figure(head: str, numeral: Numeral, number: re.Match[str], factors: tuple[Fraction, ...]) -> Figure | None:
    """Return the figure whose digits end `head`, or None if they are no number, as those of a version are not."""
    digits = numeral.text.lstrip("-−")
    plain_digits = replace_decimal_comma(digits) if find_decimal_mark(digits) == "," else numeral.value.lstrip("-")
    mantissa = values.parse_number(plain_digits.replace(" ", ""))
    prefix = _SIGN.search(head.removesuffix(digits))
    if mantissa is None or not prefix:
        return None
    sign = prefix["sign"] or ""
    return Figure(
        preceding=head[: prefix.start()],
        sign=sign,
        currency=prefix["currency"],
        digits=digits,
        exponent_base=number["base"] or "",
        exponent=number["power"] or "",
        mantissa=mantissa.copy_negate() if sign in ("-", "−") else mantissa,
        factors=factors,
    )


def _list_factors(unit: str, following: str) -> tuple[Fraction, ...]:
    """Return the possible factors of the scale in a unit or, if there is none, in the text after the marker.

    A percentage may be of a fraction. A letter such as `K` or `B` may be a unit, and so may any scale after the marker.
    """
    scale = _SCALE.match(unit or following)
    if not scale:
        return (Fraction(1),)
    name = scale["sign"] or scale["word"]
    factor = Fraction(10) ** _POWER_BY_SCALE[name.lower()]
    may_be_unit = name in _SCALES_THAT_ARE_UNITS_TOO or (name == "M" and bool(scale["space"]))
    return (factor, Fraction(1)) if factor < 1 or may_be_unit or not unit else (factor,)
