"""Read the ends of relations: the places where an entry or a row says that it corrects another, or is corrected."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple

from tallymark.model.document import Document, Span, find_span_at, find_spans_within
from tallymark.model.entries import Entry, Field, Item, Row
from tallymark.model.ids import IdKey, parse_id
from tallymark.model.record import RelationEnd, RelationEndKind
from tallymark.model.relations import Relation
from tallymark.parse.entry_references import EntryReference
from tallymark.parse.id_lists import IdListReader
from tallymark.parse.relation_context import SENTENCE_OPENING, RelationVerb, classify_verb_context, is_direct_statement
from tallymark.parse.relation_phrases import (
    find_correction_sentences,
    find_statement_end,
    is_empty_value,
    is_negated,
    match_verb_tail,
)
from tallymark.parse.relation_scope import classify_relation_scope, is_partial_relation
from tallymark.parse.relation_targets import RelationTargetFinder, find_value_end, has_empty_value
from tallymark.parse.span_index import SpanIndex
from tallymark.syntax.labels import RELATION_VERB, VERB_STEMS, get_verb_relation, is_everyday_verb, is_relation_field
from tallymark.util.regexes import lazy_regex
from tallymark.util.text_search import find_matches_at_stems

# A status that points to its successor without the word "by": `superseded (see`, `Replaced with`, `superseded →`.
_STATUS_POINTER = lazy_regex(
    r"(?i)\W*(?P<verb>super[sc]ee?ded|replaced)[*_ ]*(?:[-–—:,;(.]+ *see|in|with|→|->|[-–—:(])"
)
# `<br>`, `<br />`
_HTML_LINE_BREAK = lazy_regex(r"<br ?/?>")
# How many characters on each side of a relation in a cell are searched for words such as "in part".
_CELL_CONTEXT_LENGTH = 12


class _RelationStatement(NamedTuple):
    """What an entry or a row says about a relation, apart from the ids that it names."""

    item_id: str
    relation: Relation
    is_forward: bool  # Whether the newer item says it.
    kind: RelationEndKind
    span: Span

    def make_end(self, document: Document, target: EntryReference) -> RelationEnd:
        """Return the end for one of the ids. If its text may not be an id at all, it counts only as prose."""
        return RelationEnd(
            item_id=self.item_id,
            other_id=target.id,
            relation=self.relation,
            is_forward=self.is_forward,
            kind=self.kind if target.is_certain or self.kind == "hint" else "prose",
            place=document.source.to_place(target.start),
            span=self.span,
            link_text_id=target.link_text_id,
        )


class RelationReader:
    """Finds the ends of relations in a record's entries and rows."""

    def __init__(
        self, entries: SpanIndex[Entry], rows: SpanIndex[Row], id_lists: IdListReader, entry_series: set[str]
    ) -> None:
        self._entries = entries
        self._rows = rows
        self._id_lists = id_lists
        self._entry_series = entry_series
        self._resolver = id_lists.resolver
        self._targets = RelationTargetFinder(id_lists)

    def read_ends(self, document: Document) -> Iterator[RelationEnd]:
        """Yield the ends in a document: first those in its text, then those in fields, then those in columns."""
        yield from self._read_verbs(document)
        for entry in self._entries.get_items_in(document.path):
            for field in entry.fields:
                if field.form in ("yaml", "section", "cell") and is_relation_field(field.name):
                    yield from self._read_relation_field(document, entry, field)
                if field.name == "status":
                    yield from self._read_status_pointer(document, entry, field.spans[0])
        for row in self._rows.get_items_in(document.path):
            for column, cell in row.cells.items():
                if is_relation_field(column):
                    yield from self._read_value(document, row, column, cell, statement_start=cell.start)

    def _read_verbs(self, document: Document) -> Iterator[RelationEnd]:
        """Yield the ends for each verb, such as "supersedes", in the text of an entry or a row."""
        path = document.path
        prose = document.prose
        statuses = {entry.span: entry.get_field("status") for entry in self._entries.get_items_in(path)}
        for match in find_matches_at_stems(RELATION_VERB, prose, VERB_STEMS):
            offset = match.start()
            is_inside_word = prose[offset - 1 : offset].isalnum()
            if is_inside_word or find_span_at(document.code_spans, offset) or is_negated(prose, offset):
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
        verb = RELATION_VERB.search(name)
        if not verb:
            return
        if is_empty_value(document.prose, value.start, value.end) and not any(document.find_links_in(value)):
            return
        targets = self._targets.find_in_value(document, value.start, value.end, item.key.series)
        # Any further word in the field's name, as in "Partly supersedes", makes the relation partial.
        is_partial = name != verb[0] or is_partial_relation(document, value, targets)
        statement = _RelationStatement(
            item_id=item.id,
            relation=_choose_relation(verb[0], is_partial),
            is_forward=bool(verb["forward"]),
            kind=_get_stated_kind(item),
            span=Span(statement_start, value.end),
        )
        if not targets and not is_everyday_verb(verb[0]):
            targets = [_make_missing_target(value.start)]
        for target in targets:
            yield statement.make_end(document, target)

    def _read_status_pointer(self, document: Document, entry: Entry, status: Span) -> Iterator[RelationEnd]:
        """Yield the ends in a status such as `superseded (see ADR 2)`."""
        pointer = _STATUS_POINTER.match(document.prose, status.start, status.end)
        if not pointer:
            return
        for target in self._id_lists.read_list(document, pointer.end(), status.end, entry.key.series):
            span = Span(pointer.start("verb"), target.end)
            statement = _RelationStatement(entry.id, "supersedes", is_forward=False, kind="stated", span=span)
            yield statement.make_end(document, target)

    def _read_verb_in_entry(self, verb: RelationVerb, status: Field | None) -> Iterator[RelationEnd]:
        document = verb.document
        value_end = find_value_end(verb)
        if has_empty_value(verb, value_end):
            return
        context = classify_verb_context(verb, self._resolver, status)
        targets = verb.references or self._targets.find_in_clause(document, verb.end, value_end, verb.entry.key.series)
        last_id_start = max([verb.end, *(target.start for target in targets)])
        span = Span(verb.start, find_statement_end(document, last_id_start, verb.text_end))
        scope = classify_relation_scope(verb, context.text_start, targets, span.end)
        statement = _RelationStatement(
            item_id=verb.entry.id,
            relation=_choose_relation(verb.match[0], is_partial=scope == "partial"),
            is_forward=verb.is_forward,
            kind="stated" if context.is_stated else "prose",
            span=span,
        )
        is_vague = scope == "vague" and statement.relation == "supersedes" and bool(targets)
        if not targets and context.is_field and not verb.is_everyday:
            targets = [_make_missing_target(verb.start)]
        for target in targets:
            if target.is_certain:
                is_direct = is_direct_statement(verb, context.text_start)
            else:
                is_direct = context.is_stated and parse_id(target.id).is_dated
            yield statement.make_end(document, target)._replace(is_vague=is_vague, is_direct=is_direct)

    def _read_verb_in_row(self, document: Document, row: Row, verb: re.Match[str], cell: Span) -> Iterator[RelationEnd]:
        tail = match_verb_tail(document.prose, verb.end())
        if is_empty_value(document.prose, tail.end(), cell.end):
            return
        if is_everyday_verb(verb[0]):
            targets = self._id_lists.read_list(document, tail.end(), cell.end, row.key.series)
        else:
            targets = self._targets.find_in_value(document, tail.end(), cell.end, row.key.series)
        preceding_text = document.source.text[max(cell.start, verb.start() - 80) : verb.start()]
        opening = SENTENCE_OPENING.search(_HTML_LINE_BREAK.sub(". ", preceding_text))
        is_field = row.cells.get("status") == cell or (opening and (opening["bold"] or tail["colon"]))
        context_start = max(cell.start, verb.start() - _CELL_CONTEXT_LENGTH)
        for target in targets:
            is_target_a_row = parse_id(target.id).series not in self._entry_series
            is_stated = is_field or (opening and is_target_a_row) or row.is_index_line
            context = Span(context_start, target.end + _CELL_CONTEXT_LENGTH)
            statement = _RelationStatement(
                item_id=row.id,
                relation=_choose_relation(verb[0], is_partial_relation(document, context, [target])),
                is_forward=bool(verb["forward"]),
                kind=_get_stated_kind(row) if is_stated else "prose",
                span=Span(verb.start(), cell.end),
            )
            yield statement.make_end(document, target)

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
                        yield statement.make_end(document, target)


def _group_unanswered_ends(ends: Sequence[RelationEnd]) -> dict[IdKey, dict[IdKey, RelationEnd]]:
    """Return the stated ends that have no opposite end, keyed by their target and then by the item that has them."""
    existing = {(end.newer_and_older, end.is_forward) for end in ends if end.kind != "index"}
    unanswered: defaultdict[IdKey, dict[IdKey, RelationEnd]] = defaultdict(dict)
    for end in ends:
        if (end.kind == "stated" or end.is_direct) and (end.newer_and_older, not end.is_forward) not in existing:
            unanswered[parse_id(end.other_id)][parse_id(end.item_id)] = end
    return unanswered


def _make_missing_target(offset: int) -> EntryReference:
    """Return a reference with an empty id, so that a field which names no entry can be reported."""
    return EntryReference(id="", start=offset, end=offset)


def _get_stated_kind(item: Item) -> RelationEndKind:
    return "index" if isinstance(item, Row) and item.is_index_line else "stated"


def _choose_relation(verb: str, is_partial: bool) -> Relation:
    """Return the relation that a verb means. To supersede a part of an entry is to amend it."""
    relation = get_verb_relation(verb)
    return "amends" if is_partial and relation == "supersedes" else relation
