"""`tallymark seal`: add a row that holds a section to its present text, and print the row's id."""

import argparse
import sys

from tallymark.commands.edit_support import add_edit_arguments, check_and_save_draft, open_command_draft
from tallymark.commands.printing import print_lines
from tallymark.facts.query_parser import RaisingArgumentParser


def configure_parser(parser: RaisingArgumentParser) -> None:
    parser.set_defaults(run=run)
    add_edit_arguments(parser)
    parser.add_argument("section", metavar="FILE#ANCHOR")
    parser.add_argument("--until", default="", metavar="ANCHOR", help="the heading at which the sealed text stops")


def run(arguments: argparse.Namespace) -> int:
    from tallymark.edit.seal import add_seal

    with open_command_draft(arguments) as draft:
        draft.require_readable_record()
        seal = add_seal(draft, arguments.section, arguments.until)
        if draft.changes:
            notes = check_and_save_draft(draft, arguments.dry_run)
            notes.append(f"sealed in {seal.section.place.path}; commit and push it, to date it")
        else:
            notes = [f"nothing to do: {seal.id} seals that section"]
    if not arguments.dry_run:
        print_lines(notes, sys.stderr)
        print_lines([seal.id], sys.stdout)
    return 0
