"""Find the headings that open with the name of a phase or a task, such as `## PD1 — Title`, which is no entry's id."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from itertools import groupby

from tallymark.model.document import Document, Heading
from tallymark.model.findings import Finding
from tallymark.model.ids import parse_id
from tallymark.parse.forms.headings import HeadingLabels
from tallymark.parse.forms.labels import EntryLabel, is_continuation_title, is_id_label, parse_date_in_heading
from tallymark.util.text import format_list

# Fewer repeats than this are mistakes in a series.
_MIN_REPEATS = 3
# A log that has had this many series, one after another, names the stages of its work with them.
_MIN_STAGES = 3


def drop_phase_names(document: Document, labels: HeadingLabels) -> tuple[HeadingLabels, list[Finding]]:
    """Return the labels with a date, or nothing, in place of each phase's name, and a note if there is such a name."""
    headings_by_series = defaultdict(list)
    for heading, label in labels.items():
        if is_id_label(label) and "-" not in label.id and not is_continuation_title(label.title):
            headings_by_series[parse_id(label.id).series].append(heading)
    phase_series = _select_phase_series(headings_by_series, labels)
    if not phase_series:
        return labels, []
    phases = [heading for heading, label in labels.items() if _get_series(label) in phase_series]
    new_labels: dict[Heading, EntryLabel | None] = {
        **labels,
        **{one: parse_date_in_heading(one.text) for one in phases},
    }
    names = format_list([labels[headings_by_series[series][0]].id for series in phase_series])
    note = Finding(
        rule="numbering",
        status="note",
        message=f"names like {names} are read as phases or tasks, which may repeat and have gaps, and not as ids",
        place=document.source.to_place(phases[0].start),
        hint="if they are ids, give each entry its own, counting from 1",
    )
    return {heading: label for heading, label in new_labels.items() if label}, [note]


def _get_series(label: EntryLabel) -> str:
    return parse_id(label.id).series if is_id_label(label) else ""


def _select_phase_series(headings_by_series: dict[str, list[Heading]], labels: HeadingLabels) -> list[str]:
    keys = {series: [parse_id(labels[one].id) for one in headings] for series, headings in headings_by_series.items()}
    numbers = {series: [key.number for key in keys[series] if not key.letter] or [1] for series in keys}
    repeating = [series for series in numbers if _has_runs_of_repeats(numbers[series])]
    if not repeating and len(numbers) < _MIN_STAGES:
        return []
    dated = [series for series, headings in headings_by_series.items() if _are_mostly_dated(headings)]
    irregular = [series for series in dated if min(numbers[series]) != 1]
    run_count = sum(1 for _ in groupby(series for series in map(_get_series, labels.values()) if series in dated))
    if run_count == len(dated) >= _MIN_STAGES and len(irregular) * 2 >= len(dated):
        return [series for series in numbers if series in dated or series in repeating]
    return [series for series in numbers if series in repeating or (repeating and series in irregular)]


def _has_runs_of_repeats(numbers: Sequence[int]) -> bool:
    """Tell whether several numbers each open a run of headings. A merge repeats one number, or a whole sequence."""
    counts = Counter(numbers)
    repeat_count = len(numbers) - len(counts)
    adjacent_count = len(numbers) - sum(1 for _ in groupby(numbers))
    is_usual = adjacent_count >= _MIN_REPEATS and adjacent_count * 4 >= len(numbers)
    return is_usual and adjacent_count * 2 > repeat_count and sum(count > 1 for count in counts.values()) > 1


def _are_mostly_dated(headings: Sequence[Heading]) -> bool:
    return sum(parse_date_in_heading(heading.text) is not None for heading in headings) * 2 > len(headings)
