"""`tallymark count`, `get`, `calc` and `age`: print one value, or say on stderr why there is none."""

import argparse
import sys
from pathlib import Path

from tallymark.commands.arguments import add_common_arguments, open_options
from tallymark.facts.query_parser import RaisingArgumentParser, add_query_arguments
from tallymark.output.terminal import escape_for_terminal
from tallymark.system.environment import mask_environment_secrets
from tallymark.util.secret_detectors import mask_secrets


def configure_parser(parser: RaisingArgumentParser) -> None:
    parser.set_defaults(run=run)
    for query_parser in add_query_arguments(parser):
        add_common_arguments(query_parser)


def run(arguments: argparse.Namespace) -> int:
    from tallymark.facts.command_runner import CommandRunner
    from tallymark.session.snapshots import open_snapshots

    with open_options(arguments) as options, open_snapshots(Path(), options) as snapshots:
        value = CommandRunner(snapshots.subject, allow_recursion=True).run_query(arguments, snapshots.subject)
    value = mask_environment_secrets(value)
    print(escape_for_terminal(value) if sys.stdout.isatty() else mask_secrets(value))
    return 0
