"""Give a new entry the id spelling, date format and usual fields of its neighbours, the other entries of its series."""

import re
from collections import Counter
from collections.abc import Sequence
from datetime import date

from tallymark.model.entries import Entry
from tallymark.model.ids import ID_DATE_PATTERN, parse_id, replace_id_number
from tallymark.model.record import Record
from tallymark.util.regexes import lazy_regex
from tallymark.util.text import normalize_name

# The name and the value of each field.
FieldPairs = Sequence[tuple[str, str]]

MAX_RECENT_ENTRIES = 10

# `20260301`, `2026-03-01` or `2026`
_DATE_OR_YEAR = lazy_regex(f"{ID_DATE_PATTERN}|[0-9]{{4}}")
# `Mar`, `March` or `Sept`
_ENGLISH_MONTH = lazy_regex(
    r"(?i)\b(?:(?:jan|febr?)(?:uary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?|oct(?:ober)?"
    r"|(?:sept?|nov|dec)(?:ember)?)\b"
)
# `Accepted` or `approved`
_ACCEPTED_WORD = lazy_regex(r"(?i)\b(?:accepted|approved|adopted)\b")


def format_date_like(example: str, day: date) -> str:
    """Format a date like an example. ISO format replaces the ambiguous `03/04/2026`, and another language's month."""
    if re.match("[0-9]{8}", example):
        return day.strftime("%Y%m%d")
    example_month = re.search("[A-Za-z]{3,}", example[:12])
    if not example_month or not _ENGLISH_MONTH.search(example):
        return day.isoformat()
    month = day.strftime("%B")
    if len(example_month[0]) == 3 and example_month[0] != "May":
        month = month[:3]
    if example_month.start() == 0:
        return f"{month} {day.day}, {day.year}"
    return f"{day.day} {month} {day.year}"


def replace_entry_number(text: str, example_entry: Entry, new_id: str) -> str:
    """Replace the first occurrence of the example entry's number in the text with the number of `new_id`."""
    # For entry 12, this matches `12` and `0012`, but no part of `120`.
    number_pattern = rf"(?<![0-9])0*{example_entry.key.number}(?![0-9])"
    return re.sub(number_pattern, lambda match: replace_id_number(match[0], parse_id(new_id).number), text, count=1)


def make_next_dated_id(record: Record, example_entry: Entry, day: date) -> str:
    """Return the next free id for this day or year, in a series with ids like `ERR-20260301-002` or `DEC-2026-014`."""
    old_prefix, _, old_serial = example_entry.id.rpartition("-")
    prefix = _DATE_OR_YEAR.sub(lambda match: format_date_like(match[0], day)[: len(match[0])], old_prefix, count=1)
    prefix += "-"
    used_serials = (entry.id.removeprefix(prefix) for entry in record.entries if entry.id.startswith(prefix))
    number = max((int(serial) for serial in used_serials if serial.isdigit()), default=0) + 1
    return prefix + str(number).zfill(len(old_serial))


def has_dated_serial_id(entry: Entry) -> bool:
    """Tell whether the entry's id has letters, a date and a serial number, as `ERR-20260301-002` does."""
    return (
        entry.key.is_dated
        and entry.form != "file"
        and parse_id(entry.written_id) == entry.key
        and entry.id[0].isalpha()
    )


def find_field_label(record: Record, name: str) -> str:
    """Return a field's name as the last entry with that field spells it, or unchanged if no entry has the field."""
    for entry in reversed(record.entries):
        if field := entry.get_field(normalize_name(name)):
            start, end = field.label_span
            return record.documents[entry.place.path].source.text[start:end].strip("\"'*_: ")
    return name


def select_recent_entries(neighbours: Sequence[Entry]) -> list[Entry]:
    """Return the newest few entries that are not retracted, from a list that has the newest first."""
    return [entry for entry in neighbours if not entry.is_retracted][:MAX_RECENT_ENTRIES]


def add_default_fields(fields: FieldPairs, neighbours: Sequence[Entry], day: date) -> FieldPairs:
    """Return the fields with a date and a status put first, if they lack them and the recent neighbours have them."""
    recent_entries = select_recent_entries(neighbours)
    if not recent_entries:
        return list(fields)
    seen_names = {normalize_name(name) for name, _ in fields}
    defaults = []
    for field in recent_entries[0].fields:
        if field.name in seen_names or not _is_usual_field(field.name, recent_entries):
            continue
        seen_names.add(field.name)
        if field.name == "date":
            defaults.append((field.name, format_date_like(field.rendered_values[0], day)))
        elif field.name == "status" and (status := _choose_default_status(recent_entries)):
            defaults.append((field.name, status))
    return [*defaults, *fields]


def _is_usual_field(name: str, entries: Sequence[Entry]) -> bool:
    """Tell whether at most a fifth of the entries lack the field."""
    entries_without_field = [entry for entry in entries if not entry.get_field(name)]
    return len(entries_without_field) * 5 <= len(entries)


def _choose_default_status(recent_entries: Sequence[Entry]) -> str | None:
    """Return the entries' most common word for `accepted`. If they have none, a new file is only `proposed`."""
    statuses = [status for entry in recent_entries for status in entry.render_field("status")]
    matches = (_ACCEPTED_WORD.search(status[:20]) for status in statuses)
    word_counts = Counter(match[0] for match in matches if match)
    if word_counts:
        return max(word_counts, key=lambda word: word_counts[word])
    if recent_entries[0].form != "file":
        return None
    return "proposed" if statuses[0].islower() else "Proposed"
