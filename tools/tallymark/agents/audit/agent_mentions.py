"""Parse the phrases that refer to agents by name, role or count, and rate how surely each one means an agent."""

from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import Literal, NamedTuple

from tallymark.agents.audit.word_lists import make_alternation, make_word_set
from tallymark.syntax.agent_names import AGENT_ROLE_WORDS, split_name_words
from tallymark.util.numerals import NUMBER_WORD_PATTERN, parse_trailing_number
from tallymark.util.regexes import lazy_regex

# Matches "reviewer".
_ROLE_PATTERN = make_alternation(
    "reviewer implementer auditor specialist researcher verifier critic investigator analyst"
)
# Matches "agent", "sub-agents" or "auditor".
AGENT_NOUN_PATTERN = rf"(?:(?:sub[ -]?)?agent|{_ROLE_PATTERN})s?"
# A common word that is never part of an agent's name. Matches "the" or "because".
_STOP_WORD_PATTERN = make_alternation(
    """a an the this that these those my our your its their all both each every any some no none another and or but so
    to for of in on at by with from as via into over across against about after before because since while which who
    whose what where it they them him her i we you he she is are was were be been has have had not never also just
    already then now again twice thrice once earlier today yesterday first too here there if when until than one times
    per up out off says"""
)
# A word that may name or describe an agent. Matches "security" or "plugin:code-reviewer".
_NAME_WORD_PATTERN = rf"(?!{_STOP_WORD_PATTERN}(?![\w-]))[^\W\d_][\w-]{{0,60}}+(?:[:.][\w-]{{1,60}}+){{0,3}}+"
# Matches "3" or "three".
_COUNT_PATTERN = rf"(?:[0-9]{{1,4}}|{NUMBER_WORD_PATTERN})"
# Matches "the" or "several".
_ARTICLE_PATTERN = make_alternation("a an the this that these those my our your another every several multiple")
# The optional articles and counts before a name. Matches "all of the three " or "2 of 3 ".
_DETERMINERS_PATTERN = (
    rf"(?:(?:all|both|each)(?: of)? |{_COUNT_PATTERN}(?: of |/))?(?:{_ARTICLE_PATTERN} )?(?:{_COUNT_PATTERN} )?"
)
# A phrase that ends in an agent noun, or a bare name. Matches "the two security review agents" or "CLINIC".
_MENTION_PATTERN = (
    rf"(?<![\w./-]){_DETERMINERS_PATTERN}"
    rf"(?:(?:{_NAME_WORD_PATTERN} ){{0,4}}?{AGENT_NOUN_PATTERN}|(?!{AGENT_NOUN_PATTERN}(?![\w-])){_NAME_WORD_PATTERN})"
    r"(?![\w/-]|\.\w|\(\))"
)
# Matches "CLINIC, LEGAL and the security reviewer".
MENTION_LIST_PATTERN = rf"{_MENTION_PATTERN}(?:(?:,? (?:and|&)|,) {_MENTION_PATTERN}){{0,6}}"
# A lookahead for what may follow the last mention. Any other word would be the main noun of the phrase, as in
# "the agent server". Matches before "." or " to check it".
MENTION_END_PATTERN = rf"(?=\s*(?:[^\w\s']|\Z)|\s(?:{_STOP_WORD_PATTERN}|{_COUNT_PATTERN}|\w+ly|\w+ing|right)\b)"

# Matches " and " or ", ".
_LIST_SEPARATOR = lazy_regex(r"(?i),? (?:and|&) |, ")
# Splits a mention into its determiners (lead), other words and agent noun (head). Matches "the two security agents".
_MENTION_PARTS = lazy_regex(
    rf"(?i)(?P<lead>{_DETERMINERS_PATTERN})(?P<words>.*?) ?(?P<head>(?<![\w:-]){AGENT_NOUN_PATTERN})?"
)
# Matches "Reviewer".
_ROLE = lazy_regex(f"(?i){_ROLE_PATTERN}")
# Matches "code-reviewer" or "sql_expert".
_NAME_ENDING_IN_ROLE = lazy_regex(
    rf"(?i).+[-_:](?:{AGENT_NOUN_PATTERN}|expert|architect|tester|planner|explorer|engineer)"
)
# Matches in "sql-tuner" or "plugin:clinic".
_COMPOUND_NAME = lazy_regex(r"\w[-:]\w")
# Words that describe an agent's work in general. They show that an AI agent is meant, but not which one.
_GENERIC_WORK_WORDS = make_word_set(
    """debugging reviewing
    background foreground parallel async review research explore exploration exploring search analysis planning plan
    implementation investigation verification audit worker helper task general-purpose general specialized
    specialised"""
)
_FILLER_WORDS = make_word_set(
    """more other new fresh separate additional second third final last remaining dedicated independent concurrent same
    single focused quick next previous"""
)
# Matches "human" or "ssh".
_NON_AGENT_QUALIFIER_PATTERN = make_alternation(
    """human pr github copilot bot bugbot cursor external paper store user ssh gpg launch build ci jenkins datadog
    cloudwatch java monitoring main coding default current parent mock fake dummy travel support"""
)
# A person or a program that is not a dispatched agent. Matches in "a human reviewer" or "the SSH agent".
_PERSON_OR_DAEMON = lazy_regex(rf"(?i)\b{_NON_AGENT_QUALIFIER_PATTERN}\b[ -]?(?:agent|reviewer)?s?\Z")
# Words that are never taken for an agent's name when they stand alone.
_NON_NAME_WORDS = make_word_set(
    """ci cd pr prs mr api cli sdk http https sqs sns aws gcp sql json yaml html css url id ok todo readme rfc mdn faq
    adr mcp llm ai fda irb get post put delete patch user users plan design spec change changes code review status
    verdict result note important critical already everything nothing work task tasks job jobs event events action
    request requests workflow build deploy release fix fixes tests lint docs team owner admin manager maintainer author
    payment order auto pre summary final phase step wave yes successfully github copilot claude true false main
    master"""
)
# Matches in "ADD_ITEM", "onClick", "SIGTERM", "JIRA-12" or "pre-commit".
_CODE_IDENTIFIER = lazy_regex(r"_|[a-z][A-Z]|^SIG|^[A-Z]+-?[0-9]+\Z|^(?:pre|auto|re|self|user|[A-Z]{2,})-[a-z]")

# How surely a phrase means an AI agent.
MentionKind = Literal[
    "agent",  # It can mean nothing else: "the security reviewer", "a subagent".
    "likely",  # It has the word "agent", which has other meanings too: "the billing agent".
    "marked",  # It is written like a name, in markup, in capitals or with a hyphen: "CLINIC".
    "code",  # It looks like an identifier in a program: "ADD_ITEM".
    "word",  # It is any other word.
]


@lru_cache(maxsize=4096)
def normalize_agent_name(name: str) -> str:
    """Return a key that all spellings of an agent's name share.

    For example, `CODE_REVIEWER`, `plugin:code-reviewer` and `code-reviewer-agent` have the same key.
    """
    words = split_name_words(name.rpartition(":")[2])
    generic_words = AGENT_ROLE_WORDS - {"reviewer"}
    specific_words = [word for word in words if word not in generic_words]
    return "".join(specific_words or words)


class AgentMention(NamedTuple):
    """A phrase that refers to one or more agents."""

    text: str
    identifying_words: tuple[str, ...]  # The words that tell this agent from others. Empty for "an agent".
    is_name: bool  # True for a single name, false for the description of a role.
    kind: MentionKind
    agent_count: int | None = None
    is_plural: bool = False
    is_all: bool = False  # As in "all the agents" or "both reviewers".
    is_additional: bool = False  # As in "two more agents" or "another reviewer".

    @property
    def normalized_name(self) -> str:
        """The key under which the agent is looked up in the roster and among the dispatches."""
        return normalize_agent_name("-".join(self.identifying_words))


def parse_agent_mentions(phrases: str, marked_words: frozenset[str]) -> Iterator[AgentMention | None]:
    """Parse each phrase of a list that `MENTION_LIST_PATTERN` matched. Yield None for a phrase that is no agent."""
    return (_parse_mention(phrase, marked_words) for phrase in _LIST_SEPARATOR.split(phrases))


def _parse_mention(phrase: str, marked_words: frozenset[str]) -> AgentMention | None:
    parts = _MENTION_PARTS.fullmatch(phrase)
    if not parts or _PERSON_OR_DAEMON.search(phrase):
        return None
    determiners = parts["lead"].lower().replace("/", " ").split()
    if not parts["head"]:
        return _parse_bare_name(parts["words"], marked_words, has_determiner=bool(determiners))

    noun = parts["head"].lower()
    modifiers = [word for word in parts["words"].split() if word.lower() not in _FILLER_WORDS]
    specific_words = _select_specific_words(modifiers)
    is_name = "agent" in noun and _is_single_name(specific_words, marked_words)
    is_surely_agent = (
        not noun.startswith("agent")
        or (is_name and len(specific_words[0]) > 2)
        or specific_words != modifiers  # It has a generic work word, as "the research agent" does.
        or _ROLE.search(phrase)
    )
    identifying_words = tuple(specific_words)
    if "agent" not in noun:
        identifying_words += (noun.removesuffix("s"),)
    return AgentMention(
        text=specific_words[0] if is_name else " ".join([*modifiers, parts["head"]]),
        identifying_words=identifying_words,
        is_name=is_name,
        kind="agent" if is_surely_agent else "likely",
        agent_count=_parse_agent_count(determiners),
        is_plural=noun.endswith("s"),
        is_all=not {"all", "both", "each", "every"}.isdisjoint(determiners),
        is_additional=not {"more", "additional", "another"}.isdisjoint(phrase.lower().split()),
    )


def _parse_bare_name(word: str, marked_words: frozenset[str], has_determiner: bool) -> AgentMention | None:
    """Parse a word that has no agent noun after it. Return None if it cannot be an agent's name."""
    ends_in_role = bool(_NAME_ENDING_IN_ROLE.fullmatch(word))
    if word.lower() in _NON_NAME_WORDS or "." in word or (has_determiner and not ends_in_role):
        return None
    kind: MentionKind
    if ends_in_role:
        kind = "agent"
    elif _CODE_IDENTIFIER.search(word):
        kind = "code"
    elif _is_written_like_name(word, marked_words):
        kind = "marked"
    else:
        kind = "word"
    return AgentMention(text=word, identifying_words=(word,), is_name=True, kind=kind)


def _select_specific_words(modifiers: Sequence[str]) -> list[str]:
    """Return the words that say which agent is meant. With a capital, "Explore" names a built-in agent."""
    specific_words = [word for word in modifiers if word.lower() not in _GENERIC_WORK_WORDS]
    return specific_words or [word for word in modifiers if word == "Explore"]


def _is_single_name(words: Sequence[str], marked_words: frozenset[str]) -> bool:
    return len(words) == 1 and (_is_written_like_name(words[0], marked_words) or words[0] == "Explore")


def _is_written_like_name(word: str, marked_words: frozenset[str]) -> bool:
    return word in marked_words or (word.isupper() and len(word) > 1) or bool(_COMPOUND_NAME.search(word))


def _parse_agent_count(determiners: Sequence[str]) -> int | None:
    """Return the first number among the determiners. A word such as "several" counts as its minimum, two."""
    for word in determiners:
        if number := parse_trailing_number(word):
            return int(number.value)
    if {"both", "several", "multiple"}.isdisjoint(determiners):
        return None
    return 2
