"""`tallymark fix`: apply the edits that the rules suggest, and print the failures that remain."""

import argparse
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import TextIO

from tallymark.commands.edit_support import add_edit_arguments, open_command_draft, save_or_print_diff
from tallymark.facts.query_parser import RaisingArgumentParser
from tallymark.model.findings import Finding
from tallymark.output import text
from tallymark.output.terminal import should_use_colour
from tallymark.util.text import format_count


def configure_parser(parser: RaisingArgumentParser) -> None:
    parser.set_defaults(run=run)
    add_edit_arguments(parser)
    help = "also move each pin of a file to the version that the file has now, with its markers"
    parser.add_argument("--pins", action="store_true", help=help)
    help = "fix only these rows and their markers, also where a number becomes 0 or text"
    parser.add_argument("ids", nargs="*", metavar="ID", help=help)


def run(arguments: argparse.Namespace) -> int:
    from tallymark.checker import run_check
    from tallymark.edit.fix import apply_suggested_fixes

    with open_command_draft(arguments, confirmed_ids=arguments.ids) as draft:
        report, skipped_fixes = apply_suggested_fixes(draft)
        save_or_print_diff(draft, arguments.dry_run, sys.stdout)
        if draft.changes and not arguments.dry_run:
            report = run_check(Path(), draft.snapshots.session.options)
    findings = list(report.findings)
    if arguments.dry_run:  # The check was not run again, so the report still has what would be fixed.
        fixed_findings = set(draft.fixed_findings)
        findings = [finding for finding in findings if finding not in fixed_findings]
    findings = skipped_fixes.explain(findings)
    failures = [finding for finding in findings if finding.status == "fail"]
    unchecked_rows = [finding for finding in findings if _is_unchecked_row(finding, arguments.pins)]

    stream = sys.stderr if arguments.dry_run else sys.stdout
    _print_findings([*failures, *unchecked_rows], stream, needs_blank_line=bool(draft.fixed_findings))
    print(_format_summary(len(draft.fixed_findings), len(failures), arguments.dry_run), file=stream)
    return 1 if failures else 0


def _is_unchecked_row(finding: Finding, should_move_pins: bool) -> bool:
    """Tell whether a finding is about a row that would have been fixed if it could have been checked."""
    is_fixable = finding.rule == "claim" or (finding.rule == "pin" and should_move_pins)
    return is_fixable and finding.status in ("pending", "skip")


def _print_findings(findings: Sequence[Finding], stream: TextIO, needs_blank_line: bool) -> None:
    if not findings:
        return
    if needs_blank_line:
        stream.write("\n")
    stream.write(text.format_findings(findings, should_use_colour(stream)))


def _format_summary(fixed_count: int, failure_count: int, is_dry_run: bool) -> str:
    remaining = format_count(failure_count, "failure") if failure_count else "no failure"
    if not fixed_count:
        return f"nothing to fix, {remaining} left"
    verb = "to fix" if is_dry_run else "fixed"
    return f"{format_count(fixed_count, 'finding')} {verb}, {remaining} left"
