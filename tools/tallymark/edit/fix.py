"""Apply the fixes that findings suggest, for the `fix` command."""

from collections import Counter
from collections.abc import Container, Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

from tallymark.checker import check_snapshot_with_facts, select_checks
from tallymark.edit.draft import Draft
from tallymark.edit.draft_checks import MAX_REFRESH_ROUNDS, find_false_values, mark_retracted_entries, refresh_counts
from tallymark.edit.stale_fixes import explain_ineffective_fix, find_ineffective_fixes
from tallymark.facts.command_runner import CommandRunner
from tallymark.model import limits
from tallymark.model.errors import CheckError
from tallymark.model.facts import CommandOutput, Facts
from tallymark.model.findings import Finding, Report, sort_findings
from tallymark.model.ids import IdKey, find_nearest_key
from tallymark.model.paths import CONFIG_PATH
from tallymark.model.record import Record
from tallymark.rules.value_fixes import find_bound
from tallymark.session.snapshots import Snapshot
from tallymark.util.text import format_did_you_mean

_VARYING_OUTPUT_HINT = (
    "`fix` leaves this, because the command gives another value each time; write a bound, such as <= 100"
)
_FEEDBACK_LOOP_HINT = "`fix` leaves this, because the command reads the text that it would change"


class SkippedFixes(NamedTuple):
    """The fixes that were not made, because they would not make their findings hold."""

    rows: Mapping[IdKey, str] = {}  # The hint for each.
    statements: Sequence[Finding] = ()
    package_keys: Container[IdKey] = ()  # Those of the record, which tell the row that a finding is about.

    def explain(self, findings: Sequence[Finding]) -> list[Finding]:
        """Return the findings, with the edits of each skipped one replaced by a hint that says why."""
        keys = set(map(_get_statement_key, self.statements))
        return [
            explain_ineffective_fix(finding) if finding.edits and _get_statement_key(finding) in keys else finding
            for finding in explain_skipped_fixes(findings, self.rows, self.package_keys)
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
        fixable_findings = [
            finding for finding in fixable_findings if _get_row_key(finding, snapshot.record.package_keys) in named_rows
        ]
    if not fixable_findings or not facts:
        return report, SkippedFixes()
    record = snapshot.record
    moved_pins = {_get_row_key(finding, record.package_keys) for finding in fixable_findings if finding.rule == "pin"}
    # The markers of a pin that moves were compared with its old version.
    fixable_findings = [finding for finding in fixable_findings if not _is_about_marker(record, finding, moved_pins)]
    skipped_fixes = _apply_findings(draft, facts, fixable_findings, has_named_rows=bool(named_rows))
    if moved_pins:
        report = _update_pin_markers(draft, report, moved_pins)
    return report, skipped_fixes


def _apply_findings(
    draft: Draft, facts: Facts, fixable_findings: Sequence[Finding], has_named_rows: bool
) -> SkippedFixes:
    """Apply the edits of the findings that they would make hold, and return the other fixes."""
    snapshot = draft.snapshots.subject
    draft.other_documents |= facts.other_documents
    for path in {edit.path for finding in fixable_findings for edit in finding.edits}:
        draft.require_unchanged(snapshot.record, path)
    skipped_rows = dict.fromkeys(_find_varying_rows(snapshot, facts, fixable_findings), _VARYING_OUTPUT_HINT)
    if has_named_rows:
        draft.apply_fixes(
            each for each in fixable_findings if _get_row_key(each, snapshot.record.package_keys) not in skipped_rows
        )
        return SkippedFixes(skipped_rows, package_keys=snapshot.record.package_keys)
    skipped_statements = find_ineffective_fixes(draft, fixable_findings)
    fixable_findings = SkippedFixes(statements=skipped_statements).explain(fixable_findings)
    skipped_rows = _apply_without_loops(draft, fixable_findings, skipped_rows)
    return SkippedFixes(skipped_rows, skipped_statements, snapshot.record.package_keys)


def _update_pin_markers(draft: Draft, report: Report, pin_keys: Container[IdKey | None]) -> Report:
    """Fix the markers of the pins that the draft has moved. Return the report with their new findings."""
    record = draft.record
    marker_findings = find_false_values(draft.snapshot, [pin for pin in record.pins if pin.key in pin_keys])
    marker_findings = [finding for finding in marker_findings if _is_about_marker(record, finding, pin_keys)]
    draft.apply_fixes(marker_findings)
    other_findings = [finding for finding in report.findings if not _is_about_marker(record, finding, pin_keys)]
    return replace(report, findings=sort_findings([*other_findings, *marker_findings]))


def _is_about_marker(record: Record, finding: Finding, row_keys: Container[IdKey | None]) -> bool:
    return finding.rule == "marker" and _get_row_key(finding, record.package_keys) in row_keys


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


def explain_skipped_fixes(
    findings: Sequence[Finding], skipped_rows: Mapping[IdKey, str], package_keys: Container[IdKey]
) -> list[Finding]:
    """Return the findings, with the edits for each skipped row replaced by a hint that says why it was skipped."""
    explained_findings = []
    for finding in findings:
        key = _get_row_key(finding, package_keys)
        if key and finding.edits and (hint := skipped_rows.get(key)):
            explained_findings.append(replace(finding, edits=(), hint=hint))
        else:
            explained_findings.append(finding)
    return explained_findings


def _apply_and_refresh(draft: Draft, findings: Sequence[Finding], skipped_rows: Mapping[IdKey, str]) -> None:
    """Apply the findings' edits, except those for the skipped rows, and refresh the counts that they change."""
    if touched_paths := draft.apply_fixes(explain_skipped_fixes(findings, skipped_rows, draft.record.package_keys)):
        if any(finding.rule == "supersede" for finding in findings):
            mark_retracted_entries(draft)
        has_only_values = all(_get_row_key(finding, draft.record.package_keys) for finding in findings)
        refresh_counts(
            draft,
            touched_paths=touched_paths if has_only_values else None,
            filter_edits=lambda stale_findings: explain_skipped_fixes(
                stale_findings, skipped_rows, draft.record.package_keys
            ),
        )


def _get_row_key(finding: Finding, package_keys: Container[IdKey]) -> IdKey | None:
    """Return the key of the claim or pin whose value the finding is about, or None if it is not about a value."""
    is_about_value = finding.rule in ("claim", "marker", "pin") and finding.path != CONFIG_PATH
    return find_nearest_key(finding.id, finding.path or "", package_keys) if is_about_value and finding.id else None


def _find_named_rows(snapshot: Snapshot, ids: Sequence[str]) -> set[IdKey]:
    """Return the keys of the ids that the user typed. Raise CheckError for one that is not a claim or a pin."""
    for id in ids:
        rows = snapshot.record.marker_targets
        if snapshot.resolve_row_key(id) not in rows:
            suggestion = format_did_you_mean(id, (row.id for row in rows.values()))
            hint = "name rows of a DERIVED or PINS table, or none to fix all"
            raise CheckError(f"{id} is not a claim or a pin{suggestion}", hint)
    return set(map(snapshot.resolve_row_key, ids))


def _find_varying_rows(snapshot: Snapshot, facts: Facts, findings: Sequence[Finding]) -> list[IdKey]:
    """Run the shell commands of these findings again, and return the rows whose result is then different."""
    keys = {_get_row_key(finding, snapshot.record.package_keys) for finding in findings}
    shell_claims = [claim for claim in snapshot.record.claims if claim.key in keys and not claim.command.query_args]
    first_outcomes = facts.command_outcomes
    claims = [
        claim
        for claim in shell_claims
        if isinstance(first_outcomes[claim.command], CommandOutput)
        and not find_bound(claim, first_outcomes[claim.command])
    ]
    runner = CommandRunner(snapshot)
    runner.start_commands(claims)
    second_outcomes = runner.collect_outcomes(claims)
    return [claim.key for claim in claims if first_outcomes[claim.command] != second_outcomes[claim.command]]


def _find_looping_rows(draft: Draft) -> list[IdKey]:
    """Return the rows that were rewritten in every round, because each new value changes the command's output."""
    claim_findings = (finding for finding in draft.fixed_findings if finding.rule == "claim")
    rewrite_counts = Counter(_get_row_key(finding, draft.record.package_keys) for finding in claim_findings)
    rows = (row for row in draft.record.claims if row.key in rewrite_counts)
    return [row.key for row in rows if rewrite_counts[row.key] > MAX_REFRESH_ROUNDS * max(1, len(row.blocks))]
