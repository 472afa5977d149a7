"""Check a draft for new failures, and refresh the counts that it changes."""

import posixpath
from collections.abc import Callable, Collection, Container, Sequence
from dataclasses import replace
from itertools import chain

from tallymark.diff.findings import find_new_findings
from tallymark.edit.changes import FileChange
from tallymark.edit.draft import Draft
from tallymark.edit.stale_fixes import refresh_entry_counts
from tallymark.facts.command_runner import CommandRunner
from tallymark.facts.gather import gather_facts
from tallymark.model.errors import CheckError
from tallymark.model.facts import CommandOutcome, CommandOutput, Facts
from tallymark.model.findings import Finding
from tallymark.model.ids import IdKey, parse_id
from tallymark.model.record import Record
from tallymark.model.rows import Claim, Pin
from tallymark.model.rules import REGISTRY, list_checks_for_rules
from tallymark.rules import claim, marker
from tallymark.rules.accepted_findings import is_removable_item
from tallymark.rules.loader import find_needed_facts, load_check, load_rule
from tallymark.rules.relation_statuses import check_statuses
from tallymark.rules.runner import run_rules
from tallymark.session.snapshots import Snapshot

MAX_REFRESH_ROUNDS = 4
# A writer reports only the first failure of its draft. These rules take precedence, and any other follows them.
_RULE_PRECEDENCE = ("format", "reference", "supersede", "fields", "link", "evidence", "seal", "disclosure", "receipt")


def find_failures(snapshot: Snapshot, checks: Sequence[str]) -> list[Finding]:
    """Run these checks on a snapshot, and return the findings that fail."""
    return [finding for finding in find_findings_to_fix(snapshot, checks) if finding.status == "fail"]


def find_findings_to_fix(snapshot: Snapshot, checks: Sequence[str]) -> list[Finding]:
    """Run these checks on a snapshot, and return the failures and the notes for `accept` items that can be removed."""
    facts = gather_facts(snapshot, find_needed_facts(snapshot.record, checks))
    findings = run_rules(snapshot.record, facts, checks)
    return [finding for finding in findings if finding.status == "fail" or is_removable_item(finding)]


def check_and_refresh_draft(draft: Draft) -> list[Finding]:
    """Fix what the draft makes stale, and return the findings for the values that could not be refreshed.

    Raise CheckError if the draft introduces a failure that cannot be fixed.
    """
    findings = _find_new_findings_to_fix(draft)
    if draft.apply_fixes(findings):
        if any(finding.rule == "supersede" for finding in findings):
            mark_retracted_entries(draft)
        findings = _find_new_findings_to_fix(draft)
    if failures := [finding for finding in findings if finding.status == "fail"]:
        raise _make_draft_error(draft, failures[0])
    refresh_entry_counts(draft)
    unfixed_findings = refresh_counts(draft)
    remove_unused_acceptances(draft)
    return unfixed_findings


def mark_retracted_entries(draft: Draft) -> None:
    """Give the status `retracted` to each entry that the draft has made say that it is retracted by another."""
    unmarked = find_new_findings(check_statuses(draft.original.record), check_statuses(draft.record))
    draft.apply_edits(edit for finding in unmarked for edit in finding.edits)


def _make_draft_error(draft: Draft, failure: Finding) -> CheckError:
    # The draft is never saved, so the user could not look up a line of a file that it changes.
    is_in_changed_file = any(change.path == failure.path for change in draft.changes)
    place = None if is_in_changed_file else failure.place
    hint = failure.hint
    if failure.rule == "fields" and not failure.actual:
        hint = f"give it with --field '{failure.about}=VALUE'"
    return CheckError(f"nothing was written, because the record would fail: {failure.message}", hint, place)


def _find_new_findings_to_fix(draft: Draft) -> list[Finding]:
    """Return the failures and the unused `accept` items that the draft has and the working tree does not."""
    checks = _select_draft_checks(draft)
    findings = find_findings_to_fix(draft.snapshot, checks)
    if not findings:
        return []
    new_findings = find_new_findings(find_findings_to_fix(draft.original, checks), findings)
    return [finding for finding in new_findings if not _is_about_earlier_text(finding, draft.original.record)]


def _is_about_earlier_text(finding: Finding, before: Record) -> bool:
    """Tell whether a finding is about an `E8` that was there already, and is a mention only now that E1 exists."""
    document = before.documents.get(finding.path or "")
    if finding.rule != "reference" or not finding.id or not document:
        return False
    return parse_id(finding.id).series not in before.entry_series and finding.id in document.prose


def _select_draft_checks(draft: Draft) -> list[str]:
    """Return the checks that must pass before this draft is saved."""
    after = draft.record
    before = draft.original.record
    checks = list_checks_for_rules(dict.fromkeys([*_RULE_PRECEDENCE, *REGISTRY]))
    return [name for name in checks if load_check(name).should_run_on_draft(before, after)]


def remove_unused_acceptances(draft: Draft) -> None:
    """Remove each item of the `accept` setting whose finding the draft has fixed as a side effect."""
    rules = {item.rule for item in draft.record.config.accept if load_rule(item.rule).is_fixed_by_writers}
    if rules:
        findings = find_findings_to_fix(draft.snapshot, list_checks_for_rules(sorted(rules)))
        draft.apply_fixes(filter(is_removable_item, findings))


def add_count_changes(draft: Draft, changes: Sequence[FileChange]) -> list[FileChange]:
    """Put changes that were computed elsewhere into the draft, and return them with the counts refreshed.

    A further change is added for each other file in which a count changes.
    """
    draft.set_files({change.path: change.after for change in changes})
    refresh_counts(draft)
    change_by_path = {change.path: change._replace(after=draft.read_file(change.path) or b"") for change in changes}
    for change in draft.changes:
        if change.path not in change_by_path:
            change_by_path[change.path] = change._replace(description="the counts that this moves")
    return list(change_by_path.values())


def refresh_counts(
    draft: Draft,
    *,
    touched_paths: Collection[str] | None = None,
    refresh_all: bool = False,
    protected_paths: Container[str] = (),
    filter_edits: Callable[[list[Finding]], list[Finding]] = list,
) -> list[Finding]:
    """Refresh the values and markers that the draft makes stale, and return the findings that have no fix.

    With `refresh_all`, values that were stale before the draft are refreshed too.
    Pass `touched_paths` if only values have changed. Then only queries, and commands that name such a file, are run.
    Nothing is written to `protected_paths`. `filter_edits` may remove the edits of findings that must not be fixed.
    """
    unfixed_by_key: dict[IdKey, list[Finding]] = {}
    # A refreshed value can itself change what another command reports, so this takes several rounds.
    for _ in range(MAX_REFRESH_ROUNDS):
        claims = [row for row in draft.record.claims if touched_paths is None or _can_read_paths(row, touched_paths)]
        findings = filter_edits(_find_stale_values(draft, claims, refresh_all))
        unfixed_by_key |= {row.key: [] for row in claims}
        for finding in findings:
            if not finding.edits:
                unfixed_by_key.setdefault(draft.record.find_key(finding.id, finding.path), []).append(finding)
        touched_paths = draft.apply_fixes(findings, protected_paths)
        if not touched_paths:
            break
    return list(dict.fromkeys(chain.from_iterable(unfixed_by_key.values())))


def find_false_values(snapshot: Snapshot, rows: Collection[Claim | Pin]) -> list[Finding]:
    """Return the findings for these rows of a snapshot, and for their markers, that keep them from holding."""
    claims = [row for row in rows if isinstance(row, Claim)]
    record = _narrow_record(snapshot.record, claims, marker_keys={row.key for row in rows})
    return _check_values(record, _run_claim_commands(snapshot, claims), ("fail", "pending", "skip"))


def _can_read_paths(row: Claim, paths: Collection[str]) -> bool:
    """Tell whether any of the claim's commands is a query, or has the name of one of these files."""
    return any(
        command.query_args or any(posixpath.basename(path) in command.text for path in paths)
        for command in row.commands
    )


def _find_stale_values(draft: Draft, claims: Sequence[Claim], refresh_all: bool) -> list[Finding]:
    """Return the findings for these claims and their markers: all of them, or only those that the draft causes."""
    facts = _run_claim_commands(draft.snapshot, claims)
    marker_keys = {row.key for row in claims}
    if refresh_all:
        marker_keys |= {pin.key for pin in draft.record.pins}
    record = _narrow_record(draft.record, claims, marker_keys)
    if refresh_all:
        return _check_values(record, facts, ("fail", "pending", "skip"))
    return _find_values_changed_by_draft(draft, record, facts)


def _find_values_changed_by_draft(draft: Draft, record: Record, facts: Facts) -> list[Finding]:
    """Return the findings for the record's values, except where a command gives the same output without the draft."""
    statuses = ("fail", "pending")
    findings = _check_values(record, facts, statuses)
    new_outcomes = {row.key: facts.command_outcomes[row.command] for row in record.claims}
    keys = (record.find_key(finding.id, finding.path) for finding in findings)
    stale_keys = {key for key in keys if isinstance(new_outcomes.get(key), CommandOutput)}
    old_claims = [row for row in draft.original.record.claims if row.key in stale_keys]
    old_outcomes = _run_claim_commands(draft.original, old_claims).command_outcomes
    unchanged_keys = set()
    zeroed_keys = set()
    for row in old_claims:
        old_outcome = old_outcomes[row.command]
        if not isinstance(old_outcome, CommandOutput):
            continue
        new_text = _get_output_text(new_outcomes[row.key])
        if old_outcome.raw_text == new_text:
            unchanged_keys.add(row.key)
        # A 0 usually suggests a broken command, but not if the row held until this very change.
        if claim.is_claim_satisfied(row, old_outcome) and new_text == "0":
            zeroed_keys.add(row.key)
    if zeroed_keys:
        findings = _check_values(record, facts._replace(confirmed_keys=frozenset(zeroed_keys)), statuses)
    return [finding for finding in findings if record.find_key(finding.id, finding.path) not in unchanged_keys]


def _narrow_record(record: Record, claims: Sequence[Claim], marker_keys: Container[IdKey]) -> Record:
    """Return the record with only these claims, and only the markers that refer to `marker_keys`."""
    markers = tuple(each for each in record.markers if record.find_marker_key(each) in marker_keys)
    return replace(record, claims=tuple(claims), markers=markers)


def _run_claim_commands(snapshot: Snapshot, claims: Sequence[Claim]) -> Facts:
    runner = CommandRunner(snapshot)
    runner.start_commands(claims)
    return Facts(runner.collect_outcomes(claims))


def _check_values(record: Record, facts: Facts, statuses: Collection[str]) -> list[Finding]:
    """Run the claim and marker rules, and return the findings that have one of these statuses."""
    findings = [*claim.check(record, facts), *marker.check(record, facts)]
    return [finding for finding in findings if finding.status in statuses]


def _get_output_text(outcome: CommandOutcome) -> str | None:
    return outcome.raw_text if isinstance(outcome, CommandOutput) else None
