"""`tallymark show`: print entries or rows in full, each after what corrects it."""

import argparse
from typing import TYPE_CHECKING

from tallymark.commands.lookup_support import add_lookup_arguments, print_selected_items
from tallymark.facts.query_parser import RaisingArgumentParser

if TYPE_CHECKING:
    from tallymark.lookup.cards import CardIndex
    from tallymark.model.entries import Item
    from tallymark.model.record import Record


def configure_parser(parser: RaisingArgumentParser) -> None:
    parser.set_defaults(run=run)
    add_lookup_arguments(parser)
    parser.add_argument("ids", nargs="+", metavar="ID")


def run(arguments: argparse.Namespace) -> int:
    return print_selected_items(arguments, _select_by_id, is_detailed=True)


def _select_by_id(record: "Record", index: "CardIndex", arguments: argparse.Namespace) -> list["Item"]:
    return [item for item_id in arguments.ids for item in index.find_by_id(item_id)]
