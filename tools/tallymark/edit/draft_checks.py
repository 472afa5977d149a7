"""What follows from a draft: the counts that it moves, and the failures that it would bring."""

import posixpath
from collections.abc import Callable, Collection, Container, Sequence
from dataclasses import replace

from tallymark.diff.findings import find_new_findings
from tallymark.edit.changes import FileChange
from tallymark.edit.draft import Draft
from tallymark.facts.command_runner import CommandRunner
from tallymark.facts.gather import gather_facts
from tallymark.model.errors import CheckError
from tallymark.model.facts import CommandOutcome, CommandOutput, Facts
from tallymark.model.findings import Finding
from tallymark.model.ids import IdKey, parse_id
from tallymark.model.paths import CONFIG_PATH
from tallymark.model.record import Record
from tallymark.model.rows import Claim, Pin
from tallymark.model.rules import REGISTRY, list_checks_for_rules
from tallymark.rules import claim, marker
from tallymark.rules.loader import find_needed_facts, load_check, load_rule
from tallymark.rules.runner import run_rules
from tallymark.session.snapshots import Snapshot

MAX_REFRESH_ROUNDS = 4
# A writer reports only the first failure of its draft. These rules take precedence, and any other follows them.
_RULE_PRECEDENCE = ("format", "reference", "supersede", "fields", "link", "evidence", "seal", "disclosure", "receipt")


def find_failures(snapshot: Snapshot, checks: Sequence[str]) -> list[Finding]:
    facts = gather_facts(snapshot, find_needed_facts(snapshot.record, checks))
    return [found for found in run_rules(snapshot.record, facts, checks) if found.status == "fail"]


def check_and_refresh_draft(draft: Draft) -> list[Finding]:
    """Fix what the draft makes stale, and refuse one that is false. Gives the claims that it could not refresh."""
    added = _brought(draft)
    if draft.apply_fixes(added):
        added = _brought(draft)
    if false := next(iter(added), None):
        # A line of the draft is not one that its author could look at.
        place = None if any(change.path == false.path for change in draft.changes) else false.place
        hint = (
            f"give it with --field '{false.about}=VALUE'" if false.rule == "fields" and not false.actual else false.hint
        )
        raise CheckError(f"nothing was written, because the record would fail: {false.message}", hint, place)
    left = refresh_counts(draft)
    remove_unused_acceptances(draft)
    return left


def remove_unused_acceptances(draft: Draft) -> None:
    """Take out each item of `accept` whose finding the draft has fixed in passing."""
    rules = {item.rule for item in draft.record.config.accept if load_rule(item.rule).is_fixed_by_writers}
    if rules:
        failures = find_failures(draft.snapshot, list_checks_for_rules(sorted(rules)))
        draft.apply_fixes(finding for finding in failures if finding.path == CONFIG_PATH)


def add_count_changes(draft: Draft, changes: Sequence[FileChange]) -> list[FileChange]:
    """Changes that were worked out without the draft, and those to the counts that they move."""
    draft.set_files({change.path: change.after for change in changes})
    refresh_counts(draft)
    given = {change.path: change._replace(after=draft.read_file(change.path) or b"") for change in changes}
    counts = (
        change._replace(description="the counts that this moves")
        for change in draft.changes
        if change.path not in given
    )
    return [*given.values(), *counts]


def _brought(draft: Draft) -> list[Finding]:
    """The failures that the draft has, and the working tree has not."""
    checks = _select_draft_checks(draft)
    found = find_failures(draft.snapshot, checks)
    return find_new_findings(find_failures(draft.original, checks), found) if found else []


def _select_draft_checks(draft: Draft) -> list[str]:
    """Return the checks that must pass before this draft is saved."""
    after = draft.record
    before = draft.original.record
    checks = list_checks_for_rules(dict.fromkeys([*_RULE_PRECEDENCE, *REGISTRY]))
    return [name for name in checks if load_check(name).should_run_on_draft(before, after)]


def refresh_counts(
    draft: Draft,
    *,
    touched_paths: Collection[str] | None = None,
    refresh_all: bool = False,
    protected_paths: Container[str] = (),
    filter_edits: Callable[[list[Finding]], list[Finding]] = list,
) -> list[Finding]:
    """Refresh the values and markers that the draft moves, or `every` stale one. Gives those that are left.

    Where only values have changed, in the `touched` files, only queries and commands that name one are run.
    Nothing is written to the `spared` files. `screen` may take the edits out of findings that are to stay.
    """
    left: dict[IdKey, list[Finding]] = {}
    for _ in range(MAX_REFRESH_ROUNDS):
        claims = [row for row in draft.record.claims if touched_paths is None or _may_read(row, touched_paths)]
        found = filter_edits(_stale(draft, claims, refresh_all))
        left |= {row.key: [] for row in claims}
        for finding in (one for one in found if not one.edits):
            left.setdefault(parse_id(finding.id or ""), []).append(finding)
        if not (touched_paths := draft.apply_fixes(found, protected_paths)):
            break
    return list(dict.fromkeys(finding for findings in left.values() for finding in findings))


def _may_read(row: Claim, paths: Collection[str]) -> bool:
    return any(
        command.query_args or any(posixpath.basename(path) in command.text for path in paths)
        for command in row.commands
    )


def _answers(snapshot: Snapshot, claims: Sequence[Claim]) -> Facts:
    runner = CommandRunner(snapshot)
    runner.start_commands(claims)
    return Facts(runner.collect_outcomes(claims))


def _stale(draft: Draft, claims: Sequence[Claim], every: bool) -> list[Finding]:
    keys, facts = {row.key for row in claims}, _answers(draft.snapshot, claims)
    if every:
        keys |= {pin.key for pin in draft.record.pins}
    markers = tuple(found for found in draft.record.markers if parse_id(found.id) in keys)
    record = replace(draft.record, claims=tuple(claims), markers=markers)
    statuses = ("fail", "pending", "skip") if every else ("fail", "pending")
    found = _judge_values(record, facts, statuses)
    if every:
        return found
    # A count has moved if its command, run in the same way, gave something else before.
    after = {row.key: facts.command_outcomes[row.command] for row in claims}
    stale = {key for key in (parse_id(one.id or "") for one in found) if isinstance(after[key], CommandOutput)}
    earlier = [row for row in draft.original.record.claims if row.key in stale]
    outcomes = _answers(draft.original, earlier).command_outcomes
    still = {row.key for row in earlier if _text(outcomes[row.command]) == _text(after[row.key])}
    # A 0 is no sign of a broken command where the row held until this very change.
    held = (
        row
        for row in earlier
        if isinstance(before := outcomes[row.command], CommandOutput) and claim.is_claim_satisfied(row, before)
    )
    if emptied := frozenset(row.key for row in held if _text(after[row.key]) == "0"):
        found = _judge_values(record, facts._replace(confirmed_keys=emptied), statuses)
    return [one for one in found if parse_id(one.id or "") not in still]


def _judge_values(record: Record, facts: Facts, statuses: Collection[str]) -> list[Finding]:
    return [one for one in (*claim.check(record, facts), *marker.check(record, facts)) if one.status in statuses]


def find_false_values(snapshot: Snapshot, rows: Collection[Claim | Pin]) -> list[Finding]:
    """Return the findings for these rows of a snapshot, and for their markers, that keep them from holding."""
    claims, keys = tuple(row for row in rows if isinstance(row, Claim)), {row.key for row in rows}
    markers = tuple(found for found in snapshot.record.markers if parse_id(found.id) in keys)
    record = replace(snapshot.record, claims=claims, markers=markers)
    return _judge_values(record, _answers(snapshot, claims), ("fail", "pending", "skip"))


def _text(outcome: CommandOutcome) -> str | None:
    return outcome.raw_text if isinstance(outcome, CommandOutput) else None
