"""`tallymark list`, `show` and `recall`."""

import argparse
import sys
from pathlib import Path
from typing import TYPE_CHECKING

from tallymark.commands.arguments import add_as_of_argument, add_entries_argument, add_text_or_json_argument
from tallymark.facts.query_parser import RaisingArgumentParser, add_entry_filters
from tallymark.model.errors import CheckError
from tallymark.model.options import Options
from tallymark.output.terminal import escape_for_terminal

if TYPE_CHECKING:
    from tallymark.lookup.cards import CardIndex
    from tallymark.model.entries import Item
    from tallymark.model.record import Record


def _define(parser: RaisingArgumentParser, pick: object) -> None:
    parser.set_defaults(run=run, pick=pick)
    add_text_or_json_argument(parser, "the entries")
    parser.add_argument("--rev", help="read this commit, not the files on disk")
    add_as_of_argument(parser)
    add_entries_argument(parser)


def define_list(parser: RaisingArgumentParser) -> None:
    _define(parser, _listed)
    add_entry_filters(parser)


def define_show(parser: RaisingArgumentParser) -> None:
    _define(parser, _shown)
    parser.add_argument("ids", nargs="+", metavar="ID")


def define_recall(parser: RaisingArgumentParser) -> None:
    _define(parser, _recalled)
    parser.add_argument("words", nargs="+", metavar="WORDS")
    help = "matches, not counting corrections (default: 5)"
    parser.add_argument("--limit", type=int, default=5, metavar="N", help=help)


def _listed(record: "Record", cards: "CardIndex", arguments: argparse.Namespace) -> list["Item"]:
    from tallymark.facts.queries import filter_entries

    return list(filter_entries(record, argparse.Namespace(**vars(arguments), all=True)))


def _shown(record: "Record", cards: "CardIndex", arguments: argparse.Namespace) -> list["Item"]:
    return [holder for id in arguments.ids for holder in cards.find_by_id(id)]


def _recalled(record: "Record", cards: "CardIndex", arguments: argparse.Namespace) -> list["Item"]:
    from tallymark.lookup.ranking import rank_texts

    if arguments.limit < 1:
        raise CheckError("--limit is less than 1", "give the number of matches to print")
    texts = ((f"{holder.id} {cards.get_title(holder)}", cards.get_text(holder)) for holder in cards.items)
    most = min(arguments.limit, len(cards.items))
    return [cards.items[index] for index in rank_texts(texts, " ".join(arguments.words), most)]


def run(arguments: argparse.Namespace) -> int:
    """Damage may hide a correction, so it is said, and the exit code is 1."""
    from tallymark.lookup.cards import CardIndex
    from tallymark.output import cards as output
    from tallymark.session.snapshots import open_snapshots

    options = Options(arguments.rev, tuple(arguments.entries), network="offline", as_of=arguments.as_of)
    with open_snapshots(Path(), options) as snapshots:
        record = snapshots.subject.record
        if not (record.entries or record.rows or record.entry_files):
            raise CheckError("there is no record here", "run `tallymark init`, or name your record with --entries PATH")
        cards, is_list = CardIndex(snapshots.subject), arguments.pick is _listed
        picked = arguments.pick(record, cards, arguments)
        shown = list(map(cards.build_card, picked if is_list else cards.prepend_corrections(picked)))
    hiding = (found for found, blinds in record.problems if found.status == "fail" and "supersede" in blinds)
    found = record.first_blocking_finding or next(hiding, None)
    damage = f"{found.place}: {found.message}, so a correction may be missing here" if found else None
    if arguments.format == "json":
        sys.stdout.write(output.format_cards_json(shown, {holder.place for holder in picked}, damage))
    else:
        if damage or not shown:
            print(escape_for_terminal(f"tallymark: {damage or 'nothing matches'}"), file=sys.stderr)
        sys.stdout.write(output.format_card_list(shown) if is_list else output.format_card_details(shown))
    return 1 if damage else 0
