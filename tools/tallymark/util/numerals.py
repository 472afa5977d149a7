"""Parse and format numbers as prose writes them, in digits or in English words."""

import re
from typing import TYPE_CHECKING, NamedTuple

from tallymark.util.regexes import lazy_regex
from tallymark.util.values import normalize_value

if TYPE_CHECKING:
    from fractions import Fraction

_UNITS = ("zero", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine")
_TEENS = ("ten", "eleven", "twelve", "thirteen", "fourteen", "fifteen", "sixteen", "seventeen", "eighteen", "nineteen")
_TENS = ("twenty", "thirty", "forty", "fifty", "sixty", "seventy", "eighty", "ninety")
_VALUE_BY_WORD = {
    **{word: value for value, word in enumerate(_UNITS + _TEENS)},
    **{word: 10 * digit for digit, word in enumerate(_TENS, 2)},
}
_SCALES = {"thousand": 10**3, "million": 10**6}

_UNIT_PATTERN = "|".join(_UNITS[1:])
_TENS_PATTERN = "|".join(_TENS)
# Matches `seven`, `twelve` or `forty-two`.
_UP_TO_99_PATTERN = rf"(?:(?:{_TENS_PATTERN})(?:[- ](?:{_UNIT_PATTERN}))?|{'|'.join(_TEENS)}|{_UNIT_PATTERN})"
# Also matches `a hundred` or `two hundred and six`.
_UP_TO_999_PATTERN = rf"(?:(?:a|{_UP_TO_99_PATTERN}) hundred(?:(?: and)? {_UP_TO_99_PATTERN})?|{_UP_TO_99_PATTERN})"
# Also matches `two thousand, six hundred` or `none`.
_NUMBER_IN_WORDS_PATTERN = (
    rf"(?:(?:a|{_UP_TO_999_PATTERN}) (?:million|thousand)(?:,? | and |$))*(?:{_UP_TO_999_PATTERN})?|zero|none|no"
)
# Matches any word that a number can end in, such as `six` or `thousand`.
NUMBER_WORD_PATTERN = "|".join([*_VALUE_BY_WORD, "hundred", *_SCALES])
# Matches a letter or digit of a script that puts spaces between words, such as `a`. In Chinese, Japanese, Korean and
# Thai, a letter may directly touch a value.
SPACED_LETTER_PATTERN = r"[^\W_\u0e00-\u0eff\u2e80-\ud7ff\uf900-\ufaff\uff66-\uffdc\U00020000-\U0003ffff]"

# Matches the `forty-two` of `there are forty-two`.
_TRAILING_WORDS = lazy_regex(rf"(?<![\w-])(?=\w)(?:{_NUMBER_IN_WORDS_PATTERN})$", re.IGNORECASE | re.ASCII)
# Matches `-12`, `1,990.5`, `1'990` or the `1.2` of `v1.2`, at the end of a text or before its last `%`.
_TRAILING_DIGITS = lazy_regex(
    rf"(?:(?<!{SPACED_LETTER_PATTERN})(?<![_%])[-−])?(?:(?<!{SPACED_LETTER_PATTERN})(?<![_.])|(?<=\bv))"
    r"(?:\.?[0-9]+(?:[.,'’\u00a0\u2007\u2009\u202f][0-9]+|_[0-9]{3})*)(?= ?%?$)"
)
# Matches the groupings that `normalize_value` does not know: `1_990`, `1.234.567` and India's `1,23,456`.
_OTHER_GROUPING = lazy_regex(r"-?[1-9][0-9]{0,2}(?:(?:_[0-9]{3})+|(?:\.[0-9]{3}){2,}|(?:,[0-9]{2})+,[0-9]{3})")
# Captures the first separator of a number, which may be an entity: the `&nbsp;` of `1&nbsp;990`.
_FIRST_SEPARATOR = lazy_regex(r"[-−]?[0-9]{1,3}(&#?\w+;|[^0-9.]|\.(?=[0-9]{3}\.))[0-9]{2}")
# Matches a whole number below a billion, such as `42`.
_SPELLABLE_NUMBER = lazy_regex("0|[1-9][0-9]{0,8}")
# Matches `forty two`.
_UNHYPHENATED_TENS = lazy_regex(rf"(?i)(?:{_TENS_PATTERN}) (?:{_UNIT_PATTERN})")
# Matches a number that is long enough to have groups, such as `-1990.5`.
_GROUPABLE_NUMBER = lazy_regex(r"(?P<whole>-?[0-9]{4,99})(?P<fraction>\.[0-9]+)?")
# Matches at each place where `1234567` takes a separator to become `1,234,567`.
_GROUP_BOUNDARY = lazy_regex(r"(?<=[0-9])(?=(?:[0-9]{3})+$)")
# Matches at each place where `1234567` takes a separator to become `12,34,567`.
_INDIAN_GROUP_BOUNDARY = lazy_regex(r"(?<=[0-9])(?=(?:[0-9]{2})*[0-9]{3}$)")
# Matches what may be the first groups of a number that has plain spaces: the `1 234 ` of `1 234 567`.
_SPACED_GROUPS = lazy_regex(rf"(?<!{SPACED_LETTER_PATTERN})(?<![_.,])[1-9][0-9]{{0,2}} (?:[0-9]{{3}} )*$")
# Matches what may be the last group of such a number: `567` or `567.89`.
LAST_DIGIT_GROUP = lazy_regex(r"[0-9]{3}(?:\.[0-9]+)?")


class Numeral(NamedTuple):
    """A number that was found in prose."""

    text: str  # As it is written, such as `1,990` or `forty-two`.
    value: str  # In plain digits, such as `1990` or `42`.


def parse_trailing_number(text: str) -> Numeral | None:
    """Return the number that ends a text, in digits or in words, or None if there is none."""
    if digits := _TRAILING_DIGITS.search(text):
        value = normalize_value(digits[0]).replace("−", "-")
        if _OTHER_GROUPING.fullmatch(value):
            value = re.sub("[_.,]", "", value)
        return Numeral(digits[0], value)
    if phrase := _TRAILING_WORDS.search(text):
        words = re.findall("[a-z]+", phrase[0].lower())
        return Numeral(phrase[0], str(_parse_number_words(words)))
    return None


def list_number_readings(text: str) -> list[Numeral]:
    """Return each way to read the number that ends a text, shortest first. `phase 2 150` may end in 150 or 2150."""
    numeral = parse_trailing_number(text)
    if numeral is None:
        return []
    readings = [numeral]
    if not LAST_DIGIT_GROUP.fullmatch(numeral.text):
        return readings
    text_before = text[: text.rindex(numeral.text)]
    if earlier_groups := _SPACED_GROUPS.search(text_before):
        for group in reversed(earlier_groups[0].split()):
            shorter = readings[-1]
            readings.append(Numeral(text=f"{group} {shorter.text}", value=group + shorter.value))
    return readings


def _parse_number_words(words: list[str]) -> int:
    total = 0
    group = 0  # The value of the words since the last "thousand" or "million".
    for word in words:
        if word == "hundred":
            group = (group or 1) * 100
        elif word in _SCALES:
            total += (group or 1) * _SCALES[word]
            group = 0
        else:
            group += _VALUE_BY_WORD.get(word, 0)
    return total + group


def format_rounded(value: "Fraction", places: int) -> str:
    """Format a value with so many decimal places, rounding halves away from zero."""
    scaled = (2 * abs(value) * 10**places + 1) // 2
    whole_part, decimal_part = divmod(scaled, 10**places)
    sign = "-" if value < 0 and scaled else ""
    return f"{sign}{whole_part}.{decimal_part:0{places}}" if places else f"{sign}{whole_part}"


def format_number_like(old: str, value: str) -> str:
    """Format a number in the style of `old`: in words of the same letter case, or with the same separators."""
    value = normalize_value(value)
    if not old[:1].isalpha() or not _SPELLABLE_NUMBER.fullmatch(value):
        return _group_digits_like(old, value)
    words = _spell_number(int(value))
    if _UNHYPHENATED_TENS.search(old):
        words = words.replace("-", " ")
    if " and " in old.lower():
        words = words.replace("hundred ", "hundred and ")
        words = words.replace("and thousand", "thousand").replace("and million", "million")
    if old.isupper():
        return words.upper()
    return words.capitalize() if old[0].isupper() else words


def _group_digits_like(old: str, value: str) -> str:
    """Return the number with its digits grouped as those of `old` are."""
    separator_match = _FIRST_SEPARATOR.match(old)
    number = _GROUPABLE_NUMBER.fullmatch(value)
    if not separator_match or not number:
        return value
    separator = separator_match[1]
    fraction = number["fraction"] or ""
    if separator == "." and (fraction or abs(int(number["whole"])) < 10**6):
        return value  # With one dot, `1.990` would read as a fraction.
    is_indian = re.search(",[0-9]{2},", old)
    boundary = _INDIAN_GROUP_BOUNDARY if is_indian else _GROUP_BOUNDARY
    return separator.join(boundary.split(number["whole"])) + fraction


def _spell_number(number: int) -> str:
    for name, size in (*reversed(_SCALES.items()), ("hundred", 100)):
        if number >= size:
            count, remainder = divmod(number, size)
            words = f"{_spell_number(count)} {name}"
            return f"{words} {_spell_number(remainder)}" if remainder else words
    if number < 20:
        return (_UNITS + _TEENS)[number]
    tens, units = divmod(number, 10)
    tens_word = _TENS[tens - 2]
    return f"{tens_word}-{_UNITS[units]}" if units else tens_word
