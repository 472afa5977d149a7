"""Show that the built-in checks can fail, and with them the invariants that only call such checks."""

from collections.abc import Mapping, Sequence
from contextlib import AbstractContextManager
from functools import partial

from tallymark.diff.findings import find_new_findings
from tallymark.edit.draft import Draft
from tallymark.facts.gather import gather_facts
from tallymark.git.scratch_checkout import ScratchCheckout
from tallymark.model.errors import CheckError
from tallymark.model.facts import FactKind
from tallymark.model.faults import Fault
from tallymark.model.findings import Finding
from tallymark.model.rows import Invariant, WitnessCommand
from tallymark.model.rules import get_rule_for_check
from tallymark.model.witness_results import WitnessStatus
from tallymark.rules.loader import find_needed_facts, load_check, load_rule
from tallymark.rules.runner import run_rules
from tallymark.session.snapshots import Snapshot, SnapshotStore
from tallymark.util.text import shorten
from tallymark.witness.cells import apply_witness_cell
from tallymark.witness.faults import apply_fault
from tallymark.witness.results import ResultWithFindings, build_check_result, build_row_result
from tallymark.witness.scratch_clone import ScratchCloneRunner

NARROW_ACCEPT_HINT = "this item of `accept` hides it; narrow it with `about` and `times`"
_STATUSES_FROM_BEST_TO_WORST: tuple[WitnessStatus, ...] = ("witnessed", "unwitnessed", "vacuous")


def open_isolated_snapshots(
    runner: ScratchCloneRunner, scratch: ScratchCheckout, base: str = "HEAD"
) -> AbstractContextManager[SnapshotStore]:
    """Open a clone with no network and no shell commands. It serves as its own remote and its own base."""
    return runner.open_clone_snapshots(
        scratch, network="offline", command_mode="none", cloned_from=str(scratch.folder), base=base, is_trusted=False
    )


def witness_check(snapshots: SnapshotStore, check: str, fault: Fault) -> ResultWithFindings:
    """Plant a fault in a draft of the record, and return a result that tells whether the check caught it."""
    rule = get_rule_for_check(check)
    draft = Draft(snapshots)
    old_failures = _find_failures(snapshots.subject, [check])
    build_result = partial(build_check_result, rule, fault)
    try:
        apply_fault(draft, fault)
        new_failures = find_new_findings(old_failures, _find_failures(draft.snapshot, [check]))
    except CheckError as error:
        if not fault.is_entry_damaged or len(snapshots.subject.record.entries) > 1:
            message = f"{fault.description} could not be planted: {error.message}"
            return build_result("unwitnessed", message, hint=error.hint)
        # The fault damaged the last entry of its folder. The checker stops with an error at that, so it was caught.
        new_failures = [error.to_finding()]

    if len(new_failures) >= fault.expected_failures:
        if fault.expected_failures > 1:
            return build_result("witnessed", f"{len(new_failures)} failures")
        return build_result("witnessed", shorten(new_failures[0].message))
    message = f"the rule did not fail on {fault.description}"
    for item in draft.record.config.accept:
        if item.rule == rule and not (item.id or item.about):
            return build_result("vacuous", message, hint=NARROW_ACCEPT_HINT, place=item.place)
    hint = "it needs the whole history" if snapshots.repository.is_shallow else "see that the rule holds now"
    return build_result("unwitnessed", message, hint=hint)


def witness_delegating_invariant(
    runner: ScratchCloneRunner, invariant: Invariant, results_by_check: Mapping[str, Sequence[ResultWithFindings]]
) -> ResultWithFindings:
    """Return the result for an invariant that only calls checks. Without a WITNESS, it shares their worst result."""
    checks = invariant.command.delegated_checks
    if invariant.expected_exit_code != 0:
        message = "it expects a check to fail, and no fault is planted to fix one"
        return build_row_result(invariant, "unwitnessed", message)
    needs_remote = any(FactKind.PUBLICATION in load_check(check).needs for check in checks)
    if invariant.witness and not needs_remote:  # A scratch clone has no remote to be ahead of.
        return _witness_delegated_checks(runner, invariant, invariant.witness)
    results = [attempt.result for check in checks for attempt in results_by_check[check]]
    if not results:
        message = "what it calls needs the network, or has nothing to check in this record"
        return build_row_result(invariant, "unwitnessed", message, hint="give it a WITNESS cell, or take the row out")
    worst = max(results, key=lambda result: _STATUSES_FROM_BEST_TO_WORST.index(result.status))
    return build_row_result(invariant, worst.status, worst.observation, fault=worst.fault)


def _witness_delegated_checks(
    runner: ScratchCloneRunner, invariant: Invariant, witness: WitnessCommand | CheckError
) -> ResultWithFindings:
    """Run the invariant's WITNESS in a fresh clone, and look for a new failure of the checks that it calls."""
    checks = invariant.command.delegated_checks
    with runner.create_clone() as scratch:
        with open_isolated_snapshots(runner, scratch) as snapshots:
            old_failures = _find_failures(snapshots.subject, checks)
            base = str(snapshots.subject.commit)
        if error_result := apply_witness_cell(runner, scratch, invariant, witness):
            return error_result
        assert isinstance(witness, WitnessCommand)
        try:
            with open_isolated_snapshots(runner, scratch, base) as snapshots:
                new_failures = find_new_findings(old_failures, _find_failures(snapshots.subject, checks))
        except CheckError as error:
            new_failures = [error.to_finding()]
    if new_failures:
        return build_row_result(invariant, "witnessed", shorten(new_failures[0].message), fault=witness.command)
    message = "its WITNESS did not turn it red"
    return build_row_result(
        invariant, "vacuous", message, fault=witness.command, hint="fix the WITNESS", place=witness.place
    )


def _find_failures(snapshot: Snapshot, checks: Sequence[str]) -> list[Finding]:
    """Run the checks, and return the findings of their own rules that have the status which a fault must cause."""
    facts = gather_facts(snapshot, find_needed_facts(snapshot.record, checks))
    status_by_rule = {rule: load_rule(rule).fault_status for rule in map(get_rule_for_check, checks)}
    findings = run_rules(snapshot.record, facts, checks)
    return [finding for finding in findings if finding.status == status_by_rule.get(finding.rule)]
