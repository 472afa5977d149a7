"""The record: all that the files claim, with the place of each claim."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Literal, NamedTuple

from tallymark.model.document import Document, Heading, Span, Table
from tallymark.model.findings import Finding, Place, Refusal
from tallymark.model.ids import Key, key_of
from tallymark.model.options import Config


class Field(NamedTuple):
    """A field of an entry's header: its folded name, and one value, or one for each item of a YAML list.

    `label` is where the name is written.
    """

    name: str
    label: Span
    values: tuple[str, ...]
    spans: tuple[Span, ...]
    in_yaml: bool = False


class Entry(NamedTuple):
    """`header` is where what opens it ends: its heading, or the YAML block under that."""

    id: str
    key: Key
    place: Place
    span: Span
    fields: tuple[Field, ...]
    retracted: bool
    title: str
    heading: Heading
    header: int


class Row(NamedTuple):
    """A table row with an id. `cells` go by their columns' folded names, and `checked` is for a known table."""

    id: str
    key: Key
    place: Place
    span: Span
    cells: Mapping[str, Span]
    checked: bool
    is_index_line: bool


Holder = Entry | Row


class Listing(NamedTuple):
    """A table of a record file that has ids or citations, with the folded names of its columns."""

    path: str
    table: Table
    columns: tuple[str, ...]

    @property
    def is_citations(self) -> bool:
        return {"hash", "repository"} <= set(self.columns)


class Command(NamedTuple):
    """A command cell. `query` has the arguments of a query, and `checks` names the checks that the cell only calls."""

    text: str
    place: Place
    query: tuple[str, ...] = ()
    checks: tuple[str, ...] = ()

    @property
    def reads_head(self) -> bool:
        return not self.query and re.search(r"\bgit\b.*\bHEAD\b", self.text) is not None


class Need(NamedTuple):
    kind: str
    name: str

    def __str__(self) -> str:
        return f"{self.kind}:{self.name}"


class Claim(NamedTuple):
    """`value` is the VALUE cell as GitHub shows it, and `written` is the cell as typed."""

    id: str
    key: Key
    place: Place
    value: str
    written: str
    command: Command
    cross_check: Command | None
    needs: tuple[Need, ...]
    at: str

    @property
    def commands(self) -> tuple[Command, ...]:
        return (self.command, self.cross_check) if self.cross_check else (self.command,)


class Invariant(NamedTuple):
    id: str
    expect: int
    command: Command
    needs: tuple[Need, ...]

    @property
    def commands(self) -> tuple[Command, ...]:
        return (self.command,)


class Stated(NamedTuple):
    """A cell's text, which is empty where the row states nothing, and its place."""

    text: str
    place: Place


class Assertion(NamedTuple):
    id: str
    date: Stated
    source: Stated


class Pin(NamedTuple):
    id: str
    key: Key
    source: str
    version: Stated
    where: Stated
    match: Stated
    commit: Stated
    sha256: Stated
    read: Stated

    @property
    def kind(self) -> Literal["file", "tag", "page"]:
        if self.where.text.lower().startswith(("http://", "https://")):
            return "page"
        return "tag" if self.where.text.startswith("git:") else "file"

    @property
    def repository(self) -> str:
        return self.where.text.removeprefix("git:").strip()


class CitationRow(NamedTuple):
    """A row of the Citations table. `subjects` is SUBJECT as shown and as typed, and `citers` the ids in CITED IN."""

    hash: str
    place: Place
    repository: Stated
    cited_in: Stated
    subjects: tuple[str, ...]
    citers: tuple[str, ...] = ()


class Hash(NamedTuple):
    """A hex string. It is `certain` where its form alone makes it a citation; `holder` is the entry or row."""

    hash: str
    place: Place
    repository: str | None
    certain: bool
    holder: str | None


class Mention(NamedTuple):
    """A mention of an id of a known series."""

    id: str
    key: Key
    place: Place
    retired: bool


Relation = Literal["amends", "supersedes", "retracts"]
BACKWARD: Mapping[Relation, str] = {"amends": "amended by", "supersedes": "superseded by", "retracts": "retracted by"}
Standing = Literal["stated", "prose", "index"]


class RelationEnd(NamedTuple):
    """`holder` says that it corrects `other` (forward) or is corrected by it. `other` is empty if no id follows.

    `span` runs from the verb to the end of what is said with it.
    """

    holder: str
    other: str
    relation: Relation
    forward: bool
    standing: Standing
    place: Place
    span: Span

    @property
    def pair(self) -> tuple[Key, Key]:
        """The newer and the older id."""
        holder, other = key_of(self.holder), key_of(self.other)
        return (holder, other) if self.forward else (other, holder)


class Marker(NamedTuple):
    """`before` is the text in front of the marker on its line, without emphasis and backticks."""

    id: str
    place: Place
    before: str


class Reference(NamedTuple):
    """A link as written."""

    target: str
    place: Place
    label: str | None


class Sections(NamedTuple):
    """A `SECTIONS:` line, and the headings that it must list."""

    text: str
    place: Place
    headings: tuple[str, ...]


class Problem(NamedTuple):
    """A `format` finding, and the rules that cannot see the whole record because of it.

    `*` is all of them, and `entries` says that only entries are lacking.
    """

    finding: Finding
    blinds: tuple[str, ...] = ("*",)


@dataclass(frozen=True)
class Record:
    config: Config
    documents: Mapping[str, Document]
    record_files: tuple[str, ...]
    entry_files: tuple[str, ...]
    entries: tuple[Entry, ...]
    listings: tuple[Listing, ...]
    rows: tuple[Row, ...]
    claims: tuple[Claim, ...]
    invariants: tuple[Invariant, ...]
    assertions: tuple[Assertion, ...]
    pins: tuple[Pin, ...]
    citation_rows: tuple[CitationRow, ...]
    hashes: tuple[Hash, ...]
    mentions: tuple[Mention, ...]
    relation_ends: tuple[RelationEnd, ...]
    markers: tuple[Marker, ...]
    links: tuple[Reference, ...]
    external_links: tuple[Reference, ...]
    sections: tuple[Sections, ...]
    problems: tuple[Problem, ...]

    @property
    def is_empty(self) -> bool:
        return not any((self.entries, self.claims, self.invariants, self.assertions, self.pins, self.citation_rows))

    @cached_property
    def damage(self) -> Finding | None:
        """The first failure that hides part of the record, so that no count of it can be trusted."""
        return next((found for found, blinds in self.problems if found.status == "fail" and blinds == ("*",)), None)

    @cached_property
    def bindable(self) -> Mapping[Key, Claim | Pin]:
        """The rows that a marker can name."""
        rows: list[Claim | Pin] = [*self.claims, *self.pins]
        return {row.key: row for row in reversed(rows)}

    def holder(self, typed: str) -> Entry | Row:
        """The entry or row that a user means by `E5`, `e5` or `E-05`."""
        spellings = (typed, re.sub("^[A-Za-z]+", lambda match: match[0].upper(), typed.strip()))
        if found := next((self.defined[key] for key in map(key_of, spellings) if key in self.defined), None):
            return found
        last = self.highest.get(key_of(spellings[1]).series)
        hint = f"the series ends at {last.id}" if last else "`tallymark list` shows the entries"
        raise Refusal(f"no entry or row has the id `{typed}`", hint)

    def offset(self, place: Place) -> int:
        return self.documents[place.path].source.offset(place)

    def title_of(self, entry: Entry) -> str:
        """The title as Markdown, without its comments."""
        heading = self.documents[entry.place.path].source.text[entry.heading.start : entry.heading.end]
        return " ".join(re.sub("<!--.*?-->", "", heading.partition(entry.id)[2]).lstrip(" .:-–—").split())

    def text_of(self, holder: Entry | Row) -> str:
        return self.documents[holder.place.path].source.text[holder.span.start : holder.span.end]

    @cached_property
    def by_key(self) -> Mapping[Key, Sequence[Entry]]:
        """The entries, of which there are several where an id repeats."""
        entries: dict[Key, list[Entry]] = {}
        for entry in self.entries:
            entries.setdefault(entry.key, []).append(entry)
        return entries

    @cached_property
    def entry_series(self) -> frozenset[str]:
        return frozenset(entry.key.series for entry in self.entries)

    @cached_property
    def defined(self) -> Mapping[Key, Entry | Row]:
        """The first entry or row that has each id."""
        holders: list[Entry | Row] = [*self.entries, *(row for row in self.rows if not row.is_index_line)]
        return {holder.key: holder for holder in reversed(holders)}

    @cached_property
    def highest(self) -> Mapping[str, Entry | Row]:
        """The last entry or row of each series."""
        return {key.series: self.defined[key] for key in sorted(self.defined) if key.numbered}
