"""The ends of relations: where an entry or a row says that it corrects another, or is corrected."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import cast

from tallymark.model.document import Document, Span, sentence_around, span_at, spans_within
from tallymark.model.entries import Entry, Field, Holder, Row
from tallymark.model.ids import ADR, ID, Key, key_of, prefix_of
from tallymark.model.record import RelationEnd, Standing
from tallymark.model.relations import Relation
from tallymark.parse.fields import VALUE_END
from tallymark.parse.id_lists import IdLists
from tallymark.parse.names import Named
from tallymark.parse.relation_context import OPENS_A_SENTENCE, Verb, extent, field_at, is_direct, is_partial, stand
from tallymark.parse.span_index import Holders
from tallymark.syntax.labels import ASIDE, STEM, STEMS, VERB, is_loose, is_relation, relation_of
from tallymark.util.regexes import regex
from tallymark.util.text_search import around

_TAIL = regex(rf"(?:(?: ?/ ?| or ){STEM}e?s)?{ASIDE}(?P<colon>[*_ ]*+[:：]|\.(?:\*\*|__))?")
_COLON = regex(r"[*_ ]*+[:：]")
# A status may say where, with no `by`.
_SEE = regex(r"(?i)\W*(?P<verb>super[sc]ee?ded|replaced)[*_ ]*(?:[-–—:,;(.]+ *see|in|with|→|->|[-–—:(])")
_NEGATED = regex(
    r"(?i)(?:\b(?:not|never|no longer|neither|nor|nothing|without)|n['’]t)[*_ \n]+(?:yet |been |\w+ or )*[*_]*\Z"
)
_NOTHING = regex(
    r"(?i)[\s*_`\"'“(\[]*+(?:(?:none|nothing|no|not|neither|n/a|null|false)\b|[-–—~.\]][*_ ]*+(?:[\n·•|]|\Z)|\Z)"
)
_CLAUSE_END = regex(r"[(\[]|[.,;:!?][*_]*+(?:\s|\Z)|\n *+(?:\*\*|__)")
_BULLET = regex(r"[\s*_]*?\n[ \t>]*[-*+] +")
_A_HINT = regex(rf"(?<![^\W_])(?:{STEM}|(?i:deprecat|overrid|overturn|overrul|withdr[ae]w|revert|in favou?r of))")
_SENTENCE_END = regex(r"[.!?][*_]*+\s+(?![a-z]|See\b)")
_RUNS_ON = regex(rf"(?<![\w-])({ID})-[a-z]")
_REACH = 400
_LONGEST_STATEMENT = 2000


class RelationReader:
    def __init__(self, entries: Holders[Entry], rows: Holders[Row], lists: IdLists, entry_series: set[str]) -> None:
        self._entries, self._rows, self._lists, self._entry_series = entries, rows, lists, entry_series
        self._names = lists.names

    def read(self, document: Document) -> Iterator[RelationEnd]:
        path = document.path
        statuses = {entry.span: entry.field("status") for entry in self._entries.within(path)}
        for verb in around(VERB, document.prose, STEMS):
            at = verb.start()
            block = span_at(document.blocks, at)
            if document.prose[at - 1 : at].isalnum() or span_at(document.code, at):
                continue
            if _NEGATED.search(document.prose, max(0, at - 40), at):
                continue
            if block and (row := self._rows.at(path, at)):
                yield from self._in_row(document, row, verb, block)
            elif entry := self._entries.at(path, at):
                yield from self._in_entry(document, entry, verb, statuses[entry.span])
        for entry in self._entries.within(path):
            yield from self._in_fields(document, entry)
        for row in self._rows.within(path):
            for column, span in row.cells.items():
                yield from self._named(document, row, column, [span], _standing(row), span.start)

    def _in_fields(self, document: Document, entry: Entry) -> Iterator[RelationEnd]:
        for field in entry.fields:
            spans, start = field.spans, field.spans[0].start if entry.form == "row" else field.label.start
            if field.form == "section":
                spans = tuple(spans_within(document.blocks, spans[0]))
            if field.form in ("yaml", "section", "cell"):
                yield from self._named(document, entry, field.name, spans, "stated", start)
            if field.name == "status" and (see := _SEE.match(document.prose, *field.spans[0])):
                for named in self._lists.read(document, see.end(), field.spans[0].end, entry.key.series):
                    span = Span(see.start("verb"), named.end)
                    yield _end(document, entry, named, "supersedes", False, "stated", span)

    def _named(
        self, document: Document, holder: Holder, name: str, values: Iterable[Span], standing: Standing, at: int
    ) -> Iterator[RelationEnd]:
        """The ends in a YAML key, a section or a column that has the verb for its name."""
        if not is_relation(name) or not (verb := VERB.search(name)):
            return
        for start, end in values:
            if _NOTHING.match(document.prose, start, end) and not any(document.links_in(Span(start, end))):
                continue
            ids = self._after(document, holder, start, end)
            is_part = name != verb[0] or is_partial(document, Span(start, end), ids)
            for named in ids or ([] if is_loose(verb[0]) else [Named("", start, start)]):
                relation = _relation(verb[0], is_part)
                yield _end(document, holder, named, relation, bool(verb["forward"]), standing, Span(at, end))

    def _in_entry(
        self, document: Document, entry: Entry, match: re.Match[str], status: Field | None
    ) -> Iterator[RelationEnd]:
        prose, at, home = document.prose, match.start(), entry.key.series
        holding = (span for span in (span_at(document.blocks, at), field_at(entry, at)[1], entry.span) if span)
        end = limit = min(span.end for span in holding)
        verb = self._verb(document, entry, match, limit)
        if value_end := VALUE_END.search(prose, verb.end, min(end, verb.end + _REACH)):
            end = value_end.start()
        has_a_date = entry.key.dated and match["forward"] and re.search("[0-9]", prose[match.end() : verb.end])
        if not verb.ids and not has_a_date and _NOTHING.match(prose, verb.end, end) and not _ends_at_by(verb, end):
            return
        stated, is_field, floor = stand(verb, self._names, status)
        ids = verb.ids or self._in_clause(document, verb.end, end, home)
        span = Span(at, _end_of_statement(document, max([verb.end, *(named.offset for named in ids)]), limit))
        is_part, vague = extent(verb, floor, ids, span.end)
        relation = _relation(match[0], is_part)
        standing: Standing = "stated" if stated else "prose"
        for named in ids or ([Named("", at, at)] if is_field and not is_loose(match[0]) else []):
            direct = is_direct(verb, floor) if named.sure else stated and key_of(named.id).dated
            found = _end(document, entry, named, relation, bool(match["forward"]), standing, span)
            yield found._replace(vague=vague and relation == "supersedes" and bool(ids), direct=direct)

    def _verb(self, document: Document, entry: Entry, match: re.Match[str], limit: int) -> Verb:
        """A date after the verb is an aside, unless it is an entry's."""
        tail, home = _tail(document.prose, match.end()), entry.key.series
        starts = dict.fromkeys((tail.end(), (_COLON.match(document.prose, match.end()) or match).end()))
        ids = next(filter(None, (self._lists.read(document, start, limit, home) for start in starts)), None)
        has_colon = bool(tail["colon"]) or ":" in tail[0]
        return Verb(document, entry, match, tail.end(), has_colon, ids or self._bullets(document, tail.end(), home))

    def _in_row(self, document: Document, row: Row, verb: re.Match[str], cell: Span) -> Iterator[RelationEnd]:
        prose, at, tail = document.prose, verb.start(), _tail(document.prose, verb.end())
        if _NOTHING.match(prose, tail.end(), cell.end):
            return
        before = re.sub(r"<br ?/?>", ". ", document.source.text[max(cell.start, at - 80) : at])
        opening = OPENS_A_SENTENCE.search(before)
        is_field = row.cells.get("status") == cell or (opening and (opening["bold"] or tail["colon"]))
        direct = self._lists.read(document, tail.end(), cell.end, row.key.series)
        for named in direct or ([] if is_loose(verb[0]) else self._after(document, row, tail.end(), cell.end)):
            names_a_row = key_of(named.id).series not in self._entry_series
            standing = _standing(row) if is_field or (opening and names_a_row) or row.is_index_line else "prose"
            relation = _relation(verb[0], is_partial(document, Span(max(cell.start, at - 12), named.end + 12), [named]))
            yield _end(document, row, named, relation, bool(verb["forward"]), standing, Span(at, cell.end))

    def _after(self, document: Document, holder: Holder, start: int, end: int) -> list[Named]:
        home = holder.key.series
        return self._lists.read(document, start, end, home) or self._in_clause(document, start, end, home)

    def _in_clause(self, document: Document, start: int, end: int, home: str) -> list[Named]:
        """The first id of a known series in the clause at `start`."""
        end = min(end, start + _REACH)
        clause_end = _CLAUSE_END.search(document.prose, start, end)
        first = next(self._names.within(document, start, clause_end.start() if clause_end else end, home), None)
        runs_on = first and _RUNS_ON.search(document.prose, start, first.offset)
        if not first or (runs_on and key_of(runs_on[1]).series in self._names.series):
            return []
        # Where the record writes `D-003`, a `D3` some words on is another document's.
        own = self._names.spellings.get(key := key_of(first.id), first.id)
        return [first if key.series == ADR or prefix_of(own) == prefix_of(first.id) else first._replace(sure=False)]

    def _bullets(self, document: Document, start: int, home: str) -> list[Named]:
        """The ids that open the items of a list under a field with no value."""
        found: list[Named] = []
        if (heading := document.heading_before(start)) and start <= heading.end:  # A section is a field.
            return found
        while bullet := _BULLET.match(document.source.text, start, start + _REACH):
            item = span_at(document.blocks, bullet.end())
            if not item or not (ids := self._lists.read(document, *item, home)):
                break
            found += ids
            start = item.end
        return found

    def hints(
        self, ends: Sequence[RelationEnd], entries: Iterable[Entry], documents: Mapping[str, Document]
    ) -> Iterator[RelationEnd]:
        """Where a far end has no verb that we know, a sentence of it may answer all the same."""
        said = {(end.pair, end.forward) for end in ends if end.standing != "index"}
        waiting: defaultdict[Key, dict[Key, RelationEnd]] = defaultdict(dict)
        for end in ends:
            if (end.standing == "stated" or end.direct) and (end.pair, not end.forward) not in said:
                waiting[key_of(end.other)][key_of(end.holder)] = end
        for entry in (entry for entry in entries if entry.key in waiting):
            document = documents[entry.place.path]
            for sentence in _hinting(document, entry):
                for named in self._names.within(document, *sentence, entry.key.series):
                    if asked := waiting[entry.key].get(key_of(named.id)):
                        yield _end(document, entry, named, asked.relation, not asked.forward, "hint", sentence)


def _tail(prose: str, at: int) -> re.Match[str]:
    """What may stand between a verb and its ids, which may be nothing."""
    return cast("re.Match[str]", _TAIL.match(prose, at))


def _ends_at_by(verb: Verb, end: int) -> bool:
    """`status: superseded by #2`, where YAML takes the id for a comment."""
    return verb.document.source.text.startswith(" #", end) and not verb.match["forward"]


def _end_of_statement(document: Document, last: int, limit: int) -> int:
    """`last` is where its last id is, which for the items of a list is past the `limit`."""
    line_end = document.source.line_end(last)
    said = VALUE_END.search(document.prose, line_end - 1, min(limit, line_end + _LONGEST_STATEMENT))
    return said.start() if said else limit if last < limit else line_end


def _hinting(document: Document, entry: Entry) -> Iterator[Span]:
    """The sentences with a word of correction that is not negated."""
    prose, done = document.prose, 0
    for word in _A_HINT.finditer(prose, *entry.span):
        if (at := word.start()) >= done and not _NEGATED.search(prose, max(0, at - 40), at):
            block = span_at(document.blocks, at) or Span(document.source.line_start(at), document.source.line_end(at))
            limits = Span(max(block.start, at - _REACH), min(block.end, at + _REACH))
            start, done = sentence_around(prose, Span(at, at), limits, _SENTENCE_END)
            if not _NOTHING.match(prose, _tail(prose, (VERB.match(prose, at) or word).end()).end(), block.end):
                yield Span(start, done)


def _standing(row: Row) -> Standing:
    return "index" if row.is_index_line else "stated"


def _relation(verb: str, is_part: bool) -> Relation:
    return "amends" if is_part and relation_of(verb) == "supersedes" else relation_of(verb)


def _end(
    document: Document, holder: Holder, named: Named, relation: Relation, forward: bool, standing: Standing, span: Span
) -> RelationEnd:
    standing = standing if named.sure or standing == "hint" else "prose"
    place = document.source.place(named.offset)
    return RelationEnd(holder.id, named.id, relation, forward, standing, place, span, reads=named.reads)
