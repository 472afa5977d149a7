"""`tallymark report`: write the result as an HTML page or a badge. It exits 0 once it has, whatever the verdict."""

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
from tallymark.commands.printing import print_lines
from tallymark.edit.changes import write_atomically
from tallymark.facts.query_parser import RaisingArgumentParser
from tallymark.lookup.overview import build_overview
from tallymark.model.errors import CheckError
from tallymark.model.witness_results import HistoryResult
from tallymark.output import badge, text
from tallymark.output.html import page
from tallymark.session.snapshots import SnapshotStore, open_snapshots

_STDOUT = "-"


def configure_parser(parser: RaisingArgumentParser) -> None:
    parser.set_defaults(run=run)
    parser.add_argument("--output", metavar="FILE", help="write one HTML page that loads nothing; - for stdout")
    parser.add_argument("--badge", metavar="FILE", help="write an SVG of the verdict; - for stdout")
    parser.add_argument("--history", action="store_true", help="replay the commits, for a timeline on the page")
    add_common_arguments(parser)
    add_condition_arguments(parser)


def run(arguments: argparse.Namespace) -> int:
    _validate_arguments(arguments)
    content_by_name = {}
    with (
        open_options(arguments, **read_condition_options(arguments)) as options,
        open_snapshots(Path(), options) as snapshots,
    ):
        report, facts = check_snapshot_with_facts(snapshots.subject, select_checks(options), options.strict)
        if arguments.badge:
            content_by_name[arguments.badge] = badge.render_badge(report)
        if arguments.output:
            overview = build_overview(snapshots.subject, report, facts)
            if arguments.history:
                overview = overview._replace(history=_try_replay_history(snapshots))
            content_by_name[arguments.output] = page.render_page(overview)
    for name, content in content_by_name.items():
        if name == _STDOUT:
            sys.stdout.buffer.write(content.encode())
        else:
            write_atomically(Path(name).resolve(), content.encode())
    if _STDOUT not in content_by_name:
        names = " and ".join(reversed(content_by_name))
        print_lines([f"wrote {names}", f"{report.verdict}: {text.format_status_counts(report)}"], sys.stdout)
    return 0


def _try_replay_history(snapshots: SnapshotStore) -> HistoryResult | CheckError:
    """Return the replayed history, or the error that the page shows in its place."""
    from tallymark.history.replay import replay_history

    try:
        return replay_history(snapshots, since=None, use_widest_scope=False)
    except CheckError as error:
        return error


def _validate_arguments(arguments: argparse.Namespace) -> None:
    if not arguments.output and (arguments.history or not arguments.badge):
        raise CheckError("there is no file for the page", "give --output FILE, or only --badge FILE")
    if arguments.output and arguments.badge and Path(arguments.output).resolve() == Path(arguments.badge).resolve():
        raise CheckError("the page and the badge cannot share a file", "give each its own")
    _require_replaceable_file(arguments.output, suffixes=(".html", ".htm"))
    _require_replaceable_file(arguments.badge, suffixes=(".svg",))


def _require_replaceable_file(name: str | None, suffixes: tuple[str, ...]) -> None:
    """Raise CheckError if writing to this name would destroy anything but a file with one of these suffixes."""
    if not name or name == _STDOUT:
        return
    path = Path(name).resolve()
    if not path.exists():
        return
    if not path.is_file():
        raise CheckError(f"{name} is no plain file", f"name a file, such as record{suffixes[0]}, or - for stdout")
    if path.suffix.lower() not in suffixes and path.stat().st_size:
        raise CheckError(f"{name} exists, and would be lost", f"name a file that ends in {suffixes[0]}")
