"""The entries, and the controls that page.js searches and filters them by."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence

from tallymark.model.cards import RelatedItem
from tallymark.model.overview import OverviewItem, find_most_severe_status
from tallymark.model.relations import BACKWARD_PHRASES
from tallymark.output.html.findings import render_finding_messages
from tallymark.output.html.markup import HtmlContent, Markup, render_section, render_status_pill, tag
from tallymark.output.html.prose import render_blocks, render_inline
from tallymark.syntax.labels import is_relation_field
from tallymark.syntax.verdicts import parse_verdict_word
from tallymark.util.text import shorten
from tallymark.util.values import get_first_clause

# The anchor of each id.
AnchorsById = Mapping[str, str]

_MOST_FIELDS, _MOST_VALUES, _LONGEST_VALUE = 3, 10, 30


def build_entry_anchors(entries: Sequence[OverviewItem]) -> dict[str, str]:
    """With a prefix, no id of a record can take the place of one of ours."""
    return {entry.card.id: "entry-" + "-".join(entry.card.id.split()) for entry in entries}


def shorten_dated_id(id: str) -> str:
    """A dated entry's id has its title in it, which is shown anyway."""
    return day[0] if (day := re.match(r"[0-9]{4}-[0-9]{2}(?:-[0-9]{2})?(?=-.)", id)) else id


def render_id_link(id: str, anchors: AnchorsById) -> Markup:
    return (
        tag("a.id", shorten_dated_id(id), href=f"#{anchors[id]}")
        if id in anchors
        else tag("span.id", shorten_dated_id(id))
    )


def render_entry_title(entry: OverviewItem) -> Markup:
    return tag("span.title", render_inline(entry.title, markdown=True))


def _facets(entries: Sequence[OverviewItem]) -> dict[str, list[str]]:
    """What can be filtered by, with each entry's value. A field serves if a few values recur in it."""
    fields: defaultdict[str, dict[int, str]] = defaultdict(dict)
    for index, entry in enumerate(entries):
        for name, text in entry.card.fields.items():
            fields[name][index] = (
                parse_verdict_word(text)
                if name == "status"
                else shorten(get_first_clause(text).lower(), _LONGEST_VALUE)
            )
    facets = {
        "Series": [entry.series for entry in entries],
        "Standing": [entry.state for entry in entries],
        "Findings": [find_most_severe_status(entry.findings) or "none" for entry in entries],
    }
    usable = (
        (name.capitalize(), values)
        for name, values in sorted(fields.items(), key=lambda pair: -len(pair[1]))
        if not is_relation_field(name) and 1 < len(set(values.values())) <= min(_MOST_VALUES, len(values) // 2)
    )
    for name, values in [(name, values) for name, values in usable if name not in facets][:_MOST_FIELDS]:
        facets[name] = [values.get(index, "") for index in range(len(entries))]
    return {name: values for name, values in facets.items() if len(set(values)) > 1}


def _controls(facets: Mapping[str, Sequence[str]]) -> Markup:
    def select(index: int, values: Sequence[str]) -> Markup:
        counts = sorted(Counter(filter(None, values)).items())
        options = (tag("option", f"{value} ({count:,})", value=value) for value, count in counts)
        return tag("select", tag("option", "any", value=""), options, name=f"facet{index}")

    search = tag("input", type="search", name="words", placeholder="Words or an id; press /", autocomplete="off")
    return tag(
        "form",
        tag("label.words", "Search", search),
        (tag("label", name, select(index, values)) for index, (name, values) in enumerate(facets.items())),
        id="filters",
        role="search",
        hidden="",
    )


def _ties(ties: Iterable[RelatedItem], anchors: AnchorsById, forward: bool) -> Iterable[HtmlContent]:
    for tie in ties:
        verb = (tie.relation if forward else BACKWARD_PHRASES[tie.relation]).capitalize()
        aside = "" if tie.is_stated else " (said only in prose)"
        yield tag(f"p.tie.{tie.relation}", tag("b", verb), " ", render_id_link(tie.id, anchors), f" {tie.title}{aside}")


def _entry(entry: OverviewItem, anchor: str | None, anchors: AnchorsById, values: Sequence[str]) -> Markup:
    card, status = entry.card, find_most_severe_status(entry.findings)
    marks = [render_status_pill(mark) for mark in (entry.state, status) if mark and mark != "current"]
    body = tag(
        "div.body",
        render_finding_messages(entry.findings),
        _ties(card.corrected_by, anchors, forward=False),
        _ties(card.corrects, anchors, forward=True),
        card.lapsed_expiry and tag("p.tie", f"Its verdict has expired: {card.lapsed_expiry}"),
        render_blocks(card.text),
        tag("p.place", str(card.place._replace(column=None))),
    )
    summary = tag(
        "summary",
        tag("span.id", shorten_dated_id(card.id), data_id=card.id),
        " ",
        render_entry_title(entry),
        " ",
        marks,
    )
    facets = {f"data_facet{index}": value for index, value in enumerate(values)}
    return tag(f"details.entry.is-{card.state}", summary, body, id=anchor, **facets)


def render_entries_section(title: str, entries: Sequence[OverviewItem], anchors: AnchorsById) -> Markup:
    facets, unused = _facets(entries), dict(anchors)
    items = (
        _entry(entry, unused.pop(entry.card.id, None), anchors, [values[index] for values in facets.values()])
        for index, entry in enumerate(entries)
    )
    return render_section(
        "entries", title, _controls(facets), tag("p.hint", id="shown", role="status"), tag("div.box", items)
    )
