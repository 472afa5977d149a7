"""Parse the JSON that Claude Code passes to a hook. A required field must be a string that is not blank."""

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
    """How an agent ended. dispatches.py stores it as a JSON list, so the order of the fields matters."""

    outcome: AgentOutcome
    agent: str | None = None  # The agent that actually ran, if Claude Code reports it.
    reply_digest: str | None = None


class HookEvent:
    """The input of one call of a hook. Its methods address a nested field by its keys, outermost first."""

    def __init__(self, data: bytes) -> None:
        if len(data) > limits.MAX_FILE_BYTES:
            raise CheckError(f"the hook's input is larger than the limit of {limits.format_mib(limits.MAX_FILE_BYTES)}")
        try:
            self.fields: dict[str, Any] = {**json.loads(data)}  # Unpacking raises TypeError unless it is an object.
        except (ValueError, TypeError, RecursionError):
            raise CheckError("the hook's input is no JSON object", "see `tallymark agent-hook --help`") from None
        self.name = self.require_text("hook_event_name")

    def get_value(self, *keys: str) -> Any:
        """Return a field of any type, or None if it is missing."""
        value: Any = self.fields
        for key in keys:
            value = value.get(key) if isinstance(value, dict) else None
        return value

    def get_text(self, *keys: str) -> str | None:
        """Return a field if it is a string that is not blank, and otherwise None."""
        value = self.get_value(*keys)
        return value if isinstance(value, str) and value.strip() else None

    def require_text(self, *keys: str) -> str:
        """Return a field if it is a string that is not blank, and otherwise raise CheckError."""
        text = self.get_text(*keys)
        if not text:
            raise CheckError(f"`{'.'.join(keys)}` in the hook's input is missing, empty, null or no text")
        return text

    @property
    def request(self) -> DispatchRequest:
        """The dispatch that the tool call asks for. If it names no agent, Claude Code uses its general-purpose one."""
        prompt = self.require_text("tool_input", "prompt")
        agent = DEFAULT_AGENT_TYPE
        if "subagent_type" in self.fields["tool_input"]:
            agent = self.require_text("tool_input", "subagent_type")
        return DispatchRequest(
            agent=shorten(agent),
            prompt_digest=_hash_text(prompt),
            session_id=shorten(self.require_text("session_id")),
            call_id=shorten(self.require_text("tool_use_id")),
        )

    @property
    def actual_request(self) -> DispatchRequest:
        """The request with the prompt that the response repeats, since something may have changed it on the way."""
        prompt = self.get_text("tool_response", "prompt")
        return self.request._replace(prompt_digest=_hash_text(prompt)) if prompt else self.request

    @property
    def is_background_launch(self) -> bool:
        """Whether the response says that the agent was started in the background."""
        return self.get_value("tool_response", "status") in BACKGROUND_STATUSES

    @property
    def agent_end(self) -> AgentEnd | None:
        """How the agent ended, or None if the event does not say that it ended, or does not say how."""
        if self.name == "PostToolUseFailure":
            return self._read_end_from_failure()
        if self.name == "SubagentStop":
            return self._read_end_from_stop()
        return self._read_end_from_response()

    def _read_end_from_failure(self) -> AgentEnd:
        if self.get_value("is_interrupt") is True:
            return AgentEnd("cancelled")
        error = self.get_text("error") or ""
        return AgentEnd(classify_agent_error(error[:2000]))

    def _read_end_from_stop(self) -> AgentEnd:
        reply = None
        if "last_assistant_message" in self.fields:  # Older versions of Claude Code do not pass the message on.
            reply = self.get_text("last_assistant_message") or ""
        return _build_agent_end("completed", self.get_text("agent_type"), reply)

    def _read_end_from_response(self) -> AgentEnd | None:
        outcome: AgentOutcome | None
        if self.get_value("tool_response", "is_error") is True:
            outcome = "failed"
        else:
            outcome = parse_agent_status(self.get_text("tool_response", "status") or "")
        if not outcome:
            return None
        content = self.get_value("tool_response", "content")
        if isinstance(content, list):
            content = "\n".join(str(block.get("text", "")) for block in content if isinstance(block, dict))
        reply = content if isinstance(content, str) else None
        return _build_agent_end(outcome, self.get_text("tool_response", "agentType"), reply)


def _build_agent_end(outcome: AgentOutcome, agent: str | None, reply: str | None) -> AgentEnd:
    """Build an AgentEnd. If the agent is reported as completed and its reply is known, the reply sets the outcome."""
    if outcome == "completed" and reply is not None:
        outcome = classify_agent_reply(reply)
    return AgentEnd(
        outcome=outcome,
        agent=shorten(agent) if agent else None,
        reply_digest=_hash_text(reply) if reply else None,
    )


def _hash_text(text: str) -> str:
    return compute_sha256(text.encode(errors="surrogatepass"))
