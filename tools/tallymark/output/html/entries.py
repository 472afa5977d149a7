"""The entries, and the controls that page.js searches and filters them by."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence

from tallymark.model.cards import Tie
from tallymark.model.overview import Listed, worst
from tallymark.model.relations import BACKWARD
from tallymark.output.html.findings import brief
from tallymark.output.html.markup import Content, Markup, pill, section, tag
from tallymark.output.html.prose import blocks, inline
from tallymark.syntax.labels import is_relation
from tallymark.syntax.verdicts import word_of
from tallymark.util.text import shortened
from tallymark.util.values import first_clause

# The anchor of each id.
Anchors = Mapping[str, str]

_MOST_FIELDS, _MOST_VALUES, _LONGEST_VALUE = 3, 10, 30


def anchors_of(entries: Sequence[Listed]) -> dict[str, str]:
    """With a prefix, no id of a record can take the place of one of ours."""
    return {entry.card.id: "entry-" + "-".join(entry.card.id.split()) for entry in entries}


def short(id: str) -> str:
    """A dated entry's id has its title in it, which is shown anyway."""
    return day[0] if (day := re.match(r"[0-9]{4}-[0-9]{2}(?:-[0-9]{2})?(?=-.)", id)) else id


def named(id: str, anchors: Anchors) -> Markup:
    return tag("a.id", short(id), href=f"#{anchors[id]}") if id in anchors else tag("span.id", short(id))


def title_of(entry: Listed) -> Markup:
    return tag("span.title", inline(entry.title, markdown=True))


def _facets(entries: Sequence[Listed]) -> dict[str, list[str]]:
    """What can be filtered by, with each entry's value. A field serves if a few values recur in it."""
    fields: defaultdict[str, dict[int, str]] = defaultdict(dict)
    for index, entry in enumerate(entries):
        for name, text in entry.card.fields.items():
            fields[name][index] = (
                word_of(text) if name == "status" else shortened(first_clause(text).lower(), _LONGEST_VALUE)
            )
    facets = {
        "Series": [entry.series for entry in entries],
        "Standing": [entry.standing for entry in entries],
        "Findings": [worst(entry.findings) or "none" for entry in entries],
    }
    usable = (
        (name.capitalize(), values)
        for name, values in sorted(fields.items(), key=lambda pair: -len(pair[1]))
        if not is_relation(name) and 1 < len(set(values.values())) <= min(_MOST_VALUES, len(values) // 2)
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


def _ties(ties: Iterable[Tie], anchors: Anchors, forward: bool) -> Iterable[Content]:
    for tie in ties:
        verb = (tie.relation if forward else BACKWARD[tie.relation]).capitalize()
        aside = "" if tie.stated else " (said only in prose)"
        yield tag(f"p.tie.{tie.relation}", tag("b", verb), " ", named(tie.id, anchors), f" {tie.title}{aside}")


def _entry(entry: Listed, anchor: str | None, anchors: Anchors, values: Sequence[str]) -> Markup:
    card, status = entry.card, worst(entry.findings)
    marks = [pill(mark) for mark in (entry.standing, status) if mark and mark != "current"]
    body = tag(
        "div.body",
        brief(entry.findings),
        _ties(card.corrected_by, anchors, forward=False),
        _ties(card.corrects, anchors, forward=True),
        card.expired and tag("p.tie", f"Its verdict has expired: {card.expired}"),
        blocks(card.text),
        tag("p.place", str(card.place._replace(column=None))),
    )
    summary = tag("summary", tag("span.id", short(card.id), data_id=card.id), " ", title_of(entry), " ", marks)
    facets = {f"data_facet{index}": value for index, value in enumerate(values)}
    return tag(f"details.entry.is-{card.standing}", summary, body, id=anchor, **facets)


def listing(title: str, entries: Sequence[Listed], anchors: Anchors) -> Markup:
    facets, unused = _facets(entries), dict(anchors)
    items = (
        _entry(entry, unused.pop(entry.card.id, None), anchors, [values[index] for values in facets.values()])
        for index, entry in enumerate(entries)
    )
    return section("entries", title, _controls(facets), tag("p.hint", id="shown", role="status"), tag("div.box", items))
