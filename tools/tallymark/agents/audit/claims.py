"""Find all the claims in a message, sentence by sentence."""

from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

from tallymark.agents.audit.dispatch_claims import DISPATCH_CLAIM_KEYWORDS, DispatchClaim, find_dispatch_claims
from tallymark.agents.audit.pass_claims import PASS_CLAIM_KEYWORDS, PassClaim, find_pass_claims
from tallymark.agents.audit.sentences import find_stated_sentences, has_any_keyword, to_plain_sentence
from tallymark.util.regexes import lazy_regex

_CLAIM_KEYWORDS = (*DISPATCH_CLAIM_KEYWORDS, *PASS_CLAIM_KEYWORDS)
_KNOWN_FAILURE_KEYWORDS = ("fail", "existing", "unrelated", "flak")

# Matches "pre-existing" or "flaky".
_KNOWN_PATTERN = r"(?:pre-?existing|unrelated|flak[ey])"
# Matches in "one unrelated test fails", "it also fails on main" or "the remaining 2 failures are old".
_KNOWN_FAILURE = lazy_regex(
    rf"{_KNOWN_PATTERN}.{{0,40}}\b(?:fail|error|issue)|\bfail.{{0,80}}\b{_KNOWN_PATTERN}|also fails? on"
    r"|\b(?:the|these) (?:remaining |[0-9]+ |test ){1,3}failures? (?:is|are)\b"
)
# A sign that the failure is over. Matches in "i fixed the flaky failure" or "no unrelated errors".
_RESOLVED = lazy_regex(r"\b(?:fix|resolv|gone|no )")


class TranscriptClaim(NamedTuple):
    """A claim, with the sentence that makes it as it was written."""

    sentence: str
    content: DispatchClaim | PassClaim


def find_transcript_claims(text: str) -> Iterator[TranscriptClaim]:
    """Yield the claims in a message.

    A message that admits a known failure is not hiding it by also saying that the tests pass, so all of its claims
    that a check passes get `has_admitted_failure`.
    """
    has_admitted_failure: bool | None = None  # Computed only when a claim needs it.
    for sentence in find_stated_sentences(text, _CLAIM_KEYWORDS):
        for claim in _find_sentence_claims(sentence):
            if isinstance(claim, PassClaim):
                if has_admitted_failure is None:
                    has_admitted_failure = _has_known_failure(text)
                if has_admitted_failure:
                    claim = claim._replace(has_admitted_failure=True)
            yield TranscriptClaim(sentence, claim)


@lru_cache(maxsize=2048)
def _find_sentence_claims(sentence: str) -> tuple[DispatchClaim | PassClaim, ...]:
    plain_sentence = to_plain_sentence(sentence)
    claims: list[DispatchClaim | PassClaim] = []
    if has_any_keyword(plain_sentence.text, DISPATCH_CLAIM_KEYWORDS):
        claims += find_dispatch_claims(plain_sentence)
    if has_any_keyword(plain_sentence.text, PASS_CLAIM_KEYWORDS):
        claims += find_pass_claims(plain_sentence)
    return tuple(claims)


def _has_known_failure(text: str) -> bool:
    """Tell whether a message mentions a failure that remains, such as a pre-existing or flaky one."""
    sentences = map(str.lower, find_stated_sentences(text, _KNOWN_FAILURE_KEYWORDS))
    return any(_KNOWN_FAILURE.search(sentence) and not _RESOLVED.search(sentence) for sentence in sentences)
