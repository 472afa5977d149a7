"""Give one finding for one cause, where several rules or several places would report it."""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace

from tallymark.model.findings import Finding, IdRange
from tallymark.model.ids import IdKey, parse_id
from tallymark.util.text import format_count


def merge_shared_causes(findings: Sequence[Finding]) -> list[Finding]:
    """Return the findings, with those that follow from one bad link or one missing entry merged.

    A failure is only ever merged into another failure of the same run. So a rule that runs alone, or an `accept` item
    for the first finding, hides nothing.
    """
    if not any(finding.link_target or finding.missing_id for finding in findings):
        return list(findings)
    return _merge_missing_ids(_merge_links(findings))


def _merge_links(findings: Iterable[Finding]) -> list[Finding]:
    """Keep one rule's findings for each bad link: the first of `link`, `reference` and `supersede` that fails."""
    kept = []
    findings_by_link: defaultdict[tuple[str | None, str], list[Finding]] = defaultdict(list)
    for finding in findings:
        target = finding.about if finding.rule == "link" else finding.link_target
        if target and finding.status in ("fail", "note"):
            findings_by_link[finding.path, target].append(finding)
        else:
            kept.append(finding)
    for group in findings_by_link.values():
        first = min(group, key=lambda finding: (finding.status != "fail", finding.rule))
        others = [finding for finding in group if finding.rule != first.rule]
        detail = next((finding.message for finding in others if finding.status == "fail"), None)
        for finding in group:
            if finding.rule == first.rule == "link":
                kept.append(finding if finding.detail or finding.edits else replace(finding, detail=detail))
            elif (finding.rule, finding.status) == (first.rule, first.status):
                kept.append(finding)
    return kept


def _merge_missing_ids(findings: Sequence[Finding]) -> list[Finding]:
    """Merge the failures for the places that name a missing entry into that of `numbering`, or else the first.

    Their places become its related places. The notes for such places become one note.
    """
    gaps_by_range = {gap.missing_range: gap for gap in reversed(findings) if gap.missing_range and gap.status == "fail"}
    ranges = _drop_inner_ranges(gaps_by_range)
    followers: dict[Finding, list[Finding]] = {}
    first_by_cause: dict[tuple[str, IdKey], Finding] = {}
    kept = []
    for finding in sorted(findings, key=_get_precedence):
        if finding.status not in ("fail", "note") or not finding.missing_id:
            kept.append(finding)
            continue
        key = parse_id(finding.missing_id)
        if (finding.status, key) not in first_by_cause:
            missing_range = _find_range(ranges, key._replace(letter="")) if finding.status == "fail" else None
            first_by_cause[finding.status, key] = gaps_by_range[missing_range] if missing_range else finding
        first = first_by_cause[finding.status, key]
        if first is finding:
            kept.append(finding)
        else:
            followers.setdefault(first, []).append(finding)
    return [_add_places(finding, followers[finding]) if finding in followers else finding for finding in kept]


def _get_precedence(finding: Finding) -> tuple[bool, bool]:
    """Return a sort key that puts a relation to a missing entry before the mere mentions of it."""
    return bool(finding.missing_id), bool(finding.missing_id) and finding.rule != "supersede"


def _drop_inner_ranges(ranges: Iterable[IdRange]) -> list[IdRange]:
    """Return the ranges in order, without those that lie within an earlier one, as an index line may within a gap."""
    outer_ranges: list[IdRange] = []
    for first, last in sorted(ranges):
        if not outer_ranges or last > outer_ranges[-1][1]:
            outer_ranges.append((first, last))
    return outer_ranges


def _find_range(ranges: Sequence[IdRange], key: IdKey) -> IdRange | None:
    index = bisect_right(ranges, key, key=lambda each: each[0])
    return ranges[index - 1] if index and key <= ranges[index - 1][1] else None


def _add_places(finding: Finding, followers: Sequence[Finding]) -> Finding:
    places = [follower.place for follower in followers if follower.place]
    other = "other " if finding.missing_id else ""
    detail = f"it is named in {format_count(len(places), f'{other}place')}"
    return replace(finding, related=(*finding.related, *places), detail=finding.detail or detail)
