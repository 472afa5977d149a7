"""Mentions of ids, in any document."""

import re
from collections.abc import Iterable, Iterator, Sequence

from tallymark.model.document import Document, Span, find_span_at
from tallymark.model.ids import ADR_SERIES, ID_NUMBER_PATTERN, ID_PATTERN, get_id_prefix, parse_id, parse_user_id
from tallymark.model.record import IdMention
from tallymark.util.regexes import lazy_regex

# Part of a longer name: `D3.js`, `E2150000-…`, `E_E1`, `run-E12`, `docs/E7/`. A range or a list is not.
_BEFORE = lazy_regex(r"(?:[^\W_]|[^\W_]_|[^\W\d_][-./]|[#=$%&@\\])\Z")
_AFTER = lazy_regex(rf"[-./](?!{ID_PATTERN}|[0-9]+(?![\w.-]))[^\W_]|\.[0-9]|_[^\W_]")
_ENDS_IN_AN_ID = lazy_regex(rf"{ID_PATTERN}[-/]\Z")
_RETIRED = lazy_regex(r"(?i)(?<!not )(?<!never )(?<!n't )\bretired\b")
# After one of these, an id says where or why something was retired.
_NO_LONGER_THE_OBJECT = lazy_regex(r"(?i)\b(?:in|by|after|see|as|since|because|for|per|under|from|with|when)\b|;")
_PRONOUN = lazy_regex(
    r"(?i)\W*(?:it|they|both|all|(?:this|that|these|those|the|its|their) (?:id|row|claim|entr)|th[eo]se (?:were|are))"
)
_OF_ANOTHER = lazy_regex(
    r"(?:\w['’]s|\w/[\w.-]+`?|[a-z,] [A-Z][A-Za-z]+|(?i:e\.g\.|example|such as|upstream),?) [*_`]*\Z"
)
_SENTENCE = lazy_regex(r"(?s).+?(?:[.!?](?=[*_)]*+\s)|\Z)")


class MentionReader:
    """Finds the ids of known series. Whether a series has a hyphen is as the record spells it."""

    def __init__(self, ids: Iterable[str], in_files: bool) -> None:
        """Where entries are `in_files`, what a link leads to counts, not what it says."""
        self._ids, self._in_files = set(ids), in_files
        self._keys = set(map(parse_id, self._ids))
        prefixes = {
            get_id_prefix(id) for id in self._ids if parse_id(id).is_numbered and parse_id(id).series != ADR_SERIES
        }
        if any(key.series == ADR_SERIES and key.is_numbered for key in self._keys):
            prefixes.add("ADR[- ]?#?")
        if not in_files and any(id.isdigit() for id in self._ids):
            prefixes.add("[Dd]ecision #?")
        self._pattern = re.compile(rf"(?:{'|'.join(sorted(prefixes)) or '(?!)'}){ID_NUMBER_PATTERN}")

    def read_mentions(self, document: Document, ignored: Sequence[Span]) -> Iterator[IdMention]:
        """The mentions that are not spelled exactly like an id that exists."""
        prose = document.prose
        retired: dict[Span, set[str]] = {}
        for match in self._pattern.finditer(prose):
            id, at = match[0], match.start()
            if id in self._ids or find_span_at(ignored, at) or not is_standalone_id(prose, match):
                continue
            if not get_id_prefix(id).endswith("-") and find_span_at(document.code_spans, at):
                continue
            key = parse_user_id(id)
            if key in self._keys or not key.is_numbered:
                continue
            block = find_span_at(document.blocks, at) or Span(at, at)
            if block not in retired:
                retired[block] = self._retired(prose[block.start : block.end])
            sure = key.series != ADR_SERIES or not (id[0] in "Dd" or key.number == 0 or self._is_anothers(document, at))
            yield IdMention(id, key, document.source.to_place(at), id in retired[block], sure)

    def _is_anothers(self, document: Document, at: int) -> bool:
        """Every project has an ADR 12, and people cite those of others."""
        span = find_span_at(document.link_spans, at)
        if span and (self._in_files or any("://" in link.target for link in document.find_links_in(span))):
            return True
        return _OF_ANOTHER.search(document.prose, max(0, at - 60), at) is not None

    def _retired(self, paragraph: str) -> set[str]:
        """The ids that a paragraph says were retired. `The old server was retired in E9` retires none."""
        retired: set[str] = set()
        earlier: list[str] = []
        for sentence in _SENTENCE.findall(paragraph) if _RETIRED.search(paragraph) else ():
            if word := _RETIRED.search(sentence):
                objects = _NO_LONGER_THE_OBJECT.split(sentence[word.end() :], maxsplit=1)[0]
                retired.update(self._pattern.findall(sentence[: word.start()] + objects))
                retired.update(earlier if _PRONOUN.match(sentence) else ())
            earlier = self._pattern.findall(sentence) or earlier
        return retired


def is_standalone_id(prose: str, match: re.Match[str]) -> bool:
    before = prose[max(0, match.start() - 40) : match.start()]
    if _BEFORE.search(before[-2:]) and not _ENDS_IN_AN_ID.search(before):
        return False
    return not _AFTER.match(prose, match.end())
