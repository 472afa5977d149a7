"""Word the failure for a link that can be read as two entries, which both `reference` and `supersede` report."""

from tallymark.model.findings import Finding
from tallymark.model.relations import LinkConflict


def report_link_conflict(rule: str, conflict: LinkConflict) -> Finding:
    """Return the failure at the link. It has no edit, since only its author knows which entry is meant."""
    return Finding(
        rule=rule,
        status="fail",
        message=conflict.description,
        place=conflict.place,
        id=conflict.ids[0],
        hint="correct one of the two, so that both name the entry that is meant",
        about=conflict.target,
        link_target=conflict.target,
    )
