"""Read the id that follows the date in a label such as `2026-03-01 — D1: Title`."""

from collections import defaultdict
from collections.abc import Sequence

from tallymark.model.ids import parse_id
from tallymark.parse.forms.labels import EntryLabel, has_few_repeated_ids, parse_entry_label


def prefer_ids_to_dates(labels: Sequence[EntryLabel]) -> list[EntryLabel]:
    """Return a file's labels, with each dated one replaced by the id in its title if such ids form a series.

    A title that happens to start like an id, as `S3: costs` does, keeps its date.
    """
    dated_labels = {index: label for index, label in enumerate(labels) if label.kind == "date"}
    if not dated_labels:
        return list(labels)
    known_series = {parse_id(label.id).series for label in labels if label.kind == "id" and label.separator}
    inner_by_series: defaultdict[str, dict[int, EntryLabel]] = defaultdict(dict)
    for index, label in dated_labels.items():
        if inner := _parse_title(label.title):
            inner_by_series[parse_id(inner.id).series][index] = inner
    dated_ranks = {index: rank for rank, index in enumerate(dated_labels)}
    result = list(labels)
    for series, inner_labels in inner_by_series.items():
        is_unbroken = dated_ranks[max(inner_labels)] - dated_ranks[min(inner_labels)] < len(inner_labels)
        is_usual = len(inner_labels) * 2 > len(dated_labels) or (is_unbroken and len(inner_labels) > 2)
        if series in known_series or _is_series(list(inner_labels.values()), is_usual):
            for index, inner in inner_labels.items():
                result[index] = inner
    return result


def _parse_title(title: str) -> EntryLabel | None:
    """Return the label that a title is by itself: `D1: Title` or `Decision 1: Title`, but not `1. Title`."""
    label = parse_entry_label(title)
    if not label or not parse_id(label.id).is_numbered or label.id_spelling.isdigit():
        return None
    return label if label.separator or "-0" in label.id else None


def _is_series(labels: Sequence[EntryLabel], is_usual: bool) -> bool:
    """Tell whether ids number the entries. Those that often repeat name something else, such as a milestone."""
    keys = {parse_id(label.id) for label in labels}
    if not has_few_repeated_ids(labels):
        return False
    if all("-0" in label.id for label in labels):
        return is_usual or min(keys).number <= 1
    return is_usual and (min(keys).number <= 1 or len(keys) > 2)
