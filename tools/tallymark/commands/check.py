"""`tallymark check`: run the rules on the record, and print the report."""

import argparse
import gc
from contextlib import suppress
from pathlib import Path

from tallymark.commands.arguments import add_check_arguments, add_common_arguments, open_options, read_check_options
from tallymark.commands.printing import print_error, print_reports
from tallymark.facts.query_parser import RaisingArgumentParser
from tallymark.model.errors import CheckError
from tallymark.model.rules import CHECKS_BY_FLAG
from tallymark.system.processes import list_parent_runs

_HELP_BY_FLAG = {
    "--amend": "the links between corrections",
    "--citations": "the commit citations",
    "--index": "the entries' fields, and the indexes",
    "--links": "the relative links",
    "--receipt": "the sealed sections",
    "--sections": "the SECTIONS line",
    "--extlinks": "the external links and the pins of pages; implies --online",
    "--secrets": "credentials, home folders and private addresses, in every tracked file",
}


def configure_parser(parser: RaisingArgumentParser) -> None:
    parser.set_defaults(run=run)
    add_common_arguments(parser)
    add_check_arguments(parser)
    group = parser.add_argument_group("flags that run one check alone")
    group.add_argument("--numbering", action="append", default=[], metavar="SERIES", help="one series' numbering")
    for flag, checks in CHECKS_BY_FLAG.items():
        group.add_argument(flag, dest="checks", action="append_const", const=checks, help=_HELP_BY_FLAG[flag])


def run(arguments: argparse.Namespace) -> int:
    from tallymark.checker import run_check

    gc.set_threshold(5_000_000)  # A check keeps nearly every object that it makes, so collecting is wasted time.
    checks = [name for names in arguments.checks or () for name in names]
    checks += (f"numbering:{series}" for series in arguments.numbering)
    if "external-link" in checks:
        if arguments.offline:
            raise CheckError("--extlinks needs the network, and --offline forbids it", "leave one of them out")
        arguments.online = True
    with open_options(arguments, checks=tuple(checks), **read_check_options(arguments)) as options:
        report = run_check(Path(), options)
    exit_code = print_reports([report], arguments.format)
    if arguments.format == "text":
        _warn_of_displaced_hook()
    return exit_code


def _warn_of_displaced_hook() -> None:
    """Say so if another tool has put the pre-push hook out of action. The verdict does not depend on it."""
    with suppress(OSError, CheckError):
        git_settings = Path(".git", "config").read_bytes()
        if b"hook = true" in git_settings and not list_parent_runs():
            from tallymark.hooks.displacement import find_displacement

            if notice := find_displacement(Path(), git_settings):
                print_error(notice)
