"""Building the data of the HTML page: each claim, invariant, citation, pin and entry, together with its findings."""

from collections import defaultdict
from collections.abc import Iterable

from tallymark.fixes.markdown_literals import escape_markdown
from tallymark.lookup.cards import CardIndex
from tallymark.model.cards import Card
from tallymark.model.entries import Entry, Item, Row
from tallymark.model.facts import Citation, CommandOutput, CommitLookup, Facts, PinLookup
from tallymark.model.findings import Finding, Place, Report
from tallymark.model.ids import IdKey, qualify_id
from tallymark.model.overview import Overview, OverviewCheck, OverviewItem
from tallymark.model.repositories import CitedRepository
from tallymark.model.rows import BLOCK_VALUE, Claim, Invariant, Pin
from tallymark.model.rules import get_rule_for_check
from tallymark.parse.span_index import SpanIndex
from tallymark.session.snapshots import Snapshot
from tallymark.syntax.verdicts import INACTIVE_STATUSES, parse_verdict_word
from tallymark.util.git_urls import normalize_git_url, strip_url_credentials
from tallymark.util.text import format_list, shorten

# The columns that can describe a row, in order of preference.
_DESCRIPTION_COLUMNS = ("fact", "claim", "condition", "invariant", "what", "description")
_SHORT_HASH_LENGTH = 12

# A path and a line number.
_LineKey = tuple[str, int | None]


def build_overview(snapshot: Snapshot, report: Report, facts: Facts | None) -> Overview:
    """Return all that the page shows, apart from the history. Without `facts`, that is only the report.

    The report must come from a run of every rule, because anything without a finding is shown as holding.
    """
    repository = snapshot.repository
    origin_url = repository.remote_urls.get("origin")
    name = normalize_git_url(origin_url).rpartition("/")[2] if origin_url else repository.root.name
    has_uncommitted = bool(snapshot.tree.uncommitted_paths)
    overview = Overview(name=name, day=snapshot.now.date(), report=report, has_uncommitted=has_uncommitted)
    if facts is None:
        return overview

    record = snapshot.record
    builder = _OverviewBuilder(snapshot, report, facts)
    claims = builder.add_malformed_rows(map(builder.summarize_claim, record.claims), "value", "command")
    invariants = builder.add_malformed_rows(map(builder.summarize_invariant, record.invariants), "expect", "command")
    pins = builder.add_malformed_rows(map(builder.summarize_pin, record.pins), "version", "where")
    citations = tuple(map(builder.summarize_citation, facts.citation_set.citations))
    entries = tuple(map(builder.summarize_item, record.entries))

    lines_in_tables = {_get_line_key(check.place) for check in (*claims, *invariants, *pins)}
    all_rows = (builder.summarize_item(row) for row in record.rows if not row.is_index_line)
    rows = tuple(
        row
        for row in all_rows
        if _get_line_key(row.card.place) not in lines_in_tables or row.card.corrects or row.card.corrected_by
    )
    return overview._replace(
        claims=claims, invariants=invariants, citations=citations, pins=pins, entries=entries, rows=rows
    )


class _OverviewBuilder:
    """Summarizes the parts of a record, each with the findings and facts that belong to it."""

    def __init__(self, snapshot: Snapshot, report: Report, facts: Facts) -> None:
        record = snapshot.record
        self._record = record
        self._cards = CardIndex(snapshot)
        self._facts = facts
        self._rows_by_line = {_get_line_key(row.place): row for row in record.rows}
        self._published_findings = [finding for finding in report.findings if finding.rule == "published"]
        # A finding is listed under its own line and under the line of each related place.
        self._findings_by_line: defaultdict[_LineKey, list[Finding]] = defaultdict(list)
        self._findings_by_entry: defaultdict[Place, list[Finding]] = defaultdict(list)
        self._marker_findings: defaultdict[IdKey, list[Finding]] = defaultdict(list)
        self._index_findings(report.findings)

    def _index_findings(self, findings: Iterable[Finding]) -> None:
        record = self._record
        entry_index = SpanIndex(record.entries)
        for finding in findings:
            for line in {_get_line_key(place) for place in (finding.place, *finding.related) if place}:
                self._findings_by_line[line].append(finding)
            if finding.rule == "marker" and finding.id:
                self._marker_findings[record.find_key(finding.id, finding.path)].append(finding)
            place = finding.place
            if place and place.line and place.path in record.documents:
                entry = entry_index.find_item_at(place.path, record.to_offset(place))
                if entry:
                    self._findings_by_entry[entry.place].append(finding)

    def add_malformed_rows(
        self, valid_checks: Iterable[OverviewCheck], expected_column: str, test_column: str
    ) -> tuple[OverviewCheck, ...]:
        """Return the checks, and a failing one for each unreadable row of a table that has both columns."""
        checks_by_line = {_get_line_key(check.place): check for check in valid_checks}
        for path, table, columns in self._record.tables:
            if expected_column not in columns or test_column not in columns:
                continue
            source = self._record.documents[path].source
            for table_row in table.rows:
                place = source.to_place(table_row.span.start)
                line = _get_line_key(place)
                if line not in checks_by_line and (findings := self._list_findings_on_line(place, "format")):
                    checks_by_line[line] = self._summarize_malformed_row(place, expected_column, findings)
        return tuple(checks_by_line.values())

    def _summarize_malformed_row(self, place: Place, expected_column: str, findings: list[Finding]) -> OverviewCheck:
        row = self._rows_by_line.get(_get_line_key(place))
        return self._build_check(
            id=row.id if row else f"line {place.line}",
            place=place,
            description=self._read_description(place),
            expected=self._read_first_cell(row, expected_column) if row else "",
            tests=(),
            actual="",
            findings=findings,
        )

    def summarize_claim(self, claim: Claim) -> OverviewCheck:
        """Return a claim's row on the page, with the output of its command."""
        outcome = self._facts.command_outcomes[claim.command]
        actual = ""
        if isinstance(outcome, CommandOutput):
            line_count = outcome.text.count("\n") + 1
            actual = f"{line_count:,} lines" if claim.is_block and line_count > 1 else outcome.text or "nothing"
        description = self._read_description(claim.place)
        if claim.revision:
            description += f" (at {claim.revision})"
        # Leave out the findings of other claims, which point at this row if it has one of their markers.
        own_findings = (
            finding
            for finding in self._list_findings_on_line(claim.place, "claim", "format")
            if (finding.path, finding.line) == _get_line_key(claim.place) or finding.about == BLOCK_VALUE
        )
        return self._build_check(
            id=claim.id,
            place=claim.place,
            description=description,
            expected=_describe_stated_value(claim),
            tests=(command.text for command in claim.commands),
            actual=actual,
            findings=own_findings,
        )

    def summarize_invariant(self, invariant: Invariant) -> OverviewCheck:
        """Return an invariant's row on the page, with the exit code of its command.

        An invariant that only calls tallymark's own checks has no exit code. It holds or fails with those checks.
        """
        command = invariant.command
        outcome = self._facts.command_outcomes[command]
        delegated_rules = []
        if invariant.expected_exit_code == 0:
            delegated_rules = [get_rule_for_check(name) for name in command.delegated_checks]
        findings = self._list_findings_on_line(command.place, "invariant", "format", *delegated_rules)
        if "published" in delegated_rules:
            findings += self._published_findings
        actual = ""
        if isinstance(outcome, CommandOutput) and not command.delegated_checks:
            actual = f"exit {outcome.exit_code}"
        return self._build_check(
            id=invariant.id,
            place=command.place,
            description=self._read_description(command.place),
            expected=f"exit {invariant.expected_exit_code}",
            tests=[command.text],
            actual=actual,
            findings=findings,
        )

    def summarize_citation(self, citation: Citation) -> OverviewCheck:
        """Return a cited commit's row on the page: who cites it, its repository, and its subject if it was found."""
        first = citation.occurrences[0]
        repository_name = ""
        actual = ""
        if isinstance(citation.repository, CitedRepository):
            repository_name = strip_url_credentials(citation.repository.name)
            lookup = self._facts.commit_lookups.get((citation.repository, first.hash))
            if isinstance(lookup, CommitLookup) and lookup.commits:
                actual = lookup.subject or lookup.commits[0][:_SHORT_HASH_LENGTH]
        cited_in = dict.fromkeys(mention.item_id or mention.place.path for mention in citation.mentions)
        return self._build_check(
            id=first.hash[:_SHORT_HASH_LENGTH],
            place=first.place,
            description="",
            expected=format_list(cited_in),
            tests=[repository_name] if repository_name else [],
            actual=actual,
            findings=self._list_citation_findings(citation),
        )

    def _list_citation_findings(self, citation: Citation) -> list[Finding]:
        findings = []
        for row in citation.rows:
            findings += self._list_findings_on_line(row.place, "citation")
        for mention in citation.mentions:
            # One line may mention several commits, so the column must match too.
            on_line = self._list_findings_on_line(mention.place, "citation")
            findings += (finding for finding in on_line if mention.place in (finding.place, *finding.related))
        return findings

    def summarize_pin(self, pin: Pin) -> OverviewCheck:
        """Return a pin's row on the page, with the versions that were found."""
        lookup = self._facts.pin_lookups[pin]
        return self._build_check(
            id=pin.id,
            place=pin.version.place,
            description=pin.source,
            expected=pin.version.text,
            tests=[strip_url_credentials(pin.where.text)],
            actual=_describe_current_version(pin, lookup) if isinstance(lookup, PinLookup) else "",
            findings=self._list_findings_on_line(pin.version.place, "pin", "format"),
        )

    def summarize_item(self, item: Item) -> OverviewItem:
        """Return an entry or a row with its state and the findings that lie in it."""
        card = self._cards.build_card(item)
        if isinstance(item, Entry):
            title = self._cards.mask_secrets(self._record.get_markdown_title(item))
            findings = self._findings_by_entry.get(item.place, ())
        else:
            title = card.title
            findings = self._findings_by_line.get(_get_line_key(item.place), ())
        state = _choose_state(card)
        return OverviewItem(card=card, series=item.key.series, title=title, state=state, findings=tuple(findings))

    def _build_check(
        self,
        *,
        id: str,
        place: Place,
        description: str,
        expected: str,
        tests: Iterable[str],
        actual: str,
        findings: Iterable[Finding],
    ) -> OverviewCheck:
        """Return an OverviewCheck with secrets masked, repeated findings dropped, and its markers' findings added."""
        mask = self._cards.mask_secrets
        key = self._record.find_key(id, place.path)
        return OverviewCheck(
            id=mask(qualify_id(id, key)),
            place=place,
            description=mask(description),
            expected=mask(expected),
            tests=tuple(map(mask, tests)),
            actual=shorten(mask(actual)),
            findings=tuple(dict.fromkeys(findings)),
            marker_findings=tuple(self._marker_findings.get(key, ())),
        )

    def _list_findings_on_line(self, place: Place, *rules: str) -> list[Finding]:
        return [finding for finding in self._findings_by_line.get(_get_line_key(place), ()) if finding.rule in rules]

    def _read_description(self, place: Place) -> str:
        row = self._rows_by_line.get(_get_line_key(place))
        return self._read_first_cell(row, *_DESCRIPTION_COLUMNS) if row else ""

    def _read_first_cell(self, row: Row, *columns: str) -> str:
        """Return the Markdown in the first of these columns that is not empty in the row."""
        text = self._record.documents[row.place.path].source.text
        spans = (row.cells[column] for column in columns if column in row.cells)
        cells = (text[start:end].replace("\\|", "|") for start, end in spans)
        return next(filter(None, cells), "")


def _get_line_key(place: Place) -> _LineKey:
    return place.path, place.line


def _describe_stated_value(claim: Claim) -> str:
    """Return a claim's VALUE, or where its blocks are, as Markdown."""
    if not claim.blocks:
        return claim.written_value
    places = (escape_markdown(f"{block.place.path}:{block.place.line}") for block in claim.blocks)
    return f"the block at {format_list(places)}"


def _describe_current_version(pin: Pin, lookup: PinLookup) -> str:
    """Return the versions that were found where the pin points, or else the commit of the pinned tag."""
    declared = (declaration.text for declaration in lookup.declarations or ())
    versions = dict.fromkeys([*declared, *(lookup.matched_versions or ())])
    tagged_commit = (lookup.tags or {}).get(pin.version.text, "")
    return format_list(versions) or tagged_commit[:_SHORT_HASH_LENGTH]


def _choose_state(card: Card) -> str:
    """Return the card's state, or a status such as `deprecated` if nothing else takes the item out of force."""
    has_successor = any(other.relation == "supersedes" and other.is_stated for other in card.corrected_by)
    if has_successor or card.state not in ("current", "superseded"):
        return card.state
    status = parse_verdict_word(card.fields.get("status", ""))
    if status and (card.is_withdrawn or status in INACTIVE_STATUSES):
        return status
    return card.state
