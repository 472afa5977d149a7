"""The words in which a verdict says how well it is known, and for how long."""

from datetime import date

from tallymark.model.errors import CheckError
from tallymark.util.regexes import lazy_regex
from tallymark.util.text import shorten
from tallymark.util.values import find_date, get_first_clause, get_first_word

VERDICT_FIELDS = ("status", "basis", "expires")
VERIFIED_STATUSES = ("verified", "settled")
SOUND_BASES = ("derived", "consumer")
KNOWN_BASES = (*SOUND_BASES, "writer", "testimony", "hypothesis")

_WITHDRAWN = lazy_regex(r"(?i)\W*(?:super[sc]eded|obsolete|deprecated|withdrawn|replaced)")
_FOR_GOOD = ("never", "none", "no", "n/a", "no expiry")
STRIKETHROUGH = lazy_regex(r"~~[^~]{1,2000}~~")
_ADORNMENT = lazy_regex(rf"(?i){STRIKETHROUGH.pattern}|^:[\w+-]+:|^\[x\]|\bre-?(?=verified)")
_DAY_OR_MONTH = lazy_regex(r"(?<![0-9./-])(0?[1-9]|1[0-2])[-/](0?[1-9]|1[0-2])[-/][0-9]{4}")
# An entry with such a status replaces nothing yet, or never did.
INACTIVE_STATUSES = ("proposed", "draft", "rejected", "withdrawn")


def parse_verdict_word(shown: str) -> str:
    """The first word that is not struck out, in lower case."""
    return get_first_word(_ADORNMENT.sub("", shown)).lower()


def is_withdrawn(status: str) -> bool:
    return _WITHDRAWN.match(status) is not None


def parse_expiry(expires: str) -> date | CheckError:
    """The last day on which a verdict stands."""
    expires = STRIKETHROUGH.sub("", expires).strip() or expires
    said = shorten(expires.rstrip("."), 60)
    if (either := _DAY_OR_MONTH.search(expires)) and int(either[1]) != int(either[2]):
        return CheckError(f"its expiry `{said}` may have the day or the month first", "write it as YYYY-MM-DD")
    day = find_date(expires) or (date.max if get_first_clause(expires).lower() in _FOR_GOOD else None)
    return day or CheckError(f"its expiry `{said}` is no date", "write its last day as YYYY-MM-DD, or `never`")
