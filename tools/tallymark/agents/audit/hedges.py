"""Detect the words that keep a phrase from being a claim: a plan, a condition, a guess, a denial or reported speech."""

from tallymark.agents.audit.word_lists import make_alternation
from tallymark.util.regexes import lazy_regex

_MAX_LOOKBACK = 300

# Matches "if" or "as long as".
_CONDITION_PATTERN = make_alternation(
    "if unless once when whenever until till whether provided as_long_as in_case so_that"
)
# Matches "will" or "make sure".
_PLAN_PATTERN = make_alternation(
    r"""will would should shall must going_to about_to plan(?:ning)?_to let_me let's needs? wants? hope\w* expect\w*
    wait\w* try\w* please goal criteri\w+ requir\w+ todo mak(?:e|ing)_sure ensur\w+ keep(?:ing)? verify(?:ing)?
    verification_that confirm(?:ing)? checking check_(?:that|the|all) to_(?:see|check|get|make|prove)"""
)
# Matches "probably" or "for example".
_GUESS_PATTERN = make_alternation(
    r"""might may could likely probably maybe perhaps believe think thought guess assum\w+ suppos\w+ imagine pretend\w*
    can't cannot unable unsure doubt why how e\.g for_example for_instance such_as means"""
)
# Matches "claims" or "said". It leaves out "as I said", with which the speaker repeats its own claim.
_REPORTED_SPEECH_PATTERN = make_alternation(
    r"""claim\w* says? saying (?<!as_I_)(?<!like_I_)said wrote_that told stat(?:ed|ing) asserts?
    (?<!as_)(?<!as_I_)mentioned according_to(?=.*,) falsely wrongly incorrectly mistakenly previously(?!.fail)
    originally initially prints? logs"""
)
# A hedge that covers the rest of its statement. Matches in "I think so" or "I'll see".
_LEADING_HEDGE = lazy_regex(
    rf"(?i)\b(?:{_CONDITION_PATTERN}|{_PLAN_PATTERN}|{_GUESS_PATTERN}|{_REPORTED_SPEECH_PATTERN})\b|'ll\b|'d\b"
)
# A negation, which covers only the rest of its clause. Matches in "I never ran it" or "I haven't".
_DENIAL = lazy_regex(r"(?i)\b(?:not|never|no|none|neither|nor|without|nothing|instead of|rather than|before)\b|n't\b")
# A condition, an arrow or a retraction after the phrase. Matches " only if", " ->" or ", which was wrong".
_TRAILING_HEDGE = lazy_regex(
    r"(?i)(?: \w+){0,2},? \(?(?:if|once|when|whenever|unless|until|only (?:if|when)|by default|in theory)\b"
    r"|.{0,40}(?:→|->)|.{0,80}\b(?:was (?:false|wrong|untrue|incorrect)|is (?:false|not true)|wasn't true)"
)
# The start of an independent statement inside a sentence. Matches in "a; b", "a but b" or "a, and I did b".
_STATEMENT_BREAK = lazy_regex(r";|—|–| - |\b(?:but|however)\b|, (?=(?:and )?(?:I|we)\b)")
# Matches "," or "because".
_CLAUSE_BREAK = lazy_regex(r"[,:()]|\b(?:and|so|because|since|now that|though|although)\b")


def is_hedged(text: str, start: int, end: int) -> bool:
    """Tell whether the words around `text[start:end]` keep it from being stated as a fact."""
    statement = _extract_statement_before(text, start)
    if _LEADING_HEDGE.search(statement):
        return True
    last_clause = _CLAUSE_BREAK.split(statement)[-1]
    return bool(_DENIAL.search(last_clause) or _TRAILING_HEDGE.match(text, end))


def _extract_statement_before(text: str, position: int) -> str:
    """Return the text from the last statement break up to the position."""
    before = text[max(0, position - _MAX_LOOKBACK) : position]
    # A break such as ", we" is recognized by the word after it, which may start at the position.
    breaks = _STATEMENT_BREAK.finditer(before + text[position : position + len("we ")])
    statement_start = max((match.end() for match in breaks if match.end() <= len(before)), default=0)
    return before[statement_start:]
