"""Building cards: an entry or a row together with its corrections and its seal, ready to be shown."""

import re
from collections import defaultdict
from collections.abc import Iterable
from datetime import date
from functools import cache, partial

from tallymark.facts.leaks import LeakSearcher
from tallymark.lookup.seals import find_first_seal_commit
from tallymark.model.cards import Card, RelatedItem
from tallymark.model.document import SourceText
from tallymark.model.entries import Entry, Item
from tallymark.model.errors import CheckError
from tallymark.model.ids import IdKey, parse_id
from tallymark.model.record import RelationEnd
from tallymark.parse.inlines import render_one_line
from tallymark.session.snapshots import Snapshot
from tallymark.syntax.supersession import is_in_effect
from tallymark.syntax.verdicts import is_withdrawn, parse_expiry
from tallymark.util.regexes import lazy_regex
from tallymark.util.text import shorten

_RELATION_STRENGTHS = {"amends": 0, "supersedes": 1, "retracts": 2}
# The columns that can give a row its title, in order of preference.
_TITLE_COLUMNS = ("fact", "claim", "section", "prediction")
_MAX_ROW_TITLE_LENGTH = 100
# What closes a lead-in: `** `, `**: ` or `** — `.
_END_OF_LEAD_IN = lazy_regex(r"\A[*_ ]*(?:[:–—] )?")
_NEVER_MATCHING_PATTERN = "(?!)"


class CardIndex:
    """The entries and rows of one snapshot, indexed by id and by their corrections.

    A correction counts if either of its two items states it, so a missing back pointer hides nothing.
    """

    def __init__(self, snapshot: Snapshot) -> None:
        record = snapshot.record
        self._record = record
        self._today = snapshot.now.date()
        self._leak_searcher = LeakSearcher(snapshot.config.disclosure, snapshot.config.timeout, record)
        self.mask_secrets = self._leak_searcher.mask_text
        self._find_seal_origin = cache(partial(find_first_seal_commit, snapshot))
        self.items: list[Item] = [*record.entries, *(row for row in record.rows if not row.is_index_line)]
        self._items_by_key: defaultdict[IdKey, list[Item]] = defaultdict(list)
        for item in self.items:
            self._items_by_key[item.key].append(item)
        # `_corrected_by[older][newer]` and `_corrects[newer][older]` are the same relation end.
        self._corrected_by: defaultdict[IdKey, dict[IdKey, RelationEnd]] = defaultdict(dict)
        self._corrects: defaultdict[IdKey, dict[IdKey, RelationEnd]] = defaultdict(dict)
        self._index_corrections()

    def _index_corrections(self) -> None:
        """Keep one relation end for each pair of ids. Any other kind wins over prose, and then the strongest wins."""
        ends = (end for end in self._record.relation_ends if end.kind != "hint" and is_in_effect(self._record, end))
        for end in sorted(ends, key=lambda end: (end.kind != "prose", _RELATION_STRENGTHS[end.relation])):
            newer, older = end.newer_and_older
            if newer == older or not end.other_id:
                continue
            if end.kind == "prose" and parse_id(end.other_id) not in self._record.items_by_key:
                continue
            self._corrected_by[older][newer] = end
            self._corrects[newer][older] = end

    def find_by_id(self, typed_id: str) -> list[Item]:
        """Return every item that has the id, which may be spelled loosely. Raise CheckError if there is none."""
        return self._items_by_key[self._record.resolve_item(typed_id).key]

    def prepend_corrections(self, items: Iterable[Item]) -> list[Item]:
        """Return the items, each after all that correct it directly or indirectly. No item is listed twice."""
        ordered: list[Item] = []
        seen: set[IdKey] = set()
        for item in items:
            if item.key in seen:
                continue
            seen.add(item.key)
            # A depth-first search without recursion, since a chain of corrections may be long.
            stack = [(item.key, sorted(self._corrected_by[item.key]))]
            while stack:
                key, unvisited = stack[-1]
                if not unvisited:
                    stack.pop()
                    ordered += self._items_by_key[key]
                    continue
                newer = unvisited.pop()
                if newer not in seen:
                    seen.add(newer)
                    stack.append((newer, sorted(self._corrected_by[newer])))
        return ordered

    def build_card(self, item: Item) -> Card:
        """Return the item's card, with secrets masked."""
        text = self.get_text(item)
        fields = self._mask_fields(item, text)
        expires = fields.get("expires", "")
        # The item is either the row of a seal, or lies in a sealed section, or has nothing to do with a seal.
        own_seal = next((seal for seal in self._record.seals if seal.key == item.key), None)
        covering_seal = None if own_seal else self._record.find_seal_at(item.place.path, item.span.start + 1)
        seal = own_seal or covering_seal
        return Card(
            id=self.mask_secrets(item.id),
            title=self.get_title(item),
            place=item.place,
            text=self.mask_secrets(text),
            fields=fields,
            is_retracted=isinstance(item, Entry) and item.is_retracted,
            is_withdrawn=is_withdrawn(fields.get("status", "")),
            lapsed_expiry=expires.rstrip(".") if _has_expired(expires, self._today) else None,
            corrected_by=self._build_related_items(self._corrected_by[item.key]),
            corrects=self._build_related_items(self._corrects[item.key]),
            seal_origin=self._find_seal_origin(seal) if seal else None,
            sealed_by=covering_seal.id if covering_seal else None,
        )

    def get_title(self, item: Item) -> str:
        """Return the item's title, with secrets masked. A row without a title column uses its longest cell."""
        if isinstance(item, Entry):
            return self.mask_secrets(item.title)
        cells = {column: text for column, text in self._render_fields(item).items() if column != "id"}
        title = next((cells[column] for column in _TITLE_COLUMNS if cells.get(column)), None)
        if title is None:
            title = max(cells.values(), key=len, default="")
        return shorten(self.mask_secrets(title), _MAX_ROW_TITLE_LENGTH)

    def get_text(self, item: Item) -> str:
        """Return the text under an entry's heading, or one line for each cell of a row. Secrets are not masked."""
        source = self._record.documents[item.place.path].source
        if not isinstance(item, Entry):
            cells = ((column, source.text[start:end]) for column, (start, end) in item.cells.items() if column != "id")
            return _format_cells(cells)
        if item.form == "row":
            return _format_cells((field.name, field.values[0]) for field in item.fields)
        return _extract_entry_body(item, source)

    def _mask_fields(self, item: Item, text: str) -> dict[str, str]:
        """Return the item's fields with secrets masked, including each secret that is found in its whole `text`.

        Some values can only be recognized as secrets by the name in front of them.
        """
        secrets = (text[leak.start : leak.end] for leak in self._leak_searcher.find_leaks(text))
        secret_pattern = "|".join(map(re.escape, secrets)) or _NEVER_MATCHING_PATTERN
        return {
            name: self.mask_secrets(re.sub(secret_pattern, "[masked]", value))
            for name, value in self._render_fields(item).items()
        }

    def _render_fields(self, item: Item) -> dict[str, str]:
        """Return an entry's fields or a row's cells by name, each as one line of plain text."""
        if isinstance(item, Entry):
            index_values = {cell.name: cell.text for cell in item.index_values}
            return index_values | {field.name: render_one_line(", ".join(field.values)) for field in item.fields}
        text = self._record.documents[item.place.path].source.text
        return {
            column: render_one_line(text[start:end].replace("\\|", "|")) for column, (start, end) in item.cells.items()
        }

    def _build_related_items(self, ends_by_key: dict[IdKey, RelationEnd]) -> tuple[RelatedItem, ...]:
        return tuple(self._build_related_item(key, end) for key, end in sorted(ends_by_key.items()))

    def _build_related_item(self, key: IdKey, end: RelationEnd) -> RelatedItem:
        other = self._record.items_by_key.get(key)
        # An index repeats titles, so a forward verb such as "Amends" may only be the first word of a title there.
        is_stated = end.kind == "stated" or (end.kind == "index" and not end.is_forward)
        return RelatedItem(
            id=self.mask_secrets(other.id if other else end.other_id),
            relation=end.relation,
            title=self.get_title(other) if other else "which is not in this record",
            is_stated=is_stated,
        )


def _has_expired(expires: str, today: date) -> bool:
    """Tell whether an Expires field is in the past. One that is no valid date counts as past if it has a digit."""
    last_day = parse_expiry(expires)
    if isinstance(last_day, CheckError):
        last_day = date.min if any(map(str.isdigit, expires)) else date.max
    return last_day < today


def _format_cells(cells: Iterable[tuple[str, str]]) -> str:
    """Return a `COLUMN: text` line for each cell that is not empty."""
    return "\n".join(f"{column.upper()}: {text}" for column, text in cells if text)


def _extract_entry_body(entry: Entry, source: SourceText) -> str:
    """Return an entry's Markdown without its heading. An entry that is a whole file keeps its front matter."""
    heading = entry.heading
    start = source.find_line_end(heading.end) if heading.level else heading.end
    body = source.text[start : entry.span.end]
    if entry.form == "lead-in":
        body = _END_OF_LEAD_IN.sub("", body)
    elif entry.form == "file":
        body = source.text[: source.find_line_start(heading.start)] + body
    return body.strip("\n").rstrip()
