"""A session's dispatches, and which of them a name or a role can mean."""

import re
from collections.abc import Iterable, Sequence

from tallymark.agents.audit.agent_mentions import Who, key_of
from tallymark.model.agents import UNNAMED
from tallymark.model.transcripts import Sent
from tallymark.syntax.agent_names import words_of

# These play whatever part their prompt gives them.
_GENERAL = frozenset({UNNAMED, "default", "worker", "coder", "claude", "fork"})
_READERS = frozenset({"explore", "explorer", "plan"})
_RECENT = 200
_INTRODUCTION = 300


def _stem(word: str) -> str:
    short = re.sub(r"(?:ations?|ions?|ers?|ors?|ing|ity|ist|al|s|e|y)\Z", "", word)
    return short[:6] if len(short) > 2 else word


def _has(text: str, words: Iterable[str]) -> bool:
    return all(re.search(rf"(?<![^\W_]){re.escape(_stem(part))}", text) for word in words for part in words_of(word))


def _is_general(sent: Sent, who: Who) -> bool:
    agent = sent.act.agent.lower()
    return agent in _GENERAL or (agent in _READERS and "agent" in who.written.lower())


class Dispatched:
    def __init__(self) -> None:
        self.all: list[Sent] = []
        self.by_handle: dict[str, Sent] = {}
        self.by_agent: dict[str, list[Sent]] = {}

    def add(self, sent: Sent) -> None:
        """Only the recent ones are searched for a role, so the others need no prompt."""
        if len(self.all) >= _RECENT:
            self.all[-_RECENT].act = self.all[-_RECENT].act._replace(prompt="")
        self.all.append(sent)
        self.by_agent.setdefault(key_of(sent.act.agent), []).append(sent)

    @property
    def recent(self) -> Sequence[Sent]:
        return self.all[-_RECENT:]

    def meant(self, who: Who, is_on_the_roster: bool) -> Sequence[Sent]:
        """A name is the agent's own, or a part of it, or one that a general agent was given. A role may be any job."""
        if not who.words:
            return self.all
        if exact := self.by_agent.get(who.key):
            return exact if who.is_name else [one for one in self.recent if _plays(one, who)] or exact
        return [] if is_on_the_roster else [one for one in self.recent if _plays(one, who)]


def _plays(sent: Sent, who: Who) -> bool:
    """A prompt gives the role in its first sentence. After that it may speak of anyone."""
    agent, label, prompt = sent.act
    prompt = re.split(r"[.;\n]\s", prompt[:_INTRODUCTION].lstrip(), maxsplit=1)[0]
    if who.is_name and not _is_general(sent, who):
        return (
            _has(f"{agent} {label}".lower(), who.words)
            if "-" in who.written
            else who.written.lower() in words_of(agent)
        )
    is_longer_title = not who.is_name and _has(" ".join(who.words).lower(), [agent.rpartition(":")[2]])
    return is_longer_title or _has(f"{agent} {label} {prompt}".lower(), who.words)


def may_play(sent: Sent, who: Who) -> bool:
    return _is_general(sent, who) or _has(sent.act.prompt.lower(), who.words)
