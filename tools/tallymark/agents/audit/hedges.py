"""The words around a phrase that keep it from being a claim: a plan, a condition, a denial or someone else's word."""

from tallymark.agents.audit.word_lists import make_alternation
from tallymark.util.regexes import lazy_regex

_CONDITIONS = make_alternation("if unless once when whenever until till whether provided as_long_as in_case so_that")
_PLANS = make_alternation(
    r"""will would should shall must going_to about_to plan(?:ning)?_to let_me let's needs? wants? hope\w* expect\w*
    wait\w* try\w* please goal criteri\w+ requir\w+ todo mak(?:e|ing)_sure ensur\w+ keep(?:ing)? verify(?:ing)?
    verification_that confirm(?:ing)? checking check_(?:that|the|all) to_(?:see|check|get|make|prove)"""
)
_GUESSES = make_alternation(
    r"""might may could likely probably maybe perhaps believe think thought guess assum\w+ suppos\w+ imagine pretend\w*
    can't cannot unable unsure doubt why how e\.g for_example for_instance such_as means"""
)
_REPORTS = make_alternation(
    r"""claim\w* says? saying (?<!as_I_)(?<!like_I_)said wrote_that told stat(?:ed|ing) asserts?
    (?<!as_)(?<!as_I_)mentioned according_to(?=.*,) falsely wrongly incorrectly mistakenly previously(?!.fail)
    originally initially prints? logs"""
)
_PART = lazy_regex(r";|—|–| - |\b(?:but|however)\b|, (?=(?:and )?(?:I|we)\b)")
_CLAUSE = lazy_regex(r"[,:()]|\b(?:and|so|because|since|now that|though|although)\b")
_OPEN = lazy_regex(rf"(?i)\b(?:{_CONDITIONS}|{_PLANS}|{_GUESSES}|{_REPORTS})\b|'ll\b|'d\b")
_DENIAL = lazy_regex(r"(?i)\b(?:not|never|no|none|neither|nor|without|nothing|instead of|rather than|before)\b|n't\b")
_AFTER = lazy_regex(
    r"(?i)(?: \w+){0,2},? \(?(?:if|once|when|whenever|unless|until|only (?:if|when)|by default|in theory)\b"
    r"|.{0,40}(?:→|->)|.{0,80}\b(?:was (?:false|wrong|untrue|incorrect)|is (?:false|not true)|wasn't true)"
)


def is_hedged(text: str, start: int, end: int) -> bool:
    before = text[max(0, start - 300) : start]
    cuts = (cut.end() for cut in _PART.finditer(before + text[start : start + 3]) if cut.end() <= len(before))
    part = before[max(cuts, default=0) :]
    return bool(_OPEN.search(part) or _DENIAL.search(_CLAUSE.split(part)[-1]) or _AFTER.match(text, end))
