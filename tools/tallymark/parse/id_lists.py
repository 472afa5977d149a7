"""Lists of ids: `E1, E2 and E4`, `E1–E3`, `D-023 / D-032`."""

import re
from bisect import bisect_left, bisect_right

from tallymark.model.document import Document, Source, span_at
from tallymark.model.ids import ADR, ID, key_of, prefix_of
from tallymark.parse.names import DECORATION, Named, Names
from tallymark.util.regexes import regex

_LEAD = regex(r"[ *_]*+(?:\(|in part,|both\b|entr(?:y|ies)\b(?! #?[0-9])|(?:decision|record|row)s? (?=[A-Z]))")
_JOINT = regex(
    rf"(?: [\"“][^\"”\n]{{1,200}}[\"”]| ?§ ?[0-9.]*[0-9]| in (?:full|part)\b)?"
    rf"{DECORATION}(?:\([^()]{{0,200}}\){DECORATION})?(?:\n *+)?"
    rf"(?:(?P<range>[-–]|(?<! )—|\.\.\.?|…|to\b|through\b)|[,;/·&+](?:\s*+(?:and|or)\b)?|and\b|or\b|as well as\b)"
    r"(?: (?:also|partly|partially|parts? of)\b)?"
)
_A_BREAK = regex(r"[ `*_]*(?P<range>(?!))?<br ?/?>")
# `E1; E2 still stands`, `E1 - E2 in turn` and `E1, and E2 says why` each list one id.
_NEW_CLAUSE = regex(
    rf"(?:;| [-–]) +{ID}(?:'s)? +(?!and\b|or\b)[a-z]"
    rf"|,(?: and)? +{ID} +(?:is|still|did|had|will|can|(?!plus|thus|unless)[a-z]{{2,}}s)\b"
)
_SHORT_RANGE = regex(r"[-–](?P<number>[0-9]{1,64})(?![^\W_])")


class IdLists:
    """A range stands for its two ends and the ids between them that exist; a gap is for `numbering` to report."""

    def __init__(self, names: Names) -> None:
        self.names = names
        self._keys = sorted(key for key in names.spellings if key.numbered)

    def _between(self, first: Named, last: Named) -> list[Named]:
        low, high = key_of(first.id), key_of(last.id)
        keys = self._keys[bisect_right(self._keys, low) : bisect_left(self._keys, high)]
        inside = (key for key in keys if low.series == high.series and not key.letter)
        return [first._replace(id=self.names.spellings[key]) for key in inside]

    def all_in(self, text: str) -> tuple[str, ...]:
        """The ids of each list in the text."""
        document, starts = Document(Source("", text), text), re.finditer(r"(?<![\w-])\w", text)
        lists = (self.read(document, match.start(), len(text), ADR) for match in starts)
        return tuple(dict.fromkeys(named.id for found in lists for named in found))

    def read(self, document: Document, start: int, end: int, home: str) -> list[Named]:
        """The list that stands at `start`. An id that opens the text of a link stands for all of it."""
        text, found = document.prose, list[Named]()
        joint: re.Match[str] | None = None
        if lead := _LEAD.match(text, start, end):
            start = lead.end()
        while named := self.names.at(document, start, end, key_of(found[-1].id).series if found else home):
            clause = joint and _NEW_CLAUSE.search(text, joint.start(), min(end, named.end + 20))
            if (clause and clause.start() < named.offset) or (joint and _is_no_item(text, found[-1], named)):
                break
            if joint and joint["range"]:
                found += self._between(found[-1], named)
            found.append(named)
            start = named.end
            if key_of(named.id).numbered and (short := _SHORT_RANGE.match(text, start, end)):
                last = named._replace(id=prefix_of(named.id) + short["number"])
                found += [*self._between(named, last), last]
                start = short.end()
            link = span_at(document.link_spans, named.offset)
            joint = _JOINT.match(text, start, end) or (_JOINT.match(text, link.end, end) if link else None)
            if not (joint := joint or _A_BREAK.match(document.source.text, link.end if link else start, end)):
                break
            start = joint.end()
        return found


def _is_no_item(text: str, before: Named, named: Named) -> bool:
    """In `ADR 12 – 3 tiers` and `E4, 2026`, what follows the id is no more of the list."""
    if not (digits := text[named.offset : named.end]).isdigit() or digits.startswith("0"):
        return False
    is_spaced_dash = re.search(" [-–] ", text[before.end : named.offset])
    return bool(is_spaced_dash) or prefix_of(before.id) not in ("", f"{ADR}-", f"{ADR} ", ADR)
