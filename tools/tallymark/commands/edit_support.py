"""What the commands that write to a record have in common."""

import argparse
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, TextIO

from tallymark.commands.arguments import Run, add_commands, add_dry_run, add_entries, add_timeout, progress
from tallymark.facts.query_parser import Parser
from tallymark.model.findings import Finding
from tallymark.model.options import TRUST_HINT, Options
from tallymark.output.terminal import inert
from tallymark.util.text import listed, shortened

if TYPE_CHECKING:
    from tallymark.edit.draft import Draft


def add_writing(parser: Parser, run: Run) -> None:
    parser.set_defaults(run=run)
    add_dry_run(parser)
    add_commands(parser, ("trust", "none"))
    parser.add_argument("--offline", action="store_true", help="fetch no cited commit")
    add_entries(parser)
    add_timeout(parser)


@contextmanager
def draft_for(
    arguments: argparse.Namespace, reads_only: bool = False, confirmed: Iterable[str] = ()
) -> Iterator["Draft"]:
    from tallymark.edit.draft import drafting

    with progress() as watch:
        options = Options(
            entries=tuple(arguments.entries),
            network="offline" if arguments.offline else "default",
            commands=arguments.commands,
            timeout=arguments.timeout,
            watch=watch,
            launcher=arguments.launcher,
            confirmed=tuple(confirmed),
            as_of=vars(arguments).get("as_of"),
        )
        with drafting(Path(), options, arguments.dry_run or reads_only) as draft:
            yield draft


def say(lines: Iterable[str], stream: TextIO) -> None:
    stream.writelines(f"{inert(line)}\n" for line in lines)


def finish(draft: "Draft", dry_run: bool, remarks: TextIO) -> None:
    """Print the diff, or save the draft and say what was mended with it."""
    if dry_run:
        from tallymark.facts.leaks import Searcher

        searcher = Searcher(draft.record.config.disclosure, draft.record.config.timeout)
        say((line for change in draft.changes for line in change.diff(searcher.masked)), sys.stdout)
        return
    draft.save()
    say(map(_mended, draft.mended), remarks)
    mended = {finding.id for finding in draft.mended}
    if late := [claim.id for claim in draft.record.claims if claim.id in mended and claim.command.reads_head]:
        say([f"until you commit, `check` sees only what HEAD has in {listed(late)}"], remarks)


def _mended(finding: Finding) -> str:
    if finding.actual is None:
        return f"mended {finding.edits[0].path}: {finding.subject}: {finding.message}"
    now = finding.edits[0].text if finding.rule == "marker" else finding.actual
    was = shortened(finding.expected or "") or "nothing"
    return f"mended {finding.path}:{finding.line}: {finding.subject}: {was} -> {now or 'nothing'}"


def not_refreshed(findings: Iterable[Finding]) -> Iterator[str]:
    findings = list(findings)
    for finding in findings:
        yield f"not refreshed {finding.path}:{finding.line}: {finding.subject}: {finding.message}"
    if any(finding.hint == TRUST_HINT for finding in findings):
        yield f"      = {TRUST_HINT}, and then `tallymark fix`"
