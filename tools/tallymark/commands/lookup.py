"""`tallymark list`, `show` and `recall`."""

import argparse
import sys
from pathlib import Path
from typing import TYPE_CHECKING

from tallymark.commands.arguments import add_as_of, add_entries, add_text_or_json
from tallymark.facts.query_parser import Parser, add_entry_filters
from tallymark.model.errors import Refusal
from tallymark.model.options import Options
from tallymark.output.terminal import inert

if TYPE_CHECKING:
    from tallymark.lookup.cards import Cards
    from tallymark.model.entries import Holder
    from tallymark.model.record import Record


def _define(parser: Parser, pick: object) -> None:
    parser.set_defaults(run=run, pick=pick)
    add_text_or_json(parser, "the entries")
    parser.add_argument("--rev", help="read this commit, not the files on disk")
    add_as_of(parser)
    add_entries(parser)


def define_list(parser: Parser) -> None:
    _define(parser, _listed)
    add_entry_filters(parser)


def define_show(parser: Parser) -> None:
    _define(parser, _shown)
    parser.add_argument("ids", nargs="+", metavar="ID")


def define_recall(parser: Parser) -> None:
    _define(parser, _recalled)
    parser.add_argument("words", nargs="+", metavar="WORDS")
    help = "matches, not counting corrections (default: 5)"
    parser.add_argument("--limit", type=int, default=5, metavar="N", help=help)


def _listed(record: "Record", cards: "Cards", arguments: argparse.Namespace) -> list["Holder"]:
    from tallymark.facts.queries import chosen_entries

    return list(chosen_entries(record, argparse.Namespace(**vars(arguments), all=True)))


def _shown(record: "Record", cards: "Cards", arguments: argparse.Namespace) -> list["Holder"]:
    return [holder for id in arguments.ids for holder in cards.with_id(id)]


def _recalled(record: "Record", cards: "Cards", arguments: argparse.Namespace) -> list["Holder"]:
    from tallymark.lookup.ranking import ranked

    if arguments.limit < 1:
        raise Refusal("--limit is less than 1", "give the number of matches to print")
    texts = ((f"{holder.id} {cards.title(holder)}", cards.text(holder)) for holder in cards.holders)
    most = min(arguments.limit, len(cards.holders))
    return [cards.holders[index] for index in ranked(texts, " ".join(arguments.words), most)]


def run(arguments: argparse.Namespace) -> int:
    """Damage may hide a correction, so it is said, and the exit code is 1."""
    from tallymark.lookup.cards import Cards
    from tallymark.output import cards as output
    from tallymark.session.session import open_session

    options = Options(arguments.rev, tuple(arguments.entries), network="offline", as_of=arguments.as_of)
    with open_session(Path(), options) as session:
        record = session.subject.record
        if not (record.entries or record.rows or record.entry_files):
            raise Refusal("there is no record here", "run `tallymark init`, or name your record with --entries PATH")
        cards, is_list = Cards(session.subject), arguments.pick is _listed
        picked = arguments.pick(record, cards, arguments)
        shown = list(map(cards.card, picked if is_list else cards.after_their_corrections(picked)))
    hiding = (found for found, blinds in record.problems if found.status == "fail" and "supersede" in blinds)
    found = record.damage or next(hiding, None)
    damage = f"{found.place}: {found.message}, so a correction may be missing here" if found else None
    if arguments.format == "json":
        sys.stdout.write(output.as_json(shown, {holder.place for holder in picked}, damage))
    else:
        if damage or not shown:
            print(inert(f"tallymark: {damage or 'nothing matches'}"), file=sys.stderr)
        sys.stdout.write(output.listing(shown) if is_list else output.in_full(shown))
    return 1 if damage else 0
