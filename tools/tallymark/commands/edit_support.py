"""What the commands that write to a record have in common."""

import argparse
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, TextIO

from tallymark.commands.arguments import (
    CommandHandler,
    add_commands_argument,
    add_dry_run_argument,
    add_entries_argument,
    add_timeout_argument,
    show_progress,
)
from tallymark.facts.query_parser import RaisingArgumentParser
from tallymark.model.findings import Finding
from tallymark.model.options import TRUST_HINT, Options
from tallymark.output.terminal import escape_for_terminal
from tallymark.util.text import format_list, shorten

if TYPE_CHECKING:
    from tallymark.edit.draft import Draft


def add_edit_arguments(parser: RaisingArgumentParser, run: CommandHandler) -> None:
    parser.set_defaults(run=run)
    add_dry_run_argument(parser)
    add_commands_argument(parser, ("trust", "none"))
    parser.add_argument("--offline", action="store_true", help="fetch no cited commit")
    add_entries_argument(parser)
    add_timeout_argument(parser)


@contextmanager
def open_command_draft(
    arguments: argparse.Namespace, read_only: bool = False, confirmed: Iterable[str] = ()
) -> Iterator["Draft"]:
    from tallymark.edit.draft import open_draft

    with show_progress() as watch:
        options = Options(
            entries=tuple(arguments.entries),
            network="offline" if arguments.offline else "default",
            command_mode=arguments.commands,
            timeout=arguments.timeout,
            track_progress=watch,
            launcher=arguments.launcher,
            confirmed_ids=tuple(confirmed),
            as_of=vars(arguments).get("as_of"),
        )
        with open_draft(Path(), options, arguments.dry_run or read_only) as draft:
            yield draft


def print_lines(lines: Iterable[str], stream: TextIO) -> None:
    stream.writelines(f"{escape_for_terminal(line)}\n" for line in lines)


def save_or_print_diff(draft: "Draft", dry_run: bool, remarks: TextIO) -> None:
    """Print the diff, or save the draft and say what was fixed with it."""
    if dry_run:
        from tallymark.facts.leaks import LeakSearcher

        searcher = LeakSearcher(draft.record.config.disclosure, draft.record.config.timeout)
        print_lines((line for change in draft.changes for line in change.format_diff(searcher.mask_text)), sys.stdout)
        return
    from tallymark.session.command_inputs import is_head_dependent

    draft.save()
    print_lines(map(_mended, draft.fixed_findings), remarks)
    fixed = {finding.id for finding in draft.fixed_findings}
    if late := [claim.id for claim in draft.record.claims if claim.id in fixed and is_head_dependent(claim.command)]:
        print_lines([f"until you commit, `check` sees only what HEAD has in {format_list(late)}"], remarks)


def _mended(finding: Finding) -> str:
    if finding.actual is None:
        return f"fixed {finding.edits[0].path}: {finding.subject}: {finding.message}"
    now = finding.edits[0].text if finding.rule == "marker" else finding.actual
    was = shorten(finding.expected or "") or "nothing"
    return f"fixed {finding.path}:{finding.line}: {finding.subject}: {was} -> {now or 'nothing'}"


def describe_unrefreshed(findings: Iterable[Finding]) -> Iterator[str]:
    findings = list(findings)
    for finding in findings:
        yield f"not refreshed {finding.path}:{finding.line}: {finding.subject}: {finding.message}"
    if any(finding.hint == TRUST_HINT for finding in findings):
        yield f"      = {TRUST_HINT}, and then `tallymark fix`"
