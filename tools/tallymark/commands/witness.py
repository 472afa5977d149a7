"""`tallymark witness`."""

import argparse
from dataclasses import replace
from pathlib import Path

from tallymark.commands.arguments import (
    add_as_of_argument,
    add_common_arguments,
    add_report_format_argument,
    open_options,
)
from tallymark.commands.report_output import print_reports
from tallymark.facts.query_parser import RaisingArgumentParser
from tallymark.model.findings import Report


def define(parser: RaisingArgumentParser) -> None:
    add_common_arguments(parser)
    parser.set_defaults(run=run)
    add_report_format_argument(parser)
    add_as_of_argument(parser)
    parser.add_argument("--offline", action="store_true", help="fetch no commit or tag that an AT names")


def run(arguments: argparse.Namespace) -> int:
    from tallymark.checker import run_reporting_errors
    from tallymark.output.result_json import encode_witness_result
    from tallymark.output.result_tables import format_witness_results
    from tallymark.session.snapshots import open_snapshots
    from tallymark.witness.runner import witness_record

    def tried() -> Report:
        with open_snapshots(Path(), options) as snapshots:
            report, trials = witness_record(snapshots.subject)
        table, summary = format_witness_results(trials)
        return replace(
            report, details={"trials": list(map(encode_witness_result, trials))}, table=table, summary=summary
        )

    with open_options(
        arguments, network="offline" if arguments.offline else "default", as_of=arguments.as_of
    ) as options:
        report = run_reporting_errors(tried)
    return print_reports([report], arguments.format)
