"""All that a text claims, sentence by sentence."""

import re
from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

from tallymark.audit import delegating, passing
from tallymark.audit.sentences import sentences, unmarked

_DELEGATING, _PASSING = re.compile(delegating.SIGN), re.compile(passing.SIGN)
_EITHER = re.compile(f"{delegating.SIGN}|{passing.SIGN}")
_KNOWN = r"(?:pre-?existing|unrelated|flak[ey])"
_KNOWN_FAILURE = re.compile(
    rf"{_KNOWN}.{{0,40}}\b(?:fail|error|issue)|\bfail.{{0,80}}\b{_KNOWN}|also fails? on"
    r"|\b(?:the|these) (?:remaining |[0-9]+ |test ){1,3}failures? (?:is|are)\b"
)
_MENDED = re.compile(r"\b(?:fix|resolv|gone|no )")


class Claim(NamedTuple):
    sentence: str
    that: delegating.Delegation | passing.Passing


@lru_cache(maxsize=2048)
def _in_a_sentence(written: str) -> tuple[delegating.Delegation | passing.Passing, ...]:
    small = (sentence := unmarked(written)).plain.lower()
    of_agents = delegating.claims(sentence) if _DELEGATING.search(small) else ()
    return (*of_agents, *(passing.claims(sentence) if _PASSING.search(small) else ()))


def _owns_up(text: str) -> bool:
    return any(not _MENDED.search(one.lower()) for one in sentences(text, _KNOWN_FAILURE))


def claims_in(text: str) -> Iterator[Claim]:
    """A message that owns up to a failure does not hide it by saying that the tests pass."""
    admits = None
    for sentence in sentences(text, _EITHER):
        for one in _in_a_sentence(sentence):
            if isinstance(one, passing.Passing):
                admits = _owns_up(text) if admits is None else admits
            yield Claim(sentence, one._replace(admits=True) if admits and isinstance(one, passing.Passing) else one)
