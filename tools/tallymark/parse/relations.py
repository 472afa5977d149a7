"""The ends of relations: where an entry or a row says that it corrects another, or is corrected."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import cast

from tallymark.model.document import Document, Span, find_sentence_around, find_span_at, find_spans_within
from tallymark.model.entries import Entry, Field, Item, Row
from tallymark.model.ids import ADR_SERIES, ID_PATTERN, IdKey, get_id_prefix, parse_id
from tallymark.model.record import RelationEnd, RelationEndKind
from tallymark.model.relations import Relation
from tallymark.parse.entry_references import EntryReference
from tallymark.parse.fields import FIELD_VALUE_END
from tallymark.parse.id_lists import IdListReader
from tallymark.parse.relation_context import (
    SENTENCE_OPENING,
    RelationVerb,
    classify_relation_scope,
    classify_verb_context,
    find_field_at,
    is_direct_statement,
    is_partial_relation,
)
from tallymark.parse.span_index import SpanIndex
from tallymark.syntax.labels import (
    RELATION_VERB,
    VERB_ASIDE_PATTERN,
    VERB_STEM_PATTERN,
    VERB_STEMS,
    get_verb_relation,
    is_everyday_verb,
    is_relation_field,
)
from tallymark.util.regexes import lazy_regex
from tallymark.util.text_search import find_matches_at_stems

_TAIL = lazy_regex(
    rf"(?:(?: ?/ ?| or ){VERB_STEM_PATTERN}e?s)?{VERB_ASIDE_PATTERN}(?P<colon>[*_ ]*+[:：]|\.(?:\*\*|__))?"
)
_COLON = lazy_regex(r"[*_ ]*+[:：]")
# A status may say where, with no `by`.
_SEE = lazy_regex(r"(?i)\W*(?P<verb>super[sc]ee?ded|replaced)[*_ ]*(?:[-–—:,;(.]+ *see|in|with|→|->|[-–—:(])")
_NEGATED = lazy_regex(
    r"(?i)(?:\b(?:not|never|no longer|neither|nor|nothing|without)|n['’]t)[*_ \n]+(?:yet |been |\w+ or )*[*_]*\Z"
)
_NOTHING = lazy_regex(
    r"(?i)[\s*_`\"'“(\[]*+(?:(?:none|nothing|no|not|neither|n/a|null|false)\b|[-–—~.\]][*_ ]*+(?:[\n·•|]|\Z)|\Z)"
)
_CLAUSE_END = lazy_regex(r"[(\[]|[.,;:!?][*_]*+(?:\s|\Z)|\n *+(?:\*\*|__)")
_BULLET = lazy_regex(r"[\s*_]*?\n[ \t>]*[-*+] +")
_A_HINT = lazy_regex(
    rf"(?<![^\W_])(?:{VERB_STEM_PATTERN}|(?i:deprecat|overrid|overturn|overrul|withdr[ae]w|revert|in favou?r of))"
)
_SENTENCE_END = lazy_regex(r"[.!?][*_]*+\s+(?![a-z]|See\b)")
_RUNS_ON = lazy_regex(rf"(?<![\w-])({ID_PATTERN})-[a-z]")
_REACH = 400
_LONGEST_STATEMENT = 2000


class RelationReader:
    def __init__(
        self, entries: SpanIndex[Entry], rows: SpanIndex[Row], lists: IdListReader, entry_series: set[str]
    ) -> None:
        self._entries, self._rows, self._lists, self._entry_series = entries, rows, lists, entry_series
        self._names = lists.resolver

    def read_ends(self, document: Document) -> Iterator[RelationEnd]:
        path = document.path
        statuses = {entry.span: entry.get_field("status") for entry in self._entries.get_items_in(path)}
        for verb in find_matches_at_stems(RELATION_VERB, document.prose, VERB_STEMS):
            at = verb.start()
            block = find_span_at(document.blocks, at)
            if document.prose[at - 1 : at].isalnum() or find_span_at(document.code_spans, at):
                continue
            if _NEGATED.search(document.prose, max(0, at - 40), at):
                continue
            if block and (row := self._rows.find_item_at(path, at)):
                yield from self._in_row(document, row, verb, block)
            elif entry := self._entries.find_item_at(path, at):
                yield from self._in_entry(document, entry, verb, statuses[entry.span])
        for entry in self._entries.get_items_in(path):
            yield from self._in_fields(document, entry)
        for row in self._rows.get_items_in(path):
            for column, span in row.cells.items():
                yield from self._named(document, row, column, [span], _standing(row), span.start)

    def _in_fields(self, document: Document, entry: Entry) -> Iterator[RelationEnd]:
        for field in entry.fields:
            spans, start = field.spans, field.spans[0].start if entry.form == "row" else field.label_span.start
            if field.form == "section":
                spans = tuple(find_spans_within(document.blocks, spans[0]))
            if field.form in ("yaml", "section", "cell"):
                yield from self._named(document, entry, field.name, spans, "stated", start)
            if field.name == "status" and (see := _SEE.match(document.prose, *field.spans[0])):
                for named in self._lists.read_list(document, see.end(), field.spans[0].end, entry.key.series):
                    span = Span(see.start("verb"), named.end)
                    yield _end(document, entry, named, "supersedes", False, "stated", span)

    def _named(
        self, document: Document, holder: Item, name: str, values: Iterable[Span], standing: RelationEndKind, at: int
    ) -> Iterator[RelationEnd]:
        """The ends in a YAML key, a section or a column that has the verb for its name."""
        if not is_relation_field(name) or not (verb := RELATION_VERB.search(name)):
            return
        for start, end in values:
            if _NOTHING.match(document.prose, start, end) and not any(document.find_links_in(Span(start, end))):
                continue
            ids = self._after(document, holder, start, end)
            is_part = name != verb[0] or is_partial_relation(document, Span(start, end), ids)
            for named in ids or ([] if is_everyday_verb(verb[0]) else [EntryReference("", start, start)]):
                relation = _relation(verb[0], is_part)
                yield _end(document, holder, named, relation, bool(verb["forward"]), standing, Span(at, end))

    def _in_entry(
        self, document: Document, entry: Entry, match: re.Match[str], status: Field | None
    ) -> Iterator[RelationEnd]:
        prose, at, home = document.prose, match.start(), entry.key.series
        holding = (
            span for span in (find_span_at(document.blocks, at), find_field_at(entry, at)[1], entry.span) if span
        )
        end = limit = min(span.end for span in holding)
        verb = self._verb(document, entry, match, limit)
        if value_end := FIELD_VALUE_END.search(prose, verb.end, min(end, verb.end + _REACH)):
            end = value_end.start()
        has_a_date = entry.key.is_dated and match["forward"] and re.search("[0-9]", prose[match.end() : verb.end])
        if (
            not verb.references
            and not has_a_date
            and _NOTHING.match(prose, verb.end, end)
            and not _ends_at_by(verb, end)
        ):
            return
        stated, is_field, floor = classify_verb_context(verb, self._names, status)
        ids = verb.references or self._in_clause(document, verb.end, end, home)
        span = Span(at, _end_of_statement(document, max([verb.end, *(named.start for named in ids)]), limit))
        is_part, vague = classify_relation_scope(verb, floor, ids, span.end)
        relation = _relation(match[0], is_part)
        standing: RelationEndKind = "stated" if stated else "prose"
        for named in ids or ([EntryReference("", at, at)] if is_field and not is_everyday_verb(match[0]) else []):
            direct = is_direct_statement(verb, floor) if named.is_certain else stated and parse_id(named.id).is_dated
            found = _end(document, entry, named, relation, bool(match["forward"]), standing, span)
            yield found._replace(is_vague=vague and relation == "supersedes" and bool(ids), is_direct=direct)

    def _verb(self, document: Document, entry: Entry, match: re.Match[str], limit: int) -> RelationVerb:
        """A date after the verb is an aside, unless it is an entry's."""
        tail, home = _tail(document.prose, match.end()), entry.key.series
        starts = dict.fromkeys((tail.end(), (_COLON.match(document.prose, match.end()) or match).end()))
        ids = next(filter(None, (self._lists.read_list(document, start, limit, home) for start in starts)), None)
        has_colon = bool(tail["colon"]) or ":" in tail[0]
        return RelationVerb(
            document, entry, match, tail.end(), has_colon, ids or self._bullets(document, tail.end(), home)
        )

    def _in_row(self, document: Document, row: Row, verb: re.Match[str], cell: Span) -> Iterator[RelationEnd]:
        prose, at, tail = document.prose, verb.start(), _tail(document.prose, verb.end())
        if _NOTHING.match(prose, tail.end(), cell.end):
            return
        before = re.sub(r"<br ?/?>", ". ", document.source.text[max(cell.start, at - 80) : at])
        opening = SENTENCE_OPENING.search(before)
        is_field = row.cells.get("status") == cell or (opening and (opening["bold"] or tail["colon"]))
        direct = self._lists.read_list(document, tail.end(), cell.end, row.key.series)
        for named in direct or ([] if is_everyday_verb(verb[0]) else self._after(document, row, tail.end(), cell.end)):
            names_a_row = parse_id(named.id).series not in self._entry_series
            standing = _standing(row) if is_field or (opening and names_a_row) or row.is_index_line else "prose"
            relation = _relation(
                verb[0], is_partial_relation(document, Span(max(cell.start, at - 12), named.end + 12), [named])
            )
            yield _end(document, row, named, relation, bool(verb["forward"]), standing, Span(at, cell.end))

    def _after(self, document: Document, holder: Item, start: int, end: int) -> list[EntryReference]:
        home = holder.key.series
        return self._lists.read_list(document, start, end, home) or self._in_clause(document, start, end, home)

    def _in_clause(self, document: Document, start: int, end: int, home: str) -> list[EntryReference]:
        """The first id of a known series in the clause at `start`."""
        end = min(end, start + _REACH)
        clause_end = _CLAUSE_END.search(document.prose, start, end)
        first = next(
            self._names.find_references_between(document, start, clause_end.start() if clause_end else end, home), None
        )
        runs_on = first and _RUNS_ON.search(document.prose, start, first.start)
        if not first or (runs_on and parse_id(runs_on[1]).series in self._names.known_series):
            return []
        # Where the record writes `D-003`, a `D3` some words on is another document's.
        own = self._names.id_by_key.get(key := parse_id(first.id), first.id)
        return [
            first
            if key.series == ADR_SERIES or get_id_prefix(own) == get_id_prefix(first.id)
            else first._replace(is_certain=False)
        ]

    def _bullets(self, document: Document, start: int, home: str) -> list[EntryReference]:
        """The ids that open the items of a list under a field with no value."""
        found: list[EntryReference] = []
        if (heading := document.find_heading_before(start)) and start <= heading.end:  # A section is a field.
            return found
        while bullet := _BULLET.match(document.source.text, start, start + _REACH):
            item = find_span_at(document.blocks, bullet.end())
            if not item or not (ids := self._lists.read_list(document, *item, home)):
                break
            found += ids
            start = item.end
        return found

    def find_hinted_ends(
        self, ends: Sequence[RelationEnd], entries: Iterable[Entry], documents: Mapping[str, Document]
    ) -> Iterator[RelationEnd]:
        """Where a far end has no verb that we know, a sentence of it may answer all the same."""
        said = {(end.newer_and_older, end.is_forward) for end in ends if end.kind != "index"}
        waiting: defaultdict[IdKey, dict[IdKey, RelationEnd]] = defaultdict(dict)
        for end in ends:
            if (end.kind == "stated" or end.is_direct) and (end.newer_and_older, not end.is_forward) not in said:
                waiting[parse_id(end.other_id)][parse_id(end.item_id)] = end
        for entry in (entry for entry in entries if entry.key in waiting):
            document = documents[entry.place.path]
            for sentence in _hinting(document, entry):
                for named in self._names.find_references_between(document, *sentence, entry.key.series):
                    if asked := waiting[entry.key].get(parse_id(named.id)):
                        yield _end(document, entry, named, asked.relation, not asked.is_forward, "hint", sentence)


def _tail(prose: str, at: int) -> re.Match[str]:
    """What may stand between a verb and its ids, which may be nothing."""
    return cast("re.Match[str]", _TAIL.match(prose, at))


def _ends_at_by(verb: RelationVerb, end: int) -> bool:
    """`status: superseded by #2`, where YAML takes the id for a comment."""
    return verb.document.source.text.startswith(" #", end) and not verb.match["forward"]


def _end_of_statement(document: Document, last: int, limit: int) -> int:
    """`last` is where its last id is, which for the items of a list is past the `limit`."""
    line_end = document.source.find_line_end(last)
    said = FIELD_VALUE_END.search(document.prose, line_end - 1, min(limit, line_end + _LONGEST_STATEMENT))
    return said.start() if said else limit if last < limit else line_end


def _hinting(document: Document, entry: Entry) -> Iterator[Span]:
    """The sentences with a word of correction that is not negated."""
    prose, done = document.prose, 0
    for word in _A_HINT.finditer(prose, *entry.span):
        if (at := word.start()) >= done and not _NEGATED.search(prose, max(0, at - 40), at):
            block = find_span_at(document.blocks, at) or Span(
                document.source.find_line_start(at), document.source.find_line_end(at)
            )
            limits = Span(max(block.start, at - _REACH), min(block.end, at + _REACH))
            start, done = find_sentence_around(prose, Span(at, at), limits, _SENTENCE_END)
            if not _NOTHING.match(prose, _tail(prose, (RELATION_VERB.match(prose, at) or word).end()).end(), block.end):
                yield Span(start, done)


def _standing(row: Row) -> RelationEndKind:
    return "index" if row.is_index_line else "stated"


def _relation(verb: str, is_part: bool) -> Relation:
    return "amends" if is_part and get_verb_relation(verb) == "supersedes" else get_verb_relation(verb)


def _end(
    document: Document,
    holder: Item,
    named: EntryReference,
    relation: Relation,
    forward: bool,
    standing: RelationEndKind,
    span: Span,
) -> RelationEnd:
    standing = standing if named.is_certain or standing == "hint" else "prose"
    place = document.source.to_place(named.start)
    return RelationEnd(holder.id, named.id, relation, forward, standing, place, span, link_text_id=named.link_text_id)
