"""`tallymark recall`: print the entries and rows that best match some words."""

import argparse
from typing import TYPE_CHECKING

from tallymark.commands.lookup_support import add_lookup_arguments, print_selected_items
from tallymark.facts.query_parser import RaisingArgumentParser
from tallymark.model.errors import CheckError

if TYPE_CHECKING:
    from tallymark.lookup.cards import CardIndex
    from tallymark.model.entries import Item
    from tallymark.model.record import Record


def configure_parser(parser: RaisingArgumentParser) -> None:
    parser.set_defaults(run=run)
    add_lookup_arguments(parser)
    parser.add_argument("words", nargs="+", metavar="WORDS")
    help = "matches, not counting corrections (default: 5)"
    parser.add_argument("--limit", type=int, default=5, metavar="N", help=help)


def run(arguments: argparse.Namespace) -> int:
    return print_selected_items(arguments, _select_best_matches, is_detailed=True)


def _select_best_matches(record: "Record", index: "CardIndex", arguments: argparse.Namespace) -> list["Item"]:
    from tallymark.lookup.ranking import rank_texts

    if arguments.limit < 1:
        raise CheckError("--limit is less than 1", "give the number of matches to print")
    texts = ((f"{item.id} {index.get_title(item)}", index.get_text(item)) for item in index.items)
    limit = min(arguments.limit, len(index.items))
    return [index.items[position] for position in rank_texts(texts, " ".join(arguments.words), limit)]
