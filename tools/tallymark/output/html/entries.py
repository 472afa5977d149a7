"""The page's list of entries, and links to them."""

from collections.abc import Mapping, Sequence

from tallymark.model.cards import RelatedItem
from tallymark.model.overview import OverviewItem, find_most_severe_status
from tallymark.model.relations import BACKWARD_PHRASES
from tallymark.output.html.filters import build_facet_attributes, build_facets, render_filter_form
from tallymark.output.html.findings import render_finding_messages
from tallymark.output.html.markup import Markup, render_section, render_status_pill, tag
from tallymark.output.html.prose import render_blocks, render_inline
from tallymark.output.text import format_path_and_line
from tallymark.util.regexes import lazy_regex

# The HTML id of each entry, by its id in the record.
AnchorsById = Mapping[str, str]

# The day or month at the start of a longer id: `2024-05-17` in `2024-05-17-use-postgres`.
_DATE_PREFIX = lazy_regex(r"[0-9]{4}-[0-9]{2}(?:-[0-9]{2})?(?=-.)")


def build_entry_anchors(entries: Sequence[OverviewItem]) -> dict[str, str]:
    """Return the HTML id for each entry's id. A prefix keeps them from colliding with the page's own ids."""
    return {entry.card.id: "entry-" + "-".join(entry.card.id.split()) for entry in entries}


def shorten_dated_id(id: str) -> str:
    """Return only the date of a dated entry's id, since the rest repeats the title. Return any other id whole."""
    match = _DATE_PREFIX.match(id)
    return match[0] if match else id


def render_id_link(id: str, anchors: AnchorsById) -> Markup:
    """Return the id as a link to its entry, or as plain text if the entry is not on the page."""
    label = shorten_dated_id(id)
    if id in anchors:
        return tag("a.id", label, href=f"#{anchors[id]}")
    return tag("span.id", label)


def render_entry_title(entry: OverviewItem) -> Markup:
    """Return the title, with its code spans and bold text rendered."""
    return tag("span.title", render_inline(entry.title, is_markdown=True))


def render_entries_section(title: str, entries: Sequence[OverviewItem], anchors: AnchorsById) -> Markup:
    """Return the section that lists the entries, under the form that filters them."""
    facets = build_facets(entries)
    unused_anchors = dict(anchors)  # If entries share an id, only the first gets the anchor.
    elements = []
    for index, entry in enumerate(entries):
        element = tag(
            f"details.entry.is-{entry.card.state}",
            _render_entry_summary(entry),
            _render_entry_body(entry, anchors),
            id=unused_anchors.pop(entry.card.id, None),
            **build_facet_attributes(facets, index),
        )
        elements.append(element)
    match_count = tag("p.hint", id="shown", role="status")  # page.js fills it in.
    return render_section("entries", title, render_filter_form(facets), match_count, tag("div.box", elements))


def _render_entry_summary(entry: OverviewItem) -> Markup:
    statuses = (entry.state, find_most_severe_status(entry.findings))
    pills = [render_status_pill(status) for status in statuses if status and status != "current"]
    id_label = tag("span.id", shorten_dated_id(entry.card.id), data_id=entry.card.id)
    return tag("summary", id_label, " ", render_entry_title(entry), " ", pills)


def _render_entry_body(entry: OverviewItem, anchors: AnchorsById) -> Markup:
    card = entry.card
    parts = render_finding_messages(entry.findings)
    parts += (_render_correction(BACKWARD_PHRASES[newer.relation], newer, anchors) for newer in card.corrected_by)
    parts += (_render_correction(older.relation, older, anchors) for older in card.corrects)
    if card.lapsed_expiry:
        parts.append(tag("p.tie", f"Its verdict has expired: {card.lapsed_expiry}"))
    parts += render_blocks(card.text)
    parts.append(tag("p.place", format_path_and_line(card.place)))
    return tag("div.body", parts)


def _render_correction(verb: str, other: RelatedItem, anchors: AnchorsById) -> Markup:
    """Return a paragraph such as "Amended by E2 Its title"."""
    note = "" if other.is_stated else " (said only in prose)"
    link = render_id_link(other.id, anchors)
    return tag(f"p.tie.{other.relation}", tag("b", verb.capitalize()), " ", link, f" {other.title}{note}")
