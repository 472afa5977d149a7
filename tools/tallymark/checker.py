"""One check from end to end: read the tree, parse it once, gather facts, judge."""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from tallymark.facts.gather import gather
from tallymark.facts.session import Snapshot, open_session
from tallymark.model.checks import NOT_BUILT, RULES, checks_of, not_built
from tallymark.model.document import Source
from tallymark.model.findings import STATUSES, Finding, Refusal, Report, crash
from tallymark.model.layout import SETTINGS
from tallymark.model.options import Options
from tallymark.reading.files import text_of
from tallymark.rules.judge import counts, judge, with_delegated


def run_check(folder: Path, options: Options) -> Report:
    """Never raises for what it meets: a check that cannot run is a finding of the rule `error`."""

    def run() -> Report:
        checks = chosen(options)
        with open_session(folder, options) as session:
            return check_snapshot(session.subject, checks, options.strict)

    return reporting(run)


def reporting(run: Callable[[], Report]) -> Report:
    try:
        return run()
    except Refusal as refusal:
        return Report((refusal.finding(),))
    except Exception as error:  # noqa: BLE001 - a crash must still be exit 1, and JSON where that was asked for
        return Report((crash(error).finding(),))


def chosen(options: Options) -> list[str]:
    checks = [*checks_of(options.only), *options.checks]
    if lacking := next((name for name in checks if name in NOT_BUILT), None):
        raise not_built(lacking)
    return checks or list(checks_of(RULES))


def check_snapshot(snapshot: Snapshot, checks: list[str], strict: bool) -> Report:
    try:
        record = snapshot.record
    except Refusal as refusal:
        return Report((_with_source(refusal.finding(), snapshot),), snapshot.commit)
    facts = gather(snapshot, with_delegated(record, checks))
    findings = judge(record, facts, checks)
    if strict:
        findings = list(map(_strictly, findings))
    findings.sort(
        key=lambda found: (STATUSES.index(found.status), found.path or "", found.line or 0, found.column or 0)
    )
    sources = {path: document.source for path, document in record.documents.items()}
    sources[SETTINGS] = Source(SETTINGS, record.config.text)
    for index, finding in enumerate(findings):
        if finding.path and finding.line and finding.path in sources:
            findings[index] = replace(finding, source=sources[finding.path].lines[finding.line - 1])
    return Report(tuple(findings), snapshot.commit, counts(record, facts, checks), facts.base.commit)


def _strictly(finding: Finding) -> Finding:
    if finding.status not in ("pending", "skip"):
        return finding
    return replace(finding, status="fail", message=f"{finding.message} ({finding.status}, which --strict fails)")


def _with_source(finding: Finding, snapshot: Snapshot) -> Finding:
    """With its line of tallymark.yaml, where it has one."""
    if finding.path != SETTINGS or not finding.line:
        return finding
    lines = text_of(snapshot.tree.read(snapshot.tree.locate(SETTINGS))).split("\n")
    return replace(finding, source=lines[finding.line - 1])
