"""The arguments and the output that `list`, `show` and `recall` share."""

import argparse
import sys
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING

from tallymark.commands.arguments import add_as_of_argument, add_entries_argument, add_text_or_json_argument
from tallymark.commands.printing import print_lines
from tallymark.facts.query_parser import RaisingArgumentParser
from tallymark.model.errors import CheckError
from tallymark.model.options import Options

if TYPE_CHECKING:
    from tallymark.lookup.cards import CardIndex
    from tallymark.model.entries import Item
    from tallymark.model.record import Record

ItemSelector = Callable[["Record", "CardIndex", argparse.Namespace], list["Item"]]


def add_lookup_arguments(parser: RaisingArgumentParser) -> None:
    """Add the arguments that `print_selected_items` reads."""
    add_text_or_json_argument(parser, "the entries")
    parser.add_argument("--rev", help="read this commit, not the files on disk")
    add_as_of_argument(parser)
    add_entries_argument(parser)


def print_selected_items(arguments: argparse.Namespace, select_items: ItemSelector, is_detailed: bool) -> int:
    """Print the selected entries and rows: one line each or, if `is_detailed`, in full and after their corrections.

    Return 1 if a part of the record could not be read, since that part may hold a correction.
    """
    from tallymark.lookup.cards import CardIndex
    from tallymark.output.cards import format_card_details, format_card_list, format_cards_json
    from tallymark.session.snapshots import open_snapshots

    options = Options(rev=arguments.rev, entries=tuple(arguments.entries), network="offline", as_of=arguments.as_of)
    with open_snapshots(Path(), options) as snapshots:
        record = snapshots.subject.record
        if not (record.entries or record.rows or record.entry_files):
            raise CheckError("there is no record here", "run `tallymark init`, or name your record with --entries PATH")
        index = CardIndex(snapshots.subject)
        selected_items = select_items(record, index, arguments)
        items = index.prepend_corrections(selected_items) if is_detailed else selected_items
        cards = [index.build_card(item) for item in items]
    warning = _describe_unreadable_part(record)
    if arguments.format == "json":
        sys.stdout.write(format_cards_json(cards, {item.place for item in selected_items}, warning))
    else:
        if warning or not cards:
            print_lines([f"tallymark: {warning or 'nothing matches'}"], sys.stderr)
        sys.stdout.write(format_card_details(cards) if is_detailed else format_card_list(cards))
    return 1 if warning else 0


def _describe_unreadable_part(record: "Record") -> str | None:
    """Return a warning about the first format failure that may hide a correction, if there is one."""
    relation_failures = (
        problem.finding
        for problem in record.problems
        if problem.finding.status == "fail" and "supersede" in problem.blocked_rules
    )
    finding = record.first_blocking_finding or next(relation_failures, None)
    if finding is None:
        return None
    return f"{finding.place}: {finding.message}, so a correction may be missing here"
