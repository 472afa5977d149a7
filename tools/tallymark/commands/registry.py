"""Every command, by its job. Only the module of the one that was asked for is imported."""

from argparse import Namespace
from collections.abc import Sequence
from importlib import import_module
from typing import NamedTuple

from tallymark.facts.query_parser import Parser
from tallymark.model.errors import Refusal
from tallymark.util.text import did_you_mean


class Item(NamedTuple):
    """`definer` is the function of `module` that gives the command's parser its arguments and its `run`."""

    summary: str
    module: str
    definer: str = "define"


GROUPS = {
    "Check the record": {
        "check": Item("test every claim in it (the default)", "check"),
        "verify": Item("check a fresh clone of a URL, running none of its code", "verify"),
        "report": Item("write the result as a page, or as a badge", "report"),
        "explain": Item("print a rule's page of the manual", "explain"),
    },
    "Set up": {
        "init": Item("add starter files, a workflow and a bundle; overwrite nothing", "init"),
        "trust": Item("let the record's shell commands run in this clone", "trust"),
        "hook": Item("check each commit before it is pushed", "hook"),
        "scan": Item("find counts in prose that nothing checks, and propose claims", "scan"),
    },
    "Write": {
        "new": Item("add an entry under the next free number, and print its id", "new", "define_new"),
        "relate": Item("write both ends of a correction", "new", "define_relate"),
        "fix": Item("rewrite stale values; add missing back-links and citation rows", "fix"),
        "seal": Item("hold a section to its present text, and print the row's id", "vouch", "define_seal"),
        "recheck": Item("renew a verdict, with new evidence and a new expiry", "vouch", "define_recheck"),
        "reconcile": Item("in a merge or a rebase, keep both sides' entries and recount", "reconcile"),
    },
    "Look up": {
        "list": Item("print a line for each entry, with what corrects it", "lookup", "define_list"),
        "show": Item("print an entry or a row, after what corrects it", "lookup", "define_show"),
        "recall": Item("find the entries and rows that best fit some words", "lookup", "define_recall"),
    },
    "Give a claim its value": {
        "count": Item("count entries, rows, files, lines or citations", "query"),
        "get": Item("print a value from a TOML, JSON or YAML file", "query"),
        "calc": Item("do arithmetic on claims, such as '100 * DRV-03 / DRV-02'", "query"),
        "age": Item("print the whole hours since a file last changed", "query"),
    },
    "Test the checks": {
        "witness": Item("plant faults in a scratch clone, to prove each check can fail", "witness"),
        "history": Item("replay earlier commits, and say how long each thing was false", "history"),
    },
    "Hold an agent to its word": {
        "receipt": Item("sign proof that something ran, and verify it", "receipt"),
        "audit": Item("compare what an agent said it did with its transcript", "audit"),
        "agent-hook": Item("in Claude Code, record dispatches and send back unbacked claims", "agent_hook"),
    },
}
COMMANDS = {name: item for items in GROUPS.values() for name, item in items.items()}
# What people type who know other tools. Spelling alone would not lead from these to ours.
_MEANT = {"add": "new", "lint": "check", "test": "check", "status": "check", "search": "recall", "find": "recall"}
_MEANT |= {"ls": "list", "log": "history", "merge": "reconcile", "html": "report", "badge": "report", "setup": "init"}


def overview() -> str:
    groups = (
        f"{job}:\n" + "".join(f"  {name:<12}{item.summary}\n" for name, item in items.items())
        for job, items in GROUPS.items()
    )
    return (
        "usage: tallymark [COMMAND] [ARGUMENTS]\n\n"
        "Make a record that is kept in git check itself.\nIts shell commands run only after `tallymark trust`.\n\n"
        + "\n".join(groups)
        + "\n`tallymark COMMAND --help` gives its arguments, and `--version` the version.\n"
        "Exit codes: 0 holds, 1 fails or could not run, 2 not confirmed yet.\n"
    )


def parser_of(name: str) -> Parser:
    if name not in COMMANDS:
        guess = did_you_mean(_MEANT.get(name.lower(), name), COMMANDS)
        raise Refusal(f"there is no command `{name}`{guess}", "`tallymark --help` lists them")
    summary, module, definer = COMMANDS[name]
    parser = Parser(prog=f"tallymark {name}", description=summary)
    getattr(import_module(f"tallymark.commands.{module}"), definer)(parser)
    return parser


def parse(name: str, words: Sequence[str]) -> Namespace:
    try:
        return parser_of(name).parse_args(words)
    except Refusal as refusal:
        stray = refusal.message.removeprefix("unrecognized arguments: ").split()[0]
        if name != "check" or stray not in words or stray.startswith("-"):
            raise
        hint = f"put `{stray}` before the flags" if stray in COMMANDS else "to name a record, write --entries PATH"
        raise Refusal(refusal.message, hint) from None
