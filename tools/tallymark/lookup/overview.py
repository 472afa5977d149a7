"""A check's result, put beside the things that it is about."""

from collections import defaultdict
from collections.abc import Iterable

from tallymark.lookup.cards import CardIndex
from tallymark.model.entries import Entry, Item, Row
from tallymark.model.facts import Citation, CommandOutput, CommitLookup, Facts, PinLookup
from tallymark.model.findings import Finding, Place, Report
from tallymark.model.ids import IdKey, parse_id
from tallymark.model.overview import Overview, OverviewCheck, OverviewItem
from tallymark.model.repositories import CitedRepository
from tallymark.model.rows import Claim, Invariant, Pin
from tallymark.model.rules import get_rule_for_check
from tallymark.parse.span_index import SpanIndex
from tallymark.session.snapshots import Snapshot
from tallymark.syntax.verdicts import INACTIVE_STATUSES, parse_verdict_word
from tallymark.util.git_urls import normalize_git_url, strip_url_credentials
from tallymark.util.text import format_list, shorten

# The columns that say what a row is about.
_ABOUT = ("fact", "claim", "condition", "invariant", "what", "description")


def build_overview(snapshot: Snapshot, report: Report, facts: Facts | None) -> Overview:
    """The report must be of every rule, since a thing with no finding is shown as holding."""
    repository = snapshot.repository
    address = repository.remote_urls.get("origin")
    name = normalize_git_url(address).rpartition("/")[2] if address else repository.root.name
    head = Overview(name, snapshot.now.date(), report, has_uncommitted=bool(snapshot.tree.uncommitted_paths))
    if facts is None:
        return head
    record, things = snapshot.record, _Things(snapshot, report, facts)
    claims = things.add_malformed_rows(map(things.summarize_claim, record.claims), "value", "command")
    invariants = things.add_malformed_rows(map(things.summarize_invariant, record.invariants), "expect", "command")
    pins = things.add_malformed_rows(map(things.summarize_pin, record.pins), "version", "where")
    in_tables = {row.place[:2] for row in (*claims, *invariants, *pins)}
    rows = (things.summarize_item(row) for row in record.rows if not row.is_index_line)
    return head._replace(
        claims=claims,
        invariants=invariants,
        citations=tuple(map(things.summarize_citation, facts.citation_set.citations)),
        pins=pins,
        entries=tuple(map(things.summarize_item, record.entries)),
        rows=tuple(
            one for one in rows if one.card.place[:2] not in in_tables or one.card.corrects or one.card.corrected_by
        ),
    )


class _Things:
    def __init__(self, snapshot: Snapshot, report: Report, facts: Facts) -> None:
        self._record = record = snapshot.record
        self._cards, self._facts = CardIndex(snapshot), facts
        self._rows = {(row.place.path, row.place.line): row for row in record.rows}
        self._by_line: defaultdict[tuple[str, int | None], list[Finding]] = defaultdict(list)
        self._by_entry: defaultdict[Place, list[Finding]] = defaultdict(list)
        self._markers: defaultdict[IdKey, list[Finding]] = defaultdict(list)
        self._published = [found for found in report.findings if found.rule == "published"]
        entries = SpanIndex(record.entries)
        for found in report.findings:
            for path, line in {place[:2] for place in filter(None, (found.place, *found.related))}:
                self._by_line[path, line].append(found)
            if found.rule == "marker" and found.id:
                self._markers[parse_id(found.id)].append(found)
            place = found.place if found.line and found.path in record.documents else None
            if place and (entry := entries.find_item_at(place.path, record.to_offset(place))):
                self._by_entry[entry.place].append(found)

    def _on_line(self, place: Place, *rules: str) -> list[Finding]:
        return [found for found in self._by_line.get(place[:2], ()) if found.rule in rules]

    def _checked(
        self, id: str, place: Place, about: str, says: str, tests: Iterable[str], seen: str, findings: Iterable[Finding]
    ) -> OverviewCheck:
        mask, markers = self._cards.mask_secrets, tuple(self._markers.get(parse_id(id), ()))
        seen, tests = shorten(mask(seen)), tuple(map(mask, tests))
        return OverviewCheck(
            mask(id), place, mask(about), mask(says), tests, seen, tuple(dict.fromkeys(findings)), markers
        )

    def _typed(self, row: Row, *columns: str) -> str:
        """The first of these cells that has any text."""
        text = self._record.documents[row.place.path].source.text
        cells = (text[slice(*row.cells[column])].replace("\\|", "|") for column in columns if column in row.cells)
        return next(filter(None, cells), "")

    def _about(self, place: Place) -> str:
        return self._typed(row, *_ABOUT) if (row := self._rows.get(place[:2])) else ""

    def add_malformed_rows(self, sound: Iterable[OverviewCheck], says: str, test: str) -> tuple[OverviewCheck, ...]:
        """A row of a table with these columns that could not be read is counted too, and fails."""
        found = {one.place[:2]: one for one in sound}
        for path, table, _ in (one for one in self._record.tables if says in one.columns and test in one.columns):
            source = self._record.documents[path].source
            for place in (source.to_place(row.span.start) for row in table.rows):
                if place[:2] not in found and (faults := self._on_line(place, "format")):
                    row = self._rows.get(place[:2])
                    id, said = (row.id, self._typed(row, says)) if row else (f"line {place.line}", "")
                    found[place[:2]] = self._checked(id, place, self._about(place), said, (), "", faults)
        return tuple(found.values())

    def summarize_claim(self, claim: Claim) -> OverviewCheck:
        outcome, place = self._facts.command_outcomes[claim.command], claim.place
        seen = (outcome.text or "nothing") if isinstance(outcome, CommandOutput) else ""
        about = self._about(place) + f" (at {claim.revision})" * bool(claim.revision)
        tests = (command.text for command in claim.commands)
        # Another claim's finding points here if this row has a marker of that claim.
        own = (found for found in self._on_line(place, "claim", "format") if (found.path, found.line) == place[:2])
        return self._checked(claim.id, place, about, claim.written_value, tests, seen, own)

    def summarize_invariant(self, row: Invariant) -> OverviewCheck:
        """One that only calls a check has no exit code of its own, and stands or falls with that check."""
        outcome, place = self._facts.command_outcomes[row.command], row.command.place
        called = (
            [get_rule_for_check(name) for name in row.command.delegated_checks] if row.expected_exit_code == 0 else []
        )
        findings = self._on_line(place, "invariant", "format", *called) + self._published * ("published" in called)
        seen = (
            f"exit {outcome.exit_code}"
            if isinstance(outcome, CommandOutput) and not row.command.delegated_checks
            else ""
        )
        says = f"exit {row.expected_exit_code}"
        return self._checked(row.id, place, self._about(place), says, [row.command.text], seen, findings)

    def summarize_citation(self, citation: Citation) -> OverviewCheck:
        home, first = citation.repository, citation.occurrences[0]
        findings = [found for row in citation.rows for found in self._on_line(row.place, "citation")]
        for mention in citation.mentions:
            on_line = self._on_line(mention.place, "citation")
            findings += (found for found in on_line if mention.place in (found.place, *found.related))
        lookup = self._facts.commit_lookups.get((home, first.hash)) if isinstance(home, CitedRepository) else None
        seen = (lookup.subject or lookup.commits[0][:12]) if isinstance(lookup, CommitLookup) and lookup.commits else ""
        citers = format_list(dict.fromkeys(mention.item_id or mention.place.path for mention in citation.mentions))
        where = strip_url_credentials(home.name) if isinstance(home, CitedRepository) else ""
        return self._checked(first.hash[:12], first.place, "", citers, filter(None, [where]), seen, findings)

    def summarize_pin(self, pin: Pin) -> OverviewCheck:
        sighting, place, seen = self._facts.pin_lookups[pin], pin.version.place, ""
        if isinstance(sighting, PinLookup):
            declared = (found.text for found in sighting.declarations or ())
            tagged = (sighting.tags or {}).get(pin.version.text, "")[:12]
            seen = format_list(dict.fromkeys([*declared, *(sighting.matched_versions or ())])) or tagged
        where, findings = strip_url_credentials(pin.where.text), self._on_line(place, "pin", "format")
        return self._checked(pin.id, place, pin.source, pin.version.text, [where], seen, findings)

    def summarize_item(self, holder: Item) -> OverviewItem:
        card = self._cards.build_card(holder)
        status = parse_verdict_word(card.fields.get("status", ""))
        title = (
            self._cards.mask_secrets(self._record.get_markdown_title(holder))
            if isinstance(holder, Entry)
            else card.title
        )
        is_replaced = any(tie.relation == "supersedes" and tie.is_stated for tie in card.corrected_by)
        by_status = card.state in ("current", "superseded") and not is_replaced
        standing = status if by_status and (card.is_withdrawn or status in INACTIVE_STATUSES) else card.state
        findings = (
            self._by_entry.get(holder.place, ())
            if isinstance(holder, Entry)
            else self._by_line.get(holder.place[:2], ())
        )
        return OverviewItem(card, holder.key.series, title, standing or card.state, tuple(findings))
