"""`tallymark scan`."""

import argparse
import sys
from collections.abc import Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, Any

from tallymark.commands.arguments import add_text_or_json_argument
from tallymark.commands.edit_support import add_edit_arguments, open_command_draft, print_lines, save_or_print_diff
from tallymark.facts.query_parser import RaisingArgumentParser
from tallymark.model.document import is_markdown
from tallymark.model.errors import CheckError
from tallymark.model.findings import Place
from tallymark.output.json import dump_json
from tallymark.output.text import format_place
from tallymark.util.text import format_count, format_list

if TYPE_CHECKING:
    from tallymark.edit.scan import ProseCount


def define(parser: RaisingArgumentParser) -> None:
    add_edit_arguments(parser, run)
    parser.add_argument("paths", nargs="*", metavar="GLOB", help="only these documents, from the root (default: all)")
    parser.add_argument("--write", action="store_true", help="add the proposed rows and markers")
    add_text_or_json_argument(parser, "the counts")


def run(arguments: argparse.Namespace) -> int:
    from tallymark.edit.bind_counts import bind_counts, propose_claim_ids
    from tallymark.edit.scan import CountScanner
    from tallymark.util.globs import filter_by_globs

    writes, is_json = arguments.write and not arguments.dry_run, arguments.format == "json"
    with open_command_draft(arguments, read_only=not arguments.write) as draft:
        draft.require_readable_record()
        if lacking := next(
            (path for path in arguments.paths if not filter_by_globs([path], draft.record.documents)), None
        ):
            raise CheckError(
                f"no document matches `{lacking}`", "give a tracked Markdown file, from the repository's root"
            )
        if unread := sorted(filter(is_markdown, draft.snapshot.tree.untracked_paths)):
            print_lines([f"not read until you run `git add`: {format_list(unread)}"], sys.stderr)
        found = list(CountScanner(draft.snapshot).scan(arguments.paths))
        bound, ids = [one for one in found if one.can_be_bound], propose_claim_ids(draft.record, found)
        if arguments.write or arguments.dry_run:
            bound, ids = bind_counts(draft, found)
            if writes or not is_json:
                save_or_print_diff(draft, arguments.dry_run, sys.stderr)
    chosen = {one.place: one.claim.id if one.claim else ids[one.query] for one in bound}
    if is_json:
        sys.stdout.write(
            dump_json(
                {"schema": 1, "written": writes, "counts": [_as_json(one, chosen.get(one.place)) for one in found]}
            )
        )
    else:
        print_lines(_lines(found, chosen, writes), sys.stderr if arguments.dry_run else sys.stdout)
    return 0


def _lines(found: Sequence["ProseCount"], ids: Mapping[Place, str], written: bool) -> Iterator[str]:
    for one in found:
        yield f"{format_place(one.place)}: {one.text}"
        if id := ids.get(one.place):
            row = f"the row {id}" if one.claim else f"a new row {id}"
            yield f"      = {'bound' if written else 'can be bound'} by <!--={id}--> to {row}: `{one.command}`"
        elif one.value is not None and one.is_historical:
            yield "      = this reads as history; if it is, put <!--=historic--> after the number"
        elif one.can_be_bound:
            yield f"      = `{one.command}` gives that now, but the new rows move it"
        elif one.value == one.phrase.numeral.value:
            yield f"      = `{one.command}` gives that, but a new number here would break the links to it"
        elif one.value is not None:
            yield f"      = this may be stale: `{one.command}` gives {one.value}"
    rest = format_count(len(found) - len(ids) * written, "count")
    if written:
        yield f"{format_count(len(ids), 'count')} bound; {rest} that nothing checks"
    else:
        yield f"{rest} that nothing checks" + f"; `tallymark scan --write` binds {len(ids)}" * bool(ids)


def _as_json(found: "ProseCount", id: str | None) -> dict[str, Any]:
    return {
        "path": found.place.path,
        "line": found.place.line,
        "column": found.place.column,
        "text": found.text,
        "number": found.phrase.numeral.value,
        "command": None if found.value is None else found.command,
        "value": found.value,
        "id": id,
    }
