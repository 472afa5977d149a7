"""`tallymark verify`: check a fresh clone of each URL, running none of its code by default."""

import argparse

from tallymark.commands.arguments import add_check_arguments, add_common_arguments, open_options, read_check_options
from tallymark.commands.printing import print_reports
from tallymark.facts.query_parser import RaisingArgumentParser


def configure_parser(parser: RaisingArgumentParser) -> None:
    parser.set_defaults(run=run)
    add_common_arguments(parser, default_command_mode="none", rev_help="read this commit, not the default branch")
    parser.add_argument("urls", nargs="+", metavar="URL", help="what `git clone` takes, or owner/name for GitHub")
    add_check_arguments(parser)


def run(arguments: argparse.Namespace) -> int:
    from tallymark.verify import verify_repositories

    with open_options(arguments, **read_check_options(arguments)) as options:
        reports = verify_repositories(arguments.urls, options)
    return print_reports(reports, arguments.format)
