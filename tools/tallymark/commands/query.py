"""`tallymark count`, `get`, `calc` and `age`: print one value, or say on stderr why there is none."""

import argparse
import sys
from pathlib import Path

from tallymark.commands.arguments import add_shared, options_of
from tallymark.facts.query_parser import Parser, define_query
from tallymark.output.terminal import inert
from tallymark.system.environment import mask_secrets
from tallymark.util.secret_detectors import masked


def define(parser: Parser) -> None:
    parser.set_defaults(run=run)
    for query in define_query(parser):
        add_shared(query)


def run(arguments: argparse.Namespace) -> int:
    from tallymark.facts.command_runner import Runner
    from tallymark.session.session import open_session

    with options_of(arguments) as options, open_session(Path(), options) as session:
        value = Runner(session.subject, recursive=True).answer(arguments, session.subject)
    value = mask_secrets(value)
    print(inert(value) if sys.stdout.isatty() else masked(value))
    return 0
