"""`tallymark seal` and `tallymark recheck`."""

import argparse
import sys
from datetime import date

from tallymark.commands.arguments import add_as_of_argument, parse_date_argument
from tallymark.commands.edit_support import (
    add_edit_arguments,
    describe_unrefreshed,
    open_command_draft,
    print_lines,
    save_or_print_diff,
)
from tallymark.facts.query_parser import RaisingArgumentParser
from tallymark.syntax.verdicts import KNOWN_BASES


def define_seal(parser: RaisingArgumentParser) -> None:
    add_edit_arguments(parser, _seal)
    parser.add_argument("section", metavar="FILE#ANCHOR")
    parser.add_argument("--until", default="", metavar="ANCHOR", help="the heading at which the sealed text stops")


def define_recheck(parser: RaisingArgumentParser) -> None:
    add_edit_arguments(parser, _recheck)
    parser.add_argument("id", metavar="ID")
    parser.add_argument(
        "--evidence", required=True, metavar="TEXT", help="names a claim, a commit, a receipt or a link"
    )
    parser.add_argument("--expires", required=True, type=_last_day, metavar="DATE", help="its last day, or never")
    parser.add_argument("--basis", type=str.lower, choices=KNOWN_BASES, help="if that has changed")
    add_as_of_argument(parser)


def _last_day(text: str) -> date:
    return date.max if text.lower() == "never" else parse_date_argument(text)


def _seal(arguments: argparse.Namespace) -> int:
    from tallymark.edit.draft_checks import check_and_refresh_draft
    from tallymark.edit.seal import add_seal

    with open_command_draft(arguments) as draft:
        draft.require_readable_record()
        seal = add_seal(draft, arguments.section, arguments.until)
        remarks = [f"nothing to do: {seal.id} seals that section"]
        if draft.changes:
            remarks = [
                *describe_unrefreshed(check_and_refresh_draft(draft)),
                f"sealed in {seal.section.place.path}; commit and push it, to date it",
            ]
            save_or_print_diff(draft, arguments.dry_run, sys.stderr)
    if not arguments.dry_run:
        print_lines(remarks, sys.stderr)
        print_lines([seal.id], sys.stdout)
    return 0


def _recheck(arguments: argparse.Namespace) -> int:
    from tallymark.edit.draft_checks import check_and_refresh_draft
    from tallymark.edit.recheck import VerdictRenewal, renew_verdict

    with open_command_draft(arguments) as draft:
        draft.require_readable_record()
        holder = renew_verdict(
            draft, arguments.id, VerdictRenewal(arguments.evidence, arguments.expires, arguments.basis)
        )
        left = check_and_refresh_draft(draft)
        save_or_print_diff(draft, arguments.dry_run, sys.stderr)
    print_lines(describe_unrefreshed(left), sys.stderr)
    past = ", which has already passed" if arguments.expires < draft.snapshot.now.date() else ""
    when = "never expires now" if arguments.expires == date.max else f"now expires after {arguments.expires}{past}"
    print_lines([] if arguments.dry_run else [f"{holder.id} {when}"], sys.stdout)
    return 0
