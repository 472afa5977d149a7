"""One check from end to end: read the tree, parse it once, gather facts, judge."""

from collections.abc import Callable, Iterable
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
    from tallymark.model.facts import Facts


def run_check(folder: Path, options: Options) -> Report:
    """Never raises for what it meets: a check that cannot run is a finding of the rule `error`."""

    def run() -> Report:
        checks = select_checks(options)
        # Importing is half of a small check, so it fills the time in which git and the shell commands answer.
        readers = HostLimitedPool(1, 1).submit(partial(import_module, "tallymark.parse.loader"))
        with open_snapshots(folder, options) as snapshots:
            snapshots.subject.prefetch_git_data()
            readers.wait_for_result()
            return check_snapshot(snapshots.subject, checks, options.strict)

    return run_reporting_errors(run)


def run_reporting_errors(run: Callable[[], Report]) -> Report:
    try:
        return run()
    except CheckError as refusal:
        return Report((refusal.to_finding(),))
    except Exception as error:  # noqa: BLE001 - a crash must still be exit 1, and JSON where that was asked for
        return Report((wrap_unexpected_error(error).to_finding(),))


def select_checks(options: Options) -> list[str]:
    return [*list_checks_for_rules(options.only), *options.checks] or list(DEFAULT_CHECKS)


def check_snapshot(snapshot: Snapshot, checks: list[str], strict: bool) -> Report:
    return check_snapshot_with_facts(snapshot, checks, strict, limits.MAX_FINDINGS)[0]


def check_snapshot_with_facts(
    snapshot: Snapshot, checks: list[str], strict: bool, max_findings: int | None = None
) -> tuple[Report, "Facts | None"]:
    """The report, and the facts that it rests on unless the record could not be read."""
    from tallymark.facts.command_runner import CommandRunner
    from tallymark.model.facts import FactKind

    try:
        record = snapshot.record
    except CheckError as refusal:
        return Report((_with_source(refusal.to_finding(), snapshot),), snapshot.commit), None
    runner = CommandRunner(snapshot)
    if set(DEFAULT_CHECKS) <= set(checks):
        # A full check needs every row, so the shell commands can run while the rules are imported.
        runner.start_commands([*record.claims, *record.invariants])
    from tallymark.rules.loader import find_needed_facts

    needs = find_needed_facts(record, checks)
    runner.start_commands(runner.select_rows(needs))
    from tallymark.facts.gather import gather_facts
    from tallymark.rules.runner import count_checked, run_rules

    facts = gather_facts(snapshot, needs, runner=runner)
    findings = run_rules(record, facts, checks)
    if strict:
        findings = list(map(apply_strict_mode, findings))
    if max_findings and len(findings) > max_findings:
        message = (
            f"{len(findings) - max_findings:,} more findings, none more severe than these, are past the limit of "
            f"{max_findings:,}"
        )
        findings = [
            *sort_findings(findings)[:max_findings],
            Finding(rule="format", status="note", message=message, hint="fix these, and run again"),
        ]
    shown = prepare_findings_for_output(
        snapshot, findings, use_widest_scope=FactKind.WIDEST_LEAKS in facts.leak_searches
    )
    return Report(shown, snapshot.commit, count_checked(record, facts, checks), facts.base.commit), facts


def prepare_findings_for_output(
    snapshot: Snapshot, findings: Iterable[Finding], use_widest_scope: bool = False
) -> tuple[Finding, ...]:
    """In order, each with its line, and masked. A file is masked whole, since a private key runs over lines."""
    from tallymark.facts.leaks import LeakSearcher

    record, scope = snapshot.record, snapshot.config.disclosure
    searcher = LeakSearcher(scope.widen() if use_widest_scope else scope, snapshot.config.timeout, record)
    texts = {path: document.source.text for path, document in record.documents.items()} | {
        CONFIG_PATH: record.config.text
    }
    lines = cache(lambda path: searcher.mask_text(texts[path]).split("\n"))
    shown = [
        replace(found, source=lines(found.path)[found.line - 1]) if found.line and found.path in texts else found
        for found in map(searcher.mask_finding, findings)
    ]
    return sort_findings(shown)


def apply_strict_mode(finding: Finding) -> Finding:
    if finding.status not in ("pending", "skip"):
        return finding
    return replace(finding, status="fail", message=f"{finding.message} ({finding.status}, which --strict fails)")


def _with_source(finding: Finding, snapshot: Snapshot) -> Finding:
    """With its line of tallymark.yaml, where it has one."""
    from tallymark.parse.files import decode_text

    if finding.path != CONFIG_PATH or not finding.line:
        return finding
    lines = mask_secrets(decode_text(snapshot.tree.read(snapshot.tree.require_tracked_file(CONFIG_PATH)))).split("\n")
    return replace(finding, source=lines[finding.line - 1])
