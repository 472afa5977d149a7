"""`fields`: an entry has the fields that tallymark.yaml asks of its series, with allowed values."""

from collections.abc import Iterator, Sequence
from datetime import date

from tallymark.fixes.tables import format_markdown_table
from tallymark.model.config import FieldRule
from tallymark.model.entries import Entry, FieldValue, Row
from tallymark.model.facts import Facts
from tallymark.model.faults import FAULT_HOST_FILE, AppendText, EditDocuments, Fault
from tallymark.model.findings import Edit, Finding
from tallymark.model.ids import format_id_like, parse_user_id
from tallymark.model.record import Record
from tallymark.model.rule_definitions import Check, Rule
from tallymark.rules.numbering import check_orphan_index_lines
from tallymark.util.text import find_closest_match, format_did_you_mean, format_list, shorten
from tallymark.util.values import find_date, get_first_clause, get_first_word, is_field_match


def check(record: Record, facts: Facts) -> Iterator[Finding]:
    rules = record.config.field_rules
    for rule in {
        rule.series: rule for rule in rules if rule.series not in record.entry_series and not rule.first_id
    }.values():
        message = f"`fields` names the series {rule.series}, which no entry has"
        known = format_list(sorted(record.entry_series), 12) or "none yet"
        hint = f"the series are {known}; for one that is still to come, add `from: {rule.series}1`"
        yield Finding(
            rule="fields", status="fail" if record.entries else "note", message=message, place=rule.place, hint=hint
        )
    for entry in record.entries:
        own = [rule for rule in rules if is_field_required(rule, entry)]
        values = entry.list_values(record.documents[entry.place.path]) if own else []
        for rule in own:
            yield from _judged(entry, rule, values)
        if entry.index_values:
            yield from _behind(entry)
    yield from _twice(record)


def check_required_fields(record: Record, facts: Facts) -> Iterator[Finding]:
    """For one who asks for this check by name, having nothing to ask of the fields is no pass."""
    yield from check(record, facts)
    yield from check_orphan_index_lines(record)
    if not record.config.field_rules:
        hint = "list them, as in `fields: {E: {Severity: [low, high]}}`"
        yield Finding(
            rule="fields", status="skip", message="tallymark.yaml asks for no field, so no value is checked", hint=hint
        )


def is_field_required(rule: FieldRule, entry: Entry) -> bool:
    """A `from` that an entry cannot be compared with spares nothing."""
    if rule.series != entry.key.series:
        return False
    first = parse_user_id(rule.first_id or "")
    if first.is_dated and entry.key.is_dated:
        is_older = (find_date(entry.id) or date.max) < (find_date(first.letter) or date.min)
    else:
        is_older = first.is_numbered and entry.key.is_numbered and entry.key < first
    return not entry.is_retracted and not is_older


def _judged(entry: Entry, rule: FieldRule, values: Sequence[FieldValue]) -> Iterator[Finding]:
    given = [
        value
        for value in values
        if value.name == rule.name and (value.text.strip("-–—. ") or value.text in rule.allowed_values)
    ]
    if not given:
        names = {value.name for value in values}
        near = rule.name not in names and find_closest_match(rule.name, names, min_similarity=0.8)
        message = f"its {rule.label} is empty" if rule.name in names else f"it has no field {rule.label}"
        choice = f", with one of {format_list(rule.allowed_values, 12)}" if rule.allowed_values else ""
        hint = f"give it that field{choice}; to spare older entries, set `from` in tallymark.yaml"
        message += f"; is that its `{near}`?" if near else ""
        yield Finding(
            rule="fields", status="fail", message=message, place=entry.place, id=entry.id, hint=hint, about=rule.label
        )
    for value in given if rule.allowed_values else ():
        if not any(is_field_match(value.text, allowed) for allowed in rule.allowed_values):
            said = shorten(get_first_clause(value.text.partition("\n")[0]) or value.text, 60)
            message = (
                f"its {rule.label} is `{said}`, which is not allowed{format_did_you_mean(said, rule.allowed_values)}"
            )
            hint = f"write one of {format_list(rule.allowed_values, 12)}; a remark may follow a comma or a bracket"
            expected = ", ".join(rule.allowed_values)
            yield Finding(
                rule="fields",
                status="fail",
                message=message,
                place=value.place,
                id=entry.id,
                hint=hint,
                expected=expected,
                actual=said,
                about=f"{rule.label}: {said}",
            )


def _behind(entry: Entry) -> Iterator[Finding]:
    """An index is written once, and then the entry's status moves on."""
    for cell in entry.index_values:
        word = cell.name == "status" and get_first_word(cell.text)
        if word and entry.status and word.lower() != entry.status:
            message = f"the index has the status `{word}`, and the entry has `{entry.status}`"
            yield Finding(
                rule="fields",
                status="note",
                message=message,
                place=cell.place,
                id=entry.id,
                hint="make them agree",
                related=(entry.place,),
            )


def _twice(record: Record) -> Iterator[Finding]:
    first: dict[object, Row] = {}
    for row in (row for row in record.rows if row.is_in_index_table):
        section = record.documents[row.place.path].find_heading_before(row.span.start)
        if (earlier := first.setdefault((row.key, section, *row.cells), row)) is not row:
            message, related = f"the index has a second line for {row.id}", (earlier.place,)
            yield Finding(
                rule="fields",
                status="fail",
                message=message,
                place=row.place,
                id=row.id,
                hint="keep one",
                related=related,
                about="index",
            )


def _build_faults(record: Record) -> Iterator[Fault]:
    """Yield a fault for each series that has field rules, which takes a required field from one entry."""
    for series in dict.fromkeys(rule.series for rule in record.config.field_rules):
        if requirement := _find_required_field(record, series):
            rule, entry = requirement
            yield Fault(f"{entry.id} without its {rule.label}", _build_field_removal(record, rule, entry))


def _find_required_field(record: Record, series: str) -> tuple[FieldRule, Entry] | None:
    """Return the series' first field rule that applies to an entry, and the last entry that it applies to."""
    for rule in record.config.field_rules:
        if rule.series == series:
            for entry in reversed(record.entries):
                if is_field_required(rule, entry):
                    return rule, entry
    return None


def _build_field_removal(record: Record, rule: FieldRule, entry: Entry) -> EditDocuments:
    """Return the change that renames the field in the entry, and empties its cell in the index."""
    edits = [Edit(entry.place.path, *field.label_span, "Planted") for field in entry.fields if field.name == rule.name]
    for row in record.rows:
        if row.is_in_index_table and row.key == entry.key and rule.name in row.cells:
            edits.append(Edit(row.place.path, *row.cells[rule.name], "-"))
    return EditDocuments(tuple(edits))


def _build_required_field_faults(record: Record) -> Iterator[Fault]:
    """Yield the faults of `fields`, or an index line with no entry if tallymark.yaml asks for no field."""
    if record.config.field_rules:
        yield from _build_faults(record)
        return
    last_entry = next((item for item in record.last_item_by_series.values() if isinstance(item, Entry)), None)
    if last_entry:
        unused_id = format_id_like(last_entry.id, last_entry.key.number + 1)
        table = format_markdown_table([{"id": unused_id, "title": "Planted"}])
        yield Fault("an index line with no entry", AppendText(table, FAULT_HOST_FILE))


RULE = Rule(
    checks=[
        Check(name="fields", run=check, faults=_build_faults, is_in_use=lambda record: bool(record.config.field_rules)),
        Check(name="required-fields", run=check_required_fields, faults=_build_required_field_faults),
    ],
    should_report_unjudged=False,
)
