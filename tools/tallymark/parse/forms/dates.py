"""Read the date in an entry's label, which may name its month in another language than English."""

import re
import unicodedata
from contextlib import suppress
from datetime import date

from tallymark.util.regexes import lazy_regex
from tallymark.util.values import DATE_PATTERN, find_date

# How the name of each month starts, without accents. The languages are Spanish, Portuguese, French, Italian, German,
# Dutch, the Nordic ones, Polish, Turkish, Indonesian, Russian and Ukrainian.
_MONTH_STARTS = (
    "jan ene gen sty oca tammi янв січ",
    "feb fev lut sub helmi фев лют",
    "mar maa mrt mrz maer мар бер",
    "apr abr avr kwi nis huhti апр кві",
    "may mai maj mag mei touko мая маи тра",
    "jun juin giu cze haz kesa июн чер",
    "jul juil lug lip tem heina июл лип",
    "aug ago aou agu agt sie elo авг сер",
    "sep set wrz eyl syys сен вер",
    "oct okt out ott paz eki loka окт жов",
    "nov lis kas marras ноя лис",
    "dec dic dez des gru ara joulu дек гру",
)
_MONTH_BY_START = {start: month for month, starts in enumerate(_MONTH_STARTS, 1) for start in starts.split()}
_MAX_START_LENGTH = max(map(len, _MONTH_BY_START))
_FOREIGN_DATE_PATTERNS = (
    # `21-ago-2026`, `21 de agosto de 2026`, `1er août 2026`, `21. März 2026`
    r"(?P<day>[0-9]{1,2})(?:er|º|\.)?(?:[-/ ]| de )(?P<month>(?:[^\W\d_][\u0300-\u036f]?){3,12})\.?,?(?:[-/ ]| del? )"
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
        if (match := regex.match(spelling)) and (month := _parse_month(match["month"])):
            with suppress(ValueError):
                return date(int(match["year"]), month, int(match["day"]))
    return find_date(spelling)


def _parse_month(name: str) -> int | None:
    if name.isdigit():
        return int(name)
    letters = "".join(filter(str.isalpha, unicodedata.normalize("NFD", name.lower())))
    starts = (letters[:length] for length in range(_MAX_START_LENGTH, 2, -1))
    return next((_MONTH_BY_START[start] for start in starts if start in _MONTH_BY_START), None)
