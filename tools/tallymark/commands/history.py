"""`tallymark history`."""

import argparse
from pathlib import Path

from tallymark.commands.arguments import (
    add_as_of_argument,
    add_common_arguments,
    add_only_argument,
    add_report_format_argument,
    open_options,
    read_selected_rules,
)
from tallymark.commands.report_output import print_reports
from tallymark.facts.query_parser import RaisingArgumentParser
from tallymark.model.findings import Report


def define(parser: RaisingArgumentParser) -> None:
    add_common_arguments(parser, rev_help="end at this commit, not at HEAD")
    parser.set_defaults(run=run)
    parser.add_argument("--since", metavar="REV", help="start at this commit")
    add_report_format_argument(parser)
    add_only_argument(parser)
    add_as_of_argument(parser)
    parser.add_argument("--secrets", action="store_true", help="search every old file, and for identifiers too")
    parser.add_argument("--offline", action="store_true", help="fetch no cited commit")


def run(arguments: argparse.Namespace) -> int:
    from tallymark.checker import run_reporting_errors
    from tallymark.history.replay import replay_history
    from tallymark.output.result_json import encode_failure_span, encode_history_event
    from tallymark.output.result_tables import format_history_results
    from tallymark.session.snapshots import open_snapshots

    def report() -> Report:
        with open_snapshots(Path(), options) as snapshots:
            tip, days, checked, stretches, events, findings = replay_history(
                snapshots, arguments.since, arguments.secrets
            )
        details = {
            "commits": len(days),
            "spans": list(map(encode_failure_span, stretches)),
            "events": list(map(encode_history_event, events)),
        }
        table, summary = format_history_results(len(days), stretches, events)
        return Report(
            tuple(findings),
            tip,
            checked,
            details=details,
            table=table,
            summary=summary,
            success_message="no span is open",
        )

    network = "offline" if arguments.offline else "default"
    with open_options(
        arguments, network=network, only=read_selected_rules(arguments), as_of=arguments.as_of
    ) as options:
        found = run_reporting_errors(report)
    return print_reports([found], arguments.format)
