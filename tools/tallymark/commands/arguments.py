"""The arguments that several commands have in common."""

import argparse
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, nullcontext
from datetime import date
from typing import Any, get_args

from tallymark.commands.report_output import FORMATS
from tallymark.facts.query_parser import Parser
from tallymark.model.errors import Refusal
from tallymark.model.options import Commands, Options, Watch
from tallymark.model.rules import RULES
from tallymark.output.progress import Progress
from tallymark.output.terminal import inert
from tallymark.system.processes import callers

Run = Callable[[argparse.Namespace], int]


def add_command(group: Any, name: str, summary: str, run: Run) -> Parser:
    parser: Parser = group.add_parser(name, help=summary, description=summary)
    parser.set_defaults(run=run)
    return parser


def complain(refusal: Refusal, lead: str = "") -> None:
    place = f"{refusal.place}: " if refusal.place else ""
    print(f"tallymark: {inert(lead + place + refusal.message)}", file=sys.stderr)
    if refusal.hint:
        print(f"      = {inert(refusal.hint)}", file=sys.stderr)


def add_shared(
    parser: Parser, commands: Commands | None = None, rev: str = "read this commit alone, not the files on disk"
) -> None:
    parser.add_argument("--rev", help=rev)
    add_entries(parser)
    add_commands(parser, get_args(Commands), commands)
    add_timeout(parser)


def add_commands(parser: Parser, choices: Sequence[str], default: Commands | None = None) -> None:
    help = f"how shell commands run (default: {default or 'trust in a trusted clone, and else none'})"
    parser.add_argument("--commands", choices=choices, default=default, help=help)


def add_entries(parser: Parser) -> None:
    help = "a file or folder of entries; may repeat"
    parser.add_argument("--entries", action="append", default=[], metavar="PATH", help=help)


def add_dry_run(parser: Parser) -> None:
    parser.add_argument("--dry-run", action="store_true", help="print the changes as a diff, and write nothing")


def add_timeout(parser: Parser) -> None:
    help = "for one command, pattern or fetch (default: 60)"
    parser.add_argument("--timeout", type=float, metavar="SECONDS", help=help)


def day(text: str) -> date:
    try:
        return date.fromisoformat(text)
    except ValueError:
        raise argparse.ArgumentTypeError(f"`{text}` is no date such as 2026-03-01") from None


def add_as_of(parser: Parser) -> None:
    parser.add_argument("--as-of", type=day, metavar="DATE", help="the day on which to judge (default: today, in UTC)")


def add_format(parser: Parser) -> None:
    parser.add_argument("--format", choices=FORMATS, default="text", help="how to print the report")


def add_text_or_json(parser: Parser, what: str) -> None:
    parser.add_argument("--format", choices=("text", "json"), default="text", help=f"how to print {what}")


def add_only(parser: Parser) -> None:
    parser.add_argument("--only", action="append", default=[], metavar="RULE,...", help=f"of {', '.join(RULES)}")


def rules_in(arguments: argparse.Namespace) -> tuple[str, ...]:
    return tuple(rule.strip() for rules in arguments.only for rule in rules.split(","))


def add_judging(parser: Parser) -> None:
    add_format(parser)
    add_only(parser)
    add_conditions(parser)


def add_conditions(parser: Parser) -> None:
    add_as_of(parser)
    add = parser.add_argument
    add("--strict", action="store_true", help="fail on what is pending or skipped")
    add("--base", metavar="REV", help="the commit whose entries may not vanish; empty or zeros for the usual one")
    network = parser.add_mutually_exclusive_group()
    network.add_argument("--offline", action="store_true", help="fetch nothing, and skip what that leaves open")
    network.add_argument("--online", action="store_true", help="also read pages and external links, and refetch")


def judging(arguments: argparse.Namespace, online: bool = False) -> dict[str, Any]:
    """The options that `add_judging` gave arguments for."""
    return {"only": rules_in(arguments), **conditions(arguments, online)}


def conditions(arguments: argparse.Namespace, online: bool = False) -> dict[str, Any]:
    return {
        "strict": arguments.strict,
        "base": arguments.base,
        "as_of": arguments.as_of,
        "network": "offline" if arguments.offline else "online" if arguments.online or online else "default",
    }


@contextmanager
def progress() -> Iterator[Watch]:
    with Progress(sys.stderr) as shown:
        # To the checker whose command started this one, words on stderr would be a complaint.
        yield nullcontext if callers() else shown.watch


@contextmanager
def options_of(arguments: argparse.Namespace, **more: Any) -> Iterator[Options]:
    """The options, with progress shown for as long as they are in use."""
    with progress() as watch:
        yield Options(
            rev=arguments.rev,
            entries=tuple(arguments.entries),
            commands=arguments.commands,
            timeout=arguments.timeout,
            watch=watch,
            launcher=arguments.launcher,
            **more,
        )
