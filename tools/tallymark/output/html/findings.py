"""Findings by rule, so that the many of one rule hide none of another. Each opens to its line and its remedy."""

from collections.abc import Sequence

from tallymark.model.findings import Finding
from tallymark.model.rules import RULE_SUMMARIES
from tallymark.output.html.markup import Markup, render_collapsible_list, render_section, render_status_pill, tag
from tallymark.output.html.prose import render_inline
from tallymark.output.text import excerpt_line
from tallymark.util.text import format_count

_PARTS = {"fail": "What does not hold", "pending": "What is not confirmed yet", "skip": "What was left out"}


def _item(finding: Finding, is_open: bool) -> Markup:
    place = finding.place and tag("span.place", str(finding.place._replace(column=None)))
    message = finding.message.removeprefix(f"{finding.id} ")
    says = (finding.id and tag("span.id", finding.id), " ", render_inline(message), " ", place)
    more = [
        finding.source and tag("pre", excerpt_line(finding.source, finding.column or 1)),
        finding.hint and tag("p.hint", "→ ", render_inline(finding.hint)),
    ]
    if not any(more):
        return tag("li", tag("p", says))
    return tag("li", tag("details", tag("summary", says), tag("div.body", more), open="" if is_open else None))


def render_findings_by_rule(findings: Sequence[Finding]) -> list[Markup]:
    boxes = []
    for status, rule in dict.fromkeys((found.status, found.rule) for found in findings):
        items = [_item(found, len(findings) <= 3) for found in findings if (found.status, found.rule) == (status, rule)]
        asks = tag("span.hint", f"The rule: {RULE_SUMMARIES[rule]}.")
        head = tag("h3", render_status_pill(status), f" {rule}", f" × {len(items):,}" * (len(items) > 1), " ", asks)
        boxes.append(tag(f"div.rule.{status}", head, render_collapsible_list("ul", items, 3)))
    return boxes


def render_finding_messages(findings: Sequence[Finding]) -> list[Markup]:
    """Beside the thing that they are about."""
    return [tag(f"p.why.{found.status}", render_inline(found.message)) for found in findings]


def render_finding_sections(findings: Sequence[Finding]) -> list[Markup]:
    of = {status: [found for found in findings if found.status == status] for status in (*_PARTS, "note")}
    parts = [
        render_section(status, title, render_findings_by_rule(of[status]))
        for status, title in _PARTS.items()
        if of[status]
    ]
    notes = tag(
        "details.more", tag("summary", format_count(len(of["note"]), "note")), render_findings_by_rule(of["note"])
    )
    return [*parts, notes] if of["note"] else parts
