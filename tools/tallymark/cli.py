"""The entry point of the command line. It turns every error into a message and an exit code; a usage error is 1."""

import atexit
import gc
import io
import os
import sys
from collections.abc import Sequence
from itertools import pairwise

from tallymark.commands.printing import PROGRAM_FORMATS, print_error, print_reports
from tallymark.commands.registry import format_main_help, parse_command_arguments
from tallymark.model.errors import CheckError, wrap_unexpected_error
from tallymark.model.findings import Report
from tallymark.model.version import __version__
from tallymark.system.signals import interrupt_on_signals
from tallymark.system.utf8_mode import restart_in_utf8_mode

_INTERRUPTED_EXIT_CODE = 130


def main(argv: Sequence[str] | None = None, launcher: str | None = None) -> int:
    """Run a command and return its exit code. `launcher` is the check_agents.py or the bundle that called this."""
    if argv is None:
        restart_in_utf8_mode()
    words = list(sys.argv[1:] if argv is None else argv)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    # A large record is many small objects and none is garbage, so collect rarely, and not at all on exit.
    gc.set_threshold(100_000)
    atexit.register(gc.freeze)
    try:
        with interrupt_on_signals():
            exit_code = _run_command(words, launcher)
        sys.stdout.flush()
    except CheckError as error:
        return report_error(error, words)
    except KeyboardInterrupt:
        return _INTERRUPTED_EXIT_CODE
    except BrokenPipeError:
        # Without this, Python's last flush of stdout would fail, and change the exit code to 120.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 1
    except Exception as error:  # noqa: BLE001 - a crash is exit 1 with a reason, never a traceback
        return report_error(wrap_unexpected_error(error), words)
    return exit_code


def report_error(error: CheckError, words: Sequence[str]) -> int:
    """Print why a command could not run, and return the exit code.

    The error is printed as a report if `words` ask for a format that programs read, and otherwise on stderr.
    """
    if "--" in words:
        words = words[: words.index("--")]
    for format in PROGRAM_FORMATS:
        if f"--format={format}" in words or ("--format", format) in pairwise(words):
            return print_reports([Report((error.to_finding(),))], format)
    print_error(error)
    return 1 if error.status == "fail" else 2


def _run_command(words: Sequence[str], launcher: str | None) -> int:
    match words:
        case ["--version", *_] | ["version"]:
            print(f"tallymark {__version__}")
            return 0
        case ["help"] | ["-h" | "--help", *_]:
            print(format_main_help(), end="")
            return 0
        case ["help", name, *rest]:
            return _run_command([name, *rest, "--help"], launcher)
    if not words or words[0].startswith("-"):
        words = ["check", *words]
    arguments = parse_command_arguments(words[0], words[1:])
    arguments.launcher = launcher
    return int(arguments.run(arguments))
