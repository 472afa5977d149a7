"""Find phrases that state a count, such as `fourteen ADRs`, and that have no marker."""

import re
from collections.abc import Iterator, Sequence
from itertools import takewhile
from typing import NamedTuple

from tallymark.model.document import Document, Span, find_sentence_around, find_span_at, find_spans_within
from tallymark.model.record import Record
from tallymark.syntax.marker_comments import COMMENT_START_PATTERN
from tallymark.util.numerals import NUMBER_WORD_PATTERN, Numeral, parse_trailing_number
from tallymark.util.regexes import lazy_regex
from tallymark.util.values import strip_emphasis

# Matches before a space, which may follow closing emphasis: after the `14` of `**14** ADRs`.
_BEFORE_SPACE_PATTERN = r"(?=[*_`]*+(?:[ \n]|&nbsp;))"
# Matches the spaces and emphasis between two words, such as `** `, with at most one line break.
_WORD_GAP_PATTERN = r"(?:[*_` ]|&nbsp;)*+\n?[*_` ]*+"
# Matches the last digit or word of a number: the `4` of `14 ADRs`, or the `two` of `forty-two ADRs`.
_NUMBER_END = lazy_regex(rf"(?i)(?:[0-9]|(?<![^\W_])(?:{NUMBER_WORD_PATTERN})){_BEFORE_SPACE_PATTERN}")
# Matches up to five words after a number, such as ` open design questions`.
_NEXT_WORDS = lazy_regex(rf"(?:{_BEFORE_SPACE_PATTERN}{_WORD_GAP_PATTERN}[^\W\d_](?:[^\W_]|['’-][^\W_])*+){{1,5}}")
# Matches `ADRs` or `read-back`, but not the `nbsp` of `&nbsp;`.
_WORD = lazy_regex(r"(?<![&\w])[^\W\d_](?:[^\W_]|['’-][^\W_])*+")
# Matches a word that cannot be part of the name of what is counted, such as `of` or `were`.
_STOP_WORD = lazy_regex(
    rf"(?i)of|the|an?|and|or|to|in|on|at|by|for|from|with|as|is|are|was|were|has|have|had|that|which|its|their|these|"
    rf"those|per|than|then|not|no|it|this|but|if|when|so|more|fewer|less|{NUMBER_WORD_PATTERN}"
)
# Matches the end of the text before a number that is not an exact count, such as `about `, `3 to ` or `v`. Such a
# number is an estimate, a bound, the end of a range, a year or part of a name.
_NON_COUNT_PREFIX = lazy_regex(
    rf"(?i)(?:[~≈≥≤<>±#§$€£=/]=? ?|\w[-–/:.]|[0-9] ?[-–] |(?:[0-9]|\b(?:{NUMBER_WORD_PATTERN})) (?:to|or|through) |"
    r"(?<![^\W_])[a-z]+\Z|\bbetween \w+ and |"
    r"\b(?:about|around|roughly|approx\.?|approximately|nearly|almost|some|over|under|than|least|most|up to|circa|"
    r"step|section|chapter|version|level|phase|tier|layer|page|line|rule|item|table|figure|no\.|adr|decision|entry|"
    r"exit|http|python|last|first|next|top|latest|no|every|any|each|per) )\Z"
)
# Matches a name at the end of a text: `OAuth ` anywhere, or `the Pydantic ` inside a sentence.
_TRAILING_NAME = lazy_regex(r"(?:\b[A-Za-z]+[A-Z]|[a-z,] [A-Z])[A-Za-z]* \Z")
# Matches `since 2024` at the end of a text.
_TRAILING_YEAR = lazy_regex(r"(?i)\b(?:in|the|from|of|since|early|late|all|[0-9]+,) (?:19|20)[0-9]{2}\Z")
# Matches the `<!--=` of `<!--=DRV-01-->`.
_MARKER_START = lazy_regex(rf"{COMMENT_START_PATTERN}[-\s]*+[=~]")
# Matches a sign that a sentence is not about the present, such as `were`, `would`, `2024` or `v1.2`.
_PAST_OR_HYPOTHETICAL = lazy_regex(
    r"(?i)\b(?:was|were|had|held|took|found|added|started|began|at th\w+ time|back then|then|originally|initially|"
    r"previously|formerly|once|until|as of|ago|used to|earlier|would|if|when|"
    r"at a time|at once|(?:19|20)[0-9]{2}|v[0-9.]+)\b"
)
# Matches `. ` or `!** `.
_SENTENCE_END = lazy_regex(r"[.!?;][*_]*(?:\s|\Z)")
# Matches the `**` that closes `**14**`, or nothing.
_CLOSING_EMPHASIS = lazy_regex(r"[*_`]*")

_CONTEXT_LENGTH = 200  # The most characters that are read on each side of a number.


class CountPhrase(NamedTuple):
    """A number in prose, with the words that say what it counts."""

    document: Document
    numeral: Numeral
    start: int  # The offset of the number.
    marker_offset: int  # Where a marker would go: after the number and any emphasis that closes there.
    words: tuple[str, ...]  # The words after the number, up to the first that cannot be part of a name.

    def format_with_words(self, count: int) -> str:
        """Return the number as it is written, followed by the first `count` words."""
        return " ".join((self.numeral.text, *self.words[:count]))

    @property
    def is_in_heading_or_label(self) -> bool:
        """Whether it is in a heading or a reference-style link, whose text other places refer to."""
        link_span = find_span_at(self.document.link_spans, self.start)
        if link_span and any(link.label for link in self.document.find_links_in(link_span)):
            return True
        heading = self.document.find_heading_before(self.start)
        return heading is not None and self.start < heading.end

    @property
    def follows_name(self) -> bool:
        """Whether its digits follow a name, and so are likely to be a version, as in `the Pydantic 2 models`."""
        if not self.numeral.text.isdigit() or self.is_in_heading_or_label:
            return False
        return _TRAILING_NAME.search(self.document.prose, max(self.start - 60, 0), self.start) is not None

    @property
    def is_past_or_hypothetical(self) -> bool:
        """Whether its sentence is about another time or an imagined case."""
        prose = self.document.prose
        number = Span(self.start, self.marker_offset)
        block = find_span_at(self.document.blocks, number.end - 1) or number
        limits = Span(max(block.start, number.start - _CONTEXT_LENGTH), min(block.end, number.end + _CONTEXT_LENGTH))
        sentence = find_sentence_around(prose, number, limits, _SENTENCE_END)
        return bool(
            _PAST_OR_HYPOTHETICAL.search(prose, sentence.start, number.start)
            or _PAST_OR_HYPOTHETICAL.search(prose, number.end, sentence.end)
        )


def find_unmarked_counts(record: Record, path: str) -> Iterator[CountPhrase]:
    """Yield a document's count phrases that have no marker, except those in entries and in code."""
    document = record.documents[path]
    bound_spans = record.template_value_spans.get(path, ())
    position = 0
    for entry in record.entries_by_path.get(path, ()):
        yield from find_count_phrases(document, position, entry.span.start, bound_spans)
        position = entry.span.end
    yield from find_count_phrases(document, position, len(document.prose), bound_spans)


def find_count_phrases(
    document: Document, start: int, end: int, bound_spans: Sequence[Span] = ()
) -> Iterator[CountPhrase]:
    """Yield the count phrases between two offsets that have no marker and are not in code or in `bound_spans`."""
    for number in _NUMBER_END.finditer(document.prose, start, end):
        if find_span_at(bound_spans, number.start()):
            continue
        if phrase := _read_phrase(document, number.end()):
            yield phrase


def _read_phrase(document: Document, number_end: int) -> CountPhrase | None:
    """Return the phrase of the number that ends at an offset, or None if it is not a count or has a marker."""
    block = find_span_at(document.blocks, number_end - 1)
    if not block:
        return None
    words = _read_counted_words(document.prose, number_end, block.end)
    if not words or find_span_at(document.code_spans, words[0].start()):
        return None
    numeral = _read_exact_count(document, block, number_end)
    if not numeral or _has_marker(document, block, number_end, words):
        return None
    closing_emphasis = _CLOSING_EMPHASIS.match(document.prose, number_end, number_end + 6)
    return CountPhrase(
        document=document,
        numeral=numeral,
        start=max(block.start, number_end - len(numeral.text)),
        marker_offset=closing_emphasis.end() if closing_emphasis else number_end,
        words=tuple(word[0] for word in words),
    )


def _read_counted_words(prose: str, number_end: int, block_end: int) -> list[re.Match[str]]:
    """Return the words after a number, up to the first stop word."""
    next_words = _NEXT_WORDS.match(prose, number_end, block_end)
    if not next_words:
        return []
    words = _WORD.finditer(prose, number_end, next_words.end())
    return list(takewhile(lambda word: not _STOP_WORD.fullmatch(word[0]), words))


def _read_exact_count(document: Document, block: Span, number_end: int) -> Numeral | None:
    """Return the number that ends at an offset, if it is a whole number and its context lets it be an exact count."""
    text = document.prose[max(block.start, number_end - _CONTEXT_LENGTH) : number_end]
    # A single `~` means "about", and must survive `strip_emphasis`. A double one is strikethrough.
    text = strip_emphasis(text.replace("~", "≈")).replace("≈≈", "")
    text = " ".join(text.split())
    numeral = parse_trailing_number(text)
    if not numeral or not numeral.value.isdigit() or re.match("0[0-9]", numeral.value):
        return None
    code_span = find_span_at(document.code_spans, number_end - 1)
    if code_span and document.prose[code_span.start : code_span.end].strip("` ") != numeral.text:
        return None
    text_before_number = text[: -len(numeral.text)]
    if _TRAILING_YEAR.search(text) or _NON_COUNT_PREFIX.search(text_before_number[-40:]):
        return None
    return numeral


def _has_marker(document: Document, block: Span, number_end: int, words: list[re.Match[str]]) -> bool:
    """Tell whether a marker follows the number. `<!--=historic-->` may also stand among its words, or just after."""
    text = document.source.text
    phrase_span = Span(number_end, min(block.end, words[-1].end() + 3))
    for comment in find_spans_within(document.comments, phrase_span):
        is_for_number = comment.start < words[0].start() or "historic" in text[comment.start : comment.end].lower()
        if is_for_number and _MARKER_START.match(text, comment.start):
            return True
    return False
