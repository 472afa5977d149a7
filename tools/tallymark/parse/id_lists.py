"""Read lists of ids, such as `E1, E2 and E4`, `E1–E3` and `D-023 / D-032`."""

import re
from bisect import bisect_left, bisect_right

from tallymark.model.document import Document, SourceText, find_span_at
from tallymark.model.ids import ADR_SERIES, ID_PATTERN, get_id_prefix, parse_id
from tallymark.parse.entry_references import ID_DECORATION_PATTERN, EntryReference, EntryReferenceResolver
from tallymark.parse.struck_text import skip_struck_items
from tallymark.util.regexes import lazy_regex

# The words that may come before a list: ` both`, ` entries`, ` (`.
_LIST_INTRODUCTION = lazy_regex(
    r"[ *_]*+(?:\(|in part,|both\b|entr(?:y|ies)\b(?! #?[0-9])|(?:decision|record|row)s? (?=[A-Z])"
    r"|(?:a|one) (?:clause|point|part|section) of\b)"
)
# The text between two ids, with any title or remark after the first: `, and`, ` (the old way) /`, ` through`.
_SEPARATOR = lazy_regex(
    rf"(?: [\"“][^\"”\n]{{1,200}}[\"”]| ?§ ?[0-9.]*[0-9]| in (?:full|part)\b)?"
    rf"{ID_DECORATION_PATTERN}(?:\([^()]{{0,200}}\){ID_DECORATION_PATTERN})?(?:\n *+)?"
    rf"(?:(?P<range>[-–]|(?<! )—|\.\.\.?|…|to\b|through\b)|[,;/·&+](?:\s*+(?:and|or)\b)?|and\b|or\b|as well as\b)"
    r"(?: (?:also|partly|partially|parts? of)\b)?"
)
# `<br>`, `** <br />`. The group `range` never matches; it lets a match be used like one of _SEPARATOR.
_HTML_BREAK_SEPARATOR = lazy_regex(r"[ `*_]*(?P<range>(?!))?<br ?/?>")
# An id that starts a new clause, and so is not in the list: `; E2 still stands`, ` - E2 in turn`, `, and E2 says why`.
_NEW_CLAUSE = lazy_regex(
    rf"(?:;| [-–]) +{ID_PATTERN}(?:'s)? +(?!and\b|or\b)[a-z]"
    rf"|,(?: and)? +{ID_PATTERN} +(?:is|still|did|had|will|can|(?!plus|thus|unless)[a-z]{{2,}}s)\b"
)
# The mark between an id and its reason: ` —`, `:`, ` for`. A colon that ends a bold label gives one reason for all.
_REASON_MARK = lazy_regex(r"[*_`\]]*+ *+(?:(?P<dash>[–—]|-(?= ))|(?P<mark>,|:(?![*_])|(?:for|on)(?= )))")
# One part of a reason, with the punctuation or the `and` that ends it: ` the retry (v1.2);`.
_REASON_PART = lazy_regex(
    r"(?:(?!\sand\s)(?:[^;,.!?()·\n]|[.,](?=\w)|\n *+(?=[a-z])|\([^()]{0,200}\))){1,300}+"
    r"(?P<stop>[;,.·]|(?=\sand\s))(?:\s+and\b)?"
)
# What may follow the last id of a list with reasons, in place of its own: an opening bracket, or the sentence's end.
_AFTER_LAST_ID = lazy_regex(r"[*_`\]]*+ *+(?:[(;\n]|\.(?!\w)|\Z)")
_MAX_REASON_PARTS = 8
# The end of a range that does not repeat the series, as in `E1–3`.
_SHORT_RANGE_END = lazy_regex(r"[-–](?P<number>[0-9]{1,64})(?![^\W_])")
# The first character of a word that is not joined to an earlier one: the `a` and the `c` of `a-b c`.
_WORD_START = lazy_regex(r"(?<![\w-])\w")
_ADR_PREFIXES = ("", ADR_SERIES, f"{ADR_SERIES}-", f"{ADR_SERIES} ")


class IdListReader:
    """Reads lists of ids.

    A range stands for its two ends and for the ids between them that exist. The `numbering` rule reports any gaps.
    """

    def __init__(self, resolver: EntryReferenceResolver) -> None:
        self.resolver = resolver
        self._sorted_keys = sorted(key for key in self.resolver.id_by_key if key.is_numbered)

    def find_all_ids(self, text: str) -> tuple[str, ...]:
        """Return the distinct ids of all the lists in a plain text."""
        document = Document(SourceText("", text), prose=text)
        ids: list[str] = []
        for word in _WORD_START.finditer(text):
            ids += [reference.id for reference in self.read_list(document, word.start(), len(text), ADR_SERIES)]
        return tuple(dict.fromkeys(ids))

    def read_list(self, document: Document, start: int, end: int, default_series: str) -> list[EntryReference]:
        """Return the list that begins at `start`. An id that opens the text of a link stands for the whole link.

        A bare number is in the series of the id before it, or in `default_series` if it comes first. Each id may have
        its own reason, as in `E1 — the retry; E2 — the backup`.
        """
        references = self._read_plain_list(document, start, end, default_series)
        while references and (more := self._read_after_reason(document, references[-1], end)):
            references += more
        return references

    def _read_after_reason(self, document: Document, previous: EntryReference, end: int) -> list[EntryReference]:
        """Return the ids that continue a list after the reason for its last id, or an empty list."""
        prose = document.prose
        mark = _REASON_MARK.match(prose, _find_end_with_link(document, previous), end)
        if not mark:
            return []
        start = mark.end()
        for _ in range(_MAX_REASON_PARTS):
            part = _REASON_PART.match(prose, start, end)
            if not part:
                break
            start = part.end()
            references = self._read_plain_list(document, start, end, parse_id(previous.id).series)
            if references and not _is_plain_number(prose, previous, references[0]):
                ids_end = _find_end_with_link(document, references[-1])
                if _is_next_with_reason(mark, part["stop"], ids_end):
                    return references
            if part["stop"] not in (",", ""):
                break
        return []

    def _read_plain_list(self, document: Document, start: int, end: int, default_series: str) -> list[EntryReference]:
        prose = document.prose
        if introduction := _LIST_INTRODUCTION.match(prose, start, end):
            start = introduction.end()
        references: list[EntryReference] = []
        separator: re.Match[str] | None = None
        series = default_series
        while reference := self.resolver.find_reference_at(
            document, skip_struck_items(document, start, end), end, series
        ):
            if separator:
                previous = references[-1]
                if _is_in_new_clause(prose, separator, reference, end) or _is_plain_number(prose, previous, reference):
                    break
                if separator["range"]:
                    references += self._list_ids_between(previous, reference)
            references.append(reference)
            start = reference.end
            if parse_id(reference.id).is_numbered and (range_end := _SHORT_RANGE_END.match(prose, start, end)):
                last = reference._replace(id=get_id_prefix(reference.id) + range_end["number"])
                references += [*self._list_ids_between(reference, last), last]
                start = range_end.end()
            separator = _match_separator(document, reference, start, end)
            if not separator:
                break
            start = separator.end()
            series = parse_id(references[-1].id).series
        return references

    def _list_ids_between(self, first: EntryReference, last: EntryReference) -> list[EntryReference]:
        """Return a reference, placed at `first`, to each existing id inside a range. Ids such as `E2b` are left out."""
        low = parse_id(first.id)
        high = parse_id(last.id)
        if low.series != high.series:
            return []
        keys = self._sorted_keys[bisect_right(self._sorted_keys, low) : bisect_left(self._sorted_keys, high)]
        return [first._replace(id=self.resolver.id_by_key[key]) for key in keys if not key.letter]


def _is_next_with_reason(mark: re.Match[str], stop: str, ids_end: int) -> bool:
    """Tell whether ids after a reason belong to its list, given the mark before that reason and the stop after it.

    They do if they have the same mark. A comma needs a semicolon before them too, and only a dash needs no second mark.
    """
    next_mark = _REASON_MARK.match(mark.string, ids_end, mark.endpos)
    if next_mark and next_mark["mark"] == mark["mark"]:
        return stop == ";" or bool(mark["dash"]) or (mark["mark"] != "," and stop != ".")
    return stop == ";" and bool(mark["dash"] and _AFTER_LAST_ID.match(mark.string, ids_end, mark.endpos))


def _find_end_with_link(document: Document, reference: EntryReference) -> int:
    """Return the end of a reference, or of the link that contains it."""
    link = find_span_at(document.link_spans, reference.start)
    return link.end if link else reference.end


def _match_separator(document: Document, reference: EntryReference, start: int, end: int) -> re.Match[str] | None:
    """Match the separator at `start`, or else the one after the link that contains the reference."""
    if separator := _SEPARATOR.match(document.prose, start, end):
        return separator
    if link := find_span_at(document.link_spans, reference.start):
        start = link.end
        if separator := _SEPARATOR.match(document.prose, start, end):
            return separator
    # HTML tags are blanked out in the prose, so this looks at the source.
    return _HTML_BREAK_SEPARATOR.match(document.source.text, start, end)


def _is_in_new_clause(prose: str, separator: re.Match[str], reference: EntryReference, end: int) -> bool:
    clause = _NEW_CLAUSE.search(prose, separator.start(), min(end, reference.end + 20))
    return clause is not None and clause.start() < reference.start


def _is_plain_number(prose: str, previous: EntryReference, reference: EntryReference) -> bool:
    """Tell whether a number after an id is not an id itself, as in `ADR 12 – 3 tiers` and `E4, 2026`."""
    text = prose[reference.start : reference.end]
    if not text.isdigit() or text.startswith("0"):
        return False
    if re.search(" [-–] ", prose[previous.end : reference.start]):
        return True
    return get_id_prefix(previous.id) not in _ADR_PREFIXES
