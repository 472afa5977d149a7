"""`tallymark init`: add the starter files, the workflow and the bundle to a repository."""

import argparse
import sys
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from tallymark.commands.arguments import add_dry_run_argument, add_entries_argument
from tallymark.commands.printing import print_lines
from tallymark.commands.trust import REVOKE_HINT, TRUSTED_MESSAGE
from tallymark.facts.query_parser import RaisingArgumentParser
from tallymark.model.options import Options
from tallymark.model.paths import BUNDLE_PATH, CHECK_SCRIPT, CONFIG_PATH, WEEKLY_WORKFLOW_PATH, WORKFLOW_PATH
from tallymark.util.text import format_count, format_list

if TYPE_CHECKING:
    from tallymark.edit.changes import FileChange
    from tallymark.edit.draft import Draft
    from tallymark.git.repository import Repository
    from tallymark.scaffold.starter_files import StarterFilePlanner
    from tallymark.session.snapshots import SnapshotStore


def configure_parser(parser: RaisingArgumentParser) -> None:
    parser.set_defaults(run=run)
    parser.add_argument("--upgrade", action="store_true", help=f"renew {BUNDLE_PATH} and its pin, and nothing else")
    help = "move the weekly run out of an earlier release's workflow, keeping your edits"
    parser.add_argument("--split-workflow", action="store_true", help=help)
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
        should_grant_trust = not arguments.upgrade and _is_safe_to_trust(draft.snapshots)
        is_trusted = should_grant_trust or bool(draft.snapshots.session.options.is_trusted)
        _set_up_repository(arguments, draft, is_trusted)
        if should_grant_trust and not arguments.dry_run:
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


def _set_up_repository(arguments: argparse.Namespace, draft: "Draft", is_trusted: bool) -> None:
    """Write or show the changes, and say what was done and what comes next."""
    from tallymark.edit.changes import write_changes
    from tallymark.edit.draft_checks import add_count_changes
    from tallymark.scaffold.existing_record import accept_existing_failures
    from tallymark.scaffold.git_files import find_ignored_files_to_stage, plan_bundle_attributes
    from tallymark.scaffold.starter_files import StarterFilePlanner
    from tallymark.scaffold.workflow_split import plan_workflow_split

    repository = draft.snapshots.repository
    planner = StarterFilePlanner(draft.snapshots.subject)
    tree = draft.snapshots.subject.tree
    changes = [*planner.plan_changes(arguments.upgrade), *plan_bundle_attributes(repository)]
    if arguments.split_workflow:
        changes += plan_workflow_split(draft.snapshots.subject)
    changes = add_count_changes(draft, changes)
    notice = [] if arguments.dry_run else [*_describe_failures(arguments, draft), *_offer_split(arguments, draft)]
    if arguments.accept_existing:
        changes = accept_existing_failures(draft, changes, offline=arguments.offline, is_trusted=is_trusted)
    uncommitted_paths = sorted(tree.uncommitted_paths & tree.files.keys())
    ignored_paths = find_ignored_files_to_stage(repository, changes, uncommitted_paths)

    if not (changes or ignored_paths):
        print(f"nothing to do: {_explain_no_changes(arguments.upgrade)}")
        print_lines(notice, sys.stdout)
        return
    if arguments.dry_run:
        print_lines((line for change in changes for line in change.format_diff()), sys.stdout)
        print_lines((f"Staged, since git ignores it: {path}" for path in ignored_paths), sys.stdout)
        return
    write_changes(repository.root, changes, paths_to_stage=ignored_paths)
    print_lines(_describe_changes(changes), sys.stdout)
    if ignored_paths:
        print_lines([f"staged   {format_list(ignored_paths)}, which git would otherwise ignore"], sys.stdout)
    new_paths = {change.path for change in changes if change.before is None}
    if arguments.upgrade and new_paths <= {CONFIG_PATH, WEEKLY_WORKFLOW_PATH}:
        print_lines(notice, sys.stdout)
        print("\nNext, commit these files and push.")
        return
    print_lines(_describe_existing_files(draft, planner), sys.stdout)
    print_lines(notice, sys.stdout)
    if not is_trusted:
        _print_trust_notice(draft)
    print(f"\nNext, commit these files and push. Then `python {planner.checker_path}` checks any clone,")
    print_lines([_advise_hook(repository)], sys.stdout)


def _advise_hook(repository: "Repository") -> str:
    """Return the end of the closing sentence, which says what `hook install` will do in this repository."""
    from tallymark.hooks.hook_folder import HookFolder
    from tallymark.hooks.managers.detection import list_hook_owners

    managers = list_hook_owners(repository, HookFolder(repository.resolve_git_path("hooks")))
    if not managers:
        return "and `tallymark hook install` checks each push of yours before it leaves."
    paths = format_list(manager.settings_path for manager in managers)
    return f"and `tallymark hook install` adds a step to {paths}, which checks each push before it leaves."


def _describe_changes(changes: Sequence["FileChange"]) -> Iterator[str]:
    width = max((len(change.path) for change in changes), default=0)
    for change in changes:
        verb = "created" if change.before is None else "changed"
        yield f"{verb}  {change.path:{width}}  {change.description}"


def _describe_existing_files(draft: "Draft", planner: "StarterFilePlanner") -> Iterator[str]:
    from tallymark.scaffold.other_workflows import list_other_workflows

    if planner.entry_paths:
        yield f"read     {format_count(len(draft.record.entries), 'entry')} in {format_list(planner.entry_paths)}"
    if planner.checker_path != CHECK_SCRIPT:
        yield f"kept     {CHECK_SCRIPT}, which is another program; the workflow runs {BUNDLE_PATH} instead"
        yield "         to replace it, follow the steps in the manual's adopting.md"
    for path in list_other_workflows(draft.snapshots.subject.tree):
        yield f"kept     {path}, which runs {CHECK_SCRIPT} too; unless it does more, `git rm` it"


def _describe_failures(arguments: argparse.Namespace, draft: "Draft") -> Iterator[str]:
    """Yield lines that say what fails today and is not being accepted. An upgrade looks only at the statements."""
    from tallymark.scaffold.existing_record import find_existing_failures

    if arguments.upgrade:
        yield from _describe_stale_statements(draft, is_accepting=arguments.accept_existing)
    elif not arguments.accept_existing and (failures := find_existing_failures(draft)):
        count = format_count(len(failures), "failure")
        yield ""
        yield f"The record has {count} today, which `tallymark` lists. To let the hook and CI pass"
        yield "before they are fixed, run `tallymark init --accept-existing`."


def _offer_split(arguments: argparse.Namespace, draft: "Draft") -> Iterator[str]:
    from tallymark.scaffold.workflow_split import has_combined_workflow

    if not arguments.split_workflow and has_combined_workflow(draft.snapshots.subject):
        yield ""
        yield f"{WORKFLOW_PATH} has the weekly schedule, so after 60 idle days GitHub will disable it,"
        yield f"for pushes and pull requests too. To move the weekly run to {WEEKLY_WORKFLOW_PATH},"
        yield "keeping any edits of yours, run `tallymark init --upgrade --split-workflow`."


def _describe_stale_statements(draft: "Draft", is_accepting: bool) -> Iterator[str]:
    from tallymark.scaffold.existing_record import find_statement_findings

    findings = find_statement_findings(draft)
    failures = [finding for finding in findings if finding.status == "fail"]
    if failures and not is_accepting:
        count = format_count(len(failures), "stale statement")
        yield ""
        yield f"The documents have {count}, which `tallymark --only stale` lists. To let the hook and CI pass"
        yield "before they are fixed, run `tallymark init --upgrade --accept-existing`."
    if any(finding.status == "pending" for finding in findings):
        yield ""
        yield "This clone lacks some history, so a full clone may find more statements that are stale."


def _print_trust_notice(draft: "Draft") -> None:
    from tallymark.facts.command_inventory import list_shell_commands

    shell_commands = list_shell_commands(draft.record.claims, draft.record.invariants)
    if shell_commands:
        count = format_count(len(shell_commands), "shell command")
        print(f"\nThe record has {count}, so this clone is not trusted, and none was run.")
        print("`tallymark trust` prints them, and lets them run.")


def _explain_no_changes(is_upgrade: bool) -> str:
    from tallymark.scaffold.bundle import find_running_bundle

    if not is_upgrade:
        return "this repository has all that init writes"
    if find_running_bundle():
        return "a bundle can only copy itself, so use an installed tallymark"
    return "the bundle is current"
