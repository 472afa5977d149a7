"""Find the claims in a sentence that an agent was dispatched or gave a result."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from tallymark.agents.audit.agent_mentions import AgentMention, parse_agent_mentions
from tallymark.agents.audit.dispatch_phrasings import (
    ADVERBS_PATTERN,
    APPROVAL_VERB_PATTERN,
    FINISH_VERB_PATTERN,
    FIRST_PERSON_PHRASINGS,
    RESULT_VERB_PATTERN,
    THIRD_PERSON_PHRASINGS,
    DispatchPhrasing,
    compile_phrasing,
)
from tallymark.agents.audit.hedges import is_hedged
from tallymark.agents.audit.sentences import PlainSentence
from tallymark.agents.audit.word_lists import make_word_set
from tallymark.util.numerals import NUMBER_WORD_PATTERN, parse_trailing_number
from tallymark.util.regexes import lazy_regex

# A sentence is searched for these claims only if it contains one of these strings.
DISPATCH_CLAIM_KEYWORDS = (
    *make_word_set(
        """agent review implementer auditor specialist researcher verifier critic investigator analyst dispatch launch
        spawn delegat consult invoked approv signed okayed audited go-ahead thumbs found confirm verif report flagged
        identified concluded validated recommend noted agreed caught raised cleared checked rejected suggested finished
        complete returned asked"""
    ),
    " ran ",
    " had ",
    " used ",
    " done",
)

# Each phrasing with a small pattern for its verb. The full pattern is large, so it is compiled and tried only for a
# sentence that has the verb.
_PHRASINGS_WITH_VERBS = [
    (phrasing, lazy_regex(rf"\b(?:re)?{phrasing.verb}"))
    for phrasing in (*FIRST_PERSON_PHRASINGS, *THIRD_PERSON_PHRASINGS)
]
# A number of repeats after a claim. Matches " twice" or " the change three separate times".
_REPEAT_COUNT = lazy_regex(
    r"(?i)(?P<between>(?: (?!and\b|but\b|which\b|who\b|to\b)\w+){0,4}?) (?:(?P<two>twice|again|a second time)|thrice"
    rf"|(?P<number>[0-9]{{1,4}}|{NUMBER_WORD_PATTERN})(?: (?:separate|more|different))? times)\b"
)
# A later clause that gives the agent's result. Matches " on the diff and it approved" or ", which found".
_FOLLOWING_RESULT = lazy_regex(
    r"(?i)(?:[^.]{0,80}?(?:\band|[;,—]) (?:it|they|both|all|each)|,? (?:which|who))"
    rf"{ADVERBS_PATTERN} {RESULT_VERB_PATTERN}\b"
)
# An admission that the agent gave no result. Matches "returned an API error" or "back with nothing".
_ADMITTED_FAILURE = lazy_regex(
    r"(?i)(?:returned|back|finished|completed|reported)(?: with)? "
    r"(?:an? (?:[\w-]+ ){0,2}(?:error|failure|timeout)|nothing|empty|no (?:result|output))\b(?! in | handl)"
)
# Matches " to review" or " again for a security audit".
_REVIEW_PURPOSE = lazy_regex(
    r"(?i)(?: twice| again| \w+ times)? (?:(?:to|for)(?: an?| the| its)? )?(?:\w+ )?(?:review|audit|approv|sign|verif)"
)
# The start of a sentence whose subject is the speaker. Matches "Fixed", "Step 2" or "After that I".
_FIRST_PERSON_START = lazy_regex(r"(?i)\W*(?:we|\w+ed|done|\w+ [0-9]+)\b|.*\bI\b")


class DispatchClaim(NamedTuple):
    """A statement that an agent was dispatched or gave a result."""

    mention: AgentMention
    is_about_result: bool  # It says that the agent finished, and not only that it was started.
    repeat_count: int | None  # How many times the agent is said to have run.
    is_unambiguous: bool  # If false, it may be about something else, so it counts only if such an agent is known.
    is_first_person: bool  # The speaker says that it dispatched the agent itself.
    is_approval: bool  # The agent is said to have given a verdict.
    is_about_latest_turn: bool  # It is about the last turn that dispatched any agent, as in "I just launched".


def find_dispatch_claims(sentence: PlainSentence) -> Iterator[DispatchClaim]:
    """Return one claim for each agent: the strongest that the sentence makes about it."""
    claims: dict[str, DispatchClaim] = {}
    for phrasing, match in _match_phrasings(sentence.text):
        for claim in _parse_claims(match, phrasing, sentence.marked_words):
            earlier = claims.get(claim.mention.text)
            claims[claim.mention.text] = _merge_claims(earlier, claim) if earlier else claim
    return iter(claims.values())


def _match_phrasings(text: str) -> Iterator[tuple[DispatchPhrasing, re.Match[str]]]:
    """Yield each match of a phrasing that the text states as a fact."""
    lowercase_text = text.lower()
    for phrasing, verb in _PHRASINGS_WITH_VERBS:
        if not verb.search(lowercase_text):
            continue
        for match in compile_phrasing(phrasing).finditer(text):
            if _is_stated_as_fact(match):
                yield phrasing, match


def _is_stated_as_fact(match: re.Match[str]) -> bool:
    """Tell whether a match is free of hedges, and has the subject that its phrasing assumes.

    A verb after "and" has the speaker as its subject only if the earlier part of the sentence does.
    """
    text = match.string
    groups = match.groupdict()
    conjunction = groups.get("joined") or ""
    start = match.start() + len(conjunction) if "joined" in groups else match.start("who")
    if is_hedged(text, start, match.end()):
        return False
    return not conjunction or bool(_FIRST_PERSON_START.match(text[:start]))


def _parse_claims(
    match: re.Match[str], phrasing: DispatchPhrasing, marked_words: frozenset[str]
) -> Iterator[DispatchClaim]:
    """Yield a claim for each agent that a match mentions."""
    text = match.string
    is_first_person = phrasing in FIRST_PERSON_PHRASINGS
    mentions_result = phrasing.is_about_result or bool(_FOLLOWING_RESULT.match(text, match.end()))
    is_about_result = mentions_result and not _ADMITTED_FAILURE.search(text, match.start())
    is_about_latest_turn = is_first_person and " just " in f" {match[0].lower()}"
    # "The agents finished" means all of them, while "the agents found a bug" need not.
    plural_means_all = phrasing.verb in (APPROVAL_VERB_PATTERN, FINISH_VERB_PATTERN) and "the " in match["who"].lower()
    for position, mention in enumerate(parse_agent_mentions(match["who"], marked_words)):
        if not mention:
            continue
        is_incidental = _is_incidental_word(mention, position, text_before=text[: match.start("who")])
        is_unambiguous = not is_incidental and _is_unambiguous(mention, phrasing, text_after=text[match.end() :])
        if mention.is_plural and plural_means_all:
            mention = mention._replace(is_all=True)
        yield DispatchClaim(
            mention=mention,
            is_about_result=is_about_result,
            repeat_count=_parse_repeat_count(match, phrasing),
            is_unambiguous=is_unambiguous,
            is_first_person=is_first_person,
            is_approval="approved" in phrasing.verb,
            is_about_latest_turn=is_about_latest_turn,
        )


def _is_incidental_word(mention: AgentMention, position: int, text_before: str) -> bool:
    """Tell whether an ordinary word only happens to stand where a name could.

    Examples are the last words of "dispatched CLINIC and waited" and "dispatched it to production".
    """
    if mention.kind == "word" and position > 0:
        return True
    return mention.kind in ("word", "marked") and text_before.endswith(" to ") and not mention.text.isupper()


def _is_unambiguous(mention: AgentMention, phrasing: DispatchPhrasing, text_after: str) -> bool:
    """Tell whether a mention surely means an agent in this phrasing. `DispatchPhrasing` explains the sorts."""
    is_of_sort = {
        mention.kind: True,
        "counted": mention.kind == "likely" and mention.is_plural and bool(mention.agent_count or mention.is_all),
        "capitals": mention.kind == "marked" and mention.text.isupper() and len(mention.text) > 3,
        "purpose": mention.kind not in ("word", "code") and bool(_REVIEW_PURPOSE.match(text_after)),
        "particular": mention.kind == "agent" and bool(mention.is_name or mention.agent_count or " " in mention.text),
    }
    return any(is_of_sort.get(sort) for sort in phrasing.unambiguous_mentions.split())


def _parse_repeat_count(match: re.Match[str], phrasing: DispatchPhrasing) -> int | None:
    """Return how many times the agent is said to have run, or None if the sentence does not say.

    In "found the same bug twice", the count belongs to the bug and not to the agent.
    """
    repeats = _REPEAT_COUNT.match(match.string, match.end())
    if not repeats or (phrasing.is_about_result and repeats["between"] not in ("", " it", " the change")):
        has_re_prefix = match.groupdict().get("again")  # As in "re-ran".
        return 2 if has_re_prefix else None
    if number := parse_trailing_number(repeats["number"] or ""):
        return int(number.value)
    return 2 if repeats["two"] else 3


def _merge_claims(first: DispatchClaim, second: DispatchClaim) -> DispatchClaim:
    """Combine two claims about one agent into a claim that says everything that either does."""
    return DispatchClaim(
        mention=first.mention,
        is_about_result=first.is_about_result or second.is_about_result,
        repeat_count=first.repeat_count or second.repeat_count,
        is_unambiguous=first.is_unambiguous or second.is_unambiguous,
        is_first_person=first.is_first_person or second.is_first_person,
        is_approval=first.is_approval or second.is_approval,
        is_about_latest_turn=first.is_about_latest_turn or second.is_about_latest_turn,
    )
