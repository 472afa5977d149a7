"""`tallymark verify`."""

import argparse
from typing import Any

from tallymark.commands.reports import show
from tallymark.commands.shared import add_judging, judging, options_of, shared_arguments


def register(commands: Any) -> None:
    summary = "clone someone's repository afresh and check it, running none of its code unless you ask"
    shared = shared_arguments("none", "read this commit, not the default branch")
    parser = commands.add_parser("verify", help=summary, description=summary, parents=[shared])
    parser.set_defaults(run=run)
    parser.add_argument("urls", nargs="+", metavar="URL", help="what `git clone` takes, or owner/name for GitHub")
    add_judging(parser)


def run(arguments: argparse.Namespace) -> int:
    from tallymark.gates.verify import verify

    with options_of(arguments, **judging(arguments)) as options:
        reports = verify(arguments.urls, options)
    return show(reports, arguments.format)
