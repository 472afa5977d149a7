"""Print reports, errors, plain lines and progress for the commands."""

import os
import sys
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, nullcontext
from importlib import import_module
from typing import TextIO

from tallymark.model.errors import CheckError
from tallymark.model.findings import Report, combine_reports
from tallymark.model.options import ProgressTracker
from tallymark.output import text
from tallymark.output.progress import ProgressDisplay
from tallymark.output.terminal import escape_for_terminal, should_use_colour
from tallymark.system.processes import list_parent_runs

# The report formats that programs read. Each names a module of `output` that has a function `render`.
PROGRAM_FORMATS = ("json", "github", "sarif")
REPORT_FORMATS = ("text", *PROGRAM_FORMATS)


def print_reports(reports: Sequence[Report], format: str) -> int:
    """Print the reports on stdout, and return their combined exit code."""
    if format == "text":
        sys.stdout.write(text.render(reports, should_use_colour(sys.stdout)))
    else:
        sys.stdout.write(import_module(f"tallymark.output.{format}").render(reports))
    if format == "github" and (summary_path := os.environ.get("GITHUB_STEP_SUMMARY")):
        _append_step_summary(reports, summary_path)
    return combine_reports(reports).exit


def print_lines(lines: Iterable[str], stream: TextIO) -> None:
    """Print each line with its control characters escaped."""
    stream.writelines(f"{escape_for_terminal(line)}\n" for line in lines)


def print_error(error: CheckError, prefix: str = "") -> None:
    """Print an error's place, message and hint on stderr."""
    place = f"{error.place}: " if error.place else ""
    lines = [f"tallymark: {prefix}{place}{error.message}"]
    if error.hint:
        lines.append(f"      = {error.hint}")
    print_lines(lines, sys.stderr)


@contextmanager
def show_progress() -> Iterator[ProgressTracker]:
    """Yield a tracker that shows slow work on stderr.

    It shows nothing if a record's command started this run, since the outer run could take the text for an error.
    """
    with ProgressDisplay(sys.stderr) as display:
        yield nullcontext if list_parent_runs() else display.watch


def _append_step_summary(reports: Sequence[Report], path: str) -> None:
    from tallymark.output import github

    try:
        with open(path, "ab") as file:
            free_bytes = github.MAX_SUMMARY_BYTES - os.path.getsize(path)
            file.write(github.render_step_summary(reports, free_bytes).encode())
    except OSError as error:
        print_lines([f"tallymark: the step summary was not written to {path}: {error.strerror}"], sys.stderr)
