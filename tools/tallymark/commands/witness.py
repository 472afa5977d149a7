"""`tallymark witness`: plant faults in a copy of the repository, to show that each check can fail."""

import argparse
from dataclasses import replace
from pathlib import Path

from tallymark.commands.arguments import (
    add_as_of_argument,
    add_common_arguments,
    add_report_format_argument,
    open_options,
    read_network_mode,
)
from tallymark.commands.printing import print_reports
from tallymark.facts.query_parser import RaisingArgumentParser
from tallymark.model.findings import Report
from tallymark.model.options import Options


def configure_parser(parser: RaisingArgumentParser) -> None:
    parser.set_defaults(run=run)
    add_common_arguments(parser)
    add_report_format_argument(parser)
    add_as_of_argument(parser)
    parser.add_argument("--offline", action="store_true", help="fetch no commit or tag that an AT names")


def run(arguments: argparse.Namespace) -> int:
    from tallymark.checker import run_reporting_errors

    with open_options(arguments, network=read_network_mode(arguments), as_of=arguments.as_of) as options:
        report = run_reporting_errors(lambda: _build_report(options))
    return print_reports([report], arguments.format)


def _build_report(options: Options) -> Report:
    from tallymark.output.result_json import encode_witness_result
    from tallymark.output.result_tables import format_witness_results
    from tallymark.session.snapshots import open_snapshots
    from tallymark.witness.runner import witness_record

    with open_snapshots(Path(), options) as snapshots:
        report, results = witness_record(snapshots.subject)
    table, summary = format_witness_results(results)
    details = {"trials": [encode_witness_result(result) for result in results]}
    return replace(report, details=details, table=table, summary=summary, command="witness")
