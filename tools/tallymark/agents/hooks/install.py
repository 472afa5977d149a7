"""`agent-hook install` and `uninstall`: our hooks in Claude Code's settings, with all else there left as it is."""

import json
import re
import shlex
import shutil
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from tallymark.agents.receipts.keygen import warn_if_receipts_ignored
from tallymark.agents.receipts.store import ReceiptStore, ReceiptWriter
from tallymark.edit.changes import detect_line_ending, write_atomically
from tallymark.model.agents import DISPATCH_TOOLS, STOP_TOOL
from tallymark.model.errors import CheckError
from tallymark.model.findings import Place
from tallymark.model.paths import CHECK_SCRIPT
from tallymark.parse.files import decode_text_strictly
from tallymark.system.processes import build_tallymark_command
from tallymark.util.regexes import lazy_regex

_MATCHERS = {
    "PreToolUse": "|".join(DISPATCH_TOOLS),
    "PostToolUse": "|".join([*DISPATCH_TOOLS, STOP_TOOL]),
    "PostToolUseFailure": "|".join(DISPATCH_TOOLS),
    "SubagentStop": None,
    "Stop": None,
}
_PROGRAM = r"(?:tallymark|check_agents\.py)"
_LAUNCHER = rf"(?:cd [^;&|]+&&)?(?:[^;&|]*{_PROGRAM}\S*|.* -c .*tallymark\S* import .*)"
_OURS = lazy_regex(rf"(?s)({_LAUNCHER}) agent-hook(?: *\|\| *exit 2)? *")
# With one of these, a hook does not always run, or cannot block.
_WEAKENING = ("async", "asyncRewake", "if")
_LEFT_ALONE = "fix it; nothing was changed"


def _is_ours(handler: dict[str, Any]) -> bool:
    return _OURS.fullmatch(str(handler.get("command"))) is not None


class _Settings:
    def __init__(self, store: ReceiptStore, local: bool) -> None:
        self.path, self._store = f".claude/settings{'.local' * local}.json", store
        self._data = store.read_file(self.path) or b""
        self._text = decode_text_strictly(self.path, self._data)
        self.values = self._parsed()
        hooks: Any = self.values.get("hooks") if isinstance(self.values, dict) else False
        self.hooks: dict[str, list[Any]] = {} if hooks is None else hooks
        if not isinstance(self.hooks, dict) or not all(isinstance(self.hooks.get(one, []), list) for one in _MATCHERS):
            raise CheckError("this is no object whose `hooks` has a list for each event", _LEFT_ALONE, Place(self.path))

    def _parsed(self) -> Any:
        def once_each(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
            if twice := [key for key, times in Counter(key for key, _ in pairs).items() if times > 1]:
                raise CheckError(f"`{twice[0]}` stands twice, and one would be lost", _LEFT_ALONE, Place(self.path))
            return dict(pairs)

        try:
            return json.loads(self._text if self._text.strip() else "{}", object_pairs_hook=once_each)
        except json.JSONDecodeError as error:
            place, hint = (
                Place(self.path, error.lineno, error.colno),
                f"JSON has no comment or last comma; {_LEFT_ALONE}",
            )
            raise CheckError(f"this is not JSON: {error.msg}", hint, place) from error

    def _handlers(self, event: str) -> Iterator[tuple[dict[str, Any], dict[str, Any]]]:
        groups = (
            one for one in self.hooks.get(event, []) if isinstance(one, dict) and isinstance(one.get("hooks"), list)
        )
        return ((group, one) for group in groups for one in group["hooks"] if isinstance(one, dict))

    def find_own_handlers(self, event: str) -> list[tuple[dict[str, Any], dict[str, Any]]]:
        """Each handler of ours, with its group."""
        return [(group, one) for group, one in self._handlers(event) if _is_ours(one)]

    def reject_customized_hooks(self) -> None:
        """To replace such a hook would lose the user's part, and to leave it would run ours twice."""
        for event in _MATCHERS:
            for _, one in self._handlers(event):
                if re.search(f"{_PROGRAM}.*agent-hook", json.dumps(one)) and not _is_ours(one):
                    hint = "take `agent-hook` out of it by hand; nothing was changed"
                    raise CheckError(
                        f"a hook for {event} runs `agent-hook` in a way of its own", hint, Place(self.path)
                    )

    def remove_own_handlers(self, event: str) -> None:
        for group, handler in self.find_own_handlers(event):
            group["hooks"].remove(handler)
            if not group["hooks"]:
                self.hooks[event].remove(group)
            if not self.hooks[event]:
                del self.hooks[event]

    def save(self) -> bool:
        """Whether there was a change to save. The file keeps its indent, line ends and BOM."""
        if self.hooks:
            self.values["hooks"] = self.hooks
        elif self._parsed().get("hooks"):
            del self.values["hooks"]
        if self.values == self._parsed():
            return False
        indent = match[1] if (match := re.search(r'\n([ \t]+)"', self._text)) else "  "
        text = "\ufeff" * self._data.startswith(b"\xef\xbb\xbf") + json.dumps(
            self.values, indent=indent, ensure_ascii=False
        )
        data = f"{text}\n".encode(errors="backslashreplace").replace(b"\n", detect_line_ending(self._data))
        write_atomically((self._store.root / self.path).resolve(), data)
        return True


def _launcher(store: ReceiptStore, settings: _Settings) -> str:
    """The one that the user has settled on, or else the one that asks least of another machine."""
    found = (_OURS.fullmatch(one["command"]) for event in _MATCHERS for _, one in settings.find_own_handlers(event))
    if match := next(found, None):
        return match[1]
    if shutil.which("tallymark"):
        return "tallymark"
    if (store.root / CHECK_SCRIPT).is_file():
        return f'{"python3" if shutil.which("python3") else "python"} "$CLAUDE_PROJECT_DIR/{CHECK_SCRIPT}"'
    return shlex.join(build_tallymark_command())


def install_agent_hooks(store: ReceiptStore, local: bool) -> Iterator[str]:
    """Claude Code goes ahead on any exit code but 2, so the gate's command turns each failure into that."""
    settings = _Settings(store, local)
    settings.reject_customized_hooks()
    launcher = _launcher(store, settings)
    for event, matcher in _MATCHERS.items():
        command = f"{launcher} agent-hook{' || exit 2' * (event == 'PreToolUse')}"
        present = [
            (group.get("matcher") or None, one["command"], any(map(one.get, _WEAKENING)))
            for group, one in settings.find_own_handlers(event)
        ]
        if present != [(matcher, command, False)]:
            settings.remove_own_handlers(event)
            group = {"matcher": matcher} if matcher else {}
            settings.hooks.setdefault(event, []).append({**group, "hooks": [{"type": "command", "command": command}]})
    if settings.save():
        yield f"added hooks to {settings.path}: each dispatch of an agent gets receipts, or is refused"
        yield "a turn that ends on a claim which its calls do not back is sent back, once"
        yield from [] if local else ["all who share that file need tallymark and a key; --local is for you alone"]
    else:
        yield f"{settings.path} has the hooks already"
    if " import " in launcher:
        yield "tallymark is not on the PATH, so the hooks have this machine's paths"
    if settings.values.get("disableAllHooks"):
        yield f"no hook will run while {settings.path} has disableAllHooks"
    try:
        ReceiptWriter(store)
    except CheckError as refusal:
        yield f"for now each dispatch will be refused, since {refusal.message}; {refusal.hint}"
    yield from warn_if_receipts_ignored(store)
    yield from _in_the_other_file(store, local)


def uninstall_agent_hooks(store: ReceiptStore, local: bool) -> Iterator[str]:
    settings = _Settings(store, local)
    settings.reject_customized_hooks()
    for event in _MATCHERS:
        settings.remove_own_handlers(event)
    yield (
        f"removed the hooks from {settings.path}" if settings.save() else f"{settings.path} has no hook of tallymark's"
    )
    yield from _in_the_other_file(store, local)


def _in_the_other_file(store: ReceiptStore, local: bool) -> Iterator[str]:
    with suppress(CheckError):
        if (other := _Settings(store, not local)).find_own_handlers("PreToolUse"):
            yield f"{other.path} has the hooks, until `tallymark agent-hook uninstall{' --local' * (not local)}`"
