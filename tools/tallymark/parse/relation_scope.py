"""Tell whether a relation applies to the whole of the older entry or only to a part of it."""

from collections.abc import Iterator
from itertools import pairwise
from typing import Literal

from tallymark.model.document import Document, Span, find_span_at
from tallymark.parse.entry_references import EntryReference
from tallymark.parse.relation_verb import RelationVerb, find_clause_start
from tallymark.syntax.labels import PARTLY_PATTERN
from tallymark.util.regexes import lazy_regex

# A `vague` relation is about something in the older entry, which may or may not be all of it.
RelationScope = Literal["whole", "partial", "vague"]

# Words before the ids that limit a relation: `partly`, `only`, `parts of`.
_LIMIT_BEFORE_IDS = lazy_regex(
    rf"(?i){PARTLY_PATTERN}|\b(?:only|partial|parts? of|portions? of|aspects? of|some of|part\)"
    r"|(?:a|one|two) (?:clause|point|sentence|section|paragraph|detail)s? (?:of|in))"
)
# Words after the ids that limit a relation: ` in part`, ` for the cloud only`.
_LIMIT_AFTER_IDS = lazy_regex(rf"(?i)[^.;\n]{{0,80}}?(?:{PARTLY_PATTERN}|(?<![\w-])only(?![\w-])|\bpartial\b|\(part\))")
# Text after an id that picks out something in that entry: `'s`, ` §`, ` section`.
_PART_OF_ENTRY = lazy_regex(r"[*_`]*(?:['’]s\b| ?§| (?:section|clause|point|item|step|decision|rule|part)\b)")
# Text before "superseded by" that names no subject other than the entry: `This decision was later `, `Status: `.
_NO_OTHER_SUBJECT = lazy_regex(
    r"(?i)(?:[\W\d_]|\b(?:this|it|adr|decision|entry|record|is|was|has|been|now|later|and|but|then|fully|status|note|lesson|"
    r"accepted|approved|deprecated|rejected|obsolete|superseded|on)\b)*"
)
# The colon that introduces the reason in `Supersedes E1: it was only a guess`.
_COLON_BEFORE_REASON = lazy_regex(r"[*_ ]*:")


def is_partial_relation(document: Document, context: Span, targets: list[EntryReference]) -> bool:
    """Tell whether the words around a relation's ids limit it to a part of the older entry."""
    if targets:
        before_end = targets[0].start
        after_start = targets[-1].end
    else:
        before_end = min(context.end, context.start + 200)
        after_start = context.end
    if _LIMIT_BEFORE_IDS.search(document.prose, context.start, before_end):
        return True
    # The rest of a link's text is the other entry's title, whose words do not count.
    if link := find_span_at(document.link_spans, after_start - 1):
        after_start = link.end
    return _LIMIT_AFTER_IDS.match(document.prose, after_start, max(after_start, context.end)) is not None


def mark_limited_targets(document: Document, targets: list[EntryReference]) -> Iterator[EntryReference]:
    """Yield the ids of a list. One with a remark such as `(in part)` before the next is marked as a part."""
    for target, next_target in pairwise(targets):
        is_limited = is_partial_relation(document, Span(target.start, next_target.start), [target])
        yield target._replace(is_part=True) if is_limited else target
    yield from targets[-1:]


def classify_relation_scope(
    verb: RelationVerb, text_start: int, targets: list[EntryReference], statement_end: int
) -> RelationScope:
    """Return how much of the older entry a verb applies to."""
    prose = verb.document.prose
    clause_start = find_clause_start(verb, text_start)
    targets_end = max([verb.end, *(target.end for target in targets)])
    colon = _COLON_BEFORE_REASON.match(prose, targets_end)
    context_start = max(clause_start, verb.start - len("**partially "))
    context_end = colon.start() if colon else statement_end
    if is_partial_relation(verb.document, Span(context_start, context_end), targets):
        return "partial"
    if verb.is_forward:
        is_vague = not verb.references or verb.has_remark or _PART_OF_ENTRY.match(prose, targets_end) is not None
    else:
        is_in_body = clause_start >= verb.entry.heading.end
        is_vague = is_in_body and not _NO_OTHER_SUBJECT.fullmatch(prose, clause_start, verb.start)
    return "vague" if is_vague else "whole"
