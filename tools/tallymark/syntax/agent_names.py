"""Match the names that people write to the agents of a harness, and classify how an agent's run ended."""

import re
from collections.abc import Mapping

from tallymark.model.agents import AgentOutcome
from tallymark.util.regexes import lazy_regex
from tallymark.util.text import normalize_name

# The words that may go with a name to show that it is an agent's, as in "the legal reviewer".
AGENT_ROLE_WORDS = frozenset({"agent", "agents", "subagent", "subagents", "reviewer"})
_FILLER_WORDS = AGENT_ROLE_WORDS | {"the", "sub"}

_OUTCOME_BY_STATUS: Mapping[str, AgentOutcome] = {
    "completed": "completed",
    **dict.fromkeys(("failed", "error", "errored"), "failed"),
    **dict.fromkeys(("timeout", "timedout"), "timed-out"),
    **dict.fromkeys(("cancelled", "canceled", "killed", "stopped", "interrupted", "aborted"), "cancelled"),
}
# Matches `timed out`, `Timeout` or `deadline exceeded`.
_TIMED_OUT = lazy_regex(r"(?i)\btimed?[ _-]?out|deadline exceeded|ETIMEDOUT")
# Matches `interrupted` or `tool use was rejected`.
_CANCELLED = lazy_regex(r"(?i)\b(?:interrupted|cancell?ed|aborted|tool use was rejected)\b")
# Matches an error that the harness passes on as if it were the agent's reply, such as `API Error:`.
_HARNESS_ERROR = lazy_regex(
    r"\A\s*(?:API Error(?::| \(|\s*\Z)|Prompt is too long\s*\Z|You['’]ve hit your (?:\w+ )?limit\b)"
    r"|^\W{0,9}Agent terminated early due to an API error",
    re.MULTILINE,
)


def split_name_words(name: str) -> list[str]:
    """Return the runs of letters and digits in a name, in lower case."""
    return re.findall(r"[^\W_]+", name.casefold())


def find_words_beside_agent(agent: str, text: str) -> set[str] | None:
    """Return the words of a text other than the agent's name, or None if the text does not have that name."""
    words = split_name_words(text)
    for name_words in split_name_words(agent), split_name_words(_strip_plugin_prefix(agent)):
        if not name_words:
            continue
        for start in range(len(words)):
            end = start + len(name_words)
            if words[start:end] == name_words:
                return {*words[:start], *words[end:]}
    return None


def _strip_plugin_prefix(agent: str) -> str:
    """Return the `name` of `plugin:name`, by which a plugin's agent may also be called."""
    return agent.rpartition(":")[2]


def is_name_for_agent(agent: str, name: str) -> bool:
    """Tell whether a name means this agent, ignoring words such as "the" and "agent", letter case and hyphens."""
    if normalize_name(name) in (normalize_name(agent), normalize_name(_strip_plugin_prefix(agent))):
        return True
    other_words = find_words_beside_agent(agent, name)
    return other_words is not None and other_words <= _FILLER_WORDS


def classify_agent_reply(reply: str) -> AgentOutcome:
    """Return how an agent really ended, given the reply of a run that the harness reports as completed."""
    if reply.lstrip().startswith("[Request interrupted by user"):
        return "cancelled"
    if not reply.strip() or _HARNESS_ERROR.search(reply):
        return "failed"
    return "completed"


def parse_agent_status(status: str) -> AgentOutcome | None:
    """Return the outcome that a status such as `timed_out` means, or None if it is not a known final status."""
    return _OUTCOME_BY_STATUS.get(re.sub("[^a-z]", "", status.lower())) if status else None


def classify_agent_error(error: str) -> AgentOutcome:
    """Return how an agent ended, given the error message that the harness reported."""
    if _TIMED_OUT.search(error):
        return "timed-out"
    if _CANCELLED.search(error):
        return "cancelled"
    return "failed"
