"""`tallymark reconcile`."""

import argparse
import sys
from collections.abc import Iterator
from typing import TYPE_CHECKING

from tallymark.commands.edit_support import (
    add_edit_arguments,
    describe_unrefreshed,
    open_command_draft,
    print_lines,
    save_or_print_diff,
)
from tallymark.facts.query_parser import RaisingArgumentParser
from tallymark.util.text import format_list

if TYPE_CHECKING:
    from tallymark.git.repository import Repository
    from tallymark.merge.reconcile import ReconcileResult


def define(parser: RaisingArgumentParser) -> None:
    add_edit_arguments(parser, run)


def run(arguments: argparse.Namespace) -> int:
    from tallymark.git import merges
    from tallymark.merge.reconcile import reconcile

    stream = sys.stderr if arguments.dry_run else sys.stdout
    with open_command_draft(arguments) as start:
        repository = start.snapshots.repository
        edited, outcome = merges.list_unstaged_paths(repository), reconcile(start)
        changed = [change.path for change in outcome.draft.changes if change.path not in outcome.unresolved_paths]
        staged = sorted({*outcome.resolved_paths, *(path for path in changed if path not in edited)})
        save_or_print_diff(outcome.draft, arguments.dry_run, stream)
        verb = "to renumber" if arguments.dry_run else "renumbered"
        print_lines((f"{verb} {old} -> {new}" for old, new in outcome.renumbered_ids), stream)
        if not arguments.dry_run:
            merges.stage_paths(repository, staged)
            done = dict.fromkeys(outcome.resolved_paths, "resolved and ")
            done |= {change.path: "removed and " for change in outcome.draft.changes if change.is_removal}
            print_lines((f"{done.get(path, '')}staged {path}" for path in staged), stream)
            print_lines(
                (f"not staged {path}: it also has changes of yours" for path in changed if path not in staged), stream
            )
    print_lines(_to_do(outcome), stream)
    if outcome.unresolved_paths or outcome.duplicate_id_findings:
        print_lines(["Resolve what is left by hand, and run `tallymark reconcile` again."], stream)
        return 1
    if not (changed or staged):
        print_lines(["nothing to reconcile"], stream)
    elif not arguments.dry_run:
        print_lines(_next_steps(repository, bool(outcome.renumbered_ids)), stream)
    return 0


def _to_do(outcome: "ReconcileResult") -> Iterator[str]:
    if outcome.ambiguous_mentions:
        ids = format_list(old for old, _ in outcome.renumbered_ids)
        yield from (
            f"look at {place}: it is as it was, and may mean the renumbered {ids}"
            for place in outcome.ambiguous_mentions
        )
    yield from describe_unrefreshed(finding for finding in outcome.stale_findings if finding.status != "skip")
    yield from (
        f"left {found.path}:{found.line}: {found.message}, and no merge shows whose it is"
        for found in outcome.duplicate_id_findings
    )
    yield from (f"left {path} in conflict: {why}" for path, why in sorted(outcome.unresolved_paths.items()))


def _next_steps(repository: "Repository", renumbered: bool) -> Iterator[str]:
    from tallymark.git import merges

    if (joining := merges.find_merge_in_progress(repository)) and joining.is_rebase:
        yield "Next, run `git rebase --continue`."
        if joining.has_more_commits and renumbered:
            yield "When it ends, run `tallymark reconcile` again: a later commit may name an old id."
    elif merges.has_pending_cherry_picks(repository):
        yield "Next, run `git cherry-pick --continue`."
        if renumbered:
            yield "The commits still to come keep the old ids, so fix those by hand. A rebase would spare you that."
    else:
        yield "Next, commit."
