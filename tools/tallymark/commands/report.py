"""`tallymark report`. It exits 0 once it has written, whatever the verdict."""

import argparse
import sys
from pathlib import Path

from tallymark.checker import check_snapshot_with_facts, select_checks
from tallymark.commands.arguments import (
    add_common_arguments,
    add_condition_arguments,
    open_options,
    read_condition_options,
)
from tallymark.edit.changes import write_atomically
from tallymark.facts.query_parser import RaisingArgumentParser
from tallymark.lookup.overview import build_overview
from tallymark.model.errors import CheckError
from tallymark.model.witness_results import HistoryResult
from tallymark.output import badge, text
from tallymark.output.html import page
from tallymark.output.terminal import escape_for_terminal
from tallymark.session.snapshots import SnapshotStore, open_snapshots


def define(parser: RaisingArgumentParser) -> None:
    parser.set_defaults(run=run)
    parser.add_argument("--output", metavar="FILE", help="write one HTML page that loads nothing; - for stdout")
    parser.add_argument("--badge", metavar="FILE", help="write an SVG of the verdict; - for stdout")
    parser.add_argument("--history", action="store_true", help="replay the commits, for a timeline on the page")
    add_common_arguments(parser)
    add_condition_arguments(parser)


def run(arguments: argparse.Namespace) -> int:
    _validate(arguments)
    with (
        open_options(arguments, **read_condition_options(arguments)) as options,
        open_snapshots(Path(), options) as snapshots,
    ):
        report, facts = check_snapshot_with_facts(snapshots.subject, select_checks(options), options.strict)
        files = {arguments.badge: badge.render_badge(report)} if arguments.badge else {}
        if arguments.output:
            shown = build_overview(snapshots.subject, report, facts)
            files[arguments.output] = page.render_page(
                shown._replace(history=_history(snapshots)) if arguments.history else shown
            )
    for name, content in files.items():
        if name == "-":
            sys.stdout.buffer.write(content.encode())
        else:
            write_atomically(Path(name).resolve(), content.encode())
    if "-" not in files:
        print(
            f"wrote {escape_for_terminal(' and '.join(reversed(files)))}\n"
            f"{report.verdict}: {text.format_status_counts(report)}"
        )
    return 0


def _history(snapshots: SnapshotStore) -> HistoryResult | CheckError:
    from tallymark.history.replay import replay_history

    try:
        return replay_history(snapshots, None, use_widest_scope=False)
    except CheckError as refusal:
        return refusal


def _validate(arguments: argparse.Namespace) -> None:
    if not arguments.output and (arguments.history or not arguments.badge):
        raise CheckError("there is no file for the page", "give --output FILE, or only --badge FILE")
    if arguments.output and arguments.badge and Path(arguments.output).resolve() == Path(arguments.badge).resolve():
        raise CheckError("the page and the badge cannot share a file", "give each its own")
    for name, suffixes in (arguments.output, (".html", ".htm")), (arguments.badge, (".svg",)):
        path = Path(name or "-").resolve()
        if name not in (None, "-") and path.exists():
            if not path.is_file():
                raise CheckError(
                    f"{name} is no plain file", f"name a file, such as record{suffixes[0]}, or - for stdout"
                )
            if path.suffix.lower() not in suffixes and path.stat().st_size:
                raise CheckError(f"{name} exists, and would be lost", f"name a file that ends in {suffixes[0]}")
