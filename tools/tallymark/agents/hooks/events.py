"""What Claude Code tells a hook, read strictly: a field that is empty, null or of another type is refused."""

import json
from typing import Any, NamedTuple

from tallymark.model import limits
from tallymark.model.agents import BACKGROUND_STATUSES, DEFAULT_AGENT_TYPE, AgentOutcome
from tallymark.model.errors import CheckError
from tallymark.model.receipts import DispatchRequest
from tallymark.syntax.agent_names import classify_agent_error, classify_agent_reply, parse_agent_status
from tallymark.util.digests import compute_sha256
from tallymark.util.text import shorten


class AgentEnd(NamedTuple):
    """`agent` is the one that ran, where the harness says so, and `reply` a digest."""

    outcome: AgentOutcome
    agent: str | None = None
    reply_digest: str | None = None


def _digest(text: str) -> str:
    return compute_sha256(text.encode(errors="surrogatepass"))


class HookEvent:
    def __init__(self, data: bytes) -> None:
        if len(data) > limits.MAX_FILE_BYTES:
            raise CheckError(f"the hook's input is larger than the limit of {limits.format_mib(limits.MAX_FILE_BYTES)}")
        try:
            self.fields: dict[str, Any] = {**json.loads(data)}
        except (ValueError, TypeError, RecursionError):
            raise CheckError("the hook's input is no JSON object", "see `tallymark agent-hook --help`") from None
        self.name = self.require_text("hook_event_name")

    def get_value(self, *path: str) -> Any:
        value: Any = self.fields
        for name in path:
            value = value.get(name) if isinstance(value, dict) else None
        return value

    def get_text(self, *path: str) -> str | None:
        value = self.get_value(*path)
        return value if isinstance(value, str) and value.strip() else None

    def require_text(self, *path: str) -> str:
        if not (value := self.get_text(*path)):
            raise CheckError(f"`{'.'.join(path)}` in the hook's input is missing, empty, null or no text")
        return value

    @property
    def request(self) -> DispatchRequest:
        """With no agent named at all, Claude Code takes its general one."""
        prompt, is_named = self.require_text("tool_input", "prompt"), "subagent_type" in self.fields["tool_input"]
        agent = self.require_text("tool_input", "subagent_type") if is_named else DEFAULT_AGENT_TYPE
        session, call = self.require_text("session_id"), self.require_text("tool_use_id")
        return DispatchRequest(shorten(agent), _digest(prompt), shorten(session), shorten(call))

    @property
    def actual_request(self) -> DispatchRequest:
        """The response repeats the prompt, and may show that something changed it."""
        request, prompt = self.request, self.get_text("tool_response", "prompt")
        return request._replace(prompt_digest=_digest(prompt)) if prompt else request

    @property
    def is_background_launch(self) -> bool:
        return self.get_value("tool_response", "status") in BACKGROUND_STATUSES

    @property
    def agent_end(self) -> AgentEnd | None:
        """None where the event does not say that the agent ended, or how."""
        if self.name == "PostToolUseFailure":
            error = (self.get_text("error") or "")[:2000]
            return AgentEnd("cancelled" if self.get_value("is_interrupt") is True else classify_agent_error(error))
        if self.name == "SubagentStop":  # Older versions do not pass the message on.
            reply = (self.get_text("last_assistant_message") or "") if "last_assistant_message" in self.fields else None
            return _ended("completed", self.get_text("agent_type"), reply)
        status = self.get_text("tool_response", "status") or ""
        outcome = "failed" if self.get_value("tool_response", "is_error") is True else parse_agent_status(status)
        content = self.get_value("tool_response", "content")
        if isinstance(content, list):
            content = "\n".join(str(block.get("text", "")) for block in content if isinstance(block, dict))
        reply = content if isinstance(content, str) else None
        return _ended(outcome, self.get_text("tool_response", "agentType"), reply) if outcome else None


def _ended(outcome: AgentOutcome, agent: str | None, reply: str | None) -> AgentEnd:
    outcome = classify_agent_reply(reply) if outcome == "completed" and reply is not None else outcome
    return AgentEnd(outcome, agent and shorten(agent), _digest(reply) if reply else None)
