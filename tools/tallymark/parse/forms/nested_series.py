"""Find the headings whose ids only number the parts of an entry, such as `##### A1 · Step`."""

from collections import Counter, defaultdict
from collections.abc import Mapping

from tallymark.model.document import Document, Heading
from tallymark.model.ids import parse_id
from tallymark.parse.forms.labels import MAX_USUAL_LEVEL, EntryLabel, has_few_repeated_ids


def find_part_headings(
    document: Document, id_labels: Mapping[Heading, EntryLabel], labels: Mapping[Heading, EntryLabel]
) -> set[Heading]:
    """Return the headings of each series that occurs only inside entries of another series or form.

    `id_labels` are the headings with ids, and `labels` those with any label.
    """
    outer_labels = {heading: label for heading, label in labels.items() if _can_hold_parts(label)} | dict(id_labels)
    groups = {heading: _get_group(heading, label) for heading, label in outer_labels.items()}
    group_sizes = Counter(groups.values())
    if len(group_sizes) < 2:
        return set()
    holders_by_series: defaultdict[str, dict[Heading, Heading | None]] = defaultdict(dict)
    for heading in id_labels:
        holders_by_series[groups[heading]][heading] = _find_holder(document, heading, groups)
    parts: set[Heading] = set()
    for holder_by_heading in holders_by_series.values():
        holders = [holder for holder in holder_by_heading.values() if holder]
        if len(holders) < len(holder_by_heading):
            continue
        inner = {heading: id_labels[heading] for heading in holder_by_heading}
        outer_count = group_sizes[groups[holders[0]]]
        if not _is_series_under_categories(inner, set(holders), outer_count, has_outer_ids=holders[0] in id_labels):
            parts.update(inner)
    return parts


def _can_hold_parts(label: EntryLabel) -> bool:
    """Tell whether a heading without an id may be an entry. `## 2. Errors` and a bare date are more often sections."""
    return bool(label.title) and (label.kind != "number" or len(label.title.split()) > 1)


def _get_group(heading: Heading, label: EntryLabel) -> str:
    return parse_id(label.id).series if label.kind == "id" else f"{label.kind} {heading.level}"


def _find_holder(document: Document, heading: Heading, groups: Mapping[Heading, str]) -> Heading | None:
    """Return the nearest heading of another group that a heading is under. The file's title does not count."""
    ancestor = heading
    while ancestor.parent_index is not None:
        is_title = ancestor.parent_index == 0 and document.headings[0].level == 1
        ancestor = document.headings[ancestor.parent_index]
        if not is_title and groups.get(ancestor, groups[heading]) != groups[heading]:
            return ancestor
    return None


def _is_series_under_categories(
    inner: Mapping[Heading, EntryLabel], holders: set[Heading], outer_count: int, has_outer_ids: bool
) -> bool:
    """Tell whether the inner headings are the entries, which the outer ones only group, as phases or sessions do."""
    keys = {parse_id(label.id) for label in inner.values()}
    if not has_few_repeated_ids(inner.values()) or (len(holders) > 1 and len(keys) == 1):
        return False
    level = min(heading.level for heading in inner)
    is_in_most = len(holders) * 2 > outer_count
    if level > MAX_USUAL_LEVEL:
        return level == MAX_USUAL_LEVEL + 1 and is_in_most and len(holders) > 1
    return is_in_most or (not has_outer_ids and len(inner) >= outer_count)
