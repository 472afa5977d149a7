"""Give one finding for one cause, where several rules or several places would report it."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace

from tallymark.model.findings import Finding
from tallymark.model.ids import IdKey, parse_id
from tallymark.util.text import format_count


def merge_shared_causes(findings: Sequence[Finding]) -> list[Finding]:
    """Return the findings, with those that follow from one bad link or one missing entry merged.

    A failure is only ever merged into another failure of the same run, and its place stays among that one's related
    places. So a rule that runs alone, or an `accept` item for the first finding, hides nothing.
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

    The notes for such places become one note.
    """
    absences = [finding for finding in findings if _read_absent_range(finding)]
    followers: dict[Finding, list[Finding]] = {}
    first_by_cause: dict[tuple[str, IdKey], Finding] = {}
    kept = []
    for finding in sorted(findings, key=_get_precedence):
        if finding.status not in ("fail", "note") or not finding.missing_id:
            kept.append(finding)
            continue
        key = parse_id(finding.missing_id)
        if (finding.status, key) not in first_by_cause:
            gaps = (absence for absence in absences if finding.status == "fail" and _covers(absence, key))
            first_by_cause[finding.status, key] = next(gaps, finding)
        first = first_by_cause[finding.status, key]
        if first is finding:
            kept.append(finding)
        else:
            followers.setdefault(first, []).append(finding)
    return [_add_places(finding, followers[finding]) if finding in followers else finding for finding in kept]


def _get_precedence(finding: Finding) -> tuple[bool, bool]:
    """Return a sort key that puts a relation to a missing entry before the mere mentions of it."""
    return bool(finding.missing_id), bool(finding.missing_id) and finding.rule != "supersede"


def _read_absent_range(finding: Finding) -> tuple[IdKey, IdKey] | None:
    """Return the first and the last id that a failure of `numbering` reports as missing, or None for any other."""
    if finding.rule != "numbering" or finding.status != "fail" or not finding.id:
        return None
    about = finding.about or ""
    if about.startswith("up to "):
        return parse_id(finding.id), parse_id(about.removeprefix("up to "))
    return (parse_id(finding.id), parse_id(finding.id)) if about == "index" else None


def _covers(absence: Finding, key: IdKey) -> bool:
    absent_range = _read_absent_range(absence)
    return absent_range is not None and absent_range[0] <= key._replace(letter="") <= absent_range[1]


def _add_places(finding: Finding, followers: Sequence[Finding]) -> Finding:
    places = [follower.place for follower in followers if follower.place]
    other = "other " if finding.missing_id else ""
    detail = f"it is named in {format_count(len(places), f'{other}place')}"
    return replace(finding, related=(*finding.related, *places), detail=finding.detail or detail)
