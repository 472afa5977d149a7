"""Run one check from end to end: read the tree, parse it once, gather facts, and run the rules."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace
from functools import cache, partial
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING

from tallymark.model import limits
from tallymark.model.errors import CheckError, wrap_unexpected_error
from tallymark.model.findings import Finding, Report, sort_findings
from tallymark.model.options import Options
from tallymark.model.paths import CONFIG_PATH
from tallymark.model.rules import DEFAULT_CHECKS, list_checks_for_rules
from tallymark.session.snapshots import Snapshot, open_snapshots
from tallymark.system.pools import HostLimitedPool
from tallymark.util.secret_detectors import mask_secrets

if TYPE_CHECKING:
    from tallymark.model.document import Document
    from tallymark.model.facts import Facts


def run_check(folder: Path, options: Options) -> Report:
    """Check the repository that contains `folder`, and return the report.

    If the check cannot run, the report has a finding of the rule `error`, and no exception is raised.
    """

    def run() -> Report:
        checks = select_checks(options)
        # Imports take half the time of a small check, so the parser is imported while git is still answering.
        parser_import = HostLimitedPool(size=1, max_per_host=1).submit(partial(import_module, "tallymark.parse.loader"))
        with open_snapshots(folder, options) as snapshots:
            snapshots.subject.prefetch_git_data()
            parser_import.wait_for_result()
            return check_snapshot(snapshots.subject, checks, options.strict)

    return run_reporting_errors(run)


def run_reporting_errors(run: Callable[[], Report]) -> Report:
    """Call `run` and return its report. If it raises, return a report with the exception as its only finding."""
    try:
        return run()
    except CheckError as error:
        return Report((error.to_finding(),))
    except Exception as error:  # noqa: BLE001 - a crash must still be exit 1, and JSON where that was asked for
        return Report((wrap_unexpected_error(error).to_finding(),))


def select_checks(options: Options) -> list[str]:
    """Return the names of the checks that the options ask for, or the default checks if they ask for none."""
    return [*list_checks_for_rules(options.only), *options.checks] or list(DEFAULT_CHECKS)


def check_snapshot(snapshot: Snapshot, checks: list[str], strict: bool) -> Report:
    """Run the checks on a snapshot, and return a report that is cut off after MAX_FINDINGS findings."""
    report, _ = check_snapshot_with_facts(snapshot, checks, strict, max_findings=limits.MAX_FINDINGS)
    return report


def check_snapshot_with_facts(
    snapshot: Snapshot, checks: list[str], strict: bool, max_findings: int | None = None
) -> tuple[Report, "Facts | None"]:
    """Run the checks on a snapshot, and return the report and the facts that were gathered for it.

    The facts are None if the record could not be read.
    """
    from tallymark.facts.command_runner import CommandRunner
    from tallymark.model.facts import FactKind

    try:
        record = snapshot.record
    except CheckError as error:
        finding = _attach_config_line(error.to_finding(), snapshot)
        return Report(findings=(finding,), commit=snapshot.commit), None

    # The imports below are spread out so that the shell commands can run while the modules load.
    runner = CommandRunner(snapshot)
    if set(DEFAULT_CHECKS) <= set(checks):
        # A full check runs the command of every claim and invariant, so they can all start now.
        runner.start_commands([*record.claims, *record.invariants])
    from tallymark.rules.loader import find_needed_facts

    needs = find_needed_facts(record, checks)
    runner.start_commands(runner.select_rows(needs))
    from tallymark.facts.gather import gather_facts
    from tallymark.rules.runner import count_checked, run_rules
    from tallymark.rules.shared_causes import merge_shared_causes

    facts = gather_facts(snapshot, needs, runner=runner)
    findings = merge_shared_causes(run_rules(record, facts, checks))
    if strict:
        findings = list(map(apply_strict_mode, findings))
    if max_findings and len(findings) > max_findings:
        findings = _truncate_findings(findings, max_findings)
    use_widest_scope = FactKind.WIDEST_LEAKS in facts.leak_searches
    report = Report(
        findings=prepare_findings_for_output(snapshot, findings, use_widest_scope, facts.other_documents),
        commit=snapshot.commit,
        checked=count_checked(record, facts, checks),
        base=facts.base.commit,
    )
    return report, facts


def prepare_findings_for_output(
    snapshot: Snapshot,
    findings: Iterable[Finding],
    use_widest_scope: bool = False,
    other_documents: Mapping[str, "Document"] = {},
) -> tuple[Finding, ...]:
    """Return the findings sorted, with their source lines attached and their secrets masked."""
    from tallymark.facts.leaks import LeakSearcher

    record = snapshot.record
    scope = snapshot.config.disclosure
    if use_widest_scope:
        scope = scope.widen()
    searcher = LeakSearcher(scope, snapshot.config.timeout, record)
    documents = {**other_documents, **record.documents}
    text_by_path = {path: document.source.text for path, document in documents.items()}
    text_by_path[CONFIG_PATH] = record.config.text

    @cache
    def get_masked_lines(path: str) -> list[str]:
        # The whole file is masked at once, because a private key spans several lines.
        return searcher.mask_text(text_by_path[path]).split("\n")

    prepared = []
    for finding in map(searcher.mask_finding, findings):
        if finding.line and finding.path in text_by_path:
            finding = replace(finding, source=get_masked_lines(finding.path)[finding.line - 1])
        prepared.append(finding)
    return sort_findings(prepared)


def apply_strict_mode(finding: Finding) -> Finding:
    """Turn a pending or skipped finding into a failure, and return any other unchanged."""
    if finding.status not in ("pending", "skip"):
        return finding
    return replace(finding, status="fail", message=f"{finding.message} ({finding.status}, which --strict fails)")


def _truncate_findings(findings: list[Finding], limit: int) -> list[Finding]:
    """Return the `limit` most severe findings, and a note that counts the rest."""
    message = f"{len(findings) - limit:,} more findings, none more severe than these, are past the limit of {limit:,}"
    note = Finding(rule="format", status="note", message=message, hint="fix these, and run again")
    return [*sort_findings(findings)[:limit], note]


def _attach_config_line(finding: Finding, snapshot: Snapshot) -> Finding:
    """Return the finding with its source line if it points at a line of tallymark.yaml, and unchanged otherwise."""
    from tallymark.parse.files import decode_text

    if finding.path != CONFIG_PATH or not finding.line:
        return finding
    content = snapshot.tree.read(snapshot.tree.require_tracked_file(CONFIG_PATH))
    lines = mask_secrets(decode_text(content)).split("\n")
    return replace(finding, source=lines[finding.line - 1])
