"""`tallymark reconcile`: in a merge or a rebase, keep the entries of both sides, and update the counts."""

import argparse
import sys
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

from tallymark.commands.edit_support import (
    add_edit_arguments,
    describe_stale_counts,
    open_command_draft,
    save_or_print_diff,
)
from tallymark.commands.printing import print_lines
from tallymark.facts.query_parser import RaisingArgumentParser
from tallymark.util.text import format_list

if TYPE_CHECKING:
    from tallymark.git.repository import Repository
    from tallymark.merge.reconcile import ReconcileResult

_RUN_AGAIN_MESSAGE = "When it ends, run `tallymark reconcile` again: a later commit may name an old id."


def configure_parser(parser: RaisingArgumentParser) -> None:
    parser.set_defaults(run=run)
    add_edit_arguments(parser)


def run(arguments: argparse.Namespace) -> int:
    from tallymark.git import merges, recent_merges
    from tallymark.merge.reconcile import reconcile

    stream = sys.stderr if arguments.dry_run else sys.stdout
    with open_command_draft(arguments) as draft:
        repository = draft.snapshots.repository
        user_edited_paths = merges.list_unstaged_paths(repository)
        result = reconcile(draft)
        changed_paths = [change.path for change in result.draft.changes if change.path not in result.unresolved_paths]
        paths_to_stage = sorted(set(changed_paths).difference(user_edited_paths).union(result.resolved_paths))
        if result.renumbered_ids and not arguments.dry_run:
            recent_merges.remember_pending_picks(repository)
        save_or_print_diff(result.draft, arguments.dry_run, stream, paths_to_stage)
        verb = "to renumber" if arguments.dry_run else "renumbered"
        print_lines((f"{verb} {old_id} -> {new_id}" for old_id, new_id in result.renumbered_ids), stream)
        if not arguments.dry_run:
            print_lines(_describe_staging(result, changed_paths, paths_to_stage), stream)
    print_lines(_describe_remaining_work(result), stream)
    if result.unresolved_paths or result.duplicate_id_findings:
        print_lines(["Resolve what is left by hand, and run `tallymark reconcile` again."], stream)
        return 1
    if not (changed_paths or paths_to_stage):
        print_lines(["nothing to reconcile"], stream)
    elif not arguments.dry_run:
        print_lines(_describe_next_steps(repository, has_renumbered=bool(result.renumbered_ids)), stream)
    return 0


def _describe_staging(
    result: "ReconcileResult", changed_paths: Sequence[str], staged_paths: Sequence[str]
) -> Iterator[str]:
    removed_paths = {change.path for change in result.draft.changes if change.is_removal}
    for path in staged_paths:
        if path in removed_paths:
            yield f"removed and staged {path}"
        elif path in result.resolved_paths:
            yield f"resolved and staged {path}"
        else:
            yield f"staged {path}"
    for path in changed_paths:
        if path not in staged_paths:
            yield f"not staged {path}: it also has changes of yours"


def _describe_remaining_work(result: "ReconcileResult") -> Iterator[str]:
    for place in result.ambiguous_mentions:
        yield f"look at {place}: an id there is as it was, and may mean the renumbered {format_list(result.old_ids)}"
    yield from describe_stale_counts(finding for finding in result.stale_findings if finding.status != "skip")
    for finding in result.duplicate_id_findings:
        yield f"left {finding.path}:{finding.line}: {finding.message}, and no merge shows whose it is"
    for path, reason in sorted(result.unresolved_paths.items()):
        yield f"left {path} in conflict: {reason}"


def _describe_next_steps(repository: "Repository", has_renumbered: bool) -> Iterator[str]:
    from tallymark.git import merges

    merge = merges.find_merge_in_progress(repository)
    if merge and merge.is_rebase:
        yield "Next, run `git rebase --continue`."
        if merge.has_more_commits and has_renumbered:
            yield _RUN_AGAIN_MESSAGE
    elif merges.has_pending_cherry_picks(repository):
        yield "Next, run `git cherry-pick --continue`."
        if has_renumbered:
            yield _RUN_AGAIN_MESSAGE
    else:
        yield "Next, commit."
