"""`tallymark verify`."""

import argparse

from tallymark.commands.arguments import add_check_arguments, add_common_arguments, open_options, read_check_options
from tallymark.commands.report_output import print_reports
from tallymark.facts.query_parser import RaisingArgumentParser


def define(parser: RaisingArgumentParser) -> None:
    add_common_arguments(parser, "none", "read this commit, not the default branch")
    parser.set_defaults(run=run)
    parser.add_argument("urls", nargs="+", metavar="URL", help="what `git clone` takes, or owner/name for GitHub")
    add_check_arguments(parser)


def run(arguments: argparse.Namespace) -> int:
    from tallymark.verify import verify_repositories

    with open_options(arguments, **read_check_options(arguments)) as options:
        reports = verify_repositories(arguments.urls, options)
    return print_reports(reports, arguments.format)
