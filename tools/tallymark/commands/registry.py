"""The table of subcommands. A command's module is imported only when that command is run.

Each module has a function `configure_parser`, which adds the command's arguments and sets `run` to its handler.
"""

from argparse import Namespace
from collections.abc import Sequence
from importlib import import_module
from typing import NamedTuple

from tallymark.facts.query_parser import RaisingArgumentParser
from tallymark.model.errors import CheckError
from tallymark.util.text import format_did_you_mean


class CommandSpec(NamedTuple):
    """A command's line of help, and the name of its module in this package."""

    summary: str
    module: str


COMMAND_GROUPS = {
    "Check the record": {
        "check": CommandSpec("test every claim in it (the default)", "check"),
        "verify": CommandSpec("check a fresh clone of a URL, running none of its code", "verify"),
        "report": CommandSpec("write the result as a page, or as a badge", "report"),
        "explain": CommandSpec("print a rule's page of the manual", "explain"),
    },
    "Set up": {
        "init": CommandSpec("add starter files, a workflow and a bundle; overwrite nothing", "init"),
        "trust": CommandSpec("let the record's shell commands run in this clone", "trust"),
        "hook": CommandSpec("check each commit before it is pushed", "hook"),
        "scan": CommandSpec("find counts in prose that nothing checks, and propose claims", "scan"),
    },
    "Write": {
        "new": CommandSpec("add an entry under the next free number, and print its id", "new"),
        "relate": CommandSpec("write both ends of a correction", "relate"),
        "fix": CommandSpec("rewrite stale values; add missing back-links and citation rows", "fix"),
        "seal": CommandSpec("hold a section to its present text, and print the row's id", "seal"),
        "recheck": CommandSpec("renew a verdict, with new evidence and a new expiry", "recheck"),
        "reconcile": CommandSpec("in a merge or a rebase, keep both sides' entries and recount", "reconcile"),
    },
    "Look up": {
        "list": CommandSpec("print a line for each entry, with what corrects it", "list"),
        "show": CommandSpec("print an entry or a row, after what corrects it", "show"),
        "recall": CommandSpec("find the entries and rows that best fit some words", "recall"),
    },
    "Give a claim its value": {
        "count": CommandSpec("count entries, rows, files, folders, lines or citations", "query"),
        "get": CommandSpec("print a value from a TOML, JSON or YAML file", "query"),
        "sql": CommandSpec("query CSV, TSV, JSON or JSON Lines files, for a value or a table", "query"),
        "calc": CommandSpec("do arithmetic on claims, such as '100 * DRV-03 / DRV-02'", "query"),
        "age": CommandSpec("print the whole hours since a file last changed", "query"),
    },
    "Test the checks": {
        "witness": CommandSpec("plant faults in a scratch clone, to prove each check can fail", "witness"),
        "history": CommandSpec("replay earlier commits, and say how long each thing was false", "history"),
    },
    "Hold an agent to its word": {
        "receipt": CommandSpec("sign proof that something ran, and verify it", "receipt"),
        "audit": CommandSpec("compare what an agent said it did with its transcript", "audit"),
        "agent-hook": CommandSpec("in Claude Code, record dispatches and send back unbacked claims", "agent_hook"),
    },
}
COMMANDS = {name: spec for group in COMMAND_GROUPS.values() for name, spec in group.items()}
# Command names from other tools, each with the command of ours to suggest for it.
_SYNONYMS = {
    "add": "new",
    "badge": "report",
    "find": "recall",
    "html": "report",
    "lint": "check",
    "log": "history",
    "ls": "list",
    "merge": "reconcile",
    "search": "recall",
    "setup": "init",
    "status": "check",
    "test": "check",
}


def format_main_help() -> str:
    """Return the text of `tallymark --help`."""
    sections = []
    for title, group in COMMAND_GROUPS.items():
        lines = "".join(f"  {name:<12}{spec.summary}\n" for name, spec in group.items())
        sections.append(f"{title}:\n{lines}")
    return (
        "usage: tallymark [COMMAND] [ARGUMENTS]\n\n"
        "Make a record that is kept in git check itself.\nIts shell commands run only after `tallymark trust`.\n\n"
        + "\n".join(sections)
        + "\n`tallymark COMMAND --help` gives its arguments, and `--version` the version.\n"
        "Exit codes: 0 holds, 1 fails or could not run, 2 not confirmed yet.\n"
    )


def build_command_parser(name: str) -> RaisingArgumentParser:
    """Import a command's module, and return the parser of its arguments."""
    if name not in COMMANDS:
        suggestion = format_did_you_mean(_SYNONYMS.get(name.lower(), name), COMMANDS)
        raise CheckError(f"there is no command `{name}`{suggestion}", "`tallymark --help` lists them")
    spec = COMMANDS[name]
    parser = RaisingArgumentParser(prog=f"tallymark {name}", description=spec.summary)
    import_module(f"tallymark.commands.{spec.module}").configure_parser(parser)
    return parser


def parse_command_arguments(name: str, words: Sequence[str]) -> Namespace:
    """Parse the words that follow a command's name, or raise CheckError for a usage error."""
    parser = build_command_parser(name)
    arguments, extra_words = parser.parse_known_args(words)
    if not extra_words:
        return arguments
    message = "unrecognized arguments: " + " ".join(word if word.strip() else repr(word) for word in extra_words)
    first_word = extra_words[0]
    if not first_word.strip():
        raise CheckError(message, "leave out the empty argument; an unset shell variable in quotes gives one")
    if name != "check" or first_word.startswith("-"):
        parser.error(message)
    if first_word in COMMANDS:
        raise CheckError(message, f"put `{first_word}` before the flags")
    raise CheckError(message, "to name a record, write --entries PATH")
