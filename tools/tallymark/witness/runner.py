"""Proving, in scratch clones, that a record's checks can fail."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from tallymark.checker import prepare_findings_for_output
from tallymark.diff.findings import find_new_findings
from tallymark.edit.draft import Draft
from tallymark.facts.commits import resolve_claim_commit
from tallymark.facts.gather import gather_facts
from tallymark.git.scratch_checkout import ScratchCheckout
from tallymark.model.errors import CheckError
from tallymark.model.facts import FactKind
from tallymark.model.faults import Fault
from tallymark.model.findings import COUNTED_KINDS, Finding, Place, Report
from tallymark.model.rows import Invariant, WitnessCommand
from tallymark.model.rules import get_rule_for_check
from tallymark.model.witness_results import WitnessResult
from tallymark.rules.format import find_blocking_findings
from tallymark.rules.loader import find_needed_facts, load_check, load_rule
from tallymark.rules.runner import run_rules
from tallymark.session.snapshots import Snapshot, SnapshotStore
from tallymark.util.progress_labels import StepProgressLabel
from tallymark.util.text import shorten
from tallymark.witness.faults import apply_fault, build_faults, find_checks_in_use
from tallymark.witness.reactions import CommandRow
from tallymark.witness.rows import (
    DEFAULT_TREE_FAULTS,
    ResultWithFindings,
    add_first_entry,
    apply_witness_cell,
    build_row_result,
    witness_rows,
)
from tallymark.witness.scratch_clone import ScratchCloneRunner


def witness_record(subject: Snapshot) -> tuple[Report, list[WitnessResult]]:
    """What cannot be read cannot be witnessed, so the damage is reported as `check` would."""
    record = subject.record
    unread = [found for found in find_blocking_findings(record, {"claim", "invariant"}) if found.status == "fail"]
    tried = [] if record.is_empty or record.first_blocking_finding else _trials(subject)
    message, hint = "this item of `accept` also hides what is still to come there", "narrow it with `about` and `times`"
    wide = (item for item in record.config.accept if not (item.id or item.about or item.max_findings))
    notes = [
        Finding(rule="witness", status="note", message=message, place=item.place, id=item.rule, hint=hint)
        for item in wide
    ]
    findings = prepare_findings_for_output(subject, [*unread, *notes, *(found for _, some in tried for found in some)])
    checked = dict.fromkeys(COUNTED_KINDS, 0) | {"claims": len(record.claims), "invariants": len(record.invariants)}
    return Report(findings, subject.commit, checked), [trial for trial, _ in tried]


def _trials(subject: Snapshot) -> list[ResultWithFindings]:
    record = subject.record
    rows: list[CommandRow] = [*(claim._replace(revision="") for claim in record.claims), *record.invariants]
    lab = ScratchCloneRunner(subject, record.claims)
    callers = [row for row in record.invariants if row.command.delegated_checks]
    checks = list(
        dict.fromkeys(
            [*find_checks_in_use(record), *(name for row in callers for name in row.command.delegated_checks)]
        )
    )
    steps = StepProgressLabel("the planted faults", len(checks) + len(rows))
    by_check, by_row = dict[str, list[ResultWithFindings]](), dict[str, list[ResultWithFindings]]()
    with subject.session.options.track_progress(steps):
        with lab.create_clone() as scratch, _sealed_off(lab, scratch) as snapshots:
            for check in checks:
                by_check[check] = [_try_plant(snapshots, check, plant) for plant in build_faults(record, check)]
                steps.done_count += 1
        called = (_try_caller(lab, row, by_check) for row in callers)
        for one in (*_try_commands(subject, lab, [row for row in rows if row not in callers]), *called):
            by_row.setdefault(one[0].check, []).append(one)
            steps.done_count += 1
    rules = (one for check in find_checks_in_use(record) for one in by_check[check])
    return [*rules, *(one for id in dict.fromkeys(row.id for row in rows) for one in by_row[id])]


def _try_commands(
    subject: Snapshot, lab: ScratchCloneRunner, rows: Sequence[CommandRow]
) -> Iterator[ResultWithFindings]:
    """A claim with AT is tried on the commit that it is about."""
    record, groups = subject.record, defaultdict[str, list[CommandRow]](list)
    about = {claim.command: claim.revision for claim in record.claims}
    for row in rows:
        groups[about.get(row.command, "")].append(row)
    if here := groups.pop("", None):
        yield from witness_rows(
            lab,
            here,
            DEFAULT_TREE_FAULTS if record.entries else {**DEFAULT_TREE_FAULTS, "a first entry": add_first_entry},
        )
    for revision, group in groups.items():
        try:
            earlier = ScratchCloneRunner(subject.snapshots.load_commit(resolve_claim_commit(subject, revision)), [])
        except CheckError as refusal:
            yield from (build_row_result(row, "unwitnessed", "", refusal.message, refusal.hint) for row in group)
        else:
            yield from witness_rows(earlier, group, DEFAULT_TREE_FAULTS)


@contextmanager
def _sealed_off(lab: ScratchCloneRunner, scratch: ScratchCheckout, base: str = "HEAD") -> Iterator[SnapshotStore]:
    """The clone as its own remote and its own base, with no network and no shell."""
    options = {"network": "offline", "command_mode": "none", "cloned_from": str(scratch.folder), "base": base}
    with lab.open_clone_snapshots(scratch, **options, is_trusted=False) as snapshots:
        yield snapshots


def _red(snapshot: Snapshot, checks: Sequence[str]) -> list[Finding]:
    """Return the findings of these checks' own rules that have the status which a fault must cause."""
    facts = gather_facts(snapshot, find_needed_facts(snapshot.record, checks))
    status_by_rule = {rule: load_rule(rule).fault_status for rule in map(get_rule_for_check, checks)}
    findings = run_rules(snapshot.record, facts, checks)
    return [finding for finding in findings if finding.status == status_by_rule.get(finding.rule)]


def _try_plant(snapshots: SnapshotStore, check: str, plant: Fault) -> ResultWithFindings:
    rule, draft, before = get_rule_for_check(check), Draft(snapshots), _red(snapshots.subject, [check])

    def missed(message: str, hint: str | None, item: Place | None = None) -> ResultWithFindings:
        finding = Finding(
            rule="witness", status="fail" if item else "pending", message=message, place=item, id=rule, hint=hint
        )
        return WitnessResult(rule, "vacuous" if item else "unwitnessed", plant.description, message), [finding]

    try:
        apply_fault(draft, plant)
        red = find_new_findings(before, _red(draft.snapshot, [check]))
    except CheckError as refusal:
        if not plant.is_entry_damaged or len(snapshots.subject.record.entries) > 1:
            return missed(f"{plant.description} could not be planted: {refusal.message}", refusal.hint)
        red = [refusal.to_finding()]  # The entry was the last of its folder, and the checker stops at that.
    if len(red) >= plant.expected_failures:
        seen = f"{len(red)} failures" if plant.expected_failures > 1 else shorten(red[0].message)
        return WitnessResult(rule, "witnessed", plant.description, seen), []
    message = f"the rule did not fail on {plant.description}"
    if items := [item for item in draft.record.config.accept if item.rule == rule and not (item.id or item.about)]:
        return missed(message, "this item of `accept` hides it; narrow it with `about` and `times`", items[0].place)
    return missed(
        message, "it needs the whole history" if snapshots.repository.is_shallow else "see that the rule holds now"
    )


def _try_caller(
    lab: ScratchCloneRunner, row: Invariant, by_check: dict[str, list[ResultWithFindings]]
) -> ResultWithFindings:
    """An invariant that only calls checks is as good as they are."""
    checks = row.command.delegated_checks
    if row.expected_exit_code != 0:
        return build_row_result(
            row, "unwitnessed", "", "it expects a check to fail, and no fault is planted to fix one"
        )
    needs_remote = any(FactKind.PUBLICATION in load_check(check).needs for check in checks)
    if row.witness and not needs_remote:  # A scratch clone has no remote to be ahead of.
        return _caller_by_its_witness(lab, row, row.witness)
    trials = [trial for check in checks for trial, _ in by_check[check]]
    if not trials:
        message = "what it calls needs the network, or has nothing to check in this record"
        return build_row_result(row, "unwitnessed", "", message, "give it a WITNESS cell, or take the row out")
    worst = max(trials, key=lambda trial: ("witnessed", "unwitnessed", "vacuous").index(trial.status))
    return build_row_result(row, worst.status, worst.fault, worst.observation)


def _caller_by_its_witness(
    lab: ScratchCloneRunner, row: Invariant, cell: WitnessCommand | CheckError
) -> ResultWithFindings:
    with lab.create_clone() as scratch:
        with _sealed_off(lab, scratch) as snapshots:
            before, base = _red(snapshots.subject, row.command.delegated_checks), str(snapshots.subject.commit)
        if settled := apply_witness_cell(lab, scratch, row, cell):
            return settled
        assert isinstance(cell, WitnessCommand)
        try:
            with _sealed_off(lab, scratch, base) as snapshots:
                red = find_new_findings(before, _red(snapshots.subject, row.command.delegated_checks))
        except CheckError as refusal:
            red = [refusal.to_finding()]
    if red:
        return build_row_result(row, "witnessed", cell.command, shorten(red[0].message))
    return build_row_result(
        row, "vacuous", cell.command, "its WITNESS did not turn it red", "fix the WITNESS", cell.place
    )
