"""A judged claim as a finding, with no credential in what it quotes."""

from tallymark.agents.audit.conversation import Judged
from tallymark.agents.audit.dispatch_claims import Delegation
from tallymark.agents.receipts.redaction import quotable
from tallymark.model.findings import Finding


def finding_of(judged: Judged) -> Finding | None:
    """None for a claim that holds."""
    (sentence, that), place, ruling, agent = judged
    if not ruling.status:
        return None
    message = f'"{quotable(sentence, 240)}" {"" if ruling.status == "note" else "But "}{ruling.shown}'
    id = quotable((that.who.is_name and agent) or that.who.written, 80) if isinstance(that, Delegation) else None
    return Finding(
        ruling.rule, ruling.status, message, place, id, ruling.hint, related=tuple(dict.fromkeys(ruling.related))
    )
