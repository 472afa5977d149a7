"""`tallymark agent-hook`: handle one of Claude Code's hook events, or install the hooks.

The exit codes are Claude Code's: 2 blocks the action, and 1 is an error that blocks nothing.
"""

import argparse
import sys
from pathlib import Path
from typing import TYPE_CHECKING

from tallymark.commands.arguments import add_subcommand
from tallymark.commands.printing import print_error, print_lines
from tallymark.facts.query_parser import RaisingArgumentParser
from tallymark.model import limits
from tallymark.model.agents import DISPATCH_TOOLS, STOP_TOOL
from tallymark.model.errors import CheckError, wrap_unexpected_error

if TYPE_CHECKING:
    from tallymark.agents.hooks.events import HookEvent

_BLOCKING_EXIT_CODE = 2
_MAX_CLAIMS_SHOWN = 10


def configure_parser(parser: RaisingArgumentParser) -> None:
    parser.set_defaults(run=_handle_event)
    actions = parser.add_subparsers()
    install = add_subcommand(actions, "install", "merge the hooks into .claude/settings.json", _install_hooks)
    uninstall = add_subcommand(actions, "uninstall", "take them out again", _uninstall_hooks)
    for action in install, uninstall:
        action.add_argument("--local", action="store_true", help="use settings.local.json, which is yours alone")


def _install_hooks(arguments: argparse.Namespace) -> int:
    from tallymark.agents.hooks.install import install_agent_hooks
    from tallymark.agents.receipts.store import ReceiptStore

    print_lines(install_agent_hooks(ReceiptStore(Path()), arguments.local), sys.stdout)
    return 0


def _uninstall_hooks(arguments: argparse.Namespace) -> int:
    from tallymark.agents.hooks.install import uninstall_agent_hooks
    from tallymark.agents.receipts.store import ReceiptStore

    print_lines(uninstall_agent_hooks(ReceiptStore(Path()), arguments.local), sys.stdout)
    return 0


def _handle_event(arguments: argparse.Namespace) -> int:
    """Handle the event on standard input.

    Nothing is printed on stdout, since Claude Code would take that as a decision in place of the user's permission.
    """
    event_name = None
    try:
        from tallymark.agents.hooks.events import HookEvent

        if sys.stdin.isatty():
            raise CheckError("this is for Claude Code to run", "`tallymark agent-hook install` sets that up")
        event = HookEvent(sys.stdin.buffer.read(limits.MAX_FILE_BYTES + 1))
        event_name = event.name
        if event_name == "Stop":
            return _block_unsupported_claims(event)
        _record_dispatch_event(event)
    except CheckError as error:
        return _report_hook_error(error, event_name)
    except (Exception, KeyboardInterrupt) as error:  # noqa: BLE001 - a crash must block, and Python would exit 1
        return _report_hook_error(wrap_unexpected_error(error), event_name)
    return 0


def _report_hook_error(error: CheckError, event_name: str | None) -> int:
    """Print the error, and return the exit code that it calls for in this event."""
    print_error(error, prefix="the dispatch is refused: " if event_name == "PreToolUse" else "")
    if error.status == "note":
        return 0
    if event_name in ("SubagentStop", "Stop"):  # Blocking a stop would only keep the agent running.
        return 1
    return _BLOCKING_EXIT_CODE


def _block_unsupported_claims(event: "HookEvent") -> int:
    """Block the agent's stop if its transcript does not support its claims. A second stop is never blocked."""
    if event.get_value("stop_hook_active"):
        return 0
    from tallymark.agents.hooks.stop import find_unsupported_claims

    findings = find_unsupported_claims(event)
    if not findings:
        return 0
    lines = [
        "tallymark: the transcript does not back what you said.",
        *(f"- {finding.message}." for finding in findings[:_MAX_CLAIMS_SHOWN]),
        "Do the work now, or tell the user what was and was not done.",
    ]
    print_lines(lines, sys.stderr)
    return _BLOCKING_EXIT_CODE


def _record_dispatch_event(event: "HookEvent") -> None:
    """Write the receipt for an event that starts or ends a subagent, and ignore any other event."""
    from tallymark.agents.hooks import dispatches
    from tallymark.agents.hooks.events import AgentEnd

    if event.name == "SubagentStop":
        if agent_end := event.agent_end:
            dispatches.handle_agent_stop(event, event.require_text("agent_id"), agent_end)
    elif event.name == "PreToolUse":
        if event.require_text("tool_name") in DISPATCH_TOOLS:
            dispatches.handle_dispatch_request(event)
    elif event.name in ("PostToolUse", "PostToolUseFailure"):
        tool = event.require_text("tool_name")
        if tool in DISPATCH_TOOLS:
            dispatches.handle_dispatch_return(event)
        elif tool == STOP_TOOL and event.name == "PostToolUse":
            task_id = event.get_text("tool_input", "task_id")
            if task_id:
                dispatches.handle_agent_stop(event, task_id, AgentEnd("cancelled"))
