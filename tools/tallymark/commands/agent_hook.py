"""`tallymark agent-hook`. Its exit codes are Claude Code's: 2 blocks, and 1 is an error that blocks nothing."""

import argparse
import sys
from pathlib import Path
from typing import TYPE_CHECKING

from tallymark.commands.arguments import add_command, complain
from tallymark.commands.edit_support import say
from tallymark.facts.query_parser import Parser
from tallymark.model import limits
from tallymark.model.agents import DISPATCH_TOOLS, STOPPING_TOOL
from tallymark.model.errors import Refusal, crash
from tallymark.output.terminal import inert

if TYPE_CHECKING:
    from tallymark.agents.hooks.events import Event

_BLOCK = 2
_MOST_SENT_BACK = 10


def define(parser: Parser) -> None:
    parser.set_defaults(run=_run)
    actions = parser.add_subparsers()
    for name, summary in (
        ("install", "merge the hooks into .claude/settings.json"),
        ("uninstall", "take them out again"),
    ):
        action = add_command(actions, name, summary, _wire)
        action.set_defaults(action=name)
        action.add_argument("--local", action="store_true", help="use settings.local.json, which is yours alone")


def _wire(arguments: argparse.Namespace) -> int:
    from tallymark.agents.hooks import install as wiring
    from tallymark.agents.receipts.store import Store

    wire = wiring.install if arguments.action == "install" else wiring.uninstall
    say(wire(Store(Path()), arguments.local), sys.stdout)
    return 0


def _run(arguments: argparse.Namespace) -> int:
    """It prints nothing on stdout, where an answer would take the place of the user's permission."""
    name = None
    try:
        from tallymark.agents.hooks.events import Event

        if sys.stdin.isatty():
            raise Refusal("this is for Claude Code to run", "`tallymark agent-hook install` sets that up")
        event = Event(sys.stdin.buffer.read(limits.FILE_BYTES + 1))
        name = event.name
        if name == "Stop":
            return _send_back(event)
        _answer(event)
    except (Exception, KeyboardInterrupt) as error:  # noqa: BLE001 - a gate that cannot say yes says no
        refusal = error if isinstance(error, Refusal) else crash(error)
        complain(refusal, "the dispatch is refused: " * (name == "PreToolUse"))
        # To block a stop would only keep the agent running.
        return 0 if refusal.status == "note" else 1 if name in ("SubagentStop", "Stop") else _BLOCK
    return 0


def _send_back(event: "Event") -> int:
    """Once: when it stops again, the agent has had its say."""
    if event.get("stop_hook_active"):
        return 0
    from tallymark.agents.hooks.stop import unbacked

    if found := unbacked(event):
        lines = [f"- {inert(one.message)}." for one in found[:_MOST_SENT_BACK]]
        ask = "Do the work now, or tell the user what was and was not done."
        print("tallymark: the transcript does not back what you said.", *lines, ask, sep="\n", file=sys.stderr)
    return _BLOCK if found else 0


def _answer(event: "Event") -> None:
    from tallymark.agents.hooks import dispatches
    from tallymark.agents.hooks.events import End

    tool = event.text("tool_name") if event.name in ("PreToolUse", "PostToolUse", "PostToolUseFailure") else None
    if tool in DISPATCH_TOOLS:
        (dispatches.admit if event.name == "PreToolUse" else dispatches.returned)(event)
    elif event.name == "SubagentStop" and (end := event.end):
        dispatches.stopped(event, event.text("agent_id"), end)
    elif (event.name, tool) == ("PostToolUse", STOPPING_TOOL) and (task := event.optional("tool_input", "task_id")):
        dispatches.stopped(event, task, End("cancelled"))
