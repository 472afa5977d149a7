"""Numbers in prose, in digits or in English words."""

import re
from typing import NamedTuple

from tallymark.model.values import grouped_like, normal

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
NUMBER_WORD = "|".join([*_WORTH, "hundred", *_SCALES])
_ENDS_IN_WORDS = rf"(?<![\w-])(?=\w)(?:{_WORDS})$"
_ENDS_IN_DIGITS = r"(?:(?<![\w%])[-−])?(?:(?<![\w.])|(?<=\bv))(?:\.?[0-9]+(?:[.,\u00a0\u2009\u202f][0-9]+)*)(?= ?%?$)"


class Numeral(NamedTuple):
    written: str
    value: str


def last_number(text: str) -> Numeral | None:
    if digits := re.search(_ENDS_IN_DIGITS, text):
        return Numeral(digits[0], normal(digits[0]).replace("−", "-"))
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


def written_like(old: str, value: str) -> str:
    """The number in the style of `old`: in words of the same letter case, or with the same separators."""
    if not old[:1].isalpha() or not re.fullmatch("0|[1-9][0-9]{0,8}", normal(value)):
        return grouped_like(old, normal(value))
    words = _in_words(int(normal(value)))
    if re.search(rf"(?i)(?:{'|'.join(_TENS)}) (?:{_UNIT})", old):
        words = words.replace("-", " ")
    if " and " in old.lower():
        words = (
            words.replace("hundred ", "hundred and ").replace("and thousand", "thousand").replace("and mill", "mill")
        )
    return words.upper() if old.isupper() else words.capitalize() if old[0].isupper() else words


def _in_words(number: int) -> str:
    for name, size in (*reversed(_SCALES.items()), ("hundred", 100)):
        if number >= size:
            return f"{_in_words(number // size)} {name}" + (f" {_in_words(number % size)}" if number % size else "")
    if number < 20:
        return (_UNITS + _TEENS)[number]
    return _TENS[number // 10 - 2] + (f"-{_UNITS[number % 10]}" if number % 10 else "")
