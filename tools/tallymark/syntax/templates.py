"""Find the values that the `{}` of a marker's template stands for, as in `rev: v{}`."""

import re
from collections.abc import Iterator

from tallymark.model.document import Document, Span, find_span_at
from tallymark.model.rows import Claim, Pin
from tallymark.syntax.markers import PRE_RELEASE_PATTERN, can_be_number
from tallymark.util.numerals import NUMBER_WORD_PATTERN, SPACED_LETTER_PATTERN
from tallymark.util.regexes import lazy_regex

PLACEHOLDER = "{}"

# Matches `20`, `v1.2.0` or `1.2.0-rc.1`, but only the `1.2.0` of `1.2.0-blue`.
_VERSION_PATTERN = rf"[vV]?[0-9]++(?:\.[0-9]+)*+(?:{PRE_RELEASE_PATTERN}(?![a-z]))?"
_VERSION = lazy_regex(_VERSION_PATTERN)
# Matches `1,990`, `1 990.5` or `1_000`.
_GROUPED_DIGITS_PATTERN = r"[0-9]{1,3}(?:[,'’_ \u00a0\u2007\u2009\u202f][0-9]{3}(?![0-9])){1,9}(?:\.[0-9]+)?"
# Matches `two` or `Forty`.
_NUMBER_WORD_PATTERN = rf"(?i:{NUMBER_WORD_PATTERN})\b"
# Matches `forty-two` or `one hundred and six`.
_NUMBER_WORDS_PATTERN = rf"{_NUMBER_WORD_PATTERN}(?:(?:[- ]|(?<=hundred) and ){_NUMBER_WORD_PATTERN}){{0,20}}"
# Matches the sign of `-5`, but not the hyphen of `top-5`, or nothing.
_SIGN_PATTERN = r"(?:(?<![\w-])[-−])?"
# Matches a number in any of those forms, or a version.
_NUMBER_PATTERN = rf"{_SIGN_PATTERN}(?:{_GROUPED_DIGITS_PATTERN}|{_VERSION_PATTERN}|\.[0-9]+)|{_NUMBER_WORDS_PATTERN}"
# Matches the `e-3` of `1e-3`, or nothing.
_EXPONENT_PATTERN = r"(?:[eE][-+]?[0-9]{1,3}(?![0-9]))?"
# Matches after the `30` of `30s`, but not after the `3` of the hash `3fa2`.
_NUMBER_END_PATTERN = r"(?![A-Za-z]{1,40}[0-9])"
# Matches a character that may be in a word of a value: not a space, a quote, a bracket or a separator.
_WORD_CHARACTER_PATTERN = r"""[^\s"'“”‘’`<>()\[\]{}|,;*]"""
# Matches where a word of a value ends, which is before the full stop of `MIT.`
_WORD_END_PATTERN = rf"(?=[.:!?]{{0,3}}(?!{_WORD_CHARACTER_PATTERN}))"
# Matches before `workers`, but not in `max_workers` or `coworkers`.
_WORD_START_PATTERN = rf"(?<!{SPACED_LETTER_PATTERN})(?<!{SPACED_LETTER_PATTERN}_)"
# Matches the start of a template that opens with a whole name, such as `workers: `, and not with the `v` of a version.
_NAME_START = lazy_regex(rf"{SPACED_LETTER_PATTERN}{{2}}")
# Matches one letter or digit, such as `a` or `7`.
_LETTER = lazy_regex(SPACED_LETTER_PATTERN)
# Matches the spaces between two words, where a paragraph or a quote may also wrap.
_GAP_PATTERN = r"(?:[ \t]*+\n[ \t>]*+|[ \t\u00a0]++)"
# Matches a run of spaces, or any other single character.
_TEMPLATE_PART = lazy_regex(r"\s+|.")
_PATTERN_BY_QUOTE = dict.fromkeys('"“”', '["“”]') | dict.fromkeys("'‘’", "['‘’]")

_MAX_WORD_LENGTH = 200


def find_template_values(
    document: Document, block: Span, template: str, row: Claim | Pin, is_rounded: bool
) -> Iterator[Span]:
    """Yield the span of the value in each match of a template, which has one `{}`, in a block's Markdown source."""
    for match in _compile_template(template, row, is_rounded).finditer(document.source.text, block.start, block.end):
        value = Span(*match.span("value"))
        joins_lines_of_code = "\n" in match[0] and find_span_at(document.fence_spans, value.start)
        if not joins_lines_of_code and not find_span_at(document.comments, value.start):
            yield value


def describe_value_kind(row: Claim | Pin) -> str:
    """Return what `{}` stands for in a template of this row: `a number`, `a version` or `text`."""
    if isinstance(row, Claim) and can_be_number(row.value):
        return "a number"
    return "a version" if _VERSION.fullmatch(row.value) else "text"


def _compile_template(template: str, row: Claim | Pin, is_rounded: bool) -> re.Pattern[str]:
    before, _, after = template.strip().partition(PLACEHOLDER)
    kind = describe_value_kind(row)
    if is_rounded:
        value_pattern = f"(?>(?:{_NUMBER_PATTERN}){_EXPONENT_PATTERN}){_NUMBER_END_PATTERN}"
    elif kind == "text":
        value_pattern = _build_text_pattern(row.value, is_delimited=bool(after))
    else:
        # The group is atomic, so that `v{}.` cannot take the `1.2` of `v1.2.0`.
        number_pattern = _NUMBER_PATTERN if kind == "a number" else _VERSION_PATTERN
        value_pattern = f"(?>{number_pattern}){_NUMBER_END_PATTERN}"
    start_pattern = _build_start_pattern(before)
    end_pattern = f"(?!{SPACED_LETTER_PATTERN})" if _LETTER.match(after[-1:]) else ""
    return re.compile(f"{start_pattern}{_escape(before)}(?P<value>{value_pattern}){_escape(after)}{end_pattern}")


def _build_start_pattern(text_before_value: str) -> str:
    """Return a pattern that keeps a match from starting inside a name, a number or a version."""
    if not text_before_value:
        return rf"{_WORD_START_PATTERN}(?<!{SPACED_LETTER_PATTERN}\.)"
    if _NAME_START.match(text_before_value):
        return rf"{_WORD_START_PATTERN}(?<!{SPACED_LETTER_PATTERN}-)"
    return _WORD_START_PATTERN if _LETTER.match(text_before_value) else ""


def _build_text_pattern(row_value: str, is_delimited: bool) -> str:
    """Return a pattern for the row's value, or else for up to as many words as it has.

    `is_delimited` is true if the template has text after `{}`, which then says where the value ends.
    """
    word = f"{_WORD_CHARACTER_PATTERN}{{1,{_MAX_WORD_LENGTH}}}"
    further_word_count = len(row_value.split()) - 1
    words = f"(?:{word}+ ){{0,{further_word_count}}}{word}?"
    end_pattern = "" if is_delimited else _WORD_END_PATTERN
    return f"(?:{re.escape(row_value)}|{words}){end_pattern}"


def _escape(text: str) -> str:
    """Return a pattern for a part of a template, in which any spaces match and straight quotes equal curly ones."""
    parts = _TEMPLATE_PART.findall(text)
    return "".join(_GAP_PATTERN if part.isspace() else _PATTERN_BY_QUOTE.get(part, re.escape(part)) for part in parts)
