"""`tallymark seal` and `tallymark recheck`."""

import argparse
import sys
from datetime import date

from tallymark.commands.arguments import add_as_of, day
from tallymark.commands.edit_support import add_writing, draft_for, finish, not_refreshed, say
from tallymark.facts.query_parser import Parser
from tallymark.syntax.verdicts import BASES


def define_seal(parser: Parser) -> None:
    add_writing(parser, _seal)
    parser.add_argument("section", metavar="FILE#ANCHOR")
    parser.add_argument("--until", default="", metavar="ANCHOR", help="the heading at which the sealed text stops")


def define_recheck(parser: Parser) -> None:
    add_writing(parser, _recheck)
    parser.add_argument("id", metavar="ID")
    parser.add_argument(
        "--evidence", required=True, metavar="TEXT", help="names a claim, a commit, a receipt or a link"
    )
    parser.add_argument("--expires", required=True, type=_last_day, metavar="DATE", help="its last day, or never")
    parser.add_argument("--basis", type=str.lower, choices=BASES, help="if that has changed")
    add_as_of(parser)


def _last_day(text: str) -> date:
    return date.max if text.lower() == "never" else day(text)


def _seal(arguments: argparse.Namespace) -> int:
    from tallymark.edit.draft_checks import settle
    from tallymark.edit.seal import add_seal

    with draft_for(arguments) as draft:
        draft.require_whole()
        seal = add_seal(draft, arguments.section, arguments.until)
        remarks = [f"nothing to do: {seal.id} seals that section"]
        if draft.changes:
            remarks = [
                *not_refreshed(settle(draft)),
                f"sealed in {seal.section.place.path}; commit and push it, to date it",
            ]
            finish(draft, arguments.dry_run, sys.stderr)
    if not arguments.dry_run:
        say(remarks, sys.stderr)
        say([seal.id], sys.stdout)
    return 0


def _recheck(arguments: argparse.Namespace) -> int:
    from tallymark.edit.draft_checks import settle
    from tallymark.edit.recheck import Renewal, recheck

    with draft_for(arguments) as draft:
        draft.require_whole()
        holder = recheck(draft, arguments.id, Renewal(arguments.evidence, arguments.expires, arguments.basis))
        left = settle(draft)
        finish(draft, arguments.dry_run, sys.stderr)
    say(not_refreshed(left), sys.stderr)
    past = ", which has already passed" if arguments.expires < draft.snapshot.now.date() else ""
    when = "never expires now" if arguments.expires == date.max else f"now expires after {arguments.expires}{past}"
    say([] if arguments.dry_run else [f"{holder.id} {when}"], sys.stdout)
    return 0
