"""`tallymark history`."""

import argparse
from pathlib import Path

from tallymark.commands.arguments import add_as_of, add_format, add_only, add_shared, options_of, rules_in
from tallymark.commands.report_output import show
from tallymark.facts.query_parser import Parser
from tallymark.model.findings import Report


def define(parser: Parser) -> None:
    add_shared(parser, rev="end at this commit, not at HEAD")
    parser.set_defaults(run=run)
    parser.add_argument("--since", metavar="REV", help="start at this commit")
    add_format(parser)
    add_only(parser)
    add_as_of(parser)
    parser.add_argument("--secrets", action="store_true", help="search every old file, and for identifiers too")
    parser.add_argument("--offline", action="store_true", help="fetch no cited commit")


def run(arguments: argparse.Namespace) -> int:
    from tallymark.checker import reporting
    from tallymark.history.replay import replay
    from tallymark.output.result_json import encode_failure_span, encode_history_event
    from tallymark.output.witness_tables import replayed
    from tallymark.session.session import open_session

    def report() -> Report:
        with open_session(Path(), options) as session:
            tip, days, checked, stretches, events, findings = replay(session, arguments.since, arguments.secrets)
        details = {
            "commits": len(days),
            "spans": list(map(encode_failure_span, stretches)),
            "events": list(map(encode_history_event, events)),
        }
        table, summary = replayed(len(days), stretches, events)
        return Report(
            tuple(findings), tip, checked, details=details, table=table, summary=summary, all_clear="no span is open"
        )

    network = "offline" if arguments.offline else "default"
    with options_of(arguments, network=network, only=rules_in(arguments), as_of=arguments.as_of) as options:
        found = reporting(report)
    return show([found], arguments.format)
