"""Read and edit the hooks in a settings file of Claude Code, leaving everything else in it as it is.

In that file, `hooks` maps each event to a list of groups. A group has an optional `matcher` and a list of handlers,
which is also called `hooks`.
"""

import json
from codecs import BOM_UTF8
from collections import Counter
from collections.abc import Iterator
from typing import Any, NamedTuple

from tallymark.agents.receipts.store import ReceiptStore
from tallymark.edit.changes import detect_line_ending, write_atomically
from tallymark.model.agents import DISPATCH_TOOLS, STOP_TOOL
from tallymark.model.errors import CheckError
from tallymark.model.findings import Place
from tallymark.parse.files import decode_text_strictly
from tallymark.util.regexes import lazy_regex

# The events that tallymark hooks into, each with the matcher that selects its tools.
EVENT_MATCHERS = {
    "PreToolUse": "|".join(DISPATCH_TOOLS),
    "PostToolUse": "|".join([*DISPATCH_TOOLS, STOP_TOOL]),
    "PostToolUseFailure": "|".join(DISPATCH_TOOLS),
    "SubagentStop": None,
    "Stop": None,
}
_UNCHANGED_HINT = "fix it; nothing was changed"

# `tallymark` or `check_agents.py`.
_PROGRAM_PATTERN = r"(?:tallymark|check_agents\.py)"
# A command that starts tallymark: `uv run tallymark`, `cd app && python3 check_agents.py`,
# `python -c 'from tallymark.cli import main; main()'`.
_LAUNCHER_PATTERN = rf"(?:cd [^;&|]+&&)?(?:[^;&|]*{_PROGRAM_PATTERN}\S*|.* -c .*tallymark\S* import .*)"
# A command that runs our hook and nothing else: `tallymark agent-hook || exit 2`.
_OWN_COMMAND = lazy_regex(rf"(?s)(?P<launcher>{_LAUNCHER_PATTERN}) agent-hook(?: *\|\| *exit 2)? *")
# Any mention of our hook, as in `make lint; tallymark agent-hook | tee log`.
_HOOK_MENTION = lazy_regex(f"{_PROGRAM_PATTERN}.*agent-hook")
# The indent before the first key of a JSON file: the two spaces of `{\n  "hooks"`.
_INDENT = lazy_regex(r'\n([ \t]+)"')


class OwnHookHandler(NamedTuple):
    """A handler that runs tallymark's hook and nothing else. The dicts are the settings' own, not copies."""

    group: dict[str, Any]
    fields: dict[str, Any]
    launcher: str  # The part of its command that comes before `agent-hook`.


class ClaudeSettingsFile:
    """`.claude/settings.json`, or `settings.local.json` if `is_local`. Changes stay in memory until `save`."""

    def __init__(self, store: ReceiptStore, is_local: bool) -> None:
        self.path = ".claude/settings.local.json" if is_local else ".claude/settings.json"
        self._root = store.root
        self._data = store.read_file(self.path) or b""
        self._text = decode_text_strictly(self.path, self._data)
        self.values = self._parse_original()
        self._hooks = self._require_hooks()

    def _parse_original(self) -> Any:
        """Parse the text that the file had when it was read. A missing or blank file is an empty object."""
        text = self._text if self._text.strip() else "{}"
        try:
            return json.loads(text, object_pairs_hook=self._build_object)
        except json.JSONDecodeError as error:
            hint = f"JSON has no comment or last comma; {_UNCHANGED_HINT}"
            place = Place(self.path, error.lineno, error.colno)
            raise CheckError(f"this is not JSON: {error.msg}", hint, place) from error

    def _build_object(self, pairs: list[tuple[str, Any]]) -> dict[str, Any]:
        """Build a JSON object, and reject a duplicate key, since saving would drop one of its values."""
        for key, count in Counter(key for key, _ in pairs).items():
            if count > 1:
                raise CheckError(f"`{key}` stands twice, and one would be lost", _UNCHANGED_HINT, Place(self.path))
        return dict(pairs)

    def _require_hooks(self) -> dict[str, list[Any]]:
        """Return the `hooks` object, which is empty if there is none. Raise CheckError if it has the wrong shape."""
        if isinstance(self.values, dict):
            hooks = self.values.get("hooks")
            if hooks is None:
                return {}
            if isinstance(hooks, dict) and all(isinstance(hooks.get(event, []), list) for event in EVENT_MATCHERS):
                return hooks
        raise CheckError("this is no object whose `hooks` has a list for each event", _UNCHANGED_HINT, Place(self.path))

    def _iter_handlers(self, event: str) -> Iterator[tuple[dict[str, Any], dict[str, Any]]]:
        """Yield a (group, handler) pair for each handler of an event, skipping whatever is malformed."""
        for group in self._hooks.get(event, []):
            if isinstance(group, dict) and isinstance(group.get("hooks"), list):
                yield from ((group, handler) for handler in group["hooks"] if isinstance(handler, dict))

    def find_own_handlers(self, event: str) -> list[OwnHookHandler]:
        """Return the handlers of an event that run tallymark's hook and nothing else."""
        return [
            OwnHookHandler(group, handler, launcher)
            for group, handler in self._iter_handlers(event)
            if (launcher := _extract_launcher(handler))
        ]

    def reject_customized_hooks(self) -> None:
        """Raise CheckError if a handler runs tallymark's hook as a part of a command of the user's.

        Replacing that handler would lose the user's part, and leaving it would run the hook twice.
        """
        for event in EVENT_MATCHERS:
            for _, handler in self._iter_handlers(event):
                if _HOOK_MENTION.search(json.dumps(handler)) and not _extract_launcher(handler):
                    message = f"a hook for {event} runs `agent-hook` in a way of its own"
                    hint = "take `agent-hook` out of it by hand; nothing was changed"
                    raise CheckError(message, hint, Place(self.path))

    def add_handler(self, event: str, matcher: str | None, command: str) -> None:
        """Add a command to an event, in a group of its own."""
        group: dict[str, Any] = {"matcher": matcher} if matcher else {}
        group["hooks"] = [{"type": "command", "command": command}]
        self._hooks.setdefault(event, []).append(group)

    def remove_own_handlers(self, event: str) -> None:
        """Remove tallymark's handlers from an event, and then any group or event that this leaves empty."""
        for handler in self.find_own_handlers(event):
            handler.group["hooks"].remove(handler.fields)
            if not handler.group["hooks"]:
                self._hooks[event].remove(handler.group)
            if not self._hooks[event]:
                del self._hooks[event]

    def save(self) -> bool:
        """Write the file if it has changed, and tell whether it had. It keeps its indent, line endings and BOM."""
        original_values = self._parse_original()
        if self._hooks:
            self.values["hooks"] = self._hooks
        elif original_values.get("hooks"):
            del self.values["hooks"]
        if self.values == original_values:
            return False
        indent_match = _INDENT.search(self._text)
        indent = indent_match[1] if indent_match else "  "
        text = json.dumps(self.values, indent=indent, ensure_ascii=False) + "\n"
        data = text.encode(errors="backslashreplace").replace(b"\n", detect_line_ending(self._data))
        if self._data.startswith(BOM_UTF8):
            data = BOM_UTF8 + data
        write_atomically((self._root / self.path).resolve(), data)
        return True


def _extract_launcher(handler: dict[str, Any]) -> str | None:
    """Return the part of a handler's command before `agent-hook`, or None unless it runs only tallymark's hook."""
    match = _OWN_COMMAND.fullmatch(str(handler.get("command")))
    return match["launcher"] if match else None
