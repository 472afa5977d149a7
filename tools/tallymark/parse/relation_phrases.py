"""Match the words around a relation's verb: negations, asides, empty values and the end of the statement."""

import re
from collections.abc import Iterator
from typing import cast

from tallymark.model.document import Document, Span, find_sentence_around, find_span_at
from tallymark.model.entries import Entry
from tallymark.parse.fields import FIELD_VALUE_END
from tallymark.syntax.labels import RELATION_VERB, VERB_ASIDE_PATTERN, VERB_STEM_PATTERN
from tallymark.util.regexes import lazy_regex

# How many characters away from a verb its ids are looked for.
MAX_TARGET_DISTANCE = 400
_MAX_STATEMENT_LENGTH = 2000

# A remark between a verb and its object: `, for the cloud,`, ` — on one point —`.
_REMARK_PATTERN = r"[*_]*+(?:,\s(?!in full|fully)[a-z][^,.;:()0-9]{1,60},| [–—] [a-z][^–—.;:0-9]{1,60} [–—](?= ))"
# The words that announce a list: ` the following ADRs`, ` these`.
_ANNOUNCEMENT_PATTERN = r" (?:the following|these)(?: [A-Za-z]{1,20}){0,3}(?=[*_ ]*+[:：])"
# The optional text between a verb and its ids: `/amends:`, ` (in part):`, `.**`, a remark or an announcement.
_VERB_TAIL = lazy_regex(
    rf"(?:(?: ?/ ?| or ){VERB_STEM_PATTERN}e?s)?(?:(?P<remark>{_REMARK_PATTERN})|{VERB_ASIDE_PATTERN})"
    rf"(?:{_ANNOUNCEMENT_PATTERN})?(?P<colon>[*_ ]*+[:：]|\.(?:\*\*|__))?"
)
# The text before a negated verb: `has not yet been `, `isn't `.
_NEGATION = lazy_regex(
    r"(?i)(?:\b(?:not|never|no longer|neither|nor|nothing|without)|n['’]t)[*_ \n]+(?:yet |been |\w+ or )*[*_]*\Z"
)
# A value that names no entry: `none`, `N/A`, `—`, a template's `(leave blank)`, or no text at all.
_EMPTY_VALUE = lazy_regex(
    r"(?i)[\s*_`\"'“(\[]*+(?:(?:none|nothing|no|not|neither|n/?a|null|false|(?<=\()(?:put|leave|fill))\b"
    r"|[-–—~.\]][*_ ]*+(?:[\n·•|]|\Z)|\Z)"
)
# The start of any word that suggests a correction: `superseding`, `deprecated`, `in favour of`.
_CORRECTION_WORD = lazy_regex(
    r"(?<![^\W_])(?![Cc]orrect(?:ly|ness|\b))"
    rf"(?:{VERB_STEM_PATTERN}|(?i:deprecat|withdr[ae]w|revert|in favou?r of))"
)
# The break in `done. Next`. A following `See E2` belongs to the sentence before it.
_SENTENCE_END = lazy_regex(r"[.!?][*_]*+\s+(?![a-z]|See\b)")


def match_verb_tail(prose: str, verb_end: int) -> re.Match[str]:
    """Match the aside and the colon that may come between a verb and its ids. The match may be empty."""
    return cast("re.Match[str]", _VERB_TAIL.match(prose, verb_end))


def is_negated(prose: str, verb_start: int) -> bool:
    """Tell whether a word such as "not" or "never" comes just before a verb."""
    return _NEGATION.search(prose, max(0, verb_start - 40), verb_start) is not None


def is_empty_value(prose: str, start: int, end: int) -> bool:
    """Tell whether the text between two offsets is blank, or starts with a placeholder such as "none" or a dash."""
    return _EMPTY_VALUE.match(prose, start, end) is not None


def find_statement_end(document: Document, last_id_start: int, limit: int) -> int:
    """Return where the statement of a relation ends. Its last id is past the limit if the ids are in a bullet list."""
    line_end = document.source.find_line_end(last_id_start)
    search_end = min(limit, line_end + _MAX_STATEMENT_LENGTH)
    if value_end := FIELD_VALUE_END.search(document.prose, line_end - 1, search_end):
        return value_end.start()
    return limit if last_id_start < limit else line_end


def find_sentence_end(document: Document, start: int, limit: int) -> int:
    """Return the offset after the mark that ends the sentence at `start`, or else the limit. Links end none."""
    limit = min(limit, start + _MAX_STATEMENT_LENGTH)
    for stop in _SENTENCE_END.finditer(document.prose, start, limit):
        if not find_span_at(document.link_spans, stop.start()):
            return stop.start() + 1
    return limit


def find_correction_sentences(document: Document, entry: Entry) -> Iterator[Span]:
    """Yield the sentences of an entry that have a word of correction that is not negated."""
    prose = document.prose
    previous_end = 0
    for word in _CORRECTION_WORD.finditer(prose, entry.span.start, entry.span.end):
        offset = word.start()
        if offset < previous_end or is_negated(prose, offset):
            continue
        block = find_span_at(document.blocks, offset)
        if not block:
            block = Span(document.source.find_line_start(offset), document.source.find_line_end(offset))
        limits = Span(max(block.start, offset - MAX_TARGET_DISTANCE), min(block.end, offset + MAX_TARGET_DISTANCE))
        sentence = find_sentence_around(prose, Span(offset, offset), limits, _SENTENCE_END)
        previous_end = sentence.end
        verb = RELATION_VERB.match(prose, offset) or word
        value_start = match_verb_tail(prose, verb.end()).end()
        if not is_empty_value(prose, value_start, block.end):
            yield sentence
