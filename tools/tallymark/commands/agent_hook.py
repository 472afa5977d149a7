"""`tallymark agent-hook`. Its exit codes are Claude Code's: 2 blocks, and 1 is an error that blocks nothing."""

import argparse
import sys
from pathlib import Path
from typing import TYPE_CHECKING

from tallymark.commands.arguments import add_subcommand, print_error
from tallymark.commands.edit_support import print_lines
from tallymark.facts.query_parser import RaisingArgumentParser
from tallymark.model import limits
from tallymark.model.agents import DISPATCH_TOOLS, STOP_TOOL
from tallymark.model.errors import CheckError, wrap_unexpected_error
from tallymark.output.terminal import escape_for_terminal

if TYPE_CHECKING:
    from tallymark.agents.hooks.events import HookEvent

_BLOCK = 2
_MOST_SENT_BACK = 10


def define(parser: RaisingArgumentParser) -> None:
    parser.set_defaults(run=_run)
    actions = parser.add_subparsers()
    for name, summary in (
        ("install", "merge the hooks into .claude/settings.json"),
        ("uninstall", "take them out again"),
    ):
        action = add_subcommand(actions, name, summary, _wire)
        action.set_defaults(action=name)
        action.add_argument("--local", action="store_true", help="use settings.local.json, which is yours alone")


def _wire(arguments: argparse.Namespace) -> int:
    from tallymark.agents.hooks import install as wiring
    from tallymark.agents.receipts.store import ReceiptStore

    wire = wiring.install_agent_hooks if arguments.action == "install" else wiring.uninstall_agent_hooks
    print_lines(wire(ReceiptStore(Path()), arguments.local), sys.stdout)
    return 0


def _run(arguments: argparse.Namespace) -> int:
    """It prints nothing on stdout, where an answer would take the place of the user's permission."""
    name = None
    try:
        from tallymark.agents.hooks.events import HookEvent

        if sys.stdin.isatty():
            raise CheckError("this is for Claude Code to run", "`tallymark agent-hook install` sets that up")
        event = HookEvent(sys.stdin.buffer.read(limits.MAX_FILE_BYTES + 1))
        name = event.name
        if name == "Stop":
            return _send_back(event)
        _answer(event)
    except (Exception, KeyboardInterrupt) as error:  # noqa: BLE001 - a gate that cannot say yes says no
        refusal = error if isinstance(error, CheckError) else wrap_unexpected_error(error)
        print_error(refusal, "the dispatch is refused: " * (name == "PreToolUse"))
        # To block a stop would only keep the agent running.
        return 0 if refusal.status == "note" else 1 if name in ("SubagentStop", "Stop") else _BLOCK
    return 0


def _send_back(event: "HookEvent") -> int:
    """Once: when it stops again, the agent has had its say."""
    if event.get_value("stop_hook_active"):
        return 0
    from tallymark.agents.hooks.stop import find_unsupported_claims

    if found := find_unsupported_claims(event):
        lines = [f"- {escape_for_terminal(one.message)}." for one in found[:_MOST_SENT_BACK]]
        ask = "Do the work now, or tell the user what was and was not done."
        print("tallymark: the transcript does not back what you said.", *lines, ask, sep="\n", file=sys.stderr)
    return _BLOCK if found else 0


def _answer(event: "HookEvent") -> None:
    from tallymark.agents.hooks import dispatches
    from tallymark.agents.hooks.events import AgentEnd

    tool = (
        event.require_text("tool_name") if event.name in ("PreToolUse", "PostToolUse", "PostToolUseFailure") else None
    )
    if tool in DISPATCH_TOOLS:
        (dispatches.handle_dispatch_request if event.name == "PreToolUse" else dispatches.handle_dispatch_return)(event)
    elif event.name == "SubagentStop" and (end := event.agent_end):
        dispatches.handle_agent_stop(event, event.require_text("agent_id"), end)
    elif (event.name, tool) == ("PostToolUse", STOP_TOOL) and (task := event.get_text("tool_input", "task_id")):
        dispatches.handle_agent_stop(event, task, AgentEnd("cancelled"))
