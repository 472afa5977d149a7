"""The arguments, the draft and the messages that the commands which write to a record share."""

import argparse
import sys
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, TextIO

from tallymark.commands.arguments import (
    add_commands_argument,
    add_dry_run_argument,
    add_entries_argument,
    add_timeout_argument,
    read_network_mode,
)
from tallymark.commands.printing import print_lines, show_progress
from tallymark.facts.query_parser import RaisingArgumentParser
from tallymark.model.findings import Finding
from tallymark.model.options import TRUST_HINT, Options
from tallymark.model.rows import BLOCK_VALUE
from tallymark.model.rules import STALE_RULES
from tallymark.util.regexes import lazy_regex
from tallymark.util.text import format_list, shorten

if TYPE_CHECKING:
    from tallymark.edit.draft import Draft

# Matches the `%` of `94.7%`, or the ` ms` of `12 ms`.
_UNIT = lazy_regex(r"(?<=[0-9])(?:[^\w.-]\D*|[A-Za-z]+)$")


def add_edit_arguments(parser: RaisingArgumentParser) -> None:
    """Add the arguments that `open_command_draft` reads."""
    add_dry_run_argument(parser)
    add_commands_argument(parser, ("trust", "none"))
    parser.add_argument("--offline", action="store_true", help="fetch no cited commit")
    add_entries_argument(parser)
    add_timeout_argument(parser)


@contextmanager
def open_command_draft(
    arguments: argparse.Namespace, is_read_only: bool = False, confirmed_ids: Iterable[str] = ()
) -> Iterator["Draft"]:
    """Yield a draft of the working tree. It holds the write lock, unless it is read-only or this is a dry run."""
    from tallymark.edit.draft import open_draft
    from tallymark.facts.half_written import find_half_written_error

    with show_progress() as track_progress:
        options = Options(
            entries=tuple(arguments.entries),
            network=read_network_mode(arguments),
            command_mode=arguments.commands,
            timeout=arguments.timeout,
            track_progress=track_progress,
            launcher=arguments.launcher,
            confirmed_ids=tuple(confirmed_ids),
            should_move_pins=getattr(arguments, "pins", False),
            as_of=getattr(arguments, "as_of", None),
        )
        with open_draft(Path(), options, arguments.dry_run or is_read_only) as draft:
            # Only a run that holds the lock has cleaned up after a killed one.
            if error := find_half_written_error(draft.snapshots.subject):
                raise error
            yield draft


def check_and_save_draft(draft: "Draft", is_dry_run: bool) -> list[str]:
    """Check the draft, update the counts that it changes, and save it or print its diff.

    Return the lines that tell the user which counts could not be updated.
    """
    from tallymark.edit.draft_checks import check_and_refresh_draft

    stale_findings = check_and_refresh_draft(draft)
    save_or_print_diff(draft, is_dry_run, sys.stderr)
    return describe_stale_counts(stale_findings)


def save_or_print_diff(
    draft: "Draft", is_dry_run: bool, notes_stream: TextIO, paths_to_stage: Sequence[str] = ()
) -> None:
    """Print the diff on stdout in a dry run. Otherwise save the draft, and list what it fixed on `notes_stream`."""
    if is_dry_run:
        from tallymark.facts.leaks import LeakSearcher

        searcher = LeakSearcher(draft.record.config.disclosure, draft.record.config.timeout)
        for change in draft.changes:
            print_lines(change.format_diff(searcher.mask_text), sys.stdout)
        return
    from tallymark.session.command_inputs import is_head_dependent

    draft.save(paths_to_stage)
    print_lines(map(_describe_fix, draft.fixed_findings), notes_stream)
    fixed_ids = {finding.id for finding in draft.fixed_findings}
    fixed_claims = [claim for claim in draft.record.claims if claim.id in fixed_ids]
    head_dependent_ids = [claim.id for claim in fixed_claims if is_head_dependent(claim.command)]
    if head_dependent_ids:
        note = f"until you commit, `check` sees only what HEAD has in {format_list(head_dependent_ids)}"
        print_lines([note], notes_stream)


def describe_stale_counts(findings: Iterable[Finding]) -> list[str]:
    """Return a line for each count that a writer could not update, and a hint if trusting the clone would help."""
    findings = list(findings)
    lines = [
        f"not refreshed {finding.path}:{finding.line}: {finding.subject}: {finding.message}" for finding in findings
    ]
    if any(finding.hint == TRUST_HINT for finding in findings):
        lines.append(f"      = {TRUST_HINT}, and then `tallymark fix`")
    return lines


def _describe_fix(finding: Finding) -> str:
    if finding.actual is None:
        return f"fixed {finding.edits[0].path}: {finding.subject}: {finding.message}"
    if finding.about == BLOCK_VALUE:
        return f"fixed {finding.path}:{finding.line}: {finding.subject}: the block has the command's output now"
    old_value = shorten(finding.expected or "")
    keeps_style = finding.rule in ("marker", "pin", *STALE_RULES)
    new_value = finding.edits[0].text if keeps_style else finding.actual
    if finding.rule == "marker" and new_value[-1:].isdigit() and (unit := _UNIT.search(old_value)):
        new_value += unit[0]  # The edit leaves it in place.
    change = f"{old_value or 'nothing'} -> {new_value or 'nothing'}"
    return f"fixed {finding.path}:{finding.line}: {finding.subject}: {change}"
