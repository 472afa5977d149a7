"""Apply the fixes that findings suggest, for the `fix` command."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

from tallymark.checker import check_snapshot_with_facts, select_checks
from tallymark.edit.draft import Draft
from tallymark.edit.draft_checks import MAX_REFRESH_ROUNDS, mark_retracted_entries, refresh_counts
from tallymark.edit.stale_fixes import explain_ineffective_fix, find_ineffective_fixes
from tallymark.facts.command_runner import CommandRunner
from tallymark.model import limits
from tallymark.model.errors import CheckError
from tallymark.model.facts import CommandOutput, Facts
from tallymark.model.findings import Finding, Report
from tallymark.model.ids import IdKey, parse_id, parse_user_id
from tallymark.model.paths import CONFIG_PATH
from tallymark.session.snapshots import Snapshot
from tallymark.util import values
from tallymark.util.text import format_did_you_mean

_VARYING_OUTPUT_HINT = (
    "`fix` leaves this, because the command gives another value each time; write a bound, such as <= 100"
)
_FEEDBACK_LOOP_HINT = "`fix` leaves this, because the command reads the text that it would change"


class SkippedFixes(NamedTuple):
    """The fixes that were not made, because they would not make their findings hold."""

    rows: Mapping[IdKey, str] = {}  # The hint for each.
    statements: Sequence[Finding] = ()

    def explain(self, findings: Sequence[Finding]) -> list[Finding]:
        """Return the findings, with the edits of each skipped one replaced by a hint that says why."""
        keys = set(map(_get_statement_key, self.statements))
        return [
            explain_ineffective_fix(finding) if finding.edits and _get_statement_key(finding) in keys else finding
            for finding in explain_skipped_fixes(findings, self.rows)
        ]


def _get_statement_key(finding: Finding) -> tuple[object, ...]:
    return finding.rule, finding.path, finding.line, finding.about


def apply_suggested_fixes(draft: Draft) -> tuple[Report, SkippedFixes]:
    """Apply the suggested fixes to the draft: all of them, or those for the rows that the user named.

    Return the report of the check, and the fixes that were skipped.
    """
    snapshot = draft.snapshots.subject
    options = draft.snapshots.session.options
    named_rows = _find_named_rows(snapshot, options.confirmed_ids)
    checks = select_checks(options)
    report, facts = check_snapshot_with_facts(snapshot, checks, strict=False, max_findings=limits.MAX_FINDINGS)
    fixable_findings = [finding for finding in report.findings if finding.edits]
    if named_rows:
        fixable_findings = [finding for finding in fixable_findings if _get_row_key(finding) in named_rows]
    if not fixable_findings or not facts:
        return report, SkippedFixes()
    draft.other_documents |= facts.other_documents
    for path in {edit.path for finding in fixable_findings for edit in finding.edits}:
        draft.require_unchanged(snapshot.record, path)
    skipped_rows = dict.fromkeys(_find_varying_rows(snapshot, facts, fixable_findings), _VARYING_OUTPUT_HINT)
    if named_rows:
        draft.apply_fixes(finding for finding in fixable_findings if _get_row_key(finding) not in skipped_rows)
        return report, SkippedFixes(skipped_rows)
    skipped_statements = find_ineffective_fixes(draft, fixable_findings)
    fixable_findings = SkippedFixes(statements=skipped_statements).explain(fixable_findings)
    return report, SkippedFixes(_apply_without_loops(draft, fixable_findings, skipped_rows), skipped_statements)


def _apply_without_loops(
    draft: Draft, fixable_findings: Sequence[Finding], skipped_rows: dict[IdKey, str]
) -> dict[IdKey, str]:
    """Apply the findings' edits, and return the skipped rows together with those whose value never settles."""
    scratch_draft = draft.copy()
    _apply_and_refresh(scratch_draft, fixable_findings, skipped_rows)
    if looping_rows := _find_looping_rows(scratch_draft):
        skipped_rows = skipped_rows | dict.fromkeys(looping_rows, _FEEDBACK_LOOP_HINT)
        _apply_and_refresh(draft, fixable_findings, skipped_rows)
    else:
        draft.adopt_changes(scratch_draft)
    return skipped_rows


def explain_skipped_fixes(findings: Sequence[Finding], skipped_rows: Mapping[IdKey, str]) -> list[Finding]:
    """Return the findings, with the edits for each skipped row replaced by a hint that says why it was skipped."""
    explained_findings = []
    for finding in findings:
        key = _get_row_key(finding)
        if key and finding.edits and (hint := skipped_rows.get(key)):
            explained_findings.append(replace(finding, edits=(), hint=hint))
        else:
            explained_findings.append(finding)
    return explained_findings


def _apply_and_refresh(draft: Draft, findings: Sequence[Finding], skipped_rows: Mapping[IdKey, str]) -> None:
    """Apply the findings' edits, except those for the skipped rows, and refresh the counts that they change."""
    if touched_paths := draft.apply_fixes(explain_skipped_fixes(findings, skipped_rows)):
        if any(finding.rule == "supersede" for finding in findings):
            mark_retracted_entries(draft)
        has_only_values = all(map(_get_row_key, findings))
        refresh_counts(
            draft,
            touched_paths=touched_paths if has_only_values else None,
            filter_edits=lambda stale_findings: explain_skipped_fixes(stale_findings, skipped_rows),
        )


def _get_row_key(finding: Finding) -> IdKey | None:
    """Return the key of the claim or pin whose value the finding is about, or None if it is not about a value."""
    is_about_value = finding.rule in ("claim", "marker") and finding.path != CONFIG_PATH
    return parse_id(finding.id) if is_about_value and finding.id else None


def _find_named_rows(snapshot: Snapshot, ids: Sequence[str]) -> set[IdKey]:
    """Return the keys of the ids that the user typed. Raise CheckError for one that is not a claim or a pin."""
    for id in ids:
        rows = snapshot.record.marker_targets
        if parse_user_id(id) not in rows:
            suggestion = format_did_you_mean(id, (row.id for row in rows.values()))
            hint = "name rows of a DERIVED or PINS table, or none to fix all"
            raise CheckError(f"{id} is not a claim or a pin{suggestion}", hint)
    return set(map(parse_user_id, ids))


def _find_varying_rows(snapshot: Snapshot, facts: Facts, findings: Sequence[Finding]) -> list[IdKey]:
    """Run the shell commands of these findings again, and return the rows whose result is then different."""
    keys = set(map(_get_row_key, findings))
    shell_claims = [claim for claim in snapshot.record.claims if claim.key in keys and not claim.command.query_args]
    first_outcomes = facts.command_outcomes
    claims = [
        claim
        for claim in shell_claims
        if isinstance(first_outcomes[claim.command], CommandOutput) and not values.parse_bound(claim.value)
    ]
    runner = CommandRunner(snapshot)
    runner.start_commands(claims)
    second_outcomes = runner.collect_outcomes(claims)
    return [claim.key for claim in claims if first_outcomes[claim.command] != second_outcomes[claim.command]]


def _find_looping_rows(draft: Draft) -> list[IdKey]:
    """Return the rows that were rewritten in every round, because each new value changes the command's output."""
    rewrite_counts = Counter(_get_row_key(finding) for finding in draft.fixed_findings if finding.rule == "claim")
    return [key for key, count in rewrite_counts.items() if key and count > MAX_REFRESH_ROUNDS]
