"""`tallymark fix`."""

import argparse
import sys
from pathlib import Path

from tallymark.commands.edit_support import add_edit_arguments, open_command_draft, save_or_print_diff
from tallymark.facts.query_parser import RaisingArgumentParser
from tallymark.output import text
from tallymark.output.terminal import should_use_colour
from tallymark.util.text import format_count


def define(parser: RaisingArgumentParser) -> None:
    add_edit_arguments(parser, run)
    help = "fix only these rows and their markers, also where a number becomes 0 or text"
    parser.add_argument("ids", nargs="*", metavar="ID", help=help)


def run(arguments: argparse.Namespace) -> int:
    from tallymark.checker import run_check
    from tallymark.edit.fix import apply_suggested_fixes, explain_skipped_fixes

    with open_command_draft(arguments, confirmed=arguments.ids) as draft:
        report, left_rows = apply_suggested_fixes(draft)
        save_or_print_diff(draft, arguments.dry_run, sys.stdout)
        if draft.changes and not arguments.dry_run:
            report = run_check(Path(), draft.snapshots.session.options)
    fixed = set(draft.fixed_findings) if arguments.dry_run else set()
    findings = explain_skipped_fixes([found for found in report.findings if found not in fixed], left_rows)
    stream = sys.stderr if arguments.dry_run else sys.stdout
    left = [found for found in findings if found.status == "fail"]
    unrun = [found for found in findings if found.rule == "claim" and found.status in ("pending", "skip")]
    if left or unrun:
        stream.write(
            "\n" * bool(draft.fixed_findings) + text.format_findings([*left, *unrun], should_use_colour(stream))
        )
    done = f"{format_count(len(draft.fixed_findings), 'finding')} {'to fix' if arguments.dry_run else 'fixed'}"
    rest = format_count(len(left), "failure") if left else "no failure"
    print(f"{done if draft.fixed_findings else 'nothing to fix'}, {rest} left", file=stream)
    return 1 if left else 0
