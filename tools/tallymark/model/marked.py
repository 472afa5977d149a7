"""Where the value that a marker binds is written."""

import re

from tallymark.model import values
from tallymark.model.claims import Claim
from tallymark.model.document import Span
from tallymark.model.ids import key_of
from tallymark.model.numerals import last_number
from tallymark.model.record import Marker, Record
from tallymark.model.regexes import regex

_VERSION = regex(r"(?<![\w.-])[vV]?[0-9][\w.+-]*$")
_LONGEST = 400


def marked_span(record: Record, marker: Marker) -> Span | None:
    """None where the text does not show how far back the value reaches, or it is not written plainly."""
    row = record.bindable.get(key_of(marker.id))
    if row is None:
        return None
    stated = row.value if isinstance(row, Claim) else row.version.text
    is_number = isinstance(row, Claim) and (not stated or values.bound(stated) or values.number(stated) is not None)
    numeral, version = last_number(marker.before), _VERSION.search(marker.before)
    guesses = [numeral and numeral.written] if is_number else [stated, version and version[0]]
    document, end = record.documents[marker.place.path], record.offset(marker.place)
    start = max(document.source.line_start(end), end - _LONGEST)
    for written in filter(None, guesses):
        value = " +".join(map(re.escape, written.split(" ")))
        if match := re.compile(rf"(?i)(?<![^\W_])({value})[ *_`~%]*$").search(document.prose, start, end):
            return Span(*match.span(1))
    return None
