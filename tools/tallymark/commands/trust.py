"""`tallymark trust`."""

import argparse
import sys
from pathlib import Path

from tallymark.commands.arguments import add_entries
from tallymark.commands.edit_support import say
from tallymark.facts.query_parser import Parser
from tallymark.model.options import Options
from tallymark.util.text import counted

TRUSTED = "this clone is now trusted: its record's shell commands run, also those that you pull or check out later"
HOW_TO_REVOKE = "`tallymark trust --revoke` takes that back"


def define(parser: Parser) -> None:
    parser.set_defaults(run=run)
    parser.add_argument("--revoke", action="store_true", help="stop running the record's shell commands")
    add_entries(parser)


def run(arguments: argparse.Namespace) -> int:
    from tallymark.facts.command_inventory import list_shell_commands
    from tallymark.facts.leaks import Searcher
    from tallymark.git.settings import TRUST, write_setting
    from tallymark.session.session import open_session

    with open_session(Path(), Options(entries=tuple(arguments.entries), network="offline", commands="none")) as session:
        if arguments.revoke:
            write_setting(session.repository, TRUST, False)  # This also overrides the global configuration.
            print("this clone is no longer trusted: its record's shell commands are not run")
            print("the pre-push hook and the repository's own check_agents.py still run them")
            return 0
        record = session.subject.record
        searcher = Searcher(record.config.disclosure, record.config.timeout)
        commands = list_shell_commands(record.claims, record.invariants)
        lines = [f"{place.path}:{place.line}: {id}: {text}" for id, text, place in commands]
        say(map(searcher.masked, lines), sys.stdout)
        write_setting(session.repository, TRUST, True)
    say([f"the record has {counted(len(commands), 'shell command')}", TRUSTED, HOW_TO_REVOKE], sys.stdout)
    return 0
