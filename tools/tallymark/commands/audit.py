"""`tallymark audit`: compare what an agent said that it did with the calls in its transcript."""

import argparse
from pathlib import Path

from tallymark.commands.arguments import add_report_format_argument
from tallymark.commands.printing import print_reports, show_progress
from tallymark.facts.query_parser import RaisingArgumentParser
from tallymark.model.findings import Report


def configure_parser(parser: RaisingArgumentParser) -> None:
    parser.set_defaults(run=run)
    help = "a transcript, or a folder to search, such as ~/.claude/projects or ~/.codex/sessions"
    parser.add_argument("paths", nargs="+", type=Path, metavar="PATH", help=help)
    help = "also count the dispatches in a repository's receipts, or in a cc-safe-setup log; may repeat"
    parser.add_argument("--receipts", action="append", default=[], type=Path, metavar="PATH", help=help)
    parser.add_argument("--strict", action="store_true", help="fail on what is pending or skipped")
    add_report_format_argument(parser)


def run(arguments: argparse.Namespace) -> int:
    from dataclasses import replace

    from tallymark.agents.audit.runner import audit_transcripts
    from tallymark.agents.audit.settings import load_audit_settings
    from tallymark.checker import apply_strict_mode, run_reporting_errors

    def build_report() -> Report:
        settings = load_audit_settings(Path(), arguments.receipts)
        return audit_transcripts(arguments.paths, settings, track_progress)

    with show_progress() as track_progress:
        report = run_reporting_errors(build_report)
    if arguments.strict:
        report = replace(report, findings=tuple(map(apply_strict_mode, report.findings)))
    return print_reports([report], arguments.format)
