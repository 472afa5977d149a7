"""Parse the items of the OpenAI responses format, which have a `type`. A call and its output share a `call_id`."""

from collections.abc import Iterator

from tallymark.agents.audit.formats import calls, chat
from tallymark.agents.audit.formats.json_values import JsonObject, as_json_object, as_json_objects, get_first_string
from tallymark.model.transcripts import COMPACTION_GAP, TranscriptCall, TranscriptEvent


def parse_response_item(item: JsonObject) -> Iterator[TranscriptEvent]:
    """Yield the events of an item, or nothing if its type is unknown."""
    item_type = get_first_string(item, "type")
    call_id = get_first_string(item, "call_id", "id")
    if item_type == "message":
        yield from chat.parse_chat_message(item)
    elif item_type == "compaction":
        yield COMPACTION_GAP
    elif item_type in ("local_shell_call", "shell_call"):
        yield _parse_shell_call(call_id, as_json_object(item.get("action")))
    elif item_type in ("function_call", "custom_tool_call", "mcp_call", "apply_patch_call"):
        tool = get_first_string(item, "name") or item_type.removesuffix("_call")
        arguments = item.get("arguments") or item.get("input") or item.get("operation")
        yield calls.parse_tool_call(call_id, tool, arguments)
    elif item_type == "shell_call_output":
        yield from calls.parse_tool_result(call_id, _merge_shell_outputs(as_json_objects(item.get("output"))))
    elif item_type.endswith("_call_output"):
        is_error = True if item.get("status") == "failed" else None  # Any other status leaves it to the output.
        yield from calls.parse_tool_result(call_id, item.get("output"), is_error)


def _parse_shell_call(call_id: str, action: JsonObject) -> TranscriptCall:
    commands = action.get("commands")
    if isinstance(commands, list):
        return calls.parse_tool_call(call_id, "shell", "\n".join(map(str, commands)))
    return calls.parse_tool_call(call_id, "shell", action)


def _merge_shell_outputs(outputs: list[JsonObject]) -> JsonObject:
    """Combine the outputs of several commands into one result. A command without an exit code counts as failed."""
    exit_codes = [get_first_string(as_json_object(output.get("outcome")), "exit_code") or "1" for output in outputs]
    texts = [get_first_string(output, stream) for output in outputs for stream in ("stdout", "stderr")]
    return {"output": "\n".join(texts), "exit_code": max(exit_codes, default="0")}
