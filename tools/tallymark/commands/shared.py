"""The arguments that `check` and the queries have in common."""

import argparse
import sys
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from typing import Any, get_args

from tallymark.facts.grammar import Parser
from tallymark.model.options import Commands, Options
from tallymark.output.progress import Progress
from tallymark.system.processes import callers


def shared_arguments() -> Parser:
    parser = Parser(add_help=False)
    add = parser.add_argument
    add("--rev", help="read this commit alone, not the files on disk")
    add("--entries", action="append", default=[], metavar="PATH", help="a file or folder of entries; may repeat")
    add("--commands", choices=get_args(Commands), default="trust", help="how the record's shell commands run")
    add("--timeout", type=float, metavar="SECONDS", help="for one command, pattern or fetch (default: 60)")
    return parser


@contextmanager
def options_of(arguments: argparse.Namespace, **more: Any) -> Iterator[Options]:
    """The options, with progress shown for as long as they are in use."""
    with Progress(sys.stderr) as progress:
        yield Options(
            rev=arguments.rev,
            entries=tuple(arguments.entries),
            commands=arguments.commands,
            timeout=arguments.timeout,
            # To the checker whose command started this one, words on stderr would be a complaint.
            watch=nullcontext if callers() else progress.watch,
            **more,
        )
