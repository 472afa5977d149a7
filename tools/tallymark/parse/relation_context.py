"""Tell whether a verb such as "supersedes" states a relation of its entry, or merely occurs in the entry's prose."""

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

# The patterns that end in `\Z` are matched against the text before a verb, and so are their examples.

# The optional emphasis and adverb directly before a verb: `**Partly `.
_VERB_PREFIX_PATTERN = rf"(?P<bold>[*_]{{1,3}})?(?:{PARTLY_PATTERN} )?\Z"
# `It was wrong. **`, or no text at all.
SENTENCE_OPENING = lazy_regex(rf"(?:\A|[.!?][*_\"”’')]*+ )[^\w*]*+{_VERB_PREFIX_PATTERN}")
# `- **`, `Extends and `
_LINE_OPENING = lazy_regex(rf"\A[^\w\n*\"“]*+(?:\*\(|[A-Z][a-z]+s and |Partial )?{_VERB_PREFIX_PATTERN}")
# `ADR 2; also `, `accepted — `
_CLAUSE_OPENING = lazy_regex(rf"(?:\A|[.;·•|][*_\"”’')]*+\s|[–—] ?|Status:)[^\w(]*+(?:also )?{_VERB_PREFIX_PATTERN}")
# `accepted (partly `
_BRACKET_OPENING = lazy_regex(rf"\([*_ ]*+{_VERB_PREFIX_PATTERN}")
# `Use streams (`, `Use streams: `
_ASIDE_OPENING = lazy_regex(rf"[(\[:→–—-] ?{_VERB_PREFIX_PATTERN}")
# The end of another field on the same line: `today · `, `accepted. **`.
_MID_LINE_FIELD_OPENING = lazy_regex(r"(?:[.·•|][*_]*+ +(?P<bold>\*\*|__)|[·•|] +)\Z")
# `supersedes D-1 and also `
_CONJUNCTION = lazy_regex(rf"(?:,|\band|\bbut)\s+(?:then |later |also )?{_VERB_PREFIX_PATTERN}")
# A pronoun that stands for another entry: `which was later `, `in turn `.
_RELATIVE_PRONOUN = lazy_regex(r"(?i)\b(?:which|that|who|itself|in turn)[*_ ]+(?:\w+ ){0,2}\Z")
# A plan or a condition: `will be `, `until it is `.
_HYPOTHETICAL = lazy_regex(
    r"(?i)\b(?:will|would|may|might|could|should|must|to|if|when|once|unless|until) (?:\w+ ){0,2}[*_]*\Z"
)
# `This ADR also `, `It `
_SELF_AS_SUBJECT = lazy_regex(
    rf"(?i)\W*(?:this(?: adr| decision| entry| record| one)?|it) (?:also |now |fully |{PARTLY_PATTERN} )?[*_]*\Z"
)
# All text up to the start of its last clause: `It broke; we fixed it. `.
_EARLIER_CLAUSES = lazy_regex(r"(?s).*(?:[.;!?·•|][*_]*+\s|[(\[]|[–—] |\n\n)")
# The text from a verb to the end of a value, if that closes a bracket: `replaces ADR 1).`.
_REST_OF_FINAL_BRACKET = lazy_regex(r"(?:[^()]|\([^()]*\))*\)[*_.\s]*\Z")
# `partly`, `In part`
_PARTLY = lazy_regex(PARTLY_PATTERN)
_LETTER_OR_DIGIT = lazy_regex(r"[^\W_]")
# How many characters on each side of a verb are examined.
_MAX_CONTEXT_LENGTH = 200
# A nested list item's parent is looked for fewer than this many lines above it.
_PARENT_SEARCH_LINES = 8


class RelationVerb(NamedTuple):
    """One occurrence of a verb such as "supersedes" or "amended by" in an entry."""

    document: Document
    entry: Entry
    match: re.Match[str]  # A match of RELATION_VERB.
    end: int  # The offset after the verb and any aside or colon that follows it.
    text_end: int  # The end of the block or field value that contains the verb.
    has_colon: bool
    references: list[EntryReference]  # The list of ids that directly follows the verb.

    @property
    def start(self) -> int:
        """The offset of the verb's first letter."""
        return self.match.start()

    @property
    def is_forward(self) -> bool:
        """Whether the verb is active, as "supersedes" is and "superseded by" is not."""
        return bool(self.match["forward"])

    @property
    def is_everyday(self) -> bool:
        """Whether the verb is also common in ordinary prose, as "replaces" is."""
        return is_everyday_verb(self.match[0])

    @property
    def is_unambiguous(self) -> bool:
        """Whether the verb is clearly about entries. An everyday verb is so only if ids directly follow it."""
        return bool(self.references) or not self.is_everyday

    @property
    def is_capitalized(self) -> bool:
        """Whether the verb starts with a capital letter."""
        return self.match[0][0].isupper()

    def get_preceding_text(self, start: int) -> str:
        """Return the prose from an offset up to the verb. Text that is too far back to matter becomes one `x`."""
        if self.start - start > _MAX_CONTEXT_LENGTH:
            return "x" + self.document.prose[self.start - _MAX_CONTEXT_LENGTH : self.start]
        return self.document.prose[start : self.start]


class VerbContext(NamedTuple):
    """The role that a verb has in its entry."""

    is_stated: bool  # The verb states a relation of the entry, and is not just prose.
    is_field: bool  # The verb acts as the name of a field, so an id should follow it.
    text_start: int  # The start of the heading, line, block or field value that contains the verb.


def find_field_at(entry: Entry, offset: int) -> tuple[Field, Span] | tuple[None, None]:
    """Return the field that has a value at this offset, and the span of that value."""
    index = bisect_right(entry.fields, offset, key=lambda field: field.spans[0].start)
    if index and (value := find_span_at(entry.fields[index - 1].spans, offset)):
        return entry.fields[index - 1], value
    return None, None


def classify_verb_context(verb: RelationVerb, resolver: EntryReferenceResolver, status: Field | None) -> VerbContext:
    """Return the role of a verb, given the Status field of its entry.

    A verb can state a relation in the entry's heading, at the start of a line, in a status, or at the start of a
    clause in another field.
    """
    heading = verb.entry.heading
    if heading.start <= verb.start < heading.end:
        return VerbContext(is_stated=_is_stated_in_heading(verb, resolver), is_field=False, text_start=heading.start)
    block = find_span_at(verb.document.blocks, verb.start)
    field, value = find_field_at(verb.entry, verb.start)
    text_start = value.start if value else 0
    if block:
        text_start = max(text_start, block.start)
        if context := _classify_line_opening(verb, resolver, block, text_start):
            return context
        if _has_open_quote(verb.get_preceding_text(text_start)):
            return VerbContext(is_stated=False, is_field=False, text_start=text_start)
    if field and field.name.endswith(" status"):
        status = field
    if status and (status_value := find_span_at(status.spans, verb.start)):
        return _classify_in_status(verb, resolver, block, status_value, text_start)
    is_stated = bool(field and value and _is_stated_in_field(verb, field, value, text_start))
    return VerbContext(is_stated=is_stated, is_field=False, text_start=text_start)


def _is_stated_in_heading(verb: RelationVerb, resolver: EntryReferenceResolver) -> bool:
    heading_start = verb.entry.heading.start
    preceding_text = verb.get_preceding_text(heading_start)
    if not verb.is_unambiguous or _has_open_quote(preceding_text):
        return False
    # In a title such as `Cron replaced by E5`, the verb is a part of the title unless it opens an aside.
    if verb.is_everyday and not verb.is_forward and not _ASIDE_OPENING.search(preceding_text):
        return False
    return _is_about_own_entry(verb, resolver, heading_start)


def _classify_line_opening(
    verb: RelationVerb, resolver: EntryReferenceResolver, block: Span, text_start: int
) -> VerbContext | None:
    """Return the context of a verb that states a relation by opening a line or a field, or else None."""
    opening = _match_line_opening(verb)
    if not opening:
        return None
    is_field = verb.has_colon or bool(opening["bold"] and verb.is_unambiguous)
    if not is_field and not (verb.is_unambiguous and _is_sentence_opening(verb, opening, block)):
        return None
    if _is_nested_under_other_entry(verb, resolver):
        return None
    line_start = verb.document.source.find_line_start(verb.start)
    return VerbContext(is_stated=True, is_field=is_field, text_start=max(text_start, line_start))


def _match_line_opening(verb: RelationVerb) -> re.Match[str] | None:
    """Match the text before a verb that opens a line, follows a lead-in, or names a field in the middle of a line."""
    entry = verb.entry
    if entry.form == "row":
        return None
    line_start = verb.document.source.find_line_start(verb.start)
    is_after_lead_in = entry.form == "lead-in" and line_start <= entry.heading.end
    start = entry.heading.end + len("**") if is_after_lead_in else line_start
    preceding_text = verb.get_preceding_text(start)
    if opening := _LINE_OPENING.search(preceding_text):
        return opening
    if verb.has_colon and (is_after_lead_in or is_field_line(verb.document, line_start)):
        return _MID_LINE_FIELD_OPENING.search(preceding_text)
    return None


def _is_sentence_opening(verb: RelationVerb, opening: re.Match[str], block: Span) -> bool:
    """Tell whether a verb that opens a line also opens a sentence, and is not there because the line wrapped."""
    if verb.is_capitalized or re.search("[A-Z]", opening[0]):
        return True
    earlier_text = _PARTLY.sub("", verb.get_preceding_text(block.start))
    return not _LETTER_OR_DIGIT.search(earlier_text)


def _is_nested_under_other_entry(verb: RelationVerb, resolver: EntryReferenceResolver) -> bool:
    """Tell whether a verb is in a list item whose parent item names another entry, and so is about that entry."""
    source = verb.document.source
    line_index = (source.to_place(verb.start).line or 1) - 1
    indent = _measure_indent(source.lines[line_index])
    if not indent:
        return False
    for index in reversed(range(max(0, line_index - _PARENT_SEARCH_LINES + 1), line_index)):
        line = source.lines[index]
        if line.strip() and _measure_indent(line) < indent:
            start = source.line_starts[index]
            reference = resolver.find_reference_at(verb.document, start, start + len(line), verb.entry.key.series)
            return start > verb.entry.heading.end and reference is not None and parse_id(reference.id) != verb.entry.key
    return False


def _measure_indent(line: str) -> int:
    return len(line) - len(line.lstrip(" "))


def _classify_in_status(
    verb: RelationVerb, resolver: EntryReferenceResolver, block: Span | None, status_value: Span, text_start: int
) -> VerbContext:
    is_in_first_block = not block or block.start <= status_value.start
    is_stated = (verb.is_unambiguous or is_in_first_block) and _is_about_own_entry(verb, resolver, text_start)
    is_first_word = verb.start - status_value.start <= 1
    is_field = is_stated and is_first_word and not verb.is_forward
    return VerbContext(is_stated=is_stated, is_field=is_field, text_start=text_start)


def _is_stated_in_field(verb: RelationVerb, field: Field, value: Span, text_start: int) -> bool:
    """Tell whether a verb opens a clause of a field's value, or a remark in brackets that ends the value."""
    if not verb.is_unambiguous:
        return False
    # In `Amended by E5: replaces the loop`, E5 is the subject.
    if RELATION_VERB.match(field.name) and " by " in field.name:
        return False
    preceding_text = verb.get_preceding_text(text_start)
    if _CLAUSE_OPENING.search(preceding_text):
        return bool(verb.references) or verb.is_capitalized
    if not verb.references:
        return False
    if verb.entry.form == "row" and preceding_text.endswith(("**", "(", "(*")):
        return True
    if not _BRACKET_OPENING.search(preceding_text):
        return False
    end = min(value.end, verb.start + _MAX_CONTEXT_LENGTH)
    return _REST_OF_FINAL_BRACKET.match(verb.document.prose, verb.start, end) is not None


def _has_open_quote(text: str) -> bool:
    return len(re.findall('["“”]', text)) % 2 == 1


def find_clause_start(verb: RelationVerb, text_start: int) -> int:
    """Return where the clause that contains a verb starts."""
    earliest = max(text_start, verb.start - _MAX_CONTEXT_LENGTH)
    earlier_clauses = _EARLIER_CLAUSES.match(verb.document.prose, earliest, verb.start)
    return earlier_clauses.end() if earlier_clauses else earliest


def _is_about_own_entry(verb: RelationVerb, resolver: EntryReferenceResolver, text_start: int) -> bool:
    """Tell whether a verb states a fact about its own entry. It does not if it is a plan or has another subject."""
    prose = verb.document.prose
    start = find_clause_start(verb, text_start)
    if _RELATIVE_PRONOUN.search(prose, start, verb.start) or _HYPOTHETICAL.search(prose, start, verb.start):
        return False
    # In `supersedes D-1 and amends D-2`, the first id is not the subject of the second verb.
    if _CONJUNCTION.search(prose[start : verb.start]):
        return True
    subjects = resolver.find_references_between(verb.document, start, verb.start, verb.entry.key.series)
    keys = (parse_id(subject.id) for subject in subjects)
    return all(key == verb.entry.key or key.is_dated for key in keys)


def is_direct_statement(verb: RelationVerb, text_start: int) -> bool:
    """Tell whether the entry is explicitly the subject of a verb, as in `This ADR supersedes ADR 3`."""
    if not verb.references or not verb.is_forward:
        return False
    return _SELF_AS_SUBJECT.match(verb.document.prose, find_clause_start(verb, text_start), verb.start) is not None
