"""The `fields` rule checks that each entry has the fields that tallymark.yaml requires, with allowed values."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from datetime import date

from tallymark.fixes.tables import format_markdown_table
from tallymark.model.config import FieldCondition, FieldRule
from tallymark.model.entries import Entry, FieldValue
from tallymark.model.facts import FactKind, Facts
from tallymark.model.faults import FAULT_HOST_FILE, AppendText, EditDocuments, Fault
from tallymark.model.findings import Edit, Finding
from tallymark.model.ids import format_id_like, parse_user_id
from tallymark.model.record import Record
from tallymark.model.rule_definitions import Check, Rule
from tallymark.rules.index_fields import (
    check_duplicate_index_lines,
    check_index_coverage,
    check_index_status,
    merge_missing_columns,
)
from tallymark.rules.numbering import check_incomplete_indexes, check_orphan_index_lines
from tallymark.util.text import find_closest_match, format_did_you_mean, format_list, shorten
from tallymark.util.values import find_date, get_first_clause, is_field_match

# A value made only of these characters counts as empty, unless it is one of the allowed values.
_FILLER_CHARACTERS = "-–—. "


def check(record: Record, facts: Facts) -> Iterator[Finding]:
    """Report missing fields and disallowed values, and index lines that are repeated or have another status."""
    yield from _check_configured_series(record)
    yield from _check_conditions(record)
    for entry in record.entries:
        rules = [rule for rule in record.config.field_rules if is_field_required(rule, entry)]
        if rules:
            values = entry.list_values(record.documents[entry.place.path])
            findings = [finding for rule in rules for finding in _check_field(entry, rule, values)]
            yield from merge_missing_columns(record, entry, findings)
        if entry.index_values:
            yield from check_index_status(entry)
    yield from check_duplicate_index_lines(record)


def check_required_fields(record: Record, facts: Facts) -> Iterator[Finding]:
    """Check the fields and the indexes, and say what is left unchecked, since the user asked by name."""
    yield from check(record, facts)
    yield from check_orphan_index_lines(record)
    yield from check_incomplete_indexes(record, facts)
    yield from check_index_coverage(record, facts)
    if not record.config.field_rules:
        has_index = facts.incomplete_indexes or any(row.is_in_index_table for row in record.rows)
        yield Finding(
            rule="fields",
            status="note" if has_index else "skip",
            message="tallymark.yaml asks for no field, so no value is checked",
            hint="list them, as in `fields: {E: {Severity: [low, high]}}`",
        )


def is_field_required(rule: FieldRule, entry: Entry) -> bool:
    """Tell whether a field rule applies to an entry.

    An entry of the rule's series is exempt if it is retracted, does not meet the rule's conditions, or is older than
    the rule's `from`. It is not older if the two cannot be compared, as when one has a number and the other a date.
    """
    if rule.series != entry.key.series or not all(_is_met(condition, entry) for condition in rule.conditions):
        return False
    first_key = parse_user_id(rule.first_id or "")
    if first_key.is_dated and entry.key.is_dated:
        entry_date = find_date(entry.id) or date.max
        first_date = find_date(first_key.letter) or date.min
        is_older = entry_date < first_date
    else:
        is_older = first_key.is_numbered and entry.key.is_numbered and entry.key < first_key
    return not entry.is_retracted and not is_older


def _is_met(condition: FieldCondition, entry: Entry) -> bool:
    texts = [
        *entry.render_field(condition.name),
        *(cell.text for cell in entry.index_values if cell.name == condition.name),
    ]
    return any(is_field_match(text, value) for text in texts for value in condition.values)


def _check_conditions(record: Record) -> Iterator[Finding]:
    """Report each condition that can never hold, since the field that depends on it would never be checked."""
    rule_by_field = {(rule.series, rule.name): rule for rule in record.config.field_rules}
    for rule in record.config.field_rules:
        entries = [entry for entry in record.entries if entry.key.series == rule.series]
        for condition in rule.conditions:
            other_rule = rule_by_field.get((rule.series, condition.name))
            allowed_values = other_rule.allowed_values if other_rule else ()
            finding = Finding(rule="fields", status="fail", message="", place=condition.place)
            for value in condition.values:
                if allowed_values and not any(is_field_match(value, allowed) for allowed in allowed_values):
                    message = f"`when` has `{value}`, which is not allowed for {condition.label}"
                    yield replace(finding, message=message, hint=f"write one of {format_list(allowed_values, 12)}")
            if entries and not other_rule and not any(entry.render_field(condition.name) for entry in entries):
                message = f"`when` names the field {condition.label}, which no entry has, so none needs {rule.label}"
                yield replace(finding, status="note", message=message, hint="correct it, if it is misspelt")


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
    if rule.conditions:
        message += f"; it needs one because its {' and its '.join(map(str, rule.conditions))}"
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


def _build_faults(record: Record) -> Iterator[Fault]:
    """Yield faults that take a required field from an entry: one for each series, and one for each `when`."""
    rules = record.config.field_rules
    groups = [[rule] for rule in rules if rule.conditions]
    for series in dict.fromkeys(rule.series for rule in rules):
        groups.append([rule for rule in rules if rule.series == series and not rule.conditions])
    for group in groups:
        if requirement := _find_required_field(record, group):
            rule, entry = requirement
            yield Fault(f"{entry.id} without its {rule.label}", _build_field_removal(record, rule, entry))


def _find_required_field(record: Record, rules: Sequence[FieldRule]) -> tuple[FieldRule, Entry] | None:
    """Return the first of the rules that applies to an entry, and the last entry that it applies to."""
    for rule in rules:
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
        Check(
            name="required-fields",
            run=check_required_fields,
            faults=_build_required_field_faults,
            needs=(FactKind.INCOMPLETE_INDEXES,),
        ),
    ],
    should_report_unchecked=False,
)
