"""`tallymark check`."""

import argparse
import gc
from pathlib import Path

from tallymark.commands.arguments import add_judging, add_shared, judging, options_of
from tallymark.commands.report_output import show
from tallymark.facts.query_parser import Parser
from tallymark.model.errors import Refusal
from tallymark.model.rules import FLAGS

_ORIGINAL = {
    "--amend": "the links between corrections",
    "--citations": "the commit citations",
    "--index": "the entries' fields, and the Index table",
    "--links": "the relative links",
    "--sections": "the SECTIONS line",
    "--extlinks": "the external links and the pins of pages; implies --online",
    "--secrets": "credentials, home folders and private addresses, in every tracked file",
}


def define(parser: Parser) -> None:
    add_shared(parser)
    parser.set_defaults(run=run)
    add_judging(parser)
    original = parser.add_argument_group("flags that run one check alone")
    original.add_argument("--numbering", action="append", default=[], metavar="SERIES", help="one series' numbering")
    for flag, checks in FLAGS.items():
        original.add_argument(flag, dest="checks", action="append_const", const=checks, help=_ORIGINAL[flag])


def run(arguments: argparse.Namespace) -> int:
    from tallymark.checker import run_check

    gc.set_threshold(5_000_000)  # All that a check makes, it keeps.
    checks = [name for names in arguments.checks or () for name in names]
    checks += (f"numbering:{series}" for series in arguments.numbering)
    if "external-link" in checks and arguments.offline:
        raise Refusal("--extlinks needs the network, and --offline forbids it", "leave one of them out")
    with options_of(arguments, checks=tuple(checks), **judging(arguments, online="external-link" in checks)) as options:
        report = run_check(Path(), options)
    return show([report], arguments.format)
