"""`tallymark hook`. Git blocks a push on any exit code but 0, so `hook run` exits 0 on `pending` too."""

import argparse
import os
import sys
from dataclasses import replace
from pathlib import Path

from tallymark.commands.arguments import add_subcommand
from tallymark.commands.printing import print_lines, print_reports, show_progress
from tallymark.commands.trust import REVOKE_HINT, TRUSTED_MESSAGE
from tallymark.facts.query_parser import RaisingArgumentParser
from tallymark.model.push import Push


def configure_parser(parser: RaisingArgumentParser) -> None:
    subcommands = parser.add_subparsers(required=True)
    add_subcommand(subcommands, "install", "write a pre-push hook, or add a step to the hook manager", _install)
    add_subcommand(subcommands, "uninstall", "remove the hook or the step, and put back an earlier hook", _uninstall)

    run_help = "what the hook runs: check the push that git describes on standard input"
    run_parser = add_subcommand(subcommands, "run", run_help, _run)
    run_parser.add_argument("remote", nargs="?", metavar="REMOTE")
    run_parser.add_argument("url", nargs="?", metavar="URL", help="git passes it, and it is not used")
    run_parser.add_argument("--pre-commit", action="store_true", help="take the push from pre-commit or prek")

    judge_help = "what the hook asks a commit's bundle: its report on that push, as JSON"
    judge_parser = add_subcommand(subcommands, "judge", judge_help, _judge)
    judge_parser.add_argument("commit", metavar="COMMIT")
    judge_parser.add_argument("remote", metavar="REMOTE")


def _install(arguments: argparse.Namespace) -> int:
    from tallymark.hooks.install import install_pre_push_hook
    from tallymark.hooks.managers.manager import StepRefusedError

    try:
        messages = install_pre_push_hook(Path())
    except StepRefusedError as error:
        print_lines([*error.step.splitlines(), ""], sys.stderr)
        raise
    print_lines([*messages, TRUSTED_MESSAGE, REVOKE_HINT], sys.stdout)
    return 0


def _uninstall(arguments: argparse.Namespace) -> int:
    from tallymark.hooks.install import uninstall_pre_push_hook

    print_lines(uninstall_pre_push_hook(Path()), sys.stdout)
    return 0


def _read_push_from_stdin(remote: str) -> Push:
    if sys.stdin is None or sys.stdin.isatty():  # Lefthook gives a terminal to a job that does not ask for input.
        return Push(remote, ())
    return Push.from_hook_input(remote, os.fsdecode(sys.stdin.buffer.read()))


def _read_push(arguments: argparse.Namespace, folder: Path) -> Push:
    """Return the push that is to be checked. It has no update if there is nothing to check."""
    from tallymark.hooks.pre_commit import deactivate_virtualenv, is_push_checked_already, read_pre_commit_push

    remote = arguments.remote or "origin"
    if arguments.pre_commit:
        if is_push_checked_already(Path()):
            print("tallymark: the pre-push hook checks every ref of this push, and gives the verdict", file=sys.stderr)
            return Push(remote, ())
        deactivate_virtualenv()
        return read_pre_commit_push(Path())
    push = _read_push_from_stdin(remote)
    if push.updates:
        return push
    from tallymark.hooks.missing_refs import assume_push_of_head, is_push_of_nothing

    if not is_push_of_nothing(folder):
        push, notice = assume_push_of_head(folder, arguments.remote)
        print_lines(notice, sys.stderr)
    return push


def _run(arguments: argparse.Namespace) -> int:
    """Check a push, print the result for each of its tips, and block it if any of them fails."""
    from tallymark.hooks.pre_push import check_push, find_pushing_clone
    from tallymark.hooks.push_output import report_push

    folder = find_pushing_clone()
    push = _read_push(arguments, folder)
    if not push.updates:
        return 0
    with show_progress() as track_progress:
        results = list(check_push(folder, push, track_progress))
    return report_push(folder, push, results)


def _judge(arguments: argparse.Namespace) -> int:
    """Print the JSON report on one commit of a push, with its text under the key `text`.

    The text is not printed here, because the hook of release 0.1.0 renders the report itself. It is coloured to suit
    stderr, which this process shares with the hook.
    """
    from tallymark.hooks.tip_checker import check_in_process, render_for_stderr

    with show_progress() as track_progress:
        report = check_in_process(Path(), arguments.commit, _read_push_from_stdin(arguments.remote), track_progress)
    return print_reports([replace(report, details={"text": render_for_stderr(report)})], "json")
