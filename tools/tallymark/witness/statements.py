"""Show that the `stale-*` rules can fail: commit statements while they are true, and then make each one false."""

from collections.abc import Iterable, Mapping, Sequence

from tallymark.edit.changes import append_block
from tallymark.edit.draft import Draft
from tallymark.facts.gather import gather_facts
from tallymark.facts.statements.history import StatementHistory
from tallymark.git.checkout import commit_in_checkout
from tallymark.model.config import AcceptSetting
from tallymark.model.errors import CheckError
from tallymark.model.faults import FAULT_HOST_FILE, PLANTED_FOLDER, BreakStatement, Fault
from tallymark.model.findings import Finding
from tallymark.model.record import Record
from tallymark.model.rules import STALE_RULES
from tallymark.model.statements import StatementFacts
from tallymark.rules.accepted_findings import AcceptList
from tallymark.rules.loader import load_check
from tallymark.session.snapshots import SnapshotStore
from tallymark.util.globs import Glob
from tallymark.util.text import shorten
from tallymark.witness.checks import NARROW_ACCEPT_HINT, open_isolated_snapshots
from tallymark.witness.faults import apply_fault, build_faults
from tallymark.witness.results import ResultWithFindings, build_check_result
from tallymark.witness.scratch_clone import ScratchCloneRunner


def witness_statement_checks(
    runner: ScratchCloneRunner, record: Record, statements: StatementFacts, checks: Sequence[str]
) -> dict[str, list[ResultWithFindings]]:
    """Return the results of those of the checks that are about statements. They share one clone and one history."""
    faults_by_check = {check: build_faults(record, check) for check in checks if check in STALE_RULES}
    if not faults_by_check:
        return {}
    hosts = {check: _choose_host(record, statements, check) for check in faults_by_check}
    with runner.create_clone() as scratch:
        with open_isolated_snapshots(runner, scratch) as snapshots:
            commit_in_checkout(scratch.folder, snapshots.subject.commit, _plant(snapshots, faults_by_check, hosts))
        with open_isolated_snapshots(runner, scratch) as snapshots:
            history = StatementHistory(snapshots.session)
            return {
                check: [_witness_fault(snapshots, history, check, fault) for fault in faults]
                for check, faults in faults_by_check.items()
            }


def _choose_host(record: Record, statements: StatementFacts, rule: str) -> str:
    """Return a document that is searched for statements: if there is one, a document that `accept` does not cover."""
    paths = sorted(statements.documents)
    uncovered_paths = (path for path in paths if not _find_covering_item(record, rule, path))
    return next(uncovered_paths, paths[0] if paths else FAULT_HOST_FILE)


def _find_covering_item(record: Record, rule: str, path: str) -> AcceptSetting | None:
    """Return an item of `accept` that covers the rule's findings in a document, whatever they are about."""
    for item in record.config.accept:
        is_broad = item.rule == rule and not (item.id or item.about)
        if is_broad and item.path and (item.path == path or Glob(item.path).matches(path)):
            return item
    return None


def _plant(
    snapshots: SnapshotStore, faults_by_check: Mapping[str, Iterable[Fault]], hosts: Mapping[str, str]
) -> dict[str, bytes | None]:
    """Return the files that make the faults' statements, and make them true."""
    draft = Draft(snapshots)
    # A path that git ignores is never stale, and some repositories ignore all that they do not list.
    if snapshots.subject.tree.is_regular_file(".gitignore"):
        exceptions = f"!/{PLANTED_FOLDER}/\n!/{PLANTED_FOLDER}/**\n"
        draft.set_files({".gitignore": append_block(draft.read_file(".gitignore") or b"", exceptions)})
    for check, faults in faults_by_check.items():
        for fault in faults:
            assert isinstance(fault.change, BreakStatement)
            draft.set_files({path: text.encode() for path, text in fault.change.true_files.items()})
            # At the very top, no heading can make it history, and no open fence can swallow it.
            text = f"{fault.change.statement}\n\n".encode() + (draft.read_file(hosts[check]) or b"")
            draft.set_files({hosts[check]: text})
    return {change.path: change.after for change in draft.changes}


def _witness_fault(snapshots: SnapshotStore, history: StatementHistory, rule: str, fault: Fault) -> ResultWithFindings:
    """Make a planted statement false in a draft, and return a result that tells whether the rule caught it."""
    check = load_check(rule)
    draft = Draft(snapshots)
    try:
        apply_fault(draft, fault)
        findings = list(check.run(draft.record, gather_facts(draft.snapshot, check.needs, history=history)))
    except CheckError as error:
        message = f"{fault.description} could not be planted: {error.message}"
        return build_check_result(rule, fault, "unwitnessed", message, hint=error.hint)

    # Only the planted statement was still true at the last commit.
    planted = next((item for item in findings if item.stale_span and not item.stale_span.false_since), None)
    message = f"the rule did not fail on {fault.description}"
    if planted is None:
        return build_check_result(rule, fault, "unwitnessed", message, hint="see that AGENTS.md is not excluded")
    if planted.status != "fail":
        return build_check_result(rule, fault, "unwitnessed", f"{message}: {planted.message}")
    others = [finding for finding in findings if finding is not planted]
    if _count_failures(draft.record, findings) > _count_failures(draft.record, others):
        return build_check_result(rule, fault, "witnessed", shorten(planted.message))
    item = _find_covering_item(draft.record, rule, planted.path or "")
    place = item.place if item else None
    return build_check_result(rule, fault, "vacuous", message, hint=NARROW_ACCEPT_HINT, place=place)


def _count_failures(record: Record, findings: Iterable[Finding]) -> int:
    """Count the findings that still fail once `accept` is applied."""
    accept_list = AcceptList(record)
    return sum(accept_list.apply_to(finding).status == "fail" for finding in findings)
