"""The arguments that several commands have in common."""

import argparse
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, nullcontext
from datetime import date
from typing import Any, get_args

from tallymark.commands.report_output import REPORT_FORMATS
from tallymark.facts.query_parser import RaisingArgumentParser
from tallymark.model.errors import CheckError
from tallymark.model.options import CommandMode, Options, ProgressTracker
from tallymark.model.rules import CHECKS_BY_RULE
from tallymark.output.progress import ProgressDisplay
from tallymark.output.terminal import escape_for_terminal
from tallymark.system.processes import list_parent_runs

CommandHandler = Callable[[argparse.Namespace], int]


def add_subcommand(group: Any, name: str, summary: str, run: CommandHandler) -> RaisingArgumentParser:
    parser: RaisingArgumentParser = group.add_parser(name, help=summary, description=summary)
    parser.set_defaults(run=run)
    return parser


def print_error(refusal: CheckError, lead: str = "") -> None:
    place = f"{refusal.place}: " if refusal.place else ""
    print(f"tallymark: {escape_for_terminal(lead + place + refusal.message)}", file=sys.stderr)
    if refusal.hint:
        print(f"      = {escape_for_terminal(refusal.hint)}", file=sys.stderr)


def add_common_arguments(
    parser: RaisingArgumentParser,
    commands: CommandMode | None = None,
    rev_help: str = "read this commit alone, not the files on disk",
) -> None:
    parser.add_argument("--rev", help=rev_help)
    add_entries_argument(parser)
    add_commands_argument(parser, get_args(CommandMode), commands)
    add_timeout_argument(parser)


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


def parse_date_argument(text: str) -> date:
    try:
        return date.fromisoformat(text)
    except ValueError:
        raise argparse.ArgumentTypeError(f"`{text}` is no date such as 2026-03-01") from None


def add_as_of_argument(parser: RaisingArgumentParser) -> None:
    parser.add_argument(
        "--as-of", type=parse_date_argument, metavar="DATE", help="the day on which to judge (default: today, in UTC)"
    )


def add_report_format_argument(parser: RaisingArgumentParser) -> None:
    parser.add_argument("--format", choices=REPORT_FORMATS, default="text", help="how to print the report")


def add_text_or_json_argument(parser: RaisingArgumentParser, what: str) -> None:
    parser.add_argument("--format", choices=("text", "json"), default="text", help=f"how to print {what}")


def add_only_argument(parser: RaisingArgumentParser) -> None:
    parser.add_argument(
        "--only", action="append", default=[], metavar="RULE,...", help=f"of {', '.join(CHECKS_BY_RULE)}"
    )


def read_selected_rules(arguments: argparse.Namespace) -> tuple[str, ...]:
    return tuple(rule.strip() for rules in arguments.only for rule in rules.split(","))


def add_check_arguments(parser: RaisingArgumentParser) -> None:
    add_report_format_argument(parser)
    add_only_argument(parser)
    add_condition_arguments(parser)


def add_condition_arguments(parser: RaisingArgumentParser) -> None:
    add_as_of_argument(parser)
    add = parser.add_argument
    add("--strict", action="store_true", help="fail on what is pending or skipped")
    add("--base", metavar="REV", help="the commit whose entries may not vanish; empty or zeros for the usual one")
    network = parser.add_mutually_exclusive_group()
    network.add_argument("--offline", action="store_true", help="fetch nothing, and skip what that leaves open")
    network.add_argument("--online", action="store_true", help="also read pages and external links, and refetch")


def read_check_options(arguments: argparse.Namespace, online: bool = False) -> dict[str, Any]:
    """The options that `add_judging` gave arguments for."""
    return {"only": read_selected_rules(arguments), **read_condition_options(arguments, online)}


def read_condition_options(arguments: argparse.Namespace, online: bool = False) -> dict[str, Any]:
    return {
        "strict": arguments.strict,
        "base": arguments.base,
        "as_of": arguments.as_of,
        "network": "offline" if arguments.offline else "online" if arguments.online or online else "default",
    }


@contextmanager
def show_progress() -> Iterator[ProgressTracker]:
    with ProgressDisplay(sys.stderr) as shown:
        # To the checker whose command started this one, words on stderr would be a complaint.
        yield nullcontext if list_parent_runs() else shown.watch


@contextmanager
def open_options(arguments: argparse.Namespace, **more: Any) -> Iterator[Options]:
    """The options, with progress shown for as long as they are in use."""
    with show_progress() as watch:
        yield Options(
            rev=arguments.rev,
            entries=tuple(arguments.entries),
            command_mode=arguments.commands,
            timeout=arguments.timeout,
            track_progress=watch,
            launcher=arguments.launcher,
            **more,
        )
