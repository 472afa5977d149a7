"""A check's result, put beside the things that it is about."""

from collections import defaultdict
from collections.abc import Iterable

from tallymark.lookup.cards import Cards
from tallymark.model.entries import Entry, Holder, Row
from tallymark.model.facts import Citation, Facts, Lookup, Output, Sighting
from tallymark.model.findings import Finding, Place, Report
from tallymark.model.ids import Key, key_of
from tallymark.model.overview import Checked, Listed, Overview
from tallymark.model.repositories import Home
from tallymark.model.rows import Claim, Invariant, Pin
from tallymark.model.rules import rule_of
from tallymark.parse.span_index import Holders
from tallymark.session.session import Snapshot
from tallymark.syntax.verdicts import NOT_IN_FORCE, word_of
from tallymark.util.git_urls import identity, without_credentials
from tallymark.util.text import listed, shortened

# The columns that say what a row is about.
_ABOUT = ("fact", "claim", "condition", "invariant", "what", "description")


def overview(snapshot: Snapshot, report: Report, facts: Facts | None) -> Overview:
    """The report must be of every rule, since a thing with no finding is shown as holding."""
    repository = snapshot.repository
    address = repository.remotes.get("origin")
    name = identity(address).rpartition("/")[2] if address else repository.root.name
    head = Overview(name, snapshot.now.date(), report, has_uncommitted=bool(snapshot.tree.uncommitted))
    if facts is None:
        return head
    record, things = snapshot.record, _Things(snapshot, report, facts)
    claims = things.with_broken(map(things.claim, record.claims), "value", "command")
    invariants = things.with_broken(map(things.invariant, record.invariants), "expect", "command")
    pins = things.with_broken(map(things.pin, record.pins), "version", "where")
    in_tables = {row.place[:2] for row in (*claims, *invariants, *pins)}
    rows = (things.listed(row) for row in record.rows if not row.is_index_line)
    return head._replace(
        claims=claims,
        invariants=invariants,
        citations=tuple(map(things.citation, facts.cited.citations)),
        pins=pins,
        entries=tuple(map(things.listed, record.entries)),
        rows=tuple(
            one for one in rows if one.card.place[:2] not in in_tables or one.card.corrects or one.card.corrected_by
        ),
    )


class _Things:
    def __init__(self, snapshot: Snapshot, report: Report, facts: Facts) -> None:
        self._record = record = snapshot.record
        self._cards, self._facts = Cards(snapshot), facts
        self._rows = {(row.place.path, row.place.line): row for row in record.rows}
        self._by_line: defaultdict[tuple[str, int | None], list[Finding]] = defaultdict(list)
        self._by_entry: defaultdict[Place, list[Finding]] = defaultdict(list)
        self._markers: defaultdict[Key, list[Finding]] = defaultdict(list)
        self._published = [found for found in report.findings if found.rule == "published"]
        entries = Holders(record.entries)
        for found in report.findings:
            for path, line in {place[:2] for place in filter(None, (found.place, *found.related))}:
                self._by_line[path, line].append(found)
            if found.rule == "marker" and found.id:
                self._markers[key_of(found.id)].append(found)
            place = found.place if found.line and found.path in record.documents else None
            if place and (entry := entries.at(place.path, record.offset(place))):
                self._by_entry[entry.place].append(found)

    def _on_line(self, place: Place, *rules: str) -> list[Finding]:
        return [found for found in self._by_line.get(place[:2], ()) if found.rule in rules]

    def _checked(
        self, id: str, place: Place, about: str, says: str, tests: Iterable[str], seen: str, findings: Iterable[Finding]
    ) -> Checked:
        mask, markers = self._cards.masked, tuple(self._markers.get(key_of(id), ()))
        seen, tests = shortened(mask(seen)), tuple(map(mask, tests))
        return Checked(mask(id), place, mask(about), mask(says), tests, seen, tuple(dict.fromkeys(findings)), markers)

    def _typed(self, row: Row, *columns: str) -> str:
        """The first of these cells that has any text."""
        text = self._record.documents[row.place.path].source.text
        cells = (text[slice(*row.cells[column])].replace("\\|", "|") for column in columns if column in row.cells)
        return next(filter(None, cells), "")

    def _about(self, place: Place) -> str:
        return self._typed(row, *_ABOUT) if (row := self._rows.get(place[:2])) else ""

    def with_broken(self, sound: Iterable[Checked], says: str, test: str) -> tuple[Checked, ...]:
        """A row of a table with these columns that could not be read is counted too, and fails."""
        found = {one.place[:2]: one for one in sound}
        for path, table, _ in (one for one in self._record.listings if says in one.columns and test in one.columns):
            source = self._record.documents[path].source
            for place in (source.place(row.span.start) for row in table.rows):
                if place[:2] not in found and (faults := self._on_line(place, "format")):
                    row = self._rows.get(place[:2])
                    id, said = (row.id, self._typed(row, says)) if row else (f"line {place.line}", "")
                    found[place[:2]] = self._checked(id, place, self._about(place), said, (), "", faults)
        return tuple(found.values())

    def claim(self, claim: Claim) -> Checked:
        outcome, place = self._facts.outcomes[claim.command], claim.place
        seen = (outcome.text or "nothing") if isinstance(outcome, Output) else ""
        about = self._about(place) + f" (at {claim.at})" * bool(claim.at)
        tests = (command.text for command in claim.commands)
        # Another claim's finding points here if this row has a marker of that claim.
        own = (found for found in self._on_line(place, "claim", "format") if (found.path, found.line) == place[:2])
        return self._checked(claim.id, place, about, claim.written, tests, seen, own)

    def invariant(self, row: Invariant) -> Checked:
        """One that only calls a check has no exit code of its own, and stands or falls with that check."""
        outcome, place = self._facts.outcomes[row.command], row.command.place
        called = [rule_of(name) for name in row.command.checks] if row.expect == 0 else []
        findings = self._on_line(place, "invariant", "format", *called) + self._published * ("published" in called)
        seen = f"exit {outcome.exit}" if isinstance(outcome, Output) and not row.command.checks else ""
        says = f"exit {row.expect}"
        return self._checked(row.id, place, self._about(place), says, [row.command.text], seen, findings)

    def citation(self, citation: Citation) -> Checked:
        home, first = citation.home, citation.spellings[0]
        findings = [found for row in citation.rows for found in self._on_line(row.place, "citation")]
        for mention in citation.mentions:
            on_line = self._on_line(mention.place, "citation")
            findings += (found for found in on_line if mention.place in (found.place, *found.related))
        lookup = self._facts.lookups.get((home, first.hash)) if isinstance(home, Home) else None
        seen = (lookup.subject or lookup.commits[0][:12]) if isinstance(lookup, Lookup) and lookup.commits else ""
        citers = listed(dict.fromkeys(mention.holder or mention.place.path for mention in citation.mentions))
        where = without_credentials(home.name) if isinstance(home, Home) else ""
        return self._checked(first.hash[:12], first.place, "", citers, filter(None, [where]), seen, findings)

    def pin(self, pin: Pin) -> Checked:
        sighting, place, seen = self._facts.sightings[pin], pin.version.place, ""
        if isinstance(sighting, Sighting):
            declared = (found.text for found in sighting.declarations or ())
            tagged = (sighting.tags or {}).get(pin.version.text, "")[:12]
            seen = listed(dict.fromkeys([*declared, *(sighting.matched or ())])) or tagged
        where, findings = without_credentials(pin.where.text), self._on_line(place, "pin", "format")
        return self._checked(pin.id, place, pin.source, pin.version.text, [where], seen, findings)

    def listed(self, holder: Holder) -> Listed:
        card = self._cards.card(holder)
        status = word_of(card.fields.get("status", ""))
        title = self._cards.masked(self._record.title_of(holder)) if isinstance(holder, Entry) else card.title
        is_replaced = any(tie.relation == "supersedes" and tie.stated for tie in card.corrected_by)
        by_status = card.standing in ("current", "superseded") and not is_replaced
        standing = status if by_status and (card.is_withdrawn or status in NOT_IN_FORCE) else card.standing
        findings = (
            self._by_entry.get(holder.place, ())
            if isinstance(holder, Entry)
            else self._by_line.get(holder.place[:2], ())
        )
        return Listed(card, holder.key.series, title, standing or card.standing, tuple(findings))
