"""Read the ends of relations: the places where an entry or a row says that it corrects another, or is corrected."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple
from urllib.parse import unquote

from tallymark.model.document import Document, Span, find_span_at, find_spans_within
from tallymark.model.entries import Entry, Field, Item, Row
from tallymark.model.ids import IdKey, parse_id
from tallymark.model.record import RelationEnd, RelationEndKind
from tallymark.model.relations import Relation
from tallymark.parse.entry_references import EntryReference
from tallymark.parse.id_lists import IdListReader
from tallymark.parse.link_conflicts import LinkConflictFinder
from tallymark.parse.misspelt_verbs import find_misspelt_verbs
from tallymark.parse.relation_context import SENTENCE_OPENING, classify_verb_context
from tallymark.parse.relation_phrases import (
    find_correction_sentences,
    find_sentence_end,
    find_statement_end,
    is_empty_value,
    is_negated,
    match_verb_tail,
)
from tallymark.parse.relation_scope import classify_relation_scope, is_partial_relation, mark_limited_targets
from tallymark.parse.relation_subject import has_own_entry_as_subject
from tallymark.parse.relation_targets import RelationTargetFinder, find_value_end, has_empty_value
from tallymark.parse.relation_verb import RelationVerb
from tallymark.parse.span_index import SpanIndex
from tallymark.parse.struck_text import is_struck_out
from tallymark.syntax.labels import (
    RELATION_VERB_OR_IMPERATIVE,
    VERB_STEMS,
    get_verb_relation,
    is_commonest_verb,
    is_everyday_verb,
    is_relation_field,
)
from tallymark.util.regexes import lazy_regex
from tallymark.util.text_search import find_matches_at_stems

# A status that points to its successor without the word "by": `superseded (see`, `Replaced with`, `superseded →`.
_STATUS_POINTER = lazy_regex(
    r"(?i)\W*(?P<verb>super[sc]ee?ded|replaced)[*_ ]*(?:[-–—:,;(.]+ *see|in|with|→|->|[-–—:(])"
)
# `<br>`, `<br />`
_HTML_LINE_BREAK = lazy_regex(r"<br ?/?>")
# A value that is one word in lower case, which among entries without ids is the name of one: `"mocking"`.
_ONE_WORD = lazy_regex(r"[ \"']*+(?!true|yes|tbd)(?P<word>[a-z]{2,100})[ \"']*+")
# How many characters on each side of a relation in a cell are searched for words such as "in part".
_CELL_CONTEXT_LENGTH = 12


class _RelationStatement(NamedTuple):
    """What an entry or a row says about a relation, apart from the ids that it names."""

    item_id: str
    relation: Relation
    is_forward: bool  # Whether the newer item says it.
    kind: RelationEndKind
    span: Span


class RelationReader:
    """Finds the ends of relations in a record's entries and rows."""

    def __init__(
        self, entries: SpanIndex[Entry], rows: SpanIndex[Row], id_lists: IdListReader, conflicts: LinkConflictFinder
    ) -> None:
        self._entries = entries
        self._rows = rows
        self._id_lists = id_lists
        self._conflicts = conflicts
        self._resolver = id_lists.resolver
        self._targets = RelationTargetFinder(id_lists)

    def _make_end(self, document: Document, statement: _RelationStatement, target: EntryReference) -> RelationEnd:
        """Return the end for one of a statement's ids. If its text may not be an id at all, it counts only as prose."""
        link_span = find_span_at(document.link_spans, target.start) if target.id else None
        link = next(document.find_links_in(link_span)) if link_span else None
        is_certain = target.is_certain and not is_struck_out(document, target.start)
        kind = statement.kind if is_certain or statement.kind == "hint" else "prose"
        return RelationEnd(
            item_id=statement.item_id,
            other_id=target.id,
            relation="amends" if target.is_part else statement.relation,
            is_forward=statement.is_forward,
            kind=kind,
            place=document.source.to_place(target.start),
            span=statement.span,
            is_direct=target.is_doubtful and statement.kind == "stated",
            link_target=unquote(link.target) if link else None,
            other_path=target.path,
            conflict=self._conflicts.find_in_relation(document, statement.item_id, target, link) if target.id else None,
        )

    def read_ends(self, document: Document) -> Iterator[RelationEnd]:
        """Yield the ends in a document: first those in its text, then those in fields, then those in columns."""
        yield from self._read_verbs(document)
        for entry in self._entries.get_items_in(document.path):
            for field in entry.fields:
                if field.form in ("yaml", "section", "cell") and is_relation_field(field.name):
                    yield from self._read_relation_field(document, entry, field)
                if field.name == "status":
                    yield from self._read_status_pointer(document, entry, field.spans[0])
            yield from self._read_misspelt_verbs(document, entry)
        for row in self._rows.get_items_in(document.path):
            for column, cell in row.cells.items():
                if is_relation_field(column):
                    yield from self._read_value(document, row, column, cell, statement_start=cell.start)

    def _read_verbs(self, document: Document) -> Iterator[RelationEnd]:
        """Yield the ends for each verb, such as "supersedes", in the text of an entry or a row."""
        path = document.path
        prose = document.prose
        statuses = {entry.span: entry.get_field("status") for entry in self._entries.get_items_in(path)}
        for match in find_matches_at_stems(RELATION_VERB_OR_IMPERATIVE, prose, VERB_STEMS):
            offset = match.start()
            is_inside_word = prose[offset - 1 : offset].isalnum()
            if is_inside_word or find_span_at(document.code_spans, offset) or is_negated(prose, offset):
                continue
            if match["imperative"] is not None and match[0].islower() and not prose.startswith(":", match.end()):
                continue
            block = find_span_at(document.blocks, offset)
            if block and (row := self._rows.find_item_at(path, offset)):
                yield from self._read_verb_in_row(document, row, match, cell=block)
            elif entry := self._entries.find_item_at(path, offset):
                verb = self._targets.read_verb(document, entry, match)
                yield from self._read_verb_in_entry(verb, statuses[entry.span])

    def _read_relation_field(self, document: Document, entry: Entry, field: Field) -> Iterator[RelationEnd]:
        """Yield the ends in a YAML key, a section or a cell whose name is a verb."""
        start = field.spans[0].start if entry.form == "row" else field.label_span.start
        values = find_spans_within(document.blocks, field.spans[0]) if field.form == "section" else field.spans
        for value in values:
            yield from self._read_value(document, entry, field.name, value, statement_start=start)

    def _read_value(
        self, document: Document, item: Item, name: str, value: Span, statement_start: int
    ) -> Iterator[RelationEnd]:
        """Yield the ends in one value of a field or a column whose name is a verb."""
        verb = RELATION_VERB_OR_IMPERATIVE.search(name)
        if not verb:
            return
        if is_empty_value(document.prose, value.start, value.end) and not any(document.find_links_in(value)):
            return
        targets = self._targets.find_in_value(document, value.start, value.end, item.key.series)
        if not targets and item.key.is_slug and (word := _ONE_WORD.fullmatch(document.prose, value.start, value.end)):
            targets = [EntryReference(word["word"], *word.span("word"))]
        # Any further word in the field's name, as in "Partly supersedes", makes the relation partial.
        is_partial = name != verb[0] or is_partial_relation(document, value, targets)
        statement = _RelationStatement(
            item_id=item.id,
            relation=_choose_relation(verb[0], is_partial),
            is_forward=verb["forward"] is not None,
            kind=_get_stated_kind(item),
            span=Span(statement_start, value.end),
        )
        if not targets and not is_everyday_verb(verb[0]):
            targets = [_make_missing_target(value.start)]
        for target in mark_limited_targets(document, targets):
            yield self._make_end(document, statement, target)

    def _read_status_pointer(self, document: Document, entry: Entry, status: Span) -> Iterator[RelationEnd]:
        """Yield the ends in a status such as `superseded (see ADR 2)`."""
        pointer = _STATUS_POINTER.match(document.prose, status.start, status.end)
        if not pointer:
            return
        for target in self._id_lists.read_list(document, pointer.end(), status.end, entry.key.series):
            span = Span(pointer.start("verb"), target.end)
            statement = _RelationStatement(entry.id, "supersedes", is_forward=False, kind="stated", span=span)
            yield self._make_end(document, statement, target)

    def _read_misspelt_verbs(self, document: Document, entry: Entry) -> Iterator[RelationEnd]:
        """Yield a `prose` end for each id after a word such as `Ammends`."""
        for word, verb in find_misspelt_verbs(document, entry):
            targets = self._id_lists.read_list(document, word.end(), entry.span.end, entry.key.series)
            if field := next((field for field in entry.fields if field.label_span.start == word.start("word")), None):
                targets = self._id_lists.read_list(document, *field.spans[0], entry.key.series) or targets
            for target in targets:
                span = Span(word.start("word"), target.end)
                statement = _RelationStatement(entry.id, get_verb_relation(verb), not word["by"], "prose", span)
                yield self._make_end(document, statement, target)._replace(misspelt_verb=word["word"])

    def _read_verb_in_entry(self, verb: RelationVerb, status: Field | None) -> Iterator[RelationEnd]:
        document = verb.document
        value_end = find_value_end(verb)
        if has_empty_value(verb, value_end):
            return
        context = classify_verb_context(verb, self._resolver, status)
        if not context.is_stated and not _may_state_in_passing(verb):
            return
        targets = verb.references or self._targets.find_in_clause(document, verb.end, value_end, verb.entry.key.series)
        last_id_start = max([verb.end, *(target.start for target in targets)])
        span = Span(verb.start, find_statement_end(document, last_id_start, verb.text_end))
        if context.is_sentence:
            span = Span(span.start, max(find_sentence_end(document, last_id_start, verb.text_end), verb.end))
        scope = classify_relation_scope(verb, context.text_start, targets, span.end)
        statement = _RelationStatement(
            item_id=verb.entry.id,
            relation=_choose_relation(verb.match[0], is_partial=scope == "partial"),
            is_forward=verb.is_forward,
            kind="stated" if context.is_stated else "prose",
            span=span,
        )
        is_vague = scope == "vague" and statement.relation != "amends" and bool(targets)
        if not targets and context.is_field and not verb.is_everyday:
            targets = [_make_missing_target(verb.start)]
        for target in mark_limited_targets(document, targets):
            if _is_on_own_part(verb, target):
                continue
            if target.is_certain:
                is_direct = bool(verb.references and verb.is_forward)
                is_direct = is_direct and has_own_entry_as_subject(verb, context.text_start)
            else:
                is_direct = context.is_stated and (target.is_doubtful or parse_id(target.id).is_dated)
            yield self._make_end(document, statement, target)._replace(is_vague=is_vague, is_direct=is_direct)

    def _read_verb_in_row(self, document: Document, row: Row, verb: re.Match[str], cell: Span) -> Iterator[RelationEnd]:
        tail = match_verb_tail(document.prose, verb.end())
        if is_empty_value(document.prose, tail.end(), cell.end):
            return
        if is_everyday_verb(verb[0]) or verb["imperative"] is not None:
            targets = self._id_lists.read_list(document, tail.end(), cell.end, row.key.series)
        else:
            targets = self._targets.find_in_value(document, tail.end(), cell.end, row.key.series)
        preceding_text = document.source.text[max(cell.start, verb.start() - 80) : verb.start()]
        opening = SENTENCE_OPENING.search(_HTML_LINE_BREAK.sub(". ", preceding_text))
        is_field = row.cells.get("status") == cell or (opening and (opening["bold"] or tail["colon"]))
        context_start = max(cell.start, verb.start() - _CELL_CONTEXT_LENGTH)
        if verb["imperative"] is not None and not _has_colon_after(document, tail, targets):
            return
        for target in targets:
            is_target_a_row = parse_id(target.id).series not in self._resolver.entry_series
            is_stated = is_field or (opening and is_target_a_row) or row.is_index_line
            context = Span(context_start, target.end + _CELL_CONTEXT_LENGTH)
            statement = _RelationStatement(
                item_id=row.id,
                relation=_choose_relation(verb[0], is_partial_relation(document, context, [target])),
                is_forward=verb["forward"] is not None,
                kind=_get_stated_kind(row) if is_stated else "prose",
                span=Span(verb.start(), cell.end),
            )
            yield self._make_end(document, statement, target)

    def find_hinted_ends(
        self, ends: Sequence[RelationEnd], entries: Iterable[Entry], documents: Mapping[str, Document]
    ) -> Iterator[RelationEnd]:
        """Yield `hint` ends for the relations that only one side states.

        The other entry has no verb that we know, but one of its sentences may still acknowledge the relation, as in
        `Deprecated in favour of E5`.
        """
        unanswered = _group_unanswered_ends(ends)
        for entry in entries:
            if entry.key not in unanswered:
                continue
            document = documents[entry.place.path]
            for sentence in find_correction_sentences(document, entry):
                targets = self._resolver.find_references_between(
                    document, sentence.start, sentence.end, entry.key.series
                )
                for target in targets:
                    if end := unanswered[entry.key].get(parse_id(target.id)):
                        statement = _RelationStatement(
                            entry.id, end.relation, is_forward=not end.is_forward, kind="hint", span=sentence
                        )
                        yield self._make_end(document, statement, target)


def _group_unanswered_ends(ends: Sequence[RelationEnd]) -> dict[IdKey, dict[IdKey, RelationEnd]]:
    """Return the stated ends that have no opposite end, keyed by their target and then by the item that has them."""
    existing = {(end.newer_and_older, end.is_forward) for end in ends if end.kind != "index"}
    unanswered: defaultdict[IdKey, dict[IdKey, RelationEnd]] = defaultdict(dict)
    for end in ends:
        if (end.kind == "stated" or end.is_direct) and (end.newer_and_older, not end.is_forward) not in existing:
            unanswered[parse_id(end.other_id)][parse_id(end.item_id)] = end
    return unanswered


def _may_state_in_passing(verb: RelationVerb) -> bool:
    """Tell whether a verb in running prose is evidence of a relation. The commonest words need ids right after them."""
    if verb.is_imperative:
        return False
    return verb.is_unambiguous or not is_commonest_verb(verb.match[0])


def _is_on_own_part(verb: RelationVerb, target: EntryReference) -> bool:
    """Tell whether an entry speaks of a change within itself, as E2 does with `Amends E2-A` or `Amendment to E2`."""
    is_noun = verb.is_forward and not verb.match[0].isalpha()
    return parse_id(target.id) == verb.entry.key and (target.is_part or is_noun or verb.is_imperative)


def _has_colon_after(document: Document, tail: re.Match[str], targets: Sequence[EntryReference]) -> bool:
    """Tell whether a colon follows a verb or its ids."""
    return bool(tail["colon"] or (targets and match_verb_tail(document.prose, targets[-1].end)["colon"]))


def _make_missing_target(offset: int) -> EntryReference:
    """Return a reference with an empty id, so that a field which names no entry can be reported."""
    return EntryReference(id="", start=offset, end=offset)


def _get_stated_kind(item: Item) -> RelationEndKind:
    return "index" if isinstance(item, Row) and item.is_index_line else "stated"


def _choose_relation(verb: str, is_partial: bool) -> Relation:
    """Return the relation that a verb means. To supersede or retract a part of an entry is to amend it."""
    return "amends" if is_partial else get_verb_relation(verb)
