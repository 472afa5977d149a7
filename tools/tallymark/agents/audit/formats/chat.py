"""OpenAI chat and Kimi: a message has a `role`, and maybe `tool_calls`. Kimi's `reasoning_content` is no claim."""

from collections.abc import Iterator

from tallymark.agents.audit.formats import calls, claude
from tallymark.agents.audit.formats.json_values import (
    JsonObject,
    as_json_object,
    as_json_objects,
    decode_json_object,
    extract_content_text,
    get_first_string,
)
from tallymark.model.transcripts import TranscriptEvent


def parse_chat_message(message: JsonObject) -> Iterator[TranscriptEvent]:
    """Gateways mix Anthropic's blocks into this shape, and to miss a call would make a true claim false."""
    role, content = message.get("role"), message.get("content")
    if role == "assistant":
        yield from claude.parse_assistant_content(content)
        given = message.get("tool_calls")
        for one in as_json_objects(
            decode_json_object(f'{{"calls": {given}}}').get("calls") if isinstance(given, str) else given
        ):
            function = as_json_object(one.get("function") or one.get("custom"))
            arguments = function.get("arguments") or function.get("input")
            yield calls.parse_tool_call(get_first_string(one, "id"), get_first_string(function, "name"), arguments)
        if function := as_json_object(message.get("function_call")):
            yield calls.parse_tool_call(
                get_first_string(function, "name"), get_first_string(function, "name"), function.get("arguments")
            )
    elif role in ("tool", "function"):
        yield from calls.parse_tool_result(
            get_first_string(message, "tool_call_id", "name"), content, message.get("is_error") or None
        )
    elif role == "user":
        yield from claude.parse_tool_result_blocks(content, {})
        yield from calls.parse_user_text(extract_content_text(content))
