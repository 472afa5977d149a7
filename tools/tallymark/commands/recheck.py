"""`tallymark recheck`: give a verdict new evidence and a new expiry date."""

import argparse
import sys
from datetime import date

from tallymark.commands.arguments import add_as_of_argument, parse_date_argument
from tallymark.commands.edit_support import add_edit_arguments, check_and_save_draft, open_command_draft
from tallymark.commands.printing import print_lines
from tallymark.facts.query_parser import RaisingArgumentParser
from tallymark.syntax.verdicts import KNOWN_BASES


def configure_parser(parser: RaisingArgumentParser) -> None:
    parser.set_defaults(run=run)
    add_edit_arguments(parser)
    parser.add_argument("id", metavar="ID")
    help = "names a claim, a commit, a receipt or a link"
    parser.add_argument("--evidence", required=True, metavar="TEXT", help=help)
    parser.add_argument("--expires", required=True, type=_parse_expiry, metavar="DATE", help="its last day, or never")
    parser.add_argument("--basis", type=str.lower, choices=KNOWN_BASES, help="if that has changed")
    add_as_of_argument(parser)


def run(arguments: argparse.Namespace) -> int:
    from tallymark.edit.recheck import VerdictRenewal, renew_verdict

    renewal = VerdictRenewal(evidence=arguments.evidence, expires=arguments.expires, basis=arguments.basis)
    with open_command_draft(arguments) as draft:
        draft.require_readable_record()
        item = renew_verdict(draft, arguments.id, renewal)
        notes = check_and_save_draft(draft, arguments.dry_run)
    print_lines(notes, sys.stderr)
    if not arguments.dry_run:
        print_lines([f"{item.id} {_describe_expiry(arguments.expires, draft.snapshot.now.date())}"], sys.stdout)
    return 0


def _parse_expiry(text: str) -> date:
    return date.max if text.lower() == "never" else parse_date_argument(text)


def _describe_expiry(expiry: date, today: date) -> str:
    if expiry == date.max:
        return "never expires now"
    if expiry < today:
        return f"now expires after {expiry}, which has already passed"
    return f"now expires after {expiry}"
