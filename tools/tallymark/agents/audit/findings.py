"""Turn an audited claim into a finding, with secrets masked in the text that it quotes."""

from tallymark.agents.audit.conversation import AuditedClaim
from tallymark.agents.audit.dispatch_claims import DispatchClaim
from tallymark.agents.receipts.redaction import mask_and_shorten
from tallymark.model.findings import Finding

_MAX_QUOTE_LENGTH = 240
_MAX_ID_LENGTH = 80


def make_claim_finding(audited: AuditedClaim) -> Finding | None:
    """Return the finding for a claim, or None if the claim holds."""
    verdict = audited.verdict
    if not verdict.status:
        return None
    quote = mask_and_shorten(audited.claim.sentence, _MAX_QUOTE_LENGTH)
    conjunction = "" if verdict.status == "note" else "But "
    return Finding(
        rule=verdict.rule,
        status=verdict.status,
        message=f'"{quote}" {conjunction}{verdict.explanation}',
        place=audited.place,
        id=_make_finding_id(audited),
        hint=verdict.hint,
        related=tuple(dict.fromkeys(verdict.related)),
    )


def _make_finding_id(audited: AuditedClaim) -> str | None:
    """Return the name or role of the agent that a claim is about, or None for a claim that a check passes."""
    content = audited.claim.content
    if not isinstance(content, DispatchClaim):
        return None
    if content.mention.is_name and audited.agent:
        return mask_and_shorten(audited.agent, _MAX_ID_LENGTH)
    return mask_and_shorten(content.mention.text, _MAX_ID_LENGTH)
