"""`tallymark scan`: list the counts in prose that a claim could check, or that may be stale."""

import argparse
import sys
from collections.abc import Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, Any

from tallymark.commands.arguments import add_text_or_json_argument
from tallymark.commands.edit_support import add_edit_arguments, open_command_draft, save_or_print_diff
from tallymark.commands.printing import print_lines
from tallymark.facts.query_parser import RaisingArgumentParser
from tallymark.model.document import is_markdown
from tallymark.model.errors import CheckError
from tallymark.model.findings import Place
from tallymark.output.json import dump_json
from tallymark.output.text import format_place
from tallymark.util.text import format_count, format_list

if TYPE_CHECKING:
    from tallymark.edit.scan import ProseCount
    from tallymark.model.record import Record


def configure_parser(parser: RaisingArgumentParser) -> None:
    parser.set_defaults(run=run)
    add_edit_arguments(parser)
    parser.add_argument("paths", nargs="*", metavar="GLOB", help="only these documents, from the root (default: all)")
    parser.add_argument("--write", action="store_true", help="add the proposed rows and markers")
    parser.add_argument("--verbose", action="store_true", help="also list counts that it can neither bind nor test")
    add_text_or_json_argument(parser, "the counts")


def run(arguments: argparse.Namespace) -> int:
    from tallymark.edit.bind_counts import bind_counts, propose_claim_ids
    from tallymark.edit.scan import CountScanner

    should_write = arguments.write and not arguments.dry_run
    is_json = arguments.format == "json"
    with open_command_draft(arguments, is_read_only=not arguments.write) as draft:
        draft.require_readable_record()
        _require_matching_documents(arguments.paths, draft.record)
        if untracked_paths := sorted(filter(is_markdown, draft.snapshot.tree.untracked_paths)):
            print_lines([f"not read until you run `git add`: {format_list(untracked_paths)}"], sys.stderr)
        counts = list(CountScanner(draft.snapshot).scan(arguments.paths))
        if arguments.write or arguments.dry_run:
            bound_counts, id_by_query = bind_counts(draft, counts)
            if should_write or not is_json:
                save_or_print_diff(draft, arguments.dry_run, sys.stderr)
        else:
            bound_counts = [count for count in counts if count.can_be_bound]
            id_by_query = propose_claim_ids(draft.record, counts)
    id_by_place = {count.place: count.claim.id if count.claim else id_by_query[count.query] for count in bound_counts}
    listed_counts = [count for count in counts if arguments.verbose or count.can_be_bound or count.may_be_stale]
    if is_json:
        encoded_counts = [_encode_count(count, id_by_place.get(count.place)) for count in listed_counts]
        sys.stdout.write(dump_json({"schema": 1, "written": should_write, "counts": encoded_counts}))
    else:
        stream = sys.stderr if arguments.dry_run else sys.stdout
        print_lines(_describe_counts(listed_counts, id_by_place, should_write), stream)
        print(_format_summary(len(counts), len(id_by_place), should_write), file=stream)
        if omitted_count := len(counts) - len(listed_counts):
            print(f"--verbose lists {omitted_count} more, which it can neither bind nor test", file=stream)
    return 0


def _require_matching_documents(globs: Sequence[str], record: "Record") -> None:
    from tallymark.util.globs import filter_by_globs

    for glob in globs:
        if not filter_by_globs([glob], record.documents):
            raise CheckError(
                f"no document matches `{glob}`", "give a tracked Markdown file, from the repository's root"
            )


def _describe_counts(
    counts: Sequence["ProseCount"], id_by_place: Mapping[Place, str], is_written: bool
) -> Iterator[str]:
    for count in counts:
        yield f"{format_place(count.place)}: {count.text}"
        if claim_id := id_by_place.get(count.place):
            verb = "bound" if is_written else "can be bound"
            row = f"the row {claim_id}" if count.claim else f"a new row {claim_id}"
            yield f"      = {verb} by <!--={claim_id}--> to {row}: `{count.command}`"
        elif count.value is not None and count.is_historical:
            yield "      = this reads as history; if it is, put <!--=historic--> after the number"
        elif count.can_be_bound:
            yield f"      = `{count.command}` gives that now, but the new rows move it"
        elif count.value == count.phrase.numeral.value:
            yield f"      = `{count.command}` gives that, but a new number here would break the links to it"
        elif count.value is not None:
            yield f"      = this may be stale: `{count.command}` gives {count.value}"


def _format_summary(total: int, bindable: int, is_written: bool) -> str:
    if is_written:
        return f"{format_count(bindable, 'count')} bound; {format_count(total - bindable, 'count')} that nothing checks"
    summary = f"{format_count(total, 'count')} that nothing checks"
    if bindable:
        summary += f"; `tallymark scan --write` binds {bindable}"
    return summary


def _encode_count(count: "ProseCount", claim_id: str | None) -> dict[str, Any]:
    return {
        "path": count.place.path,
        "line": count.place.line,
        "column": count.place.column,
        "text": count.text,
        "number": count.phrase.numeral.value,
        "command": None if count.value is None else count.command,
        "value": count.value,
        "id": claim_id,
    }
