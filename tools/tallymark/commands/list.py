"""`tallymark list`: print one line for each entry that passes the filters."""

import argparse
from typing import TYPE_CHECKING

from tallymark.commands.lookup_support import add_lookup_arguments, print_selected_items
from tallymark.facts.query_parser import RaisingArgumentParser, add_entry_filters

if TYPE_CHECKING:
    from tallymark.lookup.cards import CardIndex
    from tallymark.model.entries import Item
    from tallymark.model.record import Record


def configure_parser(parser: RaisingArgumentParser) -> None:
    parser.set_defaults(run=run)
    add_lookup_arguments(parser)
    add_entry_filters(parser)


def run(arguments: argparse.Namespace) -> int:
    return print_selected_items(arguments, _select_by_filters, is_detailed=False)


def _select_by_filters(record: "Record", index: "CardIndex", arguments: argparse.Namespace) -> list["Item"]:
    from tallymark.facts.queries import filter_entries

    return list(filter_entries(record, argparse.Namespace(**vars(arguments), all=True)))
