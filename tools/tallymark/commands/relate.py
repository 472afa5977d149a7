"""`tallymark relate`: record in two existing entries that the newer one corrects the older one."""

import argparse
import sys

from tallymark.commands.edit_support import add_edit_arguments, check_and_save_draft, open_command_draft
from tallymark.commands.printing import print_lines
from tallymark.facts.query_parser import RaisingArgumentParser
from tallymark.model.relations import BACKWARD_PHRASES


def configure_parser(parser: RaisingArgumentParser) -> None:
    parser.set_defaults(run=run)
    add_edit_arguments(parser)
    parser.add_argument("newer", metavar="NEW")
    parser.add_argument("relation", type=str.lower, choices=list(BACKWARD_PHRASES))
    parser.add_argument("older", metavar="OLD")
    parser.add_argument("--because", required=True, metavar="TEXT", help="what changed, for OLD to open with")


def run(arguments: argparse.Namespace) -> int:
    from tallymark.edit.relate import add_relation, describe_waiting_relation

    with open_command_draft(arguments) as draft:
        draft.require_readable_record()
        add_relation(draft, arguments.newer, arguments.relation, arguments.older, arguments.because)
        newer = draft.record.resolve_item(arguments.newer)
        older = draft.record.resolve_item(arguments.older)
        statement = f"{newer.id} {arguments.relation} {older.id}"
        waiting_note = describe_waiting_relation(newer, older)
        if not draft.changes:
            print_lines([f"nothing to do: {waiting_note or f'both say that {statement}'}"], sys.stdout)
            return 0
        notes = check_and_save_draft(draft, arguments.dry_run)
    print_lines(notes, sys.stderr)
    if not arguments.dry_run:
        print_lines([waiting_note or f"both now say that {statement}"], sys.stdout)
    return 0
