"""Parse OpenAI chat and Kimi messages, which have a `role` and may have `tool_calls`.

Kimi's `reasoning_content` is ignored, because reasoning is not a claim to the user.
"""

from collections.abc import Iterator

from tallymark.agents.audit.formats import calls, claude, notices
from tallymark.agents.audit.formats.json_values import (
    JsonObject,
    as_json_object,
    as_json_objects,
    decode_json_object,
    extract_content_text,
    get_first_string,
)
from tallymark.model.transcripts import TranscriptCall, TranscriptEvent


def parse_chat_message(message: JsonObject) -> Iterator[TranscriptEvent]:
    """Yield the events of one message.

    Anthropic's content blocks are read too. Gateways mix them into this format, and a missed call would make a true
    claim look false.
    """
    role = message.get("role")
    content = message.get("content")
    if role == "assistant":
        yield from claude.parse_assistant_content(content)
        yield from _parse_tool_calls(message)
    elif role in ("tool", "function"):
        call_id = get_first_string(message, "tool_call_id", "name")
        yield from calls.parse_tool_result(call_id, content, is_error=message.get("is_error") or None)
    elif role == "user":
        yield from claude.parse_tool_result_blocks(content, details={})
        yield from notices.parse_user_text(extract_content_text(content))


def _parse_tool_calls(message: JsonObject) -> Iterator[TranscriptCall]:
    tool_calls = message.get("tool_calls")
    if isinstance(tool_calls, str):  # The list may be stored as JSON text.
        tool_calls = decode_json_object(f'{{"calls": {tool_calls}}}').get("calls")
    for call in as_json_objects(tool_calls):
        function = as_json_object(call.get("function") or call.get("custom"))
        arguments = function.get("arguments") or function.get("input")
        yield calls.parse_tool_call(get_first_string(call, "id"), get_first_string(function, "name"), arguments)
    if function := as_json_object(message.get("function_call")):
        name = get_first_string(function, "name")  # This older form has no id, and its result refers to the name.
        yield calls.parse_tool_call(call_id=name, tool=name, raw_arguments=function.get("arguments"))
