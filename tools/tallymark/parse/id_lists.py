"""Lists of ids: `E1, E2 and E4`, `E1–E3`, `D-023 / D-032`."""

import re
from bisect import bisect_left, bisect_right

from tallymark.model.document import Document, SourceText, find_span_at
from tallymark.model.ids import ADR_SERIES, ID_PATTERN, get_id_prefix, parse_id
from tallymark.parse.entry_references import ID_DECORATION, EntryReference, EntryReferenceResolver
from tallymark.util.regexes import lazy_regex

_LEAD = lazy_regex(r"[ *_]*+(?:\(|in part,|both\b|entr(?:y|ies)\b(?! #?[0-9])|(?:decision|record|row)s? (?=[A-Z]))")
_JOINT = lazy_regex(
    rf"(?: [\"“][^\"”\n]{{1,200}}[\"”]| ?§ ?[0-9.]*[0-9]| in (?:full|part)\b)?"
    rf"{ID_DECORATION}(?:\([^()]{{0,200}}\){ID_DECORATION})?(?:\n *+)?"
    rf"(?:(?P<range>[-–]|(?<! )—|\.\.\.?|…|to\b|through\b)|[,;/·&+](?:\s*+(?:and|or)\b)?|and\b|or\b|as well as\b)"
    r"(?: (?:also|partly|partially|parts? of)\b)?"
)
_A_BREAK = lazy_regex(r"[ `*_]*(?P<range>(?!))?<br ?/?>")
# `E1; E2 still stands`, `E1 - E2 in turn` and `E1, and E2 says why` each list one id.
_NEW_CLAUSE = lazy_regex(
    rf"(?:;| [-–]) +{ID_PATTERN}(?:'s)? +(?!and\b|or\b)[a-z]"
    rf"|,(?: and)? +{ID_PATTERN} +(?:is|still|did|had|will|can|(?!plus|thus|unless)[a-z]{{2,}}s)\b"
)
_SHORT_RANGE = lazy_regex(r"[-–](?P<number>[0-9]{1,64})(?![^\W_])")


class IdListReader:
    """A range stands for its two ends and the ids between them that exist; a gap is for `numbering` to report."""

    def __init__(self, names: EntryReferenceResolver) -> None:
        self.resolver = names
        self._keys = sorted(key for key in names.id_by_key if key.is_numbered)

    def _between(self, first: EntryReference, last: EntryReference) -> list[EntryReference]:
        low, high = parse_id(first.id), parse_id(last.id)
        keys = self._keys[bisect_right(self._keys, low) : bisect_left(self._keys, high)]
        inside = (key for key in keys if low.series == high.series and not key.letter)
        return [first._replace(id=self.resolver.id_by_key[key]) for key in inside]

    def find_all_ids(self, text: str) -> tuple[str, ...]:
        """The ids of each list in the text."""
        document, starts = Document(SourceText("", text), text), re.finditer(r"(?<![\w-])\w", text)
        lists = (self.read_list(document, match.start(), len(text), ADR_SERIES) for match in starts)
        return tuple(dict.fromkeys(named.id for found in lists for named in found))

    def read_list(self, document: Document, start: int, end: int, home: str) -> list[EntryReference]:
        """The list that stands at `start`. An id that opens the text of a link stands for all of it."""
        text, found = document.prose, list[EntryReference]()
        joint: re.Match[str] | None = None
        if lead := _LEAD.match(text, start, end):
            start = lead.end()
        while named := self.resolver.find_reference_at(
            document, start, end, parse_id(found[-1].id).series if found else home
        ):
            clause = joint and _NEW_CLAUSE.search(text, joint.start(), min(end, named.end + 20))
            if (clause and clause.start() < named.start) or (joint and _is_no_item(text, found[-1], named)):
                break
            if joint and joint["range"]:
                found += self._between(found[-1], named)
            found.append(named)
            start = named.end
            if parse_id(named.id).is_numbered and (short := _SHORT_RANGE.match(text, start, end)):
                last = named._replace(id=get_id_prefix(named.id) + short["number"])
                found += [*self._between(named, last), last]
                start = short.end()
            link = find_span_at(document.link_spans, named.start)
            joint = _JOINT.match(text, start, end) or (_JOINT.match(text, link.end, end) if link else None)
            if not (joint := joint or _A_BREAK.match(document.source.text, link.end if link else start, end)):
                break
            start = joint.end()
        return found


def _is_no_item(text: str, before: EntryReference, named: EntryReference) -> bool:
    """In `ADR 12 – 3 tiers` and `E4, 2026`, what follows the id is no more of the list."""
    if not (digits := text[named.start : named.end]).isdigit() or digits.startswith("0"):
        return False
    is_spaced_dash = re.search(" [-–] ", text[before.end : named.start])
    return bool(is_spaced_dash) or get_id_prefix(before.id) not in ("", f"{ADR_SERIES}-", f"{ADR_SERIES} ", ADR_SERIES)
