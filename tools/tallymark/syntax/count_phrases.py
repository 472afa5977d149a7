"""Phrases that read as a count, such as `fourteen ADRs`, and that no marker binds."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from tallymark.model.document import Document, Span, find_sentence_around, find_span_at, find_spans_within
from tallymark.model.record import Record
from tallymark.util.numerals import NUMBER_WORD_PATTERN, Numeral, parse_trailing_number
from tallymark.util.regexes import lazy_regex
from tallymark.util.values import strip_emphasis

_SPACE = r"(?=[*_`]*+(?:[ \n]|&nbsp;))"
_GAP = r"(?:[*_` ]|&nbsp;)*+\n?[*_` ]*+"
_NUMBER_END = lazy_regex(rf"(?i)(?:[0-9]|(?<![^\W_])(?:{NUMBER_WORD_PATTERN})){_SPACE}")
_NEXT_WORDS = lazy_regex(rf"(?:{_SPACE}{_GAP}[^\W\d_](?:[^\W_]|['’-][^\W_])*+){{1,5}}")
_WORD = lazy_regex(r"(?<![&\w])[^\W\d_](?:[^\W_]|['’-][^\W_])*+")
_SMALL_WORDS = lazy_regex(
    rf"(?i)of|the|an?|and|or|to|in|on|at|by|for|from|with|as|is|are|was|were|has|have|had|that|which|its|their|these|"
    rf"those|per|than|then|not|no|it|this|but|if|when|so|more|fewer|less|{NUMBER_WORD_PATTERN}"
)
# What makes a number rough, a bound, the end of a range, a year, or the name of something.
_NO_COUNT = lazy_regex(
    rf"(?i)(?:[~≈≥≤<>±#§$€£=/]=? ?|\w[-–/:.]|[0-9] ?[-–] |(?:[0-9]|\b(?:{NUMBER_WORD_PATTERN})) (?:to|or|through) |"
    r"\bbetween \w+ and |"
    r"\b(?:about|around|roughly|approx\.?|approximately|nearly|almost|some|over|under|than|least|most|up to|circa|"
    r"step|section|chapter|version|level|phase|tier|layer|page|line|rule|item|table|figure|no\.|adr|decision|entry|"
    r"exit|http|python|last|first|next|top|latest|no|every|any|each|per) )\Z"
)
_A_YEAR = lazy_regex(r"(?i)\b(?:in|the|from|of|since|early|late|all|[0-9]+,) (?:19|20)[0-9]{2}\Z")
_A_MARKER = lazy_regex(r"<!--[-\s]*+=")
_PAST = lazy_regex(
    r"(?i)\b(?:was|were|had|held|took|found|added|started|began|at th\w+ time|back then|then|originally|initially|"
    r"previously|formerly|once|until|as of|ago|used to|earlier|would|if|when|"
    r"at a time|at once|(?:19|20)[0-9]{2}|v[0-9.]+)\b"
)
_SENTENCE_END = lazy_regex(r"[.!?;][*_]*(?:\s|\Z)")
_REACH = 200


class CountPhrase(NamedTuple):
    """`words` follow the number, as far as they can name one thing. A marker would go at `at`."""

    document: Document
    numeral: Numeral
    start: int
    marker_offset: int
    words: tuple[str, ...]

    def format_with_words(self, count: int) -> str:
        return " ".join((self.numeral.text, *self.words[:count]))

    @property
    def is_in_heading_or_label(self) -> bool:
        """Whether it is in a heading or a link's label, by which other text finds its way."""
        heading, span = (
            self.document.find_heading_before(self.start),
            find_span_at(self.document.link_spans, self.start),
        )
        is_a_label = span and any(link.label for link in self.document.find_links_in(span))
        return bool(is_a_label or (heading and self.start < heading.end))

    @property
    def is_past_or_hypothetical(self) -> bool:
        """Whether its sentence tells of another time, or of a mere case."""
        prose, block = (
            self.document.prose,
            find_span_at(self.document.blocks, self.marker_offset - 1) or Span(self.start, self.marker_offset),
        )
        limits = Span(max(block.start, self.start - _REACH), min(block.end, self.marker_offset + _REACH))
        start, end = find_sentence_around(prose, Span(self.start, self.marker_offset), limits, _SENTENCE_END)
        return bool(_PAST.search(prose, start, self.start) or _PAST.search(prose, self.marker_offset, end))


def find_unmarked_counts(record: Record, path: str) -> Iterator[CountPhrase]:
    """Those outside entries and code."""
    document, done = record.documents[path], 0
    entries = [entry.span for entry in record.entries_by_path.get(path, ())]
    for start, end in (*entries, Span(len(document.prose), 0)):
        for number in _NUMBER_END.finditer(document.prose, done, start):
            if phrase := _phrase(document, number.end()):
                yield phrase
        done = end


def _phrase(document: Document, end: int) -> CountPhrase | None:
    prose, block = document.prose, find_span_at(document.blocks, end - 1)
    following = block and _NEXT_WORDS.match(prose, end, block.end)
    if not block or not following:
        return None
    found = list(_WORD.finditer(prose, end, following.end()))
    words = found[: next((index for index, word in enumerate(found) if _SMALL_WORDS.fullmatch(word[0])), None)]
    before = " ".join(
        strip_emphasis(prose[max(block.start, end - _REACH) : end].replace("~", "≈")).replace("≈≈", "").split()
    )
    if (
        not words
        or find_span_at(document.code_spans, words[0].start())
        or not (numeral := parse_trailing_number(before))
    ):
        return None
    code = find_span_at(document.code_spans, end - 1)
    is_whole = numeral.value.isdigit() and not re.match("0[0-9]", numeral.value)
    if not is_whole or (code and prose[slice(*code)].strip("` ") != numeral.text) or _A_YEAR.search(before):
        return None
    if _NO_COUNT.search(before[: -len(numeral.text)][-40:]):
        return None
    for comment in find_spans_within(document.comments, Span(end, min(block.end, words[-1].end() + 3))):
        is_own = comment.start < words[0].start() or "historic" in document.source.text[slice(*comment)].lower()
        if is_own and _A_MARKER.match(document.source.text, comment.start):
            return None
    at = end + len(re.match(r"[*_`]*", prose[end : end + 6])[0])  # type: ignore[index]
    return CountPhrase(
        document, numeral, max(block.start, end - len(numeral.text)), at, tuple(word[0] for word in words)
    )
