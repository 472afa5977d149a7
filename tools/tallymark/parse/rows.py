"""Read all the tables of a record, and collect their rows by kind."""

import posixpath
from collections import defaultdict
from collections.abc import Container, Iterable, Sequence
from dataclasses import dataclass, field

from tallymark.model.document import Document, Span
from tallymark.model.entries import Entry, Row
from tallymark.model.errors import CheckError
from tallymark.model.findings import Place
from tallymark.model.ids import ADR_SERIES, IdKey, parse_id
from tallymark.model.paths import VENDOR_AGENT_FILES
from tallymark.model.record import FormatProblem, RecordTable
from tallymark.model.rows import Assertion, CitationRow, Claim, Invariant, Pin, PredictionRow, Seal, Verdict
from tallymark.parse import tables
from tallymark.parse.cells import RowReader
from tallymark.parse.package_files import get_package_folder
from tallymark.parse.span_index import SpanIndex
from tallymark.parse.stray_rows import find_stray_rows
from tallymark.parse.tables import ClassifiedTable, TableKind

_CODE_COLUMNS = ("command", "cross check", "witness", "match")
# The tables whose rows point at something else: a source, a commit or a section.
_REFERENCE_TABLE_KINDS = frozenset((tables.PINS_TABLE, tables.CITATIONS_TABLE, tables.SEALED_TABLE))
# Their columns that describe that other thing, so that an id in them is not one of the record's.
_REFERENCE_COLUMNS = ("source", "version", "where", "repository", "subject", "section", "until")
_ADDRESS_COLUMNS = ("where", "repository")


@dataclass(eq=False, repr=False)
class ParsedTables:
    """Everything that a record's tables hold. The `_spans` fields give, by path, the cells that are not plain prose."""

    listings: list[RecordTable] = field(default_factory=list)  # The tables that are checked, or have an id column.
    rows: list[Row] = field(default_factory=list)
    claims: list[Claim] = field(default_factory=list)
    invariants: list[Invariant] = field(default_factory=list)
    assertions: list[Assertion] = field(default_factory=list)
    pins: list[Pin] = field(default_factory=list)
    verdicts: list[Verdict] = field(default_factory=list)
    seals: list[Seal] = field(default_factory=list)
    prediction_rows: list[PredictionRow] = field(default_factory=list)
    citation_rows: list[CitationRow] = field(default_factory=list)
    problems: list[FormatProblem] = field(default_factory=list)
    has_citations_table: bool = False
    mention_exempt_spans: dict[str, list[Span]] = field(default_factory=dict)  # An id here is not a mention.
    citation_exempt_spans: dict[str, list[Span]] = field(default_factory=dict)  # A hash here is not a citation.
    address_spans: dict[str, list[Span]] = field(default_factory=dict)  # WHERE and REPOSITORY cells.
    commit_spans: dict[str, list[Span]] = field(default_factory=dict)  # Cells of columns that hold commits.


def read_tables(
    documents: Iterable[Document], entries: Sequence[Entry] = (), package_files: Container[str] = ()
) -> ParsedTables:
    """Read the tables of the record files, and of those that are `package_files`, whose ids are their own.

    `entries` are the entries that have been found in the same files.
    """
    entry_index = SpanIndex(entries)
    collector = _TableCollector(entry_index, entry_series={entry.key.series for entry in entries})
    tables_by_document = [(document, list(tables.classify_tables(document))) for document in documents]
    earlier_texts_by_folder: defaultdict[str, set[str]] = defaultdict(set)
    for document, document_tables in tables_by_document:
        folder = get_package_folder(document.path) if document.path in package_files else ""
        earlier_texts = earlier_texts_by_folder[folder]
        texts = [tables.get_table_text(document, table.table) for table in document_tables]
        for table, text in zip(document_tables, texts, strict=True):
            if posixpath.basename(document.path) in VENDOR_AGENT_FILES and text in earlier_texts:
                collector.add_copied_table(table)
            else:
                collector.add_table(table, folder)
        earlier_texts.update(texts)
    parsed = collector.parsed
    parsed.rows = _drop_restated_rows(_drop_rows_with_local_ids(parsed.rows, entry_index))
    checked_series = _find_checked_series(parsed, entries)
    for document, document_tables in tables_by_document:
        parsed.problems += find_stray_rows(document, document_tables, checked_series)
    return parsed


def _find_checked_series(parsed: ParsedTables, entries: Sequence[Entry]) -> set[str]:
    """Return the series of the rows that are checked: those of known tables, entries that are rows, and predictions."""
    series = {row.key.series for row in parsed.rows if row.is_in_known_table}
    series |= {entry.key.series for entry in entries if entry.form == "row"}
    prediction_keys = (parse_id(row.id) for row in parsed.prediction_rows if row.prediction)
    series |= {key.series for key in prediction_keys if key.is_numbered}
    return series


def _drop_rows_with_local_ids(rows: list[Row], entry_index: SpanIndex[Entry]) -> list[Row]:
    """Return the rows without those whose ids mean something only inside their entry.

    A decision may number its own risks or options R1 to R3, and so may the next one. So a row of an unchecked table
    in an entry is kept only if the entry is a heading, and no id of the row's series is in two entries.
    """
    entry_by_row_place: dict[Place, Entry] = {}
    entry_places_by_key: defaultdict[IdKey, set[Place]] = defaultdict(set)
    for row in rows:
        if row.is_in_known_table or row.is_index_line:
            continue
        if entry := entry_index.find_item_at(row.place.path, row.span.start):
            entry_by_row_place[row.place] = entry
            entry_places_by_key[row.key].add(entry.place)
    local_series = {key.series for key, places in entry_places_by_key.items() if len(places) > 1}

    def has_local_id(row: Row) -> bool:
        entry = entry_by_row_place.get(row.place)
        return entry is not None and (entry.form != "heading" or row.key.series in local_series)

    return [row for row in rows if not has_local_id(row)]


def _drop_restated_rows(rows: list[Row]) -> list[Row]:
    """Return the rows without those of unchecked tables in CLAUDE.md or GEMINI.md whose id an earlier file has."""
    first_paths = {row.key: row.place.path for row in reversed(rows)}

    def is_restated(row: Row) -> bool:
        path = row.place.path
        is_vendor_file = posixpath.basename(path) in VENDOR_AGENT_FILES
        return is_vendor_file and not row.is_in_known_table and first_paths[row.key] != path

    return [row for row in rows if not is_restated(row)]


def _parse_row_id(id: str, allow_bare_number: bool) -> IdKey:
    """Return the key of a row's id. It is not numbered if the id is free text, or a bare number that counts rows."""
    key = parse_id(id)
    if key.is_numbered and (allow_bare_number or id[0].isalpha()):
        return key
    return key if key.is_slug else IdKey(id)


class _TableCollector:
    """Adds the contents of one table after another to `parsed`."""

    def __init__(self, entry_index: SpanIndex[Entry], entry_series: Container[str]) -> None:
        self.parsed = ParsedTables()
        self._entry_index = entry_index
        self._entry_series = entry_series

    def add_table(self, table: ClassifiedTable, folder: str) -> None:
        """Add a table, its rows and its problems. `folder` is that of its package, or empty for the root."""
        self.parsed.problems += tables.find_column_problems(table)
        if tables.CITATIONS_TABLE in table.kinds:
            self.parsed.has_citations_table = True
        if table.kinds or "id" in table.columns:
            self.parsed.listings.append(RecordTable(table.document.path, table.table, table.columns))
        is_index = tables.is_index_table(table.document, table.table)
        # In an index of numbered decisions, a bare number is an entry's id. Elsewhere it counts the rows.
        has_bare_ids = is_index and self._is_beside_numbered_entries(table)
        may_have_forecasts = "prediction" in table.columns or "outcome" in table.columns
        for row in table.table.rows:
            reader = RowReader(table, row, folder)
            self._add_special_spans(table, reader)
            if may_have_forecasts and not folder and (prediction_row := reader.read_forecast()):
                self.parsed.prediction_rows.append(prediction_row)
            key = _parse_row_id(reader.id, has_bare_ids)
            if folder and table.kinds:
                self._add_row(table, reader, reader.key, is_index)
            elif not folder or key.series not in self._entry_series:  # A package may list entries as it likes.
                self._add_row(table, reader, key._replace(folder=folder), is_index)

    def add_copied_table(self, table: ClassifiedTable) -> None:
        """Keep the cells of a table from being read as prose. Its rows have been added from another file."""
        for row in table.table.rows:
            self._add_special_spans(table, RowReader(table, row))

    def _is_beside_numbered_entries(self, table: ClassifiedTable) -> bool:
        """Tell whether a table is unchecked and outside the entries of its file, whose first id is a bare number."""
        path = table.document.path
        if table.kinds or self._entry_index.find_item_at(path, table.table.span.start):
            return False
        entries = self._entry_index.get_items_in(path)
        return bool(entries) and entries[0].key.series == ADR_SERIES

    def _add_row(self, table: ClassifiedTable, reader: RowReader, key: IdKey, is_index: bool) -> None:
        """Add a row under its id, and then either what it states or the problem that it is ragged."""
        row = reader.row
        entry = self._entry_index.find_item_at(table.document.path, row.span.start)
        is_itself_an_entry = entry is not None and entry.form == "row"
        is_record_row = (bool(table.kinds) or key.is_numbered) and not is_itself_an_entry
        if reader.id and is_record_row:
            is_index_line = key.is_numbered and key.series in self._entry_series and not key.folder
            record_row = Row(
                id=reader.id,
                key=key,
                place=reader.read_cell("id").place,
                span=row.span,
                cells={column: cell.span for column, cell in reader.cells.items()},
                is_in_known_table=bool(table.kinds),
                is_index_line=is_index_line,
                is_in_index_table=is_index_line and is_index and entry is None,
            )
            self.parsed.rows.append(record_row)
        if not table.is_ragged(row):
            self._add_checked_rows(table, reader)
        elif is_record_row:
            self.parsed.problems.append(tables.make_ragged_row_problem(table, row, reader.id or None))

    def _add_checked_rows(self, table: ClassifiedTable, reader: RowReader) -> None:
        """Read a row once for each kind of its table. An error blocks the rules of that kind only."""
        for kind in table.kinds:
            try:
                self._add_row_of_kind(reader, kind)
            except CheckError as error:
                finding = error.to_finding("format", id=reader.id or None)
                self.parsed.problems.append(FormatProblem(finding, blocked_rules=kind.rules))

    def _add_row_of_kind(self, reader: RowReader, kind: TableKind) -> None:
        parsed = self.parsed
        if kind == tables.CITATIONS_TABLE:
            parsed.citation_rows.append(reader.read_citation_row())
            return
        reader.require_value(reader.read_cell("id"), "id")
        if kind == tables.DERIVED_TABLE:
            parsed.claims.append(reader.read_claim())
        elif kind == tables.INVARIANTS_TABLE:
            parsed.invariants.append(reader.read_invariant())
        elif kind == tables.PINS_TABLE:
            parsed.pins.append(reader.read_pin())
        elif kind == tables.SEALED_TABLE:
            parsed.seals.append(reader.read_seal())
        else:
            parsed.assertions.append(
                Assertion(reader.id, reader.key, reader.read_cell("date"), reader.read_cell("source"))
            )
            if verdict := reader.read_verdict():
                parsed.verdicts.append(verdict)

    def _add_special_spans(self, table: ClassifiedTable, reader: RowReader) -> None:
        """Record the cells of a row whose ids, hashes or URLs are not to be read as they would be in prose."""
        parsed = self.parsed
        path = table.document.path

        def add_cells(spans_by_path: dict[str, list[Span]], columns: Container[str]) -> None:
            spans = spans_by_path.setdefault(path, [])
            spans.extend(cell.span for column, cell in reader.cells.items() if column in columns)

        mention_exempt_columns = ["id"] if parse_id(reader.id).is_numbered else []
        if table.kinds:
            mention_exempt_columns += _CODE_COLUMNS
        add_cells(parsed.mention_exempt_spans, mention_exempt_columns)
        commit_columns = ["commit", "commits"]
        if tables.DERIVED_TABLE in table.kinds:
            commit_columns.append("at")
        add_cells(parsed.commit_spans, commit_columns)
        if _REFERENCE_TABLE_KINDS.intersection(table.kinds):
            parsed.citation_exempt_spans.setdefault(path, []).append(reader.row.span)
            add_cells(parsed.mention_exempt_spans, _REFERENCE_COLUMNS)
            add_cells(parsed.address_spans, _ADDRESS_COLUMNS)
