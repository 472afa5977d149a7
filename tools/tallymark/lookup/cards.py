"""Entries and rows, each with its corrections."""

import re
from collections import defaultdict
from collections.abc import Iterable
from datetime import date
from functools import cache, partial

from tallymark.facts.leaks import LeakSearcher
from tallymark.lookup.seals import find_first_seal_commit
from tallymark.model.cards import Card, RelatedItem
from tallymark.model.entries import Entry, Item
from tallymark.model.errors import CheckError
from tallymark.model.ids import IdKey, parse_id
from tallymark.model.record import RelationEnd
from tallymark.parse.inlines import render_one_line
from tallymark.session.snapshots import Snapshot
from tallymark.syntax.verdicts import is_withdrawn, parse_expiry
from tallymark.util.text import shorten

_WEIGHT = {"amends": 0, "supersedes": 1, "retracts": 2}


class CardIndex:
    """A correction counts if either end states it, so a missing back pointer hides nothing."""

    def __init__(self, snapshot: Snapshot) -> None:
        record, scope = snapshot.record, snapshot.config.disclosure
        self._snapshot, self._record, self._today = snapshot, record, snapshot.now.date()
        self._searcher = LeakSearcher(scope, snapshot.config.timeout, record)
        self.mask_secrets = self._searcher.mask_text
        self._first_held = cache(partial(find_first_seal_commit, snapshot))
        self.items: list[Item] = [*record.entries, *(row for row in record.rows if not row.is_index_line)]
        self._by_key: defaultdict[IdKey, list[Item]] = defaultdict(list)
        for holder in self.items:
            self._by_key[holder.key].append(holder)
        self._newer: defaultdict[IdKey, dict[IdKey, RelationEnd]] = defaultdict(dict)
        self._older: defaultdict[IdKey, dict[IdKey, RelationEnd]] = defaultdict(dict)
        ends = (end for end in record.relation_ends if end.kind != "hint")
        for end in sorted(ends, key=lambda end: (end.kind != "prose", _WEIGHT[end.relation])):
            newer, older = end.newer_and_older
            if (
                newer != older
                and end.other_id
                and (end.kind != "prose" or parse_id(end.other_id) in record.items_by_key)
            ):
                self._newer[older][newer] = self._older[newer][older] = end

    def find_by_id(self, typed: str) -> list[Item]:
        return self._by_key[self._record.resolve_item(typed).key]

    def prepend_corrections(self, holders: Iterable[Item]) -> list[Item]:
        """Each once, behind all that corrects it and all that corrects those."""
        order: list[Item] = []
        seen: set[IdKey] = set()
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

    def build_card(self, holder: Item) -> Card:
        text = self.get_text(holder)
        # A field's value may be known for a secret only by its name.
        hidden = "|".join(re.escape(text[start:end]) for start, end, _ in self._searcher.find_leaks(text)) or "(?!)"
        fields = {
            name: self.mask_secrets(re.sub(hidden, "[masked]", said)) for name, said in self._fields(holder).items()
        }
        expires = fields.get("expires", "")
        if isinstance(day := parse_expiry(expires), CheckError):
            day = date.min if any(map(str.isdigit, expires)) else date.max
        own = next((seal for seal in self._record.seals if seal.key == holder.key), None)
        over = None if own else self._record.find_seal_at(holder.place.path, holder.span.start + 1)
        return Card(
            self.mask_secrets(holder.id),
            self.get_title(holder),
            holder.place,
            self.mask_secrets(text),
            fields,
            is_retracted=isinstance(holder, Entry) and holder.is_retracted,
            is_withdrawn=is_withdrawn(fields.get("status", "")),
            lapsed_expiry=expires.rstrip(".") if day < self._today else None,
            corrected_by=self._ties(self._newer[holder.key]),
            corrects=self._ties(self._older[holder.key]),
            seal_origin=self._first_held(seal) if (seal := own or over) else None,
            sealed_by=over.id if over else None,
        )

    def get_title(self, holder: Item) -> str:
        if isinstance(holder, Entry):
            return self.mask_secrets(holder.title)
        cells = {column: text for column, text in self._fields(holder).items() if column != "id"}
        named = next(filter(None, map(cells.get, ("fact", "claim", "section", "prediction"))), None)
        return shorten(self.mask_secrets(named or max(cells.values(), key=len, default="")), 100)

    def get_text(self, holder: Item) -> str:
        """What stands under an entry's heading, or a line for each cell of a row."""
        source = self._record.documents[holder.place.path].source
        if isinstance(holder, Entry) and holder.form == "row":
            return "\n".join(f"{field.name.upper()}: {field.values[0]}" for field in holder.fields if field.values[0])
        if isinstance(holder, Entry):
            start = source.find_line_end(holder.heading.end) if holder.heading.level else holder.heading.end
            front = source.text[: source.find_line_start(holder.heading.start)] if holder.form == "file" else ""
            return (
                (front + source.text[start : holder.span.end].lstrip("*_ " * (holder.form == "lead-in")))
                .strip("\n")
                .rstrip()
            )
        cells = ((column, source.text[start:end]) for column, (start, end) in holder.cells.items() if column != "id")
        return "\n".join(f"{column.upper()}: {text}" for column, text in cells if text)

    def _fields(self, holder: Item) -> dict[str, str]:
        if isinstance(holder, Entry):
            indexed = {cell.name: cell.text for cell in holder.index_values}
            return indexed | {field.name: render_one_line(", ".join(field.values)) for field in holder.fields}
        text = self._record.documents[holder.place.path].source.text
        return {
            column: render_one_line(text[start:end].replace("\\|", "|"))
            for column, (start, end) in holder.cells.items()
        }

    def _ties(self, ends: dict[IdKey, RelationEnd]) -> tuple[RelatedItem, ...]:
        return tuple(self._tie(key, end) for key, end in sorted(ends.items()))

    def _tie(self, key: IdKey, end: RelationEnd) -> RelatedItem:
        """An index repeats titles, so a verb there may be no more than a title's first word."""
        other = self._record.items_by_key.get(key)
        stated = end.kind == "stated" or (end.kind == "index" and not end.is_forward)
        return RelatedItem(
            self.mask_secrets(other.id if other else end.other_id),
            end.relation,
            self.get_title(other) if other else "which is not in this record",
            stated,
        )
