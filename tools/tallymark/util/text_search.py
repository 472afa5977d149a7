"""Fast searches of a long text.

A regex with no literal start is tried at every character, so these functions first locate candidates with `find`.
"""

import re
from collections.abc import Iterable, Iterator
from functools import cache, lru_cache

_ANY_TEXT = re.compile(".+")


def _to_ascii_bytes(text: str) -> bytes:
    """Encode a text with one byte for each character, so that offsets do not change."""
    return text.encode("ascii", "replace")


@cache
def _build_class_table(character_class: str) -> bytes:
    """Return a table for `bytes.translate` that maps the ASCII members of a class to `a`, and all else to a space."""
    table = bytearray(b" " * 256)
    for code in range(128):
        if re.fullmatch(character_class, chr(code)):
            table[code] = ord("a")
    return bytes(table)


def find_character_runs(text: str, character_class: str, min_length: int) -> Iterator[re.Match[str]]:
    """Yield each long enough run of the ASCII characters in a regex class such as `[0-9a-f]`."""
    classified = _to_ascii_bytes(text).translate(_build_class_table(character_class)) + b" "
    shortest_run = b"a" * min_length
    end = 0
    while (start := classified.find(shortest_run, end)) >= 0:
        end = classified.index(b" ", start)
        yield from _ANY_TEXT.finditer(text, start, end)


@lru_cache(maxsize=1)  # One text is often searched many times in a row.
def _to_lowercase_bytes(text: str) -> bytes:
    return _to_ascii_bytes(text).lower()


def find_matches_at_stems(pattern: re.Pattern[str], text: str, stems: Iterable[bytes]) -> Iterator[re.Match[str]]:
    """Yield the matches that start with one of the stems, in any letter case. The stems must be in lower case."""
    lowercase = _to_lowercase_bytes(text)
    end = 0
    for start in sorted(offset for stem in stems for offset in _find_offsets(lowercase, stem)):
        if start >= end and (match := pattern.match(text, start)):
            end = match.end()
            yield match


def match_lines_containing(keyword: str, pattern: re.Pattern[str], text: str) -> Iterator[re.Match[str]]:
    """Yield the pattern's match on each line that contains the keyword.

    The pattern is matched from the newline before the line, so each such line needs a newline on both sides.
    """
    line_end = 0
    while (offset := text.find(keyword, line_end)) >= 0:
        line_end = text.index("\n", offset)
        if match := pattern.match(text, text.rindex("\n", 0, offset)):
            yield match


def iter_word_offsets(text: str, word: str, joiners: str = "_") -> Iterator[int]:
    """Yield each offset at which a text has the word, with no letter, digit or joiner on either side."""
    offset = -1
    while (offset := text.find(word, offset + 1)) >= 0:
        end = offset + len(word)
        neighbours = text[max(0, offset - 1) : offset] + text[end : end + 1]
        if not any(character.isalnum() or character in joiners for character in neighbours):
            yield offset


def has_token(text: str, token: str) -> bool:
    """Tell whether a text has the token, with no letter, digit, underscore or hyphen on either side."""
    return next(iter_word_offsets(text, token, joiners="_-"), None) is not None


def _find_offsets(data: bytes, word: bytes) -> Iterator[int]:
    offset = -1
    while (offset := data.find(word, offset + 1)) >= 0:
        yield offset
