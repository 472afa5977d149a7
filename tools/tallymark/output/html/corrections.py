"""The picture of what corrects what: each group of linked entries, with an arrow from the newer to the older."""

from collections.abc import Iterator, Sequence
from itertools import product

from tallymark.model.cards import Card
from tallymark.model.overview import OverviewItem
from tallymark.model.relations import BACKWARD_PHRASES
from tallymark.output.html.entries import AnchorsById, render_entry_title, render_id_link, shorten_dated_id
from tallymark.output.html.markup import Markup, render_collapsible_list, render_section, tag
from tallymark.util.text import format_list

# In sixteenths of a rem. A row of page.css is as high.
_ROW, _WIDTH, _DOT = 48, 64, 55
_LARGEST_OPEN = 15


def _groups(entries: Sequence[OverviewItem]) -> Iterator[list[OverviewItem]]:
    """The latest group first. In a group, each entry stands above those that it corrects."""
    by_id, seen = dict[str, OverviewItem](), set[str]()
    for entry in entries:
        by_id.setdefault(entry.card.id, entry)
    position = {id: index for index, id in enumerate(by_id)}
    for id in reversed(by_id):
        group = [] if id in seen else [by_id[id]]
        seen.add(id)
        for entry in group:
            others = {tie.id for tie in (*entry.card.corrects, *entry.card.corrected_by) if tie.id in by_id} - seen
            seen |= others
            group += (by_id[other] for other in others)
        if len(group) > 1:
            group.sort(key=lambda one: position[one.card.id])
            downward = [position.get(tie.id, -1) > position[one.card.id] for one in group for tie in one.card.corrects]
            yield group if 2 * sum(downward) > len(downward) else group[::-1]


def _arrow(relation: str, line: str, x: int, y: int, stated: bool = True) -> Markup:
    head = tag("path.head", d=f"M{x} {y}l-8 -4.5v9z")
    return tag(f"g.arrow.{relation}{'' if stated else '.unstated'}", tag("path", d=line), head)


def _drawing(group: Sequence[Card]) -> Markup:
    ys = {card.id: index * _ROW + 14 for index, card in enumerate(group)}
    arrows = []
    for start, tie in [(ys[card.id], tie) for card in group for tie in card.corrects if tie.id in ys]:
        end = ys[tie.id]
        bend = _DOT - 28 - min(10 * abs(end - start) // _ROW, 42)
        line = f"M{_DOT} {start}C{bend} {start} {bend} {end} {_DOT - 13} {end}"
        arrows.append(_arrow(tie.relation, line, _DOT - 6, end, tie.is_stated))
    dots = (tag(f"circle.is-{card.state}", cx=_DOT, cy=ys[card.id], r=4.5) for card in group)
    height = len(group) * _ROW
    size = {"viewBox": f"0 0 {_WIDTH} {height}", "width": f"{_WIDTH / 16}rem", "height": f"{height / 16}rem"}
    return tag("svg", arrows, dots, aria_hidden="true", **size)


def _line(entry: OverviewItem, anchors: AnchorsById) -> Markup:
    card, says = entry.card, []
    for relation, stated in product(BACKWARD_PHRASES, (True, False)):
        if ids := format_list(
            shorten_dated_id(tie.id) for tie in card.corrects if (tie.relation, tie.is_stated) == (relation, stated)
        ):
            says.append(f"{relation} {ids}" + " (only in prose)" * (not stated))
    said = "; ".join([entry.state] * (entry.state != "current" or not says) + says)
    head = tag("p", render_id_link(card.id, anchors), " ", render_entry_title(entry), title=card.title)
    return tag(f"li.is-{card.state}", head, tag("p.hint", said))


def _group(entries: Sequence[OverviewItem], anchors: AnchorsById) -> Markup:
    drawing = _drawing([entry.card for entry in entries])
    whole = tag("div.group", drawing, tag("ul", (_line(entry, anchors) for entry in entries)))
    summary = tag("summary", f"{len(entries):,} linked entries, from {entries[-1].card.id} to {entries[0].card.id}")
    return tag("li", whole if len(entries) <= _LARGEST_OPEN else tag("details.more", summary, whole))


def render_corrections_section(entries: Sequence[OverviewItem], anchors: AnchorsById) -> Markup | None:
    groups = [_group(group, anchors) for group in _groups(entries)]
    samples = {relation: (relation, True) for relation in BACKWARD_PHRASES} | {"said only in prose": ("amends", False)}
    legend = (
        tag("span", tag("svg", _arrow(kind, "M0 6H24", 32, 6, stated), width=34, height=12, aria_hidden="true"), word)
        for word, (kind, stated) in samples.items()
    )
    parts = tag("p.legend", legend), render_collapsible_list("ul.groups", groups, 12, "more groups")
    return render_section("corrections", "What corrects what", parts) if groups else None
