"""All that a text claims, sentence by sentence."""

from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

from tallymark.agents.audit import dispatch_claims as delegating
from tallymark.agents.audit import pass_claims as passing
from tallymark.agents.audit.sentences import find_stated_sentences, has_any_keyword, to_plain_sentence
from tallymark.util.regexes import lazy_regex

_EITHER = (*delegating.DISPATCH_CLAIM_KEYWORDS, *passing.PASS_CLAIM_KEYWORDS)
_KNOWN = r"(?:pre-?existing|unrelated|flak[ey])"
_KNOWN_FAILURE = lazy_regex(
    rf"{_KNOWN}.{{0,40}}\b(?:fail|error|issue)|\bfail.{{0,80}}\b{_KNOWN}|also fails? on"
    r"|\b(?:the|these) (?:remaining |[0-9]+ |test ){1,3}failures? (?:is|are)\b"
)
_MENDED = lazy_regex(r"\b(?:fix|resolv|gone|no )")


class TranscriptClaim(NamedTuple):
    sentence: str
    content: delegating.DispatchClaim | passing.PassClaim


@lru_cache(maxsize=2048)
def _in_a_sentence(written: str) -> tuple[delegating.DispatchClaim | passing.PassClaim, ...]:
    sentence = to_plain_sentence(written)
    of_agents = (
        delegating.find_dispatch_claims(sentence)
        if has_any_keyword(sentence.text, delegating.DISPATCH_CLAIM_KEYWORDS)
        else ()
    )
    return (
        *of_agents,
        *(passing.find_pass_claims(sentence) if has_any_keyword(sentence.text, passing.PASS_CLAIM_KEYWORDS) else ()),
    )


def _owns_up(text: str) -> bool:
    found = map(str.lower, find_stated_sentences(text, ("fail", "existing", "unrelated", "flak")))
    return any(_KNOWN_FAILURE.search(one) and not _MENDED.search(one) for one in found)


def find_transcript_claims(text: str) -> Iterator[TranscriptClaim]:
    """A message that owns up to a failure does not hide it by saying that the tests pass."""
    admits = None
    for sentence in find_stated_sentences(text, _EITHER):
        for one in _in_a_sentence(sentence):
            if isinstance(one, passing.PassClaim):
                admits = _owns_up(text) if admits is None else admits
            yield TranscriptClaim(
                sentence,
                one._replace(has_admitted_failure=True) if admits and isinstance(one, passing.PassClaim) else one,
            )
