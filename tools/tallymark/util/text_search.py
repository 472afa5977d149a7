"""Quick searches of a long text. A pattern with no literal start tries each character, and `find` does not."""

import re
from collections.abc import Iterable, Iterator
from functools import cache

_ALL = re.compile(".+")


def _bytes(text: str) -> bytes:
    """One byte for each character, so offsets stay."""
    return text.encode("ascii", "replace")


@cache
def _classes(characters: str) -> bytes:
    return bytes(ord("a" if re.fullmatch(characters, chr(code)) and code < 128 else " ") for code in range(256))


def find_character_runs(text: str, characters: str, shortest: int) -> Iterator[re.Match[str]]:
    """Each run of a class of ASCII characters that is long enough."""
    classes, wanted, end = _bytes(text).translate(_classes(characters)) + b" ", b"a" * shortest, 0
    while (start := classes.find(wanted, end)) >= 0:
        yield from _ALL.finditer(text, start, end := classes.index(b" ", start))


def find_matches_at_stems(pattern: re.Pattern[str], text: str, stems: Iterable[bytes]) -> Iterator[re.Match[str]]:
    """The matches of a pattern that starts with one of these words, in any letter case."""
    lower, end = _bytes(text).lower(), 0
    for start in sorted(at for stem in stems for at in _offsets(lower, stem)):
        if start >= end and (match := pattern.match(text, start)):
            end = match.end()
            yield match


def match_lines_containing(sign: str, pattern: re.Pattern[str], text: str) -> Iterator[re.Match[str]]:
    """The matches of a pattern that takes one whole line with that sign, from the line end before it."""
    end = 0
    while (at := text.find(sign, end)) >= 0:
        end = text.index("\n", at)
        if match := pattern.match(text, text.rindex("\n", 0, at)):
            yield match


def _offsets(data: bytes, word: bytes) -> Iterator[int]:
    at = -1
    while (at := data.find(word, at + 1)) >= 0:
        yield at
