"""Check the edits for stale statements before they are made, and keep a true count of entries true."""

from collections.abc import Sequence
from dataclasses import replace

from tallymark.edit.draft import Draft
from tallymark.facts.gather import gather_facts
from tallymark.model.findings import Edit, Finding
from tallymark.model.rules import STALE_RULES
from tallymark.rules.fix_hints import suggest_fix
from tallymark.rules.loader import find_needed_facts
from tallymark.rules.runner import run_rules
from tallymark.util.numerals import format_number_like


def find_ineffective_fixes(draft: Draft, findings: Sequence[Finding]) -> list[Finding]:
    """Return the stale statements whose new text would be stale too, as when a count has two sets that disagree."""
    stale_findings = [finding for finding in findings if finding.rule in STALE_RULES]
    if not stale_findings:
        return []
    trial = draft.copy()
    trial.apply_fixes(stale_findings)
    checks = sorted({finding.rule for finding in stale_findings})
    facts = gather_facts(trial.snapshot, find_needed_facts(trial.record, checks))
    failures = (finding for finding in run_rules(trial.record, facts, checks) if finding.status == "fail")
    still_stale = {(finding.rule, finding.path, finding.line, finding.expected) for finding in failures}
    return [item for item in stale_findings if (item.rule, item.path, item.line, item.edits[0].text) in still_stale]


def explain_ineffective_fix(finding: Finding) -> Finding:
    """Return the finding without its edits, and with a hint that says why."""
    hint = f"`fix` leaves this, because {finding.edits[0].text} would be false too; correct the text by hand"
    return replace(finding, edits=(), hint=hint)


def refresh_entry_counts(draft: Draft) -> None:
    """Update each statement of the number of entries that was true before the draft changed that number."""
    record = draft.record
    old_count = len(draft.original.record.entries)
    new_count = str(len(record.entries))
    if len(record.entries) == old_count or record.config.stale.is_off:
        return
    from tallymark.facts.statements.gather import find_entry_counts

    findings = []
    for statement in find_entry_counts(draft.snapshot, old_count):
        document, span = statement.quote
        draft.other_documents[document.path] = document
        finding = Finding(
            rule="stale-count",
            status="fail",
            message="the number of entries has changed",
            place=document.source.to_place(span.start),
            expected=statement.quote.text,
            actual=new_count,
        )
        edit = Edit(document.path, *span, format_number_like(statement.quote.text, new_count))
        findings.append(suggest_fix(record, finding, [edit], "to write the new number"))
    draft.apply_fixes(findings)
