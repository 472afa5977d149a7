"""Findings by rule, so that the many of one rule hide none of another. Each opens to its line and its remedy."""

from collections.abc import Sequence

from tallymark.model.findings import Finding
from tallymark.model.rules import SUMMARIES
from tallymark.output.html.markup import Markup, folded, pill, section, tag
from tallymark.output.html.prose import inline
from tallymark.output.text import excerpt
from tallymark.util.text import counted

_PARTS = {"fail": "What does not hold", "pending": "What is not confirmed yet", "skip": "What was left out"}


def _item(finding: Finding, is_open: bool) -> Markup:
    place = finding.place and tag("span.place", str(finding.place._replace(column=None)))
    message = finding.message.removeprefix(f"{finding.id} ")
    says = (finding.id and tag("span.id", finding.id), " ", inline(message), " ", place)
    more = [
        finding.source and tag("pre", excerpt(finding.source, finding.column or 1)),
        finding.hint and tag("p.hint", "→ ", inline(finding.hint)),
    ]
    if not any(more):
        return tag("li", tag("p", says))
    return tag("li", tag("details", tag("summary", says), tag("div.body", more), open="" if is_open else None))


def by_rule(findings: Sequence[Finding]) -> list[Markup]:
    boxes = []
    for status, rule in dict.fromkeys((found.status, found.rule) for found in findings):
        items = [_item(found, len(findings) <= 3) for found in findings if (found.status, found.rule) == (status, rule)]
        asks = tag("span.hint", f"The rule: {SUMMARIES[rule]}.")
        head = tag("h3", pill(status), f" {rule}", f" × {len(items):,}" * (len(items) > 1), " ", asks)
        boxes.append(tag(f"div.rule.{status}", head, folded("ul", items, 3)))
    return boxes


def brief(findings: Sequence[Finding]) -> list[Markup]:
    """Beside the thing that they are about."""
    return [tag(f"p.why.{found.status}", inline(found.message)) for found in findings]


def sections(findings: Sequence[Finding]) -> list[Markup]:
    of = {status: [found for found in findings if found.status == status] for status in (*_PARTS, "note")}
    parts = [section(status, title, by_rule(of[status])) for status, title in _PARTS.items() if of[status]]
    notes = tag("details.more", tag("summary", counted(len(of["note"]), "note")), by_rule(of["note"]))
    return [*parts, notes] if of["note"] else parts
