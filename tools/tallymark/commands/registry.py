"""Every command, by its job. Only the module of the one that was asked for is imported."""

from argparse import Namespace
from collections.abc import Sequence
from importlib import import_module
from typing import NamedTuple

from tallymark.facts.query_parser import RaisingArgumentParser
from tallymark.model.errors import CheckError
from tallymark.util.text import format_did_you_mean


class CommandSpec(NamedTuple):
    """`definer` is the function of `module` that gives the command's parser its arguments and its `run`."""

    summary: str
    module: str
    define_function: str = "define"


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
        "new": CommandSpec("add an entry under the next free number, and print its id", "new", "define_new"),
        "relate": CommandSpec("write both ends of a correction", "new", "define_relate"),
        "fix": CommandSpec("rewrite stale values; add missing back-links and citation rows", "fix"),
        "seal": CommandSpec("hold a section to its present text, and print the row's id", "vouch", "define_seal"),
        "recheck": CommandSpec("renew a verdict, with new evidence and a new expiry", "vouch", "define_recheck"),
        "reconcile": CommandSpec("in a merge or a rebase, keep both sides' entries and recount", "reconcile"),
    },
    "Look up": {
        "list": CommandSpec("print a line for each entry, with what corrects it", "lookup", "define_list"),
        "show": CommandSpec("print an entry or a row, after what corrects it", "lookup", "define_show"),
        "recall": CommandSpec("find the entries and rows that best fit some words", "lookup", "define_recall"),
    },
    "Give a claim its value": {
        "count": CommandSpec("count entries, rows, files, lines or citations", "query"),
        "get": CommandSpec("print a value from a TOML, JSON or YAML file", "query"),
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
COMMANDS = {name: item for items in COMMAND_GROUPS.values() for name, item in items.items()}
# What people type who know other tools. Spelling alone would not lead from these to ours.
_MEANT = {"add": "new", "lint": "check", "test": "check", "status": "check", "search": "recall", "find": "recall"}
_MEANT |= {"ls": "list", "log": "history", "merge": "reconcile", "html": "report", "badge": "report", "setup": "init"}


def format_main_help() -> str:
    groups = (
        f"{job}:\n" + "".join(f"  {name:<12}{item.summary}\n" for name, item in items.items())
        for job, items in COMMAND_GROUPS.items()
    )
    return (
        "usage: tallymark [COMMAND] [ARGUMENTS]\n\n"
        "Make a record that is kept in git check itself.\nIts shell commands run only after `tallymark trust`.\n\n"
        + "\n".join(groups)
        + "\n`tallymark COMMAND --help` gives its arguments, and `--version` the version.\n"
        "Exit codes: 0 holds, 1 fails or could not run, 2 not confirmed yet.\n"
    )


def build_command_parser(name: str) -> RaisingArgumentParser:
    if name not in COMMANDS:
        guess = format_did_you_mean(_MEANT.get(name.lower(), name), COMMANDS)
        raise CheckError(f"there is no command `{name}`{guess}", "`tallymark --help` lists them")
    summary, module, definer = COMMANDS[name]
    parser = RaisingArgumentParser(prog=f"tallymark {name}", description=summary)
    getattr(import_module(f"tallymark.commands.{module}"), definer)(parser)
    return parser


def parse_command_arguments(name: str, words: Sequence[str]) -> Namespace:
    try:
        return build_command_parser(name).parse_args(words)
    except CheckError as refusal:
        stray = refusal.message.removeprefix("unrecognized arguments: ").split()[0]
        if name != "check" or stray not in words or stray.startswith("-"):
            raise
        hint = f"put `{stray}` before the flags" if stray in COMMANDS else "to name a record, write --entries PATH"
        raise CheckError(refusal.message, hint) from None
