"""Taking every edit that the findings offer."""

from tallymark.checker import check_snapshot, chosen
from tallymark.model.findings import Report
from tallymark.writing.draft import Draft
from tallymark.writing.settling import recount


def fix(draft: Draft) -> Report:
    """The commands run where `check` runs them. Gives what that check found."""
    session = draft.session
    report = check_snapshot(session.subject, chosen(session.options), strict=False)
    offered = [finding for finding in report.findings if finding.edits]
    for path in {edit.path for finding in offered for edit in finding.edits}:
        draft.require_unchanged(session.subject.record, path)
    if touched := draft.mend(offered):
        only_values = all(finding.rule in ("claim", "marker") for finding in offered)
        recount(draft, touched=touched if only_values else None)
    return report
