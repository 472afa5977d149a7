"""The `marker` rule checks that each value that a marker binds is the value of its claim or pin."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial

from tallymark.fixes.values import update_marked_value
from tallymark.model.errors import CheckError
from tallymark.model.facts import CommandOutput, FactKind, Facts
from tallymark.model.faults import AppendText, Fault
from tallymark.model.findings import Finding
from tallymark.model.ids import parse_id
from tallymark.model.record import Marker, Record
from tallymark.model.rows import Claim, Pin
from tallymark.model.rule_definitions import Check, Rule, never
from tallymark.rules.claim import is_output_reliable, reject_bad_exit
from tallymark.rules.unread_markers import report_unread_markers
from tallymark.rules.value_fixes import find_bound, mask_and_truncate, suggest_value_fix
from tallymark.syntax.markers import has_marked_value
from tallymark.util import values
from tallymark.util.numerals import parse_trailing_number
from tallymark.util.regexes import lazy_regex
from tallymark.util.text import MAX_GUESSES, format_did_you_mean, format_list, shorten

# Matches one letter or digit, such as "a" or "7".
_ALPHANUMERIC = lazy_regex(r"[^\W_]")


def check(record: Record, facts: Facts) -> Iterator[Finding]:
    """Report each marker that names no claim or pin, that binds no value or a wrong one, or that is not read."""
    yield from report_unread_markers(record)
    unknown_count = 0
    for marker in record.markers:
        row = record.marker_targets.get(record.find_marker_key(marker))
        if row is None:
            unknown_count += 1
            yield _report_unknown_id(record, marker, should_suggest=unknown_count <= MAX_GUESSES)
        elif marker.error:
            yield marker.error.to_finding("marker", marker.place, id=marker.id)
        elif not marker.value_span and not _ALPHANUMERIC.search(marker.text_before):
            yield Finding(
                rule="marker",
                status="fail",
                message="the marker has no value before it",
                place=marker.place,
                id=marker.id,
                hint=f"put it straight after the value, on the same line, as in `12<!--={marker.id}-->`",
            )
        elif isinstance(row, Claim) and row.is_block:
            message = f"the value of {row.id} is a block, which this marker cannot bind"
            hint = f"put `<!--={row.id} start-->` and `<!--={row.id} end-->` around it, each on a line of its own"
            yield Finding(rule="marker", status="fail", message=message, place=marker.place, id=marker.id, hint=hint)
        elif marker.is_rounded:
            from tallymark.rules.figures import check_figure

            yield from check_figure(
                record, facts, marker, row, _get_row_value(row, facts), _has_reliable_value(row, facts)
            )
        else:
            yield from _check_marked_value(record, facts, marker, row)


def _report_unknown_id(record: Record, marker: Marker, should_suggest: bool) -> Finding:
    if not marker.id:
        message = "the marker has no id"
    elif record.find_marker_key(marker) in record.items_by_key:
        message = f"the marker names {marker.id}, which is no claim or pin that can be checked"
    elif folders := [key.folder for key in record.list_keys_in_packages(parse_id(marker.id))]:
        message = f"the marker names {marker.id}, which is a row of {format_list(folders)}, and not above this file"
        hint = f"a marker takes the nearest row above it; to name another, write {folders[0]}:{marker.id}"
        return Finding(rule="marker", status="fail", message=message, place=marker.place, id=marker.id, hint=hint)
    else:
        message = f"the marker names {marker.id}, which does not exist"
    if marker.id and should_suggest:
        message += format_did_you_mean(marker.id, (row.id for row in record.marker_targets.values()))
    hint = "name a row of a DERIVED or PINS table"
    return Finding(rule="marker", status="fail", message=message, place=marker.place, id=marker.id, hint=hint)


def _check_marked_value(record: Record, facts: Facts, marker: Marker, row: Claim | Pin) -> Iterator[Finding]:
    row_value = _get_row_value(row, facts)
    if has_marked_value(marker, row_value.raw_text, is_version=isinstance(row, Pin)):
        return
    if isinstance(row, Claim) and _has_whole_tolerance(marker, row, facts):
        return
    actual = row_value.text
    marked_text = _extract_marked_text(marker, row, actual)
    verb = "pins" if isinstance(row, Pin) else "gives"
    value_place = row.version.place if isinstance(row, Pin) else row.place
    subject = "the text that the template matches" if marker.value_span else "the text straight before the marker"
    finding = Finding(
        rule="marker",
        status="fail",
        message=f"the text says {marked_text}, {row.id} {verb} {shorten(actual)}",
        place=marker.place,
        id=marker.id,
        hint=f"if that is right, {subject} must be {shorten(actual)}",
        expected=marked_text,
        actual=mask_and_truncate(actual),
        related=(value_place,),
        about=marked_text,
    )
    if _has_reliable_value(row, facts):
        make_edits = partial(update_marked_value, record, marker, row, actual)
        finding = suggest_value_fix(record, facts, finding, row=row, make_edits=make_edits)
    if not finding.edits and isinstance(row, Claim) and _is_rounding(marker, row_value.raw_text):
        finding = replace(finding, hint=f"{finding.hint}; if it is rounded, write `<!--~{marker.id}-->`")
    yield finding


def _has_whole_tolerance(marker: Marker, claim: Claim, facts: Facts) -> bool:
    """Tell whether the marker binds all of a bound such as `12.5 ± 0.5`."""
    bound = find_bound(claim, facts.command_outcomes[claim.command])
    return bound is not None and bound.comparator == "±" and has_marked_value(marker, claim.value, is_version=False)


def _is_rounding(marker: Marker, value: str) -> bool:
    from tallymark.syntax.figures import parse_quantity, read_figures

    number = parse_quantity(value)
    figures = read_figures(marker.text_before, marker.text_after)
    return number is not None and any(figure.is_rounding_of(number) for figure in figures)


def _get_row_value(row: Claim | Pin, facts: Facts) -> CommandOutput:
    """Return the value that must stand before the row's markers.

    It is a pin's version, a bound's number, or a claim's output. If the command gave no answer, it is the VALUE cell.
    """
    if isinstance(row, Pin):
        return CommandOutput(row.value)
    if bound := find_bound(row, facts.command_outcomes[row.command]):
        return CommandOutput(bound.limit)
    output = reject_bad_exit(facts.command_outcomes[row.command])
    return output if isinstance(output, CommandOutput) else CommandOutput(row.value)


def _extract_marked_text(marker: Marker, row: Claim | Pin, row_value: str) -> str:
    """Return the text before the marker that stands for the value: a number, or as many words as the value has."""
    if marker.value_span:
        return marker.text_before
    is_numeric = isinstance(row, Claim) and values.parse_number(row_value) is not None
    if is_numeric and (numeral := parse_trailing_number(marker.text_before)):
        return numeral.text
    word_count = max(1, len(row_value.split()))
    return " ".join(marker.text_before.split()[-word_count:])


def _has_reliable_value(row: Claim | Pin, facts: Facts) -> bool:
    """Tell whether `fix` may copy the row's value into the prose.

    It may if the value is the one that the table states, unless the row's command failed, or if it is reliable output.
    """
    if isinstance(row, Pin) or find_bound(row, facts.command_outcomes[row.command]):
        return True
    outcome = facts.command_outcomes[row.command]
    if isinstance(outcome, CheckError):
        return outcome.status != "fail"
    return is_output_reliable(row, facts)


def _build_faults(record: Record) -> Iterator[Fault]:
    rows: list[Claim | Pin] = [*record.claims, *record.pins]
    if rows:
        row = min(rows, key=lambda row: isinstance(row, Claim) and row.is_block)
        text = f"It is 987654321<!--={row.id}-->."
        # A bare id finds a package's row only from inside that package.
        change = AppendText(text, record.items_by_key[row.key].place.path) if row.key.folder else AppendText(text)
        yield Fault(f"a wrong value before a marker of {row.id}", change)


def _count_markers(record: Record) -> int:
    return len(record.markers) + sum(len(claim.blocks) for claim in record.claims)


RULE = Rule(
    checks=[
        Check(
            name="marker",
            run=check,
            faults=_build_faults,
            needs=(FactKind.MARKED_CLAIM_OUTCOMES,),
            is_in_use=lambda record: bool(record.markers and record.marker_targets),
            should_run_on_draft=never,  # A writer refreshes the marked values instead.
        ),
    ],
    count_checked=lambda record, facts: {"markers": _count_markers(record)},
    is_fixed_by_writers=True,
)
