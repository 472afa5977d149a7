"""`tallymark init`."""

import argparse
from pathlib import Path
from typing import TYPE_CHECKING

from tallymark.commands.arguments import add_dry_run_argument, add_entries_argument
from tallymark.commands.trust import REVOKE_HINT, TRUSTED_MESSAGE
from tallymark.facts.query_parser import RaisingArgumentParser
from tallymark.model.options import Options
from tallymark.model.paths import BUNDLE_PATH, CHECK_SCRIPT
from tallymark.output.terminal import escape_for_terminal
from tallymark.util.text import format_count, format_list

if TYPE_CHECKING:
    from tallymark.edit.draft import Draft
    from tallymark.session.snapshots import SnapshotStore


def define(parser: RaisingArgumentParser) -> None:
    parser.set_defaults(run=run)
    parser.add_argument("--upgrade", action="store_true", help=f"renew {BUNDLE_PATH} and its pin, and nothing else")
    help = "accept each of today's failures in tallymark.yaml"
    parser.add_argument("--accept-existing", action="store_true", help=help)
    parser.add_argument("--offline", action="store_true", help="with --accept-existing, fetch no cited commit")
    add_entries_argument(parser)
    add_dry_run_argument(parser)


def run(arguments: argparse.Namespace) -> int:
    from tallymark.edit.draft import open_draft
    from tallymark.git.settings import TRUST_SETTING, write_git_setting

    options = Options(
        entries=tuple(arguments.entries), network="offline", command_mode="none", launcher=arguments.launcher
    )
    with open_draft(Path(), options, arguments.dry_run) as draft:
        grants_trust = not arguments.upgrade and _is_safe_to_trust(draft.snapshots)
        _write_files(arguments, draft, is_trusted=grants_trust or bool(draft.snapshots.session.options.is_trusted))
        if grants_trust and not arguments.dry_run:
            write_git_setting(draft.snapshots.repository, TRUST_SETTING, True)
            print(f"\nThe record has never had a shell command.\nSo {TRUSTED_MESSAGE};\n{REVOKE_HINT}.")
    return 0


def _is_safe_to_trust(snapshots: "SnapshotStore") -> bool:
    """Tell whether the user has made no choice yet, and there is no shell command that trust would let run."""
    from tallymark.facts.command_inventory import list_shell_commands, may_have_had_shell_commands
    from tallymark.git.settings import read_trust_setting

    record = snapshots.subject.record
    if read_trust_setting(snapshots.repository) is not None or list_shell_commands(record.claims, record.invariants):
        return False
    return not may_have_had_shell_commands(snapshots.repository)


def _write_files(arguments: argparse.Namespace, draft: "Draft", is_trusted: bool) -> None:
    """Write or show the changes, and say what was done and what comes next."""
    from tallymark.edit.changes import write_changes
    from tallymark.edit.draft_checks import add_count_changes
    from tallymark.facts.command_inventory import list_shell_commands
    from tallymark.scaffold import existing_record as adopting
    from tallymark.scaffold import git_files as tracking
    from tallymark.scaffold.starter_files import StarterFilePlanner

    repository, starter, tree = (
        draft.snapshots.repository,
        StarterFilePlanner(draft.snapshots.subject),
        draft.snapshots.subject.tree,
    )
    changes = [*starter.plan_changes(arguments.upgrade), *tracking.plan_bundle_attributes(repository)]
    changes = add_count_changes(draft, changes)
    failing = 0
    if arguments.accept_existing:
        changes = adopting.accept_existing_failures(draft, changes, offline=arguments.offline, is_trusted=is_trusted)
    elif not arguments.upgrade:
        failing = len(adopting.find_existing_failures(draft))
    staged = tracking.find_ignored_files_to_stage(
        repository, changes, sorted(tree.uncommitted_paths & tree.files.keys())
    )
    if not (changes or staged):
        print(f"nothing to do: {_why_nothing(arguments.upgrade)}")
        return
    if arguments.dry_run:
        lines = [line for change in changes for line in change.format_diff()]
        print(*map(escape_for_terminal, lines + [f"Staged, since git ignores it: {path}" for path in staged]), sep="\n")
        return
    width = max((len(change.path) for change in changes), default=0)
    write_changes(repository.root, changes)
    for change in changes:
        print(
            escape_for_terminal(
                f"{'created' if change.before is None else 'changed'}  {change.path:{width}}  {change.description}"
            )
        )
    tracking.force_stage_files(repository, staged)
    if staged:
        print(escape_for_terminal(f"staged   {format_list(staged)}, which git would otherwise ignore"))
    if arguments.upgrade and all(change.before is not None for change in changes):
        print("\nNext, commit these files and push.")
        return
    if starter.entry_paths:
        print(
            escape_for_terminal(
                f"read     {format_count(len(draft.record.entries), 'entry')} in {format_list(starter.entry_paths)}"
            )
        )
    if starter.checker_path != CHECK_SCRIPT:
        print(f"kept     {CHECK_SCRIPT}, which is another program; the workflow runs {BUNDLE_PATH} instead")
    unrun = [] if is_trusted else list_shell_commands(draft.record.claims, draft.record.invariants)
    _print_next_steps(starter.checker_path, failing, len(unrun))


def _print_next_steps(checker: str, failing: int, unrun: int) -> None:
    if failing:
        print(
            f"\nThe record has "
            f"{format_count(failing, 'failure')} today, which `tallymark` lists. To have the gate go on"
        )
        print("before they are fixed, run `tallymark init --accept-existing`.")
    if unrun:
        print(
            f"\nThe record has {format_count(unrun, 'shell command')}, so this clone is not trusted, and none was run."
        )
        print("`tallymark trust` prints them, and lets them run.")
    print(f"\nNext, commit these files and push. Then `python {checker}` checks any clone,")
    print("and `tallymark hook install` checks each push of yours before it leaves.")


def _why_nothing(upgrade: bool) -> str:
    from tallymark.scaffold.bundle import find_running_bundle

    if not upgrade:
        return "this repository has all that init writes"
    return (
        "a bundle can only copy itself, so use an installed tallymark"
        if find_running_bundle()
        else "the bundle is current"
    )
