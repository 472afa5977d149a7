"""Running the chosen checks on a record and its facts."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

from tallymark.model.facts import Facts
from tallymark.model.findings import COUNTED_KINDS, Finding, Place
from tallymark.model.record import Record
from tallymark.model.rules import get_rule_for_check
from tallymark.rules import format, invariant
from tallymark.rules.accepted_findings import AcceptList
from tallymark.rules.loader import load_check, load_rule


def run_rules(record: Record, facts: Facts, checks: Sequence[str]) -> list[Finding]:
    """Each finding once, also where an invariant calls a check that runs anyway."""
    accepted = AcceptList(record)
    results = {
        name: list(map(accepted.apply_to, _run(record, facts, name))) for name in record.add_delegated_checks(checks)
    }
    rules = set(map(get_rule_for_check, results))
    findings: dict[Finding, list[Place]] = {
        accepted.apply_to(finding): [] for finding in format.find_blocking_findings(record, rules)
    }
    findings |= {finding: [] for name in checks for finding in results[name]}
    for row in invariant.find_delegating_invariants(record, facts) if "invariant" in checks else ():
        findings |= {accepted.apply_to(finding): [] for finding in invariant.check_delegated(row, results)}
        for finding in (
            (found for name in row.command.delegated_checks for found in results[name])
            if row.expected_exit_code == 0
            else ()
        ):
            findings.setdefault(finding, []).append(row.command.place)
    return [*_with_callers(findings), *accepted.report_unused_items(facts, results, findings)]


def _run(record: Record, facts: Facts, name: str) -> list[Finding]:
    return list(load_check(name).run(record, facts))


def _with_callers(findings: Mapping[Finding, list[Place]]) -> Iterator[Finding]:
    """A failure points at the invariants that it breaks. One with no place of its own stands at the first."""
    for finding, callers in findings.items():
        if callers and finding.status != "note" and finding.rule != "published":
            if finding.place is None:
                finding = replace(finding, place=callers.pop(0))
            finding = replace(finding, related=(*finding.related, *callers))
        yield finding


def count_checked(record: Record, facts: Facts, checks: Sequence[str]) -> dict[str, int]:
    """Return how many things of each kind the checks looked at. The documented kinds come first, even if 0."""
    checked = dict.fromkeys(COUNTED_KINDS, 0) | {"entries": len(record.entries)}
    rule_names = dict.fromkeys(map(get_rule_for_check, record.add_delegated_checks(checks)))
    for rule in map(load_rule, rule_names):
        if rule.count_checked:
            for kind, count in rule.count_checked(record, facts).items():
                checked[kind] = checked.get(kind, 0) + count
    return checked
