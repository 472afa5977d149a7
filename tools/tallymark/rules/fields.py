"""`fields`: an entry has the fields that tallymark.yaml asks of its series, with allowed values."""

from collections.abc import Iterator, Sequence
from datetime import date

from tallymark.model.config import FieldRule
from tallymark.model.entries import Entry, Row, Value
from tallymark.model.facts import Facts
from tallymark.model.findings import Finding
from tallymark.model.ids import key_of_typed
from tallymark.model.record import Record
from tallymark.rules.numbering import orphans
from tallymark.util.text import did_you_mean, listed, nearest, shortened
from tallymark.util.values import date_in, first_clause, first_word, says


def check(record: Record, facts: Facts) -> Iterator[Finding]:
    rules = record.config.fields
    for rule in {
        rule.series: rule for rule in rules if rule.series not in record.entry_series and not rule.first
    }.values():
        message = f"`fields` names the series {rule.series}, which no entry has"
        known = listed(sorted(record.entry_series), 12) or "none yet"
        hint = f"the series are {known}; for one that is still to come, add `from: {rule.series}1`"
        yield Finding("fields", "fail" if record.entries else "note", message, rule.place, hint=hint)
    for entry in record.entries:
        own = [rule for rule in rules if applies(rule, entry)]
        values = entry.values(record.documents[entry.place.path]) if own else []
        for rule in own:
            yield from _judged(entry, rule, values)
        if entry.indexed:
            yield from _behind(entry)
    yield from _twice(record)


def require(record: Record, facts: Facts) -> Iterator[Finding]:
    """For one who asks for this check by name, having nothing to ask of the fields is no pass."""
    yield from check(record, facts)
    yield from orphans(record)
    if not record.config.fields:
        hint = "list them, as in `fields: {E: {Severity: [low, high]}}`"
        yield Finding("fields", "skip", "tallymark.yaml asks for no field, so no value is checked", hint=hint)


def applies(rule: FieldRule, entry: Entry) -> bool:
    """A `from` that an entry cannot be compared with spares nothing."""
    if rule.series != entry.key.series:
        return False
    first = key_of_typed(rule.first or "")
    if first.dated and entry.key.dated:
        is_older = (date_in(entry.id) or date.max) < (date_in(first.letter) or date.min)
    else:
        is_older = first.numbered and entry.key.numbered and entry.key < first
    return not entry.retracted and not is_older


def _judged(entry: Entry, rule: FieldRule, values: Sequence[Value]) -> Iterator[Finding]:
    given = [
        value
        for value in values
        if value.name == rule.name and (value.shown.strip("-–—. ") or value.shown in rule.allowed)
    ]
    if not given:
        names = {value.name for value in values}
        near = rule.name not in names and nearest(rule.name, names, closeness=0.8)
        message = f"its {rule.label} is empty" if rule.name in names else f"it has no field {rule.label}"
        choice = f", with one of {listed(rule.allowed, 12)}" if rule.allowed else ""
        hint = f"give it that field{choice}; to spare older entries, set `from` in tallymark.yaml"
        message += f"; is that its `{near}`?" if near else ""
        yield Finding("fields", "fail", message, entry.place, entry.id, hint, about=rule.label)
    for value in given if rule.allowed else ():
        if not any(says(value.shown, allowed) for allowed in rule.allowed):
            said = shortened(first_clause(value.shown.partition("\n")[0]) or value.shown, 60)
            message = f"its {rule.label} is `{said}`, which is not allowed{did_you_mean(said, rule.allowed)}"
            hint = f"write one of {listed(rule.allowed, 12)}; a remark may follow a comma or a bracket"
            expected = ", ".join(rule.allowed)
            yield Finding(
                "fields", "fail", message, value.place, entry.id, hint, expected, said, about=f"{rule.label}: {said}"
            )


def _behind(entry: Entry) -> Iterator[Finding]:
    """An index is written once, and then the entry's status moves on."""
    for cell in entry.indexed:
        word = cell.name == "status" and first_word(cell.shown)
        if word and entry.status and word.lower() != entry.status:
            message = f"the index has the status `{word}`, and the entry has `{entry.status}`"
            yield Finding("fields", "note", message, cell.place, entry.id, "make them agree", related=(entry.place,))


def _twice(record: Record) -> Iterator[Finding]:
    first: dict[object, Row] = {}
    for row in (row for row in record.rows if row.in_index):
        section = record.documents[row.place.path].heading_before(row.span.start)
        if (earlier := first.setdefault((row.key, section, *row.cells), row)) is not row:
            message, related = f"the index has a second line for {row.id}", (earlier.place,)
            yield Finding("fields", "fail", message, row.place, row.id, "keep one", related=related, about="index")
