"""The record: all that the files claim, with the place of each claim."""

import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Literal, NamedTuple

from tallymark.model.config import Config
from tallymark.model.document import Document, Span, Table
from tallymark.model.entries import Entry, Row
from tallymark.model.errors import CheckError
from tallymark.model.findings import Finding, Place
from tallymark.model.ids import IdKey, parse_id, parse_user_id
from tallymark.model.receipts import ReceiptCitation, Review
from tallymark.model.relations import Relation
from tallymark.model.rows import (
    Assertion,
    CitationRow,
    Claim,
    Invariant,
    Pin,
    PredictionRow,
    Seal,
    SealedSection,
    Verdict,
)
from tallymark.util.text import format_list


class RecordTable(NamedTuple):
    """A table of a record file that has ids or citations, with the folded names of its columns."""

    path: str
    table: Table
    columns: tuple[str, ...]

    @property
    def is_citations_table(self) -> bool:
        return {"hash", "repository"} <= set(self.columns)


class HashMention(NamedTuple):
    """A hex string. It is `certain` where its form alone makes it a citation; `holder` is the entry or row."""

    hash: str
    place: Place
    repository: str | None
    is_certain: bool
    item_id: str | None


class IdMention(NamedTuple):
    """A mention of an id of a known series. It is not `sure` where it may be another record's, or no id."""

    id: str
    key: IdKey
    place: Place
    is_retired: bool
    is_certain: bool = True


# A `hint` is a word of correction near the other's id. It only shows that an end is not silent.
RelationEndKind = Literal["stated", "prose", "index", "hint"]


class RelationEnd(NamedTuple):
    """`holder` says that it corrects `other` (forward) or is corrected by it. `other` is empty if no id follows.

    `span` runs from the verb to the end of what is said with it. It is `vague` where it replaces some thing of the
    older one, which may be all of it. It is `direct` where the holder is plainly the subject of a sentence in prose.
    `reads` is the id in a link's text, where its target is another.
    """

    item_id: str
    other_id: str
    relation: Relation
    is_forward: bool
    kind: RelationEndKind
    place: Place
    span: Span
    is_vague: bool = False
    is_direct: bool = False
    link_text_id: str | None = None

    @property
    def reciprocal_relation(self) -> Relation:
        """What the other end can safely say."""
        return "amends" if self.is_vague else self.relation

    @property
    def newer_and_older(self) -> tuple[IdKey, IdKey]:
        """The newer and the older id."""
        holder, other = parse_id(self.item_id), parse_id(self.other_id)
        return (holder, other) if self.is_forward else (other, holder)


class Marker(NamedTuple):
    """`before` is the text in front of the marker on its line, without emphasis and backticks."""

    id: str
    place: Place
    text_before: str


class LinkReference(NamedTuple):
    """A link as written."""

    target: str
    place: Place
    label: str | None


class SectionsLine(NamedTuple):
    """A `SECTIONS:` line, and the headings that it must list."""

    text: str
    place: Place
    headings: tuple[str, ...]


class FormatProblem(NamedTuple):
    """A `format` finding, and the rules that cannot see the whole record because of it.

    `*` is all of them, and `entries` says that only entries are lacking.
    """

    finding: Finding
    blocked_rules: tuple[str, ...] = ("*",)


@dataclass(frozen=True, eq=False, repr=False)
class Record:
    """`origins` are the files and folders that the entries are taken from. `unread` are ids in files of other types.

    `front_files` are the record files and README.md.
    """

    config: Config
    entry_sources: tuple[str, ...]
    unread_keys: frozenset[IdKey]
    documents: Mapping[str, Document]
    record_files: tuple[str, ...]
    entry_files: tuple[str, ...]
    entries: tuple[Entry, ...]
    tables: tuple[RecordTable, ...]
    rows: tuple[Row, ...]
    claims: tuple[Claim, ...]
    invariants: tuple[Invariant, ...]
    assertions: tuple[Assertion, ...]
    pins: tuple[Pin, ...]
    verdicts: tuple[Verdict, ...]
    seals: Mapping[Seal, SealedSection | CheckError]
    forecasts: tuple[PredictionRow, ...]
    citation_rows: tuple[CitationRow, ...]
    hashes: tuple[HashMention, ...]
    receipt_files: tuple[str, ...]
    receipt_citations: tuple[ReceiptCitation, ...]
    reviews: tuple[Review, ...]
    mentions: tuple[IdMention, ...]
    relation_ends: tuple[RelationEnd, ...]
    markers: tuple[Marker, ...]
    links: tuple[LinkReference, ...]
    external_links: tuple[LinkReference, ...]
    primary_files: tuple[str, ...]
    sections_lines: tuple[SectionsLine, ...]
    problems: tuple[FormatProblem, ...]

    @property
    def is_empty(self) -> bool:
        rows = (self.claims, self.invariants, self.assertions, self.pins, self.seals, self.citation_rows)
        return not (self.entries or any(rows) or any(row.prediction for row in self.forecasts))

    def add_delegated_checks(self, checks: Sequence[str]) -> list[str]:
        """The checks, and those that the invariants call."""
        called = (
            (name for row in self.invariants for name in row.command.delegated_checks) if "invariant" in checks else ()
        )
        return list(dict.fromkeys([*checks, *called]))

    def find_seal_at(self, path: str, offset: int) -> Seal | None:
        """The seal whose text has that offset, or ends at it."""
        parts = (
            (seal, part) for seal, part in self.seals.items() if isinstance(part, SealedSection) and part.path == path
        )
        return next((seal for seal, part in parts if part.span.start < offset <= part.span.end), None)

    @cached_property
    def blocking_findings(self) -> Collection[Finding]:
        """The failures that hide part of the record, so that no count of it can be trusted."""
        return dict.fromkeys(found for found, blinds in self.problems if found.status == "fail" and blinds == ("*",))

    @property
    def first_blocking_finding(self) -> Finding | None:
        return next(iter(self.blocking_findings), None)

    @cached_property
    def marker_targets(self) -> Mapping[IdKey, Claim | Pin]:
        """The rows that a marker can name."""
        rows: list[Claim | Pin] = [*self.claims, *self.pins]
        return {row.key: row for row in reversed(rows)}

    def resolve_item(self, typed: str) -> Entry | Row:
        """The entry or row that a user means by `E5`, `e5` or `E-05`."""
        keys = (parse_id(typed), parse_user_id(typed), IdKey(typed))
        if found := next((self.items_by_key[key] for key in keys if key in self.items_by_key), None):
            return found
        starts = [key for key in self.entries_by_key if keys[1].is_dated and key.letter.startswith(keys[1].letter)]
        if len(starts) == 1:
            return self.items_by_key[starts[0]]
        if starts:
            ids = format_list(self.items_by_key[key].id for key in starts)
            raise CheckError(f"more than one entry has an id that starts with `{typed}`", f"name one of {ids}")
        last = self.last_item_by_series.get(keys[1].series) if keys[1].is_numbered else None
        hint = f"the series ends at {last.id}" if last else "`tallymark list` shows the entries"
        raise CheckError(f"no entry or row has the id `{typed}`", hint)

    def to_offset(self, place: Place) -> int:
        return self.documents[place.path].source.to_offset(place)

    def get_markdown_title(self, entry: Entry) -> str:
        """The title as Markdown, without its comments."""
        heading = self.documents[entry.place.path].source.text[entry.heading.start : entry.heading.end]
        if entry.form == "row" or not heading:
            return entry.title
        before, _, after = re.sub("<!--.*?-->", "", heading).partition(entry.written_id or "\0")
        if re.search(r"[^\W_]", before) and not re.search(r"[^\W_]", after):
            after = before.rstrip(" ([–—·-") if entry.written_id else before
        return " ".join(re.sub(r"^[*_\])]*[ .:：·|–—-]*(?:\*\* )?", "", after).split())

    def get_item_text(self, holder: Entry | Row) -> str:
        return self.documents[holder.place.path].source.text[holder.span.start : holder.span.end]

    @cached_property
    def entries_by_key(self) -> Mapping[IdKey, Sequence[Entry]]:
        """The entries, of which there are several where an id repeats."""
        entries: dict[IdKey, list[Entry]] = {}
        for entry in self.entries:
            entries.setdefault(entry.key, []).append(entry)
        return entries

    @cached_property
    def entries_by_path(self) -> Mapping[str, Sequence[Entry]]:
        entries: dict[str, list[Entry]] = {}
        for entry in self.entries:
            entries.setdefault(entry.place.path, []).append(entry)
        return entries

    @cached_property
    def entry_series(self) -> frozenset[str]:
        return frozenset(entry.key.series for entry in self.entries)

    @cached_property
    def items_by_key(self) -> Mapping[IdKey, Entry | Row]:
        """The first entry or row that has each id."""
        holders: list[Entry | Row] = [*self.entries, *(row for row in self.rows if not row.is_index_line)]
        return {holder.key: holder for holder in reversed(holders)}

    @cached_property
    def last_item_by_series(self) -> Mapping[str, Entry | Row]:
        """The last entry or row of each series."""
        return {key.series: self.items_by_key[key] for key in sorted(self.items_by_key) if key.is_numbered}
