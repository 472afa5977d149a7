"""OpenAI responses: items of a `type`, with a call and its output joined by `call_id`."""

from collections.abc import Iterator

from tallymark.agents.audit.formats import calls, chat
from tallymark.agents.audit.formats.values import Record, first, mapping, records
from tallymark.model.transcripts import COMPACTION, Event


def events(item: Record) -> Iterator[Event]:
    kind, id = first(item, "type"), first(item, "call_id", "id")
    if kind == "message":
        yield from chat.events(item)
    elif kind == "compaction":
        yield COMPACTION
    elif kind in ("local_shell_call", "shell_call"):
        action = mapping(item.get("action"))
        commands = action.get("commands")
        yield calls.call(id, "shell", "\n".join(map(str, commands)) if isinstance(commands, list) else action)
    elif kind in ("function_call", "custom_tool_call", "mcp_call", "apply_patch_call"):
        given = item.get("arguments") or item.get("input") or item.get("operation")
        yield calls.call(id, first(item, "name") or kind.removesuffix("_call"), given)
    elif kind == "shell_call_output":
        parts = records(item.get("output"))
        exit = max((first(mapping(part.get("outcome")), "exit_code") or "1" for part in parts), default="0")
        output = "\n".join(first(part, key) for part in parts for key in ("stdout", "stderr"))
        yield from calls.result(id, {"output": output, "exit_code": exit})
    elif kind.endswith("_call_output"):
        yield from calls.result(id, item.get("output"), item.get("status") == "failed" or None)
