"""Whether a verb states a relation of its entry or only stands in its prose, and whether it means just a part."""

import re
from bisect import bisect_right
from typing import NamedTuple

from tallymark.model.document import Document, Span, find_span_at
from tallymark.model.entries import Entry, Field
from tallymark.model.ids import parse_id
from tallymark.parse.entry_references import EntryReference, EntryReferenceResolver
from tallymark.parse.fields import is_field_line
from tallymark.syntax.labels import PARTLY_PATTERN, RELATION_VERB, is_everyday_verb
from tallymark.util.regexes import lazy_regex

_OPENING = rf"(?P<bold>[*_]{{1,3}})?(?:{PARTLY_PATTERN} )?\Z"
SENTENCE_OPENING = lazy_regex(rf"(?:\A|[.!?][*_\"”’')]*+ )[^\w*]*+{_OPENING}")
_OPENS_A_LINE = lazy_regex(rf"\A[^\w\n*\"“]*+(?:\*\(|[A-Z][a-z]+s and |Partial )?{_OPENING}")
_OPENS_A_CLAUSE = lazy_regex(rf"(?:\A|[.;·•|][*_\"”’')]*+\s|[–—] ?|Status:)[^\w(]*+(?:also )?{_OPENING}")
_OPENS_A_BRACKET = lazy_regex(rf"\([*_ ]*+{_OPENING}")
_OPENS_AN_ASIDE = lazy_regex(rf"[(\[:→–—-] ?{_OPENING}")
_BRACKET_ENDS_IT = lazy_regex(r"(?:[^()]|\([^()]*\))*\)[*_.\s]*\Z")
_SHARES_A_LINE = lazy_regex(r"(?:[.·•|][*_]*+ +(?P<bold>\*\*|__)|[·•|] +)\Z")
_CLAUSE_START = lazy_regex(r"(?s).*(?:[.;!?·•|][*_]*+\s|[(\[]|[–—] |\n\n)")
_THIRD_PARTY = lazy_regex(r"(?i)\b(?:which|that|who|itself|in turn)[*_ ]+(?:\w+ ){0,2}\Z")
_HEDGED = lazy_regex(
    r"(?i)\b(?:will|would|may|might|could|should|must|to|if|when|once|unless|until) (?:\w+ ){0,2}[*_]*\Z"
)
_ITSELF = lazy_regex(
    rf"(?i)\W*(?:this(?: adr| decision| entry| record| one)?|it) (?:also |now |fully |{PARTLY_PATTERN} )?[*_]*\Z"
)
_NO_SUBJECT = lazy_regex(
    r"(?i)(?:[\W\d_]|\b(?:this|it|adr|decision|entry|record|is|was|has|been|now|later|and|but|then|fully|status|"
    r"accepted|approved|deprecated|rejected|obsolete|superseded|on)\b)*"
)
_PARTLY = lazy_regex(rf"(?i){PARTLY_PATTERN}|\b(?:only|partial|parts? of|portions? of|aspects? of|some of|part\))")
_PARTLY_AFTER = lazy_regex(rf"(?i)[^.;\n]{{0,80}}?(?:{PARTLY_PATTERN}|(?<![\w-])only(?![\w-])|\bpartial\b|\(part\))")
_POSSESSIVE = lazy_regex(r"[*_`]*(?:['’]s\b| ?§| (?:section|clause|point|item|step)\b)")
_NEAR = 200
_PARENT_LINES = 8


class RelationVerb(NamedTuple):
    """A verb in an entry. `ids` is the list straight after it, and `end` is where its aside and its colon end."""

    document: Document
    entry: Entry
    match: re.Match[str]
    end: int
    has_colon: bool
    references: list[EntryReference]

    @property
    def start(self) -> int:
        return self.match.start()

    def get_preceding_text(self, start: int) -> str:
        """The prose from there to the verb. What is too far back to matter is an `x`."""
        return "x" * (self.start - start > _NEAR) + self.document.prose[max(start, self.start - _NEAR) : self.start]


class VerbContext(NamedTuple):
    """It `is_field` where the verb is a field's name. `floor` is where the text that holds the verb starts."""

    is_stated: bool
    is_field: bool
    text_start: int


def find_field_at(entry: Entry, at: int) -> tuple[Field | None, Span | None]:
    """The field whose value has the offset, and that value."""
    index = bisect_right(entry.fields, at, key=lambda field: field.spans[0].start)
    value = find_span_at(entry.fields[index - 1].spans, at) if index else None
    return entry.fields[index - 1] if value else None, value


def classify_verb_context(verb: RelationVerb, names: EntryReferenceResolver, status: Field | None) -> VerbContext:
    document, entry, at = verb.document, verb.entry, verb.start
    block, (field, value) = find_span_at(document.blocks, at), find_field_at(entry, at)
    is_firm = bool(verb.references) or not is_everyday_verb(verb.match[0])
    if entry.heading.start <= at < entry.heading.end:
        before = verb.get_preceding_text(entry.heading.start)
        is_aside = verb.match["forward"] or not is_everyday_verb(verb.match[0]) or _OPENS_AN_ASIDE.search(before)
        stated = is_firm and not _is_quoted(before) and is_aside and _is_its_own(verb, names, entry.heading.start)
        return VerbContext(bool(stated), False, entry.heading.start)
    floor = max(value.start if value else 0, block.start if block else 0)
    if opening := block and _opening(verb, block):
        is_field = verb.has_colon or bool(opening["bold"] and is_firm)
        is_first = not re.search(r"[^\W_]", re.sub(PARTLY_PATTERN, "", verb.get_preceding_text(block.start)))
        opens = is_firm and (verb.match[0][0].isupper() or is_first or re.search("[A-Z]", opening[0]))
        if (is_field or opens) and not _is_under_another(verb, names):
            return VerbContext(True, is_field, max(floor, document.source.find_line_start(at)))
    if block and _is_quoted(verb.get_preceding_text(floor)):
        return VerbContext(False, False, floor)
    status = field if field and field.name.endswith(" status") else status
    if status and (inside := find_span_at(status.spans, at)):
        is_first = not block or block.start <= inside.start
        stated = (is_firm or is_first) and _is_its_own(verb, names, floor)
        return VerbContext(stated, stated and not verb.match["forward"] and at - inside.start <= 1, floor)
    # In `Amended by E5: replaces the loop`, E5 is the subject.
    if not field or not value or not is_firm or (RELATION_VERB.match(field.name) and " by " in field.name):
        return VerbContext(False, False, floor)
    return VerbContext(_opens_a_clause(verb, floor, value), False, floor)


def _opens_a_clause(verb: RelationVerb, floor: int, value: Span) -> bool:
    """Or a remark in brackets that ends the value."""
    before, prose = verb.get_preceding_text(floor), verb.document.prose
    if _OPENS_A_CLAUSE.search(before):
        return bool(verb.references) or verb.match[0][0].isupper()
    in_brackets = _OPENS_A_BRACKET.search(before) and _BRACKET_ENDS_IT.match(
        prose, verb.start, min(value.end, verb.start + _NEAR)
    )
    return bool(verb.references and (in_brackets or (verb.entry.form == "row" and before.endswith(("**", "(", "(*")))))


def _is_quoted(before: str) -> bool:
    return len(re.findall('["“”]', before)) % 2 == 1


def _opening(verb: RelationVerb, block: Span) -> re.Match[str] | None:
    """Where the verb opens a line, follows a lead-in, or is the name of a field that shares a line."""
    document, entry, line = verb.document, verb.entry, verb.document.source.find_line_start(verb.start)
    if entry.form == "row":
        return None
    after_lead_in = entry.form == "lead-in" and line <= entry.heading.end
    start = entry.heading.end + len("**") if after_lead_in else line
    if opening := _OPENS_A_LINE.search(verb.get_preceding_text(start)):
        return opening
    shares = verb.has_colon and (after_lead_in or is_field_line(document, line))
    return _SHARES_A_LINE.search(verb.get_preceding_text(start)) if shares else None


def _is_under_another(verb: RelationVerb, names: EntryReferenceResolver) -> bool:
    """A list item under one that names another entry is about that entry."""
    document = verb.document
    source, line = document.source, (document.source.to_place(verb.start).line or 1) - 1
    indent = len(source.lines[line]) - len(source.lines[line].lstrip(" "))
    for above in range(line - 1, max(-1, line - _PARENT_LINES), -1) if indent else ():
        text, start = source.lines[above], source.line_starts[above]
        if text.strip() and len(text) - len(text.lstrip(" ")) < indent:
            named = names.find_reference_at(document, start, start + len(text), verb.entry.key.series)
            return start > verb.entry.heading.end and named is not None and parse_id(named.id) != verb.entry.key
    return False


def _subject(verb: RelationVerb, floor: int) -> int:
    """Where the verb's clause starts."""
    earlier = _CLAUSE_START.match(verb.document.prose, max(floor, verb.start - _NEAR), verb.start)
    return earlier.end() if earlier else max(floor, verb.start - _NEAR)


def _is_its_own(verb: RelationVerb, names: EntryReferenceResolver, floor: int) -> bool:
    """Not where another entry is the subject, or it is only planned."""
    start, prose = _subject(verb, floor), verb.document.prose
    if _THIRD_PARTY.search(prose, start, verb.start) or _HEDGED.search(prose, start, verb.start):
        return False
    # In `supersedes D-1 and amends D-2`, the first id is no subject.
    if re.search(rf"(?:,|\band|\bbut)\s+(?:then |later |also )?{_OPENING}", prose[start : verb.start]):
        return True
    others = (
        parse_id(named.id)
        for named in names.find_references_between(verb.document, start, verb.start, verb.entry.key.series)
    )
    return all(key == verb.entry.key or key.is_dated for key in others)


def is_direct_statement(verb: RelationVerb, floor: int) -> bool:
    """`This ADR supersedes ADR 3`, in running prose."""
    return bool(
        verb.references
        and verb.match["forward"]
        and _ITSELF.match(verb.document.prose, _subject(verb, floor), verb.start)
    )


def is_partial_relation(document: Document, around: Span, ids: list[EntryReference]) -> bool:
    """Whether the words around the ids say that a part stands. A link's text is the other entry's title."""
    first, last = (ids[0].start, ids[-1].end) if ids else (around.end, around.end)
    link = find_span_at(document.link_spans, last - 1)
    last = link.end if link else last
    return bool(
        _PARTLY.search(document.prose, around.start, first if ids else min(first, around.start + 200))
        or _PARTLY_AFTER.match(document.prose, last, max(last, around.end))
    )


def classify_relation_scope(verb: RelationVerb, floor: int, ids: list[EntryReference], end: int) -> tuple[bool, bool]:
    """Whether it is said to be partial, and whether it is about some thing of an entry, which may be all of it."""
    prose, start = verb.document.prose, _subject(verb, floor)
    last = max([verb.end, *(named.end for named in ids)])
    if reason := re.compile(r"[*_ ]*:").match(prose, last):
        end = reason.start()
    if is_partial_relation(verb.document, Span(max(start, verb.start - len("**partially ")), end), ids):
        return True, False
    if verb.match["forward"]:
        return False, not verb.references or _POSSESSIVE.match(prose, last) is not None
    return False, start >= verb.entry.heading.end and _NO_SUBJECT.fullmatch(prose, start, verb.start) is None
