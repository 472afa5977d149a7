"""What most of a new entry's neighbours have, and how they spell it."""

import re
from collections import Counter
from collections.abc import Sequence
from datetime import date

from tallymark.model.entries import Entry
from tallymark.model.ids import ID_DATE_PATTERN, parse_id
from tallymark.model.record import Record
from tallymark.util.text import normalize_name

FieldPairs = Sequence[tuple[str, str]]

MAX_RECENT_ENTRIES = 10


def format_date_like(old: str, day: date) -> str:
    """`03/04/2026` is ambiguous, so that gives way to ISO."""
    month = day.strftime("%B")
    if re.match("[0-9]{8}", old):
        return day.strftime("%Y%m%d")
    if name := re.search("[A-Za-z]{3,}", old[:12]):
        month = month[:3] if len(name[0]) == 3 and name[0] != "May" else month
        return f"{month} {day.day}, {day.year}" if name.start() == 0 else f"{day.day} {month} {day.year}"
    return day.isoformat()


def replace_id_number(spelled: str, number: int) -> str:
    """`ADR 0012` or `Decision 12`, with another number."""
    return re.sub(
        r"([0-9]+)(?:[a-z]|-[A-Z])?$", lambda old: str(number).zfill(len(old[1]) * old[1].startswith("0")), spelled
    )


def make_next_dated_id(record: Record, model: Entry, day: date) -> str:
    """After `ERR-20260301-002` or `DEC-2026-014`: today's or this year's next."""
    prefix, _, counter = model.id.rpartition("-")
    prefix = re.sub(
        f"{ID_DATE_PATTERN}|[0-9]{{4}}", lambda old: format_date_like(old[0], day)[: len(old[0])], prefix, count=1
    )
    taken = (entry.id.removeprefix(f"{prefix}-") for entry in record.entries if entry.id.startswith(f"{prefix}-"))
    number = max((int(one) for one in taken if one.isdigit()), default=0) + 1
    return f"{prefix}-{str(number).zfill(len(counter))}"


def has_dated_serial_id(entry: Entry) -> bool:
    return (
        entry.key.is_dated
        and entry.form != "file"
        and parse_id(entry.written_id) == entry.key
        and entry.id[0].isalpha()
    )


def find_field_label(record: Record, name: str) -> str:
    """A field's name as the record spells it."""
    for entry in reversed(record.entries):
        if field := entry.get_field(normalize_name(name)):
            return record.documents[entry.place.path].source.text[slice(*field.label_span)].strip("\"'*_: ")
    return name


def add_default_fields(fields: FieldPairs, neighbours: Sequence[Entry], day: date) -> FieldPairs:
    """With a date and the status `accepted`, where the latest neighbours all have such fields."""
    recent = [entry for entry in neighbours if not entry.is_retracted][:MAX_RECENT_ENTRIES]
    given = {normalize_name(name) for name, _ in fields}
    usual = []
    for field in recent[0].fields if recent else ():
        if field.name in given or sum(not entry.get_field(field.name) for entry in recent) * 5 > len(recent):
            continue
        given.add(field.name)
        if field.name == "date":
            usual.append((field.name, format_date_like(field.rendered_values[0], day)))
        elif field.name == "status" and (status := _first_status(recent)):
            usual.append((field.name, status))
    return [*usual, *fields]


def _first_status(recent: Sequence[Entry]) -> str | None:
    """`accepted` as they spell it. Where none of a folder's is, a new one is only proposed."""
    statuses = [text for entry in recent for text in entry.render_field("status")]
    words = (re.search(r"(?i)\b(?:accepted|approved|adopted)\b", text[:20]) for text in statuses)
    for word, _ in Counter(word[0] for word in words if word).most_common(1):
        return word
    return None if recent[0].form != "file" else "proposed" if statuses[0].islower() else "Proposed"


def replace_entry_number(text: str, model: Entry, id: str) -> str:
    return re.sub(
        rf"(?<![0-9])0*{model.key.number}(?![0-9])",
        lambda old: replace_id_number(old[0], parse_id(id).number),
        text,
        count=1,
    )
