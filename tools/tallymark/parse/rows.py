"""All the rows of a record's tables, sorted by kind."""

from collections import defaultdict
from collections.abc import Container, Iterable, Sequence
from dataclasses import dataclass, field

from tallymark.model.document import Document, Span
from tallymark.model.entries import Entry, Row
from tallymark.model.errors import CheckError
from tallymark.model.findings import Place
from tallymark.model.ids import ADR_SERIES, IdKey, parse_id
from tallymark.model.record import FormatProblem, RecordTable
from tallymark.model.rows import Assertion, CitationRow, Claim, Invariant, Pin, PredictionRow, Seal, Verdict
from tallymark.parse import tables
from tallymark.parse.cells import RowReader
from tallymark.parse.span_index import SpanIndex
from tallymark.parse.tables import ClassifiedTable, TableKind

_CODE_COLUMNS = ("command", "cross check", "witness", "match")


@dataclass(eq=False, repr=False)
class ParsedTables:
    """All that the tables hold, and for each file the cells whose text is not to be read as prose."""

    listings: list[RecordTable] = field(default_factory=list)
    rows: list[Row] = field(default_factory=list)
    claims: list[Claim] = field(default_factory=list)
    invariants: list[Invariant] = field(default_factory=list)
    assertions: list[Assertion] = field(default_factory=list)
    pins: list[Pin] = field(default_factory=list)
    verdicts: list[Verdict] = field(default_factory=list)
    seals: list[Seal] = field(default_factory=list)
    forecasts: list[PredictionRow] = field(default_factory=list)
    citation_rows: list[CitationRow] = field(default_factory=list)
    problems: list[FormatProblem] = field(default_factory=list)
    has_citations_table: bool = False
    mention_exempt_spans: dict[str, list[Span]] = field(default_factory=dict)
    citation_exempt_spans: dict[str, list[Span]] = field(default_factory=dict)
    address_spans: dict[str, list[Span]] = field(default_factory=dict)
    commit_spans: dict[str, list[Span]] = field(default_factory=dict)


def read_tables(documents: Iterable[Document], entries: Sequence[Entry] = ()) -> ParsedTables:
    found, in_entries, entry_series = ParsedTables(), SpanIndex(entries), {entry.key.series for entry in entries}
    by_document = [(document, list(tables.classify_tables(document))) for document in documents]
    for _, known_tables in by_document:
        for known in known_tables:
            _read_table(known, in_entries, entry_series, found)
    found.rows = _without_local_ids(found.rows, in_entries)
    series = {row.key.series for row in found.rows if row.is_in_known_table}
    series |= {entry.key.series for entry in entries if entry.form == "row"}
    series |= {key.series for row in found.forecasts if row.prediction and (key := parse_id(row.id)).is_numbered}
    for document, known_tables in by_document:
        found.problems += tables.find_stray_rows(document, known_tables, series)
    return found


def _without_local_ids(rows: list[Row], in_entries: SpanIndex[Entry]) -> list[Row]:
    """A decision may number its own risks or options, R1 to R3, and so may the next."""
    homes = {
        row.place: in_entries.find_item_at(row.place.path, row.span.start)
        for row in rows
        if not (row.is_in_known_table or row.is_index_line)
    }
    users: defaultdict[IdKey, set[Place]] = defaultdict(set)
    for row in rows:
        if home := homes.get(row.place):
            users[row.key].add(home.place)
    local = {key.series for key, places in users.items() if len(places) > 1}
    return [
        row
        for row in rows
        if not (home := homes.get(row.place)) or (home.form == "heading" and row.key.series not in local)
    ]


def _numbers_are_ids(known: ClassifiedTable, in_entries: SpanIndex[Entry]) -> bool:
    """In an index, a bare number is an entry's. Elsewhere it counts the rows."""
    path = known.document.path
    is_beside_entries = not known.kinds and not in_entries.find_item_at(path, known.table.span.start)
    return is_beside_entries and any(entry.key.series == ADR_SERIES for entry in in_entries.get_items_in(path)[:1])


def _read_table(
    known: ClassifiedTable, in_entries: SpanIndex[Entry], entry_series: Container[str], found: ParsedTables
) -> None:
    found.problems += tables.find_column_problems(known)
    found.has_citations_table |= tables.CITATIONS_TABLE in known.kinds
    path, is_index = known.document.path, tables.is_index_table(known.document, known.table)
    has_bare_ids = is_index and _numbers_are_ids(known, in_entries)
    if known.kinds or "id" in known.columns:
        found.listings.append(RecordTable(path, known.table, known.columns))
    may_forecast = "prediction" in known.columns or "outcome" in known.columns
    for row in known.table.rows:
        reader = RowReader(known, row)
        _mark_cells(known, reader, found)
        found.forecasts += reader.read_forecasts(known) if may_forecast else ()
        key, entry = parse_id(reader.id), in_entries.find_item_at(path, row.span.start)
        key = key if key.is_numbered and (has_bare_ids or reader.id[0].isalpha()) else IdKey(reader.id)
        counts = (bool(known.kinds) or key.is_numbered) and not (entry and entry.form == "row")
        if reader.id and counts:
            place, spans = reader.read_cell("id").place, {column: cell.span for column, cell in reader.cells.items()}
            is_index_line = key.is_numbered and key.series in entry_series
            in_index = is_index_line and is_index and not entry
            found.rows.append(Row(reader.id, key, place, row.span, spans, bool(known.kinds), is_index_line, in_index))
        if known.is_ragged(row):
            if counts:
                found.problems.append(tables.make_ragged_row_problem(known, row, reader.id or None))
            continue
        for kind in known.kinds:
            try:
                _add(found, reader, kind)
            except CheckError as refusal:
                problem = refusal.to_finding("format", id=reader.id or None)
                found.problems.append(FormatProblem(problem, kind.rules))


def _mark_cells(known: ClassifiedTable, reader: RowReader, found: ParsedTables) -> None:
    path = known.document.path

    def mark(spans: dict[str, list[Span]], *columns: str) -> None:
        spans.setdefault(path, []).extend(cell.span for name, cell in reader.cells.items() if name in columns)

    mark(
        found.mention_exempt_spans,
        *(["id"] if parse_id(reader.id).is_numbered else []),
        *(_CODE_COLUMNS if known.kinds else ()),
    )
    mark(found.commit_spans, "commit", "commits", *(["at"] if tables.DERIVED_TABLE in known.kinds else []))
    if {tables.PINS_TABLE, tables.CITATIONS_TABLE, tables.SEALED_TABLE}.intersection(known.kinds):
        found.citation_exempt_spans.setdefault(path, []).append(reader.row.span)
        mark(found.mention_exempt_spans, "source", "version", "where", "repository", "subject", "section", "until")
        mark(found.address_spans, "where", "repository")


def _add(found: ParsedTables, reader: RowReader, kind: TableKind) -> None:
    if kind == tables.CITATIONS_TABLE:
        found.citation_rows.append(reader.read_citation_row())
        return
    reader.require_value(reader.read_cell("id"), "id")
    if kind == tables.DERIVED_TABLE:
        found.claims.append(reader.read_claim())
    elif kind == tables.INVARIANTS_TABLE:
        found.invariants.append(reader.read_invariant())
    elif kind == tables.PINS_TABLE:
        found.pins.append(reader.read_pin())
    elif kind == tables.SEALED_TABLE:
        found.seals.append(reader.read_seal())
    else:
        found.assertions.append(Assertion(reader.id, reader.read_cell("date"), reader.read_cell("source")))
        found.verdicts += reader.read_verdicts()
