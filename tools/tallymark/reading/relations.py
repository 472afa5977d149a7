"""The ends of relations: where an entry or a row says that it corrects another, or is corrected."""

import re
from bisect import bisect_right
from collections.abc import Iterable, Iterator, Mapping

from tallymark.model.document import Document, Span, span_at
from tallymark.model.ids import key_of
from tallymark.model.record import Entry, Relation, RelationEnd, Row, Standing
from tallymark.reading.entries import FIELD, VALUE_END
from tallymark.reading.holders import Holders
from tallymark.reading.idlists import WHOLE_ID, IdLists, Listed

_RELATIONS: Mapping[str, Relation] = {"a": "amends", "s": "supersedes", "r": "retracts"}
_ASIDE = r"(?: *+(?:\([^()\n]{0,80}\)|,? ?in (?:part|full),?|(?:on )?[0-9]{4}-[0-9-]{5}))?"
_VERB = re.compile(
    r"[AaSsRr](?i:(?:(?<=a)mend|(?<=s)uper[sc]ed|(?<=r)etract)"
    rf"(?:(?P<forward>e?s)|ed{_ASIDE}[\s*_:-]{{1,20}}by))(?![^\W_]){_ASIDE}(?P<colon>[*_ ]*+:)?"
)
_OPENING = r"(?P<bold>[*_]{1,3})?(?i:partly |partially )?\Z"
_OPENS_A_LINE = re.compile(rf"\n[^\w\n*]*+{_OPENING}")
_SHARES_A_LINE = re.compile(r"[.·|][*_]*+ +(?P<bold>\*\*|__)\Z")
_OPENS_A_SENTENCE = re.compile(rf"(?:\A|[.!?][*_\"”’')]*+ )[^\w*]*+{_OPENING}")
_NEGATED = re.compile(r"(?i)(?:\bnot|\bnever|n['’]t|\bno longer)[*_ ]+(?:yet |been )*\Z")
_NOTHING = re.compile(r"(?i)[\s*_`\"'(\[]*+(?:(?:none|nothing|no|n/a|null)\b|[-–—~.][*_ ]*+(?:\n|\Z)|\Z)")
_CLAUSE_END = re.compile(r"[(\[]|[.,;:!?][*_]*+(?:\s|\Z)|\n *+(?:\*\*|__)")
_ANY_ID = re.compile(rf"(?<![^\W_])(?<![-./]){WHOLE_ID}")
_BULLET = re.compile(r"[\s*_]*?\n[ \t>]*[-*+] +")
_REACH = 400


def is_relation(name: str) -> bool:
    """Whether a field of this name would be the end of a relation."""
    return _VERB.fullmatch(name) is not None


class RelationReader:
    def __init__(self, entries: Holders[Entry], rows: Holders[Row], lists: IdLists, entry_series: set[str]) -> None:
        self._entries, self._rows, self._lists, self._entry_series = entries, rows, lists, entry_series

    def read(self, document: Document) -> Iterator[RelationEnd]:
        path = document.path
        for verb in _VERB.finditer(document.prose):
            at = verb.start()
            block = span_at(document.blocks, at)
            if document.prose[at - 1 : at].isalnum() or span_at(document.code, at):
                continue
            if _NEGATED.search(document.prose, max(0, at - 30), at):
                continue
            if block and (row := self._rows.at(path, at)):
                yield from self._in_row(document, row, verb, block)
            elif entry := self._entries.at(path, at):
                yield from self._in_entry(document, entry, verb, block)
        for entry in self._entries.within(path):
            for field in entry.fields:
                if field.in_yaml:
                    yield from self._named(document, entry, field.name, field.spans, "stated", field.label.start)
        for row in self._rows.within(path):
            for column, span in row.cells.items():
                yield from self._named(document, row, column, [span], _standing(row), span.start)

    def _named(
        self, document: Document, holder: Entry | Row, name: str, values: Iterable[Span], standing: Standing, at: int
    ) -> Iterator[RelationEnd]:
        """The ends in a YAML key or a column that has the verb for its name."""
        if verb := _VERB.fullmatch(name):
            for start, end in values:
                if not _NOTHING.match(document.prose, start, end):
                    ids = self._after(document, start, end)
                    yield from _ends(document, holder, verb, ids or [Listed("", start)], standing, Span(at, end))

    def _in_entry(
        self, document: Document, entry: Entry, verb: re.Match[str], block: Span | None
    ) -> Iterator[RelationEnd]:
        prose, at = document.prose, verb.start()
        index = bisect_right(entry.fields, at, key=lambda field: field.spans[0].start)
        field = entry.fields[index - 1] if index else None
        value = span_at(field.spans, at) if field else None
        end = limit = (block or value or entry.span).end
        opening = block and _OPENS_A_LINE.search(prose, max(0, at - 80), at)
        if block and verb["colon"] and FIELD.match(prose, document.source.line_start(at) - 1):
            opening = opening or _SHARES_A_LINE.search(prose, max(0, at - 20), at)
        direct = self._lists.read(prose, verb.end(), end, document.link_spans) or self._bullets(document, verb)
        is_field = bool(opening and (opening["bold"] or verb["colon"]))
        in_status = field and value and field.name == "status"
        stated = is_field or in_status or (opening and direct and verb[0][0].isupper())
        if value_end := VALUE_END.search(prose, verb.end(), min(end, verb.end() + _REACH)):
            end = value_end.start()
        if direct or not _NOTHING.match(prose, verb.end(), end):
            ids = direct or self._in_clause(prose, verb.end(), end) or ([Listed("", at)] if is_field else [])
            last = max([verb.end(), *(listed.offset for listed in ids)])
            said = VALUE_END.search(prose, last, limit)
            span = Span(at, said.start() if said else max(limit, document.source.line_end(last)))
            yield from _ends(document, entry, verb, ids, "stated" if stated else "prose", span)

    def _in_row(self, document: Document, row: Row, verb: re.Match[str], cell: Span) -> Iterator[RelationEnd]:
        prose, at = document.prose, verb.start()
        if _NOTHING.match(prose, verb.end(), cell.end):
            return
        opening = _OPENS_A_SENTENCE.search(
            re.sub(r"<br ?/?>", ". ", document.source.text[max(cell.start, at - 80) : at])
        )
        for listed in self._after(document, verb.end(), cell.end):
            names_a_row = key_of(listed.id).series not in self._entry_series
            is_field = row.cells.get("status") == cell or (opening and (opening["bold"] or verb["colon"]))
            stated = is_field or (opening and names_a_row) or row.is_index_line
            yield from _ends(document, row, verb, [listed], _standing(row) if stated else "prose", Span(at, cell.end))

    def _after(self, document: Document, start: int, end: int) -> list[Listed]:
        prose = document.prose
        return self._lists.read(prose, start, end, document.link_spans) or self._in_clause(prose, start, end)

    def _in_clause(self, prose: str, start: int, end: int) -> list[Listed]:
        """The first id of a known series in the clause at `start`."""
        end = min(end, start + _REACH)
        clause_end = _CLAUSE_END.search(prose, start, end)
        for match in _ANY_ID.finditer(prose, start, clause_end.start() + 1 if clause_end else end):
            if key_of(match["id"]).series in self._lists.series:
                return [Listed(match["id"], match.start())]
        return []

    def _bullets(self, document: Document, verb: re.Match[str]) -> list[Listed]:
        """The ids that open the items of a list under a field with no value."""
        found: list[Listed] = []
        start = verb.end()
        while bullet := _BULLET.match(document.source.text, start, start + _REACH):
            item = span_at(document.blocks, bullet.end())
            if not item or not (ids := self._lists.read(document.prose, *item)):
                break
            found += ids
            start = item.end
        return found


def _standing(row: Row) -> Standing:
    return "index" if row.is_index_line else "stated"


def _ends(
    document: Document, holder: Entry | Row, verb: re.Match[str], ids: list[Listed], standing: Standing, span: Span
) -> Iterator[RelationEnd]:
    relation = _RELATIONS[verb[0][0].lower()]
    for id, offset in ids:
        yield RelationEnd(holder.id, id, relation, bool(verb["forward"]), standing, document.source.place(offset), span)
