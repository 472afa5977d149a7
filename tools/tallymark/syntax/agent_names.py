"""The names of agents, as a harness gives them and as people write them, and the ways in which one ends."""

import re
from collections.abc import Mapping

from tallymark.model.agents import Ending
from tallymark.util.regexes import regex
from tallymark.util.text import folded

ROLES = frozenset({"agent", "agents", "subagent", "subagents", "reviewer"})

_ENDINGS: Mapping[str, Ending] = {
    "completed": "completed",
    **dict.fromkeys(("failed", "error", "errored"), "failed"),
    **dict.fromkeys(("timeout", "timedout"), "timed-out"),
    **dict.fromkeys(("cancelled", "canceled", "killed", "stopped", "interrupted", "aborted"), "cancelled"),
}
_TIMED_OUT = regex(r"(?i)\btimed?[ _-]?out|deadline exceeded|ETIMEDOUT")
_CANCELLED = regex(r"(?i)\b(?:interrupted|cancell?ed|aborted|tool use was rejected)\b")
_TRIMMINGS = ROLES | {"the", "sub"}
# The harness hands these on as if they were the agent's answer.
_CUT_OFF = regex(
    r"\A\s*(?:API Error(?::| \(|\s*\Z)|Prompt is too long\s*\Z|You['’]ve hit your (?:\w+ )?limit\b)"
    r"|^\W{0,9}Agent terminated early due to an API error",
    re.MULTILINE,
)


def words_of(name: str) -> list[str]:
    return re.findall(r"[^\W_]+", name.casefold())


def beside(agent: str, text: str) -> set[str] | None:
    """The other words of a text that has the agent's name. A plugin's agent, `plugin:name`, may go by its own."""
    words = words_of(text)
    for name in words_of(agent), words_of(agent.rpartition(":")[2]):
        for at in range(len(words)) if name else ():
            if words[at : at + len(name)] == name:
                return {*words[:at], *words[at + len(name) :]}
    return None


def answers_to(agent: str, name: str) -> bool:
    """Letter case, hyphens and words such as "the" and "agent" aside."""
    if folded(name) in (folded(agent), folded(agent.rpartition(":")[2])):
        return True
    return (others := beside(agent, name)) is not None and others <= _TRIMMINGS


def ending_of(reply: str) -> Ending:
    """Of an agent that the harness calls completed."""
    if reply.lstrip().startswith("[Request interrupted by user"):
        return "cancelled"
    return "failed" if not reply.strip() or _CUT_OFF.search(reply) else "completed"


def ending_named(status: str) -> Ending | None:
    return _ENDINGS.get(re.sub("[^a-z]", "", status.lower())) if status else None


def ending_of_error(error: str) -> Ending:
    return "timed-out" if _TIMED_OUT.search(error) else "cancelled" if _CANCELLED.search(error) else "failed"
