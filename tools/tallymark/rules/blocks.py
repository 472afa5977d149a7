"""The part of the `claim` rule for a row whose VALUE is `(block)`: each of its blocks is its command's output."""

from collections.abc import Iterator
from functools import partial

from tallymark.model.document import GeneratedBlock
from tallymark.model.facts import CommandOutput, Facts
from tallymark.model.findings import Finding, Place
from tallymark.model.record import Record
from tallymark.model.rows import BLOCK_VALUE, Claim
from tallymark.rules.value_fixes import mask_and_truncate, suggest_value_fix
from tallymark.syntax.block_text import BlockDifference, find_block_difference
from tallymark.util.text import shorten

_MAX_LINE_LENGTH = 100


def report_missing_block(claim: Claim) -> Finding:
    """Return the failure of a row that no block names."""
    return Finding(
        rule="claim",
        status="fail",
        message=f"its VALUE is {BLOCK_VALUE}, but no document has a block for it",
        place=claim.place,
        id=claim.id,
        hint=f"put `<!--={claim.id} start-->` and `<!--={claim.id} end-->` in a tracked document, each on a line of "
        "its own, and run `tallymark fix`",
    )


def check_blocks(
    record: Record, facts: Facts, claim: Claim, output: CommandOutput, is_reliable: bool
) -> Iterator[Finding]:
    """Report each block of a claim that is not the output. `fix` may write the output if it `is_reliable`."""
    from tallymark.fixes.blocks import update_block

    for block in claim.blocks:
        if not find_block_difference(block, output.raw_text):
            continue
        finding = _report_stale_block(claim, block, output)
        if is_reliable:
            make_edits = partial(update_block, record, block, output.indent + output.text)
            finding = suggest_value_fix(record, facts, finding, row=claim, make_edits=make_edits)
        yield finding


def _report_stale_block(claim: Claim, block: GeneratedBlock, output: CommandOutput) -> Finding:
    difference = find_block_difference(block, output.text)  # This text has its secrets masked.
    place = block.place
    if difference and block.text.strip():
        place = Place(place.path, (place.line or 1) + 1 + difference.line_index, 1)
    return Finding(
        rule="claim",
        status="fail",
        message=_describe_difference(difference) if difference else "the block is not what the command gives",
        place=place,
        id=claim.id,
        hint="if the command is right, put its output in the block",
        expected=mask_and_truncate(block.text.strip()),
        actual=mask_and_truncate(output.text),
        related=(claim.place,),
        about=BLOCK_VALUE,
    )


def _describe_difference(difference: BlockDifference) -> str:
    if difference.block_line is None:
        return f"the block lacks a line that the command gives: {_format_line(difference.output_line)}"
    if difference.output_line is None:
        return f"the block has a line that the command does not give: {_format_line(difference.block_line)}"
    stated, printed = map(_format_line, (difference.block_line, difference.output_line))
    if stated == printed:
        return f"the block has other spaces in {stated} than the command gives"
    return f"the block says {stated}, the command gives {printed}"


def _format_line(line: str | None) -> str:
    return (
        f"`{shorten(' '.join(line.split()) if '|' in line else line, _MAX_LINE_LENGTH)}`" if line else "an empty line"
    )
