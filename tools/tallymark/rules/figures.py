"""The part of the `marker` rule for `<!--~ID-->`: a figure is the claim's number at the precision that is written."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial

from tallymark.fixes.figures import update_figure
from tallymark.model.facts import CommandOutput, Facts
from tallymark.model.findings import Finding
from tallymark.model.record import Marker, Record
from tallymark.model.rows import Claim, Pin
from tallymark.rules.value_fixes import find_bound, mask_and_truncate, suggest_value_fix
from tallymark.syntax.figures import parse_quantity, read_figures
from tallymark.syntax.markers import select_figure
from tallymark.util.text import shorten


def check_figure(
    record: Record, facts: Facts, marker: Marker, row: Claim | Pin, row_value: CommandOutput, is_reliable: bool
) -> Iterator[Finding]:
    """Report a figure that is no rounding of its row's value. `fix` may write that value if it `is_reliable`."""
    finding = Finding(rule="marker", status="fail", message="", place=marker.place, id=marker.id)
    exact_hint = f"write the marker as `<!--={marker.id}-->`, which asks for the same text"
    if isinstance(row, Pin):
        yield replace(finding, message=f"{row.id} pins a version, which cannot be rounded", hint=exact_hint)
        return
    outcome = facts.command_outcomes[row.command]
    number = parse_quantity(row_value.raw_text)
    if number is None:
        # With an empty VALUE and no output, the `claim` rule already says why there is no number.
        if row_value.text or isinstance(outcome, CommandOutput):
            message = f"{row.id} gives {shorten(row_value.text) or 'nothing'}, which is no number that can be rounded"
            yield replace(finding, message=message, hint=f"make the command print only a number, or {exact_hint}")
        return
    if any(figure.is_rounding_of(number) for figure in read_figures(marker.text_before, marker.text_after)):
        return
    figure = select_figure(marker, row)
    if not figure:
        hint = f"put it straight after a number or its unit, as in `12.5 ms<!--~{marker.id}-->`"
        yield replace(finding, message="the marker has no number before it", hint=hint)
        return
    written = marker.text_before.removeprefix(figure.preceding)
    is_bound = find_bound(row, outcome) is not None
    gives = f"states {row.value}" if is_bound else f"gives {shorten(row_value.text)}"
    finding = replace(
        finding,
        message=f"the text says {written}, {row.id} {gives}",
        hint=f"if that is right, the figure must be {shorten(row_value.text)}, rounded and in the same unit",
        expected=written,
        actual=mask_and_truncate(row_value.text),
        related=(row.place,),
        about=written,
    )
    if is_reliable:
        make_edits = partial(update_figure, record, marker, row, number)
        finding = suggest_value_fix(record, facts, finding, row=row, make_edits=make_edits)
    yield finding
