"""`tallymark new` and `tallymark relate`."""

import argparse
import sys

from tallymark.commands.edit_support import add_writing, draft_for, finish, not_refreshed, say
from tallymark.facts.query_parser import Parser, name_and_value
from tallymark.model import limits
from tallymark.model.relations import BACKWARD, Relation

_MEANINGS = {"amends": "of which a part stands", "supersedes": "which this replaces", "retracts": "which was wrong"}


def define_new(parser: Parser) -> None:
    add_writing(parser, _new)
    add = parser.add_argument
    add("series", metavar="SERIES", help="such as E")
    add("title", metavar="TITLE")
    add("--field", action="append", default=[], type=name_and_value, metavar="NAME=VALUE", help="may repeat")
    add("--body", default="", metavar="TEXT", help="the entry's text, or - to read it from standard input")
    relations = parser.add_mutually_exclusive_group()
    for relation, meaning in _MEANINGS.items():
        relations.add_argument(
            f"--{relation}", action="append", metavar="ID", help=f"an older entry, {meaning}; may repeat"
        )
    add("--because", metavar="TEXT", help="what changed, for the older entry to open with (default: the title)")


def define_relate(parser: Parser) -> None:
    add_writing(parser, _relate)
    parser.add_argument("newer", metavar="NEW")
    parser.add_argument("relation", type=str.lower, choices=list(BACKWARD))
    parser.add_argument("older", metavar="OLD")
    parser.add_argument("--because", required=True, metavar="TEXT", help="what changed, for OLD to open with")


def _new(arguments: argparse.Namespace) -> int:
    from tallymark.edit.add_entry import add_entry
    from tallymark.edit.draft_checks import settle
    from tallymark.edit.entry_text import Request
    from tallymark.parse.files import strict_text

    body = arguments.body
    if body == "-":
        data = sys.stdin.buffer.read(limits.ENTRY_CHARACTERS * 4 + 4)
        body = strict_text("standard input", data) if len(data) <= limits.ENTRY_CHARACTERS * 4 else " " * len(data)
    relation: Relation = next((relation for relation in BACKWARD if getattr(arguments, relation)), "amends")
    older = tuple(id for ids in getattr(arguments, relation) or () for id in ids.split(","))
    request = Request(
        arguments.series, arguments.title, tuple(arguments.field), body, relation, older, arguments.because
    )
    request.validate()
    with draft_for(arguments) as draft:
        id, remarks = add_entry(draft, request)
        left = settle(draft)
        finish(draft, arguments.dry_run, sys.stderr)
    say([*remarks, *not_refreshed(left)], sys.stderr)
    if not arguments.dry_run:
        print(id)
    return 0


def _relate(arguments: argparse.Namespace) -> int:
    from tallymark.edit.draft_checks import settle
    from tallymark.edit.relate import relate

    with draft_for(arguments) as draft:
        draft.require_whole()
        relate(draft, arguments.newer, arguments.relation, arguments.older, arguments.because)
        what = (
            f"{draft.record.holder(arguments.newer).id} {arguments.relation} {draft.record.holder(arguments.older).id}"
        )
        if not draft.changes:
            say([f"nothing to do: both say that {what}"], sys.stdout)
            return 0
        left = settle(draft)
        finish(draft, arguments.dry_run, sys.stderr)
    say(not_refreshed(left), sys.stderr)
    say([] if arguments.dry_run else [f"both now say that {what}"], sys.stdout)
    return 0
