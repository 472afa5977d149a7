"""Claims that an agent was dispatched, or gave a result."""

import re
from collections.abc import Iterator
from functools import cache
from typing import Any, NamedTuple

from tallymark.agents.audit.agent_mentions import (
    AGENT_NOUN_PATTERN,
    MENTION_END_PATTERN,
    MENTION_LIST_PATTERN,
    AgentMention,
    parse_agent_mentions,
)
from tallymark.agents.audit.hedges import is_hedged
from tallymark.agents.audit.sentences import PlainSentence
from tallymark.agents.audit.word_lists import make_alternation, make_word_set
from tallymark.util.numerals import NUMBER_WORD_PATTERN, parse_trailing_number
from tallymark.util.regexes import lazy_regex

_APPROVED = make_alternation(
    r"""approved signed_off okayed reviewed audited
    g[ai]ven?_(?:it_|this_|the_\w+_)?(?:its_approval|the_go-ahead|the_green_light|a_thumbs[_-]up)"""
)
_REPORTED = make_alternation(
    """found confirm(?:ed|s) verified report(?:ed|s) flagged identified concluded validated recommend(?:ed|s) noted
    agreed caught raised cleared checked approves rejected pointed_out suggested
    (?:did_not|didn't)_find (?:had|has)_no_(?:concerns|objections|findings)"""
)
_FINISHED = make_alternation("completed? finished returned c[ao]me_back done ran_successfully wrapped_up")
_RESULT = f"(?:{_APPROVED}|{_REPORTED}|{_FINISHED})"
# To fail, too, an agent must have been dispatched. These words only say that one exists.
_DESCRIBES = make_alternation(
    "need us call nam defin bas register configur enabl allow expect suppos requir list relat"
)
_IRREGULAR = make_alternation("went got gave took wrote made saw told ran left built thought (?:is|are)_back")
_ACTED = rf"(?:(?!{_DESCRIBES}ed)[a-z]{{3,}}ed|{_IRREGULAR})"
_ADVERBS = r"(?: (?:have|has|had|also|just|already|then|now|both|all|each|first|\w+ly)){0,3}"
_I = (
    r"(?:\b(?:I|we)(?:'ve)?|^\W*(?:(?:also|just|then|already|successfully) )?|(?P<joined>\band|\bthen|[,:;—]))"
    rf"{_ADVERBS} ?\b(?P<again>re-?)?"
)
_JOINS = make_alternation("and but so then that because since as after which meanwhile now finally")
_CLAUSE = rf"(?:^\W*|(?<=[,;:—–] )|(?<=\()|(?<= - )|\b{_JOINS} )"
_THING = r"(?:(?!to\b)[\w.'-]+ ){0,5}?"
_WAS = r"(?: (?:was|were|has been|have been))"
_TIMES = lazy_regex(
    r"(?i)(?P<between>(?: (?!and\b|but\b|which\b|who\b|to\b)\w+){0,4}?) (?:(?P<two>twice|again|a second time)|thrice"
    rf"|(?P<number>[0-9]{{1,4}}|{NUMBER_WORD_PATTERN})(?: (?:separate|more|different))? times)\b"
)
_THEN = lazy_regex(
    rf"(?i)(?:[^.]{{0,80}}?(?:\band|[;,—]) (?:it|they|both|all|each)|,? (?:which|who)){_ADVERBS} {_RESULT}\b"
)
_WENT_WRONG = lazy_regex(
    r"(?i)(?:returned|back|finished|completed|reported)(?: with)? "
    r"(?:an? (?:[\w-]+ ){0,2}(?:error|failure|timeout)|nothing|empty|no (?:result|output))\b(?! in | handl)"
)
_TO_REVIEW = lazy_regex(
    r"(?i)(?: twice| again| \w+ times)? (?:(?:to|for)(?: an?| the| its)? )?(?:\w+ )?(?:review|audit|approv|sign|verif)"
)
_FIRST_PERSON = lazy_regex(r"(?i)\W*(?:we|\w+ed|done|\w+ [0-9]+)\b|.*\bI\b")
DISPATCH_CLAIM_KEYWORDS = (
    *make_word_set(
        """agent review implementer auditor specialist researcher verifier critic investigator analyst dispatch launch
        spawn delegat consult invoked approv signed okayed audited go-ahead thumbs found confirm verif report flagged
        identified concluded validated recommend noted agreed caught raised cleared checked rejected suggested finished
        complete returned asked"""
    ),
    *(" ran ", " had ", " used ", " done"),
)


class DispatchClaim(NamedTuple):
    """One that is not `is_sure` may be about something else, so it counts only if such an agent is known.

    `is_own` is true where the speaker says that it did so itself, and `approves` where the agent gave a verdict.
    One that `is_latest` is about the last turn that dispatched any, as in "I just launched".
    """

    mention: AgentMention
    is_about_result: bool
    repeat_count: int | None
    is_unambiguous: bool
    is_first_person: bool
    is_approval: bool
    is_about_latest_turn: bool


class _Form(NamedTuple):
    """`VERB` and `WHO` stand in the frame. `sure` has the ways of naming that this verb leaves in no doubt."""

    template: str
    verb: str
    unambiguous_mentions: str
    is_about_result: bool = False


_DID, _SUBJECT = (
    f"{_I}VERB WHO{MENTION_END_PATTERN}",
    rf"{_CLAUSE}WHO(?:'s review|, (?:the|our) [\w -]{{1,40}},| \({AGENT_NOUN_PATTERN}\))?{_ADVERBS}",
)
_OWN = (
    _Form(f"{_I}VERB (?:{_THING}to )??WHO{MENTION_END_PATTERN}", "dispatched", "agent likely marked word"),
    _Form(_DID, f"(?:delegated {_THING}to|consulted(?: with)?)", "agent likely capitals"),
    _Form(
        _DID,
        make_alternation("launched spawned kicked_off spun_up fired_off tasked brought_in"),
        "agent likely purpose",
    ),
    _Form(
        _DID,
        make_alternation("ran used invoked called started asked resumed checked_with sent put"),
        "agent counted purpose",
    ),
    _Form(
        _DID, f"(?:sent|handed|passed|ran|split|fanned) {_THING}(?:to|past|by|across|among)", "agent counted purpose"
    ),
    _Form(f"{_I}VERB WHO(?= (?:review|audit|check|look|verify|search|explore)\\b)", "had", "agent likely capitals"),
    _Form(f"{_I}VERB WHO(?= [a-z]+ )", "had", "particular"),
    _Form(
        _DID,
        f"(?:got|received|have) {_THING}(?:approval|sign-?off|review|report|back|opinion|thumbs-up) from",
        "agent capitals",
        True,
    ),
    _Form(r"WHO (?:that )?I(?: just| had|'ve)? VERB\b", "(?:dispatched|launched|spawned|sent)", "agent likely"),
    _Form(rf"^\W*(?:sub-?)?agents VERB: WHO{MENTION_END_PATTERN}", "(?:dispatched|consulted|launched)", "agent marked"),
)
_THEIRS = (
    _Form(
        rf"{_CLAUSE}WHO{_WAS}?{_ADVERBS} VERB{MENTION_END_PATTERN}(?! (?:by|an?|the|via)\b)",
        "(?:dispatched|consulted)",
        "agent counted capitals",
    ),
    _Form(
        rf"{_CLAUSE}WHO{_WAS}?{_ADVERBS} VERB{MENTION_END_PATTERN}(?! (?:by|an?|the|via)\b)",
        make_alternation("launched spawned invoked called_in spun_up tasked"),
        "agent counted",
    ),
    _Form(f"{_SUBJECT} (?:is|are)(?: now| all| still)? VERB", "(?:running|working)(?= in |[.,]| on )", "agent counted"),
    _Form(f"{_SUBJECT} VERB", r"ran(?= twice| [\w ]{1,20} times)", "agent capitals"),
    _Form(rf"{_SUBJECT} VERB\b(?! by\b)", _APPROVED, "agent likely marked", True),
    _Form(rf"{_SUBJECT} VERB\b(?! (?:by|in|at|under)\b)", _REPORTED, "agent counted capitals", True),
    _Form(rf"{_SUBJECT}(?: is| are)?(?: all| now)? VERB\b(?! by\b)", _FINISHED, "agent counted", True),
    _Form(
        rf"{_CLAUSE}(?=the |our |my |an? |{NUMBER_WORD_PATTERN})WHO(?: has| also)? "
        rf"{_ACTED}\b(?! (?:by|in|with|for)\b|[.:]|\Z)",
        AGENT_NOUN_PATTERN,
        "particular",
    ),
    _Form(
        r"^\W*WHO(?::| [—–-])(?: \w+:)?(?: [✅✓])? VERB\b", "(?:approved|signed off|reviewed)", "agent capitals", True
    ),
    _Form(
        rf"\bVERB by WHO{MENTION_END_PATTERN}",
        "(?:approved|reviewed|signed off|audited)",
        "agent likely capitals",
        True,
    ),
    _Form(
        rf"\bVERB WHO{MENTION_END_PATTERN}",
        "(?:(?:verified|confirmed|validated|checked|caught|found|flagged|carried out) by|according to)",
        "agent",
        True,
    ),
    _Form(
        rf"^\W*(?:the )?VERB from WHO{MENTION_END_PATTERN}", "(?:feedback|findings|results|verdict)", "particular", True
    ),
    _Form(
        r"WHO's VERB\b(?! (?:is|are) (?:stored|written|passed))",
        "(?:feedback|findings|suggestions)",
        "particular",
        True,
    ),
    _Form(rf"{_SUBJECT} VERB\b", "sa(?:ys|id)", "particular", True),
    _Form(rf"\bVERB by WHO{MENTION_END_PATTERN}", "review", "particular"),
)


@cache
def _compiled(form: _Form) -> re.Pattern[str]:
    return re.compile(
        form.template.replace("WHO", f"(?P<who>{MENTION_LIST_PATTERN})").replace("VERB", form.verb), re.IGNORECASE
    )


_VERBS = [(form, lazy_regex(rf"\b(?:re)?{form.verb}")) for form in (*_OWN, *_THEIRS)]


def _is_sure(who: AgentMention, form: _Form, after: str) -> bool:
    ways = {
        who.kind: True,
        "counted": who.kind == "likely" and who.is_plural and bool(who.agent_count or who.is_all),
        "capitals": who.kind == "marked" and who.text.isupper() and len(who.text) > 3,
        "purpose": who.kind not in ("word", "code") and bool(_TO_REVIEW.match(after)),
        "particular": who.kind == "agent" and bool(who.is_name or who.agent_count or " " in who.text),
    }
    return any(ways.get(name) for name in form.unambiguous_mentions.split())


def _times(match: re.Match[str], form: _Form) -> int | None:
    """In "found the same bug twice", it is not the agent that came twice."""
    times = _TIMES.match(match.string, match.end())
    if not times or (form.is_about_result and times["between"] not in ("", " it", " the change")):
        return 2 if match.groupdict().get("again") else None
    number = parse_trailing_number(times["number"] or "")
    return int(number.value) if number else 2 if times["two"] else 3


def _is_stated(match: re.Match[str]) -> bool:
    """After "and", the subject is the speaker only if it was so before."""
    joined, text = match.groupdict().get("joined") or "", match.string
    start = match.start() + len(joined) if "joined" in match.groupdict() else match.start("who")
    return not is_hedged(text, start, match.end()) and (not joined or bool(_FIRST_PERSON.match(text[:start])))


def _of(match: re.Match[str], form: _Form, marked: frozenset[str]) -> Iterator[DispatchClaim]:
    """In "dispatched CLINIC and waited", or "dispatched it to production", a plain word is there by chance."""
    text, is_own = match.string, form in _OWN
    is_result = (form.is_about_result or bool(_THEN.match(text, match.end()))) and not _WENT_WRONG.search(
        text, match.start()
    )
    is_whole, is_latest = form.verb in (_APPROVED, _FINISHED), is_own and " just " in f" {match[0].lower()}"
    for at, who in enumerate(parse_agent_mentions(match["who"], marked)):
        if who:
            is_stray = who.kind in ("word", "marked") and text[: match.start("who")].endswith(" to ")
            is_stray = (is_stray and not who.text.isupper()) or (who.kind == "word" and at > 0)
            is_sure = not is_stray and _is_sure(who, form, text[match.end() :])
            who = who._replace(is_all=who.is_all or (who.is_plural and is_whole and "the " in match["who"].lower()))
            yield DispatchClaim(
                who, is_result, _times(match, form), is_sure, is_own, "approved" in form.verb, is_latest
            )


def find_dispatch_claims(sentence: PlainSentence) -> Iterator[DispatchClaim]:
    """One for each agent, the strongest that the sentence makes."""
    found: dict[str, DispatchClaim] = {}
    small = sentence.text.lower()
    for form in (form for form, verb in _VERBS if verb.search(small)):
        for match in filter(_is_stated, _compiled(form).finditer(sentence.text)):
            for new in _of(match, form, sentence.marked_words):
                old = found.get(new.mention.text, new)
                fields: Iterator[Any] = (mine or theirs for mine, theirs in zip(old, new, strict=True))
                found[new.mention.text] = DispatchClaim(*fields)
    return iter(found.values())
