"""One check from end to end: read the tree, parse it once, gather facts, judge."""

from collections.abc import Callable, Iterable
from dataclasses import replace
from functools import cache, partial
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING

from tallymark.model import limits
from tallymark.model.errors import Refusal, crash
from tallymark.model.findings import Finding, Report, in_order
from tallymark.model.options import Options
from tallymark.model.paths import SETTINGS
from tallymark.model.rules import RULES, checks_of
from tallymark.session.session import Snapshot, open_session
from tallymark.system.pools import Pool
from tallymark.util.secret_detectors import masked

if TYPE_CHECKING:
    from tallymark.model.facts import Facts


def run_check(folder: Path, options: Options) -> Report:
    """Never raises for what it meets: a check that cannot run is a finding of the rule `error`."""

    def run() -> Report:
        checks = chosen(options)
        # Importing is half of a small check, so it fills the time in which git and the shell commands answer.
        readers = Pool(1, 1).submit(partial(import_module, "tallymark.parse.loader"))
        with open_session(folder, options) as session:
            session.subject.ask_ahead()
            readers.result()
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
    return [*checks_of(options.only), *options.checks] or list(checks_of(RULES))


def check_snapshot(snapshot: Snapshot, checks: list[str], strict: bool) -> Report:
    return examine(snapshot, checks, strict, limits.FINDINGS)[0]


def examine(
    snapshot: Snapshot, checks: list[str], strict: bool, most: int | None = None
) -> tuple[Report, "Facts | None"]:
    """The report, and the facts that it rests on unless the record could not be read."""
    from tallymark.facts.command_runner import Runner

    try:
        record = snapshot.record
    except Refusal as refusal:
        return Report((_with_source(refusal.finding(), snapshot),), snapshot.commit), None
    needed, runner = record.with_delegated(checks), Runner(snapshot)
    runner.start(runner.rows_for(needed))
    from tallymark.facts.gather import gather
    from tallymark.rules.runner import counts, judge

    facts = gather(snapshot, needed, runner=runner)
    findings = judge(record, facts, checks)
    if strict:
        findings = list(map(strictly, findings))
    if most and len(findings) > most:
        message = f"{len(findings) - most:,} more findings, none graver than these, are past the limit of {most:,}"
        findings = [*in_order(findings)[:most], Finding("format", "note", message, hint="mend these, and run again")]
    shown = presentable(snapshot, findings, widely="secrets" in facts.searches)
    return Report(shown, snapshot.commit, counts(record, facts, checks), facts.base.commit), facts


def presentable(snapshot: Snapshot, findings: Iterable[Finding], widely: bool = False) -> tuple[Finding, ...]:
    """In order, each with its line, and masked. A file is masked whole, since a private key runs over lines."""
    from tallymark.facts.leaks import Searcher

    record, scope = snapshot.record, snapshot.config.disclosure
    searcher = Searcher(scope.widest() if widely else scope, snapshot.config.timeout, record)
    texts = {path: document.source.text for path, document in record.documents.items()} | {SETTINGS: record.config.text}
    lines = cache(lambda path: searcher.masked(texts[path]).split("\n"))
    shown = [
        replace(found, source=lines(found.path)[found.line - 1]) if found.line and found.path in texts else found
        for found in map(searcher.without_leaks, findings)
    ]
    return in_order(shown)


def strictly(finding: Finding) -> Finding:
    if finding.status not in ("pending", "skip"):
        return finding
    return replace(finding, status="fail", message=f"{finding.message} ({finding.status}, which --strict fails)")


def _with_source(finding: Finding, snapshot: Snapshot) -> Finding:
    """With its line of tallymark.yaml, where it has one."""
    from tallymark.parse.files import text_of

    if finding.path != SETTINGS or not finding.line:
        return finding
    lines = masked(text_of(snapshot.tree.read(snapshot.tree.locate(SETTINGS)))).split("\n")
    return replace(finding, source=lines[finding.line - 1])
