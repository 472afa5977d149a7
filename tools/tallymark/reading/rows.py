"""Table rows to claims, invariants, assertions, pins and citation rows."""

import posixpath
import re
from collections import defaultdict
from collections.abc import Container, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from urllib.parse import unquote

from tallymark.model.claims import (
    Assertion,
    CitationRow,
    Claim,
    Command,
    Forecast,
    Invariant,
    Need,
    Pin,
    Seal,
    Stated,
    Warrant,
    Witness,
)
from tallymark.model.document import Cell, Document, Span, TableRow
from tallymark.model.findings import Place, Refusal
from tallymark.model.ids import ADR, Key, key_of
from tallymark.model.record import Entry, Listing, Problem, Row
from tallymark.model.regexes import regex
from tallymark.model.verdicts import SAYS
from tallymark.reading import inlines, tables
from tallymark.reading.commands import read_command
from tallymark.reading.holders import Holders
from tallymark.reading.inlines import plain
from tallymark.reading.tables import Kind, Known

_NOTHING = ("-", "--", "–", "—", "n/a", "none")
_STEP = regex(r"(\*\*|`|)(?P<step>[-+][1-9][0-9]{0,5}) ?:\1 *")
_NEEDS = ("file", "tool", "env")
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
        reader = _RowReader(known, row)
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
                reader.add_to(found, kind)
            except Refusal as refusal:
                problem = refusal.finding("format", id=reader.id or None)
                found.problems.append(Problem(problem, kind.rules))


def _mark_cells(known: Known, reader: "_RowReader", found: Rows) -> None:
    path = known.document.path

    def mark(spans: dict[str, list[Span]], *columns: str) -> None:
        spans.setdefault(path, []).extend(cell.span for name, cell in reader.cells.items() if name in columns)

    mark(found.no_mentions, *(["id"] if key_of(reader.id).numbered else []), *(_CODE_COLUMNS if known.kinds else ()))
    mark(found.commits, "commit", "commits", *(["at"] if tables.DERIVED in known.kinds else []))
    if {tables.PINS, tables.CITATIONS, tables.SEALED}.intersection(known.kinds):
        found.no_citations.setdefault(path, []).append(reader.row.span)
        mark(found.no_mentions, "source", "version", "where", "repository", "subject", "section", "until")
        mark(found.addresses, "where", "repository")


class _RowReader:
    def __init__(self, known: Known, row: TableRow) -> None:
        self._source, self.row = known.document.source, row
        self.cells: Mapping[str, Cell] = known.cells(row)
        self.id = self.stated("id").text

    def _raw(self, column: str) -> str:
        return self.cells[column].raw.replace("\\|", "|") if column in self.cells else ""

    def stated(self, column: str, text: str | None = None) -> Stated:
        """The cell as GitHub shows it. A dash stands for nothing."""
        text = plain(self._raw(column)) if text is None else text
        start = self.cells[column].start if column in self.cells else self.row.span.start
        return Stated("" if text.lower() in _NOTHING else text, self._source.place(start))

    def _verbatim(self, column: str, skipping: int = 0) -> Stated:
        """The cell as it was typed, or the code span that it consists of."""
        raw = re.sub(r"(?<=`) *<!--[^>`]*-->$", "", self._raw(column)[skipping:])
        found = inlines.locate(raw, {}) if "`" in raw else []
        code = [inline for inline in found if inline.token["type"] == "codespan"]
        if not code and not raw.startswith("`"):
            return self.stated(column, raw)
        if len(code) != 1 or (raw[: code[0].start] + raw[code[0].end :]).strip("*_"):
            hint = "put all of it between one pair of backticks, and any remark in a column of its own"
            message = f"the {column.upper().replace(' ', '-')} cell is only partly in backticks, so it is not run"
            raise Refusal(message, hint, self.stated(column).place)
        return self.stated(column, code[0].token["raw"].strip())

    def _address(self, column: str) -> Stated:
        """A path, a name or a URL: the target, where a WHERE cell is a link."""
        raw = self._raw(column)
        for inline in inlines.locate(raw, {}):
            if inline.token["type"] == "link" and column == "where" and not plain(raw).startswith("git:"):
                url = inline.token["attrs"]["url"]
                return self.stated(column, url if "://" in url else unquote(url.partition("#")[0]))
        return self.stated(column, None if re.match(r"[*`\[<]", raw) else raw)

    def _required(self, stated: Stated, column: str) -> Stated:
        if not stated.text:
            message = f"this row's {column.upper()} is empty, so it is not checked"
            raise Refusal(message, "fill it in, or delete the row", stated.place)
        return stated

    def _command(self) -> Command:
        return read_command(*self._required(self._verbatim("command"), "command"))

    def _needs(self) -> tuple[Need, ...]:
        text, place = self.stated("needs", re.sub("`|<br ?/?>", " ", self._raw("needs")).strip())
        needs = []
        for item in filter(None, re.split(rf" *[,;] *| +(?:and +)?(?=(?:{'|'.join(_NEEDS)}):)", text)):
            kind, _, name = (part.strip() for part in item.partition(":"))
            if kind.lower() not in _NEEDS or not name or (kind.lower() != "file" and " " in name):
                hint = "write file:PATH, tool:NAME or env:NAME, with commas between them"
                raise Refusal(f"`{item}` is no need that tallymark knows, so this row is not run", hint, place)
            needs.append(Need(kind.lower(), name))
        return tuple(needs)

    def add_to(self, found: Rows, kind: Kind) -> None:
        if kind == tables.CITATIONS:
            found.citation_rows.append(self._citation_row())
            return
        self._required(self.stated("id"), "id")
        if kind == tables.DERIVED:
            found.claims.append(self._claim())
        elif kind == tables.INVARIANTS:
            found.invariants.append(self._invariant())
        elif kind == tables.PINS:
            found.pins.append(self._pin())
        elif kind == tables.SEALED:
            found.seals.append(self._seal())
        else:
            found.assertions.append(Assertion(self.id, self.stated("date"), self.stated("source")))
            found.warrants += self._warrants()

    def _warrants(self) -> list[Warrant]:
        said = [(one,) if (one := self.stated(name)).text else () for name in SAYS]
        evidence = tuple(self.cells[name].span for name in ("source", "evidence") if name in self.cells)
        warrant = Warrant(self.id, key_of(self.id), self.stated("id").place, said[0], said[1], said[2], evidence)
        return [warrant] if any(said) else []

    def forecasts(self, known: Known) -> list[Forecast]:
        columns = known.columns
        predicts, scores = "prediction" in columns and "refuted if" in columns, "outcome" in columns
        if not (predicts or (scores and self.id)):
            return []
        prediction, refuted_if = (self.stated(name) if predicts else None for name in ("prediction", "refuted if"))
        outcome = self.stated("outcome") if scores else None
        table = self._source.place(known.table.span.start)
        return [Forecast(self.id, self.stated("id").place, prediction, refuted_if, outcome, table)]

    def _witness(self) -> Witness | Refusal | None:
        """`check` does not run it, so a cell that cannot be read is no fault of the row."""
        outside = _STEP.match(self._raw("witness"))
        try:
            text, place = self._verbatim("witness", outside.end() if outside else 0)
        except Refusal as refusal:
            return refusal
        inside = _STEP.match(text)
        step = int(found["step"]) if (found := outside or inside) else None
        return Witness(text[inside.end() if inside else 0 :], place, step) if text or step else None

    def _seal(self) -> Seal:
        digest, place = self._required(self.stated("sha256"), "sha256")
        if not re.fullmatch("[0-9a-f]{64}", digest := digest.lower().removeprefix("sha256:")):
            hint = "put back all of its 64 digits; for a new row, delete it and run `tallymark seal FILE#anchor`"
            raise Refusal("this SHA256 is no whole digest, so the section is not checked", hint, place)
        section, until = self._required(self._section("section"), "section"), self._section("until")
        anchor = until._replace(text=until.text.rpartition("#")[2].lower())
        return Seal(self.id, key_of(self.id), section, anchor, Stated(digest, place))

    def _section(self, column: str) -> Stated:
        """A link is followed from its own file, and a path is from the root."""
        raw, path = self._raw(column), self._source.path
        links = [one.token["attrs"]["url"] for one in inlines.locate(raw, {}) if one.token["type"] == "link"]
        text = unquote(links[0]) if links else self._address(column).text
        if text.startswith("#"):
            text = path + text
        elif links:
            text = posixpath.join(posixpath.dirname(path), text)
        return self.stated(column, text)

    def _claim(self) -> Claim:
        written, second = self._raw("value"), self._verbatim("cross check")
        value, place = inlines.rendered(written).strip(), self.stated("value").place
        cross_check = read_command(*second) if second.text else None
        command, needs, at = self._command(), self._needs(), self.stated("at").text
        return Claim(self.id, key_of(self.id), place, value, written, command, cross_check, needs, at, self._witness())

    def _invariant(self) -> Invariant:
        command, (expect, place) = self._command(), self.stated("expect")
        if not re.fullmatch("[0-9]{1,3}", expect) or int(expect) > 255:
            hint = "write the exit code that the command must end with, such as 0; a printed value belongs in DERIVED"
            raise Refusal(f"the EXPECT `{expect}` is no exit code, so this row is not run", hint, place)
        return Invariant(self.id, int(expect), command, self._needs(), self._witness())

    def _pin(self) -> Pin:
        return Pin(
            self.id,
            key_of(self.id),
            source=self.stated("source").text,
            version=self._required(self.stated("version"), "version"),
            where=self._required(self._address("where"), "where"),
            match=self._verbatim("match"),
            commit=self.stated("commit"),
            sha256=self.stated("sha256"),
            read=self.stated("read"),
        )

    def _citation_row(self) -> CitationRow:
        hash, place = self._required(self.stated("hash"), "hash")
        if not re.fullmatch("[0-9a-fA-F]{4,64}", hash):
            raise Refusal(f"`{hash}` is no commit hash", "give one hash in each row, with 7 digits or more", place)
        subjects = (self.stated("subject").text, self._raw("subject")) if self.stated("subject").text else ()
        repository = self._required(self._address("repository"), "repository")
        return CitationRow(hash.lower(), place, repository, self.stated("cited in"), subjects)
