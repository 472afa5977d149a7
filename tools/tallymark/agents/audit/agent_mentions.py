"""How a sentence names agents: by a name, a role or a count. And whether that can only be an agent."""

import re
from collections.abc import Iterator
from functools import lru_cache
from typing import Literal, NamedTuple

from tallymark.agents.audit.word_lists import make_alternation, make_word_set
from tallymark.syntax.agent_names import AGENT_ROLE_WORDS, split_name_words
from tallymark.util.numerals import NUMBER_WORD_PATTERN, parse_trailing_number
from tallymark.util.regexes import lazy_regex

_ROLES = make_alternation("reviewer implementer auditor specialist researcher verifier critic investigator analyst")
AGENT_NOUN_PATTERN = rf"(?:(?:sub[ -]?)?agent|{_ROLES})s?"
_SMALL = make_alternation(
    """a an the this that these those my our your its their all both each every any some no none another and or but so
    to for of in on at by with from as via into over across against about after before because since while which who
    whose what where it they them him her i we you he she is are was were be been has have had not never also just
    already then now again twice thrice once earlier today yesterday first too here there if when until than one times
    per up out off says"""
)
_WORD = rf"(?!{_SMALL}(?![\w-]))[^\W\d_][\w-]{{0,60}}+(?:[:.][\w-]{{1,60}}+){{0,3}}+"
_COUNT = rf"(?:[0-9]{{1,4}}|{NUMBER_WORD_PATTERN})"
_ARTICLE = make_alternation("a an the this that these those my our your another every several multiple")
_LEAD = rf"(?:(?:all|both|each)(?: of)? |{_COUNT}(?: of |/))?(?:{_ARTICLE} )?(?:{_COUNT} )?"
_ONE = (
    rf"(?<![\w./-]){_LEAD}(?:(?:{_WORD} ){{0,4}}?{AGENT_NOUN_PATTERN}|(?!"
    rf"{AGENT_NOUN_PATTERN}(?![\w-])){_WORD})(?![\w/-]|\.\w|\(\))"
)
MENTION_LIST_PATTERN = rf"{_ONE}(?:(?:,? (?:and|&)|,) {_ONE}){{0,6}}"
# What may follow the last of them. Any other word would be the real head, as in "the agent server".
MENTION_END_PATTERN = rf"(?=\s*(?:[^\w\s']|\Z)|\s(?:{_SMALL}|{_COUNT}|\w+ly|\w+ing|right)\b)"

_PARTS = lazy_regex(rf"(?i)(?P<lead>{_LEAD})(?P<words>.*?) ?(?P<head>(?<![\w:-]){AGENT_NOUN_PATTERN})?")
_ROLE_NAME = lazy_regex(rf"(?i).+[-_:](?:{AGENT_NOUN_PATTERN}|expert|architect|tester|planner|explorer|engineer)")
_WORK = make_word_set(
    """debugging reviewing
    background foreground parallel async review research explore exploration exploring search analysis planning plan
    implementation investigation verification audit worker helper task general-purpose general specialized
    specialised"""
)
_FILLER = make_word_set(
    """more other new fresh separate additional second third final last remaining dedicated independent concurrent same
    single focused quick next previous"""
)
_NO_AGENTS = make_alternation(
    """human pr github copilot bot bugbot cursor external paper store user ssh gpg launch build ci jenkins datadog
    cloudwatch java monitoring main coding default current parent mock fake dummy travel support"""
)
_PEOPLE_AND_DAEMONS = lazy_regex(rf"(?i)\b{_NO_AGENTS}\b[ -]?(?:agent|reviewer)?s?\Z")
_NO_NAME = make_word_set(
    """ci cd pr prs mr api cli sdk http https sqs sns aws gcp sql json yaml html css url id ok todo readme rfc mdn faq
    adr mcp llm ai fda irb get post put delete patch user users plan design spec change changes code review status
    verdict result note important critical already everything nothing work task tasks job jobs event events action
    request requests workflow build deploy release fix fixes tests lint docs team owner admin manager maintainer author
    payment order auto pre summary final phase step wave yes successfully github copilot claude true false main
    master"""
)
_IN_CODE = lazy_regex(r"_|[a-z][A-Z]|^SIG|^[A-Z]+-?[0-9]+\Z|^(?:pre|auto|re|self|user|[A-Z]{2,})-[a-z]")

# `agent` can only be one. `likely` has the word agent, `marked` is set off as a name, `code` looks like a
# program's, and `word` is any other word.
MentionKind = Literal["agent", "likely", "marked", "code", "word"]


@lru_cache(maxsize=4096)
def normalize_agent_name(name: str) -> str:
    """One for `CODE_REVIEWER`, `plugin:code-reviewer` and `code-reviewer-agent`."""
    words = split_name_words(name.rpartition(":")[2])
    return "".join([word for word in words if word not in AGENT_ROLE_WORDS - {"reviewer"}] or words)


class AgentMention(NamedTuple):
    """`words` tell it from other agents. It `is_name` where they are one name, and not a role's description."""

    text: str
    identifying_words: tuple[str, ...]
    is_name: bool
    kind: MentionKind
    agent_count: int | None = None
    is_plural: bool = False
    is_all: bool = False
    is_additional: bool = False

    @property
    def normalized_name(self) -> str:
        return normalize_agent_name("-".join(self.identifying_words))


def _is_set_off(word: str, marked: frozenset[str]) -> bool:
    return word in marked or (word.isupper() and len(word) > 1) or bool(re.search(r"\w[-:]\w", word))


def _bare(word: str, has_article: bool, marked: frozenset[str]) -> AgentMention | None:
    is_role = bool(_ROLE_NAME.fullmatch(word))
    if word.lower() in _NO_NAME or "." in word or (has_article and not is_role):
        return None
    grade: MentionKind = "code" if _IN_CODE.search(word) else "marked" if _is_set_off(word, marked) else "word"
    return AgentMention(word, (word,), True, "agent" if is_role else grade)


def _who(phrase: str, marked: frozenset[str]) -> AgentMention | None:
    parts = _PARTS.fullmatch(phrase)
    if not parts or _PEOPLE_AND_DAEMONS.search(phrase):
        return None
    lead, head = parts["lead"].lower().replace("/", " ").split(), (parts["head"] or "").lower()
    if not head:
        return _bare(parts["words"], bool(lead), marked)
    words = [word for word in parts["words"].split() if word.lower() not in _FILLER]
    numbers = [int(number.value) for number in map(parse_trailing_number, lead) if number]
    numbers += [2] * bool({"both", "several", "multiple"} & set(lead))
    telling = [word for word in words if word.lower() not in _WORK]
    telling = telling or [word for word in words if word == "Explore"]
    is_name = len(telling) == 1 and "agent" in head and (_is_set_off(telling[0], marked) or telling == ["Explore"])
    is_agent = (
        not head.startswith("agent")
        or (is_name and len(telling[0]) > 2)
        or telling != words
        or re.search(f"(?i){_ROLES}", phrase)
    )
    return AgentMention(
        telling[0] if is_name else " ".join([*words, parts["head"]]),
        (*telling, *([] if "agent" in head else [head.removesuffix("s")])),
        is_name,
        "agent" if is_agent else "likely",
        numbers[0] if numbers else None,
        head.endswith("s"),
        bool({"all", "both", "each", "every"} & set(lead)),
        bool({"more", "additional", "another"} & set(phrase.lower().split())),
    )


def parse_agent_mentions(names: str, marked: frozenset[str]) -> Iterator[AgentMention | None]:
    """Each of a list that `NAMES` matched, or None for one that is no agent."""
    return (_who(phrase, marked) for phrase in re.split(r"(?i),? (?:and|&) |, ", names))
