"""Witness all the checks, claims and invariants of a record, and collect the results in a report."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from tallymark.checker import prepare_findings_for_output
from tallymark.facts.commits import resolve_claim_commit
from tallymark.facts.gather import gather_facts
from tallymark.model.errors import CheckError
from tallymark.model.facts import STATEMENT_FACTS
from tallymark.model.findings import COUNTED_KINDS, Finding, Report
from tallymark.model.ids import qualify_id
from tallymark.model.record import Record
from tallymark.model.statements import StatementFacts
from tallymark.model.witness_results import WitnessResult
from tallymark.rules.format import find_blocking_findings
from tallymark.session.snapshots import Snapshot
from tallymark.util.progress_labels import StepProgressLabel
from tallymark.witness.checks import open_isolated_snapshots, witness_check, witness_delegating_invariant
from tallymark.witness.faults import build_faults, find_checks_in_use
from tallymark.witness.reactions import CommandRow
from tallymark.witness.results import ResultWithFindings, build_note, build_row_result
from tallymark.witness.rows import DEFAULT_TREE_FAULTS, add_first_entry, witness_rows
from tallymark.witness.scratch_clone import ScratchCloneRunner
from tallymark.witness.statements import witness_statement_checks


def witness_record(subject: Snapshot) -> tuple[Report, list[WitnessResult]]:
    """Try to make each check and row of the record fail, and return the report and the lines of the witness table.

    What cannot be read cannot be witnessed, so read errors are reported as `check` would report them.
    """
    record = subject.record
    statements = gather_facts(subject, STATEMENT_FACTS.values()).statements
    has_statements = not statements.is_empty
    blocking_findings = find_blocking_findings(record, {"claim", "invariant"}, has_statements)
    findings = [finding for finding in blocking_findings if finding.status == "fail"]
    findings.extend(_report_broad_accept_items(record))
    results = []
    if (has_statements or not record.is_empty) and not record.first_blocking_finding:
        for attempt in _witness_checks_and_rows(subject, statements):
            results.append(attempt.result)
            findings.extend(attempt.findings)
    checked = dict.fromkeys(COUNTED_KINDS, 0) | {"claims": len(record.claims), "invariants": len(record.invariants)}
    report = Report(findings=prepare_findings_for_output(subject, findings), commit=subject.commit, checked=checked)
    return report, results


def _report_broad_accept_items(record: Record) -> Iterator[Finding]:
    """Yield a note for each `accept` item that would also hide future findings."""
    message = "this item of `accept` also hides what is still to come there"
    for item in record.config.accept:
        if not (item.id or item.about or item.max_findings):
            yield build_note(message, id=item.rule, place=item.place, hint="narrow it with `about` and `times`")


def _witness_checks_and_rows(subject: Snapshot, statements: StatementFacts) -> list[ResultWithFindings]:
    """Return the results of the checks in use, followed by those of the claims and invariants in the record's order."""
    record = subject.record
    # AT is cleared because such a claim runs in a clone of that commit, where it has to see the fault.
    claims = [claim._replace(revision="") for claim in record.claims]
    rows: list[CommandRow] = [*claims, *record.invariants]
    runner = ScratchCloneRunner(subject, record.claims)
    delegating_invariants = [invariant for invariant in record.invariants if invariant.command.delegated_checks]
    command_rows = [row for row in rows if row not in delegating_invariants]
    checks_in_use = find_checks_in_use(record, statements)
    delegated_checks = [check for invariant in delegating_invariants for check in invariant.command.delegated_checks]
    checks = list(dict.fromkeys([*checks_in_use, *delegated_checks]))

    progress = StepProgressLabel("the planted faults", len(checks) + len(rows))
    with subject.session.options.track_progress(progress):
        results_by_check = witness_statement_checks(runner, record, statements, checks)
        progress.done_count += len(results_by_check)
        other_checks = [check for check in checks if check not in results_by_check]
        for check, results in _witness_checks(runner, record, other_checks):
            results_by_check[check] = results
            progress.done_count += 1
        row_results = list(_witness_command_rows(subject, runner, command_rows))
        for invariant in delegating_invariants:
            row_results.append(witness_delegating_invariant(runner, invariant, results_by_check))
        progress.done_count += len(row_results)

    check_results = [attempt for check in checks_in_use for attempt in results_by_check[check]]
    return [*check_results, *_sort_by_row(row_results, rows)]


def _witness_checks(
    runner: ScratchCloneRunner, record: Record, checks: Sequence[str]
) -> Iterator[tuple[str, list[ResultWithFindings]]]:
    """Yield each check with the results of its faults, which are planted in drafts of one clone."""
    if not checks:
        return
    with runner.create_clone() as scratch, open_isolated_snapshots(runner, scratch) as snapshots:
        for check in checks:
            yield check, [witness_check(snapshots, check, fault) for fault in build_faults(record, check)]


def _sort_by_row(results: Sequence[ResultWithFindings], rows: Sequence[CommandRow]) -> list[ResultWithFindings]:
    """Put the results in the order of the rows. Rows that share an id are listed together."""
    results_by_id: dict[str, list[ResultWithFindings]] = {qualify_id(row.id, row.key): [] for row in rows}
    for attempt in results:
        results_by_id[attempt.result.check].append(attempt)
    return [attempt for group in results_by_id.values() for attempt in group]


def _witness_command_rows(
    subject: Snapshot, runner: ScratchCloneRunner, rows: Sequence[CommandRow]
) -> Iterator[ResultWithFindings]:
    """Yield the results of rows that run a command or a query. A claim with AT is tried on the commit that it names."""
    record = subject.record
    revision_by_command = {claim.command: claim.revision for claim in record.claims}
    rows_by_revision: dict[str, list[CommandRow]] = defaultdict(list)
    for row in rows:
        rows_by_revision[revision_by_command.get(row.command, "")].append(row)
    if current_rows := rows_by_revision.pop("", None):
        faults = DEFAULT_TREE_FAULTS
        if not record.entries:
            faults = {**faults, "a first entry": add_first_entry}
        yield from witness_rows(runner, current_rows, faults)
    for revision, revision_rows in rows_by_revision.items():
        try:
            snapshot = subject.snapshots.load_commit(resolve_claim_commit(subject, revision))
            revision_runner = ScratchCloneRunner(snapshot, claims=[])
        except CheckError as error:
            for row in revision_rows:
                yield build_row_result(row, "unwitnessed", error.message, hint=error.hint)
        else:
            yield from witness_rows(revision_runner, revision_rows, DEFAULT_TREE_FAULTS)
