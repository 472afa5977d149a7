"""Tell whether a relation's verb is said of its own entry, of another entry, or of a plan."""

from tallymark.model.document import Span, find_span_at
from tallymark.model.ids import parse_id, parse_user_id
from tallymark.parse.entry_references import EntryReference, EntryReferenceResolver
from tallymark.parse.relation_verb import MAX_CONTEXT_LENGTH, VERB_PREFIX_PATTERN, RelationVerb, find_clause_start
from tallymark.syntax.labels import PARTLY_PATTERN, RELATION_VERB
from tallymark.util.regexes import lazy_regex

# The patterns that end in `\Z` are matched against the text before a verb, and so are their examples.

# `supersedes D-1 and also `
_CONJUNCTION = lazy_regex(rf"(?:(?P<comma>,)|\band|\bbut)\s+(?:then |later |also )?{VERB_PREFIX_PATTERN}")
# A pronoun that stands for another entry: `which was later `, `in turn `.
_RELATIVE_PRONOUN = lazy_regex(r"(?i)\b(?:which|that|who|itself|in turn)[*_ ]+(?:\w+ ){0,2}\Z")
# A plan or a condition: `will be `, `until it is `.
_HYPOTHETICAL = lazy_regex(
    r"(?i)\b(?:will|would|may|might|could|should|must|to|if|when|once|unless|until) (?:\w+ ){0,2}[*_]*\Z"
)
# `This ADR also `, `It `
_SELF_AS_SUBJECT = lazy_regex(
    r"(?i)\W*(?:this(?: adr| decision(?: record)?| entry| record| one| note| lesson| proposal| rfc| document)?|it)"
    rf"(?: is| was| has been)?\s(?:also |now |fully |hereby |{PARTLY_PATTERN} )?[*_]*\Z"
)
# A remark that is still open, with the clause that it is about: `builds on D7 (the cache; `, `D7 — the cache, `.
_OPEN_REMARK = lazy_regex(
    r"(?:(?P<bracket>\((?:[^()]|\([^()]*+\))*+|\[[^\[\]]*+)|(?:[–—]| - )(?:[^().;·•|\n–—]|\([^()]*+\))*+)\Z"
)
# All text up to the start of its last sentence or of the part after a semicolon: `It broke; `.
_EARLIER_PARTS = lazy_regex(r"(?s).*(?:(?<![0-9])[.!?]|[;·•|])[*_]*+\s")
# The words that open a list or a section of choices which were not taken: `Alternatives considered`.
_ALTERNATIVES = lazy_regex(r"(?i)\b(?:alternatives?|options?|considered|rejected)\b")
# The words that open a list or a section of work which is still to do: `Follow-ups`, `- [ ] `.
_TASKS = lazy_regex(
    r"(?i)\b(?:follow[- ]?(?:ups?|on)|next|to-?dos?|actions?|tasks?|steps?|future|later|plan|questions?|consequences"
    r"|implementation|recommendations?)\b|\[ \]"
)
# The marker of a list item: `  - `, `1. `.
_LIST_MARKER = lazy_regex(r"[ \t>]*+(?:[-*+]|[0-9]{1,9}[.)]) ")
_LETTER = lazy_regex(r"[^\W\d_]")
# A nested list item's parent is looked for fewer than this many lines above it.
_PARENT_SEARCH_LINES = 8
# The line that introduces a list is looked for this many lines above an item.
_INTRODUCTION_SEARCH_LINES = 30


def is_about_own_entry(verb: RelationVerb, resolver: EntryReferenceResolver, text_start: int) -> bool:
    """Tell whether a verb states a fact about its own entry. It does not if it is a plan or has another subject."""
    prose = verb.document.prose
    start = find_clause_start(verb, text_start)
    if _RELATIVE_PRONOUN.search(prose, start, verb.start) or _HYPOTHETICAL.search(prose, start, verb.start):
        return False
    conjunction = _CONJUNCTION.search(prose[start : verb.start])
    # In `supersedes D-1 and amends D-2`, the first id is not the subject of the second verb. It may be in
    # `builds on D-1, amended by D-2`.
    if conjunction and (verb.is_forward or not conjunction["comma"] or RELATION_VERB.search(prose, start, verb.start)):
        return True
    return not _find_other_entries(verb, resolver, start, verb.start)


def has_own_entry_as_subject(verb: RelationVerb, text_start: int) -> bool:
    """Tell whether the entry is explicitly the subject of a verb, as in `This ADR supersedes ADR 3`."""
    start = find_clause_start(verb, text_start)
    if verb.entry.key.is_numbered:
        subject = verb.document.prose[start : verb.start].strip(" \n*_")
        if parse_user_id(subject) == verb.entry.key:
            return True
    return _SELF_AS_SUBJECT.match(verb.document.prose, start, verb.start) is not None


def is_in_remark_on_other_entry(verb: RelationVerb, resolver: EntryReferenceResolver, text_start: int) -> bool:
    """Tell whether a verb is in another entry's title or in a remark on it, as in `D7 (the cache; amended by D9)`."""
    prose = verb.document.prose
    link = find_span_at(verb.document.link_spans, verb.start)
    if link and _LETTER.search(prose, link.start, verb.start):
        return bool(_find_other_entries(verb, resolver, link.start, link.start + 1))
    earliest = max(text_start, verb.start - MAX_CONTEXT_LENGTH)
    remark = _OPEN_REMARK.search(prose, earliest, verb.start)
    if not remark:
        return False
    earlier_parts = _EARLIER_PARTS.match(prose, earliest, remark.start())
    start = earlier_parts.end() if earlier_parts else earliest
    if not remark["bracket"] and RELATION_VERB.search(prose, start, remark.start()):
        return False  # The dash divides two statements, as in `supersedes D1 — amended by D9`.
    others = _find_other_entries(verb, resolver, start, remark.start())
    if not others:
        return False
    # `Accepted after the review of D7 in May (supersedes D2)` is still about its own entry.
    return not verb.is_forward or not _LETTER.search(prose, others[-1].end, remark.start())


def is_in_text_on_other_entry(verb: RelationVerb, resolver: EntryReferenceResolver, text_start: int) -> bool:
    """Tell whether a sentence with no subject goes on about another entry, as in `D1: queues. Superseded by D2.`"""
    document = verb.document
    starts = [text_start]
    line_start = document.source.find_line_start(verb.start)
    if document.source.text.startswith("|", line_start) and verb.entry.form != "row":
        starts.append(line_start + 1)
    earliest = max(text_start, verb.start - MAX_CONTEXT_LENGTH)
    previous_end = earliest + len(document.prose[earliest : verb.start].rstrip(" \n*_."))
    earlier_parts = _EARLIER_PARTS.match(document.prose, earliest, previous_end)
    previous_start = earlier_parts.end() if earlier_parts else earliest
    starts.append(previous_start)
    series = verb.entry.key.series
    found = (resolver.find_reference_at(document, start, previous_end, series) for start in starts)
    subjects = [reference for reference in found if reference and _is_other_entry(verb, resolver, reference)]
    if RELATION_VERB.search(document.prose, previous_start, previous_end) and not subjects:
        return False
    if not verb.is_forward:
        subjects += _find_other_entries(verb, resolver, previous_start, previous_end)
    target_keys = {parse_id(reference.id) for reference in verb.references}
    return any(parse_id(subject.id) not in target_keys for subject in subjects)


def is_other_entry_at(verb: RelationVerb, resolver: EntryReferenceResolver, label: Span) -> bool:
    """Tell whether a field's label opens with the id of another entry, as in `ADR 1: superseded by ADR 2`."""
    if label.start < verb.entry.span.start or verb.entry.key.is_slug:
        return False
    reference = resolver.find_reference_at(verb.document, label.start, label.end, verb.entry.key.series)
    return reference is not None and _is_other_entry(verb, resolver, reference)


def is_nested_under_other_entry(verb: RelationVerb, resolver: EntryReferenceResolver) -> bool:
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


def is_in_list_item(verb: RelationVerb) -> bool:
    """Tell whether a verb is on the first line of a list item."""
    source = verb.document.source
    return _LIST_MARKER.match(source.text, source.find_line_start(verb.start)) is not None


def is_among_alternatives(verb: RelationVerb) -> bool:
    """Tell whether a verb is in a list or a section of the choices that were weighed."""
    return any(map(_ALTERNATIVES.search, _list_introductions(verb)))


def is_among_tasks(verb: RelationVerb) -> bool:
    """Tell whether a verb is in a list or a section of work that is still to do."""
    return any(map(_TASKS.search, _list_introductions(verb)))


def _list_introductions(verb: RelationVerb) -> list[str]:
    """Return the texts that say what a verb's passage is: the start of its line, a subheading and a list's opening."""
    source = verb.document.source
    line_start = source.find_line_start(verb.start)
    body_start = verb.entry.heading.end
    if verb.start < body_start:
        return []
    text_start = max(line_start, body_start)
    texts = [source.text[text_start : min(verb.start, text_start + MAX_CONTEXT_LENGTH)]]
    heading = verb.document.find_heading_before(verb.start)
    if heading and heading.start > body_start:
        texts.append(heading.text)
    if is_in_list_item(verb):
        indent = _measure_indent(source.text[line_start : verb.start])
        line_index = (source.to_place(verb.start).line or 1) - 1
        first_index = max(source.to_place(body_start).line or 1, line_index - _INTRODUCTION_SEARCH_LINES)
        for line in reversed(source.lines[first_index:line_index]):
            if line.strip() and (_measure_indent(line) < indent or not (line[0] == " " or _LIST_MARKER.match(line))):
                return [*texts, line]
    return texts


def _find_other_entries(
    verb: RelationVerb, resolver: EntryReferenceResolver, start: int, end: int
) -> list[EntryReference]:
    references = resolver.find_references_between(verb.document, start, end, verb.entry.key.series)
    return [reference for reference in references if _is_other_entry(verb, resolver, reference)]


def _is_other_entry(verb: RelationVerb, resolver: EntryReferenceResolver, reference: EntryReference) -> bool:
    """Tell whether a reference is to another entry. A date outside a link may be only the day of the change."""
    key = parse_id(reference.id)
    if key.is_dated and not find_span_at(verb.document.link_spans, reference.start):
        return False
    return key != verb.entry.key and key.series in resolver.known_series
