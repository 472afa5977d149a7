"""Lists of ids: `E1, E2 and E4`, `E1–E3`, `D-023 / D-032`."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from tallymark.model.document import Span, span_at
from tallymark.model.ids import ID, key_of, prefix_of

_DECORATION = r"[ \t*_`\"'\[\]]*+"
# `D-023-era` and `D3.js` run on, where `E1-E3` is a range.
WHOLE_ID = rf"(?P<id>{ID})(?!-(?!{ID}|[0-9])[^\W_]|\.[^\W_])"
_ITEM = re.compile(rf"{_DECORATION}(?:\n{_DECORATION})?{WHOLE_ID}")
_LEAD = re.compile(r"[ *_]*+(?:\(|in part,|both\b|entr(?:y|ies)\b)")
_JOINT = re.compile(
    rf"{_DECORATION}(?:\([^()]{{0,200}}\){_DECORATION})?(?:\n *+)?"
    rf"(?:(?P<range>[-–]|(?<! )—|\.\.\.?|…|to\b|through\b)|[,;/·&+](?:\s*+(?:and|or)\b)?|and\b|or\b)"
)
# `E1; E2 still stands`, `E1 - E2 in turn` and `E1, and E2 says why` each list one id.
_NEW_CLAUSE = re.compile(
    rf"(?:;| [-–]) +{ID}(?:'s)? +(?!and\b|or\b)[a-z]"
    rf"|,(?: and)? +{ID} +(?:is|still|did|had|will|can|(?!plus|thus|unless)[a-z]{{2,}}s)\b"
)
_SHORT_RANGE = re.compile(r"[-–](?P<number>[0-9]{1,64})(?![^\W_])")


class Listed(NamedTuple):
    id: str
    offset: int


class IdLists:
    """A range stands for its two ends and the ids between them that exist; a gap is for `numbering` to report."""

    def __init__(self, ids: Iterable[str]) -> None:
        self._spellings = {key_of(id): id for id in ids}
        self._keys = sorted(key for key in self._spellings if key.numbered)
        self.series = {key.series for key in self._keys}

    def _between(self, first: Listed, last: Listed) -> list[Listed]:
        low, high = key_of(first.id), key_of(last.id)
        keys = self._keys[bisect_right(self._keys, low) : bisect_left(self._keys, high)]
        return [
            Listed(self._spellings[key], first.offset) for key in keys if low.series == high.series and not key.letter
        ]

    def all_in(self, text: str) -> tuple[str, ...]:
        """The ids of each list in the text."""
        lists = (self.read(text, match.start(), len(text)) for match in re.finditer(rf"(?<![^\W_]){ID}", text))
        return tuple(dict.fromkeys(listed.id for found in lists for listed in found))

    def read(self, text: str, start: int, end: int, links: Sequence[Span] = ()) -> list[Listed]:
        """The list that stands at `start`. An id that opens the text of one of the `links` stands for all of it."""
        found: list[Listed] = []
        joint: re.Match[str] | None = None
        if lead := _LEAD.match(text, start, end):
            start = lead.end()
        while item := _ITEM.match(text, start, end):
            listed, start = Listed(item["id"], item.start("id")), item.end()
            if (
                joint
                and (clause := _NEW_CLAUSE.search(text, joint.start(), min(end, start + 20)))
                and clause.start() < listed.offset
            ):
                break
            if joint and joint["range"]:
                found += self._between(found[-1], listed)
            found.append(listed)
            if short := _SHORT_RANGE.match(text, start, end):
                last = Listed(prefix_of(listed.id) + short["number"], listed.offset)
                found += [*self._between(listed, last), last]
                start = short.end()
            link = span_at(links, listed.offset)
            if not (joint := _JOINT.match(text, start, end) or (link and _JOINT.match(text, link.end, end))):
                break
            start = joint.end()
        return found
