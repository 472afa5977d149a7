"""Parse and compare the values that a record states: numbers, bounds, versions, dates and the text of fields."""

import operator
import re
from contextlib import suppress
from datetime import date
from decimal import Decimal
from functools import lru_cache
from typing import NamedTuple

from tallymark.util.months import parse_month_name
from tallymark.util.regexes import lazy_regex

# Matches `1,990` or `1'234'567`. The separator may also be a no-break or a thin space.
_GROUPED_NUMBER = lazy_regex(r"(?<![0-9.,])[0-9]{1,3}(?:[,'’\u00a0\u2007\u2009\u202f][0-9]{3})+(?![0-9]|,[0-9])")
# Matches a number that is long enough to have groups, such as `-1990.5`.
_GROUPABLE_NUMBER = lazy_regex(r"(?P<sign>-?)(?P<whole>[1-9][0-9]{3,99})(?P<fraction>\.[0-9]+)?")
# Matches `12`, `-1.5` or `.5`.
_NUMBER = lazy_regex(r"[-+]?(?:[0-9]+(?:\.[0-9]+)?|\.[0-9]+)")
# Also matches `1e-05` or `2.E3`.
_SCIENTIFIC_NUMBER = lazy_regex(rf"{_NUMBER.pattern}(?:\.?[eE][-+]?[0-9]{{1,3}})?")
# Matches `>= 12` or `≤0.5`.
_BOUND = lazy_regex(rf"(?P<comparator>[<>]=?|[≥≤])\s*(?P<limit>{_SCIENTIFIC_NUMBER.pattern})")
# Matches `12.5 ± 0.5` or `12.5 +/- 5%`.
_TOLERANCE = lazy_regex(
    rf"(?P<centre>{_SCIENTIFIC_NUMBER.pattern})\s*(?:±|\+/?-)\s*(?!-)(?P<width>{_SCIENTIFIC_NUMBER.pattern})\s*(?P<percent>%)?"
)
_COMPARISONS = {
    ">=": operator.ge,
    "≥": operator.ge,
    "<=": operator.le,
    "≤": operator.le,
    ">": operator.gt,
    "<": operator.lt,
}
# Matches a terminal's colour code, such as ESC [1;31m, or one of the resets that grep and tput write beside it.
_COLOUR_CODE = lazy_regex(r"\x1b(?:\[[0-9;:]*+[mK]|\(B)")
# Matches each `*`, backtick and `~`, and the underscores of `_word_` but not that of `snake_case`.
_EMPHASIS_MARK = lazy_regex(r"[*`~]|(?<![^\W_])_|_(?![^\W_])")
# Matches the `v` of `v1.2`.
_VERSION_PREFIX = lazy_regex(r"^[vV](?=[0-9])")
# Matches a run of letters, such as `verified`.
_WORD = lazy_regex(r"[^\W\d_]+")
# Matches the `, ` of `high, and costly`, or the `(` of `high (for now)`.
_CLAUSE_END = lazy_regex(r"[(\[{]|[.,;:!?·](?: |$)|[–—] |—| - ")
# Matches quotes, an emoji at either end, or a "by" phrase: all but `superseded` in `✅ superseded by adr 5`.
_VALUE_DECORATION = lazy_regex(r"[\"“”]|^[^\x00-\x7f\w]+ ?(?=\w)|(?<=ed) by\b.*|(?<=\w) [^\x00-\x7f\w]{1,9}$")

_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
# These match `mar.` or `march`, `1` or `1st`, and `2026`.
_MONTH_NAME_PATTERN = rf"(?P<month>(?:{'|'.join(_MONTHS)})[a-z]*)\.?"
_DAY_PATTERN = r"(?P<day>[0-9]{1,2})(?:st|nd|rd|th)?"
_YEAR_PATTERN = r"(?P<year>[0-9]{4})"
# The ways to write a date, in the order in which they are tried.
_DATE_FORMAT_PATTERNS = (
    rf"{_YEAR_PATTERN}[-/.–](?P<month>[0-9]{{1,2}})[-/.–]{_DAY_PATTERN}",  # 2026-03-31
    rf"{_YEAR_PATTERN}(?P<month>[0-9]{{2}})(?P<day>[0-9]{{2}})",  # 20260331
    rf"{_MONTH_NAME_PATTERN} {_DAY_PATTERN},? {_YEAR_PATTERN}",  # march 31, 2026
    rf"{_DAY_PATTERN}[ -]{_MONTH_NAME_PATTERN},?[ -]{_YEAR_PATTERN}",  # 31 march 2026
    rf"{_DAY_PATTERN}[-/.](?P<month>[0-9]{{1,2}})[-/.]{_YEAR_PATTERN}",  # 31.03.2026
    rf"(?P<month>[0-9]{{1,2}})[-/.]{_DAY_PATTERN}[-/.]{_YEAR_PATTERN}",  # 03/31/2026
)
_DATE_FORMATS = tuple(lazy_regex(rf"(?<![0-9]){pattern}(?![0-9])") for pattern in _DATE_FORMAT_PATTERNS)
# Matches a date in any of those formats, such as `March 31, 2026`. It has no groups, so a larger pattern can use it.
DATE_PATTERN = "(?i:{})".format(re.sub(r"\?P<\w+>", "?:", "|".join(_DATE_FORMAT_PATTERNS)))


def strip_colours(text: str) -> str:
    """Remove a terminal's colour codes from a text."""
    return _COLOUR_CODE.sub("", text) if "\x1b" in text else text


@lru_cache(maxsize=64)  # A claim's value is normalized again for each of its markers.
def normalize_value(value: str) -> str:
    """Return the form in which values are compared: trimmed, and with no thousands separators or no-break spaces."""
    ungrouped = _GROUPED_NUMBER.sub(lambda match: re.sub("[^0-9]", "", match[0]), value.strip())
    return ungrouped.replace("\u00a0", " ")


def group_thousands_like(old: str, new: str) -> str:
    """Return the new number with the thousands separator of the old one, or unchanged if that has none."""
    old_number = _GROUPED_NUMBER.search(old)
    new_number = _GROUPABLE_NUMBER.fullmatch(normalize_value(new))
    if not old_number or not new_number:
        return new
    separator = old_number[0][-4]  # The character before the last three digits.
    grouped_digits = f"{int(new_number['whole']):,}".replace(",", separator)
    return new_number["sign"] + grouped_digits + (new_number["fraction"] or "")


def replace_no_break_spaces(text: str) -> str:
    """Replace each no-break space with a plain one, except those that group the digits of a number."""
    parts = []
    position = 0
    for number in _GROUPED_NUMBER.finditer(text):
        parts.append(text[position : number.start()].replace("\u00a0", " "))
        parts.append(number[0])
        position = number.end()
    parts.append(text[position:].replace("\u00a0", " "))
    return "".join(parts)


def strip_emphasis(text: str) -> str:
    """Remove backticks and Markdown's emphasis marks. An underscore inside a word is kept."""
    return _EMPHASIS_MARK.sub("", text)


def parse_number(value: str) -> Decimal | None:
    """Return the number that a whole value is, or None if it is anything else."""
    text = normalize_value(value)
    return Decimal(text) if _NUMBER.fullmatch(text) else None


def parse_scientific(value: str) -> Decimal | None:
    """Return the number that a whole value is, which may have an exponent, or None if it is anything else."""
    text = normalize_value(value)
    return Decimal(text) if _SCIENTIFIC_NUMBER.fullmatch(text) else None


def count_decimals(number: Decimal) -> int:
    """Return how many digits a number has after its decimal mark."""
    return len(f"{number:f}".partition(".")[2])


def is_same_value(first: str, second: str) -> bool:
    """Tell whether two values have the same text or, if one has an exponent, are the same number."""
    if normalize_value(first) == normalize_value(second):
        return True
    has_exponent = parse_number(first) is None or parse_number(second) is None
    number = parse_scientific(first)
    return has_exponent and number is not None and number == parse_scientific(second)


class NumericBound(NamedTuple):
    """A value such as `>= 12` or `12.5 ± 0.5`, which a range of numbers satisfies."""

    comparator: str  # One of `<`, `<=`, `≤`, `>`, `>=`, `≥` and `±`.
    limit: str  # The number, without thousands separators. For `±` it is the middle of the range.
    tolerance: Decimal = Decimal(0)  # For `±`, how far a value may be from that number.

    def is_satisfied_by(self, value: Decimal) -> bool:
        """Tell whether a number is within the bound."""
        if self.comparator == "±":
            return abs(value - Decimal(self.limit)) <= self.tolerance
        return bool(_COMPARISONS[self.comparator](value, Decimal(self.limit)))


def parse_bound(value: str) -> NumericBound | None:
    """Return the bound that a whole value is, or None if it is anything else."""
    text = normalize_value(value)
    if match := _BOUND.fullmatch(text):
        return NumericBound(match["comparator"], match["limit"])
    if match := _TOLERANCE.fullmatch(text):
        width = Decimal(match["width"])
        return NumericBound(
            "±", match["centre"], abs(Decimal(match["centre"])) * width / 100 if match["percent"] else width
        )
    return None


def is_same_version(first: str, second: str) -> bool:
    """Tell whether two versions are equal, apart from a leading `v`."""
    return strip_version_prefix(first) == strip_version_prefix(second)


def strip_version_prefix(version: str) -> str:
    """Trim a version and remove its leading `v`, so that `v1.2` becomes `1.2`."""
    return _VERSION_PREFIX.sub("", version.strip())


def prefix_version_like(old: str, version: str) -> str:
    """Return the version with a `v` if the old one has it, and otherwise without."""
    return old.removesuffix(strip_version_prefix(old)) + strip_version_prefix(version)


def is_placeholder(text: str) -> bool:
    """Tell whether a text is empty, or only stands in for a value as `TBD` does."""
    return text.lower().strip(". ") in ("", "?", "tbd", "todo", "unknown")


def has_date(text: str) -> bool:
    """Tell whether a text contains a valid date."""
    return find_date(text) is not None


def find_date(text: str) -> date | None:
    """Return a valid date that the text contains in any of the usual formats, or None if there is none."""
    lowercase = text.lower()
    for date_format in _DATE_FORMATS:
        if (match := date_format.search(lowercase)) and (month := _parse_month(match["month"])):
            with suppress(ValueError):
                return date(int(match["year"]), month, int(match["day"]))
    return None


def _parse_month(month: str) -> int | None:
    return int(month) if month.isdigit() else parse_month_name(month)


def get_first_clause(field_value: str) -> str:
    """Return the text before the first punctuation that ends a clause, such as the `high` of `high, and costly`."""
    return _CLAUSE_END.split(field_value, maxsplit=1)[0].strip()


def get_first_word(text: str) -> str:
    """Return the first run of letters in a text, or an empty string if it has none."""
    word = _WORD.search(text)
    return word[0] if word else ""


def is_field_match(field_value: str, wanted: str) -> bool:
    """Tell whether the first clause of a rendered field is the wanted value, ignoring case and decoration.

    For example, `✅ Superseded by ADR 5` matches `superseded`. A following line that starts in lower case may or may
    not belong to the value, so both readings count.
    """
    all_lines = field_value.replace("\n", " ")
    first_line = field_value.partition("\n")[0].removesuffix("\\")
    clauses = {get_first_clause(text).casefold() for text in (all_lines, first_line)}
    undecorated_clauses = {_VALUE_DECORATION.sub("", clause) for clause in clauses}
    return wanted.removesuffix(".").casefold() in clauses | undecorated_clauses
