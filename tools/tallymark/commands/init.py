"""`tallymark init`."""

import argparse
from pathlib import Path

from tallymark.commands.shared import add_dry_run, add_entries
from tallymark.facts.grammar import Parser
from tallymark.model.layout import BUNDLE, DOOR
from tallymark.model.options import Options
from tallymark.model.wording import counted, listed
from tallymark.output.terminal import inert


def define(parser: Parser) -> None:
    parser.set_defaults(run=run)
    parser.add_argument("--upgrade", action="store_true", help=f"renew {BUNDLE} and its pin, and nothing else")
    help = "accept each of today's failures in tallymark.yaml; like check, this runs the record's commands"
    parser.add_argument("--accept-existing", action="store_true", help=help)
    parser.add_argument("--offline", action="store_true", help="with --accept-existing, fetch no cited commit")
    add_entries(parser)
    add_dry_run(parser)


def run(arguments: argparse.Namespace) -> int:
    from tallymark.writing import adopting, tracking
    from tallymark.writing.changes import apply
    from tallymark.writing.draft import drafting
    from tallymark.writing.settling import with_counts
    from tallymark.writing.starter import Starter

    options = Options(entries=tuple(arguments.entries), network="offline", commands="none")
    with drafting(Path(), options, arguments.dry_run) as draft:
        repository, starter, tree = draft.session.repository, Starter(draft.session.subject), draft.session.subject.tree
        changes = [*starter.changes(arguments.upgrade), *tracking.keep_the_bundle_whole(repository)]
        changes = with_counts(draft, changes)
        failing = 0
        if arguments.accept_existing:
            changes = adopting.with_accepted(draft, changes, arguments.offline)
        elif not arguments.upgrade:
            failing = len(adopting.failing(draft))
        staged = tracking.to_stage(repository, changes, sorted(tree.uncommitted & tree.files.keys()))
        if not (changes or staged):
            print(f"nothing to do: {_why_nothing(arguments.upgrade)}")
            return 0
        if arguments.dry_run:
            lines = [line for change in changes for line in change.diff()]
            print(*map(inert, lines + [f"Staged, since git ignores it: {path}" for path in staged]), sep="\n")
            return 0
        width = max((len(change.path) for change in changes), default=0)
        apply(repository.root, changes)
        for change in changes:
            print(inert(f"{'created' if change.before is None else 'changed'}  {change.path:{width}}  {change.what}"))
        tracking.stage(repository, staged)
    if staged:
        print(inert(f"staged   {listed(staged)}, which git would otherwise ignore"))
    if arguments.upgrade and all(change.before is not None for change in changes):
        print("\nNext, commit these files and push.")
        return 0
    if starter.origins:
        print(inert(f"read     {counted(len(draft.record.entries), 'entry')} in {listed(starter.origins)}"))
    if failing:
        print(f"\nThe record has {counted(failing, 'failure')} today, which `tallymark` lists. To have the gate go on")
        print("before they are mended, run `tallymark init --accept-existing`.")
    if starter.checker != DOOR:
        print(f"kept     {DOOR}, which is another program; the workflow runs {BUNDLE} instead")
    print(f"\nNext, commit these files and push. Then `python {starter.checker}` checks any clone,")
    print("and `tallymark hook install` checks each push of yours before it leaves.")
    return 0


def _why_nothing(upgrade: bool) -> str:
    from tallymark.writing.bundle import running_bundle

    if not upgrade:
        return "this repository has all that init writes"
    return (
        "a bundle can only copy itself, so use an installed tallymark" if running_bundle() else "the bundle is current"
    )
