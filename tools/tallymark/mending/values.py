"""A new value for a VALUE cell or a marker, in the style of the old one."""

import re

from tallymark.mending.literal import in_a_cell, literal, one_line
from tallymark.model import values
from tallymark.model.claims import Claim
from tallymark.model.findings import Edit
from tallymark.model.ids import key_of
from tallymark.model.marked import marked_span
from tallymark.model.numerals import written_like
from tallymark.model.record import Marker, Record
from tallymark.model.regexes import regex

_LONGEST = 200
# In `1 200` and `+2`, what is read as the value is only the end of what is written.
_PART_OF_A_NUMBER = regex(r"(?:[0-9][ '’_]|\+)[0-9]\Z")


def _fits(value: str) -> bool:
    return 0 < len(value) <= _LONGEST and one_line(value) == value and "`" not in value and "\\|" not in value


def _is_plain(value: str) -> bool:
    return literal(value) == value and not re.search(r"[*\[\]]|^_|_$", value)


def in_cell(record: Record, claim: Claim, value: str) -> list[Edit]:
    if not _fits(value) or values.bound(value):
        return []
    path, start = claim.place.path, record.offset(claim.place)
    end = start + len(in_a_cell(claim.written))
    new = in_a_cell(values.grouped_like(claim.value, value))
    # Emphasis, backticks, a link and a comment around the old value stay.
    before, old, after = record.documents[path].prose[start:end].partition(in_a_cell(claim.value) or "\n")
    if old and _is_plain(value) and not (before + after).strip(" *_`"):
        return [Edit(path, start + len(before), end - len(after), new)]
    return [Edit(path, start, end, new if _is_plain(value) else f"`{new}`")]


def before_marker(record: Record, marker: Marker, value: str) -> list[Edit]:
    span = marked_span(record, marker)
    if not span or not _fits(value) or not _is_plain(value) or "|" in value:
        return []
    text = record.documents[marker.place.path].source.text
    old = text[span.start : span.end]
    if _PART_OF_A_NUMBER.search(text, max(0, span.start - 2), span.start + 1):
        return []
    row = record.bindable[key_of(marker.id)]
    if isinstance(row, Claim) and values.number(row.value) is not None and values.number(value) is None:
        return []
    if isinstance(row, Claim) and values.number(value) is not None:
        value = written_like(old, value)
    elif not isinstance(row, Claim) or re.match(r"v?[0-9]+\.[0-9]+\.", value):
        value = (
            old.removesuffix(values.without_v(old)) + values.without_v(value)
            if re.match("[vV]?[0-9]", value)
            else value
        )
    return [Edit(marker.place.path, *span, value)]
