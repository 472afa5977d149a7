"""A judged claim as a finding, with no credential in what it quotes."""

from tallymark.agents.audit.conversation import AuditedClaim
from tallymark.agents.audit.dispatch_claims import DispatchClaim
from tallymark.agents.receipts.redaction import mask_and_shorten
from tallymark.model.findings import Finding


def make_claim_finding(judged: AuditedClaim) -> Finding | None:
    """None for a claim that holds."""
    (sentence, that), place, ruling, agent = judged
    if not ruling.status:
        return None
    message = f'"{mask_and_shorten(sentence, 240)}" {"" if ruling.status == "note" else "But "}{ruling.explanation}'
    id = (
        mask_and_shorten((that.mention.is_name and agent) or that.mention.text, 80)
        if isinstance(that, DispatchClaim)
        else None
    )
    return Finding(
        rule=ruling.rule,
        status=ruling.status,
        message=message,
        place=place,
        id=id,
        hint=ruling.hint,
        related=tuple(dict.fromkeys(ruling.related)),
    )
