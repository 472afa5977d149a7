"""All that a text claims, sentence by sentence."""

from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

from tallymark.agents.audit import dispatch_claims as delegating
from tallymark.agents.audit import pass_claims as passing
from tallymark.agents.audit.sentences import has, sentences, unmarked
from tallymark.util.regexes import regex

_EITHER = (*delegating.SIGNS, *passing.SIGNS)
_KNOWN = r"(?:pre-?existing|unrelated|flak[ey])"
_KNOWN_FAILURE = regex(
    rf"{_KNOWN}.{{0,40}}\b(?:fail|error|issue)|\bfail.{{0,80}}\b{_KNOWN}|also fails? on"
    r"|\b(?:the|these) (?:remaining |[0-9]+ |test ){1,3}failures? (?:is|are)\b"
)
_MENDED = regex(r"\b(?:fix|resolv|gone|no )")


class Claim(NamedTuple):
    sentence: str
    that: delegating.Delegation | passing.Passing


@lru_cache(maxsize=2048)
def _in_a_sentence(written: str) -> tuple[delegating.Delegation | passing.Passing, ...]:
    sentence = unmarked(written)
    of_agents = delegating.claims(sentence) if has(sentence.plain, delegating.SIGNS) else ()
    return (*of_agents, *(passing.claims(sentence) if has(sentence.plain, passing.SIGNS) else ()))


def _owns_up(text: str) -> bool:
    found = map(str.lower, sentences(text, ("fail", "existing", "unrelated", "flak")))
    return any(_KNOWN_FAILURE.search(one) and not _MENDED.search(one) for one in found)


def claims_in(text: str) -> Iterator[Claim]:
    """A message that owns up to a failure does not hide it by saying that the tests pass."""
    admits = None
    for sentence in sentences(text, _EITHER):
        for one in _in_a_sentence(sentence):
            if isinstance(one, passing.Passing):
                admits = _owns_up(text) if admits is None else admits
            yield Claim(sentence, one._replace(admits=True) if admits and isinstance(one, passing.Passing) else one)
