"""All the rows of a record's tables, sorted by kind."""

from collections import defaultdict
from collections.abc import Container, Iterable, Sequence
from dataclasses import dataclass, field

from tallymark.model.document import Document, Span
from tallymark.model.entries import Entry, Row
from tallymark.model.errors import Refusal
from tallymark.model.findings import Place
from tallymark.model.ids import ADR, Key, key_of
from tallymark.model.record import Listing, Problem
from tallymark.model.rows import Assertion, CitationRow, Claim, Forecast, Invariant, Pin, Seal, Warrant
from tallymark.parse import tables
from tallymark.parse.cells import RowReader
from tallymark.parse.span_index import Holders
from tallymark.parse.tables import Kind, Known

_CODE_COLUMNS = ("command", "cross check", "witness", "match")


@dataclass(eq=False, repr=False)
class Rows:
    """All that the tables hold, and for each file the cells whose text is not to be read as prose."""

    listings: list[Listing] = field(default_factory=list)
    rows: list[Row] = field(default_factory=list)
    claims: list[Claim] = field(default_factory=list)
    invariants: list[Invariant] = field(default_factory=list)
    assertions: list[Assertion] = field(default_factory=list)
    pins: list[Pin] = field(default_factory=list)
    warrants: list[Warrant] = field(default_factory=list)
    seals: list[Seal] = field(default_factory=list)
    forecasts: list[Forecast] = field(default_factory=list)
    citation_rows: list[CitationRow] = field(default_factory=list)
    problems: list[Problem] = field(default_factory=list)
    has_citations_table: bool = False
    no_mentions: dict[str, list[Span]] = field(default_factory=dict)
    no_citations: dict[str, list[Span]] = field(default_factory=dict)
    addresses: dict[str, list[Span]] = field(default_factory=dict)
    commits: dict[str, list[Span]] = field(default_factory=dict)


def read_rows(documents: Iterable[Document], entries: Sequence[Entry] = ()) -> Rows:
    found, in_entries, entry_series = Rows(), Holders(entries), {entry.key.series for entry in entries}
    by_document = [(document, list(tables.known_tables(document))) for document in documents]
    for _, known_tables in by_document:
        for known in known_tables:
            _read_table(known, in_entries, entry_series, found)
    found.rows = _without_local_ids(found.rows, in_entries)
    series = {row.key.series for row in found.rows if row.checked}
    series |= {entry.key.series for entry in entries if entry.form == "row"}
    series |= {key.series for row in found.forecasts if row.prediction and (key := key_of(row.id)).numbered}
    for document, known_tables in by_document:
        found.problems += tables.stray_rows(document, known_tables, series)
    return found


def _without_local_ids(rows: list[Row], in_entries: Holders[Entry]) -> list[Row]:
    """A decision may number its own risks or options, R1 to R3, and so may the next."""
    homes = {
        row.place: in_entries.at(row.place.path, row.span.start)
        for row in rows
        if not (row.checked or row.is_index_line)
    }
    users: defaultdict[Key, set[Place]] = defaultdict(set)
    for row in rows:
        if home := homes.get(row.place):
            users[row.key].add(home.place)
    local = {key.series for key, places in users.items() if len(places) > 1}
    return [
        row
        for row in rows
        if not (home := homes.get(row.place)) or (home.form == "heading" and row.key.series not in local)
    ]


def _numbers_are_ids(known: Known, in_entries: Holders[Entry]) -> bool:
    """In an index, a bare number is an entry's. Elsewhere it counts the rows."""
    path = known.document.path
    is_beside_entries = not known.kinds and not in_entries.at(path, known.table.span.start)
    return is_beside_entries and any(entry.key.series == ADR for entry in in_entries.within(path)[:1])


def _read_table(known: Known, in_entries: Holders[Entry], entry_series: Container[str], found: Rows) -> None:
    found.problems += tables.head_problems(known)
    found.has_citations_table |= tables.CITATIONS in known.kinds
    path, is_index = known.document.path, tables.is_index(known.document, known.table)
    has_bare_ids = is_index and _numbers_are_ids(known, in_entries)
    if known.kinds or "id" in known.columns:
        found.listings.append(Listing(path, known.table, known.columns))
    may_forecast = "prediction" in known.columns or "outcome" in known.columns
    for row in known.table.rows:
        reader = RowReader(known, row)
        _mark_cells(known, reader, found)
        found.forecasts += reader.forecasts(known) if may_forecast else ()
        key, entry = key_of(reader.id), in_entries.at(path, row.span.start)
        key = key if key.numbered and (has_bare_ids or reader.id[0].isalpha()) else Key(reader.id)
        counts = (bool(known.kinds) or key.numbered) and not (entry and entry.form == "row")
        if reader.id and counts:
            place, spans = reader.stated("id").place, {column: cell.span for column, cell in reader.cells.items()}
            is_index_line = key.numbered and key.series in entry_series
            in_index = is_index_line and is_index and not entry
            found.rows.append(Row(reader.id, key, place, row.span, spans, bool(known.kinds), is_index_line, in_index))
        if known.is_ragged(row):
            if counts:
                found.problems.append(tables.ragged_row(known, row, reader.id or None))
            continue
        for kind in known.kinds:
            try:
                _add(found, reader, kind)
            except Refusal as refusal:
                problem = refusal.finding("format", id=reader.id or None)
                found.problems.append(Problem(problem, kind.rules))


def _mark_cells(known: Known, reader: RowReader, found: Rows) -> None:
    path = known.document.path

    def mark(spans: dict[str, list[Span]], *columns: str) -> None:
        spans.setdefault(path, []).extend(cell.span for name, cell in reader.cells.items() if name in columns)

    mark(found.no_mentions, *(["id"] if key_of(reader.id).numbered else []), *(_CODE_COLUMNS if known.kinds else ()))
    mark(found.commits, "commit", "commits", *(["at"] if tables.DERIVED in known.kinds else []))
    if {tables.PINS, tables.CITATIONS, tables.SEALED}.intersection(known.kinds):
        found.no_citations.setdefault(path, []).append(reader.row.span)
        mark(found.no_mentions, "source", "version", "where", "repository", "subject", "section", "until")
        mark(found.addresses, "where", "repository")


def _add(found: Rows, reader: RowReader, kind: Kind) -> None:
    if kind == tables.CITATIONS:
        found.citation_rows.append(reader.citation_row())
        return
    reader.required(reader.stated("id"), "id")
    if kind == tables.DERIVED:
        found.claims.append(reader.claim())
    elif kind == tables.INVARIANTS:
        found.invariants.append(reader.invariant())
    elif kind == tables.PINS:
        found.pins.append(reader.pin())
    elif kind == tables.SEALED:
        found.seals.append(reader.seal())
    else:
        found.assertions.append(Assertion(reader.id, reader.stated("date"), reader.stated("source")))
        found.warrants += reader.warrants()
