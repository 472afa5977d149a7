"""The command line. Whatever happens, it ends in 0, 1 or 2, and a usage error is 1."""

import atexit
import gc
import io
import os
import sys
from collections.abc import Sequence
from itertools import pairwise, takewhile

from tallymark.commands.arguments import print_error
from tallymark.commands.registry import format_main_help, parse_command_arguments
from tallymark.commands.report_output import REPORT_FORMATS, print_reports
from tallymark.model.errors import CheckError, wrap_unexpected_error
from tallymark.model.findings import Report
from tallymark.model.version import __version__
from tallymark.system.signals import interrupt_on_signals

_INTERRUPTED = 130


def _run(words: Sequence[str], launcher: str | None) -> int:
    match words:
        case ["--version", *_] | ["version"]:
            print(f"tallymark {__version__}")
        case ["help"] | ["-h" | "--help", *_]:
            print(format_main_help(), end="")
        case ["help", name, *rest]:
            return _run([name, *rest, "--help"], launcher)
        case _:
            name, *rest = words if words and not words[0].startswith("-") else ["check", *words]
            arguments = parse_command_arguments(name, rest)
            arguments.launcher = launcher
            return int(arguments.run(arguments))
    return 0


def main(argv: Sequence[str] | None = None, launcher: str | None = None) -> int:
    """Run a command. `launcher` is the path of the check_agents.py or the bundle that called this."""
    words = list(sys.argv[1:] if argv is None else argv)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    gc.set_threshold(100_000)  # A large record is many small objects, and none of them is garbage.
    atexit.register(gc.freeze)  # Nor is it worth taking them apart one by one at the end.
    try:
        with interrupt_on_signals():
            code = _run(words, launcher)
        sys.stdout.flush()
    except CheckError as refusal:
        return report_error(refusal, words)
    except KeyboardInterrupt:
        return _INTERRUPTED
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())  # Or Python's own last flush would exit 120.
        return 1
    except Exception as error:  # noqa: BLE001 - a crash is exit 1 with a reason, never a traceback
        return report_error(wrap_unexpected_error(error), words)
    return code


def report_error(refusal: CheckError, words: Sequence[str]) -> int:
    """Say why a command could not run: as a report where a program will read that, and else on stderr."""
    words = list(takewhile("--".__ne__, words))
    for format in REPORT_FORMATS[1:]:
        if f"--format={format}" in words or ("--format", format) in pairwise(words):
            return print_reports([Report((refusal.to_finding(),))], format)
    print_error(refusal)
    return 1 if refusal.status == "fail" else 2
