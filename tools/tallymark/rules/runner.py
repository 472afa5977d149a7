"""Run the chosen checks on a record and its facts."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

from tallymark.model.facts import Facts
from tallymark.model.findings import COUNTED_KINDS, Finding, Place
from tallymark.model.record import Record
from tallymark.model.rules import get_rule_for_check
from tallymark.rules.accepted_findings import AcceptList
from tallymark.rules.format import find_blocking_findings
from tallymark.rules.invariant import check_delegated, find_delegating_invariants
from tallymark.rules.loader import load_check, load_rule


def run_rules(record: Record, facts: Facts, checks: Sequence[str]) -> list[Finding]:
    """Run the named checks and return their findings, with the `accept` setting applied.

    Each finding is returned once, even if an invariant calls a check that is also run directly.
    """
    accept_list = AcceptList(record)
    findings_by_check = {
        name: list(map(accept_list.apply_to, load_check(name).run(record, facts)))
        for name in record.add_delegated_checks(checks)
    }
    rule_names = set(map(get_rule_for_check, findings_by_check))
    blocking_findings = find_blocking_findings(record, rule_names, has_statements=not facts.statements.is_empty)
    # The callers of a finding are the places of the invariants that call its check and expect exit 0.
    callers_by_finding: dict[Finding, list[Place]] = {
        accept_list.apply_to(finding): [] for finding in blocking_findings
    }
    callers_by_finding |= {finding: [] for name in checks for finding in findings_by_check[name]}
    if "invariant" in checks:
        for invariant in find_delegating_invariants(record, facts):
            for finding in check_delegated(invariant, findings_by_check):
                callers_by_finding[accept_list.apply_to(finding)] = []
            if invariant.expected_exit_code != 0:
                continue
            for name in invariant.command.delegated_checks:
                for finding in findings_by_check[name]:
                    callers_by_finding.setdefault(finding, []).append(invariant.command.place)
    return [
        *_link_to_callers(callers_by_finding),
        *accept_list.report_unused_items(facts, checks_run=findings_by_check, findings=callers_by_finding),
    ]


def _link_to_callers(callers_by_finding: Mapping[Finding, list[Place]]) -> Iterator[Finding]:
    """Yield each finding, with the invariants that it breaks added to its related places.

    A finding that has no place of its own is placed at the first of those invariants.
    """
    for finding, callers in callers_by_finding.items():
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
