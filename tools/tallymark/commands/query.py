"""`tallymark count`, `get`, `sql`, `calc` and `age`: print one value, or say on stderr why there is none."""

import argparse
import os
import sys
from pathlib import Path
from typing import TYPE_CHECKING

from tallymark.commands.arguments import add_common_arguments, open_options
from tallymark.facts.query_parser import RaisingArgumentParser, add_query_arguments, resolve_query_paths
from tallymark.output.terminal import escape_for_terminal
from tallymark.system.environment import mask_environment_secrets
from tallymark.util.secret_detectors import mask_secrets

if TYPE_CHECKING:
    from tallymark.session.snapshots import Snapshot


def configure_parser(parser: RaisingArgumentParser) -> None:
    parser.set_defaults(run=run)
    for query_parser in add_query_arguments(parser):
        add_common_arguments(query_parser)


def run(arguments: argparse.Namespace) -> int:
    from tallymark.facts.command_runner import CommandRunner
    from tallymark.facts.query_doubts import find_unknown_values
    from tallymark.session.snapshots import open_snapshots
    from tallymark.system.processes import PACKAGE_VARIABLE, list_parent_runs

    with open_options(arguments) as options, open_snapshots(Path(), options) as snapshots:
        package = os.environ.get(PACKAGE_VARIABLE, "")
        if arguments.query == "calc" and PACKAGE_VARIABLE not in os.environ:  # It has no paths, only ids.
            package = snapshots.session.resolve_user_path(".")
        arguments = resolve_query_paths(package if package in snapshots.subject.tree.folders else "", arguments)
        _require_readable_record(snapshots.subject, arguments)
        value = CommandRunner(snapshots.subject, allow_recursion=True).run_query(arguments, snapshots.subject)
        # A check would take a note on stderr for a warning of the command that started this query.
        if value == "0" and not list_parent_runs():
            for note in find_unknown_values(snapshots.subject, arguments):
                print(escape_for_terminal(f"note: {note.message}"), file=sys.stderr)
    value = mask_secrets(mask_environment_secrets(value))
    print("\n".join(map(escape_for_terminal, value.split("\n"))) if sys.stdout.isatty() else value)
    return 0


def _require_readable_record(snapshot: "Snapshot", query: argparse.Namespace) -> None:
    """Raise CheckError if a part of the record that the query counts cannot be read. A check reports that by itself."""
    from tallymark.lookup.damage import require_countable
    from tallymark.parse.sections import split_path_and_anchor

    if query.query == "entries":
        record = snapshot.record
        other_files = set(record.record_files) - set(record.entry_files)
        require_countable(record, lambda path: path not in other_files)
    elif query.query == "citations":
        require_countable(snapshot.record, lambda path: True)
    elif query.query == "rows":
        typed_path, _ = split_path_and_anchor(query.section)
        require_countable(snapshot.record, lambda path: path == snapshot.tree.resolve_symlinks(typed_path))
