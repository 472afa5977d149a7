"""`tallymark trust`: list the record's shell commands, and let them run in this clone."""

import argparse
import sys
from pathlib import Path

from tallymark.commands.arguments import add_entries_argument
from tallymark.commands.printing import print_lines
from tallymark.facts.query_parser import RaisingArgumentParser
from tallymark.model.options import Options
from tallymark.util.text import format_count

TRUSTED_MESSAGE = (
    "this clone is now trusted: its record's shell commands run, also those that you pull or check out later"
)
REVOKE_HINT = "`tallymark trust --revoke` takes that back"


def configure_parser(parser: RaisingArgumentParser) -> None:
    parser.set_defaults(run=run)
    parser.add_argument("--revoke", action="store_true", help="stop running the record's shell commands")
    add_entries_argument(parser)


def run(arguments: argparse.Namespace) -> int:
    from tallymark.facts.command_inventory import list_shell_commands
    from tallymark.facts.leaks import LeakSearcher
    from tallymark.git.settings import TRUST_SETTING, write_git_setting
    from tallymark.session.snapshots import open_snapshots

    options = Options(entries=tuple(arguments.entries), network="offline", command_mode="none")
    with open_snapshots(Path(), options) as snapshots:
        if arguments.revoke:
            # The setting is made false and not removed, so that it overrides the global configuration.
            write_git_setting(snapshots.repository, TRUST_SETTING, False)
            print("this clone is no longer trusted: its record's shell commands are not run")
            print("the pre-push hook and the repository's own check_agents.py still run them")
            return 0
        record = snapshots.subject.record
        searcher = LeakSearcher(record.config.disclosure, record.config.timeout)
        commands = list_shell_commands(record.claims, record.invariants)
        lines = [f"{command.place.path}:{command.place.line}: {command.id}: {command.text}" for command in commands]
        print_lines(map(searcher.mask_text, lines), sys.stdout)
        write_git_setting(snapshots.repository, TRUST_SETTING, True)
    summary = f"the record has {format_count(len(commands), 'shell command')}"
    print_lines([summary, TRUSTED_MESSAGE, REVOKE_HINT], sys.stdout)
    return 0
