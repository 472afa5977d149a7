"""Find the numbers in a document that stand before a plural noun."""

import re
from bisect import bisect_left
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from tallymark.model.document import Document, Span, find_span_at
from tallymark.model.statements import CountStatement, PathStatement
from tallymark.parse.statements.lists import count_introduced_items
from tallymark.parse.statements.passages import Passages
from tallymark.syntax.count_phrases import find_count_phrases
from tallymark.util.numerals import parse_trailing_number
from tallymark.util.regexes import lazy_regex
from tallymark.util.text_search import find_matches_at_stems

_MAX_WORDS = 4
_MAX_DIGITS = 6
_MAX_NUMBER_LENGTH = 40
_MAX_DISTANCE_TO_PATH = 150
_IRREGULAR_PLURALS = ("children", "criteria", "people", "schemata")
# These nouns measure something, and name no set.
_UNITS = frozenset(
    """bits bytes cents characters chars days dollars hours lines milliseconds minutes mins months ms pixels seconds
    secs spaces times tokens weeks words years""".split()  # noqa: SIM905
)
_WORD = lazy_regex(r"[^\W\d_]+")
# Matches the start of a remark in a line of a code block, such as `# ` or `(`.
_REMARK_START = lazy_regex(r"#|//|←|<-|\(|—| - |\S  ")


def find_count_statements(passages: Passages, paths: Sequence[PathStatement]) -> Iterator[CountStatement]:
    """Yield the counts in prose and in the remarks of text blocks. `paths` are the document's, in order."""
    document = passages.readable_document
    for span in passages.spans:
        for phrase in find_count_phrases(document, span.start, span.end):
            words = _cut_after_plural([word.lower() for word in phrase.words[:_MAX_WORDS]])
            if not words or words[-1] in _UNITS or len(phrase.numeral.value) > _MAX_DIGITS:
                continue
            number = Span(phrase.start, phrase.start + len(phrase.numeral.text))
            if passages.text[number.start : number.end] != phrase.numeral.text or _is_in_command(document, number):
                continue
            mention = _read_mention_at(passages.text, number, words)
            if not mention:
                continue
            yield CountStatement(
                quote=passages.quote(number.start, number.end),
                value=int(phrase.numeral.value),
                words=words,
                named_paths=_list_named_paths(document, number, paths),
                line_words=tuple(sorted(mention.line_words)),
                list_size=mention.list_size,
            )


def _cut_after_plural(words: list[str]) -> tuple[str, ...]:
    """Return the words up to and including the first plural noun, or none if there is no such noun."""
    for index, word in enumerate(words):
        is_regular_plural = word.endswith("s") and not word.endswith(("ss", "us", "is", "'s", "’s"))
        if is_regular_plural or word in _IRREGULAR_PLURALS:
            return tuple(words[: index + 1])
    return ()


def _is_in_command(document: Document, number: Span) -> bool:
    """Tell whether a number is in a code block, and not in a remark at the end of its line."""
    if not find_span_at(document.fence_spans, number.start):
        return False
    line_start = max(document.source.find_line_start(number.start), number.start - _MAX_DISTANCE_TO_PATH)
    return not _REMARK_START.search(document.prose, line_start, number.start)


def _list_named_paths(document: Document, number: Span, paths: Sequence[PathStatement]) -> tuple[str, ...]:
    """Return the paths and link targets that are near a number, in its paragraph or in its line."""
    block = find_span_at(document.blocks, number.start) or number
    start = min(block.start, document.source.find_line_start(number.start))
    end = max(block.end, document.source.find_line_end(number.start))
    nearby = Span(max(start, number.start - _MAX_DISTANCE_TO_PATH), min(end, number.end + _MAX_DISTANCE_TO_PATH))
    first = bisect_left(paths, nearby.start, key=lambda statement: statement.quote.span.start)
    last = bisect_left(paths, nearby.end, key=lambda statement: statement.quote.span.start)
    targets = (link.target.partition("#")[0] for link in document.find_links_in(nearby) if ":" not in link.target)
    return tuple(dict.fromkeys([*(statement.path for statement in paths[first:last]), *filter(None, targets)]))


class CountMention(NamedTuple):
    """A number before some words, as it can be found in any version of a document without parsing that."""

    value: int
    line_words: frozenset[str]  # The other words of its line, by which the same count is known in another version.
    list_size: int | None  # The size of the list that it introduces.


def _read_mention_at(text: str, number: Span, words: Sequence[str]) -> CountMention | None:
    match = _compile_words(words).search(text, number.end, number.end + _MAX_DISTANCE_TO_PATH)
    return _read_mention(text, match) if match else None


def find_count_mentions(text: str, words: Sequence[str]) -> Iterator[CountMention]:
    """Yield each number of a text that stands before these words."""
    pattern = _compile_words(words)
    matches = (
        find_matches_at_stems(pattern, text, [words[0].encode()]) if words[0].isascii() else pattern.finditer(text)
    )
    return filter(None, (_read_mention(text, match) for match in matches))


def _compile_words(words: Sequence[str]) -> re.Pattern[str]:
    return re.compile(r"(?i)" + r"[\s*_]+".join(map(re.escape, words)) + r"\b")


def _read_mention(text: str, words: re.Match[str]) -> CountMention | None:
    before = text[max(0, words.start() - _MAX_NUMBER_LENGTH) : words.start()]
    before_number_end = before.rstrip("*_` \n")
    if before == before_number_end or not before_number_end[-1:].isalnum():
        return None
    numeral = parse_trailing_number(before_number_end)
    if not numeral or not numeral.value.isdigit() or len(numeral.value) > _MAX_DIGITS:
        return None
    number_start = words.start() - len(before) + len(before_number_end) - len(numeral.text)
    line_before = text[max(0, number_start - _MAX_DISTANCE_TO_PATH) : number_start].rpartition("\n")[2]
    line_after = text[words.start() : words.start() + _MAX_DISTANCE_TO_PATH].partition("\n")[0]
    line_words = frozenset(_WORD.findall(f"{line_before} {line_after}".lower()))
    return CountMention(int(numeral.value), line_words, count_introduced_items(text, number_start, words.end()))
