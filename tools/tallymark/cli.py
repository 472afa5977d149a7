"""The command line. Whatever happens, it ends in 0, 1 or 2, and a usage error is 1."""

import gc
import io
import os
import signal
import sys
import threading
from collections.abc import Sequence
from itertools import pairwise, takewhile

from tallymark.commands import (
    agent_hook,
    audit,
    check,
    fix,
    history,
    hook,
    init,
    lookup,
    new,
    query,
    receipt,
    reconcile,
    scan,
    verify,
    vouch,
    witness,
)
from tallymark.commands.reports import FORMATS, show
from tallymark.commands.shared import complain, shared_arguments
from tallymark.facts.grammar import Parser, add_queries
from tallymark.model.findings import Refusal, Report, crash
from tallymark.model.version import __version__

_INTERRUPTED = 130
_EPILOG = "exit codes: 0 holds, 1 fails (or could not run), 2 nothing is false but something is not confirmed yet"


def _parser() -> Parser:
    description = "Make a record that is kept in git check itself. `check` runs the shell commands in its tables."
    parser = Parser(prog="tallymark", description=description, epilog=_EPILOG)
    parser.add_argument("--version", action="version", version=f"tallymark {__version__}")
    parser.set_defaults(run=query.run)
    commands, shared = parser.add_subparsers(metavar="COMMAND", required=True), shared_arguments()
    check.register(commands, shared)
    for module in (init, hook, verify, witness, history, new, fix, vouch, reconcile, scan, lookup, receipt, agent_hook):
        module.register(commands)
    audit.register(commands)
    add_queries(commands, [shared])
    return parser


def main(argv: Sequence[str] | None = None) -> int:
    words = list(sys.argv[1:] if argv is None else argv)
    if not words or (words[0].startswith("-") and words[0] not in ("-h", "--help", "--version")):
        words.insert(0, "check")
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    if threading.current_thread() is threading.main_thread():
        # Commands run in sessions of their own, so only an orderly exit ends them.
        signal.signal(signal.SIGTERM, signal.default_int_handler)
    gc.set_threshold(100_000)  # A large record is many small objects, and none of them is garbage.
    try:
        arguments = _parser().parse_args(words)
        code: int = arguments.run(arguments)
        sys.stdout.flush()
    except Refusal as refusal:
        return refuse(refusal, words)
    except KeyboardInterrupt:
        return _INTERRUPTED
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())  # Or Python's own last flush would exit 120.
        return 1
    except Exception as error:  # noqa: BLE001 - a crash is exit 1 with a reason, never a traceback
        return refuse(crash(error), words)
    return code


def refuse(refusal: Refusal, words: Sequence[str]) -> int:
    """Say why a command could not run: as a report where a program will read that, and else on stderr."""
    words = list(takewhile("--".__ne__, words))
    for format in FORMATS[1:]:
        if f"--format={format}" in words or ("--format", format) in pairwise(words):
            return show([Report((refusal.finding(),))], format)
    complain(refusal)
    return 1 if refusal.status == "fail" else 2
