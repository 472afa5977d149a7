"""Printing reports in the format that was asked for."""

import os
import sys
from collections.abc import Sequence
from importlib import import_module

from tallymark.model.findings import Report, combine_reports
from tallymark.output import text
from tallymark.output.terminal import escape_for_terminal, should_use_colour

# Each is a module of `output` with a `render`.
REPORT_FORMATS = ("text", "json", "github", "sarif")


def print_reports(reports: Sequence[Report], format: str) -> int:
    if format == "text":
        sys.stdout.write(text.render(reports, should_use_colour(sys.stdout)))
    else:
        sys.stdout.write(import_module(f"tallymark.output.{format}").render(reports))
    if format == "github" and (path := os.environ.get("GITHUB_STEP_SUMMARY")):
        _add_summary(reports, path)
    return combine_reports(reports).exit


def _add_summary(reports: Sequence[Report], path: str) -> None:
    from tallymark.output import github

    try:
        with open(path, "ab") as file:
            file.write(github.render_step_summary(reports, github.MAX_SUMMARY_BYTES - os.path.getsize(path)).encode())
    except OSError as error:
        print(
            f"tallymark: the step summary was not written to {escape_for_terminal(path)}: {error.strerror}",
            file=sys.stderr,
        )
