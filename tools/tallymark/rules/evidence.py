"""`evidence`: an ASSERTED row, which nothing can regenerate, at least says when and on whose word."""

from collections.abc import Iterator

from tallymark.model.facts import Facts
from tallymark.model.findings import Finding
from tallymark.model.record import Record
from tallymark.model.values import has_date

_PLACEHOLDERS = ("", "?", "tbd", "todo", "unknown")


def check(record: Record, facts: Facts) -> Iterator[Finding]:
    for id, date, source in record.assertions:
        if not has_date(date.text):
            message = f"its DATE `{date.text}` is no date" if date.text else "it has no DATE"
            yield Finding(
                "evidence",
                "fail",
                message,
                date.place,
                id,
                "write the day it was asserted, as YYYY-MM-DD",
                about="DATE",
            )
        if source.text.lower() in _PLACEHOLDERS:
            yield Finding(
                "evidence", "fail", "it has no SOURCE", source.place, id, "say who or what it rests on", about="SOURCE"
            )
