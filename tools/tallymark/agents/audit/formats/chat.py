"""OpenAI chat and Kimi: a message has a `role`, and maybe `tool_calls`. Kimi's `reasoning_content` is no claim."""

from collections.abc import Iterator

from tallymark.agents.audit.formats import calls, claude
from tallymark.agents.audit.formats.values import Record, decoded, first, mapping, records, text_of
from tallymark.model.transcripts import Event


def events(message: Record) -> Iterator[Event]:
    """Gateways mix Anthropic's blocks into this shape, and to miss a call would make a true claim false."""
    role, content = message.get("role"), message.get("content")
    if role == "assistant":
        yield from claude.from_the_agent(content)
        given = message.get("tool_calls")
        for one in records(decoded(f'{{"calls": {given}}}').get("calls") if isinstance(given, str) else given):
            function = mapping(one.get("function") or one.get("custom"))
            arguments = function.get("arguments") or function.get("input")
            yield calls.call(first(one, "id"), first(function, "name"), arguments)
        if function := mapping(message.get("function_call")):
            yield calls.call(first(function, "name"), first(function, "name"), function.get("arguments"))
    elif role in ("tool", "function"):
        yield from calls.result(first(message, "tool_call_id", "name"), content, message.get("is_error") or None)
    elif role == "user":
        yield from claude.results(content, {})
        yield from calls.from_the_user(text_of(content))
