"""The arguments and the output that `list`, `show` and `recall` share."""

import argparse
import sys
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING

from tallymark.commands.arguments import add_as_of_argument, add_entries_argument, add_text_or_json_argument
from tallymark.commands.printing import print_error, print_lines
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

    Return 1 if a part of the record could not be read, since that part may hold a match or a correction.
    """
    from tallymark.lookup.cards import CardIndex
    from tallymark.lookup.damage import find_damage
    from tallymark.output.cards import format_card_details, format_card_list, format_cards_json
    from tallymark.session.snapshots import open_snapshots

    options = Options(rev=arguments.rev, entries=tuple(arguments.entries), network="offline", as_of=arguments.as_of)
    with open_snapshots(Path(), options) as snapshots:
        record = snapshots.subject.record
        try:
            if not (record.entry_files or (is_detailed and record.rows)):
                hint = "run `tallymark init`, or name your record with --entries PATH"
                raise CheckError("there is no ledger here" if record.rows else "there is no record here", hint)
            index = CardIndex(snapshots.subject)
            selected_items = select_items(record, index, arguments)
        except CheckError as error:  # What seems to be absent may be in a part that could not be read.
            if damage := find_damage(record, has_answer=False):
                raise CheckError(f"{error.message}; {damage.message}", damage.hint) from error
            raise
        items = index.prepend_corrections(selected_items) if is_detailed else selected_items
        cards = [index.build_card(item) for item in items]
    damage = find_damage(record, has_answer=bool(cards))
    if arguments.format == "json":
        matched_places = {item.place for item in selected_items}
        sys.stdout.write(format_cards_json(cards, matched_places, damage.message if damage else None))
    else:
        if damage:
            print_error(damage)
        elif not cards:
            print_lines(["tallymark: nothing matches"], sys.stderr)
        sys.stdout.write(format_card_details(cards) if is_detailed else format_card_list(cards))
    return 1 if damage else 0
