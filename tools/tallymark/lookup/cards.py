"""Entries and rows, each with its corrections."""

import re
from collections import defaultdict
from collections.abc import Iterable
from datetime import date
from functools import cache, partial

from tallymark.facts.leaks import Searcher
from tallymark.lookup.seals import first_held
from tallymark.model.cards import Card, Tie
from tallymark.model.entries import Entry, Holder
from tallymark.model.errors import Refusal
from tallymark.model.ids import Key, key_of
from tallymark.model.record import RelationEnd
from tallymark.parse.inlines import plain
from tallymark.session.session import Snapshot
from tallymark.syntax.verdicts import is_withdrawn, last_day
from tallymark.util.text import shortened

_WEIGHT = {"amends": 0, "supersedes": 1, "retracts": 2}


class Cards:
    """A correction counts if either end states it, so a missing back pointer hides nothing."""

    def __init__(self, snapshot: Snapshot) -> None:
        record, scope = snapshot.record, snapshot.config.disclosure
        self._snapshot, self._record, self._today = snapshot, record, snapshot.now.date()
        self._searcher = Searcher(scope, snapshot.config.timeout, record)
        self.masked = self._searcher.masked
        self._first_held = cache(partial(first_held, snapshot))
        self.holders: list[Holder] = [*record.entries, *(row for row in record.rows if not row.is_index_line)]
        self._by_key: defaultdict[Key, list[Holder]] = defaultdict(list)
        for holder in self.holders:
            self._by_key[holder.key].append(holder)
        self._newer: defaultdict[Key, dict[Key, RelationEnd]] = defaultdict(dict)
        self._older: defaultdict[Key, dict[Key, RelationEnd]] = defaultdict(dict)
        ends = (end for end in record.relation_ends if end.standing != "hint")
        for end in sorted(ends, key=lambda end: (end.standing != "prose", _WEIGHT[end.relation])):
            newer, older = end.pair
            if newer != older and end.other and (end.standing != "prose" or key_of(end.other) in record.defined):
                self._newer[older][newer] = self._older[newer][older] = end

    def with_id(self, typed: str) -> list[Holder]:
        return self._by_key[self._record.holder(typed).key]

    def after_their_corrections(self, holders: Iterable[Holder]) -> list[Holder]:
        """Each once, behind all that corrects it and all that corrects those."""
        order: list[Holder] = []
        seen: set[Key] = set()
        for holder in holders:
            path = [] if holder.key in seen else [(holder.key, sorted(self._newer[holder.key]))]
            seen.add(holder.key)
            while path:
                key, ahead = path[-1]
                if not ahead:
                    order += self._by_key[path.pop()[0]]
                elif (key := ahead.pop()) not in seen:
                    seen.add(key)
                    path.append((key, sorted(self._newer[key])))
        return order

    def card(self, holder: Holder) -> Card:
        text = self.text(holder)
        # A field's value may be known for a secret only by its name.
        hidden = "|".join(re.escape(text[start:end]) for start, end, _ in self._searcher.leaks(text)) or "(?!)"
        fields = {name: self.masked(re.sub(hidden, "[masked]", said)) for name, said in self._fields(holder).items()}
        expires = fields.get("expires", "")
        if isinstance(day := last_day(expires), Refusal):
            day = date.min if any(map(str.isdigit, expires)) else date.max
        own = next((seal for seal in self._record.seals if seal.key == holder.key), None)
        over = None if own else self._record.seal_at(holder.place.path, holder.span.start + 1)
        return Card(
            self.masked(holder.id),
            self.title(holder),
            holder.place,
            self.masked(text),
            fields,
            retracted=isinstance(holder, Entry) and holder.retracted,
            is_withdrawn=is_withdrawn(fields.get("status", "")),
            expired=expires.rstrip(".") if day < self._today else None,
            corrected_by=self._ties(self._newer[holder.key]),
            corrects=self._ties(self._older[holder.key]),
            sealed=self._first_held(seal) if (seal := own or over) else None,
            sealed_by=over.id if over else None,
        )

    def title(self, holder: Holder) -> str:
        if isinstance(holder, Entry):
            return self.masked(holder.title)
        cells = {column: text for column, text in self._fields(holder).items() if column != "id"}
        named = next(filter(None, map(cells.get, ("fact", "claim", "section", "prediction"))), None)
        return shortened(self.masked(named or max(cells.values(), key=len, default="")), 100)

    def text(self, holder: Holder) -> str:
        """What stands under an entry's heading, or a line for each cell of a row."""
        source = self._record.documents[holder.place.path].source
        if isinstance(holder, Entry) and holder.form == "row":
            return "\n".join(f"{field.name.upper()}: {field.values[0]}" for field in holder.fields if field.values[0])
        if isinstance(holder, Entry):
            start = source.line_end(holder.heading.end) if holder.heading.level else holder.heading.end
            front = source.text[: source.line_start(holder.heading.start)] if holder.form == "file" else ""
            return (
                (front + source.text[start : holder.span.end].lstrip("*_ " * (holder.form == "lead-in")))
                .strip("\n")
                .rstrip()
            )
        cells = ((column, source.text[start:end]) for column, (start, end) in holder.cells.items() if column != "id")
        return "\n".join(f"{column.upper()}: {text}" for column, text in cells if text)

    def _fields(self, holder: Holder) -> dict[str, str]:
        if isinstance(holder, Entry):
            indexed = {cell.name: cell.shown for cell in holder.indexed}
            return indexed | {field.name: plain(", ".join(field.values)) for field in holder.fields}
        text = self._record.documents[holder.place.path].source.text
        return {column: plain(text[start:end].replace("\\|", "|")) for column, (start, end) in holder.cells.items()}

    def _ties(self, ends: dict[Key, RelationEnd]) -> tuple[Tie, ...]:
        return tuple(self._tie(key, end) for key, end in sorted(ends.items()))

    def _tie(self, key: Key, end: RelationEnd) -> Tie:
        """An index repeats titles, so a verb there may be no more than a title's first word."""
        other = self._record.defined.get(key)
        stated = end.standing == "stated" or (end.standing == "index" and not end.forward)
        return Tie(
            self.masked(other.id if other else end.other),
            end.relation,
            self.title(other) if other else "which is not in this record",
            stated,
        )
