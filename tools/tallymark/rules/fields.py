"""The `fields` rule checks that each entry has the fields that tallymark.yaml requires, with allowed values."""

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

# A value made only of these characters counts as empty, unless it is one of the allowed values.
_FILLER_CHARACTERS = "-–—. "


def check(record: Record, facts: Facts) -> Iterator[Finding]:
    """Report missing fields and disallowed values, and index lines that are repeated or have another status."""
    yield from _check_configured_series(record)
    for entry in record.entries:
        rules = [rule for rule in record.config.field_rules if is_field_required(rule, entry)]
        if rules:
            values = entry.list_values(record.documents[entry.place.path])
            for rule in rules:
                yield from _check_field(entry, rule, values)
        if entry.index_values:
            yield from _check_index_status(entry)
    yield from _check_duplicate_index_lines(record)


def check_required_fields(record: Record, facts: Facts) -> Iterator[Finding]:
    """Check the fields and the index, and report a skip if no field is required, since the user asked by name."""
    yield from check(record, facts)
    yield from check_orphan_index_lines(record)
    if not record.config.field_rules:
        hint = "list them, as in `fields: {E: {Severity: [low, high]}}`"
        yield Finding(
            rule="fields", status="skip", message="tallymark.yaml asks for no field, so no value is checked", hint=hint
        )


def is_field_required(rule: FieldRule, entry: Entry) -> bool:
    """Tell whether a field rule applies to an entry.

    An entry of the rule's series is exempt if it is retracted, or older than the rule's `from`. It is not exempt if
    the two cannot be compared, as when one has a number and the other a date.
    """
    if rule.series != entry.key.series:
        return False
    first_key = parse_user_id(rule.first_id or "")
    if first_key.is_dated and entry.key.is_dated:
        entry_date = find_date(entry.id) or date.max
        first_date = find_date(first_key.letter) or date.min
        is_older = entry_date < first_date
    else:
        is_older = first_key.is_numbered and entry.key.is_numbered and entry.key < first_key
    return not entry.is_retracted and not is_older


def _check_configured_series(record: Record) -> Iterator[Finding]:
    """Report each series that the `fields` setting names without a `from`, and that no entry has."""
    rule_by_unknown_series = {
        rule.series: rule
        for rule in record.config.field_rules
        if rule.series not in record.entry_series and not rule.first_id
    }
    for series, rule in rule_by_unknown_series.items():
        known_series = format_list(sorted(record.entry_series), 12) or "none yet"
        yield Finding(
            rule="fields",
            status="fail" if record.entries else "note",
            message=f"`fields` names the series {series}, which no entry has",
            place=rule.place,
            hint=f"the series are {known_series}; for one that is still to come, add `from: {series}1`",
        )


def _check_field(entry: Entry, rule: FieldRule, entry_values: Sequence[FieldValue]) -> Iterator[Finding]:
    """Check one required field, given the values of all the entry's fields."""
    field_values = [
        value
        for value in entry_values
        if value.name == rule.name and (value.text.strip(_FILLER_CHARACTERS) or value.text in rule.allowed_values)
    ]
    if not field_values:
        yield _report_missing_field(entry, rule, field_names={value.name for value in entry_values})
    elif rule.allowed_values:
        for value in field_values:
            if not any(is_field_match(value.text, allowed) for allowed in rule.allowed_values):
                yield _report_disallowed_value(entry, rule, value)


def _report_missing_field(entry: Entry, rule: FieldRule, field_names: set[str]) -> Finding:
    if rule.name in field_names:
        message = f"its {rule.label} is empty"
    else:
        message = f"it has no field {rule.label}"
        if similar_name := find_closest_match(rule.name, field_names, min_similarity=0.8):
            message += f"; is that its `{similar_name}`?"
    choices = f", with one of {format_list(rule.allowed_values, 12)}" if rule.allowed_values else ""
    hint = f"give it that field{choices}; to spare older entries, set `from` in tallymark.yaml"
    return Finding(
        rule="fields", status="fail", message=message, place=entry.place, id=entry.id, hint=hint, about=rule.label
    )


def _report_disallowed_value(entry: Entry, rule: FieldRule, value: FieldValue) -> Finding:
    first_line = value.text.partition("\n")[0]
    actual = shorten(get_first_clause(first_line) or value.text, 60)
    suggestion = format_did_you_mean(actual, rule.allowed_values)
    return Finding(
        rule="fields",
        status="fail",
        message=f"its {rule.label} is `{actual}`, which is not allowed{suggestion}",
        place=value.place,
        id=entry.id,
        hint=f"write one of {format_list(rule.allowed_values, 12)}; a remark may follow a comma or a bracket",
        expected=", ".join(rule.allowed_values),
        actual=actual,
        about=f"{rule.label}: {actual}",
    )


def _check_index_status(entry: Entry) -> Iterator[Finding]:
    """Report an index line whose status differs from the entry's, as happens when only the entry is updated."""
    for cell in entry.index_values:
        if cell.name != "status":
            continue
        index_status = get_first_word(cell.text)
        if index_status and entry.status and index_status.lower() != entry.status:
            yield Finding(
                rule="fields",
                status="note",
                message=f"the index has the status `{index_status}`, and the entry has `{entry.status}`",
                place=cell.place,
                id=entry.id,
                hint="make them agree",
                related=(entry.place,),
            )


def _check_duplicate_index_lines(record: Record) -> Iterator[Finding]:
    """Report each index line that has the same id, heading and columns as an earlier line."""
    first_rows: dict[object, Row] = {}
    for row in record.rows:
        if not row.is_in_index_table:
            continue
        heading = record.documents[row.place.path].find_heading_before(row.span.start)
        columns = tuple(row.cells)
        first_row = first_rows.setdefault((row.key, heading, columns), row)
        if first_row is not row:
            yield Finding(
                rule="fields",
                status="fail",
                message=f"the index has a second line for {row.id}",
                place=row.place,
                id=row.id,
                hint="keep one",
                related=(first_row.place,),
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
    should_report_unchecked=False,
)
