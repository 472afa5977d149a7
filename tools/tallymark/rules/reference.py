"""`reference`: an id of a known series that a document mentions exists."""

from collections.abc import Iterator

from tallymark.model.entries import Entry
from tallymark.model.facts import Facts
from tallymark.model.faults import AppendText, Fault
from tallymark.model.findings import Finding
from tallymark.model.ids import ADR_SERIES, format_id_like, parse_id
from tallymark.model.record import Record
from tallymark.model.rule_definitions import Check, Rule

# Further above a series' last number than this, `E501` or `D3000` is more likely a code than an id.
_PLAUSIBLE_LEAD = 50


def check(record: Record, facts: Facts) -> Iterator[Finding]:
    # Where another rule already reports the id, one finding is enough.
    seen = {
        (end.place.path, end.place.line, parse_id(end.other_id)) for end in record.relation_ends if end.kind == "stated"
    }
    seen |= {(found.path, found.line, parse_id(found.id)) for found, _ in record.problems if found.path and found.id}
    # A frozen entry cannot be reworded to say that a row which it names has been retired since.
    retired_by_entries = {
        found.key for found in record.mentions if found.is_retired and found.place.path in record.entry_files
    }
    for id, key, place, retired, sure in record.mentions:
        if key in record.items_by_key or key in record.unread_keys or retired or (place.path, place.line, key) in seen:
            continue
        if record.config.append_only == "text" and key in retired_by_entries and place.path in record.entry_files:
            continue
        seen.add((place.path, place.line, key))
        last = record.last_item_by_series[key.series]
        unlikely = bool(key.letter) or key.number > last.key.number + _PLAUSIBLE_LEAD
        message = f"{id} is mentioned, but no entry or row has that id; the series ends at {last.id}"
        hint = f"correct the id or write {id}; if it is gone on purpose, say here that it was retired"
        document = record.documents[place.path]
        if place.path in record.entry_files and document.source.lines[(place.line or 1) - 1].startswith("#"):
            hint = f"if this heading is meant as the entry, start it with {id}; else correct the id"
        elif id.isalnum() and unlikely:
            hint = f"correct the id; if it means something else, put it in backticks, as `{id}`"
        # Other projects have ADRs too.
        is_unsure = not sure or (unlikely and (key.series == ADR_SERIES or place.path not in record.record_files))
        yield Finding(
            rule="reference", status="note" if is_unsure else "fail", message=message, place=place, id=id, hint=hint
        )


def _build_faults(record: Record) -> Iterator[Fault]:
    """Yield a mention of the id after the last of a series. A series of entries is preferred to one of rows."""
    last_items = list(record.last_item_by_series.values())
    if not last_items:
        return
    last_item = next((item for item in last_items if isinstance(item, Entry)), last_items[0])
    number = last_item.key.number + 1
    is_adr = last_item.key.series == ADR_SERIES
    unused_id = f"{ADR_SERIES}-{number}" if is_adr else format_id_like(last_item.id, number)
    yield Fault(f"a mention of {unused_id}, which does not exist", AppendText(f"Recorded as {unused_id}."))


RULE = Rule(
    checks=[
        Check(
            name="reference", run=check, faults=_build_faults, is_in_use=lambda record: bool(record.last_item_by_series)
        ),
    ],
)
