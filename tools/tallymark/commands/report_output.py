"""Printing reports in the format that was asked for."""

import os
import sys
from collections.abc import Sequence
from importlib import import_module

from tallymark.model.findings import Report, combined
from tallymark.output import text
from tallymark.output.terminal import inert, wants_colour

# Each is a module of `output` with a `render`.
FORMATS = ("text", "json", "github", "sarif")


def show(reports: Sequence[Report], format: str) -> int:
    if format == "text":
        sys.stdout.write(text.render(reports, wants_colour(sys.stdout)))
    else:
        sys.stdout.write(import_module(f"tallymark.output.{format}").render(reports))
    if format == "github" and (path := os.environ.get("GITHUB_STEP_SUMMARY")):
        _add_summary(reports, path)
    return combined(reports).exit


def _add_summary(reports: Sequence[Report], path: str) -> None:
    from tallymark.output import github

    try:
        with open(path, "ab") as file:
            file.write(github.summary(reports, github.SUMMARY_BYTES - os.path.getsize(path)).encode())
    except OSError as error:
        print(f"tallymark: the step summary was not written to {inert(path)}: {error.strerror}", file=sys.stderr)
