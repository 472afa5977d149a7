"""Find the version numbers in a document, each with the words before it."""

import re
from collections.abc import Iterator
from functools import lru_cache

from tallymark.model.document import find_span_at
from tallymark.model.statements import VersionStatement
from tallymark.parse.statements.passages import Passages
from tallymark.syntax.version_names import list_label_names
from tallymark.util.regexes import lazy_regex

_LABEL_LENGTH = 60
# What a badge's address has for each character. The replacement is as long, so that offsets do not change.
_BADGE_ESCAPES = {
    "%3E%3D": "    >=",
    "%3E=": "  >=",
    "%E2%89%A5": "       >=",
    "%2B": "+  ",
    "%20": "   ",
    "%5E": "  ^",
}
# Matches `18`, `3.9`, `1.2.0` or `2.0.0-rc.1`.
VERSION_PATTERN = (
    r"[0-9]{1,6}+(?:\.[0-9]{1,6}+){0,3}+(?:-?(?:alpha|beta|rc|dev|pre|next|canary|a|b)\.?[0-9]+|-(?:alpha|beta))?"
)
# Matches a version that is no part of a longer word or number, such as the `1.2` of `v1.2+` or of `python1.2`.
_VERSION = lazy_regex(rf"(?:(?<![\w.,])|(?<=\b[vV])|(?<=\bpython)|(?<=\bgo)){VERSION_PATTERN}(?![\w%]|[.,][0-9])")
_DIGIT_RUN = lazy_regex(r"[0-9][0-9.]*")
# Matches the `2. ` of a numbered list.
_LIST_NUMBER = lazy_regex(r"[0-9]+[.)] (?=\S)")
# Matches what marks a version as the lowest that will do, such as `+` or `.x or later`.
_MINIMUM_SUFFIX = lazy_regex(r"(?:\.x)?[*`]*(?:\+|,? \(?(?:or|and) (?:later|newer|higher|above|greater|up))")
# Matches ` - 3.12`, `, 3.10` or ` or 20`, after the first version of a range or a list.
_FURTHER_VERSION = lazy_regex(r"(?:\.x)?(?: ?[-–/|] ?|, | (?:to|or|and|through) )v?[0-9]")
# Matches the end of `>= `, `at least Go ` or `minimum: `.
_MINIMUM_PREFIX = lazy_regex(r"(?i)(?:>=|≥) *v?\Z|\b(?:at least|minimum|msrv)\b[^,;]*\Z")


def _decode_badge_escapes(text: str) -> str:
    """Replace the escapes that stand around a version in a badge's address. Offsets do not change."""
    for escape, replacement in _BADGE_ESCAPES.items():
        text = text.replace(escape, replacement)
    return text


def find_version_statements(passages: Passages) -> Iterator[VersionStatement]:
    """Yield each number that may be a version, in prose, code and addresses. Whether it is depends on its label."""
    document = passages.document
    text = _decode_badge_escapes(passages.text)
    for span in passages.spans:
        for number in _iter_versions(text, span.start, span.end):
            label = _get_label(text, number.start())
            if find_span_at(document.comments, number.start()) or document.is_in_front_matter(number.start()):
                continue
            if _FURTHER_VERSION.match(text, number.end()):
                continue
            names = tuple(list_label_names(label))
            has_prefix = label.endswith(("v", "V")) and not label[-2:-1].isalpha()
            if not names and "." not in number[0]:
                continue
            yield VersionStatement(
                quote=passages.quote(number.start(), number.end()),
                label=label,
                names=names,
                is_minimum=bool(_MINIMUM_SUFFIX.match(text, number.end()) or _MINIMUM_PREFIX.search(label)),
                has_prefix=has_prefix,
                is_in_code_block=find_span_at(document.fence_spans, number.start()) is not None,
            )


@lru_cache(maxsize=1)  # Many statements ask about one text in turn.
def index_version_labels(text: str) -> dict[str, list[str]]:
    """Return the text before each number that may be a version, by that number. It needs no parsed document."""
    text = _decode_badge_escapes(text)
    labels: dict[str, list[str]] = {}
    for number in _iter_versions(text, 0, len(text)):
        labels.setdefault(number[0], []).append(_get_label(text, number.start()))
    return labels


def _iter_versions(text: str, start: int, end: int) -> Iterator[re.Match[str]]:
    """Yield the versions between two offsets. Looking for digits first is several times quicker."""
    return filter(None, (_VERSION.match(text, run.start(), end) for run in _DIGIT_RUN.finditer(text, start, end)))


def _get_label(text: str, offset: int) -> str:
    """Return the text before a number in its line or, if the number starts a line of a paragraph, in the line above."""
    earlier_text, _, label = text[max(0, offset - _LABEL_LENGTH) : offset].rpartition("\n")
    if label.strip(" >vV") or _LIST_NUMBER.match(text, offset):
        return label
    return earlier_text.rpartition("\n")[2] + " " + label.lstrip(" >")
