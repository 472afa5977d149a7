"""`tallymark witness`."""

import argparse
from dataclasses import replace
from pathlib import Path

from tallymark.commands.arguments import add_as_of, add_format, add_shared, options_of
from tallymark.commands.report_output import show
from tallymark.facts.query_parser import Parser
from tallymark.model.findings import Report


def define(parser: Parser) -> None:
    add_shared(parser)
    parser.set_defaults(run=run)
    add_format(parser)
    add_as_of(parser)
    parser.add_argument("--offline", action="store_true", help="fetch no commit or tag that an AT names")


def run(arguments: argparse.Namespace) -> int:
    from tallymark.checker import reporting
    from tallymark.output.result_json import encode_witness_result
    from tallymark.output.witness_tables import witnessed
    from tallymark.session.session import open_session
    from tallymark.witness.runner import witness

    def tried() -> Report:
        with open_session(Path(), options) as session:
            report, trials = witness(session.subject)
        table, summary = witnessed(trials)
        return replace(
            report, details={"trials": list(map(encode_witness_result, trials))}, table=table, summary=summary
        )

    with options_of(arguments, network="offline" if arguments.offline else "default", as_of=arguments.as_of) as options:
        report = reporting(tried)
    return show([report], arguments.format)
