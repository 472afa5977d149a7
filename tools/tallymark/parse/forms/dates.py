"""Read the date in an entry's label, which may name its month in another language than English."""

import re
from contextlib import suppress
from datetime import date

from tallymark.util.months import parse_month_name
from tallymark.util.regexes import lazy_regex
from tallymark.util.values import DATE_PATTERN, find_date

_FOREIGN_DATE_PATTERNS = (
    # `21-ago-2026`, `21 de agosto de 2026`, `1er août 2026`, `21. März 2026`
    r"(?P<day>[0-9]{1,2})(?:er|º|\.)?(?:[-/ ]| de )(?P<month>(?:[^\W\d_][\u0300-\u036f]?){3,13})\.?,?(?:[-/ ]| del? )"
    r"(?P<year>(?:19|20)[0-9]{2})",
    # `2026年8月21日`, `2026년 8월 21일`
    r"(?P<year>[0-9]{4}) ?[年년] ?(?P<month>[0-9]{1,2}) ?[月월] ?(?P<day>[0-9]{1,2}) ?[日일]",
)
_FOREIGN_DATES = tuple(map(lazy_regex, _FOREIGN_DATE_PATTERNS))
# A date in any language, such as `2026-03-01` or `21-ago-2026`. It has no groups.
ANY_DATE_PATTERN = "(?:{})".format(re.sub(r"\?P<\w+>", "?:", "|".join((DATE_PATTERN, *_FOREIGN_DATE_PATTERNS))))


def parse_date(spelling: str) -> date | None:
    """Return the day that a match of `ANY_DATE_PATTERN` means, or None if there is no such day."""
    for regex in _FOREIGN_DATES:
        if (match := regex.match(spelling)) and (month := _parse_month(match)):
            with suppress(ValueError):
                return date(int(match["year"]), month, int(match["day"]))
    return find_date(spelling)


def _parse_month(match: re.Match[str]) -> int | None:
    name = match["month"]
    follows_full_stop = match.string.startswith(".", match.end("day"))
    return int(name) if name.isdigit() else parse_month_name(name, follows_full_stop)
