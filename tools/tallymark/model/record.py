"""The Record, which is everything that was parsed from a repository's files, and the smaller things in it."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Literal, NamedTuple

from tallymark.model.config import Config
from tallymark.model.document import Document, Span, Table
from tallymark.model.entries import Entry, Item, Row
from tallymark.model.errors import CheckError
from tallymark.model.findings import Finding, Place
from tallymark.model.ids import (
    IdKey,
    find_key_above,
    find_nearest_key,
    make_slug_id,
    normalize_series,
    parse_id,
    parse_user_id,
    qualify_id,
)
from tallymark.model.receipts import ReceiptCitation, Review
from tallymark.model.relations import LinkConflict, Relation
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
from tallymark.model.series_aliases import find_series_aliases, respell_key
from tallymark.util.regexes import lazy_regex
from tallymark.util.text import format_list

# Matches `<!-- note -->`.
_HTML_COMMENT = lazy_regex("<!--.*?-->")
_LETTER_OR_DIGIT = lazy_regex(r"[^\W_]")
# The `KEP ` of `KEP 12`, or the `RFC #` of `RFC #12`.
_SPACED_ID = lazy_regex(r"^([A-Z]{2,32}) #?(?=[0-9]+$)")
# Matches what stands between an id and its title, such as the `.** ` of `**E5.** Title`.
_TITLE_SEPARATOR = lazy_regex(r"^[*_\])]*[ .:：·|–—-]*(?:\*\* )?")


class RecordTable(NamedTuple):
    """A table in a record file that has ids or citations."""

    path: str
    table: Table
    columns: tuple[str, ...]  # The normalized name of each column.

    @property
    def is_citations_table(self) -> bool:
        """Whether it has both a HASH and a REPOSITORY column."""
        return {"hash", "repository"} <= set(self.columns)


class CitedFile(NamedTuple):
    """The file or folder that is cited together with a commit or a tag."""

    path: str  # From the root of its repository.
    lines: tuple[int, ...]  # None, one, or the first and the last.


class HashMention(NamedTuple):
    """A hex string in the text that may be the hash of a commit."""

    hash: str  # In lower case.
    place: Place
    repository: str | None  # The repository that the text names with it, if any.
    is_certain: bool  # Whether its form alone makes it a citation.
    item_id: str | None  # The entry or row that contains it.
    project: str | None = None  # For an ignored hash, the project that its sentence names. Empty if that has no name.
    file: CitedFile | None = None
    # Whether it counts only if its repository is this one, or is named in the settings or the Citations table.
    needs_known_repository: bool = False


class TagMention(NamedTuple):
    """A text such as `widget@v1.2.0`, which cites a tag if the name is that of a known repository."""

    tag: str
    place: Place
    repository: str
    item_id: str | None  # The entry or row that contains it.
    file: CitedFile | None


class IdMention(NamedTuple):
    """A mention of an id that the record does not have, although it has that series."""

    id: str
    key: IdKey
    place: Place
    is_retired: bool  # Whether its paragraph says that the id was retired.
    is_certain: bool = True  # False if it may be another project's id, or not an id at all.
    link_target: str | None = None  # Where the link that contains it leads, without percent-encoding.
    outside_path: str | None = None  # A file outside the record that has an entry with this id, such as an archive.


# How an end is written:
# - `stated`: in a field, or in a sentence that is plainly about the item itself
# - `prose`: in other running text, or with an id that is uncertain
# - `index`: in the item's line of an index
# - `hint`: as some word of correction near the other id, which shows only that the item acknowledges the relation
RelationEndKind = Literal["stated", "prose", "index", "hint"]


class RelationEnd(NamedTuple):
    """One item's statement that it corrects another, or is corrected by it.

    A complete relation has two ends: `Amends E1` in E2, and `Amended by E2` in E1.
    """

    item_id: str  # The entry or row that makes the statement.
    other_id: str  # The id that it names. Empty if no id follows the verb.
    relation: Relation
    is_forward: bool  # True for `amends`, and False for `amended by`.
    kind: RelationEndKind
    place: Place  # That of the other id.
    span: Span  # From the verb to the end of the statement.
    is_vague: bool = False  # Whether it replaces something of the older item, which may or may not be all of it.
    is_direct: bool = False  # Whether the item is plainly the subject of a sentence in prose.
    link_target: str | None = None  # Where the link that names the other item leads, without percent-encoding.
    other_path: str | None = None  # The other entry's file, if a link or a name gives it. Two files may share an id.
    conflict: LinkConflict | None = None  # Set if that link or name can be read as two entries.
    misspelt_verb: str | None = None  # The verb as it is written, if it only resembles one. Such an end is `prose`.

    @property
    def is_back_pointer(self) -> bool:
        """Whether it is the older item's own statement, such as `Amended by E2`."""
        return self.kind == "stated" and not self.is_forward

    @property
    def reciprocal_relation(self) -> Relation:
        """The relation that the other end can safely state."""
        return "amends" if self.is_vague else self.relation

    @property
    def newer_and_older(self) -> tuple[IdKey, IdKey]:
        """The key of the item that corrects, and the key of the item that is corrected."""
        item_key = parse_id(self.item_id)
        other_key = parse_id(self.other_id)
        return (item_key, other_key) if self.is_forward else (other_key, item_key)


class Marker(NamedTuple):
    """A comment such as `<!--=DRV-01-->`, which ties the value before it to a claim or a pin.

    A comment with a template gives one Marker for each match, whose place and text are those of the matched value.
    """

    id: str  # The id of that claim or pin.
    place: Place
    text_before: str  # The text before it on its line, without emphasis and backticks.
    value_span: Span | None = None  # What the `{}` of a template matched.
    error: CheckError | None = None  # Why a template or a block binds nothing.
    is_rounded: bool = False  # Whether it has `~`, and so asks for the number at the precision that is written.
    text_after: str = ""  # The source text that follows it or the matched value, without closing emphasis.


class LinkReference(NamedTuple):
    """A link that is to be checked, with its place."""

    target: str  # The URL or path, with any fragment.
    place: Place
    label: str | None  # The name of the definition that a reference-style link uses.


class SectionsLine(NamedTuple):
    """A `SECTIONS:` line in AGENTS.md, which must list the sections of that file."""

    text: str  # What follows the label.
    place: Place
    headings: tuple[str, ...]  # The file's level-2 headings.


class FormatProblem(NamedTuple):
    """A finding that was made during parsing, and the rules that miss part of the record because of it."""

    finding: Finding
    # The finding is reported whenever one of these rules runs. `*` is every rule, and `("*", "entries")` means that
    # nothing is wrong but a lack of entries.
    blocked_rules: tuple[str, ...] = ("*",)


@dataclass(frozen=True, eq=False, repr=False)
class Record:
    """Everything that one version of a repository's files states, parsed and located. The rules take it as input."""

    config: Config
    entry_sources: tuple[str, ...]  # The files and folders from which the entries are taken.
    unread_keys: frozenset[IdKey]  # The ids in files of a type that is not read, and in ranges such as `## D3–D7`.
    documents: Mapping[str, Document]  # Every Markdown file that was parsed, by path.
    record_files: tuple[str, ...]  # The ledger, with AGENTS.md, RESEARCH.md, SOURCES.md, CLAUDE.md and GEMINI.md.
    package_files: tuple[str, ...]  # The AGENTS.md and CLAUDE.md files below the root that hold tables.
    entry_files: tuple[str, ...]  # The ledger's files.
    entries: tuple[Entry, ...]
    tables: tuple[RecordTable, ...]
    rows: tuple[Row, ...]  # Every table row with an id. The fields below have the contents of those that are checked.
    claims: tuple[Claim, ...]
    invariants: tuple[Invariant, ...]
    assertions: tuple[Assertion, ...]
    pins: tuple[Pin, ...]
    verdicts: tuple[Verdict, ...]
    seals: Mapping[Seal, SealedSection | CheckError]  # Each seal, with its section or the reason why that is missing.
    prediction_rows: tuple[PredictionRow, ...]
    citation_rows: tuple[CitationRow, ...]
    hashes: tuple[HashMention, ...]  # All those in the primary files, and elsewhere those with a repository or a file.
    tags: tuple[TagMention, ...]
    receipt_files: tuple[str, ...]  # The paths of the stored receipts.
    receipt_citations: tuple[ReceiptCitation, ...]
    reviews: tuple[Review, ...]
    mentions: tuple[IdMention, ...]  # Only those of ids that the record does not have.
    relation_ends: tuple[RelationEnd, ...]
    link_conflicts: tuple[LinkConflict, ...]
    markers: tuple[Marker, ...]
    links: tuple[LinkReference, ...]  # To files and anchors.
    external_links: tuple[LinkReference, ...]  # To web pages.
    primary_files: tuple[str, ...]  # The record files, the package files and README.md.
    sections_lines: tuple[SectionsLine, ...]
    problems: tuple[FormatProblem, ...]

    @property
    def is_empty(self) -> bool:
        """Whether it has no entry and no row to check."""
        checked_rows = (self.claims, self.invariants, self.assertions, self.pins, self.seals, self.citation_rows)
        return not (self.entries or any(checked_rows) or any(row.prediction for row in self.prediction_rows))

    def add_delegated_checks(self, checks: Sequence[str]) -> list[str]:
        """Return these checks without repeats, and if `invariant` is among them, those that the invariants call."""
        all_checks = list(checks)
        if "invariant" in checks:
            for invariant in self.invariants:
                all_checks += invariant.command.delegated_checks
        return list(dict.fromkeys(all_checks))

    def find_seal_at(self, path: str, offset: int) -> Seal | None:
        """Return the first seal whose section starts before an offset and ends at or after it, or None."""
        for seal, section in self.seals.items():
            if not isinstance(section, SealedSection):
                continue
            if section.path == path and section.span.start < offset <= section.span.end:
                return seal
        return None

    @cached_property
    def blocking_findings(self) -> Collection[Finding]:
        """The failures that hide part of the record, so that no count of it can be trusted."""
        findings = (problem.finding for problem in self.problems if problem.blocked_rules == ("*",))
        return dict.fromkeys(finding for finding in findings if finding.status == "fail")  # An ordered set.

    @property
    def first_blocking_finding(self) -> Finding | None:
        return next(iter(self.blocking_findings), None)

    @cached_property
    def marker_targets(self) -> Mapping[IdKey, Claim | Pin]:
        """The claims and pins that a marker can name. If an id repeats, the first row has it."""
        rows: list[Claim | Pin] = [*self.claims, *self.pins]
        return {row.key: row for row in reversed(rows)}

    @property
    def files_with_tables(self) -> tuple[str, ...]:
        """The files whose tables are checked."""
        return (*self.record_files, *self.package_files)

    @cached_property
    def package_keys(self) -> frozenset[IdKey]:
        """The keys of the rows that belong to a package."""
        return frozenset(row.key for row in self.rows if row.key.folder)

    def find_key(self, id: str | None, path: str | None) -> IdKey:
        """Return the key of the entry or row that an id means in a file."""
        return find_nearest_key(id or "", path or "", self.package_keys)

    def find_marker_key(self, marker: Marker) -> IdKey:
        """Return the key of the row that a marker names."""
        return self.find_key(marker.id, marker.place.path)

    def list_keys_in_packages(self, key: IdKey) -> list[IdKey]:
        """Return the key that an id has in each package with such a row, in the order of their folders."""
        return sorted(other for other in self.package_keys if other._replace(folder="") == key)

    def resolve_row_key(self, typed_id: str, start_folder: str = "") -> IdKey:
        """Return the key that a user means by `drv-1` in a folder, or by `packages/a:DRV-01` anywhere.

        An id that is not above the folder may be that of any one package. Raise CheckError if several have it.
        """
        folder, _, id = typed_id.rpartition(":")
        key = parse_user_id(id)._replace(folder=f"{folder}/".removeprefix("./").strip("/"))
        if folder:
            return key
        nearest_key = find_key_above(key, start_folder, self.package_keys)
        keys = self.list_keys_in_packages(key)
        if nearest_key.folder or key in self.items_by_key or not keys:
            return nearest_key
        if len(keys) > 1:
            names = (qualify_id(self.items_by_key[other].id, other) for other in keys)
            raise CheckError(f"more than one package has a row {id}", f"name one of {format_list(names)}")
        return keys[0]

    @cached_property
    def template_value_spans(self) -> Mapping[str, Sequence[Span]]:
        """The sorted spans of the values that templates bind, for each document that has any."""
        spans: dict[str, list[Span]] = {}
        for marker in self.markers:
            if marker.value_span:
                spans.setdefault(marker.place.path, []).append(marker.value_span)
        return {path: sorted(path_spans) for path, path_spans in spans.items()}

    def resolve_item(self, typed_id: str) -> Item:
        """Return the entry or row that a user means by `E5`, `e5` or `E-05`, or raise CheckError.

        The start of a dated id or of a slug is enough, if only one entry has it. So is a title that has no id.
        """
        user_key = respell_key(parse_user_id(_SPACED_ID.sub(r"\1-", typed_id)), self.series_aliases)
        for key in (parse_id(typed_id), user_key, IdKey(typed_id), self.resolve_row_key(typed_id)):
            if key in self.items_by_key:
                return self.items_by_key[key]
        if not user_key.is_numbered:
            matches = self._find_entries_by_name(typed_id, user_key)
            if len(matches) == 1:
                return matches[0]
            if matches:
                hint = f"name one of {format_list(item.id for item in matches)}"
                raise CheckError(f"more than one entry has an id that starts with `{typed_id}`", hint)
        hint = "`tallymark list` shows the entries"
        if user_key.is_numbered and (last_item := self.last_item_by_series.get(user_key.series)):
            hint = f"the series ends at {last_item.id}"
        raise CheckError(f"no entry or row has the id `{typed_id}`", hint)

    def resolve_series(self, typed_name: str) -> str:
        """Return the series that a user means by `d`, `D-` or, where only the titles have that prefix, `KEP`."""
        series = normalize_series(typed_name)
        return self.series_aliases.get(series, series)

    def _find_entries_by_name(self, typed_id: str, user_key: IdKey) -> list[Entry]:
        """Return the entries whose dated id or slug starts as typed. A whole slug or title wins over a start."""
        entries = [entries[0] for entries in self.entries_by_key.values()]
        if user_key.is_dated:
            return [entry for entry in entries if entry.key.is_dated and entry.key.letter.startswith(user_key.letter)]
        if not _LETTER_OR_DIGIT.search(typed_id):
            return []
        slug = make_slug_id(typed_id.removesuffix(".md"))
        entries = [entry for entry in entries if entry.key.is_slug]
        whole_matches = [entry for entry in entries if slug in (entry.id, make_slug_id(entry.title))]
        return whole_matches or [entry for entry in entries if entry.id.startswith(slug)]

    def to_offset(self, place: Place) -> int:
        """Return the offset of a place in its document."""
        return self.documents[place.path].source.to_offset(place)

    def get_markdown_title(self, entry: Entry) -> str:
        """Return an entry's title as Markdown, without its id and its comments."""
        heading = self.documents[entry.place.path].source.text[entry.heading.start : entry.heading.end]
        if entry.form == "row" or not heading:
            return entry.title
        # If the heading has no id, the search for NUL finds nothing and leaves it all in `before_id`.
        before_id, _, after_id = _HTML_COMMENT.sub("", heading).partition(entry.written_id or "\0")
        title = after_id
        if _LETTER_OR_DIGIT.search(before_id) and not _LETTER_OR_DIGIT.search(after_id):
            title = before_id.rstrip(" ([–—·-") if entry.written_id else before_id
        return " ".join(_TITLE_SEPARATOR.sub("", title).split())

    def get_item_text(self, item: Item) -> str:
        """Return the Markdown source of an entry or a row."""
        return self.documents[item.place.path].source.text[item.span.start : item.span.end]

    @cached_property
    def entries_by_key(self) -> Mapping[IdKey, Sequence[Entry]]:
        """The entries that have each id. There are several if an id is repeated."""
        entries: dict[IdKey, list[Entry]] = {}
        for entry in self.entries:
            entries.setdefault(entry.key, []).append(entry)
        return entries

    @cached_property
    def entries_by_path(self) -> Mapping[str, Sequence[Entry]]:
        """The entries in each file that has any."""
        entries: dict[str, list[Entry]] = {}
        for entry in self.entries:
            entries.setdefault(entry.place.path, []).append(entry)
        return entries

    @cached_property
    def series_aliases(self) -> Mapping[str, str]:
        """The series for each prefix, such as `KEP`, that only the titles of entry files have."""
        return find_series_aliases(self.entries)

    @cached_property
    def entry_series(self) -> frozenset[str]:
        """The series that have at least one entry."""
        return frozenset(entry.key.series for entry in self.entries)

    @cached_property
    def items_by_key(self) -> Mapping[IdKey, Item]:
        """The first entry or row that has each id. Index lines are left out."""
        items: list[Item] = [*self.entries, *(row for row in self.rows if not row.is_index_line)]
        return {item.key: item for item in reversed(items)}

    @cached_property
    def last_item_by_series(self) -> Mapping[str, Item]:
        """The entry or row with the highest number in each series. A package's counts only if the root has none."""
        keys = sorted(self.items_by_key)
        if self.package_keys:
            keys.sort(key=lambda key: not key.folder)
        return {key.series: self.items_by_key[key] for key in keys if key.is_numbered}
