"""`tallymark check`."""

import argparse
import sys
from pathlib import Path
from typing import Any

from tallymark.commands.shared import options_of
from tallymark.facts.grammar import Parser
from tallymark.model.checks import FLAGS, RULES
from tallymark.model.findings import Refusal, Report
from tallymark.model.options import Network
from tallymark.output import text
from tallymark.output.terminal import wants_colour

_ORIGINAL = {
    "--amend": "the links between corrections",
    "--citations": "the commit citations",
    "--links": "the relative links",
    "--sections": "the SECTIONS line",
    "--extlinks": "the external links and the pins of pages; implies --online",
    "--secrets": "not in this version, and so an error",
}


def register(commands: Any, shared: Parser) -> None:
    summary = "test every claim in the record (the default)"
    parser = commands.add_parser("check", help=summary, description=summary, parents=[shared])
    parser.set_defaults(run=run)
    parser.add_argument("--format", choices=("text", "json"), default="text", help="how to print the report")
    parser.add_argument("--strict", action="store_true", help="fail on what is pending or skipped")
    parser.add_argument("--only", action="append", default=[], metavar="RULE,...", help=f"of {', '.join(RULES)}")
    parser.add_argument("--base", metavar="REV", help="the commit whose entries may not vanish; zeros name none")
    network = parser.add_mutually_exclusive_group()
    network.add_argument("--offline", action="store_true", help="fetch nothing, and skip what that leaves open")
    network.add_argument("--online", action="store_true", help="also read pages and external links, and refetch")
    original = parser.add_argument_group("flags that run one check alone")
    original.add_argument("--numbering", action="append", default=[], metavar="SERIES", help="one series' numbering")
    for flag, checks in FLAGS.items():
        original.add_argument(flag, dest="checks", action="append_const", const=checks, help=_ORIGINAL[flag])


def run(arguments: argparse.Namespace) -> int:
    from tallymark.checker import run_check

    checks = [name for names in arguments.checks or () for name in names]
    checks += (f"numbering:{series}" for series in arguments.numbering)
    if "external-link" in checks and arguments.offline:
        raise Refusal("--extlinks needs the network, and --offline forbids it", "leave one of them out")
    network: Network = "online" if arguments.online or "external-link" in checks else "default"
    with options_of(
        arguments,
        only=tuple(rule.strip() for rules in arguments.only for rule in rules.split(",")),
        checks=tuple(checks),
        strict=arguments.strict,
        base=arguments.base,
        network="offline" if arguments.offline else network,
    ) as options:
        report = run_check(Path(), options)
    return show(report, arguments.format)


def show(report: Report, format: str) -> int:
    if format == "json":
        from tallymark.output import json

        sys.stdout.write(json.render(report))
    else:
        sys.stdout.write(text.render(report, wants_colour(sys.stdout)))
    return report.exit
