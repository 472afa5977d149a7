"""A session's dispatches, and which of them a name or a role can mean."""

import re
from collections.abc import Iterable, Sequence

from tallymark.agents.audit.agent_mentions import AgentMention, normalize_agent_name
from tallymark.model.agents import DEFAULT_AGENT_TYPE
from tallymark.model.transcripts import TrackedDispatch
from tallymark.syntax.agent_names import split_name_words

# These play whatever part their prompt gives them.
_GENERAL = frozenset({DEFAULT_AGENT_TYPE, "default", "worker", "coder", "claude", "fork"})
_READERS = frozenset({"explore", "explorer", "plan"})
_RECENT = 200
_INTRODUCTION = 300


def _stem(word: str) -> str:
    short = re.sub(r"(?:ations?|ions?|ers?|ors?|ing|ity|ist|al|s|e|y)\Z", "", word)
    return short[:6] if len(short) > 2 else word


def _has(text: str, words: Iterable[str]) -> bool:
    return all(
        re.search(rf"(?<![^\W_]){re.escape(_stem(part))}", text) for word in words for part in split_name_words(word)
    )


def _is_general(sent: TrackedDispatch, who: AgentMention) -> bool:
    agent = sent.action.agent.lower()
    return agent in _GENERAL or (agent in _READERS and "agent" in who.text.lower())


class DispatchIndex:
    def __init__(self) -> None:
        self.dispatches: list[TrackedDispatch] = []
        self.by_handle: dict[str, TrackedDispatch] = {}
        self.by_agent: dict[str, list[TrackedDispatch]] = {}

    def add(self, sent: TrackedDispatch) -> None:
        """Only the recent ones are searched for a role, so the others need no prompt."""
        if len(self.dispatches) >= _RECENT:
            self.dispatches[-_RECENT].action = self.dispatches[-_RECENT].action._replace(prompt="")
        self.dispatches.append(sent)
        self.by_agent.setdefault(normalize_agent_name(sent.action.agent), []).append(sent)

    @property
    def recent_dispatches(self) -> Sequence[TrackedDispatch]:
        return self.dispatches[-_RECENT:]

    def find_matching(self, who: AgentMention, is_on_the_roster: bool) -> Sequence[TrackedDispatch]:
        """A name is the agent's own, or a part of it, or one that a general agent was given. A role may be any job."""
        if not who.identifying_words:
            return self.dispatches
        if exact := self.by_agent.get(who.normalized_name):
            return exact if who.is_name else [one for one in self.recent_dispatches if _plays(one, who)] or exact
        return [] if is_on_the_roster else [one for one in self.recent_dispatches if _plays(one, who)]


def _plays(sent: TrackedDispatch, who: AgentMention) -> bool:
    """A prompt gives the role in its first sentence. After that it may speak of anyone."""
    agent, label, prompt = sent.action
    prompt = re.split(r"[.;\n]\s", prompt[:_INTRODUCTION].lstrip(), maxsplit=1)[0]
    if who.is_name and not _is_general(sent, who):
        return (
            _has(f"{agent} {label}".lower(), who.identifying_words)
            if "-" in who.text
            else who.text.lower() in split_name_words(agent)
        )
    is_longer_title = not who.is_name and _has(" ".join(who.identifying_words).lower(), [agent.rpartition(":")[2]])
    return is_longer_title or _has(f"{agent} {label} {prompt}".lower(), who.identifying_words)


def could_have_role(sent: TrackedDispatch, who: AgentMention) -> bool:
    return _is_general(sent, who) or _has(sent.action.prompt.lower(), who.identifying_words)
