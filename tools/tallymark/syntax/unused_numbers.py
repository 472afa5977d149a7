"""Find the numbers that a record's documents say have no entry on purpose, as in `0004 is reserved`."""

import re
from collections.abc import Iterator

from tallymark.model.findings import Place
from tallymark.model.ids import parse_id
from tallymark.model.record import Record
from tallymark.util.regexes import lazy_regex

# Matches `reserved` or `never used`.
_UNUSED_PATTERN = (
    r"reserved|skipped|unused|unassigned|vacant|left (?:blank|out)"
    r"|(?:never|not) (?:used|assigned|issued|written|merged)"
)
# A file can also be taken away, where a log keeps a retracted entry. This matches `withdrawn`.
_REMOVED_PATTERN = r"withdrawn|retired|abandoned|deleted|removed|dropped|renumbered"
# Matches `ADR-0004` or `4`, with its emphasis or brackets.
_ID_PATTERN = r"[*_`\[~]*+(?:[a-z]{1,32}[-– ]?#?)??[0-9]{1,9}(?![^\W_]|[-.][0-9]{1,2}\b)[*_`\]~]*+"
# Matches `0004, 0007 and 0010–0012`.
_ID_LIST_PATTERN = rf"(?<![\w.-]){_ID_PATTERN}(?:(?: ?[-–/] ?|,? and |, ?| to | through | & ){_ID_PATTERN}){{0,20}}"
_WORD_PATTERN = (
    rf"[*_`(]*+(?:(?:intentionally|deliberately|currently|permanently) )?"
    rf"(?P<word>{_UNUSED_PATTERN}|(?P<removed>{_REMOVED_PATTERN}))\b"
)
_STATEMENTS = (
    # `0004 and 0007 are reserved`, `ADR 3: withdrawn` or `ADR 3 (skipped)`, but not `ADR 3 removed the cache`
    lazy_regex(
        rf"(?i)(?P<ids>{_ID_LIST_PATTERN})(?:\s++(?:is|are|was|were|ha(?:s|ve) been|stays?|remains?)\s++"
        rf"|[:.]?[\s*_]*+[-–—:(][\s*_]*+|\s++(?=\w+ (?:for|by)\b)){_WORD_PATTERN}(?! the\b)"
    ),
    # `| 0004 | A title | Reserved |`
    lazy_regex(rf"(?im)^\| *+(?P<ids>{_ID_LIST_PATTERN})(?: *+\|[^|\n]*+){{0,4}}? *+\| *+{_WORD_PATTERN}(?! the\b)"),
    # `Reserved: 0004, 0007` or `we skipped 0004`
    lazy_regex(rf"(?i)\b{_WORD_PATTERN}(?: numbers?| ids?)?[:*_]*+ (?P<ids>{_ID_LIST_PATTERN})"),
)
_ANY_WORD = lazy_regex(rf"(?i){_UNUSED_PATTERN}|{_REMOVED_PATTERN}")
# The parts of `–ADR-0012`
_LISTED_ID = lazy_regex(
    r"(?i)(?P<range>(?:[-–]|to|through) ?)?[*_`\[~]*+(?:(?!and )(?P<series>[a-z]+)[-– ]?#?)?(?P<number>[0-9]+)"
)
_MAX_RANGE_LENGTH = 1000
_CONTEXT_LENGTH = 300


def find_unused_numbers(record: Record, series: str, is_folder: bool) -> dict[int, tuple[Place, str]]:
    """Return the place that explains each such number of a series, and what it does, such as "says `reserved`".

    `is_folder` says that each entry is a file. That may be withdrawn, or be a section of an older document instead.
    """
    numbers: dict[int, tuple[Place, str]] = {}
    for document in record.documents.values():
        if is_folder and document.path not in record.entries_by_path:
            for heading in document.headings:
                key = parse_id(heading.text.partition(" ")[0].rstrip(".:"))
                if key.series == series and heading.text.startswith(series) and " " in heading.text:
                    numbers[key.number] = document.source.to_place(heading.start), "has it as a section"
        for match in _find_statements(document.prose, document.source.text):
            if is_folder or not match["removed"]:
                explanation = document.source.to_place(match.start("word")), f"says `{match['word'].lower()}`"
                numbers |= dict.fromkeys(_parse_numbers(match["ids"], series), explanation)
    return numbers


def _find_statements(prose: str, text: str) -> Iterator[re.Match[str]]:
    """Yield the statements around each telling word of the prose."""
    for word in _ANY_WORD.finditer(prose):
        start = max(word.start() - _CONTEXT_LENGTH, 0)
        for pattern in _STATEMENTS:
            matches = pattern.finditer(text, start, word.end() + _CONTEXT_LENGTH)
            yield from (match for match in matches if match.start("word") == word.start())


def _parse_numbers(ids: str, series: str) -> Iterator[int]:
    """Yield the numbers in a list of ids. A bare number counts if it is padded, or follows an id of the series."""
    previous = None
    for match in _LISTED_ID.finditer(ids):
        prefix = (match["series"] or "").upper().removesuffix("S")
        is_named = prefix in (series.removesuffix("S"), "DECISION", "NUMBER")
        is_padded = match["number"].startswith("0") and not (match["series"] or "").isupper()
        if not (is_named or is_padded or (previous is not None and not prefix)):
            previous = None
            continue
        number = int(match["number"])
        if match["range"] and previous is not None and number - previous < _MAX_RANGE_LENGTH:
            yield from range(previous + 1, number)
        yield number
        previous = number
