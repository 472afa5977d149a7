"""`tallymark fix`."""

import argparse
import sys
from dataclasses import replace
from pathlib import Path

from tallymark.commands.writers import add_writing, draft_for, finish
from tallymark.facts.grammar import Parser
from tallymark.model.wording import counted
from tallymark.output import text
from tallymark.output.terminal import wants_colour


def define(parser: Parser) -> None:
    add_writing(parser, run)


def run(arguments: argparse.Namespace) -> int:
    from tallymark.checker import run_check
    from tallymark.writing.fixing import fix

    with draft_for(arguments) as draft:
        report = fix(draft)
        finish(draft, arguments.dry_run, sys.stdout)
        if arguments.dry_run:
            report = replace(report, findings=tuple(found for found in report.findings if not found.edits))
        elif draft.changes:
            report = run_check(Path(), draft.session.options)
    stream = sys.stderr if arguments.dry_run else sys.stdout
    left = [found for found in report.findings if found.status == "fail"]
    unrun = [found for found in report.findings if found.rule == "claim" and found.status in ("pending", "skip")]
    if left or unrun:
        stream.write("\n" * bool(draft.mended) + text.findings([*left, *unrun], wants_colour(stream)))
    done = f"{counted(len(draft.mended), 'finding')} {'to mend' if arguments.dry_run else 'mended'}"
    rest = counted(len(left), "failure") if left else "no failure"
    print(f"{done if draft.mended else 'nothing to mend'}, {rest} left", file=stream)
    return 1 if left else 0
