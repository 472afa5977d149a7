"""An index of a session's dispatches, which finds those that a name or a role can refer to."""

import re
from collections.abc import Iterable, Sequence

from tallymark.agents.audit.agent_mentions import AgentMention, normalize_agent_name
from tallymark.model.agents import DEFAULT_AGENT_TYPE
from tallymark.model.transcripts import TrackedDispatch
from tallymark.syntax.agent_names import split_name_words
from tallymark.util.regexes import lazy_regex

# These agent types take whatever role their prompt gives them.
_GENERAL_AGENT_TYPES = frozenset({DEFAULT_AGENT_TYPE, "default", "worker", "coder", "claude", "fork"})
# These count as general too, but only for a mention that has the word "agent".
_READ_ONLY_AGENT_TYPES = frozenset({"explore", "explorer", "plan"})
_MAX_RECENT_DISPATCHES = 200
_MAX_FIRST_SENTENCE_LENGTH = 300
_MAX_STEM_LENGTH = 6

# Matches in "reviewer" or "verification".
_WORD_SUFFIX = lazy_regex(r"(?:ations?|ions?|ers?|ors?|ing|ity|ist|al|s|e|y)\Z")
# Matches ". " or "; ".
_SENTENCE_END = lazy_regex(r"[.;\n]\s")


class DispatchIndex:
    """The dispatches of a session in order, with lookups by handle and by agent."""

    def __init__(self) -> None:
        self.dispatches: list[TrackedDispatch] = []
        self.by_handle: dict[str, TrackedDispatch] = {}  # The caller fills this in when a call returns a handle.
        self.by_agent: dict[str, list[TrackedDispatch]] = {}  # The keys are normalized names.

    def add(self, dispatch: TrackedDispatch) -> None:
        """Add a dispatch. Only recent dispatches are searched for a role, so the prompts of older ones are dropped."""
        if len(self.dispatches) >= _MAX_RECENT_DISPATCHES:
            oldest_recent = self.dispatches[-_MAX_RECENT_DISPATCHES]
            oldest_recent.action = oldest_recent.action._replace(prompt="")
        self.dispatches.append(dispatch)
        self.by_agent.setdefault(normalize_agent_name(dispatch.action.agent), []).append(dispatch)

    @property
    def recent_dispatches(self) -> Sequence[TrackedDispatch]:
        """The latest dispatches, which still have their prompts."""
        return self.dispatches[-_MAX_RECENT_DISPATCHES:]

    def find_matching(self, mention: AgentMention, is_on_the_roster: bool) -> Sequence[TrackedDispatch]:
        """Return the dispatches that a mention can refer to.

        A name can be an agent's own name, a part of it, or a name that a general agent was given. A role can describe
        the job of any agent. An agent on the roster must have been dispatched under its own name.
        """
        if not mention.identifying_words:
            return self.dispatches
        if exact_matches := self.by_agent.get(mention.normalized_name):
            if mention.is_name:
                return exact_matches
            return self._find_by_description(mention) or exact_matches
        if is_on_the_roster:
            return []
        return self._find_by_description(mention)

    def _find_by_description(self, mention: AgentMention) -> list[TrackedDispatch]:
        return [dispatch for dispatch in self.recent_dispatches if _is_described_by(dispatch, mention)]


def could_have_role(dispatch: TrackedDispatch, mention: AgentMention) -> bool:
    """Tell whether the agent is a general one, or the mentioned role appears anywhere in its prompt."""
    if _is_general_agent(dispatch, mention):
        return True
    return _has_all_stems(dispatch.action.prompt.lower(), mention.identifying_words)


def _is_described_by(dispatch: TrackedDispatch, mention: AgentMention) -> bool:
    """Tell whether the dispatch's agent type, label or prompt has the mentioned name or role."""
    action = dispatch.action
    if mention.is_name and not _is_general_agent(dispatch, mention):
        if "-" in mention.text:
            return _has_all_stems(f"{action.agent} {action.label}".lower(), mention.identifying_words)
        return mention.text.lower() in split_name_words(action.agent)

    # A role may be a longer title for the agent type, as "the database migration reviewer" is for `migration`.
    agent_without_plugin = action.agent.rpartition(":")[2]
    if not mention.is_name and _has_all_stems(" ".join(mention.identifying_words).lower(), [agent_without_plugin]):
        return True

    # A prompt gives the agent's role in its first sentence. The rest may be about other agents.
    prompt_start = action.prompt[:_MAX_FIRST_SENTENCE_LENGTH].lstrip()
    first_sentence = _SENTENCE_END.split(prompt_start, maxsplit=1)[0]
    return _has_all_stems(f"{action.agent} {action.label} {first_sentence}".lower(), mention.identifying_words)


def _is_general_agent(dispatch: TrackedDispatch, mention: AgentMention) -> bool:
    agent = dispatch.action.agent.lower()
    return agent in _GENERAL_AGENT_TYPES or (agent in _READ_ONLY_AGENT_TYPES and "agent" in mention.text.lower())


def _has_all_stems(text: str, names: Iterable[str]) -> bool:
    """Tell whether the stem of every word in the names begins some word of the text."""
    stems = (_stem_word(word) for name in names for word in split_name_words(name))
    return all(re.search(rf"(?<![^\W_]){re.escape(stem)}", text) for stem in stems)


def _stem_word(word: str) -> str:
    """Return a rough stem, so that "reviewer" finds "review" and "reviewing"."""
    stem = _WORD_SUFFIX.sub("", word)
    return stem[:_MAX_STEM_LENGTH] if len(stem) > 2 else word
