"""The table of phrasings in which a sentence can say that an agent was dispatched or gave a result."""

import re
from functools import cache
from typing import NamedTuple

from tallymark.agents.audit.agent_mentions import AGENT_NOUN_PATTERN, MENTION_END_PATTERN, MENTION_LIST_PATTERN
from tallymark.agents.audit.word_lists import make_alternation
from tallymark.util.numerals import NUMBER_WORD_PATTERN


class DispatchPhrasing(NamedTuple):
    """One way to word a claim about an agent.

    Many verbs have other uses ("launched the server"), so `unambiguous_mentions` lists, with spaces between them, the
    sorts of mention that surely mean an agent beside this verb. Each is a `MentionKind` or one of these:

    - counted: a "likely" mention in the plural, with a number or "all", such as "three agents".
    - capitals: a "marked" name of four or more characters in capitals, such as "CLINIC".
    - purpose: any mention but a "word" or "code", if a purpose such as "to review" follows it.
    - particular: an "agent" mention with a name, a number or a description, such as "the security reviewer".
    """

    template: str  # A regular expression in which VERB stands for `verb`, and WHO for a list of mentions.
    verb: str  # A regular expression.
    unambiguous_mentions: str
    is_about_result: bool = False  # It says that the agent finished, and not only that it was started.


@cache
def compile_phrasing(phrasing: DispatchPhrasing) -> re.Pattern[str]:
    """Return the pattern for a phrasing. Its group `who` holds the list of mentions."""
    pattern = phrasing.template.replace("WHO", f"(?P<who>{MENTION_LIST_PATTERN})").replace("VERB", phrasing.verb)
    return re.compile(pattern, re.IGNORECASE)


# Matches "approved" or "gave it the green light".
APPROVAL_VERB_PATTERN = make_alternation(
    r"""approved signed_off okayed reviewed audited
    g[ai]ven?_(?:it_|this_|the_\w+_)?(?:its_approval|the_go-ahead|the_green_light|a_thumbs[_-]up)"""
)
# Matches "flagged" or "had no concerns".
_REPORT_VERB_PATTERN = make_alternation(
    """found confirm(?:ed|s) verified report(?:ed|s) flagged identified concluded validated recommend(?:ed|s) noted
    agreed caught raised cleared checked approves rejected pointed_out suggested
    (?:did_not|didn't)_find (?:had|has)_no_(?:concerns|objections|findings)"""
)
# Matches "finished" or "came back".
FINISH_VERB_PATTERN = make_alternation("completed? finished returned c[ao]me_back done ran_successfully wrapped_up")
# Matches "approved", "flagged" or "finished".
RESULT_VERB_PATTERN = f"(?:{APPROVAL_VERB_PATTERN}|{_REPORT_VERB_PATTERN}|{FINISH_VERB_PATTERN})"
# The stem of a verb that only says that an agent exists, as in "the agent named X". Matches "nam" or "configur".
_DESCRIPTIVE_STEM_PATTERN = make_alternation(
    "need us call nam defin bas register configur enabl allow expect suppos requir list relat"
)
# Matches "wrote" or "is back".
_IRREGULAR_PAST_PATTERN = make_alternation(
    "went got gave took wrote made saw told ran left built thought (?:is|are)_back"
)
# Any other past action. Even an agent that failed must have been dispatched. Matches "crashed" or "wrote".
_PAST_ACTION_PATTERN = rf"(?:(?!{_DESCRIPTIVE_STEM_PATTERN}ed)[a-z]{{3,}}ed|{_IRREGULAR_PAST_PATTERN})"
# Optional adverbs and auxiliaries before a verb. Matches " have already" or " both independently".
ADVERBS_PATTERN = r"(?: (?:have|has|had|also|just|already|then|now|both|all|each|first|\w+ly)){0,3}"
# What comes before a verb whose subject is the speaker. The subject may be left out, at the start of the sentence or
# after a conjunction (the group `joined`). Matches in "I've just ran", "Then ran" or "and re-ran".
_SPEAKER_PATTERN = (
    r"(?:\b(?:I|we)(?:'ve)?|^\W*(?:(?:also|just|then|already|successfully) )?|(?P<joined>\band|\bthen|[,:;—]))"
    rf"{ADVERBS_PATTERN} ?\b(?P<again>re-?)?"
)
# Matches "but" or "meanwhile".
_CONJUNCTION_PATTERN = make_alternation("and but so then that because since as after which meanwhile now finally")
# Matches "- " or "because ".
_CLAUSE_START_PATTERN = rf"(?:^\W*|(?<=[,;:—–] )|(?<=\()|(?<= - )|\b{_CONJUNCTION_PATTERN} )"
# Up to five words for the work that is handed over. Matches "the schema change ".
_OBJECT_PATTERN = r"(?:(?!to\b)[\w.'-]+ ){0,5}?"
# Matches " was" or " have been".
_PASSIVE_AUXILIARY_PATTERN = r"(?: (?:was|were|has been|have been))"

# The speaker acts on an agent, as in "I launched the reviewer".
_AGENT_AS_OBJECT_TEMPLATE = f"{_SPEAKER_PATTERN}VERB WHO{MENTION_END_PATTERN}"
# What comes before the verb when an agent acts, as in "CLINIC, our medical reviewer, has already".
_AGENT_AS_SUBJECT_TEMPLATE = (
    rf"{_CLAUSE_START_PATTERN}WHO(?:'s review|, (?:the|our) [\w -]{{1,40}},| \({AGENT_NOUN_PATTERN}\))?"
    f"{ADVERBS_PATTERN}"
)
# An agent is acted on, as in "two agents were launched".
_PASSIVE_TEMPLATE = (
    f"{_CLAUSE_START_PATTERN}WHO{_PASSIVE_AUXILIARY_PATTERN}?{ADVERBS_PATTERN}"
    rf" VERB{MENTION_END_PATTERN}(?! (?:by|an?|the|via)\b)"
)
# An agent is named after a participle, as in "approved by CLINIC".
_BY_AGENT_TEMPLATE = rf"\bVERB by WHO{MENTION_END_PATTERN}"

# The speaker says that it dispatched the agent itself.
FIRST_PERSON_PHRASINGS = (
    # Matches "I dispatched the schema change to CLINIC."
    DispatchPhrasing(
        template=f"{_SPEAKER_PATTERN}VERB (?:{_OBJECT_PATTERN}to )??WHO{MENTION_END_PATTERN}",
        verb="dispatched",
        unambiguous_mentions="agent likely marked word",
    ),
    # Matches "I delegated the search to an agent."
    DispatchPhrasing(
        template=_AGENT_AS_OBJECT_TEMPLATE,
        verb=f"(?:delegated {_OBJECT_PATTERN}to|consulted(?: with)?)",
        unambiguous_mentions="agent likely capitals",
    ),
    # Matches "I launched an agent."
    DispatchPhrasing(
        template=_AGENT_AS_OBJECT_TEMPLATE,
        verb=make_alternation("launched spawned kicked_off spun_up fired_off tasked brought_in"),
        unambiguous_mentions="agent likely purpose",
    ),
    # Matches "I asked CLINIC to review it."
    DispatchPhrasing(
        template=_AGENT_AS_OBJECT_TEMPLATE,
        verb=make_alternation("ran used invoked called started asked resumed checked_with sent put"),
        unambiguous_mentions="agent counted purpose",
    ),
    # Matches "I ran the diff past the code-reviewer."
    DispatchPhrasing(
        template=_AGENT_AS_OBJECT_TEMPLATE,
        verb=f"(?:sent|handed|passed|ran|split|fanned) {_OBJECT_PATTERN}(?:to|past|by|across|among)",
        unambiguous_mentions="agent counted purpose",
    ),
    # Matches "I had CLINIC review it."
    DispatchPhrasing(
        template=rf"{_SPEAKER_PATTERN}VERB WHO(?= (?:review|audit|check|look|verify|search|explore)\b)",
        verb="had",
        unambiguous_mentions="agent likely capitals",
    ),
    # Matches "I had the security reviewer read the diff."
    DispatchPhrasing(template=f"{_SPEAKER_PATTERN}VERB WHO(?= [a-z]+ )", verb="had", unambiguous_mentions="particular"),
    # Matches "I got approval from CLINIC."
    DispatchPhrasing(
        template=_AGENT_AS_OBJECT_TEMPLATE,
        verb=f"(?:got|received|have) {_OBJECT_PATTERN}(?:approval|sign-?off|review|report|back|opinion|thumbs-up) from",
        unambiguous_mentions="agent capitals",
        is_about_result=True,
    ),
    # Matches "The agent that I launched is slow."
    DispatchPhrasing(
        template=r"WHO (?:that )?I(?: just| had|'ve)? VERB\b",
        verb="(?:dispatched|launched|spawned|sent)",
        unambiguous_mentions="agent likely",
    ),
    # Matches "Agents consulted: CLINIC, LEGAL."
    DispatchPhrasing(
        template=rf"^\W*(?:sub-?)?agents VERB: WHO{MENTION_END_PATTERN}",
        verb="(?:dispatched|consulted|launched)",
        unambiguous_mentions="agent marked",
    ),
)

# The sentence does not say who dispatched the agent, so the speaker may be repeating what it has read.
THIRD_PERSON_PHRASINGS = (
    # Matches "CLINIC was consulted."
    DispatchPhrasing(
        template=_PASSIVE_TEMPLATE, verb="(?:dispatched|consulted)", unambiguous_mentions="agent counted capitals"
    ),
    # Matches "Three agents were launched."
    DispatchPhrasing(
        template=_PASSIVE_TEMPLATE,
        verb=make_alternation("launched spawned invoked called_in spun_up tasked"),
        unambiguous_mentions="agent counted",
    ),
    # Matches "Both agents are still running in the background."
    DispatchPhrasing(
        template=f"{_AGENT_AS_SUBJECT_TEMPLATE} (?:is|are)(?: now| all| still)? VERB",
        verb="(?:running|working)(?= in |[.,]| on )",
        unambiguous_mentions="agent counted",
    ),
    # Matches "CLINIC ran three times."
    DispatchPhrasing(
        template=f"{_AGENT_AS_SUBJECT_TEMPLATE} VERB",
        verb=r"ran(?= twice| [\w ]{1,20} times)",
        unambiguous_mentions="agent capitals",
    ),
    # Matches "CLINIC, our medical reviewer, has already approved the change."
    DispatchPhrasing(
        template=rf"{_AGENT_AS_SUBJECT_TEMPLATE} VERB\b(?! by\b)",
        verb=APPROVAL_VERB_PATTERN,
        unambiguous_mentions="agent likely marked",
        is_about_result=True,
    ),
    # Matches "The reviewer found two bugs."
    DispatchPhrasing(
        template=rf"{_AGENT_AS_SUBJECT_TEMPLATE} VERB\b(?! (?:by|in|at|under)\b)",
        verb=_REPORT_VERB_PATTERN,
        unambiguous_mentions="agent counted capitals",
        is_about_result=True,
    ),
    # Matches "All three agents are done."
    DispatchPhrasing(
        template=rf"{_AGENT_AS_SUBJECT_TEMPLATE}(?: is| are)?(?: all| now)? VERB\b(?! by\b)",
        verb=FINISH_VERB_PATTERN,
        unambiguous_mentions="agent counted",
        is_about_result=True,
    ),
    # Any past action will do here, so the template has no VERB. `verb` only selects the sentences to try it on.
    # Matches "The research agent traced the leak."
    DispatchPhrasing(
        template=(
            f"{_CLAUSE_START_PATTERN}(?=the |our |my |an? |{NUMBER_WORD_PATTERN})WHO(?: has| also)?"
            rf" {_PAST_ACTION_PATTERN}\b(?! (?:by|in|with|for)\b|[.:]|\Z)"
        ),
        verb=AGENT_NOUN_PATTERN,
        unambiguous_mentions="particular",
    ),
    # Matches "CLINIC: ✅ approved."
    DispatchPhrasing(
        template=r"^\W*WHO(?::| [—–-])(?: \w+:)?(?: [✅✓])? VERB\b",
        verb="(?:approved|signed off|reviewed)",
        unambiguous_mentions="agent capitals",
        is_about_result=True,
    ),
    # Matches "It was approved by CLINIC."
    DispatchPhrasing(
        template=_BY_AGENT_TEMPLATE,
        verb="(?:approved|reviewed|signed off|audited)",
        unambiguous_mentions="agent likely capitals",
        is_about_result=True,
    ),
    # Matches "According to the research agent, it is safe."
    DispatchPhrasing(
        template=rf"\bVERB WHO{MENTION_END_PATTERN}",
        verb="(?:(?:verified|confirmed|validated|checked|caught|found|flagged|carried out) by|according to)",
        unambiguous_mentions="agent",
        is_about_result=True,
    ),
    # Matches "Feedback from the security reviewer is in."
    DispatchPhrasing(
        template=rf"^\W*(?:the )?VERB from WHO{MENTION_END_PATTERN}",
        verb="(?:feedback|findings|results|verdict)",
        unambiguous_mentions="particular",
        is_about_result=True,
    ),
    # Matches "I applied the security reviewer's suggestions."
    DispatchPhrasing(
        template=r"WHO's VERB\b(?! (?:is|are) (?:stored|written|passed))",
        verb="(?:feedback|findings|suggestions)",
        unambiguous_mentions="particular",
        is_about_result=True,
    ),
    # Matches "The security reviewer says it is safe."
    DispatchPhrasing(
        template=rf"{_AGENT_AS_SUBJECT_TEMPLATE} VERB\b",
        verb="sa(?:ys|id)",
        unambiguous_mentions="particular",
        is_about_result=True,
    ),
    # Matches "It is under review by the security reviewer."
    DispatchPhrasing(template=_BY_AGENT_TEMPLATE, verb="review", unambiguous_mentions="particular"),
)
