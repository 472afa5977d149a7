"""Find the targets of a relation: the ids that follow its verb."""

import re

from tallymark.model.document import Document, Span, find_span_at
from tallymark.model.entries import Entry
from tallymark.model.ids import ADR_SERIES, ID_PATTERN, get_id_prefix, parse_id
from tallymark.parse.entry_references import EntryReference
from tallymark.parse.fields import FIELD_VALUE_END, is_field_line
from tallymark.parse.id_lists import IdListReader
from tallymark.parse.other_projects import find_name_beside_object, is_id_of_other_project
from tallymark.parse.relation_context import find_field_at
from tallymark.parse.relation_phrases import MAX_TARGET_DISTANCE, is_empty_value, match_verb_tail
from tallymark.parse.relation_verb import RelationVerb
from tallymark.parse.struck_text import is_struck_out
from tallymark.util.regexes import lazy_regex

# `:`, `**:`
_COLON = lazy_regex(r"[*_ ]*+[:：]")
# An opening bracket, punctuation such as `, `, or a new line that starts in bold.
_CLAUSE_END = lazy_regex(r"[(\[]|[.,;:!?][*_]*+(?:\s|\Z)|\n *+(?:\*\*|__)")
# The text up to the next list item: `**\n- `, `\n\n1. `.
_NEXT_BULLET = lazy_regex(r"[\s*_]*?\n(?P<indent>[ \t>]*)(?:[-*+]|[0-9]{1,3}[.)]) +")
# The marker of a list item, at the start of a line: `  - `.
_BULLET = lazy_regex(r"(?P<indent>[ \t>]*)(?:[-*+]|[0-9]{1,3}[.)]) ")
# An id that is the start of a longer word: `D-023-era`.
_ID_IN_COMPOUND_WORD = lazy_regex(rf"(?<![\w-])(?P<id>{ID_PATTERN})-[a-z]")
# The words between a verb and an id that is not its object: ` the draft from before `, ` the plan that led to `.
_OTHER_OBJECT = lazy_regex(
    r"(?i)\b(?:before|after|since|until|prior to|ahead of|than|(?:un)?like|without|despite|besides|alongside|except|not"
    r"|because|although|while|whereas|but|see|per|predat\w+)\s"
    r"|\b(?:with|against|preceding|following|behind)\s[\W_]*\Z"
    r"|\b(?:that|which)\s(?:\S+\s)+(?<!\bin\s)(?<!\bof\s)(?<!\bby\s)(?<!\bfrom\s)(?<!\bunder\s)(?<!\bdecision\s)[*_`]*\Z"
)


class RelationTargetFinder:
    """Finds the ids after a verb. Each `default_series` is the series that a bare number belongs to."""

    def __init__(self, id_lists: IdListReader) -> None:
        self._id_lists = id_lists
        self._resolver = id_lists.resolver

    def read_verb(self, document: Document, entry: Entry, match: re.Match[str]) -> RelationVerb:
        """Return a verb of an entry together with the list of ids that directly follows it."""
        series = entry.key.series
        text_end = _find_text_end(document, entry, match.start())
        tail = match_verb_tail(document.prose, match.end())
        references = self._id_lists.read_list(document, tail.end(), text_end, series)
        if not references:
            # A date after the verb was skipped as an aside, but it may be the date that names an entry.
            colon = _COLON.match(document.prose, match.end())
            aside_start = colon.end() if colon else match.end()
            if aside_start != tail.end():
                references = self._id_lists.read_list(document, aside_start, text_end, series)
        return RelationVerb(
            document=document,
            entry=entry,
            match=match,
            end=tail.end(),
            text_end=text_end,
            has_colon=bool(tail["colon"]) or ":" in tail[0],
            has_remark=bool(tail["remark"]),
            references=self._select_own(document, references) or self._find_in_bullets(document, tail.end(), series),
        )

    def find_in_value(self, document: Document, start: int, end: int, default_series: str) -> list[EntryReference]:
        """Return the list of ids at `start`, or else the first id in the clause that starts there."""
        references = self._id_lists.read_list(document, start, end, default_series)
        return self._select_own(document, references) or self.find_in_clause(document, start, end, default_series)

    def find_in_clause(self, document: Document, start: int, end: int, default_series: str) -> list[EntryReference]:
        """Return a list of the first id of a known series in the clause at `start`, or an empty list."""
        end = min(end, start + MAX_TARGET_DISTANCE)
        if clause_end := _CLAUSE_END.search(document.prose, start, end):
            end = clause_end.start()
        references = self._resolver.find_references_between(document, start, end, default_series)
        unstruck = [reference for reference in references if not is_struck_out(document, reference.start)]
        first = next(iter(self._select_own(document, unstruck[:1], verb_end=start)), None)
        if not first:
            return []
        if _OTHER_OBJECT.search(document.prose, start, first.start):
            return [first._replace(is_certain=False, is_doubtful=True)]
        compound = _ID_IN_COMPOUND_WORD.search(document.prose, start, first.start)
        if compound and parse_id(compound["id"]).series in self._resolver.known_series:
            return []
        # If the record writes `D-003`, then a `D3` some words after the verb may belong to another document.
        key = parse_id(first.id)
        defined_id = self._resolver.id_by_key.get(key, first.id)
        if key.series != ADR_SERIES and get_id_prefix(defined_id) != get_id_prefix(first.id):
            return [first._replace(is_certain=False)]
        return [first]

    def _find_in_bullets(self, document: Document, start: int, default_series: str) -> list[EntryReference]:
        """Return the ids that open the items of a bullet list under a field with no value."""
        heading = document.find_heading_before(start)
        if heading and start <= heading.end:
            return []  # The list under a heading is read as the value of a section field.
        text = document.source.text
        own_bullet = _BULLET.match(text, document.source.find_line_start(start))
        references: list[EntryReference] = []
        first_indent = None
        while bullet := _NEXT_BULLET.match(text, start, start + MAX_TARGET_DISTANCE):
            list_item = find_span_at(document.blocks, bullet.end())
            indent = len(bullet["indent"])
            first_indent = indent if first_indent is None else first_indent
            if not list_item or indent < first_indent:
                break
            start = list_item.end
            if indent > first_indent:
                continue  # It is a remark on the item above.
            item_references = self._id_lists.read_list(document, list_item.start, list_item.end, default_series)
            is_sibling = own_bullet and indent <= len(own_bullet["indent"])
            if not item_references and (is_sibling or is_field_line(document, bullet.start("indent"))):
                break
            item_references = item_references or self._find_part_in_item(document, list_item, default_series)
            references += self._select_own(document, item_references)
        return references

    def _find_part_in_item(self, document: Document, item: Span, default_series: str) -> list[EntryReference]:
        """Return the id in a list item that names something in an entry, such as `the retry clause of D1`."""
        if is_empty_value(document.prose, item.start, item.end):
            return []
        references = self.find_in_clause(document, item.start, item.end, default_series)
        return [reference._replace(is_part=True) for reference in references]

    def _select_own(
        self, document: Document, references: list[EntryReference], verb_end: int | None = None
    ) -> list[EntryReference]:
        """Return the references without those of another project, and mark those that may be another's as doubtful.

        `verb_end` is given if words may stand between the verb and the id.
        """
        selected = []
        for reference in references:
            if is_id_of_other_project(document.prose, reference.start, reference.end):
                continue
            is_doubtful = self._has_unknown_name(document, reference, verb_end or reference.start)
            selected.append(reference._replace(is_certain=False, is_doubtful=True) if is_doubtful else reference)
        return selected

    def _has_unknown_name(self, document: Document, reference: EntryReference, verb_end: int) -> bool:
        """Tell whether a name stands beside an id, as in `Kettle ADR-1`, that the entry with that id never uses."""
        key = parse_id(reference.id)
        if reference.path or not key.is_numbered:
            return False
        is_adr = key.series == ADR_SERIES
        name = find_name_beside_object(document.prose, verb_end, reference.start, reference.end, is_adr)
        return name is not None and not self._resolver.has_word(key, name)


def _find_text_end(document: Document, entry: Entry, offset: int) -> int:
    """Return the end of the block, field value or entry that contains an offset, whichever ends first."""
    _, value = find_field_at(entry, offset)
    block = find_span_at(document.blocks, offset)
    return min(span.end for span in (block, value, entry.span) if span)


def find_value_end(verb: RelationVerb) -> int:
    """Return where the text after a verb ends, if it is read as the value of a field."""
    search_end = min(verb.text_end, verb.end + MAX_TARGET_DISTANCE)
    value_end = FIELD_VALUE_END.search(verb.document.prose, verb.end, search_end)
    return value_end.start() if value_end else verb.text_end


def has_empty_value(verb: RelationVerb, value_end: int) -> bool:
    """Tell whether the author means that a verb has no target, as in `Supersedes: none`."""
    if verb.references:
        return False
    prose = verb.document.prose
    if verb.is_forward:
        # In a dated record, a date that was skipped as an aside may be meant as the target.
        if verb.entry.key.is_dated and re.search("[0-9]", prose[verb.match.end() : verb.end]):
            return False
    elif verb.document.source.text.startswith(" #", value_end):
        return False  # In `status: superseded by #2`, YAML takes the id for a comment.
    return is_empty_value(prose, verb.end, value_end)
