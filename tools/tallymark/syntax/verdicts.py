"""The words in which a verdict says how well it is known, and for how long."""

from datetime import date

from tallymark.model.errors import Refusal
from tallymark.util.regexes import regex
from tallymark.util.text import shortened
from tallymark.util.values import date_in, first_clause, first_word

SAYS = ("status", "basis", "expires")
CERTAIN = ("verified", "settled")
SOUND = ("derived", "consumer")
BASES = (*SOUND, "writer", "testimony", "hypothesis")

_WITHDRAWN = regex(r"(?i)\W*(?:super[sc]eded|obsolete|deprecated|withdrawn|replaced)")
_FOR_GOOD = ("never", "none", "no", "n/a", "no expiry")
STRUCK = regex(r"~~[^~]{1,2000}~~")
_ADORNMENT = regex(rf"(?i){STRUCK.pattern}|^:[\w+-]+:|^\[x\]|\bre-?(?=verified)")
_DAY_OR_MONTH = regex(r"(?<![0-9./-])(0?[1-9]|1[0-2])[-/](0?[1-9]|1[0-2])[-/][0-9]{4}")
# An entry with such a status replaces nothing yet, or never did.
NOT_IN_FORCE = ("proposed", "draft", "rejected", "withdrawn")


def word_of(shown: str) -> str:
    """The first word that is not struck out, in lower case."""
    return first_word(_ADORNMENT.sub("", shown)).lower()


def is_withdrawn(status: str) -> bool:
    return _WITHDRAWN.match(status) is not None


def last_day(expires: str) -> date | Refusal:
    """The last day on which a verdict stands."""
    expires = STRUCK.sub("", expires).strip() or expires
    said = shortened(expires.rstrip("."), 60)
    if (either := _DAY_OR_MONTH.search(expires)) and int(either[1]) != int(either[2]):
        return Refusal(f"its expiry `{said}` may have the day or the month first", "write it as YYYY-MM-DD")
    day = date_in(expires) or (date.max if first_clause(expires).lower() in _FOR_GOOD else None)
    return day or Refusal(f"its expiry `{said}` is no date", "write its last day as YYYY-MM-DD, or `never`")
