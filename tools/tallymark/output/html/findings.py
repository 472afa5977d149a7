"""The page's findings. They are grouped by rule, so that many findings of one rule do not bury those of another."""

from collections import defaultdict
from collections.abc import Sequence

from tallymark.model.findings import Finding
from tallymark.model.rules import RULE_SUMMARIES
from tallymark.output.html.markup import (
    Markup,
    render_collapsed,
    render_collapsible_list,
    render_section,
    render_status_pill,
    tag,
)
from tallymark.output.html.prose import render_inline
from tallymark.output.text import excerpt_line, format_path_and_line
from tallymark.util.text import format_count

_SECTION_TITLES = {"fail": "What does not hold", "pending": "What is not confirmed yet", "skip": "What was left out"}
_MAX_EXPANDED_FINDINGS = 3  # If there are more, each shows only its message until it is opened.
_VISIBLE_FINDINGS_PER_RULE = 3


def render_finding_sections(findings: Sequence[Finding]) -> list[Markup]:
    """Return a section for each status that has findings. Notes come last, and are collapsed."""
    sections = []
    for status, title in _SECTION_TITLES.items():
        if matching := [finding for finding in findings if finding.status == status]:
            sections.append(render_section(status, title, render_findings_by_rule(matching)))
    if notes := [finding for finding in findings if finding.status == "note"]:
        sections.append(render_collapsed(format_count(len(notes), "note"), render_findings_by_rule(notes)))
    return sections


def render_findings_by_rule(findings: Sequence[Finding]) -> list[Markup]:
    """Return a box for each combination of status and rule, in order of first appearance."""
    is_expanded = len(findings) <= _MAX_EXPANDED_FINDINGS
    items_by_group: defaultdict[tuple[str, str], list[Markup]] = defaultdict(list)
    for finding in findings:
        items_by_group[finding.status, finding.rule].append(_render_finding(finding, is_expanded))
    return [_render_rule_box(status, rule, items) for (status, rule), items in items_by_group.items()]


def render_finding_messages(findings: Sequence[Finding]) -> list[Markup]:
    """Return only the messages, to be shown beside the entry or row that they are about."""
    return [tag(f"p.why.{finding.status}", render_inline(finding.message)) for finding in findings]


def _render_rule_box(status: str, rule: str, items: Sequence[Markup]) -> Markup:
    count = f" × {len(items):,}" if len(items) > 1 else ""
    rule_summary = tag("span.hint", f"The rule: {RULE_SUMMARIES[rule]}.")
    heading = tag("h3", render_status_pill(status), f" {rule}{count} ", rule_summary)
    item_list = render_collapsible_list("ul", items, visible_count=_VISIBLE_FINDINGS_PER_RULE)
    return tag(f"div.rule.{status}", heading, item_list)


def _render_finding(finding: Finding, is_expanded: bool) -> Markup:
    """Return a list item with the message, which opens to show the source line and the hint if there are any."""
    id_label = tag("span.id", finding.id) if finding.id else None
    message = render_inline(finding.message.removeprefix(f"{finding.id} "))
    place = tag("span.place", format_path_and_line(finding.place)) if finding.place else None
    headline = (id_label, " ", message, " ", place)
    details = []
    if finding.source:
        details.append(tag("pre", excerpt_line(finding.source, finding.column or 1)))
    if finding.detail:
        details.append(tag("p.hint", finding.detail))
    if finding.hint:
        details.append(tag("p.hint", "→ ", render_inline(finding.hint)))
    if not details:
        return tag("li", tag("p", headline))
    open_attribute = "" if is_expanded else None
    return tag("li", tag("details", tag("summary", headline), tag("div.body", details), open=open_attribute))
