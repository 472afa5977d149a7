"""What most of a new entry's neighbours have, and how they spell it."""

import re
from collections import Counter
from collections.abc import Sequence
from datetime import date

from tallymark.model.entries import Entry
from tallymark.model.ids import DAY, key_of
from tallymark.model.record import Record
from tallymark.util.text import folded

Fields = Sequence[tuple[str, str]]

RECENT = 10


def date_like(old: str, day: date) -> str:
    """`03/04/2026` is ambiguous, so that gives way to ISO."""
    month = day.strftime("%B")
    if re.match("[0-9]{8}", old):
        return day.strftime("%Y%m%d")
    if name := re.search("[A-Za-z]{3,}", old[:12]):
        month = month[:3] if len(name[0]) == 3 and name[0] != "May" else month
        return f"{month} {day.day}, {day.year}" if name.start() == 0 else f"{day.day} {month} {day.year}"
    return day.isoformat()


def renumbered(spelled: str, number: int) -> str:
    """`ADR 0012` or `Decision 12`, with another number."""
    return re.sub(
        r"([0-9]+)(?:[a-z]|-[A-Z])?$", lambda old: str(number).zfill(len(old[1]) * old[1].startswith("0")), spelled
    )


def next_stamp(record: Record, model: Entry, day: date) -> str:
    """After `ERR-20260301-002` or `DEC-2026-014`: today's or this year's next."""
    prefix, _, counter = model.id.rpartition("-")
    prefix = re.sub(f"{DAY}|[0-9]{{4}}", lambda old: date_like(old[0], day)[: len(old[0])], prefix, count=1)
    taken = (entry.id.removeprefix(f"{prefix}-") for entry in record.entries if entry.id.startswith(f"{prefix}-"))
    number = max((int(one) for one in taken if one.isdigit()), default=0) + 1
    return f"{prefix}-{str(number).zfill(len(counter))}"


def is_stamped(entry: Entry) -> bool:
    return entry.key.dated and entry.form != "file" and key_of(entry.spelled) == entry.key and entry.id[0].isalpha()


def label_of(record: Record, name: str) -> str:
    """A field's name as the record spells it."""
    for entry in reversed(record.entries):
        if field := entry.field(folded(name)):
            return record.documents[entry.place.path].source.text[slice(*field.label)].strip("\"'*_: ")
    return name


def with_the_usual(fields: Fields, neighbours: Sequence[Entry], day: date) -> Fields:
    """With a date and the status `accepted`, where the latest neighbours all have such fields."""
    recent = [entry for entry in neighbours if not entry.retracted][:RECENT]
    given = {folded(name) for name, _ in fields}
    usual = []
    for field in recent[0].fields if recent else ():
        if field.name in given or sum(not entry.field(field.name) for entry in recent) * 5 > len(recent):
            continue
        given.add(field.name)
        if field.name == "date":
            usual.append((field.name, date_like(field.shown[0], day)))
        elif field.name == "status" and (status := _first_status(recent)):
            usual.append((field.name, status))
    return [*usual, *fields]


def _first_status(recent: Sequence[Entry]) -> str | None:
    """`accepted` as they spell it. Where none of a folder's is, a new one is only proposed."""
    statuses = [text for entry in recent for text in entry.shown("status")]
    words = (re.search(r"(?i)\b(?:accepted|approved|adopted)\b", text[:20]) for text in statuses)
    for word, _ in Counter(word[0] for word in words if word).most_common(1):
        return word
    return None if recent[0].form != "file" else "proposed" if statuses[0].islower() else "Proposed"


def renumbered_in(text: str, model: Entry, id: str) -> str:
    return re.sub(
        rf"(?<![0-9])0*{model.key.number}(?![0-9])", lambda old: renumbered(old[0], key_of(id).number), text, count=1
    )
