"""Whether the dispatch that a review cites took place: that agent, with that prompt, to its end, and only for it."""

from collections.abc import Iterator

from tallymark.model.findings import Finding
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
from tallymark.rules.evidence_support import find_superseded_ids
from tallymark.syntax.agent_names import AGENT_ROLE_WORDS, find_words_beside_agent, is_name_for_agent, split_name_words
from tallymark.util.text import format_did_you_mean, shorten

_AGAIN = "have it review this, and cite what `tallymark receipt list` then shows; or take the line out"
_ENDINGS = {"failed": "failed", "timed-out": "timed out", "cancelled": "was cancelled"}
_EMPTY_WORDS = AGENT_ROLE_WORDS | {
    *("none", "n", "a", "na", "no", "null", "pending", "yet", "receipt", "receipts", "review", "reviewed", "dispatch"),
    *("the", "this", "its", "s", "by", "of", "and", "as", "see", "above", "below"),
}


def check_reviews(record: Record, receipts: ReceiptIndex) -> Iterator[Finding]:
    agents = record.config.agents
    for name in (name for name in agents.high_risk if agents.roster and name not in agents.roster):
        message = f"the high-risk agent `{name}` is not in the roster{format_did_you_mean(name, agents.roster or ())}"
        yield Finding(rule="receipt", status="note", message=message, place=agents.place)
    gone, users = find_superseded_ids(record) if record.reviews else set(), dict[str, list[Review]]()
    known = _known(record, receipts)
    held = _of_agents(record, known)
    for review in sorted(held, key=lambda review: review.item_key):
        cites = [
            receipt
            for one in review.receipt_citations
            if (receipt := receipts.find_receipt(one.digits)) and receipt.action
        ]
        faults = [("review", why, _AGAIN) for receipt in cites for why in _unbacked(review.reviewer, receipt, receipts)]
        if not review.receipt_citations:
            faults.append(("review", "it cites no receipt of a dispatch", _AGAIN))
        for request in () if faults else dict.fromkeys(_request_of(receipt) for receipt in cites):
            # Only within a series is it known that a retracted entry came first.
            earlier = (
                one
                for one in users.get(request, ())
                if one.item_key not in gone or one.item_key.series == review.item_key.series
            )
            if other := next((one for one in earlier if one.item_key != review.item_key), None):
                faults.append(
                    ("review", f"{other.item_id} rests on the same result, and one review covers one entry", _AGAIN)
                )
            users.setdefault(request, []).append(review)
        names = [
            review.reviewer,
            *(
                receipt.action.agent
                for receipt in cites
                if isinstance(receipt.action, DispatchRequest | DispatchOutcome)
            ),
        ]
        risky = next((name for name in names if _is_among(name, agents.high_risk)), None)
        if risky and not _has_evidence(review, receipts):
            hint = "add an Evidence field that says what was examined; a dispatch's receipt is none"
            faults.append(("high-risk", f"{shorten(risky, 60)} is high-risk, and there is no Evidence", hint))
        for about, why, hint in faults if review.item_key not in gone else ():
            message = f"it says that {shorten(review.reviewer, 60) or 'an unnamed agent'} reviewed it, but {why}"
            yield Finding(
                rule="receipt",
                status="fail",
                message=message,
                place=review.place,
                id=review.item_id,
                hint=hint,
                about=about,
            )
    yield from _unsure_names(record, set(held), known)
    yield from _cited_elsewhere(record, receipts)


def _has_evidence(review: Review, receipts: ReceiptIndex) -> bool:
    words = review.evidence_words - _EMPTY_WORDS - {*split_name_words(review.reviewer)}
    named = (receipts.find_receipt(word) if len(word) >= MIN_RECEIPT_DIGITS else None for word in words)
    return any(not (receipt and isinstance(receipt.action, DispatchRequest | DispatchOutcome)) for receipt in named)


def _known(record: Record, receipts: ReceiptIndex) -> tuple[str, ...]:
    acts = (receipt.action for receipt in receipts.verified.values()) if record.reviews else ()
    known = {*(record.config.agents.roster or ()), *record.config.agents.high_risk}
    return tuple(sorted(known | {act.agent for act in acts if isinstance(act, DispatchRequest)}))


def find_agent_reviews(record: Record, receipts: ReceiptIndex) -> list[Review]:
    return _of_agents(record, _known(record, receipts))


def _of_agents(record: Record, known: tuple[str, ...]) -> list[Review]:
    """A reviewer with no receipt is a person, unless an agent has that name."""
    return [review for review in record.reviews if review.mentions_receipt or _is_an_agent(review, known)]


def _is_an_agent(review: Review, known: tuple[str, ...]) -> bool:
    others = (find_words_beside_agent(agent, review.text) or set() for agent in known)
    return _is_among(review.reviewer, known) or any(words & (AGENT_ROLE_WORDS - {"reviewer"}) for words in others)


def _unsure_names(record: Record, held: set[Review], known: tuple[str, ...]) -> Iterator[Finding]:
    """What may be a review by an agent, and is not held to a dispatch."""
    for review in (one for one in record.reviews if one.mentions_receipt or one not in held):
        named = (
            one
            for one in known
            if find_words_beside_agent(one, review.text) is not None
            and find_words_beside_agent(one, review.reviewer) != set()
        )
        if agent := next(
            (
                one
                for one in named
                if not review.mentions_receipt or find_words_beside_agent(one, review.reviewer) is None
            ),
            None,
        ):
            message = f"`{agent}` here is not taken for the agent of that name"
            hint = f"if the agent reviewed it, write `{agent} (receipt:<id>)`, after a comma"
            yield Finding(
                rule="receipt", status="note", message=message, place=review.place, id=review.item_id, hint=hint
            )


def _cited_elsewhere(record: Record, receipts: ReceiptIndex) -> Iterator[Finding]:
    """A dispatch that did not complete, where no review cites it."""
    judged = {one for review in record.reviews for one in review.receipt_citations}
    for one in (one for one in record.receipt_citations if one not in judged):
        if (receipt := receipts.find_receipt(one.digits)) and isinstance(
            receipt.action, DispatchRequest | DispatchOutcome
        ):
            for why in _unbacked(receipt.action.agent, receipt, receipts):
                yield Finding(rule="receipt", status="note", message=why, place=one.place, id=one.item_id)


def _is_among(name: str, agents: tuple[str, ...]) -> bool:
    return any(is_name_for_agent(agent, name) or is_name_for_agent(name, agent) for agent in agents)


def _request_of(receipt: Receipt) -> str:
    return (receipt.action.request_id or "") if isinstance(receipt.action, DispatchOutcome) else receipt.id


def _unbacked(agent: str, receipt: Receipt, receipts: ReceiptIndex) -> Iterator[str]:
    """Either receipt of a dispatch may be cited, and both are judged."""
    name, id = format_receipt_citation(receipt.id), _request_of(receipt)
    request = receipts.verified[id].action if id in receipts.verified else None
    results = [one.action for one in receipts.follow_ups.get(id, ()) if isinstance(one.action, DispatchOutcome)]
    if not isinstance(receipt.action, DispatchRequest | DispatchOutcome):
        yield f"{name} is no dispatch: it records `{receipt.action}`"
    elif not isinstance(request, DispatchRequest):
        yield f"{name} is the outcome of a dispatch that has no request"
    elif not is_name_for_agent(request.agent, agent):
        yield f"{name} shows that {request.agent} was asked"
    elif other := next((one for one in results if not is_name_for_agent(one.agent, agent)), None):
        yield f"{name} shows that {other.agent} ran"
    elif not results:
        yield f"{name} was requested and never ended"
    elif bad := next((one for one in results if one.outcome != "completed"), None):
        yield f"{name} {_ENDINGS[bad.outcome]}"
    elif any(one.prompt_digest != request.prompt_digest for one in results):
        yield f"the prompt of {name} is not the one that was requested: their digests differ"
