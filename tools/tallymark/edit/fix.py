"""Taking the edits that the findings offer."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace

from tallymark.checker import check_snapshot_with_facts, select_checks
from tallymark.edit.draft import Draft
from tallymark.edit.draft_checks import MAX_REFRESH_ROUNDS, refresh_counts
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

_VARIES = "`fix` leaves this, because the command gives another value each time; write a bound, such as <= 100"
_FEEDS_BACK = "`fix` leaves this, because the command reads the text that it would change"


def apply_suggested_fixes(draft: Draft) -> tuple[Report, dict[IdKey, str]]:
    """Put the offered edits into the draft: all, or those of the rows that the user named.

    Return what `check` found, and why each row is left whose edit would not make it hold.
    """
    snapshots = draft.snapshots
    named = _find_named_rows(snapshots.subject, snapshots.session.options.confirmed_ids)
    report, facts = check_snapshot_with_facts(
        snapshots.subject, select_checks(snapshots.session.options), strict=False, max_findings=limits.MAX_FINDINGS
    )
    offered = [finding for finding in report.findings if finding.edits and (not named or _row_of(finding) in named)]
    if not offered or not facts:
        return report, {}
    for path in {edit.path for finding in offered for edit in finding.edits}:
        draft.require_unchanged(snapshots.subject.record, path)
    left = dict.fromkeys(_find_varying_rows(snapshots.subject, facts, offered), _VARIES)
    if named:
        draft.apply_fixes(finding for finding in offered if _row_of(finding) not in left)
        return report, left
    trial = draft.copy()
    _apply(trial, offered, left)
    rewrites = Counter(_row_of(finding) for finding in trial.fixed_findings if finding.rule == "claim")
    if unsettled := [row for row, times in rewrites.items() if row and times > MAX_REFRESH_ROUNDS]:
        left |= dict.fromkeys(unsettled, _FEEDS_BACK)
        _apply(draft, offered, left)
    else:
        draft.adopt_changes(trial)
    return report, left


def explain_skipped_fixes(findings: Sequence[Finding], left: Mapping[IdKey, str]) -> list[Finding]:
    """Return the findings, with no edit and a hint that says why for those of the rows that were left."""
    reasons = (left.get(row) if (row := _row_of(finding)) and finding.edits else None for finding in findings)
    return [replace(one, edits=(), hint=why) if why else one for one, why in zip(findings, reasons, strict=True)]


def _apply(draft: Draft, offered: Sequence[Finding], left: Mapping[IdKey, str]) -> None:
    """Take the edits, apart from those of the rows that are left, and refresh the counts that they move."""
    if touched := draft.apply_fixes(explain_skipped_fixes(offered, left)):
        only_values = all(map(_row_of, offered))
        refresh_counts(
            draft,
            touched_paths=touched if only_values else None,
            filter_edits=lambda found: explain_skipped_fixes(found, left),
        )


def _row_of(finding: Finding) -> IdKey | None:
    """Return the claim or pin whose value the finding is about."""
    is_a_value = finding.rule in ("claim", "marker") and finding.path != CONFIG_PATH
    return parse_id(finding.id) if is_a_value and finding.id else None


def _find_named_rows(snapshot: Snapshot, ids: Sequence[str]) -> set[IdKey]:
    for id in ids:
        rows = snapshot.record.marker_targets
        if parse_user_id(id) not in rows:
            guess = format_did_you_mean(id, (row.id for row in rows.values()))
            raise CheckError(
                f"{id} is no claim or pin{guess}", "name rows of a DERIVED or PINS table, or none to fix all"
            )
    return set(map(parse_user_id, ids))


def _find_varying_rows(snapshot: Snapshot, facts: Facts, offered: Sequence[Finding]) -> list[IdKey]:
    """Run the shell commands of these findings again, and return the rows that then give something else."""
    keys = set(map(_row_of, offered))
    rows = [row for row in snapshot.record.claims if row.key in keys and not row.command.query_args]
    rows = [
        row
        for row in rows
        if isinstance(facts.command_outcomes[row.command], CommandOutput) and not values.parse_bound(row.value)
    ]
    runner = CommandRunner(snapshot)
    runner.start_commands(rows)
    again = runner.collect_outcomes(rows)
    return [row.key for row in rows if facts.command_outcomes[row.command] != again[row.command]]
