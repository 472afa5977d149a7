"""Define the arguments that several commands share, and turn them into Options."""

import argparse
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from datetime import date
from typing import Any, get_args

from tallymark.commands.printing import REPORT_FORMATS, show_progress
from tallymark.facts.query_parser import RaisingArgumentParser
from tallymark.model.options import CommandMode, NetworkMode, Options
from tallymark.model.rules import CHECKS_BY_RULE

CommandHandler = Callable[[argparse.Namespace], int]


def add_subcommand(subparsers: Any, name: str, summary: str, run: CommandHandler) -> RaisingArgumentParser:
    """Add an action, such as the `install` of `hook install`, and return its parser."""
    parser: RaisingArgumentParser = subparsers.add_parser(name, help=summary, description=summary)
    parser.set_defaults(run=run)
    return parser


def add_common_arguments(
    parser: RaisingArgumentParser,
    default_command_mode: CommandMode | None = None,
    rev_help: str = "read this commit alone, not the files on disk",
) -> None:
    """Add the arguments that `open_options` reads."""
    parser.add_argument("--rev", help=rev_help)
    add_entries_argument(parser)
    add_commands_argument(parser, get_args(CommandMode), default_command_mode)
    add_timeout_argument(parser)


def add_check_arguments(parser: RaisingArgumentParser) -> None:
    """Add --format and the arguments that `read_check_options` reads."""
    add_report_format_argument(parser)
    add_only_argument(parser)
    add_condition_arguments(parser)


def add_condition_arguments(parser: RaisingArgumentParser) -> None:
    """Add the arguments that set the conditions of a check: its date, strictness, base and use of the network."""
    add_as_of_argument(parser)
    parser.add_argument("--strict", action="store_true", help="fail on what is pending or skipped")
    parser.add_argument(
        "--base", metavar="REV", help="the commit whose entries may not vanish; empty or zeros for the usual one"
    )
    network = parser.add_mutually_exclusive_group()
    network.add_argument("--offline", action="store_true", help="use no network: believe the cache, and skip the rest")
    network.add_argument("--online", action="store_true", help="also check external links, and ask if HEAD is pushed")


def add_commands_argument(
    parser: RaisingArgumentParser, choices: Sequence[str], default: CommandMode | None = None
) -> None:
    help = f"how shell commands run (default: {default or 'trust in a trusted clone, and else none'})"
    parser.add_argument("--commands", choices=choices, default=default, help=help)


def add_entries_argument(parser: RaisingArgumentParser) -> None:
    help = "a file or folder of entries; may repeat"
    parser.add_argument("--entries", action="append", default=[], metavar="PATH", help=help)


def add_dry_run_argument(parser: RaisingArgumentParser) -> None:
    parser.add_argument("--dry-run", action="store_true", help="print the changes as a diff, and write nothing")


def add_timeout_argument(parser: RaisingArgumentParser) -> None:
    help = "for one command, pattern or fetch (default: 60)"
    parser.add_argument("--timeout", type=float, metavar="SECONDS", help=help)


def add_as_of_argument(parser: RaisingArgumentParser) -> None:
    help = "the day against which to check expiry (default: today, in UTC)"
    parser.add_argument("--as-of", type=parse_date_argument, metavar="DATE", help=help)


def add_report_format_argument(parser: RaisingArgumentParser) -> None:
    parser.add_argument("--format", choices=REPORT_FORMATS, default="text", help="how to print the report")


def add_text_or_json_argument(parser: RaisingArgumentParser, subject: str) -> None:
    parser.add_argument("--format", choices=("text", "json"), default="text", help=f"how to print {subject}")


def add_only_argument(parser: RaisingArgumentParser) -> None:
    help = f"of {', '.join(CHECKS_BY_RULE)}"
    parser.add_argument("--only", action="append", default=[], metavar="RULE,...", help=help)


def parse_date_argument(text: str) -> date:
    """Parse an ISO date for argparse."""
    try:
        return date.fromisoformat(text)
    except ValueError:
        raise argparse.ArgumentTypeError(f"`{text}` is no date such as 2026-03-01") from None


def read_selected_rules(arguments: argparse.Namespace) -> tuple[str, ...]:
    """Return the rule names of every --only, each of which may be a comma-separated list."""
    return tuple(rule.strip() for rules in arguments.only for rule in rules.split(","))


def read_network_mode(arguments: argparse.Namespace) -> NetworkMode:
    """Return the mode that --offline selects, or --online in a command that has it."""
    if arguments.offline:
        return "offline"
    if getattr(arguments, "online", False):
        return "online"
    return "default"


def read_check_options(arguments: argparse.Namespace) -> dict[str, Any]:
    """Return the fields of Options that the arguments of `add_check_arguments` set."""
    return {"only": read_selected_rules(arguments), **read_condition_options(arguments)}


def read_condition_options(arguments: argparse.Namespace) -> dict[str, Any]:
    """Return the fields of Options that the arguments of `add_condition_arguments` set."""
    return {
        "strict": arguments.strict,
        "base": arguments.base,
        "as_of": arguments.as_of,
        "network": read_network_mode(arguments),
    }


@contextmanager
def open_options(arguments: argparse.Namespace, **other_fields: Any) -> Iterator[Options]:
    """Yield Options built from the common arguments, and show progress until the block ends."""
    with show_progress() as track_progress:
        yield Options(
            rev=arguments.rev,
            entries=tuple(arguments.entries),
            command_mode=arguments.commands,
            timeout=arguments.timeout,
            track_progress=track_progress,
            launcher=arguments.launcher,
            **other_fields,
        )
