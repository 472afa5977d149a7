"""`tallymark hook`. Git blocks a push on any exit code but 0, so `hook run` exits 0 on `pending` too."""

import argparse
import os
import sys
from dataclasses import replace
from pathlib import Path

from tallymark.commands.arguments import add_subcommand
from tallymark.commands.printing import print_reports, show_progress
from tallymark.commands.trust import REVOKE_HINT, TRUSTED_MESSAGE
from tallymark.facts.query_parser import RaisingArgumentParser
from tallymark.model.errors import CheckError
from tallymark.model.push import Push
from tallymark.output.terminal import escape_for_terminal


def configure_parser(parser: RaisingArgumentParser) -> None:
    subcommands = parser.add_subparsers(required=True)
    add_subcommand(subcommands, "install", "write a pre-push hook; one that is there keeps running", _install)
    add_subcommand(subcommands, "uninstall", "remove the hook, and put back the earlier one", _uninstall)

    run_help = "what the hook runs: check the push that git describes on standard input"
    run_parser = add_subcommand(subcommands, "run", run_help, _run)
    run_parser.add_argument("remote", nargs="?", default="origin", metavar="REMOTE")
    run_parser.add_argument("url", nargs="?", metavar="URL", help="git passes it, and it is not used")
    run_parser.add_argument("--pre-commit", action="store_true", help="take the push from the pre-commit framework")

    judge_help = "what the hook asks a commit's bundle: its report on that push, as JSON"
    judge_parser = add_subcommand(subcommands, "judge", judge_help, _judge)
    judge_parser.add_argument("commit", metavar="COMMIT")
    judge_parser.add_argument("remote", metavar="REMOTE")


def _install(arguments: argparse.Namespace) -> int:
    from tallymark.hooks.install import install_pre_push_hook

    print(*map(escape_for_terminal, install_pre_push_hook(Path())), TRUSTED_MESSAGE, REVOKE_HINT, sep="\n")
    return 0


def _uninstall(arguments: argparse.Namespace) -> int:
    from tallymark.hooks.install import uninstall_pre_push_hook

    print(*map(escape_for_terminal, uninstall_pre_push_hook(Path())), sep="\n")
    return 0


def _read_push_from_stdin(remote: str) -> Push:
    if sys.stdin.isatty():
        raise CheckError("this is for git to run, with a push on standard input", "run `tallymark --rev HEAD` instead")
    return Push.from_hook_input(remote, os.fsdecode(sys.stdin.buffer.read()))


def _run(arguments: argparse.Namespace) -> int:
    """Check a push, print the result for each of its tips, and block it if any of them fails."""
    from tallymark.hooks.pre_commit import deactivate_virtualenv, read_pre_commit_push
    from tallymark.hooks.pre_push import check_push, find_pushing_clone
    from tallymark.hooks.push_output import report_push

    if arguments.pre_commit:
        deactivate_virtualenv()
        push = read_pre_commit_push(Path())
    else:
        push = _read_push_from_stdin(arguments.remote)
    folder = find_pushing_clone()
    with show_progress() as track_progress:
        results = list(check_push(folder, push, track_progress))
    if not push.updates:  # Either all is up to date, or a wrapper did not pass git's input on.
        print("tallymark: git named no ref, so nothing was checked", file=sys.stderr)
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
