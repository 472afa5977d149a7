"""`tallymark hook`. Git takes any code but 0 for a refusal, so `hook run` exits 0 on `pending` too."""

import argparse
import os
import sys
from pathlib import Path

from tallymark.commands.arguments import add_subcommand
from tallymark.commands.printing import print_reports, show_progress
from tallymark.commands.trust import REVOKE_HINT, TRUSTED_MESSAGE
from tallymark.facts.query_parser import RaisingArgumentParser
from tallymark.model.errors import CheckError
from tallymark.model.push import Push
from tallymark.output import text
from tallymark.output.terminal import escape_for_terminal, should_use_colour
from tallymark.util.text import format_list


def configure_parser(parser: RaisingArgumentParser) -> None:
    actions = parser.add_subparsers(required=True)
    add_subcommand(actions, "install", "write a pre-push hook; one that is there keeps running", _install)
    add_subcommand(actions, "uninstall", "remove the hook, and put back the earlier one", _uninstall)
    run = add_subcommand(
        actions, "run", "what the hook runs: judge the push that git describes on standard input", _run
    )
    run.add_argument("remote", nargs="?", default="origin", metavar="REMOTE")
    run.add_argument("url", nargs="?", metavar="URL", help="git passes it, and it is not used")
    run.add_argument("--pre-commit", action="store_true", help="take the push from the pre-commit framework")
    judge = add_subcommand(
        actions, "judge", "what the hook asks a commit's bundle: its report on that push, as JSON", _judge
    )
    judge.add_argument("commit", metavar="COMMIT")
    judge.add_argument("remote", metavar="REMOTE")


def _install(arguments: argparse.Namespace) -> int:
    from tallymark.hooks.install import install_pre_push_hook

    print(*map(escape_for_terminal, install_pre_push_hook(Path())), TRUSTED_MESSAGE, REVOKE_HINT, sep="\n")
    return 0


def _uninstall(arguments: argparse.Namespace) -> int:
    from tallymark.hooks.install import uninstall_pre_push_hook

    print(*map(escape_for_terminal, uninstall_pre_push_hook(Path())), sep="\n")
    return 0


def _told_by_git(remote: str) -> Push:
    if sys.stdin.isatty():
        raise CheckError("this is for git to run, with a push on standard input", "run `tallymark --rev HEAD` instead")
    return Push.from_hook_input(remote, os.fsdecode(sys.stdin.buffer.read()))


def _run(arguments: argparse.Namespace) -> int:
    from tallymark.hooks import pre_commit as precommit
    from tallymark.hooks.pre_push import check_push, find_pushing_clone

    if arguments.pre_commit:
        precommit.deactivate_virtualenv()
    push = precommit.read_pre_commit_push(Path()) if arguments.pre_commit else _told_by_git(arguments.remote)
    with show_progress() as track_progress:
        judged = list(check_push(find_pushing_clone(), push, track_progress))
    if not push.updates:  # Git says nothing when all is up to date, and so does a wrapper that drops what it said.
        print("tallymark: git named no ref, so nothing was checked", file=sys.stderr)
    for commit, refs, report in judged:
        names = format_list(ref.removeprefix("refs/heads/").removeprefix("refs/") for ref in refs)
        subject = f"{commit[:7]}, for {names}"
        print(
            escape_for_terminal(f"tallymark: checked {subject}" if report else f"tallymark: {subject}, has no record"),
            file=sys.stderr,
        )
        sys.stderr.write(text.render([report], should_use_colour(sys.stderr)) if report else "")
    findings = (finding for *_, report in judged if report for finding in report.findings)
    failed_rules = {finding.rule for finding in findings if finding.status == "fail"}
    if "disclosure" in failed_rules:
        raise CheckError(
            "the push is blocked", "rewrite each commit that holds a leak, since a push publishes them all"
        )
    if failed_rules:
        raise CheckError("the push is blocked", "fix the record, commit, and push again")
    return 0


def _judge(arguments: argparse.Namespace) -> int:
    from tallymark.hooks.pre_push import check_tip

    with show_progress() as track_progress:
        report = check_tip(Path(), arguments.commit, _told_by_git(arguments.remote), track_progress)
    return print_reports([report], "json")
