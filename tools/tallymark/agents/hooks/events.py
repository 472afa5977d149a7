"""What Claude Code tells a hook, read strictly: a field that is empty, null or of another type is refused."""

import json
from typing import Any, NamedTuple

from tallymark.model import limits
from tallymark.model.agents import IN_THE_BACKGROUND, UNNAMED, Ending
from tallymark.model.errors import Refusal
from tallymark.model.receipts import Request
from tallymark.syntax.agent_names import ending_named, ending_of, ending_of_error
from tallymark.util.digests import digest
from tallymark.util.text import shortened


class End(NamedTuple):
    """`agent` is the one that ran, where the harness says so, and `reply` a digest."""

    outcome: Ending
    agent: str | None = None
    reply: str | None = None


def _digest(text: str) -> str:
    return digest(text.encode(errors="surrogatepass"))


class Event:
    def __init__(self, data: bytes) -> None:
        if len(data) > limits.FILE_BYTES:
            raise Refusal(f"the hook's input is larger than the limit of {limits.in_mib(limits.FILE_BYTES)}")
        try:
            self.fields: dict[str, Any] = {**json.loads(data)}
        except (ValueError, TypeError, RecursionError):
            raise Refusal("the hook's input is no JSON object", "see `tallymark agent-hook --help`") from None
        self.name = self.text("hook_event_name")

    def get(self, *path: str) -> Any:
        value: Any = self.fields
        for name in path:
            value = value.get(name) if isinstance(value, dict) else None
        return value

    def optional(self, *path: str) -> str | None:
        value = self.get(*path)
        return value if isinstance(value, str) and value.strip() else None

    def text(self, *path: str) -> str:
        if not (value := self.optional(*path)):
            raise Refusal(f"`{'.'.join(path)}` in the hook's input is missing, empty, null or no text")
        return value

    @property
    def request(self) -> Request:
        """With no agent named at all, Claude Code takes its general one."""
        prompt, is_named = self.text("tool_input", "prompt"), "subagent_type" in self.fields["tool_input"]
        agent = self.text("tool_input", "subagent_type") if is_named else UNNAMED
        session, call = self.text("session_id"), self.text("tool_use_id")
        return Request(shortened(agent), _digest(prompt), shortened(session), shortened(call))

    @property
    def as_run(self) -> Request:
        """The response repeats the prompt, and may show that something changed it."""
        request, prompt = self.request, self.optional("tool_response", "prompt")
        return request._replace(prompt=_digest(prompt)) if prompt else request

    @property
    def is_launch(self) -> bool:
        return self.get("tool_response", "status") in IN_THE_BACKGROUND

    @property
    def end(self) -> End | None:
        """None where the event does not say that the agent ended, or how."""
        if self.name == "PostToolUseFailure":
            error = (self.optional("error") or "")[:2000]
            return End("cancelled" if self.get("is_interrupt") is True else ending_of_error(error))
        if self.name == "SubagentStop":  # Older versions do not pass the message on.
            reply = (self.optional("last_assistant_message") or "") if "last_assistant_message" in self.fields else None
            return _ended("completed", self.optional("agent_type"), reply)
        status = self.optional("tool_response", "status") or ""
        outcome = "failed" if self.get("tool_response", "is_error") is True else ending_named(status)
        content = self.get("tool_response", "content")
        if isinstance(content, list):
            content = "\n".join(str(block.get("text", "")) for block in content if isinstance(block, dict))
        reply = content if isinstance(content, str) else None
        return _ended(outcome, self.optional("tool_response", "agentType"), reply) if outcome else None


def _ended(outcome: Ending, agent: str | None, reply: str | None) -> End:
    outcome = ending_of(reply) if outcome == "completed" and reply is not None else outcome
    return End(outcome, agent and shortened(agent), _digest(reply) if reply else None)
