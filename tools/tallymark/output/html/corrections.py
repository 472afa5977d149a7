"""The page's diagram of corrections: groups of linked entries, with arrows from newer entries to older ones."""

from collections.abc import Iterator, Mapping, Sequence

from tallymark.model.cards import Card, RelatedItem
from tallymark.model.overview import OverviewItem
from tallymark.model.relations import BACKWARD_PHRASES
from tallymark.output.html.entries import AnchorsById, render_entry_title, render_id_link, shorten_dated_id
from tallymark.output.html.markup import Markup, render_collapsed, render_collapsible_list, render_section, tag
from tallymark.util.text import format_list

# Lengths in the diagram are in sixteenths of a rem.
_UNITS_PER_REM = 16
_ROW_HEIGHT = 48  # The same as the height of `.group li` in page.css.
_DIAGRAM_WIDTH = 64
_DOT_X = 55
_DOT_Y = 14  # From the top of its row.

_MAX_EXPANDED_GROUP_SIZE = 15
_VISIBLE_GROUPS = 12


def render_corrections_section(entries: Sequence[OverviewItem], anchors: AnchorsById) -> Markup | None:
    """Return the section with the diagram, or None if no entry corrects another."""
    groups = [_render_group(group, anchors) for group in _iter_groups(entries)]
    if not groups:
        return None
    legend = [_render_legend_item(relation, relation, is_stated=True) for relation in BACKWARD_PHRASES]
    legend.append(_render_legend_item("said only in prose", "amends", is_stated=False))
    group_list = render_collapsible_list("ul.groups", groups, visible_count=_VISIBLE_GROUPS, more_label="more groups")
    return render_section("corrections", "What corrects what", tag("p.legend", legend), group_list)


def _iter_groups(entries: Sequence[OverviewItem]) -> Iterator[list[OverviewItem]]:
    """Yield each group of two or more entries that corrections link, starting from the end of the record."""
    entries_by_id: dict[str, OverviewItem] = {}
    for entry in entries:
        entries_by_id.setdefault(entry.card.id, entry)
    positions = {id: position for position, id in enumerate(entries_by_id)}
    seen_ids: set[str] = set()
    for id in reversed(entries_by_id):
        if id in seen_ids:
            continue
        seen_ids.add(id)
        group = [entries_by_id[id]]
        for entry in group:  # A breadth-first search: the list grows during the loop.
            for other in (*entry.card.corrects, *entry.card.corrected_by):
                if other.id in entries_by_id and other.id not in seen_ids:
                    seen_ids.add(other.id)
                    group.append(entries_by_id[other.id])
        if len(group) > 1:
            yield _sort_newest_first(group, positions)


def _sort_newest_first(group: Sequence[OverviewItem], positions: Mapping[str, int]) -> list[OverviewItem]:
    """Return the group in the record's order or its reverse, so that most entries are above those that they correct."""
    ordered = sorted(group, key=lambda entry: positions[entry.card.id])
    points_down = [
        positions.get(older.id, -1) > positions[entry.card.id] for entry in ordered for older in entry.card.corrects
    ]
    if points_down.count(True) <= points_down.count(False):
        ordered.reverse()
    return ordered


def _render_group(entries: Sequence[OverviewItem], anchors: AnchorsById) -> Markup:
    """Return a group's diagram beside its entries. A large group is collapsed."""
    diagram = _render_diagram([entry.card for entry in entries])
    rows = (_render_entry_row(entry, anchors) for entry in entries)
    content = tag("div.group", diagram, tag("ul", rows))
    if len(entries) > _MAX_EXPANDED_GROUP_SIZE:
        summary = f"{len(entries):,} linked entries, from {entries[-1].card.id} to {entries[0].card.id}"
        content = render_collapsed(summary, content)
    return tag("li", content)


def _render_entry_row(entry: OverviewItem, anchors: AnchorsById) -> Markup:
    card = entry.card
    notes = list(_describe_corrections(card))
    if entry.state != "current" or not notes:
        notes.insert(0, entry.state)
    heading = tag("p", render_id_link(card.id, anchors), " ", render_entry_title(entry), title=card.title)
    return tag(f"li.is-{card.state}", heading, tag("p.hint", "; ".join(notes)))


def _describe_corrections(card: Card) -> Iterator[str]:
    """Yield a phrase such as `amends E1 and E2` for each way in which the card corrects others."""
    for relation in BACKWARD_PHRASES:
        corrected = [older for older in card.corrects if older.relation == relation]
        if stated_ids := format_list(shorten_dated_id(older.id) for older in corrected if older.is_stated):
            yield f"{relation} {stated_ids}"
        if prose_ids := format_list(shorten_dated_id(older.id) for older in corrected if not older.is_stated):
            yield f"{relation} {prose_ids} (only in prose)"


def _render_diagram(cards: Sequence[Card]) -> Markup:
    """Return an SVG with a dot for each card, and an arrow for each correction."""
    y_by_id = {card.id: row * _ROW_HEIGHT + _DOT_Y for row, card in enumerate(cards)}
    arrows = []
    for card in cards:
        for older in card.corrects:
            if older.id in y_by_id:
                arrows.append(_render_curved_arrow(older, start_y=y_by_id[card.id], end_y=y_by_id[older.id]))
    dots = (tag(f"circle.is-{card.state}", cx=_DOT_X, cy=y_by_id[card.id], r=4.5) for card in cards)
    height = len(cards) * _ROW_HEIGHT
    return tag(
        "svg",
        arrows,
        dots,
        aria_hidden="true",
        viewBox=f"0 0 {_DIAGRAM_WIDTH} {height}",
        width=f"{_DIAGRAM_WIDTH / _UNITS_PER_REM}rem",
        height=f"{height / _UNITS_PER_REM}rem",
    )


def _render_curved_arrow(older: RelatedItem, start_y: int, end_y: int) -> Markup:
    """Return an arrow from one dot to another. The more rows it spans, the further it bends to the left."""
    extra_bend = min(10 * abs(end_y - start_y) // _ROW_HEIGHT, 42)
    control_x = _DOT_X - 28 - extra_bend
    shaft = f"M{_DOT_X} {start_y}C{control_x} {start_y} {control_x} {end_y} {_DOT_X - 13} {end_y}"
    return _render_arrow(older.relation, shaft, tip_x=_DOT_X - 6, tip_y=end_y, is_stated=older.is_stated)


def _render_legend_item(label: str, relation: str, is_stated: bool) -> Markup:
    arrow = _render_arrow(relation, "M0 6H24", tip_x=32, tip_y=6, is_stated=is_stated)
    return tag("span", tag("svg", arrow, width=34, height=12, aria_hidden="true"), label)


def _render_arrow(relation: str, shaft: str, *, tip_x: int, tip_y: int, is_stated: bool) -> Markup:
    """Return an arrow whose head points right. `shaft` is SVG path data."""
    selector = f"g.arrow.{relation}"
    if not is_stated:
        selector += ".unstated"
    head = tag("path.head", d=f"M{tip_x} {tip_y}l-8 -4.5v9z")
    return tag(selector, tag("path", d=shaft), head)
