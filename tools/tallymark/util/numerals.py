"""Numbers in prose, in digits or in English words."""

import re
from typing import NamedTuple

from tallymark.util.values import normalize_value

_UNITS = ("zero", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine")
_TEENS = ("ten", "eleven", "twelve", "thirteen", "fourteen", "fifteen", "sixteen", "seventeen", "eighteen", "nineteen")
_TENS = ("twenty", "thirty", "forty", "fifty", "sixty", "seventy", "eighty", "ninety")
_WORTH = {word: worth for worth, word in enumerate(_UNITS + _TEENS)} | {
    word: 10 * place for place, word in enumerate(_TENS, 2)
}
_SCALES = {"thousand": 10**3, "million": 10**6}

_UNIT = "|".join(_UNITS[1:])
_TO_99 = rf"(?:(?:{'|'.join(_TENS)})(?:[- ](?:{_UNIT}))?|{'|'.join(_TEENS)}|{_UNIT})"
_TO_999 = rf"(?:(?:a|{_TO_99}) hundred(?:(?: and)? {_TO_99})?|{_TO_99})"
_WORDS = rf"(?:(?:a|{_TO_999}) (?:million|thousand)(?:,? | and |$))*(?:{_TO_999})?|zero|none|no"
# Any word that a number can end in.
NUMBER_WORD_PATTERN = "|".join([*_WORTH, "hundred", *_SCALES])
_ENDS_IN_WORDS = rf"(?<![\w-])(?=\w)(?:{_WORDS})$"
# A letter or digit of a script that puts spaces between words. Chinese, Japanese, Korean and Thai may touch a value.
SPACED_LETTER_PATTERN = r"[^\W_\u0e00-\u0eff\u2e80-\ud7ff\uf900-\ufaff\uff66-\uffdc\U00020000-\U0003ffff]"
# `-12`, `1,990.5`, `1'990` or the `1.2` of `v1.2`, at the end of a text or before its last `%`.
_ENDS_IN_DIGITS = (
    rf"(?:(?<!{SPACED_LETTER_PATTERN})(?<![_%])[-−])?(?:(?<!{SPACED_LETTER_PATTERN})(?<![_.])|(?<=\bv))"
    r"(?:\.?[0-9]+(?:[.,'’\u00a0\u2007\u2009\u202f][0-9]+|_[0-9]{3})*)(?= ?%?$)"
)
# Groups that `normal` does not know: `1_990`, `1.234.567` and India's `1,23,456`.
_OTHER_GROUPS = r"-?[1-9][0-9]{0,2}(?:(?:_[0-9]{3})+|(?:\.[0-9]{3}){2,}|(?:,[0-9]{2})+,[0-9]{3})"
# The first separator of a number as it is typed, which may be an entity: the `&nbsp;` of `1&nbsp;990`.
_SEPARATOR = r"[-−]?[0-9]{1,3}(&#?\w+;|[^0-9.]|\.(?=[0-9]{3}\.))[0-9]{2}"


class Numeral(NamedTuple):
    text: str
    value: str


def parse_trailing_number(text: str) -> Numeral | None:
    if digits := re.search(_ENDS_IN_DIGITS, text):
        value = normalize_value(digits[0]).replace("−", "-")
        return Numeral(digits[0], re.sub("[_.,]", "", value) if re.fullmatch(_OTHER_GROUPS, value) else value)
    if words := re.search(_ENDS_IN_WORDS, text, re.IGNORECASE | re.ASCII):
        return Numeral(words[0], str(_worth(re.findall("[a-z]+", words[0].lower()))))
    return None


def _worth(words: list[str]) -> int:
    total = group = 0
    for word in words:
        if word == "hundred":
            group = (group or 1) * 100
        elif word in _SCALES:
            total, group = total + (group or 1) * _SCALES[word], 0
        else:
            group += _WORTH.get(word, 0)
    return total + group


def format_number_like(old: str, value: str) -> str:
    """The number in the style of `old`: in words of the same letter case, or with the same separators."""
    if not old[:1].isalpha() or not re.fullmatch("0|[1-9][0-9]{0,8}", normalize_value(value)):
        return _group_like(old, normalize_value(value))
    words = _in_words(int(normalize_value(value)))
    if re.search(rf"(?i)(?:{'|'.join(_TENS)}) (?:{_UNIT})", old):
        words = words.replace("-", " ")
    if " and " in old.lower():
        words = (
            words.replace("hundred ", "hundred and ").replace("and thousand", "thousand").replace("and mill", "mill")
        )
    return words.upper() if old.isupper() else words.capitalize() if old[0].isupper() else words


def _group_like(old: str, value: str) -> str:
    """Return the number with its digits grouped as those of `old` are."""
    separator, parts = re.match(_SEPARATOR, old), re.fullmatch(r"(-?[0-9]{4,99})(\.[0-9]+)?", value)
    if not separator or not parts or (separator[1] == "." and (parts[2] or abs(int(parts[1])) < 10**6)):
        return value  # With one dot, `1.990` would read as a fraction.
    is_indian = re.search(",[0-9]{2},", old)
    group_start = r"(?<=[0-9])(?=(?:[0-9]{2})*[0-9]{3}$)" if is_indian else r"(?<=[0-9])(?=(?:[0-9]{3})+$)"
    return separator[1].join(re.split(group_start, parts[1])) + (parts[2] or "")


def _in_words(number: int) -> str:
    for name, size in (*reversed(_SCALES.items()), ("hundred", 100)):
        if number >= size:
            return f"{_in_words(number // size)} {name}" + (f" {_in_words(number % size)}" if number % size else "")
    if number < 20:
        return (_UNITS + _TEENS)[number]
    return _TENS[number // 10 - 2] + (f"-{_UNITS[number % 10]}" if number % 10 else "")
