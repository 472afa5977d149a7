"""Whether the dispatch that a review cites took place: that agent, with that prompt, to its end, and only for it."""

from collections.abc import Iterator

from tallymark.model.findings import Finding
from tallymark.model.receipts import SHORTEST, Receipt, Receipts, Request, Result, Review, cited
from tallymark.model.record import Record
from tallymark.rules.evidence_support import replaced
from tallymark.syntax.agent_names import ROLES, answers_to, beside, words_of
from tallymark.util.text import did_you_mean, shortened

_AGAIN = "have it review this, and cite what `tallymark receipt list` then shows; or take the line out"
_ENDINGS = {"failed": "failed", "timed-out": "timed out", "cancelled": "was cancelled"}
_EMPTY_WORDS = ROLES | {
    *("none", "n", "a", "na", "no", "null", "pending", "yet", "receipt", "receipts", "review", "reviewed", "dispatch"),
    *("the", "this", "its", "s", "by", "of", "and", "as", "see", "above", "below"),
}


def reviews(record: Record, receipts: Receipts) -> Iterator[Finding]:
    agents = record.config.agents
    for name in (name for name in agents.high_risk if agents.roster and name not in agents.roster):
        message = f"the high-risk agent `{name}` is not in the roster{did_you_mean(name, agents.roster or ())}"
        yield Finding("receipt", "note", message, agents.place)
    gone, users = replaced(record) if record.reviews else set(), dict[str, list[Review]]()
    known = _known(record, receipts)
    held = _of_agents(record, known)
    for review in sorted(held, key=lambda review: review.key):
        cites = [receipt for one in review.receipts if (receipt := receipts.named(one.digits)) and receipt.act]
        faults = [("review", why, _AGAIN) for receipt in cites for why in _unbacked(review.name, receipt, receipts)]
        if not review.receipts:
            faults.append(("review", "it cites no receipt of a dispatch", _AGAIN))
        for request in () if faults else dict.fromkeys(_request_of(receipt) for receipt in cites):
            # Only within a series is it known that a retracted entry came first.
            earlier = (
                one for one in users.get(request, ()) if one.key not in gone or one.key.series == review.key.series
            )
            if other := next((one for one in earlier if one.key != review.key), None):
                faults.append(
                    ("review", f"{other.id} rests on the same result, and one review covers one entry", _AGAIN)
                )
            users.setdefault(request, []).append(review)
        names = [review.name, *(receipt.act.agent for receipt in cites if isinstance(receipt.act, Request | Result))]
        risky = next((name for name in names if _is_among(name, agents.high_risk)), None)
        if risky and not _has_evidence(review, receipts):
            hint = "add an Evidence field that says what was examined; a dispatch's receipt is none"
            faults.append(("high-risk", f"{shortened(risky, 60)} is high-risk, and there is no Evidence", hint))
        for about, why, hint in faults if review.key not in gone else ():
            message = f"it says that {shortened(review.name, 60) or 'an unnamed agent'} reviewed it, but {why}"
            yield Finding("receipt", "fail", message, review.place, review.id, hint, about=about)
    yield from _unsure_names(record, set(held), known)
    yield from _cited_elsewhere(record, receipts)


def _has_evidence(review: Review, receipts: Receipts) -> bool:
    words = review.evidence - _EMPTY_WORDS - {*words_of(review.name)}
    named = (receipts.named(word) if len(word) >= SHORTEST else None for word in words)
    return any(not (receipt and isinstance(receipt.act, Request | Result)) for receipt in named)


def _known(record: Record, receipts: Receipts) -> tuple[str, ...]:
    acts = (receipt.act for receipt in receipts.sound.values()) if record.reviews else ()
    known = {*(record.config.agents.roster or ()), *record.config.agents.high_risk}
    return tuple(sorted(known | {act.agent for act in acts if isinstance(act, Request)}))


def of_agents(record: Record, receipts: Receipts) -> list[Review]:
    return _of_agents(record, _known(record, receipts))


def _of_agents(record: Record, known: tuple[str, ...]) -> list[Review]:
    """A reviewer with no receipt is a person, unless an agent has that name."""
    return [review for review in record.reviews if review.promised or _is_an_agent(review, known)]


def _is_an_agent(review: Review, known: tuple[str, ...]) -> bool:
    others = (beside(agent, review.text) or set() for agent in known)
    return _is_among(review.name, known) or any(words & (ROLES - {"reviewer"}) for words in others)


def _unsure_names(record: Record, held: set[Review], known: tuple[str, ...]) -> Iterator[Finding]:
    """What may be a review by an agent, and is not held to a dispatch."""
    for review in (one for one in record.reviews if one.promised or one not in held):
        named = (one for one in known if beside(one, review.text) is not None and beside(one, review.name) != set())
        if agent := next((one for one in named if not review.promised or beside(one, review.name) is None), None):
            message = f"`{agent}` here is not taken for the agent of that name"
            hint = f"if the agent reviewed it, write `{agent} (receipt:<id>)`, after a comma"
            yield Finding("receipt", "note", message, review.place, review.id, hint)


def _cited_elsewhere(record: Record, receipts: Receipts) -> Iterator[Finding]:
    """A dispatch that did not complete, where no review cites it."""
    judged = {one for review in record.reviews for one in review.receipts}
    for one in (one for one in record.receipt_citations if one not in judged):
        if (receipt := receipts.named(one.digits)) and isinstance(receipt.act, Request | Result):
            for why in _unbacked(receipt.act.agent, receipt, receipts):
                yield Finding("receipt", "note", why, one.place, one.holder)


def _is_among(name: str, agents: tuple[str, ...]) -> bool:
    return any(answers_to(agent, name) or answers_to(name, agent) for agent in agents)


def _request_of(receipt: Receipt) -> str:
    return (receipt.act.request or "") if isinstance(receipt.act, Result) else receipt.id


def _unbacked(agent: str, receipt: Receipt, receipts: Receipts) -> Iterator[str]:
    """Either receipt of a dispatch may be cited, and both are judged."""
    name, id = cited(receipt.id), _request_of(receipt)
    request = receipts.sound[id].act if id in receipts.sound else None
    results = [one.act for one in receipts.answers.get(id, ()) if isinstance(one.act, Result)]
    if not isinstance(receipt.act, Request | Result):
        yield f"{name} is no dispatch: it records `{receipt.act}`"
    elif not isinstance(request, Request):
        yield f"{name} is the outcome of a dispatch that has no request"
    elif not answers_to(request.agent, agent):
        yield f"{name} shows that {request.agent} was asked"
    elif other := next((one for one in results if not answers_to(one.agent, agent)), None):
        yield f"{name} shows that {other.agent} ran"
    elif not results:
        yield f"{name} was requested and never ended"
    elif bad := next((one for one in results if one.outcome != "completed"), None):
        yield f"{name} {_ENDINGS[bad.outcome]}"
    elif any(one.prompt != request.prompt for one in results):
        yield f"the prompt of {name} is not the one that was requested: their digests differ"
