"""Lists of ids: `E1, E2 and E4`, `E1–E3`, `D-023 / D-032`."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterable
from typing import NamedTuple

from tallymark.model.ids import ID, key_of, prefix_of

_DECORATION = r"[ \t*_`\"'\[\]]*+"
# `D-023-era` and `D3.js` run on, where `E1-E3` is a range.
WHOLE_ID = rf"(?P<id>{ID})(?!-(?!{ID}|[0-9])[^\W_]|\.[^\W_])"
_ITEM = re.compile(rf"{_DECORATION}(?:\n{_DECORATION})?{WHOLE_ID}")
_JOINT = re.compile(
    rf"{_DECORATION}(?:\([^()]{{0,200}}\){_DECORATION})?(?:\n *+)?"
    rf"(?:(?P<range>[-–]|\.\.\.?|…|to\b|through\b)|[,;/·&+](?:\s*+(?:and|or)\b)?|and\b|or\b)"
)
# `E1; E2 still stands`, `E1 - E2 says why` and `E1, E2 is unrelated` each list one id.
_NEW_CLAUSE = re.compile(
    rf"[-–;] +{ID}(?:'s)? +(?!and\b|or\b)[a-z]|\S +{ID} +(?:is|was|has|does|did|still|stands|stays|remains)\b"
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

    def read(self, text: str, start: int, end: int) -> list[Listed]:
        """The list that stands at `start`."""
        found: list[Listed] = []
        joint = None
        while item := _ITEM.match(text, start, end):
            listed, start = Listed(item["id"], item.start("id")), item.end()
            if joint and _NEW_CLAUSE.match(text, joint.end() - 1, end):
                break
            if joint and joint["range"]:
                found += self._between(found[-1], listed)
            found.append(listed)
            if short := _SHORT_RANGE.match(text, start, end):
                last = Listed(prefix_of(listed.id) + short["number"], listed.offset)
                found += [*self._between(listed, last), last]
                start = short.end()
            if not (joint := _JOINT.match(text, start, end)):
                break
            start = joint.end()
        return found
