"""`tallymark reconcile`."""

import argparse
import sys
from collections.abc import Iterator
from typing import TYPE_CHECKING

from tallymark.commands.edit_support import add_writing, draft_for, finish, not_refreshed, say
from tallymark.facts.query_parser import Parser
from tallymark.util.text import listed

if TYPE_CHECKING:
    from tallymark.git.repository import Repository
    from tallymark.merge.reconcile import Outcome


def define(parser: Parser) -> None:
    add_writing(parser, run)


def run(arguments: argparse.Namespace) -> int:
    from tallymark.git import merges
    from tallymark.merge.reconcile import reconcile

    stream = sys.stderr if arguments.dry_run else sys.stdout
    with draft_for(arguments) as start:
        repository = start.session.repository
        edited, outcome = merges.unstaged(repository), reconcile(start)
        changed = [change.path for change in outcome.draft.changes if change.path not in outcome.left]
        staged = sorted({*outcome.resolved, *(path for path in changed if path not in edited)})
        finish(outcome.draft, arguments.dry_run, stream)
        verb = "to renumber" if arguments.dry_run else "renumbered"
        say((f"{verb} {old} -> {new}" for old, new in outcome.renumbered), stream)
        if not arguments.dry_run:
            merges.stage(repository, staged)
            done = dict.fromkeys(outcome.resolved, "resolved and ")
            done |= {change.path: "removed and " for change in outcome.draft.changes if change.removed}
            say((f"{done.get(path, '')}staged {path}" for path in staged), stream)
            say((f"not staged {path}: it also has changes of yours" for path in changed if path not in staged), stream)
    say(_to_do(outcome), stream)
    if outcome.left or outcome.twins:
        say(["Resolve what is left by hand, and run `tallymark reconcile` again."], stream)
        return 1
    if not (changed or staged):
        say(["nothing to reconcile"], stream)
    elif not arguments.dry_run:
        say(_next_steps(repository, bool(outcome.renumbered)), stream)
    return 0


def _to_do(outcome: "Outcome") -> Iterator[str]:
    if outcome.doubtful:
        ids = listed(old for old, _ in outcome.renumbered)
        yield from (
            f"look at {place}: it is as it was, and may mean the renumbered {ids}" for place in outcome.doubtful
        )
    yield from not_refreshed(finding for finding in outcome.stale if finding.status != "skip")
    yield from (
        f"left {found.path}:{found.line}: {found.message}, and no merge shows whose it is" for found in outcome.twins
    )
    yield from (f"left {path} in conflict: {why}" for path, why in sorted(outcome.left.items()))


def _next_steps(repository: "Repository", renumbered: bool) -> Iterator[str]:
    from tallymark.git import merges

    if (joining := merges.in_progress(repository)) and joining.is_rebase:
        yield "Next, run `git rebase --continue`."
        if joining.more and renumbered:
            yield "When it ends, run `tallymark reconcile` again: a later commit may name an old id."
    elif merges.is_picking(repository):
        yield "Next, run `git cherry-pick --continue`."
        if renumbered:
            yield "The commits still to come keep the old ids, so mend those by hand. A rebase would spare you that."
    else:
        yield "Next, commit."
