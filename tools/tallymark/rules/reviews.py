"""Check, for the `receipt` rule, that each review by an agent is backed by a dispatch.

The dispatch must be of that agent, have the requested prompt, have completed, and back no other entry's review.
"""

from collections.abc import Container, Iterable, Iterator, Sequence
from typing import NamedTuple

from tallymark.model.findings import Finding
from tallymark.model.ids import IdKey
from tallymark.model.receipts import (
    MIN_RECEIPT_DIGITS,
    DispatchOutcome,
    DispatchRequest,
    Receipt,
    ReceiptIndex,
    Review,
    format_receipt_citation,
)
from tallymark.model.record import Record
from tallymark.syntax.agent_names import AGENT_ROLE_WORDS, find_words_beside_agent, is_name_for_agent, split_name_words
from tallymark.syntax.supersession import find_superseded_ids
from tallymark.util.text import format_did_you_mean, shorten

_REVIEW_AGAIN_HINT = "have it review this, and cite what `tallymark receipt list` then shows; or take the line out"
_PHRASE_BY_OUTCOME = {"failed": "failed", "timed-out": "timed out", "cancelled": "was cancelled"}
# An Evidence field that has only these words does not say what was examined.
_FILLER_WORDS = AGENT_ROLE_WORDS | {
    *("none", "n", "a", "na", "no", "null", "pending", "yet", "receipt", "receipts", "review", "reviewed", "dispatch"),
    *("the", "this", "its", "s", "by", "of", "and", "as", "see", "above", "below"),
}
# A person can be called a reviewer too.
_AGENT_ONLY_WORDS = AGENT_ROLE_WORDS - {"reviewer"}


class _ReviewProblem(NamedTuple):
    """A reason to reject a review, with the `hint` and `about` of its finding."""

    reason: str
    hint: str = _REVIEW_AGAIN_HINT
    about: str = "review"


def check_reviews(record: Record, receipts: ReceiptIndex) -> Iterator[Finding]:
    """Report the reviews by agents that the receipts do not back, and note doubtful names and dispatches."""
    yield from _check_high_risk_roster(record)
    known_agents = _list_known_agents(record, receipts)
    agent_reviews = _select_agent_reviews(record, known_agents)
    if agent_reviews:
        yield from _check_agent_reviews(record, agent_reviews, receipts)
    yield from _check_ambiguous_reviewers(record, set(agent_reviews), known_agents)
    yield from _check_dispatches_outside_reviews(record, receipts)


def find_agent_reviews(record: Record, receipts: ReceiptIndex) -> list[Review]:
    """Return the reviews that are by agents, and so need a dispatch."""
    return _select_agent_reviews(record, _list_known_agents(record, receipts))


def _check_high_risk_roster(record: Record) -> Iterator[Finding]:
    """Note each high-risk agent that the roster lacks, if there is a roster."""
    agents = record.config.agents
    if not agents.roster:
        return
    for name in agents.high_risk:
        if name not in agents.roster:
            message = f"the high-risk agent `{name}` is not in the roster{format_did_you_mean(name, agents.roster)}"
            yield Finding(rule="receipt", status="note", message=message, place=agents.place)


def _list_known_agents(record: Record, receipts: ReceiptIndex) -> list[str]:
    """Return the sorted names of the agents in tallymark.yaml, and of those dispatched if the record has a review."""
    names = {*(record.config.agents.roster or ()), *record.config.agents.high_risk}
    if record.reviews:
        for receipt in receipts.verified.values():
            if isinstance(receipt.action, DispatchRequest):
                names.add(receipt.action.agent)
    return sorted(names)


def _select_agent_reviews(record: Record, known_agents: Sequence[str]) -> list[Review]:
    """Return the reviews that mention a receipt or name a known agent. Any other reviewer is taken for a person."""
    return [review for review in record.reviews if review.mentions_receipt or _is_by_known_agent(review, known_agents)]


def _is_by_known_agent(review: Review, known_agents: Sequence[str]) -> bool:
    """Tell whether the reviewer is a known agent, or the text has such a name together with a word like "agent"."""
    if _is_among_agents(review.reviewer, known_agents):
        return True
    for agent in known_agents:
        other_words = find_words_beside_agent(agent, review.text)
        if other_words and other_words & _AGENT_ONLY_WORDS:
            return True
    return False


def _is_among_agents(name: str, agents: Sequence[str]) -> bool:
    return any(is_name_for_agent(agent, name) or is_name_for_agent(name, agent) for agent in agents)


def _check_agent_reviews(record: Record, reviews: Iterable[Review], receipts: ReceiptIndex) -> Iterator[Finding]:
    """Report the problems of each review, unless its entry is superseded or retracted."""
    superseded_keys = find_superseded_ids(record)
    reviews_by_request: dict[str, list[Review]] = {}
    for review in sorted(reviews, key=lambda review: review.item_key):
        cited_receipts = _find_cited_receipts(review, receipts)
        problems = _find_citation_problems(review, cited_receipts, receipts)
        if not problems:
            # A superseded entry's review also uses up its dispatches, although nothing is reported for it.
            for request_id in dict.fromkeys(map(_get_request_id, cited_receipts)):
                earlier_reviews = reviews_by_request.setdefault(request_id, [])
                if other := _find_competing_review(review, earlier_reviews, superseded_keys):
                    reason = f"{other.item_id} rests on the same result, and one review covers one entry"
                    problems.append(_ReviewProblem(reason))
                earlier_reviews.append(review)
        high_risk_agent = _find_high_risk_agent(record, review, cited_receipts)
        if high_risk_agent and not _has_evidence(review, receipts):
            reason = f"{shorten(high_risk_agent, 60)} is high-risk, and there is no Evidence"
            hint = "add an Evidence field that says what was examined; a dispatch's receipt is none"
            problems.append(_ReviewProblem(reason, hint=hint, about="high-risk"))
        if review.item_key not in superseded_keys:
            for problem in problems:
                yield _report_review_problem(review, problem)


def _find_cited_receipts(review: Review, receipts: ReceiptIndex) -> list[Receipt]:
    """Return the verified receipts of a known kind that the review cites. The others are reported elsewhere."""
    cited_receipts = (receipts.find_receipt(citation.digits) for citation in review.receipt_citations)
    return [receipt for receipt in cited_receipts if receipt and receipt.action]


def _find_citation_problems(
    review: Review, cited_receipts: Sequence[Receipt], receipts: ReceiptIndex
) -> list[_ReviewProblem]:
    """Return a problem for each cited receipt that does not back the review, or one problem if it cites none."""
    if not review.receipt_citations:
        return [_ReviewProblem("it cites no receipt of a dispatch")]
    reasons = (_find_dispatch_problem(review.reviewer, receipt, receipts) for receipt in cited_receipts)
    return [_ReviewProblem(reason) for reason in reasons if reason]


def _find_competing_review(
    review: Review, earlier_reviews: Iterable[Review], superseded_keys: Container[IdKey]
) -> Review | None:
    """Return the first of the earlier reviews of a dispatch that keeps this review from using it too."""
    for other in earlier_reviews:
        if other.item_key == review.item_key:
            continue
        # A superseded or retracted entry counts only within its series, since only there is it known to be older.
        if other.item_key not in superseded_keys or other.item_key.series == review.item_key.series:
            return other
    return None


def _find_high_risk_agent(record: Record, review: Review, cited_receipts: Sequence[Receipt]) -> str | None:
    """Return the first high-risk name among the reviewer and the agents of the cited dispatches."""
    names = [review.reviewer]
    for receipt in cited_receipts:
        if isinstance(receipt.action, DispatchRequest | DispatchOutcome):
            names.append(receipt.action.agent)
    return next((name for name in names if _is_among_agents(name, record.config.agents.high_risk)), None)


def _has_evidence(review: Review, receipts: ReceiptIndex) -> bool:
    """Tell whether the item's Evidence has more than filler words, the reviewer's name and receipts of dispatches."""
    words = review.evidence_words - _FILLER_WORDS - set(split_name_words(review.reviewer))
    return any(not _is_dispatch_id(word, receipts) for word in words)


def _is_dispatch_id(word: str, receipts: ReceiptIndex) -> bool:
    if len(word) < MIN_RECEIPT_DIGITS:
        return False
    receipt = receipts.find_receipt(word)
    return receipt is not None and isinstance(receipt.action, DispatchRequest | DispatchOutcome)


def _report_review_problem(review: Review, problem: _ReviewProblem) -> Finding:
    reviewer = shorten(review.reviewer, 60) or "an unnamed agent"
    return Finding(
        rule="receipt",
        status="fail",
        message=f"it says that {reviewer} reviewed it, but {problem.reason}",
        place=review.place,
        id=review.item_id,
        hint=problem.hint,
        about=problem.about,
    )


def _check_ambiguous_reviewers(
    record: Record, agent_reviews: set[Review], known_agents: Sequence[str]
) -> Iterator[Finding]:
    """Note each review whose text has the name of an agent, but which is not checked as a review by that agent."""
    for review in record.reviews:
        if review in agent_reviews and not review.mentions_receipt:
            continue
        if agent := _find_unchecked_agent(review, known_agents):
            yield Finding(
                rule="receipt",
                status="note",
                message=f"`{agent}` here is not taken for the agent of that name",
                place=review.place,
                id=review.item_id,
                hint=f"if the agent reviewed it, write `{agent} (receipt:<id>)`, after a comma",
            )


def _find_unchecked_agent(review: Review, known_agents: Sequence[str]) -> str | None:
    """Return the first agent that the review's text names, and that is not taken for its reviewer."""
    for agent in known_agents:
        if find_words_beside_agent(agent, review.text) is None:
            continue
        other_words = find_words_beside_agent(agent, review.reviewer)
        if other_words is None:
            return agent
        # The agent's name is only part of the reviewer's. With no receipt, such a reviewer is taken for a person.
        if other_words and not review.mentions_receipt:
            return agent
    return None


def _check_dispatches_outside_reviews(record: Record, receipts: ReceiptIndex) -> Iterator[Finding]:
    """Note each dispatch that did not complete as requested, and is cited somewhere other than in a review."""
    review_citations = {citation for review in record.reviews for citation in review.receipt_citations}
    for citation in record.receipt_citations:
        if citation in review_citations:
            continue
        receipt = receipts.find_receipt(citation.digits)
        if not receipt or not isinstance(receipt.action, DispatchRequest | DispatchOutcome):
            continue
        if reason := _find_dispatch_problem(receipt.action.agent, receipt, receipts):
            yield Finding(rule="receipt", status="note", message=reason, place=citation.place, id=citation.item_id)


def _get_request_id(receipt: Receipt) -> str:
    """Return the id of a dispatch's request, given either of its receipts. It is empty if an outcome names none."""
    if isinstance(receipt.action, DispatchOutcome):
        return receipt.action.request_id or ""
    return receipt.id


def _find_dispatch_problem(agent: str, receipt: Receipt, receipts: ReceiptIndex) -> str | None:
    """Return the reason why the receipt does not show a completed dispatch of the agent, or None if it does.

    The receipt may be that of the request or of an outcome. Both are checked in either case.
    """
    receipt_name = format_receipt_citation(receipt.id)
    if not isinstance(receipt.action, DispatchRequest | DispatchOutcome):
        return f"{receipt_name} is no dispatch: it records `{receipt.action}`"
    request_id = _get_request_id(receipt)
    request_receipt = receipts.verified.get(request_id)
    if not request_receipt or not isinstance(request_receipt.action, DispatchRequest):
        return f"{receipt_name} is the outcome of a dispatch that has no request"
    request = request_receipt.action
    if not is_name_for_agent(request.agent, agent):
        return f"{receipt_name} shows that {request.agent} was asked"
    follow_ups = receipts.follow_ups.get(request_id, ())
    outcomes = [follow_up.action for follow_up in follow_ups if isinstance(follow_up.action, DispatchOutcome)]
    if not outcomes:
        return f"{receipt_name} was requested and never ended"
    for outcome in outcomes:
        if not is_name_for_agent(outcome.agent, agent):
            return f"{receipt_name} shows that {outcome.agent} ran"
    for outcome in outcomes:
        if outcome.outcome != "completed":
            return f"{receipt_name} {_PHRASE_BY_OUTCOME[outcome.outcome]}"
    if any(outcome.prompt_digest != request.prompt_digest for outcome in outcomes):
        return f"the prompt of {receipt_name} is not the one that was requested: their digests differ"
    return None
