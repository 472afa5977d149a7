"""A fault for each built-in rule, made from the record itself and in its own layout."""

import posixpath
from collections.abc import Callable, Iterator, Mapping
from typing import NamedTuple

from tallymark.edit.changes import append_block
from tallymark.edit.draft import Draft
from tallymark.fixes.relations import build_forward_end_edits
from tallymark.fixes.tables import format_markdown_table
from tallymark.model.entries import Entry
from tallymark.model.findings import Edit
from tallymark.model.ids import ADR_SERIES, format_id_like, normalize_series
from tallymark.model.record import Record
from tallymark.model.rows import SealedSection
from tallymark.parse.selection import AGENTS_FILE
from tallymark.rules.fields import is_field_required
from tallymark.util.secret_detectors import CREDENTIAL_DETECTORS, IDENTIFIER_DETECTORS

_ID = "PLANTED-1"


class Fault(NamedTuple):
    """`make` puts the fault into a draft, which must then have `expected` more failures."""

    description: str
    apply: Callable[[Draft], None]
    expected_failures: int = 1


def _text(fault: str, text: str, expected: int = 1, path: str | None = None) -> Fault:
    """At the end of the last file of entries, where the next entry would be."""

    def make(draft: Draft) -> None:
        record = draft.record
        host = path or (record.entries[-1].place.path if record.entries else record.record_files[0])
        host = draft.snapshot.tree.resolve_symlinks(host) or host
        draft.set_files({host: append_block(draft.read_file(host) or b"", f"{text}\n")})

    return Fault(fault, make, expected)


def _row(fault: str, *rows: Mapping[str, str]) -> Fault:
    return _text(f"a new row: {fault}", format_markdown_table([{"id": _ID, **row} for row in rows]), path=AGENTS_FILE)


def _edit(fault: str, *edits: Edit) -> Fault:
    return Fault(fault, lambda draft: draft.apply_edits(edits))


def _asserted(claim: str, **more: str) -> dict[str, str]:
    return {"claim": claim, "date": "2000-01-01", "source": "nobody", **more}


def _numbering(record: Record, series: str) -> Iterator[Fault]:
    entry = next(
        (one for one in reversed(record.entries) if one.key.is_numbered and series in ("", one.key.series)), None
    )
    if entry and entry.form == "file":
        stem, suffix = posixpath.splitext(path := entry.place.path)
        yield Fault(
            f"{entry.id} used twice", lambda draft: draft.set_files({f"{stem}-again{suffix}": draft.read_file(path)})
        )
    elif entry:
        source = record.documents[entry.place.path].source
        start = source.find_line_start(entry.span.start)
        text = source.text[start : entry.span.end].rstrip() + "\n" * (1 + (entry.form != "row"))
        yield _edit(f"{entry.id} used twice", Edit(source.path, start, start, text))
    else:
        id = record.last_item_by_series[series].id if series in record.last_item_by_series else _ID
        yield _row("an id used twice", *[_asserted("Twice.", id=id)] * 2)


def _reference(record: Record) -> Iterator[Fault]:
    lasts = sorted(record.last_item_by_series.values(), key=lambda last: not isinstance(last, Entry))
    for last in lasts[:1]:
        number = last.key.number + 1
        id = f"{ADR_SERIES}-{number}" if last.key.series == ADR_SERIES else format_id_like(last.id, number)
        yield _text(f"a mention of {id}, which does not exist", f"Recorded as {id}.")


def _supersede(record: Record) -> Iterator[Fault]:
    related = {key for end in record.relation_ends for key in end.newer_and_older}
    free = [
        one
        for one in record.entries
        if one.key not in related and one.status in ("", "accepted") and one.key.is_numbered
    ]
    if free[1:]:
        yield _edit(
            f"{free[-1].id} amends {free[0].id}, which is silent",
            *build_forward_end_edits(record, free[-1], "amends", free[0]),
        )
    else:
        yield _row("a correction with one end", _asserted("Old."), _asserted(f"Supersedes {_ID}.", id="PLANTED-2"))


def _fields(record: Record) -> Iterator[Fault]:
    for series in dict.fromkeys(rule.series for rule in record.config.field_rules):
        rules = (rule for rule in record.config.field_rules if rule.series == series)
        pairs = ((rule, one) for rule in rules for one in reversed(record.entries) if is_field_required(rule, one))
        if pair := next(pairs, None):
            rule, entry = pair
            edits = [
                Edit(entry.place.path, *one.label_span, "Planted") for one in entry.fields if one.name == rule.name
            ]
            lines = (
                row for row in record.rows if row.is_in_index_table and row.key == entry.key and rule.name in row.cells
            )
            edits += (Edit(row.place.path, *row.cells[rule.name], "-") for row in lines)
            yield _edit(f"{entry.id} without its {rule.label}", *edits)


def _index(record: Record) -> Iterator[Fault]:
    yield from _fields(record)
    for last in [
        one for one in record.last_item_by_series.values() if isinstance(one, Entry) and not record.config.field_rules
    ][:1]:
        id = format_id_like(last.id, last.key.number + 1)
        yield _text(
            "an index line with no entry", format_markdown_table([{"id": id, "title": "Planted"}]), path=AGENTS_FILE
        )


def _seal(record: Record) -> Iterator[Fault]:
    parts = (
        part for part in record.seals.values() if isinstance(part, SealedSection) and part.path in record.documents
    )
    if part := next(parts, None):
        yield _edit("a word added to a sealed section", Edit(part.path, part.span.end, part.span.end, "\n\nPlanted"))
    else:
        yield _row("a prediction that nothing refutes", {"prediction": "It will.", "refuted if": ""})


def _disclosure(record: Record, widely: bool) -> Iterator[Fault]:
    scope = record.config.disclosure
    specimens = [one.specimen for one in CREDENTIAL_DETECTORS + IDENTIFIER_DETECTORS * (widely or scope.identifiers)]
    specimens += (own.specimen for own in scope.patterns if own.specimen)
    yield _text(f"the specimens of {len(specimens)} detectors", "\n\n".join(specimens), len(specimens))


def _append_only(record: Record) -> Iterator[Fault]:
    if not record.entries:
        return
    entry = record.entries[-1]
    path, source = entry.place.path, record.documents[entry.place.path].source
    if entry.form == "file":
        yield Fault(f"{entry.id} deleted", lambda draft: draft.set_files({path: None}))
    else:
        yield _edit(f"{entry.id} deleted", Edit(path, source.find_line_start(entry.span.start), entry.span.end, ""))
    title = source.text.find(entry.title[:8] or "\0", entry.heading.start, entry.span.end)
    if record.config.append_only == "text" and entry.key.is_numbered and title >= 0 and not entry.is_retracted:
        yield _edit(f"{entry.id} reworded", Edit(path, title, title, "Planted "))


def _receipt(record: Record) -> Iterator[Fault]:
    yield _text("an invented receipt", f"See receipt:{'badc0de1' * 2}.")
    if path := next(iter(record.receipt_files), ""):
        yield Fault(
            "a byte added to a receipt", lambda draft: draft.set_files({path: b" " + (draft.read_file(path) or b"")})
        )


def _marker(record: Record) -> Iterator[Fault]:
    for row in record.claims[:1] or record.pins[:1]:
        yield _text(f"a wrong value before a marker of {row.id}", f"It is 987654321<!--={row.id}-->.")


def _count(record: Record) -> Iterator[Fault]:
    for noun in record.config.watched_nouns[:1]:
        yield _text(f"a count of {noun} with no marker", f"# Planted\n\nThere are 12 {noun}.", path=AGENTS_FILE)


def _sections(record: Record) -> Iterator[Fault]:
    return (
        _text("a heading that SECTIONS does not list", "## Planted", path=AGENTS_FILE)
        for _ in record.sections_lines[:1]
    )


def _always(plant: Fault) -> Callable[[Record], Iterator[Fault]]:
    return lambda record: iter([plant])


_PLANTS: Mapping[str, Callable[[Record], Iterator[Fault]]] = {
    "format": _always(_text("a conflict marker", f"{'<' * 7} planted")),
    "sections": _sections,
    "required-sections": _sections,
    "claim": _always(_row("a stale value", {"value": "2", "command": "`tallymark calc 1`"})),
    "invariant": _always(_row("a wrong exit code", {"command": "`tallymark calc 1`", "expect": "1"})),
    "marker": _marker,
    "unbound-count": _count,
    "evidence": _always(_row("verified, by its writer", _asserted("Sent.", status="verified", basis="writer"))),
    "seal": _seal,
    "disclosure": lambda record: _disclosure(record, widely=False),
    "secrets": lambda record: _disclosure(record, widely=True),
    "fields": _fields,
    "required-fields": _index,
    "reference": _reference,
    "supersede": _supersede,
    "citation": _always(_text("an invented commit", f"Fixed in commit {'badc0de1' * 5}.")),
    "pin": _always(
        _row("a file that has changed", {"source": "it", "version": "1", "where": AGENTS_FILE, "sha256": "0" * 64})
    ),
    "link": _always(_text("a link to no file", "See [this](planted-and-missing.md).")),
    "receipt": _receipt,
    "published": _always(_text("an uncommitted edit", "Planted.")),
    "append-only": _append_only,
}


def build_faults(record: Record, check: str) -> list[Fault]:
    """None for a check that needs the network, or that the record gives nothing to work on."""
    name, _, series = check.partition(":")
    if name == "numbering":
        return list(_numbering(record, normalize_series(series)))
    return list(_PLANTS[name](record)) if name in _PLANTS else []


def find_checks_in_use(record: Record) -> list[str]:
    config = record.config
    uses = {
        "format": True,
        "sections": record.sections_lines,
        "claim": record.claims,
        "invariant": record.invariants,
        "marker": record.markers and record.marker_targets,
        "unbound-count": config.watched_nouns,
        "evidence": record.assertions or record.verdicts,
        "seal": record.seals or any(row.prediction for row in record.forecasts),
        "disclosure": not config.disclosure.is_off,
        "fields": config.field_rules,
        "numbering": record.last_item_by_series,
        "reference": record.last_item_by_series,
        "supersede": record.relation_ends,
        "citation": record.citation_rows or record.hashes,
        "pin": record.pins,
        "link": record.links,
        "receipt": record.receipt_files or record.receipt_citations,
        "published": True,
        "append-only": record.entries and config.append_only != "off",
    }
    return [check for check, used in uses.items() if used]
