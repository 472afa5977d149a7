"""The form with which page.js searches and filters the entries."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence

from tallymark.model.overview import OverviewItem, find_most_severe_status
from tallymark.output.html.markup import Markup, tag
from tallymark.syntax.labels import is_relation_field
from tallymark.syntax.verdicts import parse_verdict_word
from tallymark.util.text import shorten
from tallymark.util.values import get_first_clause

_MAX_FIELD_FACETS = 3
_MAX_DISTINCT_VALUES = 10
_MAX_VALUE_LENGTH = 30


def build_facets(entries: Sequence[OverviewItem]) -> dict[str, list[str]]:
    """Return the properties to filter by. Each label maps to a list with one value for each entry."""
    facets = {
        "Series": [entry.series for entry in entries],
        "Standing": [entry.state for entry in entries],
        "Findings": [find_most_severe_status(entry.findings) or "none" for entry in entries],
    }
    most_used_first = sorted(_collect_field_values(entries).items(), key=lambda pair: -len(pair[1]))
    usable_fields = [
        (name, values_by_index)
        for name, values_by_index in most_used_first
        if _can_filter_by(name, values_by_index) and name.capitalize() not in facets
    ]
    for name, values_by_index in usable_fields[:_MAX_FIELD_FACETS]:
        facets[name.capitalize()] = [values_by_index.get(index, "") for index in range(len(entries))]
    return {label: values for label, values in facets.items() if len(set(values)) > 1}


def _collect_field_values(entries: Sequence[OverviewItem]) -> dict[str, dict[int, str]]:
    """Return a short form of every field's value, by the field's name and then by the entry's index."""
    values: defaultdict[str, dict[int, str]] = defaultdict(dict)
    for index, entry in enumerate(entries):
        for name, text in entry.card.fields.items():
            if name == "status":
                values[name][index] = parse_verdict_word(text)
            else:
                values[name][index] = shorten(get_first_clause(text).lower(), _MAX_VALUE_LENGTH)
    return values


def _can_filter_by(field_name: str, values_by_index: Mapping[int, str]) -> bool:
    """Tell whether a field makes a useful filter: it is no relation, and has a few values that recur."""
    if is_relation_field(field_name):
        return False
    distinct_count = len(set(values_by_index.values()))
    return 1 < distinct_count <= min(_MAX_DISTINCT_VALUES, len(values_by_index) // 2)


def render_filter_form(facets: Mapping[str, Sequence[str]]) -> Markup:
    """Return a search box and a drop-down list for each facet. The form is hidden until page.js shows it."""
    search_box = tag("input", type="search", name="words", placeholder="Words or an id; press /", autocomplete="off")
    drop_downs = (
        tag("label", label, _render_select(f"facet{number}", values))
        for number, (label, values) in enumerate(facets.items())
    )
    return tag("form", tag("label.words", "Search", search_box), drop_downs, id="filters", role="search", hidden="")


def build_facet_attributes(facets: Mapping[str, Sequence[str]], entry_index: int) -> dict[str, str]:
    """Return an entry's `data-` attributes, which page.js compares with the drop-down lists of the same names."""
    return {f"data_facet{number}": values[entry_index] for number, values in enumerate(facets.values())}


def _render_select(name: str, values: Sequence[str]) -> Markup:
    counts = Counter(value for value in values if value)
    options = (tag("option", f"{value} ({count:,})", value=value) for value, count in sorted(counts.items()))
    return tag("select", tag("option", "any", value=""), options, name=name)
