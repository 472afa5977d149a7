"""Values as a record writes them: numbers, bounds, number words, versions and dates."""

import operator
import re
from contextlib import suppress
from datetime import date
from decimal import Decimal
from functools import lru_cache
from typing import NamedTuple

from tallymark.util.regexes import lazy_regex

_GROUPED = r"[0-9]{1,3}(?:[,'’\u00a0\u2007\u2009\u202f][0-9]{3})+"
_THOUSANDS = lazy_regex(rf"(?<![0-9.,]){_GROUPED}(?![0-9]|,[0-9])")
_NUMBER = r"[-+]?(?:[0-9]+(?:\.[0-9]+)?|\.[0-9]+)"
_CLAUSE_END = lazy_regex(r"[(\[{]|[.,;:!?·](?: |$)|[–—] |—| - ")
_ADORNMENT = lazy_regex(r"[\"“”]|^[^\x00-\x7f\w]+ ?(?=\w)|(?<=ed) by\b.*|(?<=\w) [^\x00-\x7f\w]{1,9}$")
_COMPARISONS = {
    ">=": operator.ge,
    "≥": operator.ge,
    "<=": operator.le,
    "≤": operator.le,
    ">": operator.gt,
    "<": operator.lt,
}
# A terminal's code for a colour, such as ESC [1;31m, and those that grep and tput write beside one.
_COLOUR_CODE = lazy_regex(r"\x1b(?:\[[0-9;:]*+[mK]|\(B)")


def strip_colours(text: str) -> str:
    return _COLOUR_CODE.sub("", text) if "\x1b" in text else text


@lru_cache(maxsize=64)  # Each marker of a claim asks again.
def normalize_value(value: str) -> str:
    """Trimmed text without thousands separators: the form in which values compare."""
    return _THOUSANDS.sub(lambda match: re.sub("[^0-9]", "", match[0]), value.strip()).replace("\u00a0", " ")


def group_thousands_like(old: str, new: str) -> str:
    """A number with the thousands separator that `old` has, if it has one."""
    grouped, parts = _THOUSANDS.search(old), re.fullmatch(r"(-?)([1-9][0-9]{3,99})(\.[0-9]+)?", normalize_value(new))
    if not grouped or not parts:
        return new
    return parts[1] + f"{int(parts[2]):,}".replace(",", grouped[0][-4]) + (parts[3] or "")


def replace_no_break_spaces(text: str) -> str:
    """Return the text with a plain space for each no-break space, but for those inside a number such as `1 990`."""
    parts, done = list[str](), 0
    for number in _THOUSANDS.finditer(text):
        parts += text[done : number.start()].replace("\u00a0", " "), number[0]
        done = number.end()
    return "".join([*parts, text[done:].replace("\u00a0", " ")])


def strip_emphasis(text: str) -> str:
    """Without backticks and the marks of emphasis. An `_` inside a word stays."""
    return re.sub(r"[*`~]|(?<![^\W_])_|_(?![^\W_])", "", text)


def parse_number(value: str) -> Decimal | None:
    text = normalize_value(value)
    return Decimal(text) if re.fullmatch(_NUMBER, text) else None


class NumericBound(NamedTuple):
    comparator: str
    limit: str

    def is_satisfied_by(self, value: Decimal) -> bool:
        return bool(_COMPARISONS[self.comparator](value, Decimal(self.limit)))


def parse_bound(value: str) -> NumericBound | None:
    match = re.fullmatch(rf"([<>]=?|[≥≤])\s*({_NUMBER})", normalize_value(value))
    return NumericBound(match[1], match[2]) if match else None


def is_same_version(one: str, other: str) -> bool:
    return strip_version_prefix(one) == strip_version_prefix(other)


def strip_version_prefix(version: str) -> str:
    return re.sub(r"^[vV](?=[0-9])", "", version.strip())


def has_version(text: str, version: str) -> bool:
    """Whether the text has the version whole: `v0.2` is in `v0.2-draft`, but not in `v0.21` or `v0.2.1`."""
    start = r"(?<![^\W_])(?<![0-9]\.)[vV]?" if version[:1].isdigit() else r"(?<![^\W_])"
    return re.search(start + re.escape(version) + r"(?![^\W_]|\.[0-9])", text) is not None


_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_MONTH = rf"(?P<month>{'|'.join(_MONTHS)})[a-z]*\.?"
_DAY, _YEAR = r"(?P<day>[0-9]{1,2})(?:st|nd|rd|th)?", r"(?P<year>[0-9]{4})"
_DATES = (
    rf"{_YEAR}[-/.–](?P<month>[0-9]{{1,2}})[-/.–]{_DAY}",
    rf"{_YEAR}(?P<month>[0-9]{{2}})(?P<day>[0-9]{{2}})",
    rf"{_MONTH} {_DAY},? {_YEAR}",
    rf"{_DAY}[ -]{_MONTH},?[ -]{_YEAR}",
    rf"{_DAY}[-/.](?P<month>[0-9]{{1,2}})[-/.]{_YEAR}",
    rf"(?P<month>[0-9]{{1,2}})[-/.]{_DAY}[-/.]{_YEAR}",
)
# The shape of a date in any of those spellings, for a larger pattern.
DATE_PATTERN = "(?i:{})".format("|".join(re.sub(r"\?P<\w+>", "?:", one) for one in _DATES))


def is_placeholder(text: str) -> bool:
    return text.lower().strip(". ") in ("", "?", "tbd", "todo", "unknown")


def has_date(text: str) -> bool:
    return find_date(text) is not None


def find_date(text: str) -> date | None:
    """A day that the text names and the calendar has, in any of the usual spellings."""
    for pattern in _DATES:
        if match := re.search(rf"(?<![0-9]){pattern}(?![0-9])", text.lower()):
            month = match["month"]
            with suppress(ValueError):
                return date(
                    int(match["year"]), int(month) if month.isdigit() else _MONTHS.index(month) + 1, int(match["day"])
                )
    return None


def get_first_clause(field_value: str) -> str:
    """`high`, of `high, and costly`."""
    return _CLAUSE_END.split(field_value, maxsplit=1)[0].strip()


def get_first_word(shown: str) -> str:
    return word[0] if (word := re.search(r"[^\W\d_]+", shown)) else ""


def is_field_match(shown: str, wanted: str) -> bool:
    """Whether a field's first clause is this value. `✅ Superseded by ADR 5` is also `superseded`.

    A line that goes on in lower case may or may not belong to the value, so both readings count.
    """
    clauses = {
        get_first_clause(text).casefold()
        for text in (shown.replace("\n", " "), shown.partition("\n")[0].removesuffix("\\"))
    }
    return wanted.removesuffix(".").casefold() in {*clauses, *(_ADORNMENT.sub("", clause) for clause in clauses)}
