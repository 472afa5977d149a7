"""`tallymark verify`."""

import argparse

from tallymark.commands.arguments import add_judging, add_shared, judging, options_of
from tallymark.commands.report_output import show
from tallymark.facts.query_parser import Parser


def define(parser: Parser) -> None:
    add_shared(parser, "none", "read this commit, not the default branch")
    parser.set_defaults(run=run)
    parser.add_argument("urls", nargs="+", metavar="URL", help="what `git clone` takes, or owner/name for GitHub")
    add_judging(parser)


def run(arguments: argparse.Namespace) -> int:
    from tallymark.verify import verify

    with options_of(arguments, **judging(arguments)) as options:
        reports = verify(arguments.urls, options)
    return show(reports, arguments.format)
