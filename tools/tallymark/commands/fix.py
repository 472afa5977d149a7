"""`tallymark fix`."""

import argparse
import sys
from pathlib import Path

from tallymark.commands.edit_support import add_writing, draft_for, finish
from tallymark.facts.query_parser import Parser
from tallymark.output import text
from tallymark.output.terminal import wants_colour
from tallymark.util.text import counted


def define(parser: Parser) -> None:
    add_writing(parser, run)
    help = "fix only these rows and their markers, also where a number becomes 0 or text"
    parser.add_argument("ids", nargs="*", metavar="ID", help=help)


def run(arguments: argparse.Namespace) -> int:
    from tallymark.checker import run_check
    from tallymark.edit.fix import explain_left, fix

    with draft_for(arguments, confirmed=arguments.ids) as draft:
        report, left_rows = fix(draft)
        finish(draft, arguments.dry_run, sys.stdout)
        if draft.changes and not arguments.dry_run:
            report = run_check(Path(), draft.session.options)
    mended = set(draft.mended) if arguments.dry_run else set()
    findings = explain_left([found for found in report.findings if found not in mended], left_rows)
    stream = sys.stderr if arguments.dry_run else sys.stdout
    left = [found for found in findings if found.status == "fail"]
    unrun = [found for found in findings if found.rule == "claim" and found.status in ("pending", "skip")]
    if left or unrun:
        stream.write("\n" * bool(draft.mended) + text.findings([*left, *unrun], wants_colour(stream)))
    done = f"{counted(len(draft.mended), 'finding')} {'to mend' if arguments.dry_run else 'mended'}"
    rest = counted(len(left), "failure") if left else "no failure"
    print(f"{done if draft.mended else 'nothing to mend'}, {rest} left", file=stream)
    return 1 if left else 0
