"""`agent-hook install` and `uninstall`: our hooks in Claude Code's settings, with all else there left as it is."""

import json
import re
import shlex
import shutil
from collections import Counter
from collections.abc import Iterator
from typing import Any

from tallymark.model.agents import DISPATCH_TOOLS, STOPPING_TOOL
from tallymark.model.findings import Place, Refusal
from tallymark.model.layout import DOOR
from tallymark.reading.files import strict_text
from tallymark.receipts.enrolling import ignored
from tallymark.receipts.store import Notary, Store
from tallymark.system.processes import own_tallymark
from tallymark.writing.changes import line_end, write

_MATCHERS = {
    "PreToolUse": "|".join(DISPATCH_TOOLS),
    "PostToolUse": "|".join([*DISPATCH_TOOLS, STOPPING_TOOL]),
    "PostToolUseFailure": "|".join(DISPATCH_TOOLS),
    "SubagentStop": None,
}
_OURS = re.compile(r"(?s)(.*(?:tallymark|check_agents\.py)\S*(?: import .*)?) agent-hook(?: *\|\| *exit 2)? *")
_LEFT_ALONE = "mend it; nothing was changed"


class _Settings:
    def __init__(self, store: Store, local: bool) -> None:
        self.name, self._store = f".claude/settings{'.local' * local}.json", store
        self._data = store.contents(self.name) or b""
        self._text = strict_text(self.name, self._data)
        self.values = self._parsed()
        hooks: Any = self.values.get("hooks") if isinstance(self.values, dict) else False
        self.hooks: dict[str, list[Any]] = {} if hooks is None else hooks
        if not isinstance(self.hooks, dict) or not all(isinstance(self.hooks.get(one, []), list) for one in _MATCHERS):
            raise Refusal("this is no object whose `hooks` has a list for each event", _LEFT_ALONE, Place(self.name))

    def _parsed(self) -> Any:
        def once_each(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
            if twice := [key for key, times in Counter(key for key, _ in pairs).items() if times > 1]:
                raise Refusal(f"`{twice[0]}` stands twice, and one would be lost", _LEFT_ALONE, Place(self.name))
            return dict(pairs)

        try:
            return json.loads(self._text if self._text.strip() else "{}", object_pairs_hook=once_each)
        except json.JSONDecodeError as error:
            place, hint = (
                Place(self.name, error.lineno, error.colno),
                f"JSON has no comment or last comma; {_LEFT_ALONE}",
            )
            raise Refusal(f"this is not JSON: {error.msg}", hint, place) from error

    def ours(self, event: str) -> list[tuple[dict[str, Any], dict[str, Any]]]:
        """Each handler of ours, with its group."""
        groups = (
            one for one in self.hooks.get(event, []) if isinstance(one, dict) and isinstance(one.get("hooks"), list)
        )
        handlers = ((group, one) for group in groups for one in group["hooks"] if isinstance(one, dict))
        return [(group, one) for group, one in handlers if _OURS.fullmatch(str(one.get("command")))]

    def remove(self, event: str) -> None:
        for group, handler in self.ours(event):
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
        data = f"{text}\n".encode(errors="backslashreplace").replace(b"\n", line_end(self._data))
        write((self._store.root / self.name).resolve(), data)
        return True


def _launcher(store: Store, settings: _Settings) -> str:
    """The one that the user has settled on, or else the one that asks least of another machine."""
    found = (_OURS.fullmatch(one["command"]) for event in _MATCHERS for _, one in settings.ours(event))
    if match := next(found, None):
        return match[1]
    if shutil.which("tallymark"):
        return "tallymark"
    if (store.root / DOOR).is_file():
        return f'{"python3" if shutil.which("python3") else "python"} "$CLAUDE_PROJECT_DIR/{DOOR}"'
    return shlex.join(own_tallymark())


def install(store: Store, local: bool) -> Iterator[str]:
    """Claude Code goes ahead on any exit code but 2, so the gate's command turns each failure into that."""
    settings = _Settings(store, local)
    launcher = _launcher(store, settings)
    for event, matcher in _MATCHERS.items():
        command = f"{launcher} agent-hook{' || exit 2' * (event == 'PreToolUse')}"
        if [(group.get("matcher") or None, one["command"]) for group, one in settings.ours(event)] != [
            (matcher, command)
        ]:
            settings.remove(event)
            group = {"matcher": matcher} if matcher else {}
            settings.hooks.setdefault(event, []).append({**group, "hooks": [{"type": "command", "command": command}]})
    if settings.save():
        yield f"added hooks to {settings.name}: each dispatch of an agent gets receipts, or is refused"
        yield from [] if local else ["all who share that file need tallymark and a key; --local is for you alone"]
    else:
        yield f"{settings.name} has the hooks already"
    if " import " in launcher:
        yield "tallymark is not on the PATH, so the hooks have this machine's paths"
    if settings.values.get("disableAllHooks"):
        yield f"no hook will run while {settings.name} has disableAllHooks"
    try:
        Notary(store)
    except Refusal as refusal:
        yield f"for now each dispatch will be refused, since {refusal.message}; {refusal.hint}"
    yield from ignored(store)


def uninstall(store: Store, local: bool) -> Iterator[str]:
    settings = _Settings(store, local)
    for event in _MATCHERS:
        settings.remove(event)
    yield (
        f"removed the hooks from {settings.name}" if settings.save() else f"{settings.name} has no hook of tallymark's"
    )
