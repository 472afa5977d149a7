"""Tell whether a verb such as "supersedes" states a relation of its entry, or merely occurs in the entry's prose."""

import re
from bisect import bisect_right
from typing import NamedTuple

from tallymark.model.document import Span, find_span_at
from tallymark.model.entries import Entry, Field
from tallymark.parse.entry_references import EntryReferenceResolver
from tallymark.parse.fields import is_field_line
from tallymark.parse.relation_subject import (
    has_own_entry_as_subject,
    is_about_own_entry,
    is_among_alternatives,
    is_among_tasks,
    is_in_list_item,
    is_in_remark_on_other_entry,
    is_in_text_on_other_entry,
    is_nested_under_other_entry,
    is_other_entry_at,
)
from tallymark.parse.relation_verb import MAX_CONTEXT_LENGTH, VERB_PREFIX_PATTERN, RelationVerb
from tallymark.syntax.labels import PARTLY_PATTERN, RELATION_VERB
from tallymark.util.regexes import lazy_regex

# The patterns that end in `\Z` are matched against the text before a verb, and so are their examples.

# `It was wrong. **`, or no text at all.
SENTENCE_OPENING = lazy_regex(rf"(?:\A|[.!?][*_\"”’')]*+ )[^\w*]*+{VERB_PREFIX_PATTERN}")
# `- **`, `Extends and `
_LINE_OPENING = lazy_regex(rf"\A[^\w\n*\"“]*+(?:\*\(|[A-Z][a-z]+s and |Partial )?{VERB_PREFIX_PATTERN}")
# `ADR 2; also `, `accepted — `
_CLAUSE_OPENING = lazy_regex(rf"(?:\A|[.;·•|][*_\"”’')]*+\s|[–—] ?|Status:)[^\w(]*+(?:also )?{VERB_PREFIX_PATTERN}")
# `accepted (partly `
_BRACKET_OPENING = lazy_regex(rf"\([*_ ]*+{VERB_PREFIX_PATTERN}")
# `Use streams (`, `Use streams: `
_ASIDE_OPENING = lazy_regex(rf"[(\[:→–—-] ?{VERB_PREFIX_PATTERN}")
# The end of another field on the same line: `today · `, `accepted. **`.
_MID_LINE_FIELD_OPENING = lazy_regex(r"(?:[.·•|][*_]*+ +(?P<bold>\*\*|__)|[·•|] +)\Z")
# The text from a verb to the end of a value, if that closes a bracket: `replaces ADR 1).`.
_REST_OF_FINAL_BRACKET = lazy_regex(r"(?:[^()]|\([^()]*\))*\)[*_.\s]*\Z")
# `partly`, `In part`
_PARTLY = lazy_regex(PARTLY_PATTERN)
_LETTER_OR_DIGIT = lazy_regex(r"[^\W_]")
# The start of a sentence in the middle of a paragraph: `again. **`, but not `e.g. `.
_MID_PARAGRAPH_OPENING = lazy_regex(rf"(?<!\b[a-z]\.[a-z])[.!?][*_\"”’')]*+\s+{VERB_PREFIX_PATTERN}")
# What follows the ids in `Amend D2: the lag` and `**Amend D2** — the lag`.
_MARK_AFTER_IDS = lazy_regex(r"[*_`\]]*+ *+(?:[:：–—]|- )")
# The rest of a sentence that sets a condition or a time: ` once the trial ends`.
_CONDITION = lazy_regex(r"(?i)[^.;\n]{0,200}?(?:\b(?:if|when|once|unless|until|after|before|later)\b|\?)")


class VerbContext(NamedTuple):
    """The role that a verb has in its entry."""

    is_stated: bool  # The verb states a relation of the entry, and is not just prose.
    is_field: bool  # The verb acts as the name of a field, so an id should follow it.
    text_start: int  # The start of the heading, line, block or field value that contains the verb.
    is_sentence: bool = False  # The verb opens a sentence in a paragraph, and the statement ends with that sentence.


def find_field_at(entry: Entry, offset: int) -> tuple[Field, Span] | tuple[None, None]:
    """Return the field that has a value at this offset, and the span of that value."""
    index = bisect_right(entry.fields, offset, key=lambda field: field.spans[0].start)
    if index and (value := find_span_at(entry.fields[index - 1].spans, offset)):
        return entry.fields[index - 1], value
    return None, None


def classify_verb_context(verb: RelationVerb, resolver: EntryReferenceResolver, status: Field | None) -> VerbContext:
    """Return the role of a verb, given the Status field of its entry.

    A verb can state a relation in the entry's heading, at the start of a line or a sentence, in a status, at the start
    of a clause in another field, or before a colon if the entry is its subject.
    """
    context = _classify_by_position(verb, resolver, status)
    if context.is_stated and verb.is_imperative and not _is_imperative_a_statement(verb, context):
        return context._replace(is_stated=False, is_field=False)
    return context


def _is_imperative_a_statement(verb: RelationVerb, context: VerbContext) -> bool:
    """Tell whether a verb such as `Amend` records what its entry does, and not a task or a choice that was weighed."""
    prose = verb.document.prose
    if not verb.references:
        return context.is_field and verb.has_colon and not verb.is_everyday
    last = verb.references[-1]
    if is_among_alternatives(verb) or is_among_tasks(verb):
        return False
    if verb.is_everyday and prose[last.start : last.end].isdigit():
        return False
    link = find_span_at(verb.document.link_spans, last.start)
    ids_end = link.end if link else last.end
    if verb.has_colon or _MARK_AFTER_IDS.match(prose, ids_end, verb.text_end):
        return True
    is_instruction = context.is_sentence or is_in_list_item(verb) or _CONDITION.match(prose, ids_end, verb.text_end)
    return not verb.is_everyday and not is_instruction


def _classify_by_position(verb: RelationVerb, resolver: EntryReferenceResolver, status: Field | None) -> VerbContext:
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
    is_field_on_other_entry = field and is_other_entry_at(verb, resolver, field.label_span)
    if is_field_on_other_entry or is_in_remark_on_other_entry(verb, resolver, text_start):
        return VerbContext(is_stated=False, is_field=False, text_start=text_start)
    if field and field.name.endswith(" status"):
        status = field
    if status and (status_value := find_span_at(status.spans, verb.start)):
        return _classify_in_status(verb, resolver, block, status_value, text_start)
    if verb.has_colon and verb.is_unambiguous and has_own_entry_as_subject(verb, text_start):
        return VerbContext(is_stated=True, is_field=False, text_start=text_start)
    if field and value:
        is_stated = _is_stated_in_field(verb, field, value, text_start)
        return VerbContext(is_stated=is_stated, is_field=False, text_start=text_start)
    is_stated = bool(block) and _is_stated_in_mid_paragraph(verb, resolver, text_start)
    return VerbContext(is_stated=is_stated, is_field=False, text_start=text_start, is_sentence=is_stated)


def _is_stated_in_mid_paragraph(verb: RelationVerb, resolver: EntryReferenceResolver, text_start: int) -> bool:
    """Tell whether a verb opens a later sentence of a paragraph, with its own entry for the unsaid subject."""
    opening = _MID_PARAGRAPH_OPENING.search(verb.get_preceding_text(text_start))
    if not opening or not verb.is_unambiguous or not (verb.is_capitalized or re.search("[A-Z]", opening[0])):
        return False
    if is_nested_under_other_entry(verb, resolver) or is_among_alternatives(verb):
        return False
    return not is_in_text_on_other_entry(verb, resolver, text_start)


def _is_stated_in_heading(verb: RelationVerb, resolver: EntryReferenceResolver) -> bool:
    heading_start = verb.entry.heading.start
    preceding_text = verb.get_preceding_text(heading_start)
    if not verb.is_unambiguous or _has_open_quote(preceding_text):
        return False
    # In a title such as `Cron replaced by E5`, the verb is a part of the title unless it opens an aside.
    if verb.is_everyday and not verb.is_forward and not _ASIDE_OPENING.search(preceding_text):
        return False
    if verb.is_imperative and not _ASIDE_OPENING.search(preceding_text) and not _is_first_in_title(verb):
        return False
    if is_in_remark_on_other_entry(verb, resolver, heading_start):
        return False
    return is_about_own_entry(verb, resolver, heading_start)


def _is_first_in_title(verb: RelationVerb) -> bool:
    return verb.entry.title.startswith(verb.match[0])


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
    if is_nested_under_other_entry(verb, resolver):
        return None
    is_mid_paragraph = _MID_PARAGRAPH_OPENING.search(verb.get_preceding_text(text_start))
    if not is_field and is_mid_paragraph and is_in_text_on_other_entry(verb, resolver, text_start):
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


def _classify_in_status(
    verb: RelationVerb, resolver: EntryReferenceResolver, block: Span | None, status_value: Span, text_start: int
) -> VerbContext:
    is_in_first_block = not block or block.start <= status_value.start
    is_stated = (verb.is_unambiguous or is_in_first_block) and is_about_own_entry(verb, resolver, text_start)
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
    end = min(value.end, verb.start + MAX_CONTEXT_LENGTH)
    return _REST_OF_FINAL_BRACKET.match(verb.document.prose, verb.start, end) is not None


def _has_open_quote(text: str) -> bool:
    return len(re.findall('["“”]', text)) % 2 == 1
