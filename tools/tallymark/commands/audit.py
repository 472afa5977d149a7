"""`tallymark audit`."""

import argparse
from pathlib import Path

from tallymark.commands.arguments import add_format, progress
from tallymark.commands.report_output import show
from tallymark.facts.query_parser import Parser


def define(parser: Parser) -> None:
    parser.set_defaults(run=run)
    help = "a transcript, or a folder to search, such as ~/.claude/projects or ~/.codex/sessions"
    parser.add_argument("paths", nargs="+", type=Path, metavar="PATH", help=help)
    help = "also count the dispatches in a repository's receipts, or in a cc-safe-setup log; may repeat"
    parser.add_argument("--receipts", action="append", default=[], type=Path, metavar="PATH", help=help)
    parser.add_argument("--strict", action="store_true", help="fail on what is pending or skipped")
    add_format(parser)


def run(arguments: argparse.Namespace) -> int:
    from dataclasses import replace

    from tallymark.agents.audit.runner import audit
    from tallymark.agents.audit.settings import setting_for
    from tallymark.checker import reporting, strictly

    with progress() as watch:
        report = reporting(lambda: audit(arguments.paths, setting_for(Path(), arguments.receipts), watch))
    if arguments.strict:
        report = replace(report, findings=tuple(map(strictly, report.findings)))
    return show([report], arguments.format)
