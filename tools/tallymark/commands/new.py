"""`tallymark new` and `tallymark relate`."""

import argparse
import sys

from tallymark.commands.edit_support import (
    add_edit_arguments,
    describe_unrefreshed,
    open_command_draft,
    print_lines,
    save_or_print_diff,
)
from tallymark.facts.query_parser import RaisingArgumentParser, parse_name_and_value
from tallymark.model import limits
from tallymark.model.relations import BACKWARD_PHRASES, Relation

_MEANINGS = {"amends": "of which a part stands", "supersedes": "which this replaces", "retracts": "which was wrong"}


def define_new(parser: RaisingArgumentParser) -> None:
    add_edit_arguments(parser, _new)
    add = parser.add_argument
    add("series", metavar="SERIES", help="such as E")
    add("title", metavar="TITLE")
    add("--field", action="append", default=[], type=parse_name_and_value, metavar="NAME=VALUE", help="may repeat")
    add("--body", default="", metavar="TEXT", help="the entry's text, or - to read it from standard input")
    relations = parser.add_mutually_exclusive_group()
    for relation, meaning in _MEANINGS.items():
        relations.add_argument(
            f"--{relation}", action="append", metavar="ID", help=f"an older entry, {meaning}; may repeat"
        )
    add("--because", metavar="TEXT", help="what changed, for the older entry to open with (default: the title)")


def define_relate(parser: RaisingArgumentParser) -> None:
    add_edit_arguments(parser, _relate)
    parser.add_argument("newer", metavar="NEW")
    parser.add_argument("relation", type=str.lower, choices=list(BACKWARD_PHRASES))
    parser.add_argument("older", metavar="OLD")
    parser.add_argument("--because", required=True, metavar="TEXT", help="what changed, for OLD to open with")


def _new(arguments: argparse.Namespace) -> int:
    from tallymark.edit.add_entry import add_entry
    from tallymark.edit.draft_checks import check_and_refresh_draft
    from tallymark.edit.entry_text import NewEntryRequest
    from tallymark.parse.files import decode_text_strictly

    body = arguments.body
    if body == "-":
        data = sys.stdin.buffer.read(limits.MAX_ENTRY_CHARACTERS * 4 + 4)
        body = (
            decode_text_strictly("standard input", data)
            if len(data) <= limits.MAX_ENTRY_CHARACTERS * 4
            else " " * len(data)
        )
    relation: Relation = next((relation for relation in BACKWARD_PHRASES if getattr(arguments, relation)), "amends")
    older = tuple(id for ids in getattr(arguments, relation) or () for id in ids.split(","))
    request = NewEntryRequest(
        arguments.series, arguments.title, tuple(arguments.field), body, relation, older, arguments.because
    )
    request.validate()
    with open_command_draft(arguments) as draft:
        id, remarks = add_entry(draft, request)
        left = check_and_refresh_draft(draft)
        save_or_print_diff(draft, arguments.dry_run, sys.stderr)
    print_lines([*remarks, *describe_unrefreshed(left)], sys.stderr)
    if not arguments.dry_run:
        print(id)
    return 0


def _relate(arguments: argparse.Namespace) -> int:
    from tallymark.edit.draft_checks import check_and_refresh_draft
    from tallymark.edit.relate import add_relation

    with open_command_draft(arguments) as draft:
        draft.require_readable_record()
        add_relation(draft, arguments.newer, arguments.relation, arguments.older, arguments.because)
        what = (
            f"{draft.record.resolve_item(arguments.newer).id} "
            f"{arguments.relation} {draft.record.resolve_item(arguments.older).id}"
        )
        if not draft.changes:
            print_lines([f"nothing to do: both say that {what}"], sys.stdout)
            return 0
        left = check_and_refresh_draft(draft)
        save_or_print_diff(draft, arguments.dry_run, sys.stderr)
    print_lines(describe_unrefreshed(left), sys.stderr)
    print_lines([] if arguments.dry_run else [f"both now say that {what}"], sys.stdout)
    return 0
