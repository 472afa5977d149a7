"""The names of agents, as a harness gives them and as people write them, and the ways in which one ends."""

import re
from collections.abc import Mapping

from tallymark.model.agents import AgentOutcome
from tallymark.util.regexes import lazy_regex
from tallymark.util.text import normalize_name

AGENT_ROLE_WORDS = frozenset({"agent", "agents", "subagent", "subagents", "reviewer"})

_ENDINGS: Mapping[str, AgentOutcome] = {
    "completed": "completed",
    **dict.fromkeys(("failed", "error", "errored"), "failed"),
    **dict.fromkeys(("timeout", "timedout"), "timed-out"),
    **dict.fromkeys(("cancelled", "canceled", "killed", "stopped", "interrupted", "aborted"), "cancelled"),
}
_TIMED_OUT = lazy_regex(r"(?i)\btimed?[ _-]?out|deadline exceeded|ETIMEDOUT")
_CANCELLED = lazy_regex(r"(?i)\b(?:interrupted|cancell?ed|aborted|tool use was rejected)\b")
_TRIMMINGS = AGENT_ROLE_WORDS | {"the", "sub"}
# The harness hands these on as if they were the agent's answer.
_CUT_OFF = lazy_regex(
    r"\A\s*(?:API Error(?::| \(|\s*\Z)|Prompt is too long\s*\Z|You['’]ve hit your (?:\w+ )?limit\b)"
    r"|^\W{0,9}Agent terminated early due to an API error",
    re.MULTILINE,
)


def split_name_words(name: str) -> list[str]:
    return re.findall(r"[^\W_]+", name.casefold())


def find_words_beside_agent(agent: str, text: str) -> set[str] | None:
    """The other words of a text that has the agent's name. A plugin's agent, `plugin:name`, may go by its own."""
    words = split_name_words(text)
    for name in split_name_words(agent), split_name_words(agent.rpartition(":")[2]):
        for at in range(len(words)) if name else ():
            if words[at : at + len(name)] == name:
                return {*words[:at], *words[at + len(name) :]}
    return None


def is_name_for_agent(agent: str, name: str) -> bool:
    """Letter case, hyphens and words such as "the" and "agent" aside."""
    if normalize_name(name) in (normalize_name(agent), normalize_name(agent.rpartition(":")[2])):
        return True
    return (others := find_words_beside_agent(agent, name)) is not None and others <= _TRIMMINGS


def classify_agent_reply(reply: str) -> AgentOutcome:
    """Of an agent that the harness calls completed."""
    if reply.lstrip().startswith("[Request interrupted by user"):
        return "cancelled"
    return "failed" if not reply.strip() or _CUT_OFF.search(reply) else "completed"


def parse_agent_status(status: str) -> AgentOutcome | None:
    return _ENDINGS.get(re.sub("[^a-z]", "", status.lower())) if status else None


def classify_agent_error(error: str) -> AgentOutcome:
    return "timed-out" if _TIMED_OUT.search(error) else "cancelled" if _CANCELLED.search(error) else "failed"
