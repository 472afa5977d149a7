"""OpenAI responses: items of a `type`, with a call and its output joined by `call_id`."""

from collections.abc import Iterator

from tallymark.agents.audit.formats import calls, chat
from tallymark.agents.audit.formats.json_values import JsonObject, as_json_object, as_json_objects, get_first_string
from tallymark.model.transcripts import COMPACTION_GAP, TranscriptEvent


def parse_response_item(item: JsonObject) -> Iterator[TranscriptEvent]:
    kind, id = get_first_string(item, "type"), get_first_string(item, "call_id", "id")
    if kind == "message":
        yield from chat.parse_chat_message(item)
    elif kind == "compaction":
        yield COMPACTION_GAP
    elif kind in ("local_shell_call", "shell_call"):
        action = as_json_object(item.get("action"))
        commands = action.get("commands")
        yield calls.parse_tool_call(
            id, "shell", "\n".join(map(str, commands)) if isinstance(commands, list) else action
        )
    elif kind in ("function_call", "custom_tool_call", "mcp_call", "apply_patch_call"):
        given = item.get("arguments") or item.get("input") or item.get("operation")
        yield calls.parse_tool_call(id, get_first_string(item, "name") or kind.removesuffix("_call"), given)
    elif kind == "shell_call_output":
        parts = as_json_objects(item.get("output"))
        exit = max(
            (get_first_string(as_json_object(part.get("outcome")), "exit_code") or "1" for part in parts), default="0"
        )
        output = "\n".join(get_first_string(part, key) for part in parts for key in ("stdout", "stderr"))
        yield from calls.parse_tool_result(id, {"output": output, "exit_code": exit})
    elif kind.endswith("_call_output"):
        yield from calls.parse_tool_result(id, item.get("output"), item.get("status") == "failed" or None)
