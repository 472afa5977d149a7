"""Running the chosen checks on a record and its facts."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace

from tallymark.model.facts import Facts
from tallymark.model.findings import COUNTED_KINDS, Finding, Place
from tallymark.model.record import Record
from tallymark.model.repositories import CitedRepository
from tallymark.model.rules import get_rule_for_check
from tallymark.rules import (
    append_only,
    citation,
    claim,
    disclosure,
    evidence,
    fields,
    format,
    invariant,
    link,
    marker,
    numbering,
    pin,
    published,
    receipt,
    reference,
    seal,
    supersede,
    unbound_count,
)
from tallymark.rules.accepted_findings import AcceptList
from tallymark.rules.evidence_support import find_active_verdicts
from tallymark.rules.reviews import find_agent_reviews

_CHECKS: Mapping[str, Callable[[Record, Facts], Iterable[Finding]]] = {
    "format": format.check,
    "sections": format.check_sections,
    "required-sections": format.check_required_sections,
    "claim": claim.check,
    "invariant": invariant.check,
    "marker": marker.check,
    "evidence": evidence.check,
    "seal": seal.check,
    "disclosure": disclosure.check,
    "secrets": disclosure.check_secrets,
    "unbound-count": unbound_count.check,
    "fields": fields.check,
    "required-fields": fields.check_required_fields,
    "numbering": numbering.check,
    "reference": reference.check,
    "supersede": supersede.check,
    "citation": citation.check,
    "pin": pin.check,
    "page-pin": pin.check_pages,
    "link": link.check,
    "external-link": link.check_external,
    "receipt": receipt.check,
    "frozen-receipts": receipt.check_frozen,
    "published": published.check,
    "append-only": append_only.check,
}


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
    check, _, series = name.partition(":")
    return list(numbering.check_series(record, facts, series) if series else _CHECKS[check](record, facts))


def _with_callers(findings: Mapping[Finding, list[Place]]) -> Iterator[Finding]:
    """A failure points at the invariants that it breaks. One with no place of its own stands at the first."""
    for finding, callers in findings.items():
        if callers and finding.status != "note" and finding.rule != "published":
            if finding.place is None:
                finding = replace(finding, place=callers.pop(0))
            finding = replace(finding, related=(*finding.related, *callers))
        yield finding


def count_checked(record: Record, facts: Facts, checks: Sequence[str]) -> dict[str, int]:
    """How many things of each kind the checks looked at."""
    ran = set(record.add_delegated_checks(checks))
    cited = [found for found in facts.citation_set.citations if found.mentions and "citation" in ran]
    relations = supersede.group_relation_ends(record).values() if "supersede" in ran else ()
    return dict.fromkeys(COUNTED_KINDS, 0) | {
        "entries": len(record.entries),
        "claims": len(record.claims) if "claim" in ran else 0,
        "invariants": len(record.invariants) if "invariant" in ran else 0,
        "assertions": len(record.assertions) if "evidence" in ran else 0,
        "verdicts": len(find_active_verdicts(record)) if "evidence" in ran else 0,
        "seals": len(record.seals) if "seal" in ran else 0,
        "receipts": len(facts.receipts.ids) if "receipt" in ran else 0,
        "reviews": len(find_agent_reviews(record, facts.receipts)) if "receipt" in ran else 0,
        "markers": len(record.markers) if "marker" in ran else 0,
        "citations": len(cited),
        "repositories": len(
            {found.repository.normalized_address for found in cited if isinstance(found.repository, CitedRepository)}
        ),
        "relations": sum(any(end.kind == "stated" for end in ends) for ends in relations),
        "pins": len(facts.pin_lookups),
        "links": len(facts.link_targets)
        + sum(found.target in facts.external_link_results for found in record.external_links),
    }
