"""`tallymark history`: check earlier commits, and report how long each failure lasted."""

import argparse
from pathlib import Path

from tallymark.commands.arguments import (
    add_as_of_argument,
    add_common_arguments,
    add_only_argument,
    add_report_format_argument,
    open_options,
    read_network_mode,
    read_selected_rules,
)
from tallymark.commands.printing import print_reports
from tallymark.facts.query_parser import RaisingArgumentParser
from tallymark.model.findings import Report
from tallymark.model.options import Options


def configure_parser(parser: RaisingArgumentParser) -> None:
    parser.set_defaults(run=run)
    add_common_arguments(parser, rev_help="end at this commit, not at HEAD")
    parser.add_argument("--since", metavar="REV", help="start at this commit")
    add_report_format_argument(parser)
    add_only_argument(parser)
    add_as_of_argument(parser)
    parser.add_argument("--secrets", action="store_true", help="search every old file, and for identifiers too")
    parser.add_argument("--offline", action="store_true", help="fetch no cited commit")


def run(arguments: argparse.Namespace) -> int:
    from tallymark.checker import run_reporting_errors

    network = read_network_mode(arguments)
    rules = read_selected_rules(arguments)
    with open_options(arguments, network=network, only=rules, as_of=arguments.as_of) as options:
        report = run_reporting_errors(lambda: _build_report(options, arguments.since, arguments.secrets))
    return print_reports([report], arguments.format)


def _build_report(options: Options, since: str | None, use_widest_scope: bool) -> Report:
    from tallymark.history.replay import replay_history
    from tallymark.output.result_json import encode_failure_span, encode_history_event
    from tallymark.output.result_tables import format_history_results
    from tallymark.session.snapshots import open_snapshots

    with open_snapshots(Path(), options) as snapshots:
        history = replay_history(snapshots, since, use_widest_scope)
    commit_count = len(history.dates_by_commit)
    table, summary = format_history_results(commit_count, history.failure_spans, history.events)
    return Report(
        findings=tuple(history.findings),
        command="history",
        commit=history.tip,
        checked=history.checked,
        details={
            "commits": commit_count,
            "spans": [encode_failure_span(span) for span in history.failure_spans],
            "events": [encode_history_event(event) for event in history.events],
        },
        table=table,
        summary=summary,
        success_message="no span is open",
    )
