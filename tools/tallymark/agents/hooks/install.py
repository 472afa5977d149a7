"""`agent-hook install` and `uninstall`, which add tallymark's hooks to Claude Code's settings and remove them."""

import shlex
import shutil
from collections.abc import Iterator
from contextlib import suppress

from tallymark.agents.hooks.settings_file import EVENT_MATCHERS, ClaudeSettingsFile
from tallymark.agents.receipts.keygen import warn_if_receipts_ignored
from tallymark.agents.receipts.store import ReceiptStore, ReceiptWriter
from tallymark.model.errors import CheckError
from tallymark.model.paths import CHECK_SCRIPT
from tallymark.system.processes import build_tallymark_command

# A handler with one of these fields does not always run, or cannot block.
_WEAKENING_FIELDS = ("async", "asyncRewake", "if")


def install_agent_hooks(store: ReceiptStore, is_local: bool) -> Iterator[str]:
    """Add the hooks to the settings file, or repair them, and yield the lines to print."""
    settings = ClaudeSettingsFile(store, is_local)
    settings.reject_customized_hooks()
    launcher = _choose_launcher(store, settings)
    for event, matcher in EVENT_MATCHERS.items():
        command = f"{launcher} agent-hook"
        if event == "PreToolUse":
            command += " || exit 2"  # Claude Code goes ahead with the dispatch on any exit code but 2.
        if not _is_installed(settings, event, matcher, command):
            settings.remove_own_handlers(event)
            settings.add_handler(event, matcher, command)
    if settings.save():
        yield f"added hooks to {settings.path}: each dispatch of an agent gets receipts, or is refused"
        yield "a turn that ends on a claim which its calls do not back is sent back, once"
        if not is_local:
            yield "all who share that file need tallymark and a key; --local is for you alone"
    else:
        yield f"{settings.path} has the hooks already"
    if " import " in launcher:
        yield "tallymark is not on the PATH, so the hooks have this machine's paths"
    if settings.values.get("disableAllHooks"):
        yield f"no hook will run while {settings.path} has disableAllHooks"
    try:
        ReceiptWriter(store)  # It raises if no receipt could be signed.
    except CheckError as error:
        yield f"for now each dispatch will be refused, since {error.message}; {error.hint}"
    yield from warn_if_receipts_ignored(store)
    yield from _warn_if_other_file_has_hooks(store, is_local)


def uninstall_agent_hooks(store: ReceiptStore, is_local: bool) -> Iterator[str]:
    """Remove the hooks from the settings file, and yield the lines to print."""
    settings = ClaudeSettingsFile(store, is_local)
    settings.reject_customized_hooks()
    for event in EVENT_MATCHERS:
        settings.remove_own_handlers(event)
    if settings.save():
        yield f"removed the hooks from {settings.path}"
    else:
        yield f"{settings.path} has no hook of tallymark's"
    yield from _warn_if_other_file_has_hooks(store, is_local)


def _choose_launcher(store: ReceiptStore, settings: ClaudeSettingsFile) -> str:
    """Return the command that starts tallymark: the one in the settings already, or else the most portable one."""
    for event in EVENT_MATCHERS:
        if handlers := settings.find_own_handlers(event):
            return handlers[0].launcher
    if shutil.which("tallymark"):
        return "tallymark"
    if (store.root / CHECK_SCRIPT).is_file():
        python = "python3" if shutil.which("python3") else "python"
        return f'{python} "$CLAUDE_PROJECT_DIR/{CHECK_SCRIPT}"'
    return shlex.join(build_tallymark_command())


def _is_installed(settings: ClaudeSettingsFile, event: str, matcher: str | None, command: str) -> bool:
    """Tell whether an event has exactly one handler of tallymark's, with this matcher and command and not weakened."""
    handlers = settings.find_own_handlers(event)
    if len(handlers) != 1:
        return False
    handler = handlers[0]
    return (
        (handler.group.get("matcher") or None) == matcher
        and handler.fields["command"] == command
        and not any(handler.fields.get(name) for name in _WEAKENING_FIELDS)
    )


def _warn_if_other_file_has_hooks(store: ReceiptStore, is_local: bool) -> Iterator[str]:
    """Yield a line if the other of the two settings files, the shared or the local one, has the hooks."""
    with suppress(CheckError):
        other_settings = ClaudeSettingsFile(store, not is_local)
        if other_settings.find_own_handlers("PreToolUse"):
            flag = "" if is_local else " --local"
            yield f"{other_settings.path} has the hooks, until `tallymark agent-hook uninstall{flag}`"
