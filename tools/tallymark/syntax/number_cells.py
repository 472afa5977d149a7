"""The ways in which a cell of a result file spells a number, or says that it has none."""

import math
from typing import Literal

from tallymark.util.regexes import lazy_regex

DecimalMark = Literal[".", ","]

# What programs and spreadsheets write for a missing number, in lower case.
MISSING_SPELLINGS = frozenset(
    ("", "-", "--", "–", "—", "?", "na", "n/a", "n.a.", "nan", "null", "none", "nil", "#n/a", "#div/0!", "#value!")
)
_NUMBER_BY_WORD = {"true": 1, "false": 0, "inf": math.inf, "infinity": math.inf, "-inf": -math.inf}
_NUMBER_BY_WORD["-infinity"] = -math.inf
# Matches `1,234.5`, `1.234,5`, `1 234`, `0,94`, `12` or `.5`.
_DIGITS_PATTERN = (
    r"[1-9][0-9]{0,2}(?P<separator>[.,'’ \u00a0\u2009\u202f])[0-9]{3}(?:(?P=separator)[0-9]{3})*+"
    r"(?:(?!(?P=separator))[.,][0-9]++)?|[0-9]++(?:[.,][0-9]*+)?|[.,][0-9]++"
)
# Matches `-1.5e3`, `$1,200`, `94,7 %` or `12 €`.
_NUMBER_CELL = lazy_regex(
    rf"(?P<sign>[-+−]?)[$€£¥]?\s?(?P<digits>{_DIGITS_PATTERN})(?P<exponent>[eE][-+]?[0-9]{{1,3}})?(?:\s?[%$€£¥])?"
)
# Matches `1,234` or `12.345`, whose separator may be a decimal mark or may group thousands.
_AMBIGUOUS_DIGITS = lazy_regex(r"[1-9][0-9]{0,2}[.,][0-9]{3}")
_NOT_DIGIT_OR_POINT = lazy_regex("[^0-9.]")


def is_number_cell(cell: str) -> bool:
    """Tell whether a cell is a number in digits, with any separators and maybe a percent or currency sign."""
    return _NUMBER_CELL.fullmatch(cell.strip()) is not None


def is_number_word(cell: str) -> bool:
    """Tell whether a cell is a word that counts as a number, as `true` and `inf` do."""
    return cell.strip().lower() in _NUMBER_BY_WORD


def has_ambiguous_separator(cell: str) -> bool:
    """Tell whether a cell is a number such as `1,234`, which has two readings."""
    match = _NUMBER_CELL.fullmatch(cell.strip())
    return match is not None and not match["exponent"] and _AMBIGUOUS_DIGITS.fullmatch(match["digits"]) is not None


def find_decimal_mark(cell: str) -> DecimalMark | None:
    """Return the decimal mark that a cell's spelling implies, or None if it implies none."""
    match = _NUMBER_CELL.fullmatch(cell.strip())
    if not match or has_ambiguous_separator(cell):
        return None
    marks = [character for character in match["digits"] if character in ".,"]
    if not marks:
        return None
    is_last_a_comma = marks[-1] == ","
    is_last_repeated = marks.count(marks[-1]) > 1  # Then it groups thousands.
    return "," if is_last_a_comma != is_last_repeated else "."


def replace_decimal_comma(cell: str) -> str:
    """Spell a number such as `1.234,5` as `1234.5`. Any other cell stays as it is."""
    return cell.replace(".", "").replace(",", ".") if is_number_cell(cell) else cell


def normalize_number_cell(cell: str) -> str | float | None:
    """Return a number in plain digits, None for a missing one, and any other text as it is.

    A comma is taken to group thousands, so a decimal comma must have been replaced already.
    """
    text = cell.strip()
    if match := _NUMBER_CELL.fullmatch(text):
        sign = "-" if match["sign"] in ("-", "−") else ""
        return sign + _NOT_DIGIT_OR_POINT.sub("", match["digits"]) + (match["exponent"] or "")
    if text.lower() in MISSING_SPELLINGS:
        return None
    return _NUMBER_BY_WORD.get(text.lower(), text)
