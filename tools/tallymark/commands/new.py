"""`tallymark new`: add an entry under the next free number or under its title, and print its id."""

import argparse
import sys

from tallymark.commands.edit_support import add_edit_arguments, check_and_save_draft, open_command_draft
from tallymark.commands.printing import print_lines
from tallymark.facts.query_parser import RaisingArgumentParser, parse_name_and_value
from tallymark.model import limits
from tallymark.model.relations import BACKWARD_PHRASES, Relation

_HELP_BY_RELATION = {
    "amends": "an older entry, of which a part stands; may repeat",
    "supersedes": "an older entry, which this replaces; may repeat",
    "retracts": "an older entry, which was wrong; may repeat",
}
_MAX_BYTES_PER_CHARACTER = 4


def configure_parser(parser: RaisingArgumentParser) -> None:
    parser.set_defaults(run=run)
    add_edit_arguments(parser)
    add = parser.add_argument
    add("series", metavar="SERIES", help="such as E; leave it out if the ids have no letters, as in a log of lessons")
    # With `nargs="?"` for either of the two, no flag could stand between them.
    add("title", metavar="TITLE").required = False
    add("--field", action="append", default=[], type=parse_name_and_value, metavar="NAME=VALUE", help="may repeat")
    add("--body", default="", metavar="TEXT", help="the entry's text, or - to read it from standard input")
    relations = parser.add_mutually_exclusive_group()
    for relation, help in _HELP_BY_RELATION.items():
        relations.add_argument(f"--{relation}", action="append", metavar="ID", help=help)
    add("--because", metavar="TEXT", help="what changed, for the older entry to open with (default: the title)")


def run(arguments: argparse.Namespace) -> int:
    from tallymark.edit.add_entry import add_entry
    from tallymark.edit.entry_text import NewEntryRequest

    relation, older_ids = _read_relation(arguments)
    request = NewEntryRequest(
        series=None if arguments.title is None else arguments.series,
        title=arguments.series if arguments.title is None else arguments.title,
        fields=tuple(arguments.field),
        body=_read_body_from_stdin() if arguments.body == "-" else arguments.body,
        relation=relation,
        older_ids=older_ids,
        reason=arguments.because,
    )
    request.validate()
    with open_command_draft(arguments) as draft:
        new_id, entry_notes = add_entry(draft, request)
        count_notes = check_and_save_draft(draft, arguments.dry_run)
    print_lines([*entry_notes, *count_notes], sys.stderr)
    if not arguments.dry_run:
        print(new_id)
    return 0


def _read_relation(arguments: argparse.Namespace) -> tuple[Relation, tuple[str, ...]]:
    """Return the relation whose flag was given, and its ids. Without such a flag there are no ids."""
    for relation in BACKWARD_PHRASES:
        if id_lists := getattr(arguments, relation):
            return relation, tuple(",".join(id_lists).split(","))
    return "amends", ()


def _read_body_from_stdin() -> str:
    from tallymark.parse.files import decode_text_strictly

    max_bytes = limits.MAX_ENTRY_CHARACTERS * _MAX_BYTES_PER_CHARACTER
    data = sys.stdin.buffer.read(max_bytes + _MAX_BYTES_PER_CHARACTER)
    if len(data) > max_bytes:
        # The read may have cut a character in two. Any text this long gets the request's own error for its length.
        return " " * len(data)
    return decode_text_strictly("standard input", data)
