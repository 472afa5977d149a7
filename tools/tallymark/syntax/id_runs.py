"""Read the ids that go on after a first one, as in `D1, D2 and D4–D6`, without asking whether they exist."""

from typing import NamedTuple

from tallymark.util.regexes import lazy_regex

# `D-012`, `ADR #12`, `decision 12b` or `0012`, but not `3.1` or `2026-03-01`.
_ID_PATTERN = (
    r"(?:(?P<series>[A-Za-z]{1,32})[-–_ ]?#?)?(?P<number>[0-9]{1,9})(?P<letter>[a-z]|-[A-Z]\b)?"
    r"(?![^\W_]|\.[0-9]|-[0-9]{2}-)"
)
_FIRST_ID = lazy_regex(_ID_PATTERN)
# The `, D2` or the `–D5` that follows `D1`.
_FURTHER_ID = lazy_regex(
    rf"[*_`~\]]*+(?:(?P<range>[-–]|\.\.| to | through | [-–] (?=0[0-9]{2}))|,? and |, ?| ?/ ?| & )"
    rf"[*_`~\[]*+{_ID_PATTERN}"
)
_MAX_RANGE_LENGTH = 1000


class WrittenId(NamedTuple):
    """The parts of an id in a text."""

    series: str  # In capitals. A bare number has that of the id before it, or none.
    number: int
    letter: str
    end: int  # Inside a range, that of the range.


def read_id_run(text: str, start: int, end: int) -> list[WrittenId]:
    """Return the id at `start` and those that are listed right after it, with every id inside a range."""
    ids: list[WrittenId] = []
    match = _FIRST_ID.match(text, start, end)
    while match:
        series = (match["series"] or (ids[-1].series if ids else "")).upper()
        last = WrittenId(series, int(match["number"]), (match["letter"] or "").lstrip("-").lower(), match.end())
        if ids and match["range"] and last.number - ids[-1].number < _MAX_RANGE_LENGTH:
            ids += [last._replace(number=number, letter="") for number in range(ids[-1].number + 1, last.number)]
        ids.append(last)
        match = _FURTHER_ID.match(text, last.end, end)
    return ids
